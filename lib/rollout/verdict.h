#pragma once

#include "model/workload_kinds.h"
#include "report/explanation.h"

namespace podstall::rollout {

// Where a rollout stands at one moment. It points into the snapshot, which must outlive it.
struct Verdict {
  model::RolloutStatus progress;
  // The newest revision's Pods that are starting or stalled, and refusals to create them; worst first.
  std::vector<report::Item> items;

  size_t leaving = 0;  // Pods that are being deleted while their successors wait to be created.

  // Set if the rollout is stalled, or has failed and a Pod or Job shows why.
  std::optional<report::Item> culprit;
  bool old_revision = false;  // The culprit is an old Pod that keeps the new ones from coming.

  bool to_be_replaced = false;  // Its controller should replace that old Pod all the same.
  bool shaken = false;          // A new Pod has lately crashed or been evicted, so the rollout is not done.

  [[nodiscard]] bool IsStalled() const {
    return culprit && progress.state == model::RolloutStatus::State::kUnderWay;
  }
};

// The workload that `target` names in `ns`, or null.
[[nodiscard]] const model::Workload* FindWorkload(const model::Snapshot& snapshot, const std::string& ns,
                                                  const snapshot::Target& target);

// Judges the rollout of `target`, a Pod or a workload that rolls out, of namespace `ns`.
// Removes a Deployment's old ReplicaSets from the snapshot. Throws Error if it is not there.
// It is done only once each container without a probe has run for `first_seconds`.
[[nodiscard]] Verdict Assess(model::Snapshot& snapshot, const std::string& ns, const snapshot::Target& target,
                             const engine::Policy& policy, WallTime now, Duration first_seconds = {});

// One line on what the rollout waits for. It holds no times, so it changes only when something happens.
[[nodiscard]] std::string Describe(const Verdict& verdict);

// One line that names the root of what holds the rollout up, with its sentence. Empty if there is none.
[[nodiscard]] std::string DescribeRoot(const Verdict& verdict);

}  // namespace podstall::rollout
