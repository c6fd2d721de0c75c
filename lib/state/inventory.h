#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include "state/sink.h"

namespace podstall::state {

// The objects that one watch has delivered. A relist shows only what still exists, so this tells a Sink what
// has been deleted in between, and no store needs to know of relists.
class Inventory {
 public:
  explicit Inventory(model::Kind kind) : kind_(kind) {}

  // Call it before the sink gets the object. It removes an earlier one of that name.
  void Add(const model::Meta& meta, Sink& sink);
  void Remove(const model::Meta& meta, Sink& sink);
  // Whatever was not added between the two calls is removed. A list may begin again without having ended.
  void BeginList();
  void EndList(Sink& sink);

 private:
  // Events are left out, since nothing follows from their deletion.
  struct Objects {
    absl::btree_set<Key> pods;                 // Their names would cost more than the engine keeps of them.
    absl::btree_map<std::string, Key> others;  // By "NAMESPACE/NAME".
  };

  [[nodiscard]] Removal Missed(const std::string& path, Key key) const;

  model::Kind kind_;
  Objects known_;
  Objects unlisted_;  // Known before the list that is under way, and not in it so far.
};

}  // namespace podstall::state
