#pragma once

#include "base/either.h"
#include "engine/core.h"
#include "engine/metrics_builder.h"
#include "engine/resting_pod.h"

namespace podstall::engine {

// A Pod or an owner to ask about, and how many it stands for.
struct Example {
  Key key = 0;
  size_t alike = 1;
  std::string names;  // As in PodNames, if it summarizes Pods.
};

// Every Pod, and a state machine for each that is not settled. `core` must outlive it.
class PodTracker {
 public:
  explicit PodTracker(Core& core) : core_(core) {}

  // A Pod that `is_held` elsewhere is not packed before its first decision.
  void Put(const std::shared_ptr<const model::Pod>& pod, Arrival arrival, bool is_held, WallTime now);
  // `outcome` is that of its stall, if it has one.
  void Remove(Key key, StallOutcome outcome);
  // Returns false if `key` is no Pod's.
  bool Decide(Key key, WallTime now);
  // With `resume`, see PodMachine::Resume.
  void WakeAll(bool resume);

  // The Pods that are not settled. For `summarize`, see Filter.
  [[nodiscard]] std::vector<Example> Examples(bool summarize) const;
  // Null for a Pod that is settled, or only waits to be.
  [[nodiscard]] std::shared_ptr<const model::Pod> PodOf(Key key) const;
  [[nodiscard]] Examination Examine(Key key, const state::ClusterView& view, WallTime now,
                                    const Surroundings& around = {}) const;
  // What keeps one of a Job's Pods from running its app, if anything does.
  [[nodiscard]] std::optional<diagnosis::OwnerStall> HoldOf(const Group& job, WallTime now) const;
  // Null if `key` is no Pod's.
  [[nodiscard]] const Group* GroupOf(Key key) const;
  void AddTo(MetricsBuilder& metrics) const;

 private:
  // A Pod that is not settled.
  struct Active {
    Group* group = nullptr;
    RestingPod resting;                 // As of its last decision, while it is `unpacked`.
    std::unique_ptr<OpenPod> unpacked;  // From a change until its decision, for a few Pods at a time.
    Track track;
    revisions::Attempt attempt;  // As of its last decision while stalled.
    PodState state = PodState::kWaiting;
    diagnosis::Cause cause = diagnosis::Cause::kUnknown;  // At the last decision.
    bool resumes = false;                                 // See PodMachine::Resume.

    [[nodiscard]] bool has_pod() const { return unpacked || resting.has_pod(); }
    [[nodiscard]] OpenPod Copy() const { return unpacked ? *unpacked : resting.Open(); }
  };

  // Any Pod. With its key, this is all that a settled one costs: a change delivers the rest again.
  struct Entry {
    Either<Group, Active> group_or_active;
    uint32_t newest_stamp = 0;  // This and `ever_ready` are SettledPod's, without its padding.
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
  // `pod` is null for one that is gone.
  void NoteForRoots(Key key, const Entry& entry, const model::Pod* pod, const Group* placed_before);
  // The caller must then Rest it, or drop the Active.
  [[nodiscard]] OpenPod Take(Active& active, bool with_pod);
  void Rest(Entry& entry, OpenPod&& open);
  void Settle(Key key, Entry& entry);
  void RequestAnnotations(OpenPod& open, const TopOwner& workload, const roots::Chain& chain) const;
  // Calls `step` with the Context of the Pod.
  auto InContext(const Entry& entry, const model::Pod& pod, const state::ClusterView& view, WallTime now,
                 const Surroundings& around, auto step) const;

  Core& core_;
  StallPool stalls_;
  absl::flat_hash_map<Key, Entry> pods_;
  absl::flat_hash_map<Key, sizing::Amount> overheads_;
  size_t unpacked_ = 0;
};

}  // namespace podstall::engine
