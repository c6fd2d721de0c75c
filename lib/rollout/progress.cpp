#include <fmt/core.h>

#include "base/mask.h"
#include "report/explanation.h"
#include "rollout/verdict.h"

namespace podstall::rollout {
namespace {

using model::Kind;
using model::Workload;
using State = Progress::State;

std::string Pods(int32_t count, std::string_view noun = "Pod") {
  return report::Counted(static_cast<size_t>(std::max(count, 0)), noun);
}

std::string Explained(const model::Condition& condition) {
  return condition.message.empty() ? condition.reason : condition.reason + ": " + Masked(condition.message);
}

Progress Updating(const Workload& workload, int32_t wanted) {
  auto text = fmt::format("{} of {} updated", workload.updated, Pods(wanted));
  if (workload.paused) text += "; it is paused until `kubectl rollout resume`";
  if (workload.update_strategy == "OnDelete") text += "; with strategy OnDelete, old Pods stay until deleted";
  return {State::kUnderWay, text};
}

Progress RolledOut(const Workload& workload) {
  return {State::kDone, fmt::format("rolled out, {} ready", Pods(workload.ready))};
}

Progress OfDeployment(const Workload& deployment) {
  const auto* progressing = Find(deployment.conditions, "Progressing");
  if (progressing != nullptr && progressing->reason == "ProgressDeadlineExceeded") {
    return {State::kFailed, Explained(*progressing)};
  }
  if (deployment.updated < deployment.wanted) {
    auto progress = Updating(deployment, deployment.wanted);
    if (progressing != nullptr && progressing->status == "False")
      progress.text += "; " + Explained(*progressing);
    return progress;
  }
  if (deployment.current > deployment.updated) {
    return {State::kUnderWay, Pods(deployment.current - deployment.updated, "old Pod") + " not yet replaced"};
  }
  if (deployment.available < deployment.updated) {
    return {State::kUnderWay,
            fmt::format("{} of {} available", deployment.available, Pods(deployment.updated, "updated Pod"))};
  }
  return RolledOut(deployment);
}

Progress OfStatefulSet(const Workload& set) {
  if (const auto wanted = set.wanted - set.partition; set.updated < wanted) return Updating(set, wanted);
  if (set.ready < set.wanted) {
    return {State::kUnderWay, fmt::format("{} of {} ready", set.ready, Pods(set.wanted))};
  }
  if (set.partition <= 0) return RolledOut(set);
  return {State::kDone,
          fmt::format("rolled out down to partition {}, {} updated", set.partition, Pods(set.updated))};
}

Progress OfDaemonSet(const Workload& set) {
  if (set.updated < set.wanted) return Updating(set, set.wanted);
  if (set.available < set.wanted) {
    return {State::kUnderWay,
            fmt::format("{} of {} available", set.available, Pods(set.wanted, "updated Pod"))};
  }
  if (set.wanted == 0)
    return {State::kDone, "rolled out, but to no node: none fits its selector and tolerations"};
  return RolledOut(set);
}

Progress OfJob(const Workload& job) {
  // FailureTarget is the verdict; Failed follows once the last Pod has stopped.
  for (const auto* type : {"Failed", "FailureTarget"}) {
    if (IsTrue(job.conditions, type)) return {State::kFailed, Explained(*Find(job.conditions, type))};
  }
  if (IsTrue(job.conditions, "Complete")) {
    return {State::kDone, fmt::format("complete, {} succeeded", Pods(job.succeeded))};
  }
  if (job.paused) return {State::kUnderWay, "it is suspended until spec.suspend is false"};
  auto text = fmt::format("{} of {} succeeded", job.succeeded, Pods(job.completions.value_or(job.wanted)));
  if (job.failed > 0) text += fmt::format(", {} failed", job.failed);
  return {State::kUnderWay, text};
}

}  // namespace

bool IsObserved(const Workload& workload) {
  return workload.kind == Kind::kJob ||
         (workload.observed_generation > 0 && workload.observed_generation >= workload.meta.generation);
}

Progress ProgressOf(const Workload& workload) {
  if (!IsObserved(workload)) return {State::kUnderWay, "its controller has not yet seen the newest spec"};
  if (workload.kind == Kind::kDeployment) return OfDeployment(workload);
  if (workload.kind == Kind::kStatefulSet) return OfStatefulSet(workload);
  return workload.kind == Kind::kDaemonSet ? OfDaemonSet(workload) : OfJob(workload);
}

Progress ProgressOf(const model::Pod& pod) {
  if (pod.status.phase == "Succeeded") return {State::kDone, "completed"};
  if (pod.status.phase == "Failed") {
    return {State::kFailed, pod.status.reason.empty() ? StatusText(pod) : pod.status.reason};
  }
  if (pod.meta.deleted) return {State::kUnderWay, "being deleted"};
  return pod.IsReady() ? Progress{State::kDone, "ready"} : Progress{State::kUnderWay, "not ready"};
}

}  // namespace podstall::rollout
