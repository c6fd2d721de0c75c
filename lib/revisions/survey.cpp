#include "revisions/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "model/owners.h"
#include "model/revision.h"
#include "model/workload_kinds.h"
#include "revisions/start_times.h"

namespace podstall::revisions {
namespace {

using Names = std::tuple<std::string, std::string, std::string>;  // A namespace, a kind and a name.
using EventsByPod = std::multimap<std::pair<std::string_view, std::string_view>, const model::Event*>;

struct Gathered {
  StartTimes history;
  std::set<std::string> live_pods;
};

diagnosis::Evidence EvidenceIn(const EventsByPod& events, const model::Pod& pod) {
  diagnosis::Evidence evidence;
  for (auto [entry, end] = events.equal_range({pod.meta.ns, pod.meta.name}); entry != end; ++entry) {
    const auto& event = *entry->second;
    if (!event.about.uid.empty() && event.about.uid != pod.EventUid()) continue;
    if (auto fact = state::ToFact(event)) state::AddFact(evidence.facts, *std::move(fact));
  }
  return evidence;
}

WorkloadStartup Summarize(const Names& names, const Gathered& gathered, const model::Owners& owners) {
  const auto& [ns, kind, name] = names;
  const auto* workload = owners.Find(ns, kind, name);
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

// Once a later revision has replaced the Event's, only the message has the time that the step had grown to.
bool StillHolds(const model::Event& event, const WorkloadStartup& workload) {
  if (event.First() >= workload.revisions.front().first_pod) return true;
  return std::ranges::any_of(workload.Current().steps, [&](const StepTime& time) {
    const auto lead = ": " + time.Title() + " takes ";
    const auto start = event.message.find(lead);
    if (start == std::string::npos) return false;
    const auto rest = std::string_view{event.message}.substr(start + lead.size());
    const auto then = ParseDuration(rest.substr(0, rest.find(',')));
    return then && std::chrono::abs(time.median - *then) <= *then / 4;
  });
}

std::vector<WorkloadStartup> SurveyIf(const model::Snapshot& snapshot, auto wanted) {
  const model::Owners owners(snapshot.workloads);
  EventsByPod events;
  std::map<Names, const model::Event*> slower;
  for (const auto& event : snapshot.events) {
    if (event.about.kind == "Pod") events.insert({{event.Namespace(), event.about.name}, &event});
    if (event.reason != state::kSlowerReason) continue;
    auto*& newest = slower[{event.Namespace(), event.about.kind, event.about.name}];
    if (newest == nullptr || newest->First() < event.First()) newest = &event;
  }
  std::map<Names, Gathered> workloads;
  snapshot.pods.ForEach([&](const model::Pod& pod) {
    auto [kind, name] = owners.TopOf(pod.meta);
    const Names names{pod.meta.ns, std::move(kind), std::move(name)};
    if (!wanted(pod, names)) return;
    auto& gathered = workloads[names];
    gathered.history.Add(pod, EvidenceIn(events, pod), {SIZE_MAX, SIZE_MAX});
    if (!pod.IsFinished() && !pod.meta.deleted) gathered.live_pods.insert(pod.meta.name);
    if (const auto* owner = owners.ControllerOf(pod.meta))
      gathered.history.Number(RevisionOf(pod.meta).hash, RevisionNumber(owner->meta).value_or(0));
  });
  std::vector<WorkloadStartup> results;
  for (const auto& [names, gathered] : workloads) {
    if (gathered.history.empty()) continue;
    auto& result = results.emplace_back(Summarize(names, gathered, owners));
    if (const auto event = slower.find(names); event != slower.end() && StillHolds(*event->second, result))
      result.event = Printable(event->second->message);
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
    return std::pair(workload.InitPerRollout(), workload.Current().ToReady());
  });
}

std::string RevisionComparison::Text() const {
  const auto text = comparison.TotalsText(after.Title(), before.Title());
  return comparison.step_after > comparison.step_before ? text + ": " + comparison.StepText() : text;
}

std::string RevisionComparison::StepText() const {
  return fmt::format(
      "{} takes {} in {}, {} {}", comparison.step_title, FormatDuration(comparison.step_after), after.Title(),
      comparison.step_is_new ? "and is not in" : "up from " + FormatDuration(comparison.step_before) + " in",
      before.Title());
}

std::optional<RevisionComparison> SlowdownOf(const WorkloadStartup& workload) {
  const auto& newest = workload.revisions.front();
  const auto* earlier = newest.pods > 0 ? Predecessor(workload.revisions, newest) : nullptr;
  // Numbers and times need not agree on the order, so the walk is bounded.
  for (size_t left = workload.revisions.size(); earlier != nullptr && left > 0; --left) {
    const auto comparison = Compare(*earlier, newest);
    if (comparison.IsMarkedlySlower() || comparison.HasMarkedlySlowerStep())
      return RevisionComparison{"", *earlier, newest, comparison};
    earlier = Predecessor(workload.revisions, *earlier);
  }
  return std::nullopt;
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
