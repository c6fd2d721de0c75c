#pragma once

#include "engine/eviction_tracker.h"
#include "engine/owner_machine.h"
#include "engine/pod_tracker.h"

namespace podstall::engine {

// The direct owners of Pods, and a state machine for each that lacks some. The arguments must outlive it.
// Methods without a comment are as in PodTracker.
class OwnerTracker {
 public:
  OwnerTracker(const Policy& policy, state::ClusterState& state, Groups& groups, DeadlineQueue& queue,
               RootTracker& roots, Output& output, const PodTracker& pods, const EngineOptions& options)
      : policy_(policy),
        state_(state),
        groups_(groups),
        queue_(queue),
        roots_(roots),
        output_(output),
        pods_(pods),
        journal_(options.journal),
        publishes_(options.publishes),
        evictions_(policy, state, groups, queue, output, options.journal) {}

  void Put(const model::Workload& owner, WallTime now);
  // Where owners cannot be seen, an Event that says that their Pods are refused is the only sign of them.
  void NoteRefusal(const model::Event& event);
  [[nodiscard]] EvictionTracker& evictions() { return evictions_; }
  void Remove(Key key, Journal::Ending ending = Journal::Ending::kDeleted);
  void EndList(model::Kind kind, const std::string& ns, uint32_t list_number);
  void Decide(Key key, WallTime now);
  void WakeAll(bool resume);

  [[nodiscard]] std::vector<Key> Unsettled(std::string_view ns) const;
  [[nodiscard]] std::optional<Report> Explain(Key key, const state::ClusterView& view, WallTime now,
                                              std::optional<roots::Stall>* stall = nullptr) const;
  [[nodiscard]] const std::string& NamespaceOf(Key key) const {
    return evictions_.Has(key) ? evictions_.NamespaceOf(key) : machines_.at(key).meta().ns;
  }
  [[nodiscard]] bool Has(Key key) const { return evictions_.Has(key) || machines_.contains(key); }
  void AddTo(MetricsBuilder& metrics) const;

 private:
  OwnerMachine& MachineOf(Group& group);
  void DropMachine(Key key, Journal::Ending ending);
  void Record(Key key, const OwnerMachine::OwnerDecision& decision, WallTime now);
  void NoteJob(Group& group, const model::Workload& job);
  // Whether an owner of this kind that is not known does not exist.
  [[nodiscard]] bool SeesAll(std::string_view kind, std::string_view ns) const;
  [[nodiscard]] OwnerMachine::OwnerDecision Step(const Group& group, OwnerMachine& machine,
                                                 const state::ClusterView& view, WallTime now) const;
  [[nodiscard]] std::optional<diagnosis::OwnerStall> LastHold(const Group& group, const model::Meta& job,
                                                              const diagnosis::OwnerState& state,
                                                              WallTime now) const;

  const Policy& policy_;
  state::ClusterState& state_;
  Groups& groups_;
  DeadlineQueue& queue_;
  RootTracker& roots_;
  Output& output_;
  const PodTracker& pods_;
  Journal* journal_;  // May be null.
  bool publishes_;
  absl::node_hash_map<Key, OwnerMachine> machines_;
  absl::flat_hash_map<Key, RootTracker::Member> members_;  // With the keys of `machines_`.
  absl::flat_hash_map<Key, Journal::Ticket> tickets_;      // The open ones.
  EvictionTracker evictions_;
};

}  // namespace podstall::engine
