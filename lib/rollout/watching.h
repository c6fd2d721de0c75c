#pragma once

#include "rollout/view.h"

namespace podstall::rollout {

// The watches of one wait: four for a single workload, and otherwise at most seven for each namespace.
class Watching {
 public:
  // Watches `workloads`, and every kind that rolls out in the namespaces of `search`. With `needs_all`,
  // Events and ReplicaSets may not be refused either. The references must outlive it.
  Watching(kube::Client& client, std::vector<model::ObjectRef> workloads,
           const std::vector<std::string>& search, bool needs_all);
  // For one workload or Pod, which `seen` holds.
  Watching(kube::Client& client, const model::ObjectRef& only, const model::Snapshot& seen);

  // Empty while a watch is behind. Throws Error if the user may not watch what is needed.
  [[nodiscard]] std::optional<View> Current();
  // The first failure that the last call of Current found, or "".
  [[nodiscard]] const std::string& outage() const { return outage_; }
  // Whether the server has only asked for patience.
  [[nodiscard]] bool is_throttled() const { return throttled_; }

 private:
  Watching(kube::Client& client, std::vector<model::ObjectRef> workloads);

  const std::vector<model::ObjectRef> workloads_;
  bool needs_all_ = false, throttled_ = false;
  std::string outage_;
  watch::Cache cache_;  // Last, so that its thread ends before what it uses.
};

}  // namespace podstall::rollout
