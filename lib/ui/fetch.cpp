#include "ui/fetch.h"

#include "model/workload_kinds.h"
#include "ui/source.h"

namespace podstall::ui {

snapshot::Seen FetchWorkload(kube::Client& client, const WorkloadId& id, bool limit_ranges,
                             const std::stop_token& stop) try {
  using model::Kind;
  snapshot::Lister lister(client, stop);
  const auto by_name = snapshot::FieldIs("metadata.name", id.name);
  const auto& workloads = lister.snapshot().workloads;
  const auto kind = model::ParseWorkloadKind(id.kind);
  if (kind && lister.List({*kind, id.ns, "", by_name}) && workloads.empty()) return {};

  const auto& traits = model::TraitsOf(id.kind);
  const auto labels =
      workloads.empty() ? std::string(traits.pod_selector) : snapshot::PodSelectorText(workloads.front());
  lister.List({Kind::kPod, id.ns, labels, id.kind == "Pod" ? by_name : ""});
  if (traits.child) lister.List({*traits.child, id.ns, traits.pod_selector.empty() ? labels : ""});
  if (!kind && id.kind != "Pod") lister.List({Kind::kReplicaSet, id.ns, labels});
  const bool blind = limit_ranges && !lister.List({Kind::kLimitRange, id.ns});
  auto notes = lister.Notes();
  if (blind) notes.emplace_back("A recommendation may break a LimitRange.");
  return {std::move(lister.snapshot()), std::move(notes)};
} catch (const Error& error) {
  throw Refusal(503, error.what());
}

}  // namespace podstall::ui
