#pragma once

#include "model/snapshot.h"
#include "revisions/blame.h"
#include "revisions/way_back.h"

// What a rollout changed, for the commands, which can see whole Pod templates.
namespace podstall::revisions {

// A rollout with which a stall began.
struct Rollout {
  int64_t from = 0, to = 0;           // The last revision that worked, and the stalled one.
  Health health = Health::kUnknown;   // Of `from`: serving, worked or unknown.
  std::vector<Change> changes;        // The likeliest first. Empty if the rollout was only a restart.
  Values values = Values::kHarmless;  // Those that `changes` have.
  WayBack back;                       // Empty without changes.
};

// What has stalled.
struct Stall {
  const diagnosis::Finding& finding;
  const model::Pod* pod = nullptr;  // Null where Pods are refused.
  std::string owner_uid;            // Of the object whose Pods are refused.
  WallTime since;
  bool has_root = false;  // Its fault lies with another object.
  std::string clues;      // As for SortLikeliestFirst.
};

// The revisions of one workload, and how each fared.
class History {
 public:
  // `revisions` has the workload, if it can be seen, and its ReplicaSets or ControllerRevisions as read from
  // JSON. `pods` has the Pods and Events of its namespace. They may be the same, and must outlive it.
  History(std::string ns, model::WorkloadName workload, const model::Snapshot& revisions,
          const model::Snapshot& pods, WallTime now);

  // Empty unless the stall began with the rollout of the newest revision, and an earlier one worked.
  [[nodiscard]] std::optional<Rollout> Blame(const Stall& stall, Values values) const;

 private:
  // A ReplicaSet or a ControllerRevision.
  struct Stored {
    const model::Meta* meta;
    int64_t number;
    const model::Encoded* content;
    const model::Workload* replica_set = nullptr;
  };

  void FindRevisions(const model::Snapshot& snapshot);
  // False if the tag alone shows that it is no Pod of the revision.
  [[nodiscard]] bool MayBeOf(const Stored& revision, const model::PodTag& pod) const;
  [[nodiscard]] bool IsOf(const Stored& revision, const model::Pod& pod) const;
  [[nodiscard]] Health HealthOf(size_t index, const model::Snapshot& snapshot);
  [[nodiscard]] Health HealthOfLostPods(size_t index, const model::Snapshot& snapshot) const;
  void JudgeByStatus();
  [[nodiscard]] nlohmann::json TemplateOf(size_t index) const;

  std::string ns_;
  model::WorkloadName name_;
  const model::Snapshot& seen_;
  WallTime now_;
  const model::Workload* workload_ = nullptr;
  std::vector<Stored> stored_;       // The newest first.
  std::vector<Revision> revisions_;  // In the same order.
  RolloutProgress progress_;
};

}  // namespace podstall::revisions
