#include "model/owners.h"

#include <algorithm>

namespace podstall::model {

Owners::Owners(std::span<const Workload> workloads) {
  for (const auto& workload : workloads)
    by_name_[{workload.meta.ns, Name(workload.kind), workload.meta.name}] = &workload;
}

const Workload* Owners::Find(std::string_view ns, std::string_view kind, std::string_view name) const {
  const auto found = by_name_.find({ns, kind, name});
  return found == by_name_.end() ? nullptr : found->second;
}

const Workload* Owners::ControllerOf(const Meta& meta) const {
  const auto* owner = meta.Controller();
  return owner == nullptr ? nullptr : Find(meta.ns, owner->kind, owner->name);
}

WorkloadName Owners::TopOf(const Meta& pod) const {
  const auto* owner = ControllerOf(pod);
  const auto* top = owner == nullptr ? nullptr : WorkloadAbove(*owner);
  return top == nullptr ? ApparentWorkload(pod) : WorkloadName{top->kind, top->name};
}

std::vector<const Owner*> Owners::Above(std::string_view ns, std::span<const Owner> direct) const {
  constexpr size_t kMostOwners = 16;  // Nothing keeps owners from owning each other.
  std::vector<const Owner*> owners;
  for (const auto& owner : direct) owners.push_back(&owner);
  for (size_t i = 0; i < std::min(owners.size(), kMostOwners); ++i) {
    const auto* workload = Find(ns, owners[i]->kind, owners[i]->name);
    if (workload == nullptr) continue;
    for (const auto& above : workload->meta.owners) owners.push_back(&above);
  }
  return owners;
}

}  // namespace podstall::model
