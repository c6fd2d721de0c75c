#pragma once

#include "diagnosis/finding.h"
#include "diagnosis/position.h"
#include "revisions/start_times.h"

namespace podstall::engine {

// The step of its start-up that a Pod stands at. Empty for one that is finishing or being deleted.
[[nodiscard]] std::optional<revisions::Step> StepAt(const diagnosis::Position& position);

// Whether the Pod only waits for a step of its start-up to end. Errors, crash loops and a container that has
// lost its readiness are no waits.
[[nodiscard]] bool IsWait(const diagnosis::PodInput& c, const diagnosis::Position& position,
                          const diagnosis::Finding& finding, bool ever_ready);

// What the workload's other Pods say about a wait.
struct Allowance {
  Duration limit{};      // Counted from the position's `since`.
  std::string sentence;  // " It has run for 16m; it usually takes 10m.", or empty.
};

[[nodiscard]] Allowance AllowanceFor(const diagnosis::PodInput& c, const diagnosis::Position& position,
                                     const revisions::StartTimes& history);

}  // namespace podstall::engine
