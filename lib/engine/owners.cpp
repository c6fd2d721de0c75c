#include <fmt/core.h>

#include "engine/state.h"

namespace podstall::engine {
namespace {

// The owner's identity with its Pods' labels and annotations, so that the same limits hold for both.
model::Meta AsItsPods(const model::Workload& owner) {
  return {.name = owner.meta.name,
          .ns = owner.meta.ns,
          .uid = owner.meta.uid,
          .created = owner.meta.created,
          .labels = owner.template_meta.labels,
          .annotations = owner.template_meta.annotations};
}

}  // namespace

OwnerMachine& TrackerState::MachineOf(Group& group) {
  group.pinned = true;
  // podstall's own Events about it are on the workload, or on the Job itself.
  queue.Follow(group.key, {group.key, ObjectKey(group.workload->ns, group.workload->ref.uid)});
  queue.Wake(group.key);
  return owners[group.key];
}

void TrackerState::DropMachine(Key key) {
  if (owners.erase(key) > 0) queue.Remove(key);
  // Should it want Pods again, these refusals will say nothing about them.
  facts.Forget(key, diagnosis::FactKind::kPodRefused);
  if (auto* group = groups.Find(key)) {
    group->pinned = false;
    groups.Release(*group);
  }
}

void TrackerState::ApplyOwner(const model::Workload& owner, WallTime now) {
  const Key key = ObjectKey(owner.meta.ns, owner.meta.uid);
  // Most ReplicaSets are old revisions without Pods.
  if (owner.kind == model::WorkloadKind::kReplicaSet && owner.wanted == 0 && owner.current == 0)
    return RemoveOwner(key);

  model::Owner self{fmt::format("{}/v1", ApiGroup(owner.kind)), std::string(Name(owner.kind)),
                    owner.meta.name, owner.meta.uid};
  const auto* above = model::WorkloadAbove(owner);
  auto& group = groups.OfOwner(owner.meta, above != nullptr ? *above : self);
  group.owner_kind = owner.kind;
  group.list_number = list_number;
  auto state = diagnosis::StateOf(owner);
  if (!policy.selector.Matches(owner.template_meta.labels)) state = {};
  if (group.pinned || OwnerMachine::Concerns(state, now))
    MachineOf(group).Observe(std::move(self), AsItsPods(owner), std::move(state));
}

void TrackerState::ApplyUnseenOwner(const model::Reference& about) {
  const auto kind = model::ParseWorkloadKind(about.kind);
  auto* group = groups.Find(ObjectKey(about.ns, about.uid));
  if (!kind || kind == model::WorkloadKind::kCronJob || (group != nullptr && group->owner_kind)) return;
  if (group == nullptr && policy.selector != model::Selector{})
    return;  // Nothing shows that its Pods would match.
  model::Meta meta{.name = about.name, .ns = about.ns, .uid = about.uid};
  model::Owner self{fmt::format("{}/v1", ApiGroup(*kind)), about.kind, about.name, about.uid};
  if (group == nullptr) group = &groups.OfOwner(meta, self);
  MachineOf(*group).Observe(std::move(self), std::move(meta), std::nullopt);
}

void TrackerState::RemoveOwner(Key key) {
  if (auto* group = groups.Find(key)) group->owner_kind.reset();
  DropMachine(key);
}

void TrackerState::DecideOwner(Key key, OwnerMachine& machine, WallTime now) {
  const auto& group = *groups.Find(key);
  const auto& workload = *group.workload;
  if (sight.owners && !group.owner_kind) return DropMachine(key);  // Its Events have outlived it.

  diagnosis::Evidence evidence{.has_events = sight.events};
  if (const Key top = ObjectKey(workload.ns, workload.ref.uid); top != key) {
    facts.AppendTo(evidence.facts, top);
    // A CronJob's own refusals are of Jobs.
    std::erase_if(evidence.facts, [](const diagnosis::EventFact& fact) {
      return fact.kind == diagnosis::FactKind::kPodRefused;
    });
  }
  facts.AppendTo(evidence.facts, key);
  const auto limits = LimitsOf(machine.meta());
  const auto decision =
      machine.Decide(group, facts, {evidence, limits, policy.patterns, {}, {}, now, options.explain});

  const auto identify = [&](bool finished) {
    const auto& ref = finished || workload.ref.uid.empty() ? machine.self() : workload.ref;
    return Report{.api_version = ref.api_version,
                  .kind = ref.kind,
                  .ns = workload.ns,
                  .name = ref.name,
                  .uid = ref.uid,
                  .workload = workload.name(),
                  .owner_uid = machine.self().uid};
  };
  const auto& episode = machine.episode();
  if (decision.recovered) output.Recovered(Describe(identify(false), *decision.recovered));
  if (decision.announce) output.Stalled(Describe(identify(episode->finished), *episode));
  if (options.explain && episode) {
    output.Judged(Describe(identify(episode->finished), *episode));
  } else if (options.explain && decision.stall) {
    auto judged = identify(false);
    judged.stage = decision.stall->stage;
    judged.since = decision.stall->since;
    judged.stalls_at = decision.stalls_at;
    judged.finding = decision.stall->finding;
    output.Judged(judged);
  }

  if (machine.IsSettled(evidence, now)) return DropMachine(key);
  queue.Schedule(key, decision.recheck_at);
}

}  // namespace podstall::engine
