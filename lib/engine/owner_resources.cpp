// Custom resources that say that something holds them, where no Pod shows it.
#include <absl/container/flat_hash_set.h>

#include "base/text.h"
#include "custom/resource.h"
#include "engine/owner_tracker.h"
#include "model/revision.h"
#include "roots/edges.h"

namespace podstall::engine {
namespace {

using custom::State;
using diagnosis::Cause;
using diagnosis::ResourceCause;
using model::CustomResource;
using roots::ParentOf;
using state::SyncStatus;

// Many operators say that they are in progress during each new attempt.
constexpr Duration kLongestAttempt = 1min;
constexpr Duration kLongestNewTry = 3min;  // Of a spec that was seen to fail.

bool IsHeld(State state) { return state >= State::kProgressing; }

bool RunsOnce(model::Kind kind) {
  const auto* row = custom::RowOf(kind);
  return row != nullptr && row->runs_once;
}

Key MarkKey(std::string_view ns, std::string_view label, std::string_view value) {
  return absl::HashOf(state::KeyOf(ns, label, value), 'm');
}

void MakeEarlier(MaybeTime& time, MaybeTime other) {
  if (other && (!time || other < time)) time = other;
}

// A phase has no date, but the conditions beside it change with it.
custom::Verdict WithDate(custom::Verdict verdict, const CustomResource& record) {
  if (verdict.dated || verdict.state != State::kFailing) return verdict;
  for (const auto& condition : record.conditions) verdict.since = std::max(verdict.since, condition.changed);
  return verdict;
}

// Whether its owner has got over its failure. Operators keep old revisions and runs.
bool IsHistory(const CustomResource& record, const custom::Verdict& verdict, bool was_history,
               const state::ClusterView& view) {
  const auto& meta = record.meta;
  const auto* ref = meta.Controller();
  if (verdict.state != State::kFailing || ref == nullptr) return false;
  const auto kind = model::FindCustomKind(model::ApiGroup(ref->api_version), ref->kind);
  if (!kind) return false;
  const auto owner = view.Get<CustomResource>(Info(*kind).namespaced ? meta.ns : "", ref->name, *kind);
  if (!owner || owner->meta.uid != ref->uid) return false;
  if (RevisionNumber(meta) && RevisionNumber(meta) < RevisionNumber(owner->meta)) return true;

  const auto its = custom::Judge(*owner.value);
  const bool is_well = its.state == State::kHealthy || its.state == State::kDone;
  if ((is_well && verdict.final) || (was_history && its.state != State::kFailing)) return true;
  // An owner that has since set out again has moved on only if it has made another since.
  if (!is_well && (its.state != State::kProgressing || its.since <= verdict.since)) return false;
  const auto after = is_well ? meta.created : verdict.since;
  const auto newest_by_owner = [](const state::Listing<CustomResource>& all) {
    absl::flat_hash_map<std::string, MaybeTime> newest;
    for (const auto& item : all.items) {
      const auto& sibling = item.value->meta;
      if (const auto* parent = sibling.Controller())
        newest[parent->uid] = std::max(newest[parent->uid], sibling.created);
    }
    return newest;
  };
  const auto newest = view.Index<CustomResource>(meta.ns, newest_by_owner, record.kind);
  return newest->contains(ref->uid) && newest->at(ref->uid) > after;
}

}  // namespace

void OwnerTracker::Resource::Note(const CustomResource& record, bool live, bool in_rollout, WallTime now) {
  const auto verdict = WithDate(custom::Judge(record), record);
  // Progress after an edit may have only just begun, however old the resource is.
  const bool may_be_new = verdict.state == State::kProgressing && record.meta.generation > 1 && !in_rollout;
  if (std::exchange(state, verdict.state) != verdict.state && (live || may_be_new)) changed = now;

  const bool edited = std::exchange(generation, record.meta.generation) != record.meta.generation;
  const bool fails = state == State::kFailing;
  if (edited || (!fails && state != State::kProgressing) || (retry_until && now >= *retry_until))
    first_failure.reset();
  if (fails && !first_failure)
    first_failure =
        std::min(std::max(verdict.since, verdict.dated ? MaybeTime{} : changed).value_or(now), now);
  if (fails || !first_failure) {
    retry_until.reset();
  } else if (!retry_until) {
    retry_until = now + kLongestNewTry;
  }
}

void OwnerTracker::Put(const CustomResource& resource, bool live, WallTime now) {
  if (core_.options.publishes && custom::RowOf(resource.kind) == nullptr) return;
  if (!resource.conditions.empty()) answered_.insert(resource.kind);
  const auto& meta = resource.meta;
  const Key key = ResourceKey(resource.kind, meta.ns, meta.name);
  if (!Has(key) && custom::Judge(resource).state == State::kHealthy) return;  // It would settle at once.
  auto& machine = machines_[key];
  machine.meta = {.ns = meta.ns};
  if (resource.workload) machine.meta.labels = resource.workload->template_meta.labels;
  static const Resource kBlank{};  // GCC 12 takes a temporary for uninitialized.
  if (!machine.resource) machine.resource = kBlank;
  machine.resource->kind = resource.kind;
  if (machine.self.uid != meta.uid) machine.resource->first_failure.reset();
  machine.self = {resource.api_version, std::string(Name(resource.kind)), meta.name, meta.uid};
  machine.resource->Note(resource, live, core_.policy.rollout_began.has_value(), now);
  core_.queue.Wake(key);
}

void OwnerTracker::NoteWarning(const model::Event& event, WallTime now) {
  const auto group = model::ApiGroup(event.about.api_version);
  const auto kind = Contains(group, ".") ? model::FindCustomKind(group, event.about.kind) : std::nullopt;
  if (!kind) return;
  const auto ns = Info(*kind).namespaced ? event.Namespace() : "";
  const auto* resource = core_.state.LastSeen<CustomResource>(ns, event.about.name, *kind);
  if (resource != nullptr) Put(*resource, /*live=*/false, now);
}

void OwnerTracker::Tie(const Family::Tie& tie) {
  core_.groups.family.Add(tie);
  core_.queue.WakeDependents(Family::KeyOf(tie.front()));
}

void OwnerTracker::NoteParents(const model::Pod& pod) {
  if (pod.IsReady()) return;
  if (!pod_labels_) {
    pod_labels_.emplace();
    for (const auto* row : custom::Rows()) pod_labels_->insert(row->pod_label);
  }
  for (const auto& [label, value] : pod.meta.labels) {
    if (!pod_labels_->contains(label)) continue;
    const Key workload = core_.groups.OfPod(pod.meta).workload->key;
    Tie({MarkKey(pod.meta.ns, label, value), workload, workload});
  }
}

void OwnerTracker::NoteParent(model::Kind kind, const model::Meta& meta) {
  const Key id =
      IsCustom(kind) ? ResourceKey(kind, meta.ns, meta.name) : state::UidKey(Name(kind), meta.ns, meta.uid);
  core_.groups.family.Remove(id);
  if (const auto* parent = ParentOf(meta))
    Tie({state::KeyOf(meta.ns, parent->kind, parent->name), state::KeyOf(meta.ns, Name(kind), meta.name),
         id});
}

custom::Verdict OwnerTracker::VerdictOn(const CustomResource& resource,
                                        const state::ClusterView& view) const {
  auto verdict = WithDate(custom::Judge(resource, view), resource);
  // No row says that its kind gets a status, but another object of it shows that.
  if (verdict.state == State::kNoOpinion && !resource.has_status && answered_.contains(resource.kind) &&
      custom::RowOf(resource.kind) == nullptr)
    verdict.state = State::kUnanswered;
  // Outside a rollout, nothing tells for how long its status has been behind.
  if (verdict.sign == "observedGeneration" && core_.policy.rollout_began) verdict.state = State::kUnanswered;
  return verdict;
}

MaybeTime OwnerTracker::LacksSince(const CustomResource& record, const state::ClusterView& view, WallTime now,
                                   OwnerDecision& decision) const {
  MaybeTime since;
  for (const auto& need : custom::Needs(record)) {
    if (!IsCustom(need.kind)) continue;
    const auto found = view.Get<CustomResource>(need.ns, need.name, need.kind);
    if (found.absent()) return record.meta.created;
    const auto machine = machines_.find(ResourceKey(need.kind, need.ns, need.name));
    if (!found || machine == machines_.end()) continue;
    const auto& its = *machine->second.resource;
    if (its.retry_until && (!machine->second.episode || now >= *its.retry_until)) continue;
    MakeEarlier(since, its.first_failure);
    MakeEarlier(decision.recheck_at, its.retry_until);
  }
  return since;
}

ObjectLimits OwnerTracker::ChooseWorkload(Resource& resource, const CustomResource& record,
                                          const state::ClusterView& view, OwnerDecision& decision) const {
  const auto* meta = &record.meta;
  const auto& ns = record.meta.ns;
  model::Owner top{record.api_version, std::string(Name(record.kind)), meta->name, meta->uid};
  const auto* row = custom::RowOf(record.kind);
  // A Pod has reports of its own.
  if (const auto* owner = ParentOf(*meta);
      row != nullptr && row->is_ticket && owner && owner->kind != "Pod") {
    top = {Printable(owner->api_version), Printable(owner->kind), Printable(owner->name),
           Printable(owner->uid)};
    const Key job = state::UidKey(owner->kind, ns, owner->uid);
    decision.read.push_back(OwnerKey(job));
    if (const auto* group = core_.groups.Find(job); group != nullptr && group->suspended) {
      top = group->workload->ref;
      meta = group->suspended.get();
    } else if (const auto kind = model::FindCustomKind(model::ApiGroup(owner->api_version), owner->kind)) {
      if (const auto parent = view.Get<CustomResource>(ns, owner->name, *kind)) meta = &parent->meta;
    }
  }
  resource.workload = {.key = state::KeyOf(ns, top.kind, top.name), .ns = ns, .ref = top};
  return core_.LimitsOf(*meta);
}

OwnerTracker::Below OwnerTracker::LookBelow(const CustomResource& resource, const state::ClusterView& view,
                                            WallTime now, OwnerDecision& decision) const {
  const auto& meta = resource.meta;
  const auto is_held_up = [&](Key key) {
    const auto found = machines_.find(key);
    if (found == machines_.end() || key == ResourceKey(resource.kind, meta.ns, meta.name)) return false;
    auto child = found->second;
    // One without a row is shown only to those who name it.
    if (child.resource && custom::RowOf(child.resource->kind) == nullptr) return false;
    decision.read.push_back(Family::KeyOf(key));
    const auto its =
        child.resource ? JudgeResource(child, view, now, /*alone=*/true) : Judge(child, view, now);
    MakeEarlier(decision.recheck_at, its.recheck_at);
    return its.stall.has_value();
  };
  std::vector<Key> open{state::KeyOf(meta.ns, Name(resource.kind), meta.name)};
  if (const auto* row = custom::RowOf(resource.kind); row != nullptr && !row->pod_label.empty())
    open.push_back(MarkKey(meta.ns, row->pod_label, meta.name));
  absl::flat_hash_set<Key> seen(open.begin(), open.end());
  Below below;
  while (!open.empty()) {
    const Key key = open.back();
    open.pop_back();
    decision.read.push_back(Family::KeyOf(key));
    if (const auto* workload = core_.groups.FindWorkload(key)) {
      for (const auto* group : workload->groups) {
        if (group->counts.ready < group->counts.pods || is_held_up(group->key)) return {.held_up = true};
        below.has_pods = below.has_pods || group->pods > 0;
        if (group->counts.ready > 0) below.ready = std::max<MaybeTime>(below.ready, group->ready.last);
      }
    }
    for (const auto& [parent, child, id] : core_.groups.family.ChildrenOf(key)) {
      if (is_held_up(id)) return {.held_up = true};
      if (seen.insert(child).second) open.push_back(child);
    }
  }
  return below;
}

bool OwnerTracker::TimeResource(const Machine& machine, const CustomResource& record,
                                const custom::Verdict& verdict, const ObjectLimits& limits,
                                const Below& below, MaybeTime lacks_since, WallTime now,
                                OwnerDecision& decision) const {
  auto& [stage, since, finding] = *decision.stall;
  if (verdict.state == State::kQueued) return true;
  if (verdict.final) {
    decision.failed = since;
    if (now >= since + kFinishedFor) return false;
    decision.stalls_at = since;
    MakeEarlier(decision.recheck_at, since + kFinishedFor);
    return true;
  }
  const auto& resource = *machine.resource;
  MaybeTime seen = verdict.dated ? std::nullopt : resource.changed;
  if (resource.state == State::kFailing && resource.first_failure) {
    since = *resource.first_failure;
    seen.reset();
  }
  since = std::min(*std::max({MaybeTime{since}, seen, below.ready, core_.policy.rollout_began}), now);
  const bool progresses = verdict.state == State::kProgressing;
  const auto limit = limits.For(stage, progresses ? Cause::kResourceFailing : finding.cause, progresses);
  WallTime due = since + std::max(limit, limits.slow_start());
  if (lacks_since) {
    const auto shorter = std::max(limits.For(stage, Cause::kResourceFailing, false), limits.slow_start());
    due = std::min(due, std::max(since, *lacks_since) + shorter);
  }
  if (now < due) MakeEarlier(decision.recheck_at, due);
  if (!progresses) {
    decision.stalls_at = machine.episode ? now : due;
    return true;
  }

  if (RunsOnce(record.kind) && (below.has_pods || verdict.reason == "Running")) return false;
  const bool gives_reason = !verdict.reason.empty() || !verdict.Quote().empty() || lacks_since;
  if (gives_reason) decision.stalls_at = due;
  if (const auto until = resource.retry_until.value_or(since + kLongestAttempt);
      machine.episode && now < until) {
    finding = machine.episode->finding;
    decision.stalls_at = now;
    MakeEarlier(decision.recheck_at, until);
    return true;
  }
  if (now < due) return true;
  if (gives_reason) finding = ResourceCause(record, verdict, /*overdue=*/true);
  return gives_reason;
}

OwnerTracker::OwnerDecision OwnerTracker::JudgeResource(Machine& machine, const state::ClusterView& view,
                                                        WallTime now, bool alone) const {
  auto& resource = *machine.resource;
  auto& episode = machine.episode;
  const auto& ns = machine.meta.ns;
  const auto* record = core_.state.LastSeen<CustomResource>(ns, machine.self.name, resource.kind);
  const auto verdict = record != nullptr ? VerdictOn(*record, view) : custom::Verdict{};
  if (record == nullptr || !IsHeld(verdict.state)) {
    OwnerDecision decision{.settled = true};
    if (episode && (verdict.state == State::kHealthy || verdict.state == State::kDone)) {
      decision.recovered = episode;
      decision.recovered->until = now;
    }
    episode.reset();
    return decision;
  }

  OwnerDecision decision;
  decision.created = record->meta.created;
  const auto limits = ChooseWorkload(resource, *record, view, decision);
  const auto below = alone ? Below{} : LookBelow(*record, view, now, decision);
  const bool told_below = below.held_up && (!resource.named || verdict.state == State::kProgressing);
  const auto sync = view.Sync(resource.kind, ns);
  const bool unsure = !episode && (sync == SyncStatus::kBehind || sync == SyncStatus::kForbidden);
  // Where only some namespaces are watched, what has none can be a root but has no report.
  const bool watched = view.Sync(model::Kind::kPod, ns) != SyncStatus::kUnwatched &&
                       core_.policy.selector.Matches(record->meta.labels);
  resource.is_history = !resource.named && IsHistory(*record, verdict, resource.is_history, view);
  if (watched && !limits.ignored() && !told_below && !unsure && !resource.is_history) {
    decision.stall = {diagnosis::Stage::kNotCreated, std::min(verdict.since.value_or(now), now),
                      ResourceCause(*record, verdict, /*overdue=*/false)};
    const bool waits = verdict.state == State::kProgressing && !record->meta.DeletionRequested();
    auto lacks_since = waits ? LacksSince(*record, view, now, decision) : std::nullopt;
    // Most progress is over by then, which spares it a look at every Deployment.
    if (const auto look_at = decision.stall->since + kLongestNewTry; waits && now < look_at) {
      MakeEarlier(decision.recheck_at, look_at);
    } else if (waits && !RunsOnce(resource.kind) && roots::IsOperatorStopped(view, resource.kind)) {
      MakeEarlier(lacks_since, look_at);
      if (!core_.options.publishes) resource.changed.reset();  // However new it is, it cannot go on.
    }
    const bool counts = TimeResource(machine, *record, verdict, limits, below, lacks_since, now, decision);
    if (!counts && !resource.named) decision.stall.reset();
  }

  if (decision.stall && decision.stalls_at && now >= *decision.stalls_at) {
    if (episode) decision.stall->since = episode->since;
    const auto& top = resource.workload.ref;
    const auto home = ns.empty() ? model::kClusterEventsNamespace : std::string_view(ns);
    machine.Stall(decision, {view.EventsOf(top.kind, home, top.name, top.uid)});
    return decision;
  }
  if (decision.failed) decision.outcome = StallOutcome::kFailed;
  if ((decision.stall && !decision.failed) || resource.is_history)
    decision.outcome = StallOutcome::kRecovered;
  episode.reset();
  return decision;
}

}  // namespace podstall::engine
