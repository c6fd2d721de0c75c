#pragma once

#include <map>
#include <mutex>

#include "model/snapshot.h"
#include "watch/watches.h"

namespace podstall::watch {

// Watches that keep whole records, for callers that need few objects and all of each. Safe from any thread.
class Cache : private state::Sink {
 public:
  // The object with `kept_uid` stays after its deletion, as it last was. `client` must outlive the Cache.
  explicit Cache(kube::Client& client, std::string kept_uid = "");

  void Add(Selection selection);

  // The objects of one kind in one namespace. Empty if a change to them could have been missed.
  [[nodiscard]] std::optional<std::vector<std::shared_ptr<const model::Object>>> List(
      model::Kind kind, const std::string& ns) const;
  [[nodiscard]] bool IsCurrent() const;

  struct Contents {
    model::Snapshot snapshot;  // Of the watches that are current.
    std::vector<WatchStatus> statuses;
    bool kept_is_deleted = false;
  };
  [[nodiscard]] Contents Copy() const;

 private:
  using Key = std::tuple<model::Kind, std::string, std::string>;  // With the namespace and the UID.
  struct Entry {
    std::shared_ptr<const model::Object> object;
    uint32_t list_number = 0;
  };

  void Put(const std::shared_ptr<const model::Object>& object, bool live, WallTime now) override;
  void Remove(model::Kind kind, const model::Meta& meta) override;
  uint32_t BeginList() override { return ++list_number_; }
  void EndList(model::Kind kind, const std::string& ns, uint32_t list_number) override;
  void SetSync(model::Kind /*kind*/, const std::string& /*ns*/, state::SyncStatus /*status*/) override {}
  [[nodiscard]] bool IsCurrent(model::Kind kind, const std::string& ns) const;

  const std::string kept_uid_;
  mutable std::mutex mutex_;
  std::map<Key, Entry> objects_;
  uint32_t list_number_ = 0;
  bool kept_is_deleted_ = false;
  Watches watches_;  // Last, so that its thread ends before what it uses.
};

}  // namespace podstall::watch
