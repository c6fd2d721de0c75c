#include "base/text.h"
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

// "2 are down, starting or ill and 1 is cordoned"
std::string UnusableText(const state::NodeMatchCounts& counts) {
  std::vector<std::string> parts;
  for (const auto& [nodes, state] :
       {std::pair{counts.unhealthy, "down, starting or ill"}, std::pair{counts.cordoned, "cordoned"}}) {
    if (nodes > 0) parts.push_back(fmt::format("{} {} {}", nodes, nodes == 1 ? "is" : "are", state));
  }
  return Join(parts, " and ");
}

Finding NoNodeSelected(const model::PodSpec& spec, std::string_view summary) {
  std::vector<std::string> labels;
  for (const auto& [key, value] : spec.node_selector) labels.push_back(fmt::format("{}={}", key, value));
  std::ranges::sort(labels);
  std::vector<std::string> parts;
  if (!labels.empty()) parts.push_back("nodeSelector " + Gist(Join(labels, ",")));
  if (!spec.node_terms.empty()) parts.emplace_back("required node affinity");
  return Found(Cause::kNodeAffinityMismatch, "", "No node matches the Pod's {}: {}", Join(parts, " and "),
               summary);
}

// Where no node got past the taints and labels, says what stops those that the Pod selects.
void ReadNodes(const PodInput& c, const state::NodeMatchCounts& counts, const SchedulerVerdict& verdict,
               Finding& finding) {
  // The Pod's spec does not show what a volume, another plugin or the scheduler's profile rules out.
  if (Contains(verdict.summary, "didn't satisfy plugin") || Contains(verdict.summary, "scheduler-enforced"))
    return;
  if (counts.open > 0 || counts.known < verdict.all_nodes) {
    finding.tentative = true;  // The nodes have changed since the scheduler wrote, or not all were saved.
    return;
  }
  const auto summary = Gist(verdict.summary);
  const int unusable = counts.unhealthy + counts.cordoned;
  // Many a cluster has one broken node left over, so that alone does not outweigh a missing toleration.
  const int enough = counts.dedicated > 0 && finding.cause != Cause::kNoUsableNodes ? 2 : 1;
  if (counts.Selected() == 0) {
    finding = NoNodeSelected(c.pod.spec, summary);
  } else if (unusable >= enough) {
    finding = Found(Cause::kNoUsableNodes, "", "Of the nodes that could take the Pod, {}: {}",
                    UnusableText(counts), summary);
  } else {
    const auto& [key, effect, value] = counts.taint;
    finding =
        Found(Cause::kUntoleratedTaint, key,
              "The Pod does not tolerate taint {}{}{}:{}, which is on {} of the nodes that it selects{}: {}",
              key, value.empty() ? "" : "=", value, effect, counts.tainted,
              unusable > 0 ? "; of the others, " + UnusableText(counts) : "", summary);
  }
}

Finding RefusalCause(const PodInput& c, std::string_view message, const Patterns& patterns) {
  const auto verdict = ReadSchedulerMessage(message, patterns);
  auto finding = VerdictCause(verdict);
  if (DependsOnAllNodes(c.pod) &&
      (finding.cause == Cause::kUntoleratedTaint || finding.cause == Cause::kNoUsableNodes ||
       finding.cause == Cause::kNodeAffinityMismatch)) {
    if (const auto counts = c.view.CountNodes(c.pod.spec)) ReadNodes(c, *counts, verdict, finding);
  }
  if (finding.holder == Holder::kStorage) NameClaim(c, finding);
  AddInitOverhead(c.pod.spec, message, finding);
  if (!c.pod.status.nominated_node.empty()) {
    finding.message += fmt::format("; it waits for room on node {}", c.pod.status.nominated_node);
  }
  const auto* autoscaler = c.evidence.Newest({FactKind::kScaleUp, FactKind::kNoScaleUp});
  if (autoscaler != nullptr && autoscaler->kind == FactKind::kScaleUp)
    finding.message += "; an autoscaler is adding a node";
  return Citing(autoscaler, std::move(finding));
}

}  // namespace

bool DependsOnAllNodes(const model::Pod& pod) {
  const auto* scheduled = model::Find(pod.status.conditions, model::kScheduled);
  if (!pod.spec.node.empty() || scheduled == nullptr) return false;
  const auto says = [&](std::string_view phrase) { return Contains(scheduled->message, phrase); };
  // A node that is short of something has passed these filters.
  return !says("Insufficient ") &&
         (says("taint") || says("were unschedulable") || says("node affinity/selector"));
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
  // The condition is current, while the text of an Event series is that of its first occurrence.
  const auto* scheduled = model::Find(c.pod.status.conditions, model::kScheduled);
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
  const std::string scheduler = spec.scheduler.empty() ? "default-scheduler" : spec.scheduler;
  return Tentative(Found(Cause::kSchedulerSilent, scheduler,
                         "Scheduler {} has neither placed nor refused the Pod", scheduler));
}

}  // namespace podstall::diagnosis
