#pragma once

#include <map>

#include "rollout/release.h"
#include "startup/survey.h"

namespace podstall::rollout {

// Keeps the Pods that a rollout is about to delete, to compare the start-up of their successors with.
class EarlierPods {
 public:
  // Takes the workload's Pods and their Events from a snapshot that may hold more.
  void Keep(const model::ObjectRef& workload, const model::Snapshot& snapshot);

  // `now` holds the workload's Pods after the rollout.
  [[nodiscard]] startup::RevisionComparison Compare(const model::ObjectRef& workload,
                                                    const model::Snapshot& now) const;

 private:
  std::map<std::string, model::Snapshot> kept_;  // By the workload's UID.
};

}  // namespace podstall::rollout
