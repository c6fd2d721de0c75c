#pragma once

#include "rollout/release.h"
#include "watch/cache.h"

namespace podstall::rollout {

// What the watches hold at one moment.
class View {
 public:
  View() = default;
  explicit View(watch::Cache::Contents contents);

  // Which deleted objects the cache should keep, besides the named ones. Helm deletes a hook as it ends.
  [[nodiscard]] static bool IsWorthKeeping(const model::Object& object);

  [[nodiscard]] const std::vector<watch::Cache::Entry>& entries() const { return contents_.entries; }
  [[nodiscard]] const std::vector<watch::WatchStatus>& statuses() const { return contents_.statuses; }

  // The workload or Pod with this UID, even if it has been deleted; or null.
  [[nodiscard]] const watch::Cache::Entry* Find(const std::string& uid) const;
  // The one that has this name now, or null.
  [[nodiscard]] const watch::Cache::Entry* FindLive(const model::ObjectRef& name) const;

  // The workload or Pod with this UID, and its ReplicaSets, Pods and Events.
  [[nodiscard]] model::Snapshot About(const std::string& uid) const;

 private:
  watch::Cache::Contents contents_;
  std::map<std::string, size_t> places_;
};

}  // namespace podstall::rollout
