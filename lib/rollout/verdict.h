#pragma once

#include "inspector/inspector.h"
#include "model/workload_kinds.h"

namespace podstall::rollout {

// Where a rollout stands at one moment.
struct Verdict {
  model::RolloutStatus progress;
  // The newest revision's Pods that are starting or stalled, and refusals to create them; worst first.
  std::vector<inspector::Item> items;

  size_t leaving = 0;  // Pods that are being deleted while their successors wait to be created.

  // Set if the rollout is stalled, or has failed and a Pod or Job shows why.
  std::optional<inspector::Item> culprit;
  bool old_revision = false;  // The culprit is an old Pod that keeps the new ones from coming.

  bool to_be_replaced = false;  // Its controller should replace that old Pod all the same.
  bool unsteady = false;        // A new Pod has lately crashed or been evicted, so the rollout is not done.

  bool is_hook = false;

  [[nodiscard]] bool IsStalled() const {
    return culprit && progress.state == model::RolloutStatus::State::kUnderWay;
  }
};

// Judges the rollout of a Pod, Deployment, StatefulSet, DaemonSet or Job. Empty if the inspector lacks it.
// The inspector's policy must have `rollout_began`. It is done only once each container without a probe has
// run for `first_seconds`.
[[nodiscard]] std::optional<Verdict> Assess(const inspector::Inspector& inspector,
                                            const model::ObjectRef& object, WallTime now,
                                            Duration first_seconds = {});

// For a workload that a release has left unchanged, but whose ConfigMap it may have mended: whether its Pods
// have yet to try again.
[[nodiscard]] bool HasAnotherTry(const Verdict& verdict, WallTime left_alone_at, WallTime now);

// One line on what the rollout waits for. It holds no times, so it changes only when something happens.
[[nodiscard]] std::string Describe(const Verdict& verdict);

// One line that names the root of what holds the rollout up, with its sentence. Empty if there is none.
[[nodiscard]] std::string DescribeRoot(const Verdict& verdict);

}  // namespace podstall::rollout
