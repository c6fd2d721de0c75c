#pragma once

#include "model/name_table.h"
#include "model/owners.h"
#include "model/snapshot.h"

namespace podstall::model {

// Finds what belongs together in a snapshot, which must outlive it unchanged. Each answer is in the
// snapshot's order. A table is made when it is first needed, from any thread.
class SnapshotIndex {
 public:
  explicit SnapshotIndex(const Snapshot& snapshot);

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] const Owners& owners() const { return owners_; }

  // What has an owner of this name, of whatever kind.
  [[nodiscard]] std::vector<SharedPod> PodsUnder(std::string_view ns, std::string_view owner) const;
  [[nodiscard]] std::vector<const Workload*> WorkloadsUnder(std::string_view ns,
                                                            std::string_view owner) const;
  [[nodiscard]] std::vector<const Object*> OthersUnder(std::string_view ns, std::string_view owner) const;

  // These two take every name that begins with `prefix`.
  [[nodiscard]] std::vector<const Object*> OthersNamed(std::string_view ns, std::string_view prefix) const;
  [[nodiscard]] std::vector<const Event*> EventsAbout(std::string_view ns, std::string_view prefix) const;

  // These two give null for one that is not there.
  [[nodiscard]] SharedPod PodWithUid(std::string_view uid) const;
  [[nodiscard]] const Namespace* FindNamespace(std::string_view name) const;

 private:
  const Snapshot& snapshot_;
  Owners owners_;
  NameTable pods_by_owner_, pods_by_uid_, workloads_by_owner_, others_by_owner_, others_, events_,
      namespaces_;
};

}  // namespace podstall::model
