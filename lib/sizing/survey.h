#pragma once

#include "model/selector.h"
#include "model/snapshot.h"
#include "sizing/overhead.h"
#include "sizing/recommend.h"

namespace podstall::sizing {

// The Pods of one workload that have the same requests and get the same recommendations. A workload
// in the middle of a rollout can have several such groups.
struct Group {
  std::string ns;
  model::WorkloadName workload;
  int64_t pods = 0;
  int64_t unscheduled = 0;  // Those of `pods` that wait for a node.
  Amount request_per_pod;   // The effective request.
  Amount overhead_per_pod;
  std::vector<Recommendation> recommendations;
  Amount saving_per_pod;        // What applying them frees.
  bool wants_no_patch = false;  // The webhook sizes its Pods, or they opt out.

  [[nodiscard]] Amount Overhead() const { return overhead_per_pod.Times(pods); }
  [[nodiscard]] Amount Saving() const { return saving_per_pod.Times(pods); }
};

// What to change in the object that a workload's Pods are made from.
struct Edit {
  std::string ns;  // Empty if its manifest names none.
  model::WorkloadName workload;
  std::string api_version;                      // Empty if there is no such object that could be changed.
  std::vector<std::string> init_containers;     // All of the object's, in order.
  std::vector<Recommendation> recommendations;  // Those that change something.
  Amount saving_per_pod;  // What those free, in a Pod that is made from the object as it is.

  // Whether `kubectl patch` can make it. A Pod's requests and a Job's template are fixed once they exist.
  [[nodiscard]] bool AppliesLive() const {
    return !api_version.empty() && workload.kind != "Pod" && workload.kind != "Job";
  }
};

// One core weighs as much as 4 GiB, the proportion of a general-purpose node.
[[nodiscard]] Quantity Weight(const Amount& amount);

struct Survey {
  // Workloads with an ordinary init container, by the weight of their overhead.
  std::vector<Group> groups;
  std::vector<Edit> edits;  // In the same order.
};

struct SurveyFilter {
  std::string ns;  // Empty for all.
  model::Selector selector;
  std::string default_ns = "default";  // For manifests that name none.
  bool live = false;                   // A workload without Pods in the snapshot has none.
  bool raise = true;                   // As in Policy.
};

// Unfinished Pods count as they are. A workload without any in the snapshot counts by its template and
// its replicas, if it is a manifest or the snapshot has no Pods from a cluster at all.
// Throws Error, naming the workload, for a quantity that the API server would refuse.
[[nodiscard]] Survey TakeSurvey(const model::Snapshot& snapshot, const SurveyFilter& scope = {});

}  // namespace podstall::sizing
