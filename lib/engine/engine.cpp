#include "engine/engine.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include "diagnosis/why.h"
#include "model/workload_kinds.h"

namespace podstall::engine {

using model::Kind;

Engine::Engine(Policy policy, const EngineOptions& options) : core_(std::move(policy), options) {
  core_.state.logs().enabled = core_.policy.reads_logs;
  core_.state.logs().for_user = core_.policy.for_user;
  Subscribe([this](const Transition& transition) {
    if (const auto* seen = std::get_if<PodSeen>(&transition)) startups_.On(*seen);
  });
}

void Engine::Put(const std::shared_ptr<const model::Object>& object, bool live, WallTime now) {
  const auto* pod = std::get_if<model::Pod>(object.get());
  if (pod == nullptr) return Put(*object, live, now);
  PutPod({object, pod}, live ? Arrival::kLive : Arrival::kListed, /*is_held=*/false, now);
}

void Engine::PutPod(const std::shared_ptr<const model::Pod>& pod, Arrival arrival, bool is_held,
                    WallTime now) {
  owners_.NoteEviction(*pod, now);
  pods_.Put(pod, arrival, is_held, now);
  owners_.NoteParents(*pod);
  owner_labels_.PutPod(pod->meta, core_.groups);
}

void Engine::PutWorkload(const model::Workload& workload, WallTime now) {
  if (!TraitsOf(workload.kind).HasReplicaSets() || core_.policy.rollout_began) owners_.Put(workload, now);
  core_.rollouts.Put(workload, now);
  if (model::WorkloadAbove(workload) == nullptr) owners_.NoteParent(workload.kind, workload.meta);
  core_.state.PutWorkload(workload);
  owner_labels_.PutWorkload(workload, core_.groups);
}

void Engine::Put(const model::Object& object, bool live, WallTime now) {
  if (std::holds_alternative<model::Pod>(object))
    return Put(std::make_shared<const model::Object>(object), live, now);
  if (const auto* workload = std::get_if<model::Workload>(&object)) return PutWorkload(*workload, now);
  if (const auto* event = std::get_if<model::Event>(&object)) {
    if (event->reason == state::kRefusedReason) owners_.NoteRefusal(*event);
    owners_.NoteEviction(*event, now);
    owners_.NoteWarning(*event, now);
  } else if (const auto* resource = std::get_if<model::CustomResource>(&object)) {
    owners_.Put(*resource, live, now);
    owners_.NoteParent(resource->kind, resource->meta);
  } else if (const auto* ns = std::get_if<model::Namespace>(&object)) {
    NoteOverrides(ns->meta);
  }
  core_.state.Put(object);
  owner_labels_.Put(KindOf(object), MetaOf(object));
}

void Engine::NoteOverrides(const model::Meta& ns) {
  const auto* before = core_.state.LastSeen<model::Namespace>("", ns.name);
  const auto overrides = ReadOverrides(ns);
  if (overrides == (before != nullptr ? ReadOverrides(before->meta) : Overrides{})) return;
  if (!overrides.problem.empty())
    core_.Emit(BadAnnotation{fmt::format("Namespace {}: {}", ns.name, overrides.problem)});
  wake_all_ = true;
}

void Engine::Remove(const state::Removal& removal) {
  const auto& [kind, key, meta, missed] = removal;
  const auto outcome = missed ? StallOutcome::kUnknown : StallOutcome::kDeleted;
  if (kind == Kind::kPod) return pods_.Remove(key, outcome);
  if (IsWorkload(kind)) {
    owners_.Remove(key, outcome);
    core_.rollouts.Remove(kind, meta);
  }
  if (IsCustom(kind)) owners_.Remove(OwnerTracker::ResourceKey(kind, meta.ns, meta.name), outcome);
  core_.state.Remove(kind, meta);
  owner_labels_.Remove(kind, meta);
}

void Engine::SetSync(Kind kind, const std::string& ns, state::SyncStatus status) {
  // While Pods are behind nothing is decided, and no answer depends on their status but for a refusal.
  const bool was_refused = core_.state.Sync(kind, ns) == state::SyncStatus::kForbidden;
  if (!core_.state.SetSync(kind, ns, status)) return;
  core_.roots.NoteSync(kind, ns, status);
  if (kind != Kind::kPod || was_refused) wake_all_ = true;
}

void Engine::PutLog(const state::LogRequest& request, logs::Reading reading, WallTime now) {
  const bool publishes = core_.options.publishes;
  if (publishes && !core_.options.keeps_log_text)
    diagnosis::DropText(reading, pods_.PodOf(state::UidKey("Pod", request.ns, request.uid)).get());
  if (core_.state.logs().Put(request, std::move(reading), now, /*keep_own=*/!publishes))
    core_.queue.WakeDependents(request.alike);
}

void Engine::SetPolicy(Policy policy) {
  core_.policy = std::move(policy);
  core_.state.logs().enabled = core_.policy.reads_logs;
  core_.state.logs().for_user = core_.policy.for_user;
  wake_all_ = true;
}

void Engine::WakeAll(bool resume) {
  pods_.WakeAll(resume);
  owners_.WakeAll(resume);
}

std::string_view Engine::NamespaceOf(Key key) const {
  if (const auto* group = pods_.GroupOf(key)) return group->workload->ns;
  return owners_.NamespaceOf(key);
}

void Engine::Hold(Holds holds, WallTime now) {
  const auto released = [&](const auto& entry) { return !holds.contains(entry.first); };
  if (std::ranges::any_of(holds_, released)) core_.roots.NoteRelease();
  for (const auto& entry : put_off_) {
    if (!released(entry)) continue;
    for (const Key key : entry.second) {
      if (!NamespaceOf(key).empty() || owners_.Has(key)) core_.queue.Schedule(key, now);
    }
  }
  std::erase_if(put_off_, released);
  holds_ = std::move(holds);
}

WallTime Engine::TimeOf(Key key, WallTime now) const {
  const auto hold = holds_.empty() ? holds_.end() : holds_.find(NamespaceOf(key));
  return hold == holds_.end() ? now : std::min(now, hold->second);
}

void Engine::Decide(Key key, WallTime now) {
  if (core_.roots.Decide(key) || startups_.Decide(key, now)) return;
  const auto ns = NamespaceOf(key);
  if (const auto hold = holds_.find(ns); hold != holds_.end()) {
    put_off_[hold->first].insert(key);
  } else if (core_.state.Sync(Kind::kPod, ns) != state::SyncStatus::kForbidden && !pods_.Decide(key, now)) {
    owners_.Decide(key, now);
  }
}

void Engine::Advance(WallTime now, size_t most) {
  if (std::exchange(wake_all_, false)) {
    WakeAll(/*resume=*/false);
    core_.roots.Invalidate();
  }
  for (; most > 0; --most) {
    const auto key = core_.queue.Take(now);
    if (key) Decide(*key, now);
    if (!core_.roots.Pass(now, /*all_decided=*/!key, core_.SeesAllPods(), holds_) && !key) return;
  }
}

MaybeTime Engine::NextDeadline() const {
  if (wake_all_) return WallTime::min();
  const auto [decision, pass] = std::pair(core_.queue.Next(), core_.roots.NextPass());
  return decision && pass ? std::min(decision, pass) : std::max(decision, pass);
}

std::vector<std::pair<Key, std::string_view>> Engine::Overdue(WallTime now, size_t most) const {
  std::vector<std::pair<Key, std::string_view>> overdue;
  for (const Key key : core_.queue.Overdue(now, most)) {
    const auto ns = NamespaceOf(key);
    if (!ns.empty() && !holds_.contains(ns) &&
        core_.state.Sync(Kind::kPod, ns) != state::SyncStatus::kForbidden)
      overdue.emplace_back(key, ns);
  }
  return overdue;
}

PodVersion Engine::VersionOf(Key key) const {
  const auto pod = pods_.PodOf(key);
  if (!pod) return {std::string(NamespaceOf(key))};
  return {pod->meta.ns, pod->meta.name, pod->meta.uid, pod->meta.resource_version};
}

MetricsSnapshot Engine::Metrics(size_t most_pods) const {
  MetricsBuilder builder(core_.rollouts, core_.groups, most_pods);
  pods_.AddTo(builder);
  owners_.AddTo(builder);
  auto metrics = std::move(builder).Finish(core_.policy);
  owner_labels_.AddTo(metrics, core_.groups, core_.state);
  metrics.evidence_bytes = core_.state.facts().bytes();
  return metrics;
}

MetricsSnapshot Engine::Workloads(std::span<const Report> reports) const {
  absl::flat_hash_set<Key> reported;
  for (const auto& report : reports)
    reported.insert(state::KeyOf(report.ns, report.workload.kind, report.workload.name));
  MetricsBuilder builder(core_.rollouts, core_.groups);
  for (const auto& [key, group] : core_.groups.all()) {
    if (reported.contains(group.workload->key)) builder.AddWorkload(*group.workload);
  }
  auto metrics = std::move(builder).Finish(core_.policy);
  owner_labels_.AddTo(metrics, core_.groups, core_.state);
  return metrics;
}

size_t Engine::CountPods(std::string_view ns) const {
  size_t pods = 0;
  for (const auto& [key, group] : core_.groups.all()) {
    if (ns.empty() || group.workload->ns == ns) pods += static_cast<size_t>(group.pods);
  }
  return pods;
}

std::shared_ptr<const model::Pod> Engine::PodOf(const Report& report) const {
  return pods_.PodOf(state::UidKey(report.kind, report.ns, report.uid));
}

diagnosis::Evidence Engine::EvidenceOf(const model::Pod& pod) const {
  return diagnosis::EvidenceOf(pod, state::ClusterView(core_.state));
}

revisions::StartTimes Engine::HistoryOf(std::string_view ns, const model::WorkloadName& workload) const {
  const auto found = core_.groups.workloads().find(state::KeyOf(ns, workload.kind, workload.name));
  return found == core_.groups.workloads().end() ? revisions::StartTimes{} : found->second.history;
}

std::vector<revisions::WorkloadStartup> Engine::Startups(std::string_view ns) const {
  absl::flat_hash_map<const TopOwner*, int> replicas;
  for (const auto& [key, group] : core_.groups.all()) {
    const auto* workload = group.workload;
    if ((ns.empty() || workload->ns == ns) && !workload->history.empty())
      replicas[workload] += group.counts.pods;
  }
  std::vector<revisions::WorkloadStartup> startups;
  startups.reserve(replicas.size());
  for (const auto& [workload, pods] : replicas) {
    auto revisions = workload->history.Profiles();
    // A rollback makes an old revision the newest.
    std::ranges::stable_sort(revisions, std::ranges::greater{}, &revisions::Profile::number);
    startups.push_back({workload->ns, workload->name(), std::max(pods, 1), std::move(revisions)});
  }
  return startups;
}

std::string Engine::DescribeRollout(const model::Pod& pod, const diagnosis::Finding& finding,
                                    WallTime now) const {
  const auto revision = revisions::RevisionStore::RefOf(pod.meta);
  return core_.rollouts.MayBlame(revision, revisions::AttemptOf(pod, now))
             ? core_.rollouts.Describe(revision, finding)
             : "";
}

}  // namespace podstall::engine
