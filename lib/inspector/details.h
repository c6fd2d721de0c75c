#pragma once

#include <functional>
#include <span>

#include "inspector/cluster.h"
#include "inspector/explanation.h"
#include "model/snapshot_index.h"

// What is read only for the items that are shown in full: their workloads' revisions.
namespace podstall::inspector {

// Where the revisions of a workload and its Pods are to be found. One of the first two is set.
struct RevisionSource {
  Cluster* cluster = nullptr;
  // It has all the Pods of the workloads, and their Events. Without a cluster, it has the revisions too.
  const model::SnapshotIndex* snapshot = nullptr;
  // Gives the Pod of an item that does not hold its own.
  std::function<model::SharedPod(const Item&)> find_pod;
};

// See Inspector::AddChanges.
std::vector<std::string> AddChanges(std::span<Item> items, const RevisionSource& source, WallTime now,
                                    revisions::Values values);

}  // namespace podstall::inspector
