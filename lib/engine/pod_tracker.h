#pragma once

#include "engine/deadline_queue.h"
#include "engine/metrics_builder.h"
#include "engine/pod_machine.h"
#include "engine/report.h"
#include "engine/root_tracker.h"
#include "engine/slowdown_tracker.h"
#include "model/decode.h"

namespace podstall::engine {

struct EngineOptions {
  WallTime started;  // Exits before this are not counted in the metrics.
  size_t max_evidence_bytes = size_t{20} << 20;
  bool roots = true;
  // Keeps the labels of one healthy Pod of each owner, for input that may lack the workloads.
  bool keep_labels = false;
};

// Names a version of a Pod. For an owner, only the namespace is set.
struct PodVersion {
  std::string ns, name, uid, resource_version;
};

// A Pod or an owner to ask about, and how many it stands for.
struct Example {
  Key key = 0;
  size_t alike = 1;
};

// Every Pod, and a state machine for each that is not settled. The arguments must outlive it.
class PodTracker {
 public:
  PodTracker(const Policy& policy, state::ClusterState& state, Groups& groups, DeadlineQueue& queue,
             RootTracker& roots, SlowdownTracker& slowdowns, Output& output, const EngineOptions& options)
      : policy_(policy),
        state_(state),
        groups_(groups),
        queue_(queue),
        roots_(roots),
        slowdowns_(slowdowns),
        output_(output),
        options_(options) {}

  void Put(const std::shared_ptr<const model::Pod>& pod, Arrival arrival, WallTime now);
  void Remove(Key key);
  void EndList(const std::string& ns, uint32_t list_number);
  // Returns false if `key` is no Pod's.
  bool Decide(Key key, WallTime now);
  // With `resume`, see PodMachine::Resume.
  void WakeAll(bool resume);

  // The keys of the Pods that are not settled, in `ns` or in all if that is empty.
  [[nodiscard]] std::vector<Key> Unsettled(std::string_view ns) const;
  // Of those that were alike at their last decisions, the one that has been so longest.
  [[nodiscard]] std::vector<Example> Examples() const;
  // Null for a Pod that is settled.
  [[nodiscard]] const model::PackedPod* Packed(Key key) const;
  // What a decision would find now. Empty for a Pod that nothing holds up. `stall` gets the same, for roots.
  // `rooted` is as in Context.
  [[nodiscard]] std::optional<Report> Explain(Key key, const state::ClusterView& view, WallTime now,
                                              std::optional<roots::Stall>* stall = nullptr,
                                              bool rooted = false) const;
  // What keeps one of a Job's Pods from running its app, if anything does.
  [[nodiscard]] std::optional<diagnosis::OwnerStall> HoldOf(const Group& job, WallTime now) const;
  [[nodiscard]] const Group* GroupOf(Key key) const;
  [[nodiscard]] std::optional<PodVersion> VersionOf(Key key) const;
  void AddTo(MetricsBuilder& metrics) const;

 private:
  // A Pod that is not settled.
  struct Active {
    PodMachine machine;
    model::PackedPod pod;
    std::weak_ptr<const model::Pod> unpacked;  // The same, for as long as the caller of Put keeps it.
    std::string name, uid, node;
    // Hashes of the annotations last asked for, and of those that the Pod had then. The request is not
    // repeated until one of them changes.
    std::optional<std::pair<size_t, size_t>> asked;
    RootTracker::Member member;
    std::vector<startup::Step> held;  // Those at which a root or an error has stalled it.
    PodState state = PodState::kWaiting;
    diagnosis::Cause cause = diagnosis::Cause::kUnknown;  // At the last decision.
    bool warned = false;
    changes::Rollouts::Ref revision;  // These two as of its last decision while stalled.
    changes::Attempt attempt;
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
    bool placed : 1 = false;  // Bound and unfinished.
    bool ready : 1 = false;
    bool has_init : 1 = false;
    bool failed_in_init : 1 = false;

    [[nodiscard]] PodCounts Share() const;
  };

  void Join(Entry& entry, const model::Pod& pod);
  void Leave(Entry& entry);
  void KeepExample(Group& group, Key key, const model::Pod* placed);
  void Learn(const Entry& entry, const model::Pod& pod, const diagnosis::Evidence& evidence, bool witnessed,
             WallTime now);
  void Publish(Entry& entry, const model::Pod& pod, const PodDecision& decision);
  // Calls `step` with the Context of the Pod.
  auto InContext(const Entry& entry, const model::Pod& pod, const state::ClusterView& view, WallTime now,
                 bool rooted, auto step) const;

  const Policy& policy_;
  state::ClusterState& state_;
  Groups& groups_;
  DeadlineQueue& queue_;
  RootTracker& roots_;
  SlowdownTracker& slowdowns_;
  Output& output_;
  const EngineOptions options_;
  absl::flat_hash_map<Key, Entry> pods_;
};

}  // namespace podstall::engine
