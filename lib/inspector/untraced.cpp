#include "inspector/untraced.h"

#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "base/text.h"

namespace podstall::inspector {
namespace {

constexpr size_t kMostUntracedNamed = 3;
constexpr size_t kSuggestions = 3;

// The owner at which the way up from `pod` ends unread, if the target may lie beyond it.
std::optional<std::string> DeadEnd(const model::Pod& pod, const model::Owners& owners, const Target& target) {
  const bool custom = !model::ParseWorkloadKind(target.kind);
  for (const auto* owner : owners.Above(pod.meta.ns, pod.meta.owners)) {
    const bool known = owners.Find(pod.meta.ns, owner->kind, owner->name) != nullptr;
    if (known || owner->kind == "Node" || target.IsOfKind(owner->kind)) continue;
    const bool its_job =
        target.kind == "CronJob" && owner->kind == "Job" && owner->name.starts_with(target.name + "-");
    if (custom || its_job) return "belongs to " + Target{owner->kind, owner->name}.Text();
  }
  // Some operators tie their Pods to them by a label alone.
  const bool labelled =
      custom && pod.meta.owners.empty() &&
      std::ranges::count(pod.meta.labels, target.name, &model::StringMap::value_type::second) > 0;
  return labelled ? std::optional<std::string>("has no owner") : std::nullopt;
}

// Why nothing can be said of a target to which no Pod leads, unless it truly has none.
std::string WhyNoPods(const model::Snapshot& snapshot, const Target& target, const ScopeFilter& filter) {
  if (!model::ParseWorkloadKind(target.kind))
    return "no Pod leads to it, and podstall does not read its kind";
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

std::string Untraced(const model::Snapshot& snapshot, const model::Owners& owners, const Scope& scope) {
  if (!scope.target || scope.target->IsPod()) return "";
  const Scope around{scope.ns, scope.selector};
  const ScopeFilter own(owners, scope), nearby(owners, around);
  // A target that is not named with its namespace is in that of whatever leads to it.
  std::set<std::string> homes;
  bool has_pods = false;
  for (const auto& workload : snapshot.workloads) {
    if (own.Takes(workload)) homes.insert(workload.meta.ns);
  }
  std::vector<std::pair<std::string, std::string>> doubts;  // Each with its namespace.
  snapshot.pods.ForEach([&](const model::Pod& pod) {
    if (own.Takes(pod)) {
      has_pods = true;
      homes.insert(pod.meta.ns);
    } else if (nearby.Takes(pod) && !pod.IsReady() && pod.status.phase != "Succeeded") {
      if (const auto end = DeadEnd(pod, owners, *scope.target))
        doubts.emplace_back(pod.meta.ns, fmt::format("Pod {} is not Ready and {}", pod.meta.name, *end));
    }
  });
  std::vector<std::string> reasons;
  for (auto& [ns, doubt] : doubts) {
    if (homes.empty() || homes.contains(ns)) reasons.push_back(std::move(doubt));
  }
  const auto target = scope.target->Text();
  if (reasons.empty()) {
    const auto why = has_pods || homes.empty() ? "" : WhyNoPods(snapshot, *scope.target, own);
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

void RequireTarget(const model::Snapshot& snapshot, const model::Owners& owners, const Scope& scope,
                   std::string_view without_name) {
  const auto& target = *scope.target;
  const ScopeFilter filter(owners, scope);
  if (std::ranges::any_of(snapshot.workloads, [&](const auto& workload) { return filter.Takes(workload); }))
    return;
  if (const auto untraced = Untraced(snapshot, owners, scope); !untraced.empty()) throw Error(untraced);

  std::set<std::string> similar;
  snapshot.pods.ForEach([&](const model::Pod& pod) {
    const auto workload = owners.TopOf(pod.meta);
    const auto where = pod.meta.ns == scope.ns || scope.ns.empty() ? "" : " -n " + pod.meta.ns;
    if (workload.name == target.name || pod.meta.name.starts_with(target.name))
      similar.insert(Target{workload.kind, workload.name}.Text() + Printable(where));
  });
  std::vector<std::string> hints(similar.begin(), similar.end());
  hints.resize(std::min(hints.size(), kSuggestions));

  const bool known = target.IsPod() || model::ParseWorkloadKind(target.kind);
  auto text =
      known ? fmt::format("{} not found", target.Text()) : fmt::format("no Pod belongs to {}", target.Text());
  if (!scope.ns.empty()) text += fmt::format(" in namespace {}", Printable(scope.ns));
  if (!hints.empty()) throw Error(fmt::format("{}; did you mean {}?", text, Join(hints, " or ")));
  if (!known) text += "; the usual kinds are pod, deployment, statefulset, daemonset, job and cronjob";
  if (known) text += fmt::format("; without a name, {} (-A: in every namespace)", without_name);
  throw Error(text);
}

}  // namespace podstall::inspector
