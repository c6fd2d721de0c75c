#include "inspector/root_groups.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace podstall::inspector {
namespace {

using ObjectName =
    std::tuple<std::string_view, std::string_view, std::string_view>;  // Namespace, kind, name.

ObjectName NameOfLink(const roots::Link& link) { return {link.ns, link.kind, link.name}; }

ObjectName NameOfItem(const Item& item) { return {item.report.ns, item.report.kind, item.report.name}; }

ObjectName NameOfWorkload(const Item& item) {
  return {item.report.ns, item.report.workload.kind, item.report.workload.name};
}

size_t StalledWorkloads(const RootGroup& group) {
  std::set<ObjectName> workloads;
  for (const auto* items : {&group.own, &group.held}) {
    for (const auto* item : *items) {
      if (item->report.stalled) workloads.insert(NameOfWorkload(*item));
    }
  }
  return workloads.size();
}

}  // namespace

size_t RootGroup::HeldWorkloads() const {
  std::set<ObjectName> workloads;
  for (const auto* item : held) workloads.insert(NameOfWorkload(*item));
  return workloads.size();
}

std::vector<RootGroup> GroupByRoot(std::span<const Item> items) {
  absl::flat_hash_map<ObjectName, const roots::Link*> known_roots;
  for (const auto& item : items) {
    if (const auto* root = item.report.chain.root()) known_roots.try_emplace(NameOfLink(*root), root);
  }
  const auto head_of = [&](const Item& item) {
    if (const auto* root = item.report.chain.root()) return NameOfLink(*root);
    return known_roots.contains(NameOfItem(item)) ? NameOfItem(item) : NameOfWorkload(item);
  };

  std::vector<RootGroup> groups;
  absl::flat_hash_map<ObjectName, size_t> places;
  for (const auto& item : items) {
    const auto head = head_of(item);
    const auto [place, is_new] = places.try_emplace(head, groups.size());
    if (is_new) groups.push_back({.root = known_roots.contains(head) ? known_roots.at(head) : nullptr});
    auto& group = groups[place->second];
    (head == NameOfItem(item) || head == NameOfWorkload(item) ? group.own : group.held).push_back(&item);
  }

  std::multimap<size_t, RootGroup, std::greater<>> ranked;
  for (auto& group : groups) {
    const size_t count = StalledWorkloads(group);
    ranked.emplace(count, std::move(group));
  }
  groups.clear();
  for (auto& [count, group] : ranked) groups.push_back(std::move(group));
  return groups;
}

bool SameRoot(const roots::Chain& a, const roots::Chain& b) {
  if (a.links.empty() || b.links.empty()) return a.links.empty() == b.links.empty();
  return NameOfLink(*a.root()) == NameOfLink(*b.root());
}

}  // namespace podstall::inspector
