#pragma once

#include "model/kinds.h"

namespace podstall::rollout {

// How far a rollout is, by the counts and conditions that its own controller writes.
struct Progress {
  enum class State : uint8_t { kUnderWay, kDone, kFailed };

  State state = State::kUnderWay;
  std::string text;  // A phrase for the user, such as "1 of 3 updated Pods available".
};

// Done when `kubectl rollout status` would end, or a Job is Complete. An OnDelete strategy, which
// kubectl refuses, is done when every Pod has been replaced.
[[nodiscard]] Progress ProgressOf(const model::Workload& workload);

// Done when Ready or Succeeded.
[[nodiscard]] Progress ProgressOf(const model::Pod& pod);

// Whether the controller has acted on the newest spec. Until then, its status is about the one before.
[[nodiscard]] bool IsObserved(const model::Workload& workload);

}  // namespace podstall::rollout
