#include "model/snapshot.h"

#include <tuple>

namespace podstall::model {
namespace {

template <class Record>
std::tuple<Kind, std::string, std::string> IdentityOf(const Record& record) {
  if constexpr (std::is_same_v<Record, Object>) {
    return {KindOf(record), MetaOf(record).ns, MetaOf(record).name};
  } else if constexpr (std::is_same_v<Record, Workload>) {
    return {record.kind, record.meta.ns, record.meta.name};
  } else {
    return {kKindOf<Record>, record.meta.ns, record.meta.name};
  }
}

template <class Record>
void AddNew(std::vector<Record>& records, std::vector<Record>& more) {
  if (records.empty()) return records.swap(more);
  if (more.empty()) return;
  std::set<std::tuple<Kind, std::string, std::string>> known;
  for (const auto& record : records) known.insert(IdentityOf(record));
  for (auto& record : more) {
    if (!known.contains(IdentityOf(record))) records.push_back(std::move(record));
  }
}

void AddNew(PackedPods& pods, const PackedPods& more) {
  if (more.size() == 0) return;
  std::set<std::pair<std::string_view, std::string_view>> known;
  for (size_t i = 0; i < pods.size(); ++i) known.emplace(pods.Tag(i).ns, pods.Tag(i).name);
  for (size_t i = 0; i < more.size(); ++i) {
    if (!known.contains({more.Tag(i).ns, more.Tag(i).name})) pods.Add(more, i);
  }
}

}  // namespace

void Snapshot::UnpackPods() {
  if (packed) pods = std::move(*packed).Unpack();
  packed.reset();
}

void Snapshot::Merge(Snapshot other) {
  AddNew(pods, other.pods);
  if (other.packed) AddNew(packed.value(), *other.packed);
  AddNew(events, other.events);
  AddNew(nodes, other.nodes);
  AddNew(namespaces, other.namespaces);
  AddNew(workloads, other.workloads);
  AddNew(limit_ranges, other.limit_ranges);
  AddNew(others, other.others);
  complete.merge(other.complete);
  partial.merge(other.partial);
}

}  // namespace podstall::model
