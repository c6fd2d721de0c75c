#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "model/kinds.h"

namespace podstall::model {

// Finds workloads and custom resources by name, and follows owner references through them. They must outlive
// it.
class Owners {
 public:
  explicit Owners(std::span<const Workload> workloads = {}, std::span<const Object> others = {});

  // These two give null for a workload that is not there.
  [[nodiscard]] const Workload* Find(std::string_view ns, std::string_view kind, std::string_view name) const;
  [[nodiscard]] const Workload* ControllerOf(const Meta& meta) const;
  // The one that an object in `ns` refers to, which may have no namespace itself. Null if it is not there.
  [[nodiscard]] const CustomResource* FindResource(std::string_view ns, const Owner& reference) const;

  // The workload of a Pod: its Deployment, and not its ReplicaSet.
  [[nodiscard]] WorkloadName TopOf(const Meta& pod) const;

  // The `direct` owners of an object, and theirs, as far as they are known. The nearest come first.
  [[nodiscard]] std::vector<const Owner*> Above(std::string_view ns, std::span<const Owner> direct) const;

 private:
  using Names = std::tuple<std::string_view, std::string_view, std::string_view>;  // Namespace, kind, name.

  absl::flat_hash_map<Names, const Workload*> by_name_;
  std::multimap<Names, const CustomResource*> resources_;  // Several groups may have a kind of one name.
};

}  // namespace podstall::model
