#include "inspector/startups.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "inspector/untraced.h"
#include "state/event_fact.h"

namespace podstall::inspector {

std::vector<StartupItem> Startups(const model::Snapshot& snapshot, const Scope& scope) {
  const model::Owners owners(snapshot.workloads);
  const ScopeFilter filter(owners, scope);
  const auto wanted = [&](const model::Pod& pod) { return filter.Takes(pod); };
  if (scope.target && std::ranges::none_of(snapshot.pods, wanted))
    RequireTarget(snapshot, owners, scope, "startup ranks the workloads");

  std::map<std::tuple<std::string, std::string, std::string>, const model::Event*> events;
  for (const auto& event : snapshot.events) {
    if (event.reason != state::kSlowerReason) continue;
    auto*& newest = events[{event.Namespace(), event.about.kind, event.about.name}];
    if (newest == nullptr || newest->First() < event.First()) newest = &event;
  }
  std::vector<StartupItem> items;
  for (auto& workload : revisions::Survey(snapshot, wanted)) {
    const auto event = events.find({workload.ns, workload.name.kind, workload.name.name});
    // An Event from before the newest revision's Pods is about another revision.
    const bool applies =
        event != events.end() && event->second->First() >= workload.revisions.front().first_pod;
    items.push_back({std::move(workload), applies ? Printable(event->second->message) : ""});
  }
  return items;
}

}  // namespace podstall::inspector
