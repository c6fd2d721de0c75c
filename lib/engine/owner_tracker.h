#pragma once

#include "diagnosis/evictions.h"
#include "engine/pod_tracker.h"

namespace podstall::engine {

// The direct owners of Pods, and a state machine for each stall that has no Pod to show it. Such a stall is
// of missing Pods (owner_missing_pods.cpp), of evictions (owner_evictions.cpp) or of a custom resource
// (owner_resources.cpp). The arguments must outlive it. Methods without a comment are as in PodTracker.
class OwnerTracker {
 public:
  OwnerTracker(Core& core, const PodTracker& pods) : core_(core), pods_(pods) {}

  void Put(const model::Workload& owner, WallTime now);
  // Where owners cannot be seen, an Event that says that their Pods are refused is the only sign of them.
  void NoteRefusal(const model::Event& event);
  // Evicted Pods are remembered, because StatefulSets and DaemonSets delete their failed ones.
  void NoteEviction(const model::Pod& pod, WallTime now);
  void NoteEviction(const model::Event& event, WallTime now);
  // `live` says that it has only just changed.
  void Put(const model::CustomResource& resource, bool live, WallTime now);
  void NoteWarning(const model::Event& event, WallTime now);
  // These note the custom resources that an object belongs to: a Pod once it has its Group, and a custom
  // resource or a top workload.
  void NoteParents(const model::Pod& pod);
  void NoteParent(model::Kind kind, const model::Meta& meta);
  [[nodiscard]] static Key ResourceKey(model::Kind kind, std::string_view ns, std::string_view name) {
    return absl::HashOf(kind, state::KeyOf(ns, name));
  }
  void Remove(Key key, StallOutcome outcome);
  void Decide(Key key, WallTime now);
  void WakeAll(bool resume);

  [[nodiscard]] std::vector<Example> Examples() const;
  // See Filter::named.
  [[nodiscard]] Examination Examine(Key key, const state::ClusterView& view, WallTime now, bool named) const;
  [[nodiscard]] bool Has(Key key) const { return machines_.contains(key); }
  // Empty if `key` is no machine's, or that of a resource without a namespace.
  [[nodiscard]] std::string_view NamespaceOf(Key key) const;
  void AddTo(MetricsBuilder& metrics) const;

 private:
  struct OwnerDecision : Decision {
    std::optional<diagnosis::OwnerStall> stall;  // Perhaps not overdue yet.
    bool settled = false;                        // The machine is no longer needed.
    std::vector<Key> read;                       // What it depends on, besides the view's answers.
  };

  struct Resource {
    model::Kind kind{};
    TopOwner workload;  // What it is reported on: itself, or the owner of a ticket.
    custom::State state = custom::State::kNoOpinion;
    MaybeTime changed;  // When it was seen to get into that state.
    int64_t generation = 0;
    MaybeTime first_failure;  // Of this generation. It lasts through the operator's retries.
    MaybeTime retry_until;    // While one goes on: when it is ordinary progress.
    bool named = false;
    bool is_history = false;  // At its last decision.

    void Note(const model::CustomResource& record, bool live, bool in_rollout, WallTime now);
  };

  // What the descendants of a resource show.
  struct Below {
    bool held_up = false, has_pods = false;
    MaybeTime ready;  // When the last of their Pods became Ready.
  };

  // One for missing Pods has the key of its owner's Group. One for evictions is filed by name, because an
  // Event knows no more of a Pod's owner than the Pod's name shows.
  struct Machine {
    model::Owner self;  // For evictions, empty until one of its Pods is seen, or podstall's own Event.
    model::Meta meta;   // With the labels and annotations of its Pods, so that the same limits hold.
    std::optional<diagnosis::OwnerState> state;  // Empty if only the owner's Events are known.
    std::optional<diagnosis::EvictionHistory> evictions;
    std::optional<Resource> resource;
    std::optional<Episode> episode;
    Track track;
    bool resumed = true;
    bool held_up = false;  // At its last decision.

    [[nodiscard]] Key GroupKey() const { return state::UidKey(self.kind, meta.ns, self.uid); }
    // Begins or continues the episode of the decision's stall. `evidence` has podstall's own Events.
    void Stall(OwnerDecision& decision, const diagnosis::Evidence& evidence);
  };

  // Stands for the owner of a Group. It differs from the group's key, on which all of a Job's Pods depend.
  [[nodiscard]] static Key OwnerKey(Key group) { return absl::HashOf(group); }

  Machine& ForMissingPods(Group& group);
  Machine& ForEvictions(Key key);
  void Drop(Key key, StallOutcome outcome, MaybeTime at = std::nullopt);
  void Tie(const Family::Tie& tie);
  void NoteJob(Group& group, const model::Workload& job);
  // Whether an owner of this kind that is not known does not exist.
  [[nodiscard]] bool SeesAll(std::string_view kind, std::string_view ns) const;
  // Null for the evictions of an owner that is not known, or no longer wants Pods.
  [[nodiscard]] const Group* GroupOf(const Machine& machine) const;
  [[nodiscard]] const TopOwner* WorkloadOf(const Machine& machine) const;
  [[nodiscard]] Report ReportOn(const Machine& machine, bool finished) const;
  [[nodiscard]] std::optional<roots::Stall> StallFor(const Machine& machine,
                                                     const OwnerDecision& decision) const;

  [[nodiscard]] OwnerDecision Judge(Machine& machine, const state::ClusterView& view, WallTime now) const {
    if (machine.resource) return JudgeResource(machine, view, now, /*alone=*/false);
    return machine.evictions ? JudgeEvictions(machine, view, now) : JudgeMissingPods(machine, view, now);
  }
  [[nodiscard]] OwnerDecision JudgeEvictions(Machine& machine, const state::ClusterView& view,
                                             WallTime now) const;
  [[nodiscard]] OwnerDecision JudgeMissingPods(Machine& machine, const state::ClusterView& view,
                                               WallTime now) const;
  // For a Job that gave up: what kept its Pods from running their app.
  [[nodiscard]] std::optional<diagnosis::OwnerStall> LostPods(const Machine& job,
                                                              const diagnosis::OwnerState& state,
                                                              const diagnosis::Evidence& evidence,
                                                              WallTime now) const;
  [[nodiscard]] std::optional<diagnosis::OwnerStall> LastHold(const Machine& job, WallTime now) const;
  // `alone` leaves out its descendants.
  [[nodiscard]] OwnerDecision JudgeResource(Machine& machine, const state::ClusterView& view, WallTime now,
                                            bool alone) const;
  [[nodiscard]] custom::Verdict VerdictOn(const model::CustomResource& resource,
                                          const state::ClusterView& view) const;
  // Since when something that it needs has been missing or failing, as far as that is known.
  [[nodiscard]] MaybeTime LacksSince(const model::CustomResource& record, const state::ClusterView& view,
                                     WallTime now, OwnerDecision& decision) const;
  // Sets what the resource is reported on, and returns the limits of that.
  [[nodiscard]] ObjectLimits ChooseWorkload(Resource& resource, const model::CustomResource& record,
                                            const state::ClusterView& view, OwnerDecision& decision) const;
  // Sets when the decision's stall began and is overdue. False if it is no news: a run that goes on or that
  // failed long ago, or long progress without a reason.
  [[nodiscard]] bool TimeResource(const Machine& machine, const model::CustomResource& record,
                                  const custom::Verdict& verdict, const ObjectLimits& limits,
                                  const Below& below, MaybeTime lacks_since, WallTime now,
                                  OwnerDecision& decision) const;
  [[nodiscard]] Below LookBelow(const model::CustomResource& resource, const state::ClusterView& view,
                                WallTime now, OwnerDecision& decision) const;

  Core& core_;
  const PodTracker& pods_;
  absl::node_hash_map<Key, Machine> machines_;
  size_t with_evictions_ = 0;                        // Of `machines_`.
  std::set<model::Kind> answered_;                   // An object of these has had a condition.
  std::optional<std::set<std::string>> pod_labels_;  // Those of all rows.
};

}  // namespace podstall::engine
