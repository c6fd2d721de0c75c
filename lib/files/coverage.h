#pragma once

#include "model/json.h"
#include "model/snapshot.h"

namespace podstall::files {

// Tells from what files hold what they would hold if it existed. `kubectl get` saves all objects of a kind in
// a namespace or in none, unless it was given a label.
class Coverage {
 public:
  void Note(model::Kind kind, const model::Json& object);
  // Adds to the snapshot's `complete`.
  void Apply(model::Snapshot& snapshot) const;

 private:
  std::set<model::Kind> kinds_;
  std::set<std::string> namespaces_;
  std::optional<std::set<std::pair<std::string, std::string>>> common_labels_;
  bool has_api_service_ = false;
};

}  // namespace podstall::files
