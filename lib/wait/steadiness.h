#pragma once

#include <span>

#include "model/snapshot_index.h"

namespace podstall::wait {

// How long a container without a probe must have run. It is Ready from its first instant, even if it is about
// to crash.
inline constexpr Duration kFirstSeconds = 10s;

// These say why Pods that are Ready may not stay so, as a phrase for the user, or give "".

// One has crashed, and has not yet run for clearly longer than it did then.
[[nodiscard]] std::string RecentCrash(std::span<const model::SharedPod> pods, WallTime now);

// A Pod that `creator` made was evicted a moment ago. Events from `since` on tell of those that are gone.
[[nodiscard]] std::string RecentEviction(std::span<const model::SharedPod> pods,
                                         const model::SnapshotIndex& seen, const std::string& creator,
                                         MaybeTime since, WallTime now);

// A container without a probe has run for less than `least`.
[[nodiscard]] std::string JustStarted(std::span<const model::SharedPod> pods, Duration least, WallTime now);

}  // namespace podstall::wait
