#pragma once

#include <functional>

#include "model/snapshot.h"
#include "revisions/profile.h"

// Start-up times from a snapshot, for the commands. ReplicaSets give a Deployment's revisions their numbers,
// and Events tell pulls and errors apart; both may be missing.
//
// A rollout deletes the Pods that tell of the old revision, so a caller that follows one keeps them in the
// snapshot as they were while Ready. A Pod may be there more than once; its first time for a step counts.
namespace podstall::revisions {

struct WorkloadStartup {
  std::string ns;
  model::WorkloadName name;
  int replicas = 0;                // The Pods that a rollout replaces; at least 1.
  std::vector<Profile> revisions;  // The newest first; never empty.
  // The message of its newest StartupSlower Event, which outlives the old revision's Pods, if that still
  // holds.
  std::string event;

  // The newest revision with a Pod that got through every step, or else the newest.
  [[nodiscard]] const Profile& Current() const;
  // What init containers add to a rollout, over all its Pods.
  [[nodiscard]] Duration InitPerRollout() const { return replicas * Current().InitTime(); }
};

// Every workload with a Pod that has a node, by InitPerRollout and then by its whole start-up, the most
// first.
// With `wanted`, only the Pods that it takes count.
[[nodiscard]] std::vector<WorkloadStartup> Survey(const model::Snapshot& snapshot,
                                                  const std::function<bool(const model::Pod&)>& wanted = {});

// Puts workloads in the order of a Survey.
void Rank(std::vector<WorkloadStartup>& workloads);

struct RevisionComparison {
  std::string problem;  // Why there is no comparison, as "it has no earlier revision ...". Else empty.
  Profile before, after;
  Comparison comparison;

  // "revision 7 starts in 32s, and revision 6 in 5s: init container migrate takes 30s, up from 3s".
  [[nodiscard]] std::string Text() const;
  // "init container migrate takes 30s in revision 7, up from 3s in revision 6".
  [[nodiscard]] std::string StepText() const;
};

// Compares a workload's newest revision that has a Pod with the one that it took over from.
[[nodiscard]] RevisionComparison CompareRevisions(const WorkloadStartup& workload);
[[nodiscard]] RevisionComparison CompareRevisions(const model::Snapshot& snapshot, std::string_view ns,
                                                  const model::WorkloadName& workload);

// The comparison with the latest revision in which the start-up, or one step of it, was markedly quicker than
// in the newest. A revision in between, as from `kubectl rollout restart`, hides nothing.
[[nodiscard]] std::optional<RevisionComparison> SlowdownOf(const WorkloadStartup& workload);

}  // namespace podstall::revisions
