#include "ui/source.h"

#include <fmt/core.h>

#include <algorithm>

#include "snapshot/target.h"

namespace podstall::ui {

Detail NewestPod(const model::Snapshot& snapshot, const WorkloadId& id, WallTime at) {
  const snapshot::Target target{id.kind, id.name};
  Detail detail;
  const model::Pod* newest = nullptr;
  for (const auto& pod : snapshot.pods) {
    if (pod.meta.ns != id.ns || !BelongsTo(target, "Pod", pod.meta, snapshot.workloads)) continue;
    ++detail.pods;
    if (newest == nullptr || pod.meta.created > newest->meta.created) newest = &pod;
  }
  const auto is_it = [&](const model::Workload& workload) {
    return WorkloadId{workload.meta.ns, std::string(Name(workload.kind)), workload.meta.name} == id;
  };
  if (newest == nullptr && std::ranges::none_of(snapshot.workloads, is_it))
    throw Refusal(404, fmt::format("{} not found in namespace {}", target.Text(), id.ns));
  if (newest == nullptr) return detail;
  detail.pod = std::make_shared<const model::Pod>(*newest);
  detail.item = report::Undiagnosed(*detail.pod, snapshot);
  detail.steps = report::TimelineSteps(*newest, snapshot.events, at);
  return detail;
}

}  // namespace podstall::ui
