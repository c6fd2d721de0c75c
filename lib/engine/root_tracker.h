#pragma once

#include <map>
#include <set>

#include "engine/deadline_queue.h"
#include "engine/episode.h"
#include "engine/groups.h"
#include "roots/dependencies.h"

namespace podstall::engine {

// The namespaces whose watches are behind, each with the time up to which it is known.
using Holds = std::map<std::string, WallTime, std::less<>>;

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
    bool is_example = false;  // Of its stall; or it was.
  };

  // Without `enabled`, nothing has a root. The references must outlive it.
  RootTracker(const state::ClusterState& state, const Groups& groups, DeadlineQueue& queue, bool enabled)
      : state_(state), groups_(groups), queue_(queue), enabled_(enabled) {}

  // Notes what now holds `member`, if anything. The member must then depend on its `stall`.
  void Note(Member& member, std::optional<roots::Stall> stall);
  // Null from when a stall that may have a root begins until the next pass.
  [[nodiscard]] const std::shared_ptr<const roots::Chain>& ChainOf(const Member& member) const;
  // The dependencies that may excuse its crash loop, once that is past its limit. Empty until the next pass.
  [[nodiscard]] std::optional<std::span<const roots::Awaited>> AwaitedBy(const Member& member) const;

  // Returns false if `key` is not the tracker's own, under which the queue reports changes.
  bool Decide(Key key);
  void Invalidate() { changed_before_ = passes_ + 1; }
  void NoteSync(model::Kind kind, const std::string& ns, state::SyncStatus status);
  // A namespace is no longer held.
  void NoteRelease();
  [[nodiscard]] MaybeTime NextPass() const;
  // Makes a pass if one is due. While decisions are left, one is due only after a long time.
  // A namespace whose roots take more than their share of work gets the rest in later passes.
  bool Pass(WallTime now, bool all_decided, bool all_pods, const Holds& holds);

 private:
  struct Entry {
    roots::Stall stall;
    std::shared_ptr<const roots::Chain> chain;
    std::optional<std::vector<roots::Awaited>> awaited;
    uint64_t pass = 0;  // The last that looked at it, or before it came.
    int members = 0;
    bool lacks_example = true;
  };

  using Watch = std::pair<model::Kind, std::string>;  // With its namespace.

  void Leave(Member& member);
  // Most stalls that come and go bear on no chain.
  void NoteChange(const roots::Stall& stall);
  [[nodiscard]] bool IsStale() const { return changed_before_ > passes_ || unfinished_; }
  // The watches that have been current, and are now behind or were refused only lately. The next pass is due
  // when that changes, or at `next`.
  [[nodiscard]] std::set<Watch> LostWatches(WallTime now, MaybeTime next);
  // `renewed`: every chain has been looked at since `round_began_`.
  void DependOn(std::vector<Key> dependencies, bool renewed);

  const state::ClusterState& state_;
  const Groups& groups_;
  DeadlineQueue& queue_;
  const bool enabled_;
  absl::node_hash_map<Key, Entry> entries_;
  size_t askers_ = 0;  // The entries that get a chain.
  uint64_t passes_ = 0;
  uint64_t changed_before_ = 0;  // The first pass after the last change.
  bool unfinished_ = false;      // The last pass left some for the next.
  bool reads_stalls_ = true;     // Some chain may depend on which other Pods are held up.
  bool kept_ = false;            // A chain was kept only because a namespace is held.
  // A round is the passes that it takes to look at every chain once: mostly one.
  uint64_t round_began_ = 1;
  std::vector<Key> read_in_round_, read_before_;  // The dependencies of this round, and of the last.
  std::map<Watch, MaybeTime> refused_since_;      // For each watch that has been current.
  MaybeTime stale_since_;
  WallTime passed_at_, rests_until_;
};

}  // namespace podstall::engine
