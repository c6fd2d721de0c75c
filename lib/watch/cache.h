#pragma once

#include <map>
#include <mutex>

#include "watch/watches.h"

namespace podstall::watch {

// Watches that keep whole records, for callers that need few objects and all of each. It is not for Pods,
// whose removal may lack a name. Safe from any thread.
class Cache : private state::Sink {
 public:
  // `client` must outlive it.
  explicit Cache(kube::Client& client);

  void Add(Selection selection);

  // The objects of one kind in one namespace. Empty if a change to them could have been missed.
  [[nodiscard]] std::optional<std::vector<std::shared_ptr<const model::Object>>> List(
      model::Kind kind, const std::string& ns) const;
  [[nodiscard]] bool IsCurrent() const;

 private:
  using Key = std::tuple<model::Kind, std::string, std::string>;  // With the namespace and the name.

  void Put(const std::shared_ptr<const model::Object>& object, bool live, WallTime now) override;
  void Remove(const state::Removal& removal) override;
  void SetSync(model::Kind /*kind*/, const std::string& /*ns*/, state::SyncStatus /*status*/) override {}
  [[nodiscard]] bool IsCurrent(model::Kind kind, const std::string& ns) const;

  mutable std::mutex mutex_;
  std::map<Key, std::shared_ptr<const model::Object>> objects_;
  Watches watches_;  // Last, so that its thread ends before what it uses.
};

}  // namespace podstall::watch
