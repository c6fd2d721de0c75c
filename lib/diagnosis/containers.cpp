#include "diagnosis/containers.h"

#include <algorithm>

#include "base/text.h"

namespace podstall::diagnosis {

std::string_view ContainerView::waiting_reason() const {
  return status->waiting ? std::string_view{status->waiting->reason} : std::string_view{};
}

bool ContainerView::IsBackingOff() const {
  return OneOf(waiting_reason(), {"CrashLoopBackOff", "RunContainerError", "PostStartHookError"});
}

bool ContainerView::HasSetupError() const {
  return !IsBackingOff() && !OneOf(waiting_reason(), {"", "ContainerCreating", "PodInitializing",
                                                      "ContainerStatusUnknown", "RestartingAllContainers"});
}

std::string ContainerView::Title() const {
  return (sidecar() ? "Sidecar " : init ? "Init container " : "Container ") + name();
}

std::vector<ContainerView> ContainerViews(const model::Pod& pod) {
  static const model::ContainerStatus kBlank;
  std::vector<ContainerView> containers;
  containers.reserve(pod.spec.init_containers.size() + pod.spec.containers.size());
  const auto add = [&](const std::vector<model::Container>& specs, bool init) {
    for (const auto& container : specs) {
      const auto* status = pod.FindStatus(container.name);
      containers.push_back({&container, status != nullptr ? status : &kBlank, init});
    }
  };
  add(pod.spec.init_containers, true);
  add(pod.spec.containers, false);
  return containers;
}

bool HasEndedForGood(const model::Pod& pod, const ContainerView& container) {
  const auto& exit = container.status->terminated;
  if (!exit) return false;
  if (pod.IsFinished()) return true;
  if (container.sidecar()) {  // Sidecars are stopped once the app is done.
    return OneOf(pod.spec.restart_policy, {"Never", "OnFailure"}) && !pod.status.containers.empty() &&
           std::ranges::all_of(pod.status.containers, [&](const model::ContainerStatus& app) {
             return app.terminated && (app.terminated->exit_code == 0 || pod.spec.restart_policy == "Never");
           });
  }
  const auto& policy =
      container.spec->restart_policy.empty() ? pod.spec.restart_policy : container.spec->restart_policy;
  if (exit->exit_code == 0) return container.init || OneOf(policy, {"Never", "OnFailure"});
  return policy == "Never" && container.spec->restart_rules.empty();
}

Duration Length(const model::Terminated& exit) {
  return exit.started && exit.finished ? std::max<Duration>(*exit.finished - *exit.started, 0s) : 0s;
}

Duration DeclaredTime(const model::Container& container) {
  constexpr int64_t kMostSeconds = 3600;
  int64_t seconds = 0;
  if (const auto& probe = container.startup) {
    seconds += probe->initial_delay_seconds + int64_t{probe->period_seconds} * probe->failure_threshold;
  }
  // The first readiness check comes up to a period after the delay.
  if (const auto& probe = container.readiness;
      probe && (probe->initial_delay_seconds > 0 || container.startup)) {
    seconds += int64_t{probe->initial_delay_seconds} + probe->period_seconds;
  }
  return 1s * std::clamp<int64_t>(seconds, 0, kMostSeconds);
}

}  // namespace podstall::diagnosis
