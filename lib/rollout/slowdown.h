#pragma once

#include <list>
#include <map>

#include "revisions/survey.h"
#include "rollout/follower.h"
#include "rollout/release.h"

namespace podstall::rollout {

// --max-slowdown: compares the start-up of a rollout's new Pods with that of the Pods that they replace.
class SlowdownCheck {
 public:
  SlowdownCheck(Shared& shared, double max_slowdown) : shared_(shared), max_slowdown_(max_slowdown) {}

  // Throws Error if the user may not list what the check of this workload needs.
  void RequireRights(const model::ObjectRef& workload);
  // Keeps the workload's Pods and their Events, which the rollout is about to delete. The snapshot may hold
  // more.
  void Keep(const model::ObjectRef& workload, const model::Snapshot& snapshot);
  // Tells how each that has rolled out compares. Returns the line on the first that starts too slowly, or "".
  // Throws Error if the server fails.
  [[nodiscard]] std::string Run(const std::list<Follower>& followers);
  void AddTo(WorkloadResult& workload) const;

 private:
  // `now` holds the workload's Pods after the rollout.
  [[nodiscard]] revisions::RevisionComparison Compare(const model::ObjectRef& workload,
                                                      const model::Snapshot& now) const;
  // Returns the line on a workload that starts too slowly, or "".
  std::string Check(const Follower& follower);

  Shared& shared_;
  const double max_slowdown_;
  std::set<std::pair<model::Kind, std::string>> allowed_;  // With the namespace.
  std::map<std::string, model::Snapshot> kept_;            // By the workload's UID, as is the next.
  std::map<std::string, revisions::RevisionComparison> comparisons_;
};

}  // namespace podstall::rollout
