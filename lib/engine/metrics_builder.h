#pragma once

#include <deque>

#include "engine/episode.h"
#include "engine/groups.h"
#include "engine/policy.h"
#include "revisions/store.h"

namespace podstall::engine {

// Gathers a MetricsSnapshot from the trackers. What it is given must last until Finish.
class MetricsBuilder {
 public:
  struct StalledObject {
    const TopOwner& workload;
    const Episode& episode;
    WallTime since;  // Replicas share an episode, and each has its own start.
    const std::shared_ptr<const roots::Chain>& chain;
    revisions::RevisionStore::Ref revision;
    revisions::Attempt attempt;
    std::string_view pod;  // As RestingPod::name_and_node, or empty for an owner.
  };

  MetricsBuilder(const revisions::RevisionStore& rollouts, const Groups& groups, size_t most_pods = 0)
      : rollouts_(rollouts), groups_(groups), most_pods_(most_pods) {
    metrics_.workloads.reserve(groups.workloads().size());
  }

  void AddStall(const StalledObject& stalled);
  void AddWorkload(const TopOwner& workload) { IndexOf(workload); }
  void AddStarting(const std::string& ns, diagnosis::Stage stage) { ++metrics_.starting[{ns, stage}]; }

  [[nodiscard]] MetricsSnapshot Finish(const Policy& policy) &&;

 private:
  // The least stands for its workload. It stays the same from one scrape to the next.
  using Precedence = std::tuple<bool, WallTime, std::string_view>;
  using StallKey = std::tuple<size_t, diagnosis::Stage, diagnosis::Holder, diagnosis::Cause, std::string_view,
                              std::string_view>;

  struct Suspect {
    WallTime since;
    const diagnosis::Finding* finding;
    revisions::RevisionStore::Ref revision;
  };
  // The stalls that speak for one workload.
  struct Chosen {
    std::optional<Precedence> first;
    WallTime rooted_since;           // The oldest that has a root gives the workload's.
    std::optional<Suspect> suspect;  // The oldest that may have begun with a rollout.
  };
  // A stalled Pod, whose name is copied only if the cap lets it stay.
  struct Candidate {
    std::string_view ns, pod;
    WallTime since;
    uint32_t stall = 0;
    uint32_t depth = 0;
    Need need = Need::kNeeded;
  };

  void Choose(size_t index, const StalledObject& stalled);
  void AddStartup(const TopOwner& workload);
  void NamePods();
  size_t IndexOf(const TopOwner& workload);

  const revisions::RevisionStore& rollouts_;
  const Groups& groups_;
  const size_t most_pods_;
  MetricsSnapshot metrics_;
  std::vector<Candidate> candidates_;
  absl::flat_hash_map<StallKey, size_t> stalls_;
  absl::flat_hash_map<Key, size_t> indices_;
  std::deque<Chosen> chosen_;  // By index of the workload.
};

}  // namespace podstall::engine
