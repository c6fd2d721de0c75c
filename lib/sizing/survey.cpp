#include "sizing/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "model/owners.h"
#include "model/workload_kinds.h"
#include "sizing/policy.h"
#include "sizing/requests.h"

namespace podstall::sizing {
namespace {

using model::Kind;

bool HasOrdinaryInit(const model::PodSpec& spec) {
  return std::any_of(spec.init_containers.begin(), spec.init_containers.end(),
                     [](const auto& container) { return !container.IsSidecar(); });
}

bool IsManifest(const model::Workload& workload) { return workload.meta.IsManifest(); }
bool IsManifest(const model::Pod& pod) { return pod.meta.IsManifest() && pod.status.phase.empty(); }

// Empty for a Job that has ended. A DaemonSet's manifest counts as one Pod, for want of its nodes.
std::optional<int64_t> WantedPods(const model::Workload& workload) {
  if (TraitsOf(workload.kind).runs_to_completion &&
      (IsTrue(workload.conditions, "Complete") || IsTrue(workload.conditions, "Failed"))) {
    return std::nullopt;
  }
  if (TraitsOf(workload.kind).per_node && IsManifest(workload)) return 1;
  return std::max(0, std::min(workload.wanted, workload.completions.value_or(workload.wanted)));
}

// Whether every container of a template is in the Pod, with the same resources. The Pod may have more.
bool MadeFrom(const model::Pod& pod, const model::PodSpec& pattern) {
  for (const auto* containers : {&pattern.init_containers, &pattern.containers}) {
    for (const auto& wanted : *containers) {
      const auto* found = pod.FindContainer(wanted.name);
      if (found == nullptr || found->IsSidecar() != wanted.IsSidecar()) return false;
      for (const auto resource : kResources) {
        if (Find(found->resources.requests, resource) != Find(wanted.resources.requests, resource) ||
            Find(found->resources.limits, resource) != Find(wanted.resources.limits, resource)) {
          return false;
        }
      }
    }
  }
  return true;
}

Amount SavingOf(std::span<const Recommendation> recommendations, model::PodSpec spec) {
  const auto before = InitOverhead(spec);
  Apply(recommendations, spec);
  const auto left = InitOverhead(spec);
  return {before.cpu_millis - left.cpu_millis, before.memory_bytes - left.memory_bytes};
}

class Surveyor {
 public:
  Surveyor(const model::Snapshot& snapshot, const SurveyFilter& scope)
      : snapshot_(snapshot), scope_(scope), owners_(snapshot.workloads) {
    for (const auto& range : snapshot.limit_ranges) {
      auto& rules = rules_[NamespaceOf(range.meta)];
      rules.insert(rules.end(), range.rules.begin(), range.rules.end());
    }
    for (const auto& workload : snapshot.workloads) workloads_[IdOf(workload)] = &workload;
  }

  Survey Take() && {
    bool sees_pods = scope_.live;
    for (size_t i = 0; i < snapshot_.pods.size(); ++i) {
      const auto pod = snapshot_.pods.Share(i);
      sees_pods = sees_pods || !IsManifest(*pod);
      AddPod(pod);
    }
    for (const auto& workload : snapshot_.workloads) {
      if (IsManifest(workload) || !sees_pods) AddTemplate(workload);
    }
    Survey survey;
    for (const auto& [id, entry] : entries_) {
      survey.groups.insert(survey.groups.end(), entry.groups.begin(), entry.groups.end());
    }
    std::stable_sort(survey.groups.begin(), survey.groups.end(), [](const auto& a, const auto& b) {
      return Weight(a.Overhead()) > Weight(b.Overhead());
    });
    std::set<Id> edited;
    for (auto& group : survey.groups) {
      const Id id{group.ns, group.workload.kind, group.workload.name};
      group.wants_no_patch = WantsNoPatch(id);
      if (!edited.insert(id).second || group.wants_no_patch) continue;
      if (auto edit = EditFor(id); !edit.recommendations.empty()) survey.edits.push_back(std::move(edit));
    }
    return survey;
  }

 private:
  struct Id {
    std::string ns, kind, name;
    auto operator<=>(const Id&) const = default;
  };

  struct Entry {
    std::vector<Group> groups;
    std::vector<model::SharedPod> pods;
  };

  [[nodiscard]] const std::string& NamespaceOf(const model::Meta& meta) const {
    return meta.ns.empty() ? scope_.default_ns : meta.ns;
  }

  static const std::string& NameOf(const model::Meta& meta) {
    return meta.name.empty() ? meta.generate_name : meta.name;
  }

  [[nodiscard]] Id IdOf(const model::Workload& workload) const {
    return {NamespaceOf(workload.meta), std::string(Name(workload.kind)), NameOf(workload.meta)};
  }

  [[nodiscard]] const model::Workload* Lookup(const Id& id) const {
    const auto found = workloads_.find(id);
    return found == workloads_.end() ? nullptr : found->second;
  }

  [[nodiscard]] Id WorkloadOf(const model::Meta& pod) const {
    const auto [kind, name] = owners_.TopOf(pod);
    return {NamespaceOf(pod), kind, name.empty() ? pod.generate_name : name};
  }

  [[nodiscard]] bool InScope(const Id& id, const model::StringMap& labels) const {
    return (scope_.ns.empty() || id.ns == scope_.ns) && scope_.selector.Matches(labels);
  }

  std::span<const model::LimitRule> RulesOf(const Id& id) { return rules_[id.ns]; }

  model::PodSpec Defaulted(const Id& id, model::PodSpec spec) {
    try {
      ApplyDefaults(spec, RulesOf(id));
    } catch (const Error& error) {
      throw Error(fmt::format("{} {}/{}: {}", id.kind, id.ns, id.name, error.what()));
    }
    return spec;
  }

  void AddPod(const model::SharedPod& shared) {
    const auto& pod = *shared;
    const auto id = WorkloadOf(pod.meta);
    if (pod.IsFinished() || !HasOrdinaryInit(pod.spec) || !InScope(id, pod.meta.labels)) return;
    // A Pod that has been admitted has its defaults, and a LimitRange that came later gives it none.
    auto& group = Add(id, IsManifest(pod) ? Defaulted(id, pod.spec) : pod.spec, 1);
    if (!IsManifest(pod) && pod.spec.node.empty()) ++group.unscheduled;
    entries_[id].pods.push_back(shared);
  }

  void AddTemplate(const model::Workload& workload) {
    auto id = IdOf(workload);
    const auto pods = WantedPods(workload);
    if (const auto* owner = model::WorkloadAbove(workload)) {
      id = {id.ns, owner->kind, owner->name};
      if (Lookup(id) != nullptr || pods == 0) return;
    }
    if (!pods || !InScope(id, workload.template_meta.labels)) return;
    auto spec = TemplateSpecOf(workload);
    if (HasOrdinaryInit(spec) && entries_[id].pods.empty()) Add(id, Defaulted(id, std::move(spec)), *pods);
  }

  Group& Add(const Id& id, model::PodSpec spec, int64_t pods) {
    Group group{.ns = id.ns,
                .workload = {id.kind, id.name},
                .pods = pods,
                .request_per_pod = {EffectiveRequest(spec, Resource::kCpu).Millis(),
                                    EffectiveRequest(spec, Resource::kMemory).Units()},
                .overhead_per_pod = InitOverhead(spec),
                .recommendations = Recommend(spec, RulesOf(id), {}, scope_.raise)};
    auto& groups = entries_[id].groups;
    for (auto& known : groups) {
      if (known.request_per_pod != group.request_per_pod ||
          known.overhead_per_pod != group.overhead_per_pod ||
          known.recommendations != group.recommendations) {
        continue;
      }
      known.pods += pods;
      return known;
    }
    group.saving_per_pod = SavingOf(group.recommendations, std::move(spec));
    return groups.emplace_back(std::move(group));
  }

  // Where the webhook is at work, a patch would take away the declared requests that healing goes back to.
  [[nodiscard]] bool WantsNoPatch(const Id& id) const {
    const auto* workload = Lookup(id);
    return (workload != nullptr && OptsOut(workload->template_meta)) ||
           std::ranges::any_of(entries_.at(id).pods, [](const model::SharedPod& pod) {
             return OptsOut(pod->meta) || model::Has(pod->meta.annotations, kDeclaredAnnotation);
           });
  }

  Edit EditFor(const Id& id) {
    const auto& entry = entries_.at(id);
    Edit edit{.ns = id.ns, .workload = {id.kind, id.name}};
    const model::PodSpec* spec = nullptr;
    // A Pod's requests and a Job's template are fixed once they exist.
    if (const auto* workload = Lookup(id);
        workload != nullptr && (workload->kind != Kind::kJob || IsManifest(*workload))) {
      edit.ns = workload->meta.ns;
      edit.api_version = std::string(Info(workload->kind).group) + "/v1";
      spec = &workload->template_spec;
    } else if (edit.workload.kind == "Pod" && !entry.pods.empty() && IsManifest(*entry.pods.front())) {
      edit.ns = entry.pods.front()->meta.ns;
      edit.api_version = "v1";
      spec = &entry.pods.front()->spec;
    }

    if (spec == nullptr) {
      edit.recommendations = entry.groups.front().recommendations;
      edit.saving_per_pod = entry.groups.front().saving_per_pod;
      std::erase_if(edit.recommendations, [](const auto& one) { return !one.Changes(); });
      return edit;
    }
    // A Pod of the current revision also shows the containers that other webhooks inject.
    const auto pattern = Defaulted(id, *spec);
    const auto current = std::find_if(entry.pods.begin(), entry.pods.end(), [&](const auto& pod) {
      return !IsManifest(*pod) && MadeFrom(*pod, pattern);
    });
    const auto& made = current != entry.pods.end() ? (*current)->spec : pattern;
    edit.recommendations = Recommend(made, RulesOf(id), {}, scope_.raise);
    for (const auto& container : spec->init_containers) edit.init_containers.push_back(container.name);
    std::erase_if(edit.recommendations, [&](const auto& one) {
      return !one.Changes() || std::ranges::count(edit.init_containers, one.container) == 0;
    });
    edit.saving_per_pod = SavingOf(edit.recommendations, made);
    return edit;
  }

  const model::Snapshot& snapshot_;
  const SurveyFilter& scope_;
  const model::Owners owners_;
  std::map<std::string, std::vector<model::LimitRule>> rules_;
  std::map<Id, const model::Workload*> workloads_;
  std::map<Id, Entry> entries_;
};

}  // namespace

Quantity Weight(const Amount& amount) {
  constexpr int64_t kBytesPerCore = int64_t{4} << 30;
  return Quantity::FromMillis(amount.cpu_millis) +
         Quantity::FromUnits(amount.memory_bytes).DividedBy(Quantity::FromUnits(kBytesPerCore));
}

Survey TakeSurvey(const model::Snapshot& snapshot, const SurveyFilter& scope) {
  return Surveyor(snapshot, scope).Take();
}

}  // namespace podstall::sizing
