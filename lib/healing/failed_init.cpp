#include "healing/failed_init.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace podstall::healing {
namespace {

bool Completed(const model::ContainerStatus* status) {
  return status != nullptr && status->terminated && status->terminated->exit_code == 0;
}

// An exit of the container's own, as opposed to one that the kubelet infers for a container it has lost.
const model::Terminated* FailedExit(const model::ContainerStatus* status) {
  if (status == nullptr) return nullptr;
  for (const auto* run : {&status->terminated, &status->last}) {
    if (*run && (*run)->exit_code != 0 &&
        !OneOf((*run)->reason, {"ContainerStatusUnknown", "Unknown", "RestartingAllContainers"})) {
      return &**run;
    }
  }
  return nullptr;
}

// Under node pressure the kubelet first evicts the Pods that use more than they request. A Pod that it
// turns away on arrival has the same reason, but never ran.
bool EvictedByKubelet(const model::Pod& pod) {
  return pod.status.reason == "Evicted" && !pod.status.message.starts_with("Pod was rejected");
}

bool StoppedFromOutside(const model::Pod& pod) {
  return pod.meta.deleted || model::IsTrue(pod.status.conditions, "DisruptionTarget");
}

// The first ordinary init container that has not completed, or null.
const model::Container* CurrentInit(const model::Pod& pod) {
  for (const auto& container : pod.spec.init_containers) {
    if (!container.IsSidecar() && !Completed(pod.FindStatus(container.name))) return &container;
  }
  return nullptr;
}

// Empty if the container has not failed.
std::string FailureReason(const model::Pod& pod, const std::string& container) {
  if (EvictedByKubelet(pod)) {
    const auto* current = CurrentInit(pod);
    // The statuses of an evicted Pod's containers may be lost, but its conditions are kept.
    const bool in_init = current != nullptr && !model::IsTrue(pod.status.conditions, model::kInitialized);
    return in_init && current->name == container ? "was evicted" : "";
  }
  const auto* exit = FailedExit(pod.FindStatus(container));
  if (exit == nullptr || StoppedFromOutside(pod)) return "";
  return exit->reason == "OOMKilled" ? "ran out of memory"
                                     : fmt::format("exited with code {}", exit->exit_code);
}

bool HasReplacingOwner(const model::Meta& pod) {
  const auto* owner = pod.Controller();
  return owner != nullptr && owner->api_version == "apps/v1" &&
         OneOf(owner->kind, {"ReplicaSet", "StatefulSet", "DaemonSet"});
}

}  // namespace

std::vector<FailedInit> FindFailedInits(const model::Pod& pod) {
  std::vector<FailedInit> failures;
  // Nearly every update ends here, before the annotation is parsed.
  if (!model::Has(pod.meta.annotations, kDeclaredAnnotation) ||
      std::all_of(pod.spec.init_containers.begin(), pod.spec.init_containers.end(),
                  [&](const auto& container) { return FailureReason(pod, container.name).empty(); })) {
    return failures;
  }
  for (const auto& [container, change] : ReadRequestChanges(pod)) {
    auto reason = FailureReason(pod, container);
    if (reason.empty() || !change.Lowered()) continue;
    const bool stuck =
        pod.status.phase == "Pending" && !EvictedByKubelet(pod) && !Completed(pod.FindStatus(container));
    failures.push_back({.pod = pod.meta,
                        .subject = {pod.meta.ns, WorkloadAtAdmission(pod.meta), container, change.revision},
                        .change = change,
                        .reason = std::move(reason),
                        .replaceable = stuck && HasReplacingOwner(pod.meta)});
    failures.back().pod.annotations = {};
  }
  return failures;
}

}  // namespace podstall::healing
