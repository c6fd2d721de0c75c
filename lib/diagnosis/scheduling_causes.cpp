#include "base/text.h"
#include "diagnosis/autoscaler.h"
#include "diagnosis/causes.h"
#include "diagnosis/patterns.h"
#include "sizing/overhead.h"

namespace podstall::diagnosis {
namespace {

void AddInitOverhead(const model::PodSpec& spec, std::string_view message, Finding& finding) {
  const auto overhead = sizing::InitOverhead(spec);
  std::vector<std::string> amounts;
  if (overhead.cpu_millis > 0 && Contains(message, "Insufficient cpu")) {
    amounts.push_back(sizing::FormatCpu(overhead.cpu_millis) + " of CPU");
  }
  if (overhead.memory_bytes > 0 && Contains(message, "Insufficient memory")) {
    amounts.push_back(sizing::FormatMemory(overhead.memory_bytes) + " of memory");
  }
  if (!amounts.empty())
    finding.message += fmt::format("; init containers add {} to its request", Join(amounts, " and "));
}

Finding VerdictCause(const SchedulerVerdict& verdict) {
  const auto summary = Gist(verdict.summary);
  // With one reason, the count says it all.
  const bool several = verdict.nodes > 0 && Contains(summary, ", ") && !IsGeneral(verdict.match.cause);
  return several
             ? Found(verdict.match.cause, verdict.match.subject,
                     "No node fits the Pod, and what stops the closest is \"{}\" ({})", verdict.reason,
                     summary)
             : Found(verdict.match.cause, verdict.match.subject, "The Pod cannot be scheduled: {}", summary);
}

// Before Kubernetes 1.30 the scheduler gives up at the name of a node that does not exist. It does not say
// whether the Pod's affinity has the name or a volume's.
std::optional<Finding> MissingNodeCause(const model::Pod& pod, const SchedulerVerdict& verdict) {
  constexpr std::string_view kStart = "nodeinfo not found for node name \"";
  if (!IsGeneral(verdict.match.cause) || !verdict.reason.starts_with(kStart)) return std::nullopt;
  const auto node =
      verdict.reason.substr(kStart.size(), verdict.reason.find('"', kStart.size()) - kStart.size());
  if (const auto named = state::NamedNodes(pod.spec); std::ranges::count(named, node) > 0) {
    return Found(Cause::kNodeAffinityMismatch, "",
                 "The Pod's required node affinity asks for node {}, which does not exist", Gist(node));
  }
  if (pod.Claims().empty()) return std::nullopt;
  return Found(Cause::kVolumeNodeConflict, "", "A volume of the Pod is tied to node {}, which does not exist",
               Gist(node));
}

// A node declares the features of its kubelet, and the scheduler works out those that a spec needs.
std::string FeatureText(const model::PodSpec& spec) {
  const auto restarts_all = [](const model::Container& container) {
    return std::ranges::count(container.restart_rules, "RestartAllContainers", &model::RestartRule::action) >
           0;
  };
  const bool known = std::ranges::any_of(spec.init_containers, restarts_all) ||
                     std::ranges::any_of(spec.containers, restarts_all);
  return fmt::format("; its spec needs a feature that those kubelets do not declare{}",
                     known ? ", such as RestartAllContainers" : "");
}

std::string_view GroupOf(const model::Pod& pod) {
  return pod.spec.group.empty() ? model::Get(pod.meta.labels, "scheduling.x-k8s.io/pod-group")
                                : pod.spec.group;
}

Finding RefusalCause(const PodInput& c, std::string_view message, const Patterns& patterns) {
  const auto verdict = ReadSchedulerMessage(message, patterns);
  auto finding = VerdictCause(verdict);
  if (auto missing = MissingNodeCause(c.pod, verdict)) {
    finding = *std::move(missing);
  } else if (finding.cause == Cause::kInsufficientResources) {
    AddShortfall(c, verdict, finding);
  } else if (DependsOnAllNodes(c.pod) &&
             (finding.cause == Cause::kUntoleratedTaint || finding.cause == Cause::kNoUsableNodes ||
              finding.cause == Cause::kNodeAffinityMismatch)) {
    ReadNodes(c, verdict, finding);
  }
  if (finding.holder == Holder::kStorage) NameClaim(c, finding);
  AddInitOverhead(c.pod.spec, message, finding);
  if (Contains(verdict.reason, "Pod's required features")) {
    finding.message += FeatureText(c.pod.spec);
    finding.special = SpecialCase::kNodeFeatures;
  }
  if (Contains(verdict.reason, "device binding")) finding.special = SpecialCase::kDeviceBinding;
  if (const auto group = GroupOf(c.pod); !group.empty())
    finding.message += fmt::format("; it is scheduled together with the rest of PodGroup {}", group);
  if (!c.pod.status.nominated_node.empty()) {
    finding.message += fmt::format("; it waits for room on node {}", c.pod.status.nominated_node);
  }
  return finding;
}

// The scheduler has picked a node and waits for a device there. It writes no condition meanwhile.
std::optional<Finding> DeviceBindingCause(const PodInput& c, const model::Condition* scheduled) {
  const auto* newest = c.evidence.Newest({FactKind::kUnschedulable, FactKind::kDeviceBinding});
  if (newest == nullptr || newest->kind != FactKind::kDeviceBinding) return std::nullopt;
  // A refusal clears the nominated node. A device's earlier error says more than the next wait.
  if (scheduled != nullptr &&
      (c.pod.status.nominated_node.empty() || Contains(scheduled->message, "DynamicResources")))
    return std::nullopt;
  auto finding =
      Found(Cause::kDeviceClaimPending, "",
            "The Pod has been given a device that its driver has not made ready: {}", Gist(newest->text));
  finding.special = SpecialCase::kDeviceBinding;
  return Citing(newest, std::move(finding));
}

// The scheduler keeps a Pod out of its queue, and says nothing, until its ResourceClaims and its group exist.
std::optional<Finding> NotQueuedCause(const PodInput& c) {
  const auto& spec = c.pod.spec;
  if (const auto* failed = c.evidence.Newest({FactKind::kDeviceClaimFailed})) {
    return Citing(failed, Found(Cause::kDeviceClaimPending, "",
                                "A ResourceClaim of the Pod cannot be created: {}", Gist(failed->text)));
  }
  if (!OneOf(spec.scheduler, {"", "default-scheduler"})) return std::nullopt;
  if (!spec.group.empty()) {
    return Tentative(Found(
        Cause::kUnschedulable, spec.group,
        "The scheduler has not tried the Pod, and will not until PodGroup {} exists and has enough Pods",
        spec.group));
  }
  auto claims = spec.device_claims;
  std::erase(claims, "");
  if (claims.empty()) return std::nullopt;
  return Tentative(
      Found(Cause::kDeviceClaimPending, claims.front(),
            "The scheduler has not tried the Pod, and will not while ResourceClaim {} is missing",
            Join(claims, " or ")));
}

Finding SchedulerCause(const PodInput& c, const Patterns& patterns) {
  const auto& spec = c.pod.spec;
  // The condition is current, while the text of an Event series is that of its first occurrence.
  const auto* scheduled = model::Find(c.pod.status.conditions, model::kScheduled);
  if (auto binding = DeviceBindingCause(c, scheduled)) return *std::move(binding);
  if (scheduled != nullptr && !scheduled->IsTrue() && scheduled->reason != "SchedulingGated" &&
      !scheduled->message.empty()) {
    auto finding = RefusalCause(c, scheduled->message, patterns);
    finding.evidence.insert(finding.evidence.begin(),
                            fmt::format("Condition PodScheduled={} {}: {}", scheduled->status,
                                        scheduled->reason, scheduled->message));
    return finding;
  }
  if (const auto* attempt = c.evidence.Newest({FactKind::kUnschedulable}))
    return Citing(attempt, RefusalCause(c, attempt->text, patterns));
  // Having picked a node, the scheduler waits in silence for a volume to be provisioned there.
  if (auto unbound = UnboundClaimCause(c)) return *std::move(unbound);
  if (scheduled != nullptr && scheduled->reason == "Unschedulable") {
    return Tentative(
        Found(Cause::kUnschedulable, "", "The Pod cannot be scheduled, and the scheduler gives no reason"));
  }
  if (auto held = NotQueuedCause(c)) return *std::move(held);
  const std::string scheduler = spec.scheduler.empty() ? "default-scheduler" : spec.scheduler;
  return Tentative(Found(Cause::kSchedulerSilent, scheduler,
                         "Scheduler {} has neither placed nor refused the Pod", scheduler));
}

}  // namespace

bool DependsOnAllNodes(const model::Pod& pod) {
  const auto* scheduled = model::Find(pod.status.conditions, model::kScheduled);
  if (!pod.spec.node.empty() || scheduled == nullptr) return false;
  const auto says = [&](std::string_view phrase) { return Contains(scheduled->message, phrase); };
  return says("Insufficient ") || says("taint") || says("were unschedulable") ||
         says("node affinity/selector") || says("NodeAffinity");
}

Finding UnschedulableCause(std::string_view message, const Patterns& patterns) {
  return VerdictCause(ReadSchedulerMessage(message, patterns));
}

Finding SchedulingCause(const PodInput& c, const Patterns& patterns) {
  const auto& spec = c.pod.spec;
  if (const auto& gates = spec.scheduling_gates; !gates.empty()) {
    return Found(Cause::kSchedulingGated, gates.front(), "The Pod is held by scheduling gate{} {}",
                 gates.size() > 1 ? "s" : "", Join(gates, ", "));
  }
  auto finding = SchedulerCause(c, patterns);
  AddAutoscaler(c, finding);
  return finding;
}

}  // namespace podstall::diagnosis
