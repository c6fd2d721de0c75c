#include <absl/strings/ascii.h>

#include "base/error.h"
#include "base/near_miss.h"
#include "model/selector.h"
#include "roots/edges.h"

namespace podstall::roots {
namespace {

using model::Kind;
using model::WorkloadName;

void FollowJob(Scene& scene, const Stall& from, const std::string& ns, const std::string& name, Edge way,
               Edges& edges) {
  using Outcome = state::WorkloadState::Outcome;
  const auto job = scene.view().Get<model::Workload>(ns, name, Kind::kJob);
  if (job && job->outcome == Outcome::kComplete) return;
  Link root{"Job", ns, name};
  way.next = {Kubectl(ns, {"describe", "job/" + name})};
  if (job.absent()) {
    const auto near = NearMiss(name, scene.view().List<model::Workload>(ns, Kind::kJob).Names());
    root.cause = kJobMissing;
    root.message = fmt::format("Job {} does not exist{}.", name, NearMissText(near));
    way.fix = near ? fmt::format("Change {} to {} where the container names it.", name, *near)
                   : fmt::format(
                         "Create Job {}. If it ran and was deleted, by ttlSecondsAfterFinished or a Helm "
                         "hook's policy, keep it.",
                         name);
    way.next = {Kubectl(ns, {"get", "jobs"})};
  } else if (job && job->outcome == Outcome::kFailed) {
    root.cause = kJobFailed;
    root.message = fmt::format("Job {} has failed: {}.", name, job->failure);
    way.fix = fmt::format(
        "Mend what the log of Job {} shows. A failed Job never runs again, so delete it and create it anew.",
        name);
    way.next.insert(way.next.begin(), Kubectl(ns, {"logs", "job/" + name, "--all-containers"}));
  } else if (job && job->suspended) {
    root.cause = kJobSuspended;
    root.message = fmt::format("Job {} is suspended.", name);
    way.fix = fmt::format("Resume Job {}, or see why its queue has not admitted it.", name);
  } else {
    if (!job) edges.CannotSee(Kind::kJob, ns);
    return LeadTo(StallsOf(scene, ns, {"Job", name}), from, way, edges);
  }
  way.links.push_back(std::move(root));
  edges.list.push_back(std::move(way));
}

void FollowNamedWorkload(Scene& scene, const Stall& from, const std::string& ns, const WorkloadName& name,
                         bool passes_at_zero, Edge way, Edges& edges) {
  const auto kind = model::ParseWorkloadKind(name.kind);
  if (!kind) return;
  const auto workload = scene.view().Get<model::Workload>(ns, name.name, *kind);
  if (workload && workload->wanted == 0 && passes_at_zero) return;
  if (workload && workload->wanted == 0) return AddScaledToZero(ns, name, std::move(way), edges);
  if (!workload.absent()) return LeadTo(StallsOf(scene, ns, name), from, way, edges);
  const auto near = NearMiss(name.name, scene.view().List<model::Workload>(ns, *kind).Names());
  way.links.push_back({name.kind, ns, name.name, kWorkloadMissing,
                       fmt::format("{} {} does not exist{}.", name.kind, name.name, NearMissText(near))});
  way.fix = fmt::format("Create {} {}, or correct the name that the container uses.", name.kind, name.name);
  way.next = {Kubectl(ns, {"get", Info(*kind).plural})};
  edges.list.push_back(std::move(way));
}

void FollowLabels(Scene& scene, const Stall& from, const std::string& ns, const model::Selector& selector,
                  const Edge& way, Edges& edges) {
  std::vector<const Stall*> stalls;
  for (const auto* stall : scene.StallsIn(ns)) {
    if (selector.Matches(stall->footprint.labels)) stalls.push_back(stall);
  }
  if (!stalls.empty()) return LeadTo(stalls, from, way, edges);
  const KnownWorkload* idle = nullptr;
  for (const auto& workload : scene.WorkloadsIn(ns)) {
    if (!selector.Matches(workload.state->labels)) continue;
    if (workload.state->wanted > 0) return;
    if (idle == nullptr && IsIdle(scene.WorkloadsIn(ns), workload.name)) idle = &workload;
  }
  if (idle != nullptr) AddScaledToZero(ns, idle->name, way, edges);
}

}  // namespace

std::string KubectlName(const WorkloadName& workload) {
  return absl::AsciiStrToLower(workload.kind) + "/" + workload.name;
}

std::vector<const Stall*> StallsOf(Scene& scene, const std::string& ns, const WorkloadName& workload) {
  std::vector<const Stall*> found;
  for (const auto* stall : scene.StallsIn(ns)) {
    if (stall->workload == workload || stall->footprint.owner == workload) found.push_back(stall);
  }
  return found;
}

bool IsIdle(std::span<const KnownWorkload> workloads, const WorkloadName& name) {
  return std::ranges::none_of(
      workloads, [&](const KnownWorkload& it) { return it.state->wanted > 0 && it.name == name; });
}

void AddScaledToZero(const std::string& ns, const WorkloadName& workload, Edge way, Edges& edges) {
  const bool daemons = workload.kind == "DaemonSet";
  way.links.push_back({workload.kind, ns, workload.name, kScaledToZero,
                       fmt::format("{} {} {}.", workload.kind, workload.name,
                                   daemons ? "selects no node" : "is scaled to zero")});
  way.fix = daemons
                ? fmt::format("Correct the nodeSelector or tolerations of DaemonSet {}.", workload.name)
                : fmt::format("Scale {} {} up again, unless an autoscaler or an operator owns its replicas.",
                              workload.kind, workload.name);
  way.next = {Kubectl(ns, {"describe", KubectlName(workload)})};
  if (!daemons) way.next.push_back(Kubectl(ns, {"scale", KubectlName(workload), "--replicas=1"}));
  edges.list.push_back(std::move(way));
}

void FollowWorkloadWait(Scene& scene, const Stall& from, const waits::Wait& wait, Edges& edges) {
  const auto& ns = wait.ns.empty() ? from.ns : wait.ns;
  const Edge way{.called = wait.called};
  if (wait.kind == waits::Wait::Kind::kJob) return FollowJob(scene, from, ns, wait.name, way, edges);
  if (wait.kind == waits::Wait::Kind::kWorkload) {
    const auto slash = wait.name.find('/');
    return FollowNamedWorkload(scene, from, ns, {wait.name.substr(0, slash), wait.name.substr(slash + 1)},
                               wait.passes_at_zero, way, edges);
  }
  std::optional<model::Selector> selector;
  try {
    selector.emplace(wait.name);
  } catch (const Error&) {  // Then the wait is the container's own fault.
    return;
  }
  FollowLabels(scene, from, ns, *selector, way, edges);
}

}  // namespace podstall::roots
