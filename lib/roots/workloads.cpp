#include "base/error.h"
#include "model/workload_kinds.h"
#include "roots/edges.h"

namespace podstall::roots {
namespace {

using model::Kind;
using model::WorkloadName;

void FollowJob(RootInput& input, const Stall& from, const std::string& ns, const std::string& name,
               const Edge& way, Edges& edges) {
  using JobResult = state::WorkloadState::JobResult;
  const auto job = input.view().Get<model::Workload>(ns, name, Kind::kJob);
  if (job && job->outcome == JobResult::kComplete) return;
  const diagnosis::Target root{"Job", ns, name};
  if (job.absent()) {
    edges.list.push_back(
        Extended(way, "JobMissing", root,
                 {{"near", diagnosis::CloseName<model::Workload>(input.view(), ns, name, Kind::kJob)}}));
  } else if (job && job->outcome == JobResult::kFailed) {
    edges.list.push_back(Extended(way, "JobFailed", root, {{"reason", job->failure}}));
  } else if (job && job->suspended) {
    edges.list.push_back(Extended(way, "JobSuspended", root));
  } else {
    if (!job) edges.CannotSee(Kind::kJob, ns);
    LeadTo(input.StallsOf(ns, {"Job", name}), from, way, edges);
  }
}

void FollowNamedWorkload(RootInput& input, const Stall& from, const std::string& ns, const WorkloadName& name,
                         bool passes_at_zero, Edge way, Edges& edges) {
  const auto kind = model::ParseWorkloadKind(name.kind);
  if (!kind) return;
  const auto workload = input.view().Get<model::Workload>(ns, name.name, *kind);
  if (workload && workload->wanted == 0 && passes_at_zero) return;
  if (workload && workload->wanted == 0) return AddScaledToZero(ns, name, std::move(way), edges);
  if (!workload.absent()) return LeadTo(input.StallsOf(ns, name), from, way, edges);
  edges.list.push_back(
      Extended(std::move(way), "WorkloadMissing", {name.kind, ns, name.name},
               {{"near", diagnosis::CloseName<model::Workload>(input.view(), ns, name.name, *kind)},
                {"kinds", std::string(Info(*kind).plural)}}));
}

void FollowLabels(RootInput& input, const Stall& from, const std::string& ns, const model::Selector& selector,
                  const Edge& way, Edges& edges) {
  constexpr size_t kMostTried = 50;  // The likeliest to be at fault come first.
  const auto stalls = input.StallsMatching(ns, selector, kMostTried);
  if (!stalls.empty()) return LeadTo(stalls, from, way, edges);
  const KnownWorkload* idle = nullptr;
  for (const auto* workload : input.WorkloadsMatching(ns, selector)) {
    if (workload->state->wanted > 0) return;
    if (idle == nullptr && input.IsIdle(ns, workload->name)) idle = workload;
  }
  if (idle != nullptr) AddScaledToZero(ns, idle->name, way, edges);
}

}  // namespace

WorkloadName WorkloadOf(const dependencies::Wait& wait) {
  const auto slash = wait.name.find('/');
  return {wait.name.substr(0, slash), wait.name.substr(slash + 1)};
}

std::optional<model::Selector> SelectorOf(const dependencies::Wait& wait) {
  try {
    return model::Selector(wait.name);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void AddScaledToZero(const std::string& ns, const WorkloadName& workload, Edge way, Edges& edges) {
  const diagnosis::Target root{workload.kind, ns, workload.name};
  edges.list.push_back(model::TraitsOf(workload.kind).per_node
                           ? Extended(std::move(way), "SelectsNoNode", root)
                           : Extended(std::move(way), "ScaledToZero", root));
}

void FollowWorkloadWait(RootInput& input, const Stall& from, const dependencies::Wait& wait, Edges& edges) {
  const auto& ns = wait.ns.empty() ? from.ns : wait.ns;
  const Edge way{.called = wait.called};
  if (wait.kind == dependencies::Wait::Kind::kJob) return FollowJob(input, from, ns, wait.name, way, edges);
  if (wait.kind == dependencies::Wait::Kind::kWorkload)
    return FollowNamedWorkload(input, from, ns, WorkloadOf(wait), wait.passes_at_zero, way, edges);
  if (const auto selector = SelectorOf(wait)) FollowLabels(input, from, ns, *selector, way, edges);
}

}  // namespace podstall::roots
