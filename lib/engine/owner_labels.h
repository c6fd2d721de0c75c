#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "engine/groups.h"
#include "state/cluster_state.h"

namespace podstall::engine {

// Who owns what: the values of the labels or annotations that `ownerLabels` names. Only objects that have
// one of them take any memory, and Pods take none: theirs are kept once for each Group.
class OwnerLabels {
 public:
  explicit OwnerLabels(std::vector<std::string> keys) : keys_(std::move(keys)) {}

  // Call these two after the trackers have had the object.
  void PutPod(const model::Meta& pod, Groups& groups) const;
  void PutWorkload(const model::Workload& workload, Groups& groups);
  // For any other kind.
  void Put(model::Kind kind, const model::Meta& meta);
  void Remove(model::Kind kind, const model::Meta& meta);

  // Sets the owner of each workload, and of its root.
  void AddTo(MetricsSnapshot& metrics, const Groups& groups, const state::ClusterState& state) const;

 private:
  void Keep(model::Kind kind, const model::Meta& meta, OwnerValues values);
  // Gives each value that is still empty that of the label, or else the annotation, in `meta`.
  void Fill(OwnerValues& values, const model::Meta& meta) const;
  // The values of an object, or else of its Pods, or else of its Namespace. `pods` may be null.
  [[nodiscard]] OwnerValues Of(std::string_view kind, std::string_view ns, std::string_view name,
                               const Group* pods, const state::ClusterState& state) const;

  std::vector<std::string> keys_;
  absl::flat_hash_map<Key, OwnerValues> objects_;  // By NameKey.
};

}  // namespace podstall::engine
