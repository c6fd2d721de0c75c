#include "ui/source.h"

#include <fmt/core.h>

#include <algorithm>

#include "inspector/scope.h"

namespace podstall::ui {

Detail NewestPod(const model::Snapshot& snapshot, const WorkloadId& id, WallTime at) {
  const model::Owners owners(snapshot.workloads);
  const auto scope = id.Scope();
  const inspector::ScopeFilter filter(owners, scope);
  Detail detail;
  model::SharedPod newest;
  for (size_t i = 0; i < snapshot.pods.size(); ++i) {
    const auto pod = snapshot.pods.Tag(i).ns == id.ns ? snapshot.pods.Share(i) : nullptr;
    if (!pod || !filter.Takes(*pod)) continue;
    ++detail.pods;
    if (!newest || pod->meta.created > newest->meta.created) newest = pod;
  }
  if (newest) {
    detail.item = inspector::Undiagnosed(newest, owners, snapshot.server_minor);
    detail.item->timeline = inspector::TimelineSteps(*newest, snapshot.events, at);
  } else if (owners.Find(id.ns, id.kind, id.name) == nullptr) {
    throw Refusal(404, fmt::format("{} not found in namespace {}", scope.target->Text(), id.ns));
  }
  return detail;
}

}  // namespace podstall::ui
