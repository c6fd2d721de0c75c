#pragma once

#include <list>
#include <map>

#include "revisions/survey.h"
#include "wait/follower.h"
#include "wait/release.h"

namespace podstall::wait {

// --max-slowdown: compares the start-up of a rollout's new Pods with that of the Pods that they replace.
class SlowdownCheck {
 public:
  SlowdownCheck(WaitContext& context, double max_slowdown) : context_(context), max_slowdown_(max_slowdown) {}

  // Throws Error if the user may not list what the check of this workload needs.
  void RequireRights(const model::ObjectRef& workload);
  // Keeps the Pods and Events that the rollout is about to delete.
  void Keep(const model::Snapshot& before);

  // Tells how each that has rolled out compares. Returns the line on the first that starts too slowly, or "".
  // Throws Error if the server fails.
  [[nodiscard]] std::string Run(const std::list<Follower>& followers);
  void AddTo(WorkloadResult& workload) const;

 private:
  // Returns the line on a workload that starts too slowly, or "".
  std::string Check(const Follower& follower);

  WaitContext& context_;
  const double max_slowdown_;
  std::set<std::pair<model::Kind, std::string>> allowed_;  // With the namespace.
  model::Snapshot kept_;
  std::set<std::string> relisted_;  // The namespaces whose new Pods have been added to that.
  std::map<std::string, revisions::RevisionComparison> comparisons_;  // By the workload's UID.
};

}  // namespace podstall::wait
