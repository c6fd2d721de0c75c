#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <vector>

#include "base/time.h"
#include "engine/key.h"

namespace podstall::engine {

// Which objects need a decision, and when: because their time has come, or because of news on a topic
// that they follow. Repeats merge, so that a burst of news costs one decision.
class DeadlineQueue {
 public:
  void Wake(Key object) { woken_.insert(object); }
  void WakeFollowers(Key topic);
  // Replaces the object's deadline.
  void Schedule(Key object, MaybeTime deadline);
  // Replaces the topics that the object follows.
  void Follow(Key object, std::vector<Key> topics);
  void Remove(Key object);

  [[nodiscard]] bool HasFollowers(Key topic) const;
  // WallTime::min() if something is awake.
  [[nodiscard]] MaybeTime Next() const;
  // Up to `most` of the objects whose deadline has passed.
  [[nodiscard]] std::vector<Key> Overdue(WallTime now, size_t most) const;
  // Removes and returns one object that needs a decision.
  [[nodiscard]] std::optional<Key> Take(WallTime now);

 private:
  struct Plan {
    MaybeTime deadline;
    std::vector<Key> topics;
  };

  absl::flat_hash_map<Key, Plan> plans_;
  absl::btree_set<Key> woken_;
  absl::btree_set<std::pair<WallTime, Key>> deadlines_;
  absl::btree_set<std::pair<Key, Key>> followers_;  // Topic, then object.
};

}  // namespace podstall::engine
