#pragma once

#include <vector>

#include "inspector/scope.h"
#include "revisions/survey.h"

namespace podstall::inspector {

using StartupItem = revisions::WorkloadStartup;

// The workloads in `scope`, ranked as by revisions::Survey. Throws Error if the scope names one that is not
// there.
[[nodiscard]] std::vector<StartupItem> Startups(const model::Snapshot& snapshot, const Scope& scope);

}  // namespace podstall::inspector
