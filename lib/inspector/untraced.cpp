#include "inspector/untraced.h"

#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "base/near_miss.h"
#include "base/text.h"
#include "inspector/target.h"

namespace podstall::inspector {
namespace {

constexpr size_t kMostUntracedNamed = 3;
constexpr size_t kSuggestions = 3;

// The owner at which the way up from `pod` ends unread, if the target may lie beyond it.
std::optional<std::string> DeadEnd(const model::Pod& pod, const model::Snapshot& snapshot,
                                   const model::Owners& owners, const Target& target) {
  const auto& ns = pod.meta.ns;
  for (const auto* owner : owners.Above(ns, pod.meta.owners)) {
    const auto group = model::ApiGroup(owner->api_version);
    const auto kind = model::FindCustomKind(group, owner->kind);
    const bool known = owners.Find(ns, owner->kind, owner->name) != nullptr ||
                       owners.FindResource(ns, *owner) != nullptr || (kind && snapshot.HasAll(*kind, ns));
    if (known || owner->kind == "Node" || target.IsOfKind(owner->kind)) continue;
    const bool named_alike = owner->name.starts_with(target.name + "-");
    const bool may_lead = target.IsPodOrWorkload()
                              ? target.kind == "CronJob" && owner->kind == "Job" && named_alike
                              : !target.resolved || named_alike || Info(*target.resolved).group == group;
    if (may_lead) return "belongs to " + Target::Of(*owner).Text();
  }
  return std::nullopt;
}

// Why nothing can be said of a target to which no Pod leads, unless it truly has none.
std::string WhyNoPods(const model::Snapshot& snapshot, const Target& target, const ScopeFilter& filter) {
  if (!target.IsPodOrWorkload()) return "no Pod leads to it, and it was not read itself";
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

bool IsHere(const model::Meta& meta, const Scope& scope) {
  return scope.ns.empty() || meta.ns.empty() || meta.ns == scope.ns;
}

// A question costs less than a wrong diagnosis, so one slip counts here even in a short name.
std::vector<std::string> NamesLike(const std::string& typed, const std::set<std::string>& names) {
  std::vector<std::string> like(names.begin(), names.end());
  if (const auto near = NearMiss(typed, like)) return {*near};
  std::erase_if(like, [&](const std::string& name) {
    return name == typed || typed.size() < 2 || EditDistance(typed, name) > 1;
  });
  return like;
}

}  // namespace

std::string Untraced(const model::Snapshot& snapshot, const model::Owners& owners, const Scope& scope) {
  if (!scope.target || scope.target->IsPod()) return "";
  if (const auto kind = scope.target->resolved; kind && !IsWorkload(*kind) && !IsCustom(*kind)) return "";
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
      if (const auto end = DeadEnd(pod, snapshot, owners, *scope.target))
        doubts.emplace_back(pod.meta.ns, fmt::format("Pod {} is not Ready and {}", pod.meta.name, *end));
    }
  });
  std::vector<std::string> reasons;
  for (auto& [ns, doubt] : doubts) {
    if (homes.empty() || homes.contains(ns)) reasons.push_back(std::move(doubt));
  }
  const auto target = scope.target->Text();
  if (reasons.empty()) {
    const auto why = has_pods || homes.empty() || !NamedObjects(snapshot, scope).empty()
                         ? ""
                         : WhyNoPods(snapshot, *scope.target, own);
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

std::string DidYouMean(const model::Snapshot& snapshot, const model::Owners& owners, const Scope& scope) {
  const auto& target = *scope.target;
  std::set<std::string> similar;
  std::map<std::string, std::set<std::string>> workloads;  // The names of each kind.
  std::set<std::string> of_its_kind;
  const auto offer = [&](std::string_view kind, const std::string& name, const model::Meta& meta) {
    if (IsHere(meta, scope) && target.IsOfKind(kind)) of_its_kind.insert(name);
  };
  const auto where = [&](const model::Meta& meta) {
    return IsHere(meta, scope) ? "" : " -n " + Printable(meta.ns);
  };
  snapshot.pods.ForEach([&](const model::Pod& pod) {
    const auto workload = owners.TopOf(pod.meta);
    if (workload.name == target.name || pod.meta.name.starts_with(target.name))
      similar.insert(Target{workload.kind, workload.name}.Text() + where(pod.meta));
    offer("Pod", pod.meta.name, pod.meta);
    offer(workload.kind, workload.name, pod.meta);
    if (IsHere(pod.meta, scope)) workloads[workload.kind].insert(workload.name);
  });
  for (const auto& workload : snapshot.workloads)
    offer(Name(workload.kind), workload.meta.name, workload.meta);
  for (const auto& node : snapshot.nodes) offer("Node", node.meta.name, node.meta);
  for (const auto& object : snapshot.others) {
    const auto& meta = MetaOf(object);
    offer(Name(KindOf(object)), meta.name, meta);
    if (meta.name == target.name && IsCustom(KindOf(object)))
      similar.insert(Target::Of({.kind = KindOf(object), .name = meta.name}).Text() + where(meta));
  }
  // A workload's name is a part of its Pods' names, which is no slip.
  if (similar.empty() || !target.IsPod()) {
    for (const auto& name : NamesLike(target.name, of_its_kind))
      similar.insert(Target{target.kind, name}.Text());
  }
  if (similar.empty() && target.IsPodOrWorkload()) {
    for (const auto& [kind, names] : workloads) {
      for (const auto& name : NamesLike(target.name, names)) similar.insert(Target{kind, name}.Text());
    }
  }
  std::vector<std::string> hints(similar.begin(), similar.end());
  hints.resize(std::min(hints.size(), kSuggestions));
  return hints.empty() ? "" : fmt::format("did you mean {}?", Join(hints, " or "));
}

void RequireTarget(const model::Snapshot& snapshot, const model::Owners& owners, const Scope& scope,
                   std::string_view without_name) {
  const auto& target = *scope.target;
  const ScopeFilter filter(owners, scope);
  if (std::ranges::any_of(snapshot.workloads, [&](const auto& workload) { return filter.Takes(workload); }))
    return;
  if (const auto untraced = Untraced(snapshot, owners, scope); !untraced.empty()) throw Error(untraced);

  const bool has_kind = std::ranges::any_of(snapshot.others, [&](const model::Object& object) {
    return IsHere(MetaOf(object), scope) && target.IsOfKind(Name(KindOf(object)));
  });
  const bool known = target.resolved || target.IsPodOrWorkload() || has_kind;
  auto text = known ? fmt::format("{} not found", target.Text())
                    : fmt::format("found no object of the kind \"{}\"", Printable(target.kind));
  if (!scope.ns.empty()) text += fmt::format(" in namespace {}", Printable(scope.ns));
  if (const auto question = DidYouMean(snapshot, owners, scope); !question.empty())
    throw Error(text + "; " + question);
  if (!known) text += "; the usual kinds are pod, deployment, statefulset, daemonset, job and cronjob";
  if (known) text += fmt::format("; without a name, {} (-A: in every namespace)", without_name);
  throw Error(text);
}

}  // namespace podstall::inspector
