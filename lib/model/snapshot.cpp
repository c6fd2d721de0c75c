#include "model/snapshot.h"

namespace podstall::model {

void Snapshot::Add(Object object) {
  if (auto* pod = std::get_if<Pod>(&object)) return pods.push_back(std::move(*pod));
  const auto add = [&]<class Record>(std::vector<Record>& records) {
    auto* record = std::get_if<Record>(&object);
    if (record != nullptr) records.push_back(std::move(*record));
    return record != nullptr;
  };
  if (add(events) || add(nodes) || add(namespaces) || add(workloads) || add(limit_ranges)) return;
  others.push_back(std::move(object));
}

}  // namespace podstall::model
