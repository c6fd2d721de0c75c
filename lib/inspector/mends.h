#pragma once

#include <span>

#include "inspector/cluster.h"
#include "inspector/explanation.h"

// A controller retries a refused Pod at intervals of up to 17 minutes, so its last refusal may be about
// something that has been mended since. These look at the object that the refusal blames.
namespace podstall::inspector {

struct Mended {
  std::string ns;
  model::WorkloadName workload;  // Whose Pods were refused.
  std::string what;              // Such as "ServiceAccount web exists now".
};

// Its controller still tries to create Pods, and is refused.
[[nodiscard]] bool IsRefused(const engine::Report& report);

// Empty if the object is unchanged or cannot be read.
[[nodiscard]] std::optional<std::string> WhatIsMended(const engine::Report& refused, Cluster& cluster,
                                                      const std::stop_token& stop);

// Only those that need no further attempt to be believed.
[[nodiscard]] std::vector<Mended> FindMends(std::span<const engine::Report> reports, Cluster& cluster,
                                            const std::stop_token& stop = {});

// Replaces the old figures and the fix, for the workloads and for what they hold up. They stay stalled.
void AddMends(std::span<Item> items, std::span<const Mended> mends);

}  // namespace podstall::inspector
