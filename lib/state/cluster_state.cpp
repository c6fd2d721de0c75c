#include "state/cluster_state.h"

#include <mutex>
#include <utility>

namespace podstall::state {
namespace {

// The page's threads may read one state at once, and reading adds indexes.
std::mutex& IndexMutex() {
  static std::mutex mutex;
  return mutex;
}

}  // namespace

using model::Kind;

Key EventsKey(std::string_view kind, std::string_view ns, std::string_view name, std::string_view uid) {
  return kind == "Pod" || model::ParseWorkloadKind(kind) ? UidKey(kind, ns, uid) : NameKey(kind, ns, name);
}

ClusterState::ClusterState(size_t max_fact_bytes, std::function<bool(Key)> is_needed,
                           std::function<void(Key)> on_change)
    : logs_(is_needed), facts_(max_fact_bytes, std::move(is_needed)), on_change_(std::move(on_change)) {
  Of(model::kKinds.back().kind);
}

ClusterState::OfKind& ClusterState::Of(Kind kind) {
  while (kinds_.size() <= static_cast<size_t>(kind)) {
    std::visit([&]<class Record>(const Record&) { kinds_.push_back({Store<Record>()}); },
               BlankObject(static_cast<Kind>(kinds_.size())));
  }
  return kinds_[static_cast<size_t>(kind)];
}

const ClusterState::OfKind& ClusterState::Of(Kind kind) const {
  static const OfKind kNoneYet{Store<model::CustomResource>()};
  return static_cast<size_t>(kind) < kinds_.size() ? kinds_[static_cast<size_t>(kind)] : kNoneYet;
}

std::vector<Kind> ClusterState::CustomKinds() const {
  std::vector<Kind> kinds;
  for (size_t i = model::kKinds.size(); i < kinds_.size(); ++i) {
    const auto kind = static_cast<Kind>(i);
    if (!kinds_[i].sync.empty() || !StoreOf<model::CustomResource>(kind).empty()) kinds.push_back(kind);
  }
  return kinds;
}

template <class Record>
void ClusterState::Keep(Kind kind, const Record& record) {
  const auto& meta = record.meta;
  // Part of a policy or a selector says something else than all of it.
  auto& too_large = Of(kind).too_large;
  if (meta.trimmed && Info(kind).namespaced) {
    Remove(kind, meta);
    too_large.emplace(meta.ns, meta.name);
    return Changed(kind, {meta.ns, meta.name});
  }
  if (!too_large.empty()) too_large.erase({meta.ns, meta.name});
  auto& store = std::get<Store<Record>>(Of(kind).store);
  Stored<Record> stored(record);
  const Name name{meta.ns, meta.name};
  if (const auto place = store.lower_bound(name);
      place == store.end() || Name(place->first) != name || place->second != stored) {
    if (kind == Kind::kPersistentVolume) LeaveVolumePool(meta.name);
    [[maybe_unused]] const auto after =
        store.insert_or_assign(place, {meta.ns, meta.name}, std::move(stored));
    if constexpr (std::is_same_v<Record, model::PersistentVolume>)
      std::ranges::for_each(volume_pool_.Add(after->second), on_change_);
    Changed(kind, name);
  }
  if constexpr (std::is_same_v<Record, model::Node>) {
    if (node_pool_.Put(record)) on_change_(AllNodesKey());
  }
}

void ClusterState::PutWorkload(const model::Workload& workload) {
  IsWorthStoring(workload) ? Keep(workload.kind, workload) : Remove(workload.kind, workload.meta);
}

void ClusterState::Put(const model::Object& object) {
  const auto put = [&]<class Record>(const Record& record) {
    if constexpr (std::is_same_v<Record, model::Event>) {
      const auto& about = record.about;
      const Key key = EventsKey(about.kind, record.Namespace(), about.name, about.uid);
      if (facts_.Add(key, record)) on_change_(key);
    } else if constexpr (std::is_same_v<Record, model::Workload>) {
      PutWorkload(record);
    } else if constexpr (!std::is_same_v<Record, model::Pod>) {
      Keep(KindOf(object), record);
    }
  };
  std::visit(put, object);
}

std::shared_ptr<const void> ClusterState::FindIndex(Kind kind, std::string_view ns,
                                                    const IndexName& name) const {
  const std::lock_guard lock(IndexMutex());
  const auto of_list = indexes_.find(ListKey(kind, ns));
  if (of_list == indexes_.end()) return nullptr;
  const auto found = of_list->second.find(name);
  return found == of_list->second.end() ? nullptr : found->second;
}

void ClusterState::KeepIndex(Kind kind, std::string_view ns, const IndexName& name,
                             std::shared_ptr<const void> index) const {
  const std::lock_guard lock(IndexMutex());
  indexes_[ListKey(kind, ns)][name] = std::move(index);
}

void ClusterState::Changed(Kind kind, Name name) {
  if (!indexes_.empty()) {
    indexes_.erase(ListKey(kind, name.first));
    indexes_.erase(ListKey(kind, ""));
  }
  on_change_(NameKey(model::Name(kind), name.first, name.second));
  on_change_(ListKey(kind, name.first));
  if (!name.first.empty()) on_change_(ListKey(kind, ""));
}

void ClusterState::LeaveVolumePool(std::string_view name) {
  if (const auto* volume = LastSeen<model::PersistentVolume>("", name))
    std::ranges::for_each(volume_pool_.Remove(*volume), on_change_);
}

void ClusterState::Remove(Kind kind, const model::Meta& meta) {
  if (kind == Kind::kPersistentVolume) LeaveVolumePool(meta.name);
  const auto erase = [&](auto& store) { return store.erase({meta.ns, meta.name}); };
  if (std::visit(erase, Of(kind).store) + erase(Of(kind).too_large) == 0) return;
  Changed(kind, {meta.ns, meta.name});
  if (kind != Kind::kNode) return;
  node_pool_.Remove(meta.name);
  on_change_(AllNodesKey());
}

bool ClusterState::IsTooLarge(Kind kind, std::string_view ns, std::string_view name) const {
  const auto& store = Of(kind).too_large;
  const auto entry = store.lower_bound(Name{ns, name});
  return entry != store.end() && entry->first == ns && (name.empty() || entry->second == name);
}

bool ClusterState::SetSync(Kind kind, const std::string& ns, SyncStatus status) {
  indexes_.clear();
  auto& statuses = Of(kind).sync[KeyOf(ns)];
  if (status != SyncStatus::kBehind || statuses.last_known != SyncStatus::kSynced)
    statuses.last_known = status;
  return std::exchange(statuses.now, status) != status;
}

ClusterState::Statuses ClusterState::StatusesOf(Kind kind, std::string_view ns) const {
  const auto& statuses = Of(kind).sync;
  auto status = statuses.find(KeyOf(ns));
  if (status == statuses.end()) status = statuses.find(KeyOf(""));
  return status == statuses.end() ? Statuses{} : status->second;
}

SyncStatus ClusterState::Sync(Kind kind, std::string_view ns) const { return StatusesOf(kind, ns).now; }

SyncStatus ClusterState::LastKnownSync(Kind kind, std::string_view ns) const {
  return StatusesOf(kind, ns).last_known;
}

}  // namespace podstall::state
