#include "state/summaries.h"

#include "base/mask.h"
#include "base/text.h"
#include "model/workload_kinds.h"

namespace podstall::state {

EndpointsState::EndpointsState(const model::EndpointSlice& slice)
    : service(model::Get(slice.meta.labels, model::kServiceNameLabel)),
      any(!slice.endpoints.empty()),
      ports(slice.ports) {
  for (const auto& endpoint : slice.endpoints) {
    const bool ready = endpoint.ready.value_or(true);
    const bool serves = ready && endpoint.serving.value_or(true);
    published = published || ready;
    serving = serving || serves;
    if (endpoint.hostname.empty()) continue;
    if (ready) published_hosts.push_back(endpoint.hostname);
    if (serves) serving_hosts.push_back(endpoint.hostname);
  }
  std::ranges::sort(published_hosts);
  std::ranges::sort(serving_hosts);
}

WorkloadState::WorkloadState(const model::Workload& workload)
    : update_revision(workload.observed_generation < workload.meta.generation ? ""
                                                                              : workload.update_revision),
      created(workload.meta.created.value_or(WallTime{})),
      wanted(workload.wanted),
      first_ordinal(workload.first_ordinal),
      partition(workload.partition) {
  constexpr size_t kMaxFailure = 300;
  if (const auto* owner = workload.meta.Controller()) controller = *owner;
  if (workload.kind != model::Kind::kJob) {
    labels = workload.template_meta.labels;
    for (const auto* containers :
         {&workload.template_spec.containers, &workload.template_spec.init_containers}) {
      for (const auto& container : *containers) {
        std::ranges::copy(container.KnownPorts(), std::back_inserter(ports));
        declares_ports = declares_ports || !container.ports.empty();
      }
    }
    host_network = workload.template_spec.host_network;
    replaces_unready = workload.pod_management == "Parallel" && workload.update_strategy != "OnDelete";
    if (const auto* owner = model::WorkloadAbove(workload)) above = {owner->kind, owner->name};
    return;
  }
  suspended = workload.paused;
  release = model::Get(workload.meta.labels, kReleaseLabel);
  if (const auto* complete = Find(workload.conditions, "Complete");
      complete != nullptr && complete->IsTrue()) {
    outcome = JobResult::kComplete;
    completed = complete->changed.value_or(created);
  }
  if (const auto* condition = FailureOf(workload)) {
    outcome = JobResult::kFailed;
    completed = condition->changed.value_or(created);
    failure =
        Printable(condition->message.empty() ? condition->reason : Masked(condition->message), kMaxFailure);
    if (failure.starts_with("Job ")) failure.replace(0, 3, "it");  // It follows "Job NAME has failed: ".
  }
}

bool IsWorthStoring(const model::Workload& workload) {
  const auto* above = workload.kind == model::Kind::kReplicaSet ? workload.meta.Controller() : nullptr;
  return above == nullptr || !model::TraitsOf(above->kind).HasReplicaSets();
}

}  // namespace podstall::state
