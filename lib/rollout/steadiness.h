#pragma once

#include <span>

#include "model/snapshot.h"

namespace podstall::rollout {

// How long a container without a probe must have run. It is Ready from its first instant, even if it is about
// to crash.
inline constexpr Duration kFirstSeconds = 10s;

// These say why Pods that are Ready may not stay so, as a phrase for the user, or give "".

// One has crashed, and has not yet run for clearly longer than it did then.
[[nodiscard]] std::string RecentCrash(std::span<const model::Pod* const> pods, WallTime now);

// A Pod that `creator` made was evicted a moment ago. The snapshot's Events tell of those that are gone.
[[nodiscard]] std::string RecentEviction(std::span<const model::Pod* const> pods,
                                         std::span<const model::Event> events, const std::string& creator,
                                         WallTime now);

// A container without a probe has run for less than `least`.
[[nodiscard]] std::string JustStarted(std::span<const model::Pod* const> pods, Duration least, WallTime now);

}  // namespace podstall::rollout
