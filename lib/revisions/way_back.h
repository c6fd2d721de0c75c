#pragma once

#include "model/snapshot.h"
#include "revisions/diff.h"

// How to take a rollout back. `kubectl rollout undo` restores only the Pod template, so it is wrong where the
// rollout also changed a ConfigMap or a Secret, and where something else will write the template again.
namespace podstall::revisions {

struct WayBack {
  std::vector<std::string> commands;  // Shell-quoted. Empty where no command would work.
  std::string sentence;               // What to do, to follow the fix.
  std::string caveat;                 // What the commands do not say by themselves. May be empty.
};

struct Rollback {
  model::ObjectRef workload;
  const model::Workload* object = nullptr;  // Null if it cannot be seen.
  const model::Pod* pod = nullptr;          // The stalled one, if any.
  int64_t revision = 0;                     // To go back to.
  MaybeTime created;                        // When that revision was first rolled out.
  MaybeTime replaced;                       // When the next one was.
};

// The Helm release that a workload belongs to.
struct HelmRelease {
  std::string ns, name;
};
[[nodiscard]] std::optional<HelmRelease> HelmReleaseOf(const model::Workload& workload);

// `snapshot` may have the Secrets in which Helm records the revisions of the workload's release.
[[nodiscard]] WayBack FindWayBack(const Rollback& rollback, std::span<const Change> changes,
                                  const model::Snapshot& snapshot);

}  // namespace podstall::revisions
