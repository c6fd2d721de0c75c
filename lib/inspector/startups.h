#pragma once

#include <string>
#include <vector>

#include "inspector/scope.h"
#include "revisions/survey.h"

namespace podstall::inspector {

struct StartupItem {
  revisions::WorkloadStartup workload;
  // The message of its newest StartupSlower Event, which outlives the old revision's Pods.
  std::string event;
};

// The workloads in `scope`, ranked as by revisions::Survey. Throws Error if the scope names one that is not
// there.
[[nodiscard]] std::vector<StartupItem> Startups(const model::Snapshot& snapshot, const Scope& scope);

}  // namespace podstall::inspector
