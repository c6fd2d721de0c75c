#pragma once

#include "report/explanation.h"
#include "rollout/progress.h"

namespace podstall::rollout {

// Where a rollout stands at one moment. It points into the snapshot, which must outlive it.
struct Verdict {
  Progress progress;
  // The newest revision's Pods that are starting or stalled, and refusals to create them; worst first.
  std::vector<report::Item> items;

  size_t leaving = 0;  // Pods that are being deleted while their successors wait to be created.

  // Set if the rollout is stalled, or has failed and a Pod or Job shows why.
  std::optional<report::Item> culprit;
  bool old_revision = false;  // The culprit is an old Pod that keeps the new ones from coming.

  [[nodiscard]] bool IsStalled() const { return culprit && progress.state == Progress::State::kUnderWay; }
};

// The workload that `target` names, or null.
[[nodiscard]] const model::Workload* FindWorkload(const model::Snapshot& snapshot,
                                                  const snapshot::Target& target);

// Judges the rollout of `target`, a Pod, Deployment, StatefulSet, DaemonSet or Job, in a snapshot of its
// namespace. Removes a Deployment's old ReplicaSets from the snapshot. Throws Error if it is not there.
[[nodiscard]] Verdict Assess(model::Snapshot& snapshot, const snapshot::Target& target,
                             const engine::Policy& policy, WallTime now);

// One line on what the rollout waits for. It holds no times, so it changes only when something happens.
[[nodiscard]] std::string Describe(const Verdict& verdict);

}  // namespace podstall::rollout
