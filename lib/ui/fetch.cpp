#include "ui/fetch.h"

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

  const auto labels = kind == Kind::kCronJob ? "job-name"
                      : workloads.empty()    ? ""
                                             : snapshot::SelectorText(workloads.front());
  lister.List({Kind::kPod, id.ns, labels, id.kind == "Pod" ? by_name : ""});
  if (kind == Kind::kCronJob) lister.List({Kind::kJob, id.ns});
  if (kind == Kind::kDeployment || (!kind && id.kind != "Pod"))
    lister.List({Kind::kReplicaSet, id.ns, labels});
  const bool blind = limit_ranges && !lister.List({Kind::kLimitRange, id.ns});
  auto notes = lister.Notes();
  if (blind) notes.emplace_back("A recommendation may break a LimitRange.");
  return {std::move(lister.snapshot()), std::move(notes)};
} catch (const Error& error) {
  throw Refusal(503, error.what());
}

}  // namespace podstall::ui
