#include "engine/engine.h"

#include <fmt/core.h>

namespace podstall::engine {

using model::Kind;

Engine::Engine(Policy policy, Output& output, EngineOptions options)
    : policy_(std::move(policy)),
      output_(output),
      state_(
          options.max_evidence_bytes, [this](Key key) { return queue_.HasDependents(key); },
          [this](Key key) { queue_.WakeDependents(key); }),
      pods_(policy_, state_, groups_, queue_, output, options.started),
      owners_(policy_, state_, groups_, queue_, output, pods_) {}

void Engine::Put(model::Object object, bool live, WallTime now) {
  // Not make_shared, whose whole block would stay for as long as the PodTracker's weak pointer.
  Put(std::make_unique<const model::Object>(std::move(object)), live, now);
}

void Engine::Put(const std::shared_ptr<const model::Object>& object, bool live, WallTime now) {
  Track(object, live, now);
  owner_labels_.Put(*object, state_.list_number(), groups_);
}

void Engine::Track(const std::shared_ptr<const model::Object>& object, bool live, WallTime now) {
  if (const auto* pod = std::get_if<model::Pod>(object.get())) {
    owners_.evictions().Put(*pod, now);
    return pods_.Put({object, pod}, live ? Arrival::kLive : Arrival::kListed, now);
  }
  const auto* owner = std::get_if<model::Workload>(object.get());
  if (owner != nullptr && owner->kind != Kind::kDeployment) owners_.Put(*owner, now);
  if (const auto* ns = std::get_if<model::Namespace>(object.get())) NoteOverrides(ns->meta);
  const auto* event = std::get_if<model::Event>(object.get());
  if (event != nullptr && event->reason == state::kRefusedReason) owners_.NoteRefusal(*event);
  if (event != nullptr) owners_.evictions().Put(*event, now);
  state_.Put(*object);
}

void Engine::NoteOverrides(const model::Meta& ns) {
  const auto* before = state_.LastSeen<model::Namespace>("", ns.name);
  const auto overrides = ReadOverrides(ns);
  if (overrides == (before != nullptr ? ReadOverrides(before->meta) : Overrides{})) return;
  if (!overrides.problem.empty())
    output_.Problem(fmt::format("Namespace {}: {}", ns.name, overrides.problem));
  wake_all_ = true;
}

void Engine::Remove(Kind kind, const model::Meta& meta) {
  owner_labels_.Remove(kind, meta);
  const Key key = state::UidKey(Name(kind), meta.ns, meta.uid);
  if (kind == Kind::kPod) return pods_.Remove(key);
  if (IsWorkload(kind)) owners_.Remove(key);
  state_.Remove(kind, meta);
}

void Engine::EndList(Kind kind, const std::string& ns, uint32_t list_number) {
  owner_labels_.EndList(kind, ns, list_number);
  if (kind == Kind::kPod) return pods_.EndList(ns, list_number);
  if (IsWorkload(kind)) owners_.EndList(kind, ns, list_number);
  state_.EndList(kind, ns, list_number);
}

void Engine::SetSync(Kind kind, const std::string& ns, state::SyncStatus status) {
  // While Pods are behind nothing is decided, and no answer depends on their status but for a refusal.
  const bool was_refused = state_.Sync(kind, ns) == state::SyncStatus::kRefused;
  if (state_.SetSync(kind, ns, status) && (kind != Kind::kPod || was_refused)) wake_all_ = true;
}

void Engine::SetPolicy(Policy policy) {
  policy_ = std::move(policy);
  wake_all_ = true;
}

void Engine::Resume() {
  pods_.WakeAll(/*resume=*/true);
  owners_.WakeAll(/*resume=*/true);
}

void Engine::Advance(WallTime now, size_t most) {
  if (std::exchange(wake_all_, false)) {
    pods_.WakeAll(/*resume=*/false);
    owners_.WakeAll(/*resume=*/false);
  }
  for (; most > 0; --most) {
    const auto key = queue_.Take(now);
    if (!key) return;
    if (!pods_.Decide(*key, now)) owners_.Decide(*key, now);
  }
}

std::vector<PodVersion> Engine::Overdue(WallTime now, size_t most) const {
  std::vector<PodVersion> versions;
  for (const Key key : queue_.Overdue(now, most)) {
    auto version = pods_.VersionOf(key);
    if (!version) version = {owners_.NamespaceOf(key)};
    if (state_.Sync(Kind::kPod, version->ns) != state::SyncStatus::kRefused)
      versions.push_back(*std::move(version));
  }
  return versions;
}

std::vector<Report> Engine::List(const Filter& filter, WallTime now, state::Unanswered* unanswered) const {
  std::vector<Report> reports;
  const auto add = [&](const auto& tracker) {
    for (const Key key : tracker.Unsettled(filter.ns)) {
      const state::ClusterView view(state_);
      auto report = tracker.Explain(key, view, now);
      if (unanswered != nullptr) unanswered->insert(view.unanswered().begin(), view.unanswered().end());
      if (!report || report->ignored || (filter.only_stalled && !report->stalled)) continue;
      report->since = std::min(report->since, now);
      reports.push_back(*std::move(report));
    }
  };
  add(pods_);
  add(owners_);
  // Two revisions of a workload can both be refused. One that has stalled stands for the workload.
  const auto name = [](const Report& report) {
    return std::tie(report.ns, report.kind, report.name, report.uid);
  };
  std::ranges::sort(reports, {}, [&](const Report& report) {
    return std::tuple(name(report), !report.stalled, report.since);
  });
  const auto same = [&](const Report& a, const Report& b) { return name(a) == name(b); };
  return {reports.begin(), std::unique(reports.begin(), reports.end(), same)};
}

std::optional<Report> Engine::Explain(const model::ObjectRef& object, WallTime now) const {
  std::optional<Report> found;
  const auto search = [&](const auto& tracker, const std::vector<Key>& keys) {
    for (const Key key : keys) {
      auto report = tracker.Explain(key, state::ClusterView(state_), now);
      if (!report || report->kind != Name(object.kind) || report->name != object.name) continue;
      report->since = std::min(report->since, now);
      if ((object.uid.empty() || report->uid == object.uid) && !(found && found->stalled))
        found = std::move(report);
    }
  };
  if (object.kind != Kind::kPod) {
    search(owners_, owners_.Unsettled(object.ns));
  } else {
    search(pods_, object.uid.empty() ? pods_.Unsettled(object.ns)
                                     : std::vector{state::UidKey("Pod", object.ns, object.uid)});
  }
  return found;
}

MetricsSnapshot Engine::Metrics() const {
  MetricsBuilder builder;
  pods_.AddTo(builder);
  owners_.AddTo(builder);
  auto metrics = std::move(builder).Finish(groups_, policy_);
  owner_labels_.AddTo(metrics, groups_, state_);
  metrics.evidence_bytes = state_.facts().bytes();
  return metrics;
}

}  // namespace podstall::engine
