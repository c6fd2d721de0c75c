#include "engine/metrics_builder.h"

#include "engine/shared_source.h"

namespace podstall::engine {

void MetricsBuilder::AddStall(const StalledObject& stalled) {
  const auto& [workload, episode, since, chain, revision, attempt, pod] = stalled;
  const auto& finding = episode.finding;
  const size_t index = IndexOf(workload);
  const auto source = SharedSource(finding);
  const auto [alike, is_new] = stalls_.try_emplace(
      StallKey{index, episode.stage, finding.holder, finding.cause, finding.container, source},
      metrics_.stalls.size());
  if (is_new) {
    metrics_.stalls.push_back(
        {index, finding.container, std::string(source), episode.stage, finding.holder, finding.cause, since});
  } else {
    auto& stall = metrics_.stalls[alike->second];
    ++stall.count;
    stall.since = std::min(stall.since, since);
  }
  if (!pod.empty() && most_pods_ > 0) {
    candidates_.push_back({workload.ns, pod, since, static_cast<uint32_t>(alike->second), 0,
                           NeedOf(episode.stage, finding.cause)});
  }
  Choose(index, stalled);
}

void MetricsBuilder::Choose(size_t index, const StalledObject& stalled) {
  const auto& [workload, episode, since, chain, revision, attempt, pod] = stalled;
  const auto cause = episode.finding.cause;
  auto& metrics = metrics_.workloads[index];
  if (index >= chosen_.size()) chosen_.resize(index + 1);
  auto& [first, rooted_since, suspect] = chosen_[index];
  if (const Precedence precedence{!Pages(episode.stage, cause), since, pod}; !first || precedence < *first) {
    first = precedence;
    metrics.stalled = true;
    metrics.cause = cause;
    metrics.message = episode.message;
    metrics.subcause = PublicName(episode.finding.subcause);
  }
  if (const auto* root = chain ? chain->root() : nullptr;
      root != nullptr &&
      (!metrics.chain || std::tie(since, root->name) < std::tie(rooted_since, metrics.chain->root()->name))) {
    metrics.chain = chain;
    rooted_since = since;
  }
  if ((!suspect || std::pair(since, cause) < std::pair(suspect->since, suspect->finding->cause)) &&
      rollouts_.MayBlame(revision, attempt))
    suspect = {since, &episode.finding, revision};
}

void MetricsBuilder::NamePods() {
  const auto age = [](const Candidate& candidate) { return std::tie(candidate.since, candidate.pod); };
  std::ranges::sort(candidates_, {}, age);
  metrics_.pods_left_out = candidates_.size() - std::min(candidates_.size(), most_pods_);
  KeepFairly(candidates_, most_pods_);
  std::ranges::sort(candidates_, {}, age);
  metrics_.pods.reserve(candidates_.size());
  for (const auto& candidate : candidates_) {
    const size_t space = candidate.pod.find(' ');
    metrics_.pods.push_back({candidate.stall, std::string(candidate.pod.substr(0, space)),
                             std::string(candidate.pod.substr(space + 1)), candidate.since});
  }
}

MetricsSnapshot MetricsBuilder::Finish(const Policy& policy) && {
  for (const auto& [key, group] : groups_.all()) {
    if (Skips(policy, group.workload->ns)) continue;
    metrics_.watched_pods += static_cast<size_t>(group.pods);
    if (group.counts.with_init > 0 || !group.workload->inits.empty()) IndexOf(*group.workload);
  }
  for (const auto& [key, workload] : groups_.workloads()) {
    if (!Skips(policy, workload.ns)) AddStartup(workload);
  }
  for (const auto& [key, group] : groups_.all()) {
    const auto index = indices_.find(group.workload->key);
    if (index == indices_.end()) continue;
    metrics_.workloads[index->second].counts.Add(group.counts);
    metrics_.workloads[index->second].pods += static_cast<size_t>(group.pods);
  }
  for (size_t index = 0; index < chosen_.size(); ++index) {
    if (const auto& suspect = chosen_[index].suspect)
      metrics_.workloads[index].changed = rollouts_.Describe(suspect->revision, *suspect->finding);
  }
  NamePods();
  return std::move(metrics_);
}

void MetricsBuilder::AddStartup(const TopOwner& workload) {
  constexpr Duration kSlowStart = 30s;
  if (workload.ref.kind == "Job") return;  // Each has a new name, and starts once.
  for (const auto& profile : workload.history.Profiles()) {
    if (profile.pods == 0) continue;
    if (profile.InitTime() == 0s && profile.Total() < kSlowStart) return;
    auto& metrics = metrics_.workloads[IndexOf(workload)];
    metrics.init_time = profile.InitTime();
    for (const auto& time : profile.steps) {
      if (time.median > 0s) metrics.steps.push_back(time);
    }
    return;
  }
}

size_t MetricsBuilder::IndexOf(const TopOwner& workload) {
  const auto [index, added] = indices_.try_emplace(workload.key, metrics_.workloads.size());
  if (added) metrics_.workloads.push_back({workload.ns, workload.name(), {}, workload.inits});
  return index->second;
}

}  // namespace podstall::engine
