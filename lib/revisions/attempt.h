#pragma once

#include "model/pod.h"

namespace podstall::revisions {

// The time in which a rollout creates its Pods: the default of progressDeadlineSeconds.
inline constexpr Duration kRolloutWindow = 10min;

// A stalled Pod, or Pods that are refused.
struct Attempt {
  WallTime created;
  bool from_start = true;  // It has never worked for more than a moment.
  bool has_run = false;    // Its app has started, so it may have counted as available for that moment.
};

[[nodiscard]] Attempt AttemptOf(const model::Pod& pod, WallTime now);

}  // namespace podstall::revisions
