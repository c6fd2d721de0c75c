#pragma once

#include "inspector/inspector.h"

namespace podstall::inspector {

// How long the table lists a Job that has failed.
inline constexpr Duration kFailedJobListed = 1h;

// Adds what has failed for good, which the engine takes for no stall: a Job or Pod that the scope names, and
// any other Job that failed lately. Of a CronJob's Jobs, only the last that finished counts.
void AddFailures(Explanation& explanation, const Inspector& inspector, const Scope& scope);

[[nodiscard]] inline bool IsFailedJob(const roots::Link& link) { return link.cause == "JobFailed"; }
// Where the root of an item is a Job that has failed, adds to it why its last Pod did.
void AddWhyRootsFailed(std::vector<Item>& items, const Inspector& inspector);

// The item that tells why a Job has failed. `items` are those that the inspector finds of it.
[[nodiscard]] Item WhyJobFailed(const Inspector& inspector, const model::Workload& job,
                                std::vector<Item> items);
// What is known of it until its Pods have been read. `identity` has the names.
[[nodiscard]] Item UnreadJob(engine::Report identity, const state::WorkloadState& job);
// The same as WhyJobFailed for a Pod, from its own item.
[[nodiscard]] Item WhyPodFailed(const Inspector& inspector, Item item);

}  // namespace podstall::inspector
