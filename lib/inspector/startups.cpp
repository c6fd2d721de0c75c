#include "inspector/startups.h"

#include "inspector/untraced.h"

namespace podstall::inspector {

std::vector<StartupItem> Startups(const model::Snapshot& snapshot, const Scope& scope) {
  const model::Owners owners(snapshot.workloads);
  const ScopeFilter filter(owners, scope);
  const auto wanted = [&](const model::Pod& pod) { return filter.Takes(pod); };
  bool found = !scope.target;
  snapshot.pods.ForEach([&](const model::PodTag& /*tag*/) { return !found; },
                        [&](const model::Pod& pod) { found = wanted(pod); });
  if (!found) RequireTarget(snapshot, owners, scope, "startup ranks the workloads");
  return revisions::Survey(snapshot, wanted);
}

}  // namespace podstall::inspector
