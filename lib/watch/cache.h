#pragma once

#include <map>
#include <mutex>

#include "model/snapshot.h"
#include "watch/watches.h"

namespace podstall::watch {

// Watches that keep whole records, for callers that need few objects and all of each. Safe from any thread.
class Cache : private state::Sink {
 public:
  using Keep = std::function<bool(const model::Object&)>;

  // An object that passes `keep` stays in Copy after its deletion, as it last was. `keep` is called on the
  // watches' thread. `client` must outlive the Cache.
  explicit Cache(kube::Client& client, Keep keep = nullptr);

  void Add(Selection selection);

  // The objects of one kind in one namespace. Empty if a change to them could have been missed.
  [[nodiscard]] std::optional<std::vector<std::shared_ptr<const model::Object>>> List(
      model::Kind kind, const std::string& ns) const;
  [[nodiscard]] bool IsCurrent() const;

  struct Entry {
    std::shared_ptr<const model::Object> object;
    bool deleted = false;
  };
  struct Contents {
    std::vector<Entry> entries;  // Of the watches that are current.
    std::vector<WatchStatus> statuses;
  };
  [[nodiscard]] Contents Copy() const;

 private:
  using Key = std::tuple<model::Kind, std::string, std::string>;  // With the namespace and the UID.
  using Entries = std::map<Key, Entry>;

  void Put(const std::shared_ptr<const model::Object>& object, bool live, WallTime now) override;
  void Remove(const state::Removal& removal) override;
  void SetSync(model::Kind /*kind*/, const std::string& /*ns*/, state::SyncStatus /*status*/) override {}
  [[nodiscard]] bool IsCurrent(model::Kind kind, const std::string& ns) const;

  const Keep keep_;
  mutable std::mutex mutex_;
  Entries objects_;
  Watches watches_;  // Last, so that its thread ends before what it uses.
};

}  // namespace podstall::watch
