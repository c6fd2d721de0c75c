#include "inspector/startups.h"

#include <algorithm>

#include "inspector/untraced.h"

namespace podstall::inspector {

std::vector<StartupItem> Startups(const model::Snapshot& snapshot, const Scope& scope) {
  const model::Owners owners(snapshot.workloads);
  const ScopeFilter filter(owners, scope);
  const auto wanted = [&](const model::Pod& pod) { return filter.Takes(pod); };
  if (scope.target && std::ranges::none_of(snapshot.pods, wanted))
    RequireTarget(snapshot, owners, scope, "startup ranks the workloads");
  return revisions::Survey(snapshot, wanted);
}

}  // namespace podstall::inspector
