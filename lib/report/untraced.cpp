#include "report/untraced.h"

#include <fmt/core.h>

#include "base/text.h"
#include "report/scope_filter.h"

namespace podstall::report {
namespace {

constexpr size_t kMostUntracedNamed = 3;

// The owner at which the way up from `pod` ends unread, if the target may lie beyond it.
std::optional<std::string> DeadEnd(const model::Pod& pod, const model::Snapshot& snapshot,
                                   const snapshot::Target& target) {
  const bool custom = !model::ParseWorkloadKind(target.kind);
  for (const auto& [owner, known] : snapshot::OwnersAbove(pod.meta, snapshot.workloads)) {
    if (known || owner->kind == "Node" || target.IsOfKind(owner->kind)) continue;
    const bool its_job =
        target.kind == "CronJob" && owner->kind == "Job" && owner->name.starts_with(target.name + "-");
    if (custom || its_job) return "belongs to " + snapshot::Target{owner->kind, owner->name}.Text();
  }
  // Some operators tie their Pods to them by a label alone.
  const bool labelled =
      custom && pod.meta.owners.empty() &&
      std::ranges::count(pod.meta.labels, target.name, &model::StringMap::value_type::second) > 0;
  return labelled ? std::optional<std::string>("has no owner") : std::nullopt;
}

// Why nothing can be said of a target to which no Pod leads, unless it truly has none.
std::string WhyNoPods(const model::Snapshot& snapshot, const snapshot::Scope& scope) {
  const auto& target = *scope.target;
  if (!model::ParseWorkloadKind(target.kind))
    return "no Pod leads to it, and podstall does not read its kind";
  const ScopeFilter filter(snapshot, scope);
  for (const auto& workload : snapshot.workloads) {
    if (Name(workload.kind) != target.kind || !filter.Takes(workload)) continue;
    if (workload.current > 0) return "its status counts Pods, but none of them was found";
    const auto is_job = [](const model::Workload& it) { return it.kind == model::Kind::kJob; };
    if (workload.last_scheduled && !snapshot.HasAll(model::Kind::kJob, workload.meta.ns) &&
        std::ranges::none_of(snapshot.workloads, is_job))
      return "it has run, but Jobs cannot be seen";
  }
  return "";
}

}  // namespace

std::string Untraced(const model::Snapshot& snapshot, const snapshot::Scope& scope) {
  if (!scope.target || scope.target->IsPod()) return "";
  const snapshot::Scope around{scope.ns, scope.selector};
  const ScopeFilter own(snapshot, scope), nearby(snapshot, around);
  // A target that is not named with its namespace is in that of whatever leads to it.
  std::set<std::string> homes;
  bool has_pods = false;
  for (const auto& workload : snapshot.workloads) {
    if (own.Takes(workload)) homes.insert(workload.meta.ns);
  }
  std::vector<std::pair<std::string, std::string>> doubts;  // Each with its namespace.
  snapshot.ForEachPod([&](const model::Pod& pod) {
    if (own.Takes(pod)) {
      has_pods = true;
      homes.insert(pod.meta.ns);
    } else if (nearby.Takes(pod) && !pod.IsReady() && pod.status.phase != "Succeeded") {
      if (const auto end = DeadEnd(pod, snapshot, *scope.target))
        doubts.emplace_back(pod.meta.ns, fmt::format("Pod {} is not Ready and {}", pod.meta.name, *end));
    }
  });
  std::vector<std::string> reasons;
  for (auto& [ns, doubt] : doubts) {
    if (homes.empty() || homes.contains(ns)) reasons.push_back(std::move(doubt));
  }
  const auto target = scope.target->Text();
  if (reasons.empty()) {
    const auto why = has_pods || homes.empty() ? "" : WhyNoPods(snapshot, scope);
    return why.empty() ? "" : fmt::format("Could not trace the Pods of {}: {}.", target, why);
  }
  if (const size_t count = reasons.size(); count > kMostUntracedNamed) {
    reasons.resize(kMostUntracedNamed);
    reasons.push_back(fmt::format("and {} more are alike", count - kMostUntracedNamed));
  }
  return Printable(
      fmt::format("Could not trace all Pods of {}, because an owner on the way cannot be read: {}. Explain "
                  "that Pod, or the "
                  "whole namespace.",
                  target, Join(reasons, "; ")));
}

}  // namespace podstall::report
