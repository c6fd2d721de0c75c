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
  if (more.empty()) return;
  std::set<std::tuple<Kind, std::string, std::string>> known;
  for (const auto& record : records) known.insert(IdentityOf(record));
  for (auto& record : more) {
    if (!known.contains(IdentityOf(record))) records.push_back(std::move(record));
  }
}

}  // namespace

void Snapshot::Merge(Snapshot other) {
  AddNew(pods, other.pods);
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
