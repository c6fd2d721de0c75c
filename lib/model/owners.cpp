#include "model/owners.h"

#include <absl/container/flat_hash_set.h>

namespace podstall::model {

Owners::Owners(std::span<const Workload> workloads, std::span<const Object> others) {
  by_name_.reserve(workloads.size());
  for (const auto& workload : workloads)
    by_name_[{workload.meta.ns, Name(workload.kind), workload.meta.name}] = &workload;
  for (const auto& object : others) {
    if (const auto* resource = std::get_if<CustomResource>(&object))
      resources_.emplace(Names{resource->meta.ns, Name(resource->kind), resource->meta.name}, resource);
  }
}

const CustomResource* Owners::FindResource(std::string_view ns, const Owner& reference) const {
  for (const auto place : {ns, std::string_view()}) {
    for (auto [it, end] = resources_.equal_range({place, reference.kind, reference.name}); it != end; ++it) {
      if (Info(it->second->kind).group == ApiGroup(reference.api_version)) return it->second;
    }
  }
  return nullptr;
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
  absl::flat_hash_set<const Meta*> passed;  // Nothing keeps owners from owning each other.
  std::vector<const Owner*> owners;
  for (const auto& owner : direct) owners.push_back(&owner);
  for (size_t i = 0; i < owners.size(); ++i) {
    const Meta* meta = nullptr;
    if (const auto* workload = Find(ns, owners[i]->kind, owners[i]->name)) meta = &workload->meta;
    if (const auto* resource = FindResource(ns, *owners[i])) meta = &resource->meta;
    if (meta == nullptr || meta->owners.empty() || !passed.insert(meta).second) continue;
    for (const auto& above : meta->owners) owners.push_back(&above);
  }
  return owners;
}

}  // namespace podstall::model
