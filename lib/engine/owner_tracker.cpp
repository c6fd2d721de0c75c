#include "engine/owner_tracker.h"

#include <fmt/core.h>

#include "base/text.h"
#include "model/revision.h"
#include "model/workload_kinds.h"

namespace podstall::engine {
namespace {

using model::Kind;
using state::FactKind;

// The owner's identity with its Pods' labels and annotations, so that the same limits hold for both.
model::Meta AsItsPods(const model::Workload& owner) {
  return {.name = owner.meta.name,
          .ns = owner.meta.ns,
          .uid = owner.meta.uid,
          .created = owner.meta.created,
          .labels = owner.template_meta.labels,
          .annotations = owner.template_meta.annotations};
}

model::Owner OwnerRef(Kind kind, const model::Meta& meta) {
  return {fmt::format("{}/v1", Info(kind).group), std::string(Name(kind)), meta.name, meta.uid};
}

// podstall's own Events about an owner are on its workload, or on the Job itself.
diagnosis::Evidence EvidenceOfOwner(const Group& group, const model::Owner& self,
                                    const state::ClusterView& view) {
  const auto& [ns, top] = std::tie(group.workload->ns, group.workload->ref);
  diagnosis::Evidence evidence{view.EventsOf(self.kind, ns, self.name, self.uid),
                               view.IsCurrent(Kind::kEvent, ns)};
  if (top.uid == self.uid) return evidence;
  for (auto& fact : view.EventsOf(top.kind, ns, top.name, top.uid)) {
    // A CronJob's own refusals are of Jobs.
    if (fact.kind != FactKind::kPodRefused) evidence.facts.push_back(std::move(fact));
  }
  return evidence;
}

// A refusal is reported on the workload, and a Job that gave up on the Job.
Report IdentifyOwner(const TopOwner& workload, const model::Owner& self, bool finished) {
  const auto& ref = finished || workload.ref.uid.empty() ? self : workload.ref;
  return {.api_version = ref.api_version,
          .kind = ref.kind,
          .ns = workload.ns,
          .name = ref.name,
          .uid = ref.uid,
          .workload = workload.name(),
          .owner_uid = self.uid};
}

std::optional<roots::Stall> StallOfOwner(const TopOwner& workload, const OwnerMachine& machine,
                                         const OwnerMachine::OwnerDecision& decision) {
  if (!decision.stall) return std::nullopt;
  auto stall = StallOf(workload, machine.episode(), decision.stall->stage, decision.stall->finding, false);
  stall.footprint = {.owner = {machine.self().kind, machine.self().name}, .labels = machine.meta().labels};
  if (!stall.overdue) stall.starting_until = decision.stalls_at;
  return stall;
}

}  // namespace

OwnerMachine& OwnerTracker::MachineOf(Group& group) {
  // The dependency keeps its facts until the first decision.
  if (!std::exchange(group.pinned, true)) queue_.DependOn(group.key, {group.key});
  queue_.Wake(group.key);
  return machines_[group.key];
}

void OwnerTracker::DropMachine(Key key, Journal::Ending ending) {
  if (auto ticket = tickets_.extract(key)) journal_->Ended(ticket.mapped(), ending, std::nullopt);
  if (machines_.erase(key) > 0) queue_.Remove(key);
  if (auto member = members_.extract(key)) roots_.Note(member.mapped(), std::nullopt);
  // If it wants Pods again, these refusals will say nothing about them.
  state_.facts().Forget(key, FactKind::kPodRefused);
  if (auto* group = groups_.Find(key)) {
    group->pinned = false;
    groups_.Release(*group);
  }
}

void OwnerTracker::Put(const model::Workload& owner, WallTime now) {
  auto self = OwnerRef(owner.kind, owner.meta);
  // Most ReplicaSets are old revisions without Pods.
  if (owner.kind == Kind::kReplicaSet && owner.wanted == 0 && owner.current == 0) {
    return Remove(state::UidKey(self.kind, owner.meta.ns, self.uid));
  }
  const auto* above = model::WorkloadAbove(owner);
  auto& group = groups_.OfOwner(self.kind, owner.meta, above != nullptr ? *above : self);
  group.owner_kind = owner.kind;
  group.list_number = state_.list_number();
  group.revision = RevisionNumber(owner.meta).value_or(0);
  group.workload->history.Number(RevisionOf(owner).hash, group.revision);
  auto state = diagnosis::StateOf(owner);
  if (!policy_.selector.Matches(owner.template_meta.labels)) state = {.idle = true};
  group.idle = state.idle;
  if (owner.kind == Kind::kJob) NoteJob(group, owner);
  evictions_.WakeOwner(group.key);
  if (group.pinned || OwnerMachine::Concerns(state, now)) {
    MachineOf(group).Observe(std::move(self), AsItsPods(owner), std::move(state));
  }
}

void OwnerTracker::NoteJob(Group& group, const model::Workload& job) {
  if (group.idle && job.current == 0) {
    group.job_containers.reset();
  } else if (!group.job_containers) {
    group.job_containers = std::make_unique<std::vector<std::string>>();
    for (const auto& container : job.template_spec.containers)
      group.job_containers->push_back(container.name);
    queue_.WakeDependents(group.key);
  }
  auto& workload = *group.workload;
  if (workload.ref.kind != "CronJob" || workload.newest_job >= job.meta.created) return;
  workload.newest_job = job.meta.created;
  queue_.WakeDependents(state::UidKey(workload.ref.kind, workload.ns, workload.ref.uid));
}

bool OwnerTracker::SeesAll(std::string_view kind, std::string_view ns) const {
  const auto creator =
      model::TraitsOf(kind).HasReplicaSets() ? Kind::kReplicaSet : model::ParseKind(kind).value();
  return state_.Sync(creator, ns) == state::SyncStatus::kCurrent;
}

void OwnerTracker::NoteRefusal(const model::Event& event) {
  const auto kind = model::ParseWorkloadKind(event.about.kind);
  model::Meta meta{.name = event.about.name, .ns = event.Namespace(), .uid = event.about.uid};
  if (!kind || SeesAll(event.about.kind, meta.ns)) return;
  auto self = OwnerRef(*kind, meta);
  auto* group = groups_.Find(state::UidKey(self.kind, meta.ns, meta.uid));
  // Without a Pod or an owner, nothing shows that its Pods would match a selector.
  if (group != nullptr ? group->owner_kind.has_value() : policy_.selector != model::Selector{}) return;
  if (group == nullptr) group = &groups_.OfOwner(self.kind, meta, self);
  MachineOf(*group).Observe(std::move(self), std::move(meta), std::nullopt);
}

void OwnerTracker::Remove(Key key, Journal::Ending ending) {
  evictions_.WakeOwner(key);
  if (auto* group = groups_.Find(key)) group->owner_kind.reset();
  DropMachine(key, ending);
}

void OwnerTracker::EndList(Kind kind, const std::string& ns, uint32_t list_number) {
  std::vector<Key> gone;
  for (const auto& [key, group] : groups_.all()) {
    if (group.owner_kind == kind && group.list_number < list_number &&
        (ns.empty() || group.workload->ns == ns)) {
      gone.push_back(key);
    }
  }
  for (const Key key : gone) Remove(key, Journal::Ending::kUnknown);
}

std::optional<diagnosis::OwnerStall> OwnerTracker::LastHold(const Group& group, const model::Meta& job,
                                                            const diagnosis::OwnerState& state,
                                                            WallTime now) const {
  if (auto hold = pods_.HoldOf(group, now)) return hold;
  diagnosis::Evidence last_pod;
  MaybeTime last_seen = job.created;  // An earlier Job of this name may have left Events too.
  for (const Key key : state_.facts().PodsNamedAfter(job.ns, job.name)) {
    // Another workload of the same name has Pods with names like the Job's.
    if (const auto* owner = pods_.GroupOf(key); owner != nullptr && owner != &group) continue;
    const auto facts = state_.facts().Of(key);
    const diagnosis::Evidence evidence{{facts.begin(), facts.end()}, true};
    const auto* app =
        evidence.NewestIf([](const auto& fact) { return fact.kind == FactKind::kStarted && !fact.init; });
    if (app != nullptr && app->last >= job.created) return std::nullopt;
    if (const WallTime seen = std::ranges::max_element(facts, {}, &state::EventFact::last)->last;
        seen >= last_seen) {
      last_pod = evidence;
      last_seen = seen;
    }
  }
  return diagnosis::FromEventsOfLostPod(last_pod, state, policy_.patterns);
}

OwnerMachine::OwnerDecision OwnerTracker::Step(const Group& group, OwnerMachine& machine,
                                               const state::ClusterView& view, WallTime now) const {
  const auto& meta = machine.meta();
  if (!group.owner_kind && SeesAll(machine.self().kind, meta.ns))
    return {.settled = true};  // Only its Events are left.
  // Without Jobs, nothing would show that a CronJob's refusal has ended.
  const auto jobs = state_.Sync(Kind::kJob, meta.ns);
  if (machine.self().kind == "CronJob" &&
      (jobs == state::SyncStatus::kUnwatched || jobs == state::SyncStatus::kRefused))
    return {.settled = true};
  const auto evidence = EvidenceOfOwner(group, machine.self(), view);
  const ObjectLimits limits(policy_, meta, state_.LastSeen<model::Namespace>("", meta.ns));
  auto decision = machine.Decide(group, {view, evidence, limits, policy_.patterns, {}, {}, now}, publishes_,
                                 [&](const auto& job) { return LastHold(group, meta, job, now); });
  decision.settled = decision.settled || machine.IsSettled(evidence, now);
  return decision;
}

void OwnerTracker::Record(Key key, const OwnerMachine::OwnerDecision& decision, WallTime now) {
  const auto& machine = machines_.at(key);
  if (const auto& episode = machine.episode()) {
    journal_->Stalled(tickets_[key],
                      {.key = key,
                       .workload = *groups_.At(key).workload,
                       .episode = *episode,
                       .chain = roots_.ChainOf(members_.at(key)).get(),
                       .created = machine.meta().created,
                       .failed = decision.gave_up},
                      now);
  } else if (auto ticket = tickets_.extract(key)) {
    journal_->Ended(ticket.mapped(), decision.ending, decision.recovered ? decision.recovered->until : now);
  }
}

void OwnerTracker::Decide(Key key, WallTime now) {
  if (evictions_.Has(key)) return evictions_.Decide(key, now);
  const auto found = machines_.find(key);
  if (found == machines_.end() || state_.Sync(Kind::kPod, NamespaceOf(key)) == state::SyncStatus::kRefused)
    return;
  auto& machine = found->second;
  const auto& group = groups_.At(key);
  const state::ClusterView view(state_);
  const auto decision = Step(group, machine, view, now);
  const auto report = [&](const Episode& episode) {
    return Describe(IdentifyOwner(*group.workload, machine.self(), episode.finished), episode);
  };
  if (decision.recovered) output_.Recovered(report(*decision.recovered));
  auto& member = members_[key];
  roots_.Note(member, StallOfOwner(*group.workload, machine, decision));
  if (machine.episode() && roots_.TakeAnnouncement(member, decision.announce)) {
    auto stalled = report(*machine.episode());
    stalled.chain = *roots_.ChainOf(member);
    output_.Stalled(stalled);
  }
  if (journal_ != nullptr) Record(key, decision, now);
  if (decision.settled) return DropMachine(key, Journal::Ending::kUnknown);
  auto dependencies = view.dependencies();
  if (member.stall != 0) dependencies.push_back(member.stall);
  queue_.DependOn(key, std::move(dependencies));
  queue_.Schedule(key, decision.recheck_at);
}

void OwnerTracker::WakeAll(bool resume) {
  evictions_.WakeAll(resume);
  for (auto& [key, machine] : machines_) {
    queue_.Wake(key);
    if (!resume) continue;
    machine.Resume();
    members_[key].told.reset();
  }
}

std::vector<Key> OwnerTracker::Unsettled(std::string_view ns) const {
  std::vector<Key> keys = evictions_.Unsettled(ns);
  for (const auto& [key, machine] : machines_) {
    if (ns.empty() || machine.meta().ns == ns) keys.push_back(key);
  }
  return keys;
}

std::optional<Report> OwnerTracker::Explain(Key key, const state::ClusterView& view, WallTime now,
                                            std::optional<roots::Stall>* stall) const {
  if (evictions_.Has(key)) return evictions_.Explain(key, view, now);
  auto machine = machines_.at(key);  // A copy, so that asking changes nothing.
  const auto& group = groups_.At(key);
  auto decision = Step(group, machine, view, now);
  if (!decision.stall) return std::nullopt;
  if (stall != nullptr) *stall = StallOfOwner(*group.workload, machine, decision);
  const auto& episode = machine.episode();
  auto report = IdentifyOwner(*group.workload, machine.self(), episode && episode->finished);
  report.stage = decision.stall->stage;
  report.since = decision.stall->since;
  if (episode) report = Describe(std::move(report), *episode);
  if (!episode) report.stalls_at = decision.stalls_at;
  report.finding = std::move(decision.stall->finding);
  return report;
}

void OwnerTracker::AddTo(MetricsBuilder& metrics) const {
  evictions_.AddTo(metrics);
  for (const auto& [key, member] : members_) {
    if (const auto& episode = machines_.at(key).episode())
      metrics.AddChain({*groups_.At(key).workload, *episode}, roots_.ChainOf(member));
  }
  for (const auto& [key, machine] : machines_) {
    const auto& episode = machine.episode();
    if (!episode) continue;
    const auto& workload = *groups_.At(key).workload;
    metrics.AddStall({workload, *episode});
    metrics.AddAttempt({workload, *episode},
                       revisions::RevisionStore::RefOf(machine.self().kind, workload.ns, machine.self().name),
                       {episode->since});
  }
}

}  // namespace podstall::engine
