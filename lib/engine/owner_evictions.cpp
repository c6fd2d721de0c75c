// Owners whose Pods the kubelet evicts again and again.
#include <algorithm>

#include "base/text.h"
#include "engine/owner_tracker.h"
#include "model/workload_kinds.h"

namespace podstall::engine {
namespace {

using diagnosis::EvictionHistory;

// Events about Pods that were never seen can name any number of owners.
constexpr size_t kMostOwnersFromEvents = 2000;

Key EvictionsKey(std::string_view ns, std::string_view owner, bool ordinals) {
  return state::NameKey(ordinals ? "evicted by ordinal" : "evicted", ns, owner);
}

// A StatefulSet's Pod is named NAME-ORDINAL, and any other's NAME-xxxxx.
Key EvictionsKeyOfPodName(std::string_view ns, std::string_view pod) {
  constexpr size_t kRandomLetters = 5;
  const auto dash = pod.rfind('-');
  const auto suffix = pod.substr(dash + 1);
  return EvictionsKey(ns, pod.substr(0, dash), suffix.size() < kRandomLetters && ParseNumber<int>(suffix));
}

}  // namespace

OwnerTracker::Machine& OwnerTracker::ForEvictions(Key key) {
  const auto [machine, is_new] = machines_.try_emplace(key, Machine{.evictions = EvictionHistory()});
  if (is_new) ++with_evictions_;
  core_.queue.Wake(key);
  return machine->second;
}

void OwnerTracker::NoteEviction(const model::Pod& pod, WallTime now) {
  auto eviction = diagnosis::EvictionOf(pod);
  if (eviction && eviction->at + EvictionHistory::kKeptFor <= now) return;
  const auto& meta = pod.meta;
  const auto* controller = eviction || with_evictions_ > 0 ? meta.Controller() : nullptr;
  if (controller == nullptr || controller->kind == "Node") return;
  const Key key = EvictionsKey(meta.ns, controller->name, model::TraitsOf(controller->kind).ordinals);
  if (!eviction && !machines_.contains(key)) return;

  const auto& known = ForEvictions(key);
  const bool newest = meta.created >= known.meta.created;
  if (newest && !known.self.uid.empty() && known.self.uid != controller->uid)  // It was made anew.
    Drop(key, StallOutcome::kDeleted, now);
  auto& machine = ForEvictions(key);
  if (eviction) machine.evictions->Add(*std::move(eviction));
  machine.evictions->Complete(state::UidKey("Pod", meta.ns, meta.uid), meta.created, pod.spec.node);
  if (!newest) return;
  machine.self = *controller;
  machine.meta = {
      .ns = meta.ns, .created = meta.created, .labels = meta.labels, .annotations = meta.annotations};
}

void OwnerTracker::NoteEviction(const model::Event& event, WallTime now) {
  auto eviction = diagnosis::EvictionOf(event);
  const auto& about = event.about;
  // After a restart, this may be all that names the owner until its next Pod comes.
  const bool reported = event.reason == state::kStalledReason &&
                        !model::TraitsOf(about.kind).HasReplicaSets() &&
                        event.message.starts_with(Name(diagnosis::Cause::kEvictionLoop));
  if ((!eviction && !reported) || event.Last() + EvictionHistory::kKeptFor <= now) return;
  const auto& ns = event.Namespace();
  const Key key = eviction ? EvictionsKeyOfPodName(ns, about.name)
                           : EvictionsKey(ns, about.name, model::TraitsOf(about.kind).ordinals);
  if (!machines_.contains(key) && with_evictions_ >= kMostOwnersFromEvents) return;

  auto& machine = ForEvictions(key);
  machine.meta.ns = ns;
  if (eviction) {
    machine.evictions->Add(*std::move(eviction));
  } else if (machine.self.uid.empty()) {
    machine.self = {"", about.kind, about.name, about.uid};
  }
}

OwnerTracker::OwnerDecision OwnerTracker::JudgeEvictions(Machine& machine, const state::ClusterView& view,
                                                         WallTime now) const {
  auto& history = *machine.evictions;
  history.Expire(now);
  // These kinds delete evicted Pods, so an earlier eviction may be of the revision that is being replaced.
  if (const auto began = core_.policy.rollout_began;
      began && model::TraitsOf(machine.self.kind).HasControllerRevisions())
    history.Expire(*began + EvictionHistory::kKeptFor - 1s);
  OwnerDecision decision{.settled = history.all().empty()};
  if (!decision.settled) decision.recheck_at = history.all().back().at + EvictionHistory::kKeptFor;
  auto episode = std::exchange(machine.episode, std::nullopt);  // It gets it back if the loop goes on.
  const auto* group = GroupOf(machine);
  const auto limits = core_.LimitsOf(machine.meta);
  if (group == nullptr) decision.outcome = StallOutcome::kDeleted;
  if (group == nullptr || limits.ignored()) return decision;

  // Of a Pod that is gone, the Event of its first pull or start tells when it came.
  for (const auto& eviction : history.all()) {
    if (eviction.created) continue;
    for (const auto& fact : core_.state.facts().Of(eviction.pod)) {
      if (diagnosis::IsAboutContainer(fact) && fact.count == 1)
        history.Complete(eviction.pod, fact.first, "");
    }
  }

  const auto loop = history.FindLoop(now);
  if (!loop) {
    if (episode && group->counts.ready > 0) {
      episode->until = decision.settled ? now : std::min(history.all().back().at, now);
      decision.recovered = std::move(episode);
    }
    return decision;
  }
  const WallTime since = episode ? episode->since : std::min(loop->first, now);
  decision.stall = {diagnosis::Stage::kEvicted, since, loop->finding};
  decision.recheck_at = loop->ends;
  // A stall begins only with an eviction, so that a burst that is over begins none.
  if (loop->last < since + limits.For(diagnosis::Stage::kEvicted, loop->finding.cause)) return decision;
  machine.episode = std::move(episode);
  const auto report = ReportOn(machine, /*finished=*/false);
  machine.Stall(decision, {view.EventsOf(report.kind, report.ns, report.name, report.uid)});
  return decision;
}

}  // namespace podstall::engine
