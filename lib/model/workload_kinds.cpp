#include "model/workload_kinds.h"

namespace podstall::model {
namespace {

constexpr auto kWorkloadKinds = std::to_array<WorkloadKind>({
    {.kind = Kind::kDeployment,
     .child = Kind::kReplicaSet,
     .revisions_in = Kind::kReplicaSet,
     .hash_label = "pod-template-hash",
     .number_annotation = kRevisionAnnotation,
     .rollout_status = DeploymentStatus,
     .surges = true,
     .tells_refusals = true},
    {.kind = Kind::kReplicaSet, .tells_refusals = true},
    {.kind = Kind::kStatefulSet,
     .revisions_in = Kind::kControllerRevision,
     .hash_label = "controller-revision-hash",
     .rollout_status = StatefulSetStatus,
     .ordinals = true},
    {.kind = Kind::kDaemonSet,
     .revisions_in = Kind::kControllerRevision,
     .hash_label = "controller-revision-hash",
     .generation_label = "pod-template-generation",
     .generation_annotation = kTemplateGenerationAnnotation,
     .rollout_status = DaemonSetStatus,
     .per_node = true,
     .surges = true},
    {.kind = Kind::kJob, .rollout_status = JobStatus, .runs_to_completion = true},
    {.kind = Kind::kCronJob,
     .child = Kind::kJob,
     .pod_spec_path = "spec.jobTemplate.spec.template.spec",
     .pod_selector = "job-name",
     .runs_to_completion = true},
});
static_assert(std::ranges::all_of(kKinds,
                                  [](const KindInfo& info) {
                                    return std::ranges::count(kWorkloadKinds, info.kind,
                                                              &WorkloadKind::kind) ==
                                           (IsWorkload(info.kind) ? 1 : 0);
                                  }),
              "Each kind of workload in kKinds needs one row here.");

constexpr WorkloadKind kNoTraits;

}  // namespace

std::span<const WorkloadKind> WorkloadKinds() { return kWorkloadKinds; }

std::vector<Kind> ServingKinds() {
  std::vector<Kind> kinds;
  for (const auto& row : kWorkloadKinds) {
    if (!row.runs_to_completion) kinds.insert(row.ordinals ? kinds.begin() : kinds.end(), row.kind);
  }
  std::ranges::stable_sort(kinds, {}, IsChildKind);
  return kinds;
}

const WorkloadKind& TraitsOf(Kind kind) {
  const auto* row = std::ranges::find(kWorkloadKinds, kind, &WorkloadKind::kind);
  return row == kWorkloadKinds.end() ? kNoTraits : *row;
}

const WorkloadKind& TraitsOf(std::string_view kind) {
  const auto* row = std::ranges::find(kWorkloadKinds, kind, [](const auto& each) { return Name(each.kind); });
  return row == kWorkloadKinds.end() ? kNoTraits : *row;
}

bool IsChildKind(Kind kind) {
  return std::ranges::any_of(kWorkloadKinds, [&](const WorkloadKind& row) { return row.child == kind; });
}

std::string_view PodSpecPath(std::string_view kind) {
  return kind == "Pod" ? "spec" : TraitsOf(kind).pod_spec_path;
}

const Owner* WorkloadAbove(const Workload& owner) {
  return IsChildKind(owner.kind) ? owner.meta.Controller() : nullptr;
}

WorkloadName ApparentWorkload(const Meta& pod) {
  const auto* owner = pod.Controller();
  if (owner == nullptr || owner->kind == "Node") return {"Pod", pod.name};
  for (const auto& row : kWorkloadKinds) {
    if (!row.HasReplicaSets() || owner->kind != Name(*row.child)) continue;
    const auto suffix = std::string("-").append(Get(pod.labels, row.hash_label));
    if (suffix.size() > 1 && owner->name.size() > suffix.size() && owner->name.ends_with(suffix))
      return {std::string(Name(row.kind)), owner->name.substr(0, owner->name.size() - suffix.size())};
  }
  return {owner->kind, owner->name};
}

}  // namespace podstall::model
