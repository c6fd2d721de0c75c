#include "engine/state.h"

namespace podstall::engine {

MetricsSnapshot TrackerState::Metrics() const {
  MetricsSnapshot metrics{.evidence_bytes = facts.bytes()};
  absl::flat_hash_map<const TopOwner*, size_t> places;
  const auto place_of = [&](const TopOwner& workload) {
    const auto [place, added] = places.try_emplace(&workload, metrics.workloads.size());
    if (added) metrics.workloads.push_back({workload.ns, workload.name(), {}, workload.inits});
    return place->second;
  };
  const auto add_stall = [&](const TopOwner& workload, const Episode& episode, const std::string& pod,
                             const std::string& node) {
    const auto& finding = episode.finding;
    metrics.stalls.push_back({place_of(workload), pod, node, finding.container, finding.source, episode.stage,
                              finding.holder, finding.cause, episode.since});
    metrics.workloads[metrics.stalls.back().workload].stalled = true;
  };

  for (const auto& [key, entry] : pods) {
    if (!entry.active || entry.active->ignored) continue;
    const auto& machine = entry.active->machine;
    const auto& workload = *entry.group->workload;
    if (machine.episode()) add_stall(workload, *machine.episode(), entry.active->name, entry.active->node);
    if (machine.stage() && machine.stage() != diagnosis::Stage::kTerminating && entry.unfinished &&
        !entry.settled.ever_ready) {
      ++metrics.starting[{workload.ns, *machine.stage()}];
    }
  }
  for (const auto& [key, machine] : owners) {
    if (machine.episode()) add_stall(*groups.all().at(key).workload, *machine.episode(), "", "");
  }

  for (const auto& [key, group] : groups.all()) {
    if (Skips(policy, group.workload->ns)) continue;
    metrics.watched_pods += static_cast<size_t>(group.members);
    if (group.counts.with_init > 0 || !group.workload->inits.empty()) place_of(*group.workload);
  }
  for (const auto& [key, group] : groups.all()) {
    if (const auto place = places.find(group.workload); place != places.end())
      metrics.workloads[place->second].counts.Add(group.counts);
  }
  return metrics;
}

}  // namespace podstall::engine
