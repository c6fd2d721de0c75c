#pragma once

#include "model/snapshot_index.h"
#include "revisions/history.h"

namespace podstall::revisions {

// The kind of workload with this name, if it keeps revisions. A custom one keeps them in ReplicaSets.
[[nodiscard]] std::optional<model::Kind> KindWithRevisions(std::string_view name);

// The revisions of one workload as one round of lists shows them. Nothing has watched them, so how each fared
// is worked out from what is left of its Pods.
class ListedRevisions {
 public:
  struct Stalled {
    const diagnosis::Finding& finding;
    const model::Pod* pod = nullptr;  // Null where Pods are refused.
    std::string owner_uid;            // Of the object whose Pods are refused.
    WallTime since;
    bool has_root = false;  // Both as for RevisionHistory::Blame.
    std::string clues;
  };

  // `revisions` has the workload, if it can be seen, and its ReplicaSets or ControllerRevisions as read from
  // JSON; it must outlive this. `pods` has the Pods and Events of its namespace. They may be the same.
  ListedRevisions(std::string ns, model::WorkloadName workload, const model::SnapshotIndex& revisions,
                  const model::SnapshotIndex& pods, WallTime now);

  // Empty unless the stall began with the rollout of the newest revision, and an earlier one worked.
  [[nodiscard]] std::optional<Rollout> Blame(const Stalled& stall, Values values) const;

 private:
  // A ReplicaSet or a ControllerRevision.
  struct Source {
    const model::Meta* meta;
    int64_t number;
    const model::Encoded* content;
    const model::Workload* replica_set = nullptr;
    MaybeTime newest_serving;  // The creation of the newest Pod that serves.

    [[nodiscard]] bool Made(const model::Pod& pod) const;
  };

  void FindSources();
  [[nodiscard]] Health HealthOfLivePods(Source& source, const model::SnapshotIndex& pods) const;
  [[nodiscard]] Health HealthOfLostPods(size_t index, const model::SnapshotIndex& pods) const;
  void JudgeByStatus();

  std::string ns_;
  model::WorkloadName name_;
  const model::SnapshotIndex& seen_;
  WallTime now_;
  const model::Workload* workload_ = nullptr;
  std::vector<Source> sources_;  // In the order of the history's revisions.
  RevisionHistory history_;
};

}  // namespace podstall::revisions
