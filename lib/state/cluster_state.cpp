#include "state/cluster_state.h"

#include <utility>

namespace podstall::state {

using model::Kind;

Key EventsKey(std::string_view kind, std::string_view ns, std::string_view name, std::string_view uid) {
  return kind == "Pod" || model::ParseWorkloadKind(kind) ? UidKey(kind, ns, uid) : NameKey(kind, ns, name);
}

void ClusterState::VisitStore(Kind kind, auto visit) {
  size_t record = 0;
  std::apply([&](auto&... stores) { ((record++ == Info(kind).record ? visit(stores) : void()), ...); },
             stores_);
}

void ClusterState::Put(const model::Object& object) {
  const auto put = [&]<class Record>(const Record& record) {
    if constexpr (std::is_same_v<Record, model::Event>) {
      const auto& about = record.about;
      const Key key = EventsKey(about.kind, record.Namespace(), about.name, about.uid);
      if (facts_.Add(key, record)) on_change_(key);
    } else if constexpr (!std::is_same_v<Record, model::Pod> && !std::is_same_v<Record, model::Workload>) {
      const auto& meta = record.meta;
      const Key key = NameKey(model::Name(model::kKindOf<Record>), meta.ns, meta.name);
      Stored<Record> value(record);
      const auto* before = LastSeen<Record>(meta.ns, meta.name);
      if (before == nullptr || *before != value) on_change_(key);
      std::get<Store<Record>>(stores_).insert_or_assign({meta.ns, meta.name},
                                                        Entry<Record>{std::move(value), list_number_});
      if constexpr (std::is_same_v<Record, model::Node>) {
        if (node_pool_.Put(key, record)) on_change_(AllNodesKey());
      }
    }
  };
  std::visit(put, object);
}

void ClusterState::Removed(Kind kind, Name name) {
  const Key key = NameKey(model::Name(kind), name.first, name.second);
  on_change_(key);
  if (kind != Kind::kNode) return;
  node_pool_.Remove(key);
  on_change_(AllNodesKey());
}

void ClusterState::Remove(Kind kind, const model::Meta& meta) {
  VisitStore(kind, [&](auto& store) {
    if (store.erase({meta.ns, meta.name}) > 0) Removed(kind, {meta.ns, meta.name});
  });
}

void ClusterState::EndList(Kind kind, const std::string& ns, uint32_t list_number) {
  VisitStore(kind, [&](auto& store) {
    std::erase_if(store, [&](const auto& entry) {
      const bool gone = entry.second.list_number < list_number && (ns.empty() || entry.first.first == ns);
      if (gone) Removed(kind, entry.first);
      return gone;
    });
  });
}

bool ClusterState::SetSync(Kind kind, const std::string& ns, SyncStatus status) {
  return std::exchange(sync_.at(static_cast<size_t>(kind))[ns], status) != status;
}

SyncStatus ClusterState::Sync(Kind kind, std::string_view ns) const {
  const auto& statuses = sync_.at(static_cast<size_t>(kind));
  auto status = statuses.find(ns);
  if (status == statuses.end()) status = statuses.find("");
  return status == statuses.end() ? SyncStatus::kUnwatched : status->second;
}

}  // namespace podstall::state
