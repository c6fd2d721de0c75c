#include "rollout/view.h"

#include <algorithm>
#include <set>

namespace podstall::rollout {
namespace {

using model::Kind;

// The name of a workload's Pod begins with at least this much of the workload's.
constexpr size_t kKeptOfName = 50;

}  // namespace

View::View(watch::Cache::Contents contents) : contents_(std::move(contents)) {
  for (size_t i = 0; i < entries().size(); ++i) {
    const auto& object = *entries()[i].object;
    if (RollsOut(KindOf(object))) places_[MetaOf(object).uid] = i;
  }
}

bool View::IsWorthKeeping(const model::Object& object) {
  const auto* pod = std::get_if<model::Pod>(&object);
  const auto* owner = MetaOf(object).Controller();
  return IsDeployed(object) ||
         (pod != nullptr && model::TraitsOf(owner->kind).runs_to_completion && pod->status.phase == "Failed");
}

const watch::Cache::Entry* View::Find(const std::string& uid) const {
  const auto place = places_.find(uid);
  return place == places_.end() ? nullptr : &entries()[place->second];
}

const watch::Cache::Entry* View::FindLive(const model::ObjectRef& name) const {
  const auto found = std::ranges::find_if(entries(), [&](const watch::Cache::Entry& entry) {
    return !entry.deleted && KindOf(*entry.object) == name.kind && SameName(RefOf(*entry.object), name);
  });
  return found == entries().end() ? nullptr : &*found;
}

model::Snapshot View::About(const std::string& uid) const {
  model::Snapshot snapshot;
  const auto* found = Find(uid);
  if (found == nullptr) return snapshot;
  snapshot.Add(*found->object);
  const auto& meta = MetaOf(*found->object);

  if (const auto* workload = std::get_if<model::Workload>(found->object.get())) {
    const model::Selector selector(*workload);
    for (const auto& entry : entries()) {
      const auto kind = KindOf(*entry.object);
      const auto& its = MetaOf(*entry.object);
      const bool part = kind == Kind::kPod || kind == TraitsOf(workload->kind).child;
      // The Pods that went with a failed Job still tell why it failed.
      if (part && its.ns == meta.ns && (!entry.deleted || found->deleted) && selector.Matches(its.labels))
        snapshot.Add(*entry.object);
    }
  }

  std::set<std::string_view> pods;
  for (const auto& pod : snapshot.pods) pods.insert(pod.meta.name);
  const auto stem = meta.name.substr(0, kKeptOfName);
  for (const auto& entry : entries()) {
    const auto* event = std::get_if<model::Event>(entry.object.get());
    if (event == nullptr || event->meta.ns != meta.ns) continue;
    // Evictions and a Job's failures are read from the Events of Pods that are gone.
    if (event->about.kind != "Pod" || event->about.name.starts_with(stem) || pods.contains(event->about.name))
      snapshot.events.push_back(*event);
  }
  const bool has_events = std::ranges::any_of(statuses(), [&](const watch::WatchStatus& status) {
    const auto& selection = status.selection;
    return selection.kind == Kind::kEvent && (selection.ns.empty() || selection.ns == meta.ns) &&
           status.sync == state::SyncStatus::kCurrent;
  });
  if (has_events) snapshot.complete.emplace(Kind::kEvent, meta.ns);
  return snapshot;
}

}  // namespace podstall::rollout
