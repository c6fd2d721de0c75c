#pragma once

#include "rollout/narrator.h"
#include "rollout/view.h"

namespace podstall::rollout {

// The watches of one wait: four for a single workload, and otherwise at most seven for each namespace.
class Watching {
 public:
  // `workloads` must be watched. Of a `search`, which names namespaces, the kinds that the user may not watch
  // only get a warning. The references must outlive it.
  Watching(kube::Client& client, Narrator& narrator, std::vector<model::ObjectRef> workloads,
           const std::vector<std::string>& search);
  // For one workload or Pod, which `seen` holds.
  Watching(kube::Client& client, Narrator& narrator, const model::ObjectRef& only,
           const model::Snapshot& seen);

  // Empty while a watch is behind. Throws Error if the user may not watch what is needed.
  [[nodiscard]] std::optional<View> Current();
  // The first failure that the last call of Current found, or "".
  [[nodiscard]] const std::string& outage() const { return outage_; }

 private:
  Watching(kube::Client& client, Narrator& narrator, std::vector<model::ObjectRef> workloads);
  void OnRefusal(const watch::WatchStatus& status);

  Narrator& narrator_;
  const std::vector<model::ObjectRef> workloads_;
  std::string outage_;
  watch::Cache cache_;  // Last, so that its thread ends before what it uses.
};

// The warning for a kind that a search cannot see.
[[nodiscard]] std::string BlindTo(const watch::Selection& selection);

}  // namespace podstall::rollout
