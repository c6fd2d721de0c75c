#include "engine/eviction_tracker.h"

#include <algorithm>

#include "base/text.h"
#include "model/workload_kinds.h"

namespace podstall::engine {
namespace {

using diagnosis::EvictionHistory;

// Events about Pods that were never seen can name any number of owners.
constexpr size_t kMostOwnersFromEvents = 2000;

Key EvictionsKey(std::string_view ns, std::string_view owner, bool stateful_set) {
  return state::NameKey(stateful_set ? "evicted by ordinal" : "evicted", ns, owner);
}

// A StatefulSet's Pod is named NAME-ORDINAL, and any other's NAME-xxxxx.
Key EvictionsKeyOfPodName(std::string_view ns, std::string_view pod) {
  constexpr size_t kRandomLetters = 5;
  const auto dash = pod.rfind('-');
  const auto suffix = pod.substr(dash + 1);
  return EvictionsKey(ns, pod.substr(0, dash), suffix.size() < kRandomLetters && ParseNumber<int>(suffix));
}

Key GroupKeyOf(const model::Owner& owner, std::string_view ns) {
  return state::UidKey(owner.kind, ns, owner.uid);
}

// What an owner's group wakes. It differs from the group's key, on which all of a Job's Pods depend.
Key WakeKeyOf(Key group) { return absl::HashOf(group); }

}  // namespace

void EvictionTracker::Put(const model::Pod& pod, WallTime now) {
  auto eviction = diagnosis::EvictionOf(pod);
  if (eviction && eviction->at + EvictionHistory::kKeptFor <= now) return;
  const auto* controller = eviction || !owners_.empty() ? pod.meta.Controller() : nullptr;
  if (controller == nullptr || controller->kind == "Node") return;
  const Key key = EvictionsKey(pod.meta.ns, controller->name, model::TraitsOf(controller->kind).ordinals);
  if (!eviction && !Has(key)) return;

  auto& owner = owners_[key];
  const Key uid = state::UidKey("Pod", pod.meta.ns, pod.meta.uid);
  if (eviction) owner.history.Add(*std::move(eviction));
  owner.history.Complete(uid, pod.meta.created, pod.spec.node);
  if (pod.meta.created >= owner.pod.created) {
    if (!owner.self.uid.empty() && owner.self.uid != controller->uid) {  // It was made anew.
      if (owner.ticket.open) journal_->Ended(owner.ticket, Journal::Ending::kDeleted, now);
      owner = {};
    }
    owner.self = *controller;
    owner.pod = {.ns = pod.meta.ns,
                 .created = pod.meta.created,
                 .labels = pod.meta.labels,
                 .annotations = pod.meta.annotations};
  }
  queue_.Wake(key);
}

void EvictionTracker::Put(const model::Event& event, WallTime now) {
  auto eviction = diagnosis::EvictionOf(event);
  // After a restart, this may be all that names the owner until its next Pod comes.
  const bool reported = event.reason == state::kStalledReason &&
                        !model::TraitsOf(event.about.kind).HasReplicaSets() &&
                        event.message.starts_with(Name(diagnosis::Cause::kEvictionLoop));
  if ((!eviction && !reported) || event.Last() + EvictionHistory::kKeptFor <= now) return;
  const auto& ns = event.Namespace();
  const Key key = eviction ? EvictionsKeyOfPodName(ns, event.about.name)
                           : EvictionsKey(ns, event.about.name, model::TraitsOf(event.about.kind).ordinals);
  if (!Has(key) && owners_.size() >= kMostOwnersFromEvents) return;

  auto& owner = owners_[key];
  owner.pod.ns = ns;
  if (eviction) {
    owner.history.Add(*std::move(eviction));
  } else if (owner.self.uid.empty()) {
    owner.self = {"", event.about.kind, event.about.name, event.about.uid};
  }
  queue_.Wake(key);
}

void EvictionTracker::WakeOwner(Key group) {
  if (!owners_.empty()) queue_.WakeDependents(WakeKeyOf(group));
}

const Group* EvictionTracker::GroupOf(const Owner& owner) const {
  const auto found = groups_.all().find(GroupKeyOf(owner.self, owner.pod.ns));
  if (found == groups_.all().end() || found->second.idle) return nullptr;
  // An owner that is deleted, or a ReplicaSet that is scaled to zero, can leave its evicted Pods behind.
  const auto kind = model::ParseWorkloadKind(owner.self.kind);
  const bool gone =
      kind && !found->second.owner_kind && state_.Sync(*kind, owner.pod.ns) == state::SyncStatus::kCurrent;
  return gone ? nullptr : &found->second;
}

Report EvictionTracker::ReportOn(const Owner& owner) const {
  const auto& workload = *GroupOf(owner)->workload;
  const auto& ref = workload.ref.uid.empty() ? owner.self : workload.ref;
  return {.api_version = ref.api_version,
          .kind = ref.kind,
          .ns = workload.ns,
          .name = ref.name,
          .uid = ref.uid,
          .workload = workload.name(),
          .owner_uid = owner.self.uid};
}

EvictionTracker::Outcome EvictionTracker::Step(Owner& owner, const state::ClusterView& view,
                                               WallTime now) const {
  const auto* group = GroupOf(owner);
  const ObjectLimits limits(policy_, owner.pod, state_.LastSeen<model::Namespace>("", owner.pod.ns));
  if (group == nullptr || limits.ignored()) {
    owner.episode.reset();
    return {};
  }
  // Of a Pod that is gone, the Event of its first pull or start tells when it came.
  for (const auto& eviction : owner.history.all()) {
    if (eviction.created) continue;
    for (const auto& fact : state_.facts().Of(eviction.pod)) {
      if (diagnosis::IsAboutContainer(fact) && fact.count == 1)
        owner.history.Complete(eviction.pod, fact.first, "");
    }
  }

  Outcome outcome{.loop = owner.history.FindLoop(now)};
  if (!outcome.loop) {
    if (owner.episode && group->counts.ready > 0) {
      outcome.recovered = owner.episode;
      outcome.recovered->until =
          owner.history.all().empty() ? now : std::min(owner.history.all().back().at, now);
    }
    owner.episode.reset();
    return outcome;
  }
  auto& loop = *outcome.loop;
  loop.first = owner.episode ? owner.episode->since : std::min(loop.first, now);
  // A stall begins only with an eviction, so that a burst that is over begins none.
  const WallTime due = loop.first + limits.For(diagnosis::Stage::kEvicted, loop.finding.cause);
  if (loop.last < due) {
    owner.episode.reset();
    return outcome;
  }
  if (!owner.episode) {
    owner.episode = Episode{.stage = diagnosis::Stage::kEvicted,
                            .since = std::chrono::floor<std::chrono::seconds>(loop.first)};
  }
  owner.episode->Update(diagnosis::Stage::kEvicted, loop.finding);
  const auto report = ReportOn(owner);
  outcome.announce = owner.episode->TakeAnnouncement(
      {view.EventsOf(report.kind, report.ns, report.name, report.uid)}, std::exchange(owner.resumed, false));
  return outcome;
}

void EvictionTracker::Record(Key key, Owner& owner, const Outcome& outcome, WallTime now) {
  using Ending = Journal::Ending;
  const auto* group = GroupOf(owner);
  if (owner.episode) {
    journal_->Stalled(owner.ticket, {key, *group->workload, *owner.episode}, now);
  } else if (owner.ticket.open && outcome.recovered) {
    journal_->Ended(owner.ticket, Ending::kRecovered, outcome.recovered->until);
  } else if (owner.ticket.open) {
    journal_->Ended(owner.ticket, group == nullptr ? Ending::kDeleted : Ending::kUnknown, now);
  }
}

void EvictionTracker::Decide(Key key, WallTime now) {
  auto& owner = owners_.at(key);
  if (state_.Sync(model::Kind::kPod, owner.pod.ns) == state::SyncStatus::kRefused) return;
  owner.history.Expire(now);
  const auto outcome = Step(owner, state::ClusterView(state_), now);
  if (outcome.recovered) output_.Recovered(Describe(ReportOn(owner), *outcome.recovered));
  if (outcome.announce) output_.Stalled(Describe(ReportOn(owner), *owner.episode));
  if (journal_ != nullptr) Record(key, owner, outcome, now);
  if (owner.history.all().empty()) {
    owners_.erase(key);
    return queue_.Remove(key);
  }
  queue_.DependOn(key, {WakeKeyOf(GroupKeyOf(owner.self, owner.pod.ns))});
  queue_.Schedule(
      key, outcome.loop ? outcome.loop->ends : owner.history.all().back().at + EvictionHistory::kKeptFor);
}

void EvictionTracker::WakeAll(bool resume) {
  for (auto& [key, owner] : owners_) {
    queue_.Wake(key);
    owner.resumed = owner.resumed || resume;
    if (resume && owner.episode) owner.episode->announced.reset();
  }
}

std::vector<Key> EvictionTracker::Unsettled(std::string_view ns) const {
  std::vector<Key> keys;
  for (const auto& [key, owner] : owners_) {
    if (ns.empty() || owner.pod.ns == ns) keys.push_back(key);
  }
  return keys;
}

std::optional<Report> EvictionTracker::Explain(Key key, const state::ClusterView& view, WallTime now) const {
  auto owner = owners_.at(key);  // A copy, so that asking changes nothing.
  auto outcome = Step(owner, view, now);
  if (!outcome.loop) return std::nullopt;
  auto report = ReportOn(owner);
  report.stage = diagnosis::Stage::kEvicted;
  report.since = outcome.loop->first;
  report.stalled = owner.episode.has_value();
  report.finding = std::move(outcome.loop->finding);
  return report;
}

void EvictionTracker::AddTo(MetricsBuilder& metrics) const {
  for (const auto& [key, owner] : owners_) {
    const auto* group = owner.episode ? GroupOf(owner) : nullptr;
    if (group != nullptr) metrics.AddStall({*group->workload, *owner.episode});
  }
}

}  // namespace podstall::engine
