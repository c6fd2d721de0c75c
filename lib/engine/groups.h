#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>

#include <list>
#include <memory>
#include <span>

#include "base/delta.h"
#include "diagnosis/owners.h"
#include "engine/family.h"
#include "engine/good_starts.h"
#include "engine/metrics_snapshot.h"
#include "revisions/start_times.h"
#include "roots/progress.h"
#include "roots/providers.h"
#include "state/key.h"

namespace podstall::engine {

using state::Key;

struct Group;

// A workload: the top owner of some Pods, such as a Deployment.
struct TopOwner {
  Key key = 0;
  std::string ns;
  model::Owner ref;  // Its UID is empty until an object that it owns has been seen.
  absl::InlinedVector<const Group*, 1> groups;
  std::vector<InitRuns> inits;
  MaybeTime newest_admitted, newest_initialized;  // As in Context.
  MaybeTime newest_job;                           // Of a CronJob.
  GoodStarts good_starts;
  revisions::StartTimes history;
  Key judged = 0;  // The last revision that the StartupTracker has judged.

  [[nodiscard]] model::WorkloadName name() const { return {ref.kind, ref.name}; }
};

// What the Pods of one owner are packed against, while they are not settled.
struct Siblings {
  Delta::Base base;
  std::weak_ptr<const model::PodDetails> details;

  // A sibling's copy of these details, if one has the same.
  [[nodiscard]] model::SharedDetails Share(const model::SharedDetails& own);
};

// The Pods of one direct owner, such as a ReplicaSet; or a Pod that has none. Pods refer to their
// workload through it, so that an owner that is seen late moves them all at once.
struct Group {
  Key key = 0;
  TopOwner* workload = nullptr;
  int pods = 0;  // Finished Pods too.
  PodCounts counts;
  sizing::Amount overhead;  // Of its first Pod, and so of nearly all.
  MaybeTime newest_pod;
  std::unique_ptr<const OwnerValues> owner;  // Null if its Pods name none. See OwnerLabels.

  // Its unfinished Pods that have a node, and one of them if they take what another Pod may need.
  int placed = 0;
  Key example_key = 0;
  std::unique_ptr<roots::Footprint> example;
  roots::Progress progress;
  Siblings siblings;
  roots::ReadyPods ready;  // Stale while none is.

  // Set while the owner itself is known.
  std::optional<model::Kind> owner_kind;
  int64_t revision = 0;  // Of a Deployment's ReplicaSet.
  bool pinned = false;   // A machine of the OwnerTracker refers to it.
  bool idle = false;     // The owner wants no Pods, or none that podstall watches.

  // For a Job that may lose its Pods.
  bool app_ran = false;
  int failed_in_init = 0;
  MaybeTime newest_failed;  // As in Context.
  std::unique_ptr<diagnosis::OwnerStall> last_hold;
  std::unique_ptr<absl::btree_set<Key>> pods_before_app;     // Null once an app has run.
  std::unique_ptr<std::vector<std::string>> job_containers;  // The names in the template of a Job that runs.
  std::unique_ptr<model::Meta> suspended;  // What sets its limits, while it may wait in a queue.

  // For a Pod that has got a node, and with null when it no longer takes anything there. `keep_labels` is as
  // in EngineOptions.
  void KeepExample(Key pod_key, const model::Pod* pod, bool keep_labels);
  // `since` is set if the Pod has just joined the Ready ones.
  void NoteReady(const model::Pod& pod, MaybeTime since, bool keep_labels);
  [[nodiscard]] std::span<const std::string> JobContainers() const {
    return job_containers ? std::span<const std::string>(*job_containers) : std::span<const std::string>();
  }
};

// Owns groups and workloads, whose addresses are stable.
class Groups {
 public:
  [[nodiscard]] Group& OfPod(const model::Meta& pod);
  // Also makes `top` its workload.
  Group& OfOwner(std::string_view kind, const model::Meta& owner, const model::Owner& top);
  [[nodiscard]] Group* Find(Key key);
  [[nodiscard]] TopOwner* FindWorkload(Key key);
  // Destroys the group if nothing needs it any more.
  void Release(Group& group);

  [[nodiscard]] const absl::node_hash_map<Key, Group>& all() const { return groups_; }
  [[nodiscard]] const absl::node_hash_map<Key, TopOwner>& workloads() const { return workloads_; }

  Family family;

 private:
  void Point(Group& group, const std::string& ns, const model::Owner& top);
  void Leave(Group& group);
  void Revive(TopOwner& workload);

  absl::node_hash_map<Key, Group> groups_;
  absl::node_hash_map<Key, TopOwner> workloads_;
  // The Deployments that last lost all their Pods, the latest first. One that is recreated or scaled to zero
  // has no group for a while, and its history is needed when it comes back.
  std::list<TopOwner> dormant_;
  absl::flat_hash_map<Key, std::list<TopOwner>::iterator> dormant_by_key_;
};

}  // namespace podstall::engine
