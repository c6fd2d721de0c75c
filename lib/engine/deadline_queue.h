#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <vector>

#include "base/time.h"
#include "state/key.h"

namespace podstall::engine {

using state::Key;

// Which objects need a decision, and when: at their deadline, or when something changes that they depend
// on. Repeats merge, so that a burst of changes costs one decision.
class DeadlineQueue {
 public:
  void Wake(Key object) { woken_.insert(object); }
  void WakeDependents(Key dependency);
  // Replaces the object's deadline.
  void Schedule(Key object, MaybeTime deadline);
  // Replaces the keys of what the object depends on.
  void DependOn(Key object, std::vector<Key> dependencies);
  void Remove(Key object);

  [[nodiscard]] bool HasDependents(Key dependency) const;
  // WallTime::min() if an object has been woken.
  [[nodiscard]] MaybeTime Next() const;
  // Up to `most` of the objects whose deadline has passed.
  [[nodiscard]] std::vector<Key> Overdue(WallTime now, size_t most) const;
  // Removes and returns one object that needs a decision.
  [[nodiscard]] std::optional<Key> Take(WallTime now);

 private:
  struct Plan {
    WallTime deadline = WallTime::max();       // That stands for none.
    absl::InlinedVector<Key, 2> dependencies;  // But for its own key.
    // On the Events about it. Nearly all do, so `dependents_` is spared that.
    bool depends_on_itself = false;
  };

  [[nodiscard]] bool DependsOnItself(Key object) const;

  absl::flat_hash_map<Key, Plan> plans_;
  absl::btree_set<Key> woken_;
  absl::btree_set<std::pair<WallTime, Key>> deadlines_;
  absl::flat_hash_map<Key, absl::btree_set<Key>> dependents_;  // By dependency. No set is empty.
};

}  // namespace podstall::engine
