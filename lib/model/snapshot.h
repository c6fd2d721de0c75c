#pragma once

#include <set>

#include "model/kinds.h"

namespace podstall::model {

// A cluster, or part of one, at one moment: from files or from one round of lists.
struct Snapshot {
  std::vector<Pod> pods;
  std::vector<Event> events;
  std::vector<Node> nodes;
  std::vector<Namespace> namespaces;
  std::vector<Workload> workloads;
  std::vector<LimitRange> limit_ranges;
  std::vector<Object> others;  // The kinds that only rules read.
  // Kinds, each with a namespace or "" for all, of which an object that is not here does not exist.
  std::set<std::pair<Kind, std::string>> complete;
  // Kinds of which an object could not be read, so that one which is not here may exist after all.
  std::set<Kind> partial;
  static constexpr int kNewestMinor = 35;
  int server_minor = kNewestMinor;  // For StatusText.

  [[nodiscard]] bool HasAll(Kind kind, const std::string& ns) const {
    return complete.contains({kind, ""}) || complete.contains({kind, ns});
  }

  // Adds the objects of `other` that it lacks.
  void Merge(Snapshot other);

  void Add(Object object) {
    const auto add = [&]<class Record>(std::vector<Record>& records) {
      auto* record = std::get_if<Record>(&object);
      if (record != nullptr) records.push_back(std::move(*record));
      return record != nullptr;
    };
    if (add(pods) || add(events) || add(nodes) || add(namespaces) || add(workloads) || add(limit_ranges))
      return;
    others.push_back(std::move(object));
  }
};

}  // namespace podstall::model
