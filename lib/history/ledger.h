#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <memory>
#include <vector>

#include "base/fairness.h"
#include "history/episode.h"

namespace podstall::history {

// Joins the stalls of Pods and owners into episodes of their workloads, and holds each until it has ended and
// been taken. It reads no clock and does no I/O.
class Ledger {
 public:
  static constexpr size_t kUsualCapacity = 10'000;

  // Beyond `capacity` episodes, the namespace that has the most loses one.
  explicit Ledger(size_t capacity = kUsualCapacity) : capacity_(capacity) {}

  void On(const engine::Stalled& stall);
  void On(const engine::Ended& ended);
  // The engine is up to date, so what has not ended still lasts.
  void Confirm(WallTime now);
  // Counts every episode as changed.
  void TouchAll();

  // Up to `most` of the episodes that have changed, from each namespace in turn.
  [[nodiscard]] std::vector<Sighting> Take(size_t most);
  [[nodiscard]] bool HasChanges() const { return !changed_.empty(); }
  [[nodiscard]] size_t size() const { return entries_.size(); }
  // The stalls that there was no room for.
  [[nodiscard]] uint64_t dropped() const { return dropped_; }

 private:
  using Id = uint64_t;  // They rise, and none is used twice.
  using Rank = std::tuple<bool, bool, bool, WallTime>;

  struct Entry {
    Sighting sighting;
    state::Key workload = 0;
    state::Key speaker = 0;  // Whose diagnosis it has; 0 once that has left.
    Rank rank;               // The speaker's.
    WallTime described_at;
    // Of its earlier diagnoses, the one that lasted longest.
    std::unique_ptr<const Diagnosis> longest;
    Duration longest_for{};
    int tickets = 0, pods = 0, failed = 0;
    absl::flat_hash_map<uint16_t, int> marks;  // The number of tickets with each mark but 0.
    std::optional<Outcome> last_outcome;       // Of the last stall that ended and was not refuted.
  };

  // Null if there is no room.
  Entry* Join(const engine::Stalled& stall, state::Key workload);
  void Erase(Id id);
  void Close(Entry& entry, Outcome outcome, WallTime at) const;
  // Returns whether more than the wording has changed.
  bool Describe(Entry& entry, const engine::Stalled& stall) const;
  // Notes what holds a ticket now, and so whether the diagnosis is past. Returns whether that has changed.
  static bool Mark(Entry& entry, engine::Ticket& ticket, uint16_t mark);
  void Touch(Id id) { changed_.insert(entries_.at(id).sighting.episode.ns, id); }

  const size_t capacity_;
  absl::node_hash_map<Id, Entry> entries_;
  absl::flat_hash_map<state::Key, Id> open_;  // By workload: those with a ticket.
  Shares<std::string, Id> all_;               // These two by namespace.
  Turns<std::string, absl::btree_set<Id>> changed_;
  WallTime now_, touched_at_;
  Id last_id_ = 0;
  uint64_t dropped_ = 0;
};

}  // namespace podstall::history
