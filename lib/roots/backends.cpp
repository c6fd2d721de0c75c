#include <absl/strings/ascii.h>

#include "base/near_miss.h"
#include "base/text.h"
#include "diagnosis/causes.h"
#include "model/workload_kinds.h"
#include "roots/edges.h"

namespace podstall::roots {
namespace {

using model::Kind;
using model::StringMap;
using model::WorkloadName;

// The one label in which `labels` just miss `selector`, as the Pods have it.
std::optional<std::string> NearLabel(const StringMap& selector, const StringMap& labels) {
  StringMap unmet = selector;
  std::erase_if(unmet, [&](const auto& label) { return std::ranges::count(labels, label) > 0; });
  if (unmet.size() != 1) return std::nullopt;
  const auto& [key, value] = unmet.front();
  for (const auto& [its_key, its_value] : labels) {
    const bool near =
        its_key == key ? NearMiss(value, std::array{its_value}).has_value()
                       : its_value == value && (!model::Has(labels, key) || EditDistance(key, its_key) <= 2);
    if (near) return fmt::format("{}={}", its_key, its_value);
  }
  return std::nullopt;
}

// The workload whose Pods the selector was likely meant for, and their label.
std::optional<std::pair<WorkloadName, std::string>> NearWorkload(RootInput& input,
                                                                 const model::Service& service) {
  std::vector<std::pair<WorkloadName, const StringMap*>> candidates;
  for (const auto* workload : input.WorkloadsNear(service.meta.ns, service.selector))
    candidates.emplace_back(workload->name, &workload->state->labels);
  for (const auto* occupant : input.OccupantsNear(service.meta.ns, service.selector))
    candidates.emplace_back(occupant->workload, &occupant->example->labels);
  std::optional<std::pair<WorkloadName, std::string>> found;
  for (const auto& [workload, labels] : candidates) {
    const auto label = NearLabel(service.selector, *labels);
    if (label && (!found || workload.name == service.meta.name)) found = {workload, *label};
  }
  return found;
}

void AddSelectsNothing(RootInput& input, const model::Service& service, Edge way, Edges& edges) {
  const auto& [ns, name] = std::tie(service.meta.ns, service.meta.name);
  for (const Kind kind : {Kind::kDeployment, Kind::kStatefulSet}) {  // One may be scaled to zero.
    if (input.view().Sync(kind, ns) < state::SyncStatus::kPartial) return edges.CannotSee(kind, ns);
  }
  if (!input.KnowsPods(ns)) return edges.CannotSee(Kind::kPod, ns);
  // Files that hold no workload at all were saved without them.
  if (!service.selector.empty() && !input.view().IsCurrent(Kind::kDeployment, ns) &&
      !input.view().IsCurrent(Kind::kStatefulSet, ns) && !NearWorkload(input, service))
    return edges.CannotSee(Kind::kDeployment, ns);
  way.links.pop_back();  // It only said that the Service has no ready Pod.
  if (service.selector.empty())
    return edges.list.push_back(Extended(std::move(way), "NoSelector", {"Service", ns, name}));
  const auto near = NearWorkload(input, service);
  edges.list.push_back(Extended(std::move(way), "SelectorMatchesNothing", {"Service", ns, name},
                                {{"selector", diagnosis::LabelsText(service.selector)},
                                 {"workload", near ? TitleOf(near->first) : ""},
                                 {"label", near ? near->second : ""}}));
}

// Returns false if no StatefulSet has Pods of this name.
bool FollowOnePod(RootInput& input, const Stall& from, const model::Service& service, const std::string& pod,
                  Edge way, Edges& edges) {
  const auto& ns = service.meta.ns;
  const auto dash = pod.rfind('-');
  const WorkloadName owner{"StatefulSet", pod.substr(0, dash)};
  auto stalls = service.selector.empty() ? input.StallsOf(ns, owner) : input.StallsWith(ns, service.selector);
  const auto named = std::ranges::find(stalls, pod, [](const Stall* stall) { return stall->footprint.pod; });
  if (named != stalls.end()) {
    LeadTo({named, 1}, from, way, edges);
    return true;
  }
  const auto ordinal = dash == std::string::npos ? std::nullopt : ParseNumber<int>(pod.substr(dash + 1));
  const auto set = input.view().Get<model::Workload>(ns, owner.name, Kind::kStatefulSet);
  if (!ordinal || (set && !HasAll(set->labels, service.selector))) return false;
  if (set && set->wanted == 0) {
    AddScaledToZero(ns, owner, std::move(way), edges);
  } else if (set && *ordinal >= set->first_ordinal + set->wanted) {
    const auto replicas = fmt::format("{} replica{}", set->wanted, set->wanted == 1 ? "" : "s");
    edges.list.push_back(Extended(std::move(way), "TooFewReplicas", {owner.kind, ns, owner.name},
                                  {{"replicas", replicas}, {"pod", pod}}));
  } else {  // A StatefulSet creates a Pod only when those before it are Ready.
    std::erase_if(stalls, [&](const Stall* stall) { return stall->workload != owner; });
    LeadTo(stalls, from, way, edges);
    return set || !stalls.empty();
  }
  return true;
}

}  // namespace

StringMap WithoutRoles(StringMap selector) {
  std::erase_if(selector, [](const auto& label) {
    const auto text = absl::AsciiStrToLower(label.first + "=" + label.second);
    return std::ranges::any_of(std::array{"role", "leader", "primary", "master", "active"},
                               [&](const char* word) { return Contains(text, word); }) &&
           !OneOf(label.first, {"app", "app.kubernetes.io/name", "app.kubernetes.io/instance",
                                "app.kubernetes.io/component"});
  });
  return selector;
}

void LeadTo(std::span<const Stall* const> stalls, const Stall& from, const Edge& way, Edges& edges) {
  constexpr size_t kMostBackends = 8;
  std::vector<const Stall*> chosen;
  for (const bool own : {false, true}) {
    for (const auto* stall : stalls) {
      if ((stall->ns == from.ns && stall->workload == from.workload) != own || chosen.size() == kMostBackends)
        continue;
      if (std::ranges::none_of(chosen, [&](const Stall* it) { return it->workload == stall->workload; }))
        chosen.push_back(stall);
    }
    if (!chosen.empty()) break;
  }
  for (const auto* stall : chosen) edges.list.emplace_back(way).to = stall;
}

void FollowBackends(RootInput& input, const Stall& from, const model::Service& service,
                    const state::EndpointsState& endpoints, const std::string& pod, Edge way, Edges& edges) {
  const auto& ns = service.meta.ns;
  const auto workloads = input.WorkloadsWith(ns, service.selector);
  if (!pod.empty() && (FollowOnePod(input, from, service, pod, way, edges) || endpoints.any)) return;
  // Charts give each Pod of a StatefulSet a Service of its own.
  constexpr std::string_view kPodNameLabel = "statefulset.kubernetes.io/pod-name";
  if (const std::string only(model::Get(service.selector, kPodNameLabel)); !only.empty() && !endpoints.any) {
    auto of_all = service;
    std::erase_if(of_all.selector, [&](const auto& label) { return label.first == kPodNameLabel; });
    if (FollowOnePod(input, from, of_all, only, way, edges)) return;
  }

  auto stalls = input.StallsWith(ns, service.selector);
  if (stalls.empty() && !endpoints.any) stalls = input.StallsWith(ns, WithoutRoles(service.selector));
  if (service.selector.empty()) {  // Whatever writes its endpoints is often named as it is.
    for (const Kind kind : model::ServingKinds()) {
      if (stalls.empty() && TraitsOf(kind).revisions_in && !TraitsOf(kind).per_node)
        stalls = input.StallsOf(ns, {std::string(Name(kind)), service.meta.name});
    }
  }
  // A Job often has its release's labels, but serves nothing. The Pods of an Indexed Job call each other.
  if (!pod.empty() && !stalls.empty() && stalls.front()->footprint.owner.kind == "Job") return;
  std::erase_if(stalls,
                [](const Stall* stall) { return stall->finished || stall->footprint.owner.kind == "Job"; });
  const auto is_own = [&](const Stall* stall) {
    return stall->ns == from.ns && stall->workload == from.workload;
  };
  if (!std::ranges::all_of(stalls, is_own)) return LeadTo(stalls, from, way, edges);

  const KnownWorkload* idle = nullptr;
  for (const auto* workload : workloads) {
    if (ns == from.ns && workload->name == from.workload) continue;
    if (workload->state->wanted > 0) {  // Its Pods are on their way, or cannot be seen.
      if (!input.KnowsPods(ns)) edges.CannotSee(Kind::kPod, ns);
      return;
    }
    if (input.IsIdle(ns, workload->name) && (idle == nullptr || workload->name.name == service.meta.name))
      idle = workload;
  }
  if (idle != nullptr) return AddScaledToZero(ns, idle->name, std::move(way), edges);
  if (!stalls.empty()) return LeadTo(stalls, from, way, edges);
  if (!endpoints.any) return AddSelectsNothing(input, service, std::move(way), edges);
  if (!input.KnowsPods(ns)) edges.CannotSee(Kind::kPod, ns);
}

}  // namespace podstall::roots
