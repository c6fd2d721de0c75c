#pragma once

#include "engine/deadline_queue.h"
#include "engine/episode.h"
#include "engine/groups.h"
#include "roots/finder.h"

namespace podstall::engine {

// Stands for which Pods have a node, and what they take there.
[[nodiscard]] inline Key OccupantsKey() { return state::KeyOf("", "Pod", "occupants"); }

// What holds a Pod or an owner, without its footprint. An episode outranks the newest finding.
[[nodiscard]] roots::Stall StallOf(const TopOwner& workload, const std::optional<Episode>& episode,
                                   diagnosis::Stage stage, const diagnosis::Finding& finding, bool overdue);

// Everything that is held up, with alike Pods counted once, and the chain of each that has stalled. Chains
// are found together, in a pass that follows the decisions, because one's root is another's decision.
class RootTracker {
 public:
  // What a Pod or an owner keeps between its decisions.
  struct Member {
    Key stall = 0;
    bool speaks = false;         // The stall's example is this one, or was.
    bool owes_event = false;     // An Event waits for the first pass.
    std::optional<size_t> told;  // A hash of the last root that an Event named.
  };

  // Without `enabled`, nothing has a root. The references must outlive it.
  RootTracker(const state::ClusterState& state, const Groups& groups, DeadlineQueue& queue, bool enabled)
      : state_(state), groups_(groups), queue_(queue), enabled_(enabled) {}

  // Notes what now holds `member`, if anything. The member must then depend on its `stall`.
  void Note(Member& member, std::optional<roots::Stall> stall);
  // Null from when a stall that may have a root begins until the next pass.
  [[nodiscard]] const std::shared_ptr<const roots::Chain>& ChainOf(const Member& member) const;
  // Whether a PodStalled Event is to be sent now: one is `due`, or the root is a new one. After a restart,
  // the first root counts as told.
  [[nodiscard]] bool TakeAnnouncement(Member& member, bool due) const;

  // Returns false if `key` is not the tracker's own, under which the queue reports changes.
  bool Decide(Key key);
  void Invalidate() { stale_ = true; }
  [[nodiscard]] MaybeTime NextPass() const;
  // Makes a pass if one is due. While decisions are left, one is due only after a long time.
  bool Pass(WallTime now, bool all_decided, bool all_pods);

  // For a query: the chains of `reports`, among these stalls. Returns the namespaces that it looked into.
  std::set<std::string> AddChains(std::span<const roots::Stall> stalls,
                                  std::span<const std::pair<Report*, size_t>> reports,
                                  const state::ClusterView& view, bool all_pods, WallTime now) const;

 private:
  struct Entry {
    roots::Stall stall;
    std::shared_ptr<const roots::Chain> chain;
    int members = 0;
    bool lacks_example = true;
  };

  void Leave(Member& member);
  [[nodiscard]] std::vector<roots::Occupant> Occupants() const;

  const state::ClusterState& state_;
  const Groups& groups_;
  DeadlineQueue& queue_;
  const bool enabled_;
  absl::node_hash_map<Key, Entry> entries_;
  size_t askers_ = 0;  // The entries that get a chain.
  bool stale_ = false;
  MaybeTime stale_since_;
  WallTime passed_at_, rests_until_;
};

}  // namespace podstall::engine
