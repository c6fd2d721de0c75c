#include "rollout/slowdown.h"

#include <set>

#include "rollout/verdict.h"

namespace podstall::rollout {
namespace {

model::Snapshot PodsOf(const model::ObjectRef& name, const model::Snapshot& snapshot) {
  model::Snapshot part;
  const auto* workload = FindWorkload(snapshot, name.ns, TargetOf(name));
  if (workload == nullptr) return part;
  const model::Selector selector(*workload);
  const auto is_selected = [&](const model::Meta& meta) {
    return meta.ns == name.ns && selector.Matches(meta.labels);
  };
  std::set<std::string_view> uids;
  for (const auto& pod : snapshot.pods) {
    if (!is_selected(pod.meta)) continue;
    part.pods.push_back(pod);
    uids.insert(pod.meta.uid);
  }
  for (const auto& event : snapshot.events) {
    if (uids.contains(event.about.uid)) part.events.push_back(event);
  }
  for (const auto& other : snapshot.workloads) {
    if (&other == workload || (other.kind == model::Kind::kReplicaSet && is_selected(other.meta)))
      part.workloads.push_back(other);
  }
  return part;
}

}  // namespace

void EarlierPods::Keep(const model::ObjectRef& workload, const model::Snapshot& snapshot) {
  kept_[workload.uid] = PodsOf(workload, snapshot);
}

startup::RevisionComparison EarlierPods::Compare(const model::ObjectRef& workload,
                                                 const model::Snapshot& now) const {
  auto both = PodsOf(workload, now);
  if (const auto kept = kept_.find(workload.uid); kept != kept_.end()) {
    // A Pod that is terminating has lost its times, so its earlier record goes first.
    auto earlier = kept->second;
    both.pods.insert(both.pods.begin(), earlier.pods.begin(), earlier.pods.end());
    both.Merge(std::move(earlier));
  }
  return startup::CompareRevisions(both, workload.ns, {std::string(Name(workload.kind)), workload.name});
}

}  // namespace podstall::rollout
