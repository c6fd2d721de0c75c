#pragma once

#include <absl/functional/function_ref.h>

#include "engine/policy.h"
#include "engine/root_tracker.h"
#include "engine/transition.h"
#include "revisions/store.h"

namespace podstall::engine {

struct EngineOptions {
  WallTime started;  // Exits before this are not counted in the metrics.
  size_t max_evidence_bytes = size_t{20} << 20;
  bool roots = true;
  // Keeps the labels of one healthy Pod of each owner, for input that may lack the workloads.
  bool keep_labels = false;
  // A refusal may quote a template that cannot be seen. Only what is published must then leave it out.
  bool publishes = true;
  // Although it publishes, for the page of a user who may see logs. Only Engine::List gives out the text.
  bool keeps_log_text = false;
};

// What a Pod or an owner keeps between its decisions, besides its state machine.
struct Track {
  RootTracker::Member member;
  Ticket ticket;
  size_t told_root = 0;  // A hash of the last root that was announced. 0 after a restart.
  bool news = false;     // An announcement waits for the first search for its root.
  bool proven = false;   // An earlier stall of this wait was real.
  bool lingers = false;  // Its stall is over, and its wait is not.
};

// What a decision on a copy of the state machine finds. Both are empty if nothing holds the object up.
struct Examination {
  std::optional<Report> report;
  std::optional<roots::Stall> stall;
};

// What the trackers of an Engine share, and the one way from their decisions to the subscribers.
struct Core {
  Core(Policy its_policy, const EngineOptions& its_options);
  Core(const Core&) = delete;

  [[nodiscard]] ObjectLimits LimitsOf(const model::Meta& meta) const {
    return {policy, meta, state.LastSeen<model::Namespace>("", meta.ns)};
  }
  [[nodiscard]] bool SeesAllPods() const { return policy.selector == model::Selector{}; }

  void Emit(const Transition& transition) const {
    for (const auto& subscriber : subscribers) subscriber(transition);
  }
  // Emits what follows from a decision that leaves `episode`. Call it after RootTracker::Note. `identify`
  // gives the object that an episode is reported on.
  void Publish(Key key, Track& track, const std::optional<Episode>& episode, const Decision& decision,
               absl::FunctionRef<Report(const Episode&)> identify, WallTime now) const;
  // The object is decided again when one of `dependencies` or its chain changes, or at `recheck_at`.
  void Await(Key key, const Track& track, std::vector<Key> dependencies, MaybeTime recheck_at);
  // The object is no longer followed, which ends its stall.
  void Forget(Key key, Track& track, StallOutcome outcome, MaybeTime at);

  Policy policy;
  const EngineOptions options;
  DeadlineQueue queue;
  state::ClusterState state;
  Groups groups;
  revisions::RevisionStore rollouts;
  RootTracker roots{state, groups, queue, options.roots};
  std::vector<Subscriber> subscribers;
};

// The start of a report on `object`, which is `workload` or belongs to it.
[[nodiscard]] Report Identify(const TopOwner& workload, const model::Owner& object);

}  // namespace podstall::engine
