#pragma once

#include <set>

#include "model/kinds.h"
#include "model/pod_list.h"

namespace podstall::model {

// The whole records of a cluster, or of part of one. An engine keeps too little of them for the commands.
struct Snapshot {
  PodList pods;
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

  void Add(Object object);
};

}  // namespace podstall::model
