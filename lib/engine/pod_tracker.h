#pragma once

#include "base/either.h"
#include "engine/deadline_queue.h"
#include "engine/journal.h"
#include "engine/metrics_builder.h"
#include "engine/pod_machine.h"
#include "engine/report.h"
#include "engine/resting_pod.h"
#include "engine/root_tracker.h"
#include "engine/slowdown_tracker.h"

namespace podstall::engine {

struct EngineOptions {
  WallTime started;  // Exits before this are not counted in the metrics.
  size_t max_evidence_bytes = size_t{20} << 20;
  bool roots = true;
  // Keeps the labels of one healthy Pod of each owner, for input that may lack the workloads.
  bool keep_labels = false;
  // A refusal may quote a template that cannot be seen. Only what is published must then leave it out.
  bool publishes = true;
  Journal* journal = nullptr;  // It must outlive the Engine.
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
  void Remove(Key key, Journal::Ending ending = Journal::Ending::kDeleted);
  void EndList(const std::string& ns, uint32_t list_number);
  // Returns false if `key` is no Pod's.
  bool Decide(Key key, WallTime now);
  // With `resume`, see PodMachine::Resume.
  void WakeAll(bool resume);

  // The keys of the Pods that are not settled, in `ns` or in all if that is empty.
  [[nodiscard]] std::vector<Key> Unsettled(std::string_view ns) const;
  // Of those that were alike at their last decisions, the one that has been so longest.
  [[nodiscard]] std::vector<Example> Examples() const;
  // Null for a Pod that is settled, or only waits to be.
  [[nodiscard]] std::shared_ptr<const model::Pod> PodOf(Key key) const;
  // What a decision would find now. Empty for a Pod that nothing holds up. `stall` gets the same, for roots.
  [[nodiscard]] std::optional<Report> Explain(Key key, const state::ClusterView& view, WallTime now,
                                              std::optional<roots::Stall>* stall = nullptr,
                                              const Surroundings& around = {}) const;
  // What keeps one of a Job's Pods from running its app, if anything does.
  [[nodiscard]] std::optional<diagnosis::OwnerStall> HoldOf(const Group& job, WallTime now) const;
  [[nodiscard]] const Group* GroupOf(Key key) const;
  [[nodiscard]] std::optional<PodVersion> VersionOf(Key key) const;
  void AddTo(MetricsBuilder& metrics) const;

 private:
  // A Pod that is not settled.
  struct Active {
    Group* group = nullptr;
    RestingPod resting;                // As of its last decision, while it is `at_hand`.
    std::unique_ptr<OpenPod> at_hand;  // From a change until its decision, for a few Pods at a time.
    RootTracker::Member member;
    Journal::Ticket ticket;
    revisions::Attempt attempt;  // As of its last decision while stalled.
    PodState state = PodState::kWaiting;
    diagnosis::Cause cause = diagnosis::Cause::kUnknown;  // At the last decision.
    bool resumes = false;                                 // See PodMachine::Resume.

    [[nodiscard]] bool has_pod() const { return at_hand || resting.has_pod(); }
    [[nodiscard]] OpenPod Copy() const { return at_hand ? *at_hand : resting.Open(); }
  };

  static constexpr int kListBits = 24;  // Of a list's number, which may wrap around.

  // Any Pod. With its key, this is all that a settled one costs: a change delivers the rest again.
  struct Entry {
    Either<Group, Active> group_or_active;
    uint32_t newest_stamp = 0;  // This and `ever_ready` are SettledPod's, without its padding.
    uint32_t list_number : kListBits = 0;
    bool ever_ready : 1 = false;
    bool unfinished : 1 = false;
    bool bound : 1 = false;
    bool placed : 1 = false;  // Bound and unfinished.
    bool ready : 1 = false;
    bool has_init : 1 = false;
    bool failed_in_init : 1 = false;
    bool own_overhead : 1 = false;  // It is in `overheads_`, and not the group's.

    [[nodiscard]] Active* active() const { return group_or_active.owned(); }
    [[nodiscard]] Group* group() const {
      return active() != nullptr ? active()->group : group_or_active.borrowed();
    }
    [[nodiscard]] SettledPod settled() const { return {newest_stamp, ever_ready}; }
    [[nodiscard]] PodCounts Share(sizing::Amount overhead) const;
  };

  void Join(Key key, Entry& entry, const model::Pod& pod);
  void Leave(Key key, Entry& entry);
  void KeepExample(Group& group, Key key, const model::Pod* placed);
  // `since` is set if the Pod has just joined the Ready ones.
  void NoteReady(Group& group, const model::Pod& pod, MaybeTime since) const;
  void Learn(const Entry& entry, const model::Pod& pod, std::span<revisions::Step> held,
             const diagnosis::Evidence& evidence, bool witnessed, WallTime now);
  // The caller must then Rest it, or drop the Active.
  [[nodiscard]] OpenPod Take(Active& active, bool with_pod);
  void Rest(Entry& entry, OpenPod&& open);
  void Settle(Key key, Entry& entry);
  void Publish(Entry& entry, OpenPod& open, const PodDecision& decision);
  void Record(Key key, Entry& entry, const OpenPod& open, const PodDecision& decision, WallTime now);
  // Calls `step` with the Context of the Pod.
  auto InContext(const Entry& entry, const model::Pod& pod, const state::ClusterView& view, WallTime now,
                 const Surroundings& around, auto step) const;

  const Policy& policy_;
  state::ClusterState& state_;
  Groups& groups_;
  DeadlineQueue& queue_;
  RootTracker& roots_;
  SlowdownTracker& slowdowns_;
  Output& output_;
  const EngineOptions options_;
  StallPool stalls_;
  absl::flat_hash_map<Key, Entry> pods_;
  absl::flat_hash_map<Key, sizing::Amount> overheads_;
  size_t at_hand_ = 0;
};

}  // namespace podstall::engine
