#pragma once

#include "changes/rollouts.h"
#include "engine/episode.h"
#include "engine/groups.h"
#include "engine/policy.h"
#include "engine/shared_source.h"

namespace podstall::engine {

// Gathers a MetricsSnapshot from the trackers.
class MetricsBuilder {
 public:
  explicit MetricsBuilder(const changes::Rollouts& rollouts) : rollouts_(rollouts) {}

  void AddStall(const TopOwner& workload, const Episode& episode, const std::string& pod,
                const std::string& node) {
    const auto& finding = episode.finding;
    metrics_.stalls.push_back({IndexOf(workload), pod, node, finding.container,
                               std::string(SharedSource(finding)), episode.stage, finding.holder,
                               finding.cause, episode.since});
    metrics_.workloads[metrics_.stalls.back().workload].stalled = true;
    const Precedence precedence{!Pages(episode.stage, finding.cause), episode.since, pod};
    const auto [first, added] = first_stalls_.try_emplace(&workload, precedence);
    if (!added && first->second <= precedence) return;
    first->second = precedence;
    auto& metrics = metrics_.workloads[metrics_.stalls.back().workload];
    metrics.cause = finding.cause;
    metrics.message = episode.message;
  }

  // Of a workload's stalls that have a root, the oldest gives the workload's.
  void AddChain(const TopOwner& workload, const Episode& episode,
                const std::shared_ptr<const roots::Chain>& chain) {
    if (!chain || chain->root() == nullptr) return;
    auto& kept = metrics_.workloads[IndexOf(workload)].chain;
    auto& since = rooted_since_.try_emplace(&workload, episode.since).first->second;
    if (kept && std::tie(since, kept->root()->name) <= std::tie(episode.since, chain->root()->name)) return;
    kept = chain;
    since = episode.since;
  }

  // Of a workload's stalls that may have begun with a rollout, the oldest tells what that changed.
  void AddAttempt(const TopOwner& workload, const Episode& episode, changes::Rollouts::Ref revision,
                  const changes::Attempt& attempt) {
    if (!rollouts_.MayBlame(revision, attempt)) return;
    const Suspect suspect{&episode, revision};
    auto& oldest = suspects_.try_emplace(IndexOf(workload), suspect).first->second;
    if (std::pair(episode.since, episode.finding.cause) <
        std::pair(oldest.episode->since, oldest.episode->finding.cause))
      oldest = suspect;
  }

  void AddWorkload(const TopOwner& workload) { IndexOf(workload); }

  void AddStarting(const std::string& ns, diagnosis::Stage stage) { ++metrics_.starting[{ns, stage}]; }

  [[nodiscard]] MetricsSnapshot Finish(const Groups& groups, const Policy& policy) && {
    for (const auto& [key, group] : groups.all()) {
      if (Skips(policy, group.workload->ns)) continue;
      metrics_.watched_pods += static_cast<size_t>(group.pods);
      if (group.counts.with_init > 0 || !group.workload->inits.empty()) IndexOf(*group.workload);
    }
    for (const auto& [key, workload] : groups.workloads()) {
      if (!Skips(policy, workload.ns)) AddStartup(workload);
    }
    for (const auto& [key, group] : groups.all()) {
      const auto index = indices_.find(group.workload);
      if (index == indices_.end()) continue;
      metrics_.workloads[index->second].counts.Add(group.counts);
      metrics_.workloads[index->second].pods += static_cast<size_t>(group.pods);
    }
    for (const auto& [index, suspect] : suspects_)
      metrics_.workloads[index].changed = rollouts_.Describe(suspect.revision, suspect.episode->finding);
    return std::move(metrics_);
  }

 private:
  // The least stands for its workload. It stays the same from one scrape to the next.
  using Precedence = std::tuple<bool, WallTime, std::string_view>;

  struct Suspect {
    const Episode* episode;
    changes::Rollouts::Ref revision;
  };

  void AddStartup(const TopOwner& workload) {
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

  size_t IndexOf(const TopOwner& workload) {
    const auto [index, added] = indices_.try_emplace(&workload, metrics_.workloads.size());
    if (added) metrics_.workloads.push_back({workload.ns, workload.name(), {}, workload.inits});
    return index->second;
  }

  const changes::Rollouts& rollouts_;
  absl::flat_hash_map<size_t, Suspect> suspects_;  // By index of the workload.
  MetricsSnapshot metrics_;
  absl::flat_hash_map<const TopOwner*, WallTime> rooted_since_;
  absl::flat_hash_map<const TopOwner*, size_t> indices_;
  absl::flat_hash_map<const TopOwner*, Precedence> first_stalls_;
};

}  // namespace podstall::engine
