#pragma once

#include "model/snapshot_index.h"
#include "revisions/history.h"

// How to take a rollout back. `kubectl rollout undo` restores only the Pod template, so it is wrong where the
// rollout also changed a ConfigMap or a Secret, and where something else will write the template again.
namespace podstall::revisions {

struct Rollback {
  model::ObjectRef workload;
  const model::Workload* object = nullptr;  // Null if it cannot be seen.
  const model::Pod* pod = nullptr;          // The stalled one, if any.
  MaybeTime created;                        // When the revision to go back to was first rolled out.
  MaybeTime proven;        // The last time at which a Pod of it is known to have started well.
  bool withdrawn = false;  // The stalled revision wants no Pods any more.
};

// `seen` may have the workload's owners, and the Secrets in which Helm records the revisions of its
// release.
[[nodiscard]] WayBack FindWayBack(const Rollout& rollout, const Rollback& rollback,
                                  const model::SnapshotIndex& seen);

// A Helm that waits would see the old Pods Ready after a rollback, report success, and run the broken
// release's hooks. `afterwards` has the commands for when it has ended, or none if it is known to roll back
// by itself.
[[nodiscard]] WayBack WhileHelmRuns(const std::vector<std::string>& afterwards);

}  // namespace podstall::revisions
