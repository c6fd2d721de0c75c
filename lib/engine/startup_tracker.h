#pragma once

#include "engine/core.h"
#include "engine/pod_machine.h"

namespace podstall::engine {

// What is noted of a Pod's start-up until the Pod has settled.
struct StartupNotes {
  std::vector<revisions::Step> held;  // The steps at which a root or an error has stalled it.
  std::vector<std::pair<std::string, WallTime>> counted_exits;  // The newest of each init container.

  // For a decision that finds the cause of the Pod's stall.
  void NoteStall(const PodDecision& decision, bool rooted);
};

// Subscribes to Pods, and learns from them how long each workload takes to start and how its init containers
// exit. It judges each new revision once against the one before.
class StartupTracker {
 public:
  explicit StartupTracker(Core& core) : core_(core) {}

  void On(const PodSeen& seen);
  // Returns false if `key` is not one of its own.
  bool Decide(Key key, WallTime now);

 private:
  // A revision that has yet to be judged.
  struct Pending {
    Key workload = 0;
    std::string revision;
    std::string changes;  // Such as "changed env DB_HOST". Empty if that is not known.
  };

  // A Pod that was timed before Events were listed, with a step that they may explain.
  struct Early {
    Key workload = 0;
    model::Pod pod;
    WallTime give_up_at;
  };

  void AwaitEvents(const PodSeen& seen);
  bool Revise(Key key, WallTime now);
  void Learn(const PodSeen& seen);
  // `pod` has just got through its start-up, and is in the workload's history.
  void PlanJudgement(const TopOwner& workload, const model::Meta& pod, WallTime now);
  void Judge(TopOwner& workload, const Pending& pending) const;

  Core& core_;
  absl::flat_hash_map<Key, Pending> pending_;  // By its key in the queue.
  absl::flat_hash_map<Key, Early> early_;      // Likewise.
};

}  // namespace podstall::engine
