#include "snapshot/launches.h"

#include <algorithm>
#include <functional>
#include <set>

#include "snapshot/lister.h"
#include "state/event_fact.h"

namespace podstall::snapshot {
namespace {

constexpr size_t kMostNodeClaims = 10;

// The newest promises.
std::set<std::string> PromisedClaims(const model::Snapshot& snapshot) {
  std::set<std::string_view> pending;
  snapshot.ForEachWholePod([&](const model::Pod& pod) {
    if (pod.spec.node.empty()) pending.insert(pod.meta.uid);
  });
  std::set<std::pair<WallTime, std::string>, std::greater<>> promises;
  for (const auto& event : snapshot.events) {
    const auto fact = pending.contains(event.about.uid) ? state::ToFact(event) : std::nullopt;
    if (fact && fact->kind == state::FactKind::kNominated && !fact->subject.empty())
      promises.emplace(fact->last, fact->subject);
  }
  std::set<std::string> names;
  for (const auto& [time, name] : promises) {
    if (names.size() < kMostNodeClaims) names.insert(name);
  }
  return names;
}

}  // namespace

void FetchLaunches(kube::Client& client, model::Snapshot& snapshot, const std::stop_token& stop) {
  const auto names = PromisedClaims(snapshot);
  if (names.empty()) return;
  Lister lister(client, stop);
  try {
    lister.List({model::Kind::kEvent, std::string(model::kClusterEventsNamespace), "",
                 "involvedObject.kind=NodeClaim"});
    for (const auto& name : names) {
      if (!lister.Get({model::Kind::kNodeClaim, "", name})) break;
    }
  } catch (const Error&) {
    // With Karpenter down, its conversion webhook fails these requests. The Pods' diagnosis still stands.
    if (stop.stop_requested()) throw;
  }
  for (auto& event : lister.snapshot().events) snapshot.Add(std::move(event));
  for (auto& claim : lister.snapshot().others) snapshot.Add(std::move(claim));
}

}  // namespace podstall::snapshot
