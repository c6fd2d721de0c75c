#include "revisions/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/revision.h"
#include "model/workload_kinds.h"
#include "revisions/start_times.h"

namespace podstall::revisions {
namespace {

using Names = std::tuple<std::string, std::string, std::string>;  // A namespace, a kind and a name.

struct Gathered {
  StartTimes history;
  std::set<std::string_view> live_pods;
};

// What the snapshot knows of Pods, beside the Pods themselves.
class Surroundings {
 public:
  explicit Surroundings(const model::Snapshot& snapshot) {
    for (const auto& workload : snapshot.workloads)
      owners_[{workload.meta.ns, std::string(Name(workload.kind)), workload.meta.name}] = &workload;
    for (const auto& event : snapshot.events) {
      if (event.about.kind == "Pod") events_[{event.Namespace(), "Pod", event.about.name}].push_back(&event);
    }
  }

  [[nodiscard]] const model::Workload* Find(const Names& names) const {
    const auto found = owners_.find(names);
    return found == owners_.end() ? nullptr : found->second;
  }

  [[nodiscard]] const model::Workload* OwnerOf(const model::Meta& pod) const {
    const auto* owner = pod.Controller();
    return owner == nullptr ? nullptr : Find({pod.ns, owner->kind, owner->name});
  }

  [[nodiscard]] model::WorkloadName WorkloadOf(const model::Meta& pod) const {
    const auto* owner = OwnerOf(pod);
    if (owner == nullptr) return model::ApparentWorkload(pod);
    const auto* above = model::WorkloadAbove(*owner);
    if (above != nullptr) return {above->kind, above->name};
    return {std::string(Name(owner->kind)), owner->meta.name};
  }

  [[nodiscard]] diagnosis::Evidence EvidenceOf(const model::Pod& pod) const {
    diagnosis::Evidence evidence;
    const auto events = events_.find({pod.meta.ns, "Pod", pod.meta.name});
    if (events == events_.end()) return evidence;
    for (const auto* event : events->second) {
      if (!event->about.uid.empty() && event->about.uid != pod.EventUid()) continue;
      if (auto fact = state::ToFact(*event)) state::AddFact(evidence.facts, *std::move(fact));
    }
    return evidence;
  }

 private:
  std::map<Names, const model::Workload*> owners_;
  std::map<Names, std::vector<const model::Event*>> events_;
};

WorkloadStartup Summarize(const Names& names, const Gathered& gathered, const model::Workload* workload) {
  const auto& [ns, kind, name] = names;
  WorkloadStartup result{
      ns, {kind, name}, static_cast<int>(gathered.live_pods.size()), gathered.history.Profiles()};
  if (workload != nullptr && TraitsOf(workload->kind).child != model::Kind::kJob)
    result.replicas = workload->wanted;
  result.replicas = std::max(result.replicas, 1);
  // A rollback makes an old revision the newest.
  std::ranges::stable_sort(result.revisions, std::ranges::greater{}, [&](const Profile& profile) {
    const bool updated =
        workload != nullptr && !profile.revision.empty() && profile.revision == RevisionOf(*workload).hash;
    return std::pair(updated, profile.number);
  });
  return result;
}

std::vector<WorkloadStartup> SurveyIf(const model::Snapshot& snapshot, auto wanted) {
  const Surroundings surroundings(snapshot);
  std::map<Names, Gathered> workloads;
  for (const auto& pod : snapshot.pods) {
    auto [kind, name] = surroundings.WorkloadOf(pod.meta);
    const Names names{pod.meta.ns, std::move(kind), std::move(name)};
    if (!wanted(pod, names)) continue;
    auto& gathered = workloads[names];
    gathered.history.Add(pod, surroundings.EvidenceOf(pod), {SIZE_MAX, SIZE_MAX});
    if (!pod.IsFinished() && !pod.meta.deleted) gathered.live_pods.insert(pod.meta.name);
    if (const auto* owner = surroundings.OwnerOf(pod.meta))
      gathered.history.Number(RevisionOf(pod.meta).hash, RevisionNumber(owner->meta).value_or(0));
  }
  std::vector<WorkloadStartup> results;
  for (const auto& [names, gathered] : workloads) {
    if (!gathered.history.empty()) results.push_back(Summarize(names, gathered, surroundings.Find(names)));
  }
  return results;
}

}  // namespace

const Profile& WorkloadStartup::Current() const {
  const auto found = std::ranges::find_if(revisions, [](const Profile& profile) { return profile.pods > 0; });
  return found == revisions.end() ? revisions.front() : *found;
}

std::vector<WorkloadStartup> Survey(const model::Snapshot& snapshot,
                                    const std::function<bool(const model::Pod&)>& wanted) {
  auto results =
      SurveyIf(snapshot, [&](const model::Pod& pod, const Names&) { return !wanted || wanted(pod); });
  Rank(results);
  return results;
}

void Rank(std::vector<WorkloadStartup>& workloads) {
  std::ranges::stable_sort(workloads, std::ranges::greater{}, [](const WorkloadStartup& workload) {
    return std::pair(workload.InitPerRollout(), workload.Current().Total());
  });
}

std::string RevisionComparison::Text() const {
  const auto text =
      fmt::format("{} starts in {}, and {} in {}", after.Title(), FormatDuration(comparison.after),
                  before.Title(), FormatDuration(comparison.before));
  return comparison.step_after > comparison.step_before ? text + ": " + comparison.StepText() : text;
}

RevisionComparison CompareRevisions(const WorkloadStartup& workload) {
  const auto& newest = workload.revisions.front();
  if (newest.pods == 0) return {.problem = "no Pod of its newest revision has become Ready"};
  const auto* earlier = Predecessor(workload.revisions, newest);
  if (earlier == nullptr) return {.problem = "it has no earlier revision with a Ready Pod to compare with"};
  return {"", *earlier, newest, Compare(*earlier, newest)};
}

RevisionComparison CompareRevisions(const model::Snapshot& snapshot, std::string_view ns,
                                    const model::WorkloadName& workload) {
  const Names wanted{ns, workload.kind, workload.name};
  const auto found =
      SurveyIf(snapshot, [&](const model::Pod&, const Names& names) { return names == wanted; });
  if (found.empty()) return {.problem = "none of its Pods has started"};
  return CompareRevisions(found.front());
}

}  // namespace podstall::revisions
