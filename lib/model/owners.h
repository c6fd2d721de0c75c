#pragma once

#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "model/kinds.h"

namespace podstall::model {

// Finds workloads by name, and follows owner references through them. The workloads must outlive it.
class Owners {
 public:
  explicit Owners(std::span<const Workload> workloads = {});

  // These two give null for a workload that is not there.
  [[nodiscard]] const Workload* Find(std::string_view ns, std::string_view kind, std::string_view name) const;
  [[nodiscard]] const Workload* ControllerOf(const Meta& meta) const;

  // The workload of a Pod: its Deployment, and not its ReplicaSet.
  [[nodiscard]] WorkloadName TopOf(const Meta& pod) const;

  // The `direct` owners of an object, and theirs, as far as the workloads tell.
  [[nodiscard]] std::vector<const Owner*> Above(std::string_view ns, std::span<const Owner> direct) const;

 private:
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const Workload*> by_name_;
};

}  // namespace podstall::model
