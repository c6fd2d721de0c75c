#include "engine/root_search.h"

#include <map>

namespace podstall::engine {
namespace {

std::vector<roots::Occupant> Occupants(const Groups& groups) {
  std::vector<roots::Occupant> occupants;
  for (const auto& [key, group] : groups.all()) {
    if (group.example && group.placed > 0)
      occupants.push_back({&group.workload->ns, group.workload->name(), group.example.get(), group.placed});
  }
  return occupants;
}

std::vector<roots::Witness> Witnesses(const Groups& groups) {
  std::vector<roots::Witness> witnesses;
  for (const auto& [key, group] : groups.all()) {
    if (group.progress.ready || group.progress.passage)
      witnesses.push_back({&group.workload->ns, group.workload->name(), &group.progress});
  }
  return witnesses;
}

roots::ListReady ReadyOwners(const Groups& groups) {
  using ByNamespace = std::map<std::string_view, std::vector<roots::ReadyOwner>>;
  return [&groups, owners = std::optional<ByNamespace>()](const std::string& ns) mutable {
    if (!owners) {
      owners.emplace();
      for (const auto& [key, group] : groups.all()) {
        if (group.counts.ready > 0)
          (*owners)[group.workload->ns].push_back({group.workload->name(), &group.ready});
      }
    }
    const auto found = owners->find(ns);
    return found == owners->end() ? std::span<const roots::ReadyOwner>() : found->second;
  };
}

}  // namespace

Key LikenessOf(const roots::Stall& stall) {
  return absl::HashOf(KeyOf(stall), stall.loop.has_value(), AsksForReprieve(stall),
                      stall.starting_until.has_value() && !stall.loop);
}

size_t RankOf(const roots::Stall& stall) { return std::hash<std::string>{}(stall.footprint.pod); }

RootSearch::RootSearch(const Groups& groups, const state::ClusterView& view,
                       std::vector<const roots::Stall*> stalls, bool all_pods, WallTime now)
    : input(
          view, std::move(stalls),
          [this, &groups] {
            read.push_back(OccupantsKey());
            return Occupants(groups);
          },
          all_pods, now,
          [this, &groups] {
            read.push_back(WitnessesKey());
            return Witnesses(groups);
          }),
      dependencies(input, finder, ReadyOwners(groups)) {}

}  // namespace podstall::engine
