#pragma once

#include <set>

#include "model/kinds.h"
#include "model/packed_pods.h"

namespace podstall::model {

// How a snapshot is to keep its Pods.
enum class PodForm : uint8_t { kWhole, kPacked };

// A cluster, or part of one, at one moment: from files or from one round of lists.
struct Snapshot {
  std::vector<Pod> pods;  // Empty if they are in `packed`.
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
  // For `explain`, which may be given a whole cluster. What it calls finds Pods through the methods below.
  std::optional<PackedPods> packed;

  [[nodiscard]] size_t PodCount() const { return packed ? packed->size() : pods.size(); }
  // Visits in order the Pods whose tags are `wanted`. A reference to one is good only during its visit,
  // unless HeldPods holds it.
  void ForEachPod(auto wanted, auto visit) const {
    for (const auto& pod : pods) {
      if (wanted(PodTag::Of(pod))) visit(pod);
    }
    for (size_t i = 0; packed && i < packed->size(); ++i) {
      if (wanted(packed->Tag(i))) packed->Visit(i, visit);
    }
  }
  void ForEachPod(auto visit) const {
    ForEachPod([](const PodTag& /*tag*/) { return true; }, visit);
  }
  // Leaves out those that are packed, and so healthy.
  void ForEachWholePod(auto visit) const {
    ForEachPod([](const PodTag& tag) { return !tag.packed; }, visit);
  }
  void ForEachPodTag(auto visit) const {
    for (const auto& pod : pods) visit(PodTag::Of(pod));
    for (size_t i = 0; packed && i < packed->size(); ++i) visit(packed->Tag(i));
  }
  // Moves them from `packed` to `pods`.
  void UnpackPods();

  [[nodiscard]] bool HasAll(Kind kind, const std::string& ns) const {
    return complete.contains({kind, ""}) || complete.contains({kind, ns});
  }

  // Adds the objects of `other` that it lacks. Both must keep their Pods in the same form.
  void Merge(Snapshot other);

  void Add(Object object) {
    if (auto* pod = std::get_if<Pod>(&object); pod != nullptr && packed)
      return packed->Set(packed->size(), std::move(*pod));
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
