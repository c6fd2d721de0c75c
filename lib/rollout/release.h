#pragma once

#include "model/selector.h"
#include "model/workload_kinds.h"
#include "snapshot/target.h"

namespace podstall::rollout {

// The kinds that roll out. They are called workloads here, a Pod too.
[[nodiscard]] std::vector<model::Kind> RollingKinds();
// As "Deployment, Job or Pod".
[[nodiscard]] std::string RollingKindsText();

// A workload that the user has named, or that is in the user's files.
struct Named {
  model::ObjectRef object;
  bool may_be_absent = false;  // Helm deletes a hook when it is done, and makes some only on other occasions.
};

// What to wait for.
struct Release {
  std::vector<Named> named;
  // Where to search for more. "" stands for all. Empty unless there is a selector or a command.
  std::vector<std::string> namespaces;
  // Without a command, the search finds all that match. With one, those that match and that it deploys.
  model::Selector selector;
  std::vector<std::string> command;
};

[[nodiscard]] bool RollsOut(model::Kind kind);
[[nodiscard]] model::ObjectRef RefOf(const model::Object& object);
[[nodiscard]] snapshot::Target TargetOf(const model::ObjectRef& object);
// Whether they have the same kind, namespace and name.
[[nodiscard]] bool SameName(const model::ObjectRef& a, const model::ObjectRef& b);

// Whether someone may have deployed this object: it rolls out, and is neither a Pod that has an owner nor a
// Job that a CronJob's schedule made.
[[nodiscard]] bool IsDeployed(const model::Object& object);

// A workload has its own labels, and for other keys those of its Pods.
[[nodiscard]] bool Matches(const model::Selector& selector, const model::Object& object);

[[nodiscard]] bool IsHook(const model::Meta& meta);
// It runs only at `helm test`, so its outcome says nothing of this release.
[[nodiscard]] bool IsTestHook(const model::Meta& meta);

// The snapshot's workloads and Pods.
[[nodiscard]] std::vector<model::Object> TakeRollingObjects(model::Snapshot snapshot);

}  // namespace podstall::rollout
