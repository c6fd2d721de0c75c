#pragma once

#include "engine/deadline_queue.h"
#include "engine/engine.h"
#include "engine/owner_machine.h"
#include "model/packed_pod.h"

namespace podstall::engine {

// The insides of a Engine, whose work is spread over pods.cpp, owners.cpp and metrics_snapshot.cpp.
class TrackerState {
 public:
  // A Pod that is not settled.
  struct Active {
    PodMachine machine;
    model::PackedPod pod;
    std::weak_ptr<const model::Pod> unpacked;  // The same, for as long as the caller keeps it.
    std::string name, uid, node;
    // The last request to annotate, and what the Pod had then. Until either differs it is not repeated.
    std::optional<std::pair<size_t, size_t>> asked;
    bool ignored = false;
    bool warned = false;
    std::vector<std::pair<std::string, WallTime>> counted_exits;  // The newest of each init container.
  };

  // Any Pod. With its key, this is all that a settled one costs: a change delivers the rest again.
  struct Entry {
    Group* group = nullptr;
    std::unique_ptr<Active> active;
    sizing::Amount overhead;
    SettledPod settled;
    uint32_t list_number = 0;
    bool unfinished : 1 = false;
    bool bound : 1 = false;
    bool ready : 1 = false;
    bool has_init : 1 = false;
    bool failed_in_init : 1 = false;
  };

  template <class Value>
  struct Listed {
    Value value;
    uint32_t list_number = 0;
  };

  TrackerState(Policy initial_policy, Output& sink, EngineOptions tracker_options);

  // pods.cpp
  Active* ApplyPod(const model::Pod& pod, Arrival arrival, WallTime now);  // Null for a settled Pod.
  void RemovePod(Key key);
  void DecidePod(Key key, Entry& entry, WallTime now);

  // owners.cpp
  void ApplyOwner(const model::Workload& owner, WallTime now);
  void ApplyUnseenOwner(const model::Reference& about);
  void RemoveOwner(Key key);
  void DecideOwner(Key key, OwnerMachine& machine, WallTime now);

  // metrics_snapshot.cpp
  [[nodiscard]] MetricsSnapshot Metrics() const;

  [[nodiscard]] ObjectLimits LimitsOf(const model::Meta& meta) const;
  void RemoveNode(Key key);
  void WakeAll();

  Policy policy;
  Output& output;
  EngineOptions options;
  Sight sight;
  uint32_t list_number = 0;

  absl::flat_hash_map<Key, Entry> pods;
  absl::node_hash_map<Key, OwnerMachine> owners;
  absl::flat_hash_map<Key, Listed<diagnosis::NodeState>> nodes;
  diagnosis::NodePool pool;                                        // The same Nodes.
  absl::flat_hash_map<std::string, Listed<Overrides>> namespaces;  // Only those with annotations.
  Groups groups;
  DeadlineQueue queue;
  FactStore facts;

 private:
  [[nodiscard]] diagnosis::Evidence EvidenceOf(const model::Pod& pod) const;
  void Join(Entry& entry, const model::Pod& pod);
  void Leave(Entry& entry);
  void CountExits(Active& active, TopOwner& workload, const model::Pod& pod, MaybeTime counted_until) const;
  void Publish(Entry& entry, const model::Pod& pod, const PodDecision& decision);
  OwnerMachine& MachineOf(Group& group);
  void DropMachine(Key key);
};

}  // namespace podstall::engine
