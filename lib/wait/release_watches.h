#pragma once

#include <mutex>

#include "inspector/watch_feed.h"
#include "wait/release.h"
#include "wait/relists.h"
#include "watch/watches.h"

namespace podstall::wait {

// The watches of one wait, and the inspector that they feed: four for a single workload, and otherwise at
// most seven for each namespace, and one for each custom kind.
class ReleaseWatches {
 public:
  // It watches nothing yet. The references must outlive it.
  ReleaseWatches(kube::Client& client, inspector::Cluster& cluster, const engine::Policy& policy);

  // Watches `workloads`, and every kind that rolls out in the namespaces of `search`. With `needs_all`,
  // Events and ReplicaSets may not be forbidden either.
  void Watch(std::vector<model::ObjectRef> workloads, const std::vector<std::string>& search, bool needs_all);
  // For one workload or Pod, which `listed` holds.
  void WatchOnly(const model::ObjectRef& only, const inspector::Inspector& listed);
  // These two come after those. They add what is not yet watched, and the wait can do without it.
  // The first returns whether it has added a watch.
  bool AddOptional(const watch::Selection& selection);
  void AddWorkloads(const std::string& ns);
  // Why an optional watch shows nothing, or "".
  [[nodiscard]] std::string WhyUnseen(model::Kind kind, const std::string& ns) const;

  // Takes in what has changed. Returns false while a watch is behind. Throws Error if the user may not watch
  // what is needed.
  bool Update(const Relists& relists);
  // The first failure that the last Update found, or "".
  [[nodiscard]] const std::string& outage() const { return outage_; }
  // Whether the server has only asked for patience.
  [[nodiscard]] bool is_throttled() const { return throttled_; }

  // It still has the workloads that have been deleted, as they last were. Helm deletes a hook as it ends.
  [[nodiscard]] SharedInspector inspector() const { return inspector_; }
  [[nodiscard]] bool IsGone(const model::ObjectRef& object) const { return feed_->IsGone(object); }
  // The object that has this name now.
  [[nodiscard]] std::optional<model::ObjectRef> FindLive(model::ObjectRef name) const;
  [[nodiscard]] std::vector<Deployable> Deployables() const;
  // They last until the next Update.
  [[nodiscard]] std::vector<const model::CustomResource*> Resources() const;
  [[nodiscard]] const std::vector<watch::WatchStatus>& statuses() const { return watches_.statuses(); }

 private:
  [[nodiscard]] bool IsWorthKeeping(const model::Object& object) const;
  // A custom kind fails while the server works, as when its conversion webhook is down.
  [[nodiscard]] bool IsBroken(const watch::WatchStatus& status) const;

  std::vector<model::ObjectRef> workloads_;
  size_t first_optional_ = SIZE_MAX;  // Among the statuses.
  bool needs_all_ = false, throttled_ = false;
  std::string outage_;
  MaybeTime last_outage_;
  const std::shared_ptr<inspector::WatchFeed> feed_;
  const std::shared_ptr<inspector::Inspector> inspector_;
  std::mutex mutex_;
  std::vector<watch::WatchEvent> events_;  // Since the last Update.
  watch::Watches watches_;                 // Last, so that its thread ends before what it uses.
};

}  // namespace podstall::wait
