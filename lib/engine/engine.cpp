#include "engine/engine.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include "model/workload_kinds.h"

namespace podstall::engine {
namespace {

std::vector<Example> EachAlone(std::span<const Key> keys) {
  std::vector<Example> examples;
  examples.reserve(keys.size());
  for (const Key key : keys) examples.push_back({key});
  return examples;
}

}  // namespace

using model::Kind;

Engine::Engine(Policy policy, Output& output, EngineOptions options)
    : policy_(std::move(policy)),
      output_(output),
      state_(
          options.max_evidence_bytes, [this](Key key) { return queue_.HasDependents(key); },
          [this](Key key) { queue_.WakeDependents(key); }),
      roots_(state_, groups_, queue_, options.roots),
      pods_(policy_, state_, groups_, queue_, roots_, slowdowns_, output, options),
      owners_(policy_, state_, groups_, queue_, roots_, output, pods_, options) {}

void Engine::Put(model::Object object, bool live, WallTime now) {
  Put(std::make_shared<const model::Object>(std::move(object)), live, now);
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
  if (owner != nullptr && !TraitsOf(owner->kind).HasReplicaSets()) owners_.Put(*owner, now);
  if (owner != nullptr) rollouts_.Put(*owner, state_.list_number(), now);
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
  if (IsWorkload(kind)) rollouts_.Remove(kind, meta);
  state_.Remove(kind, meta);
}

void Engine::EndList(Kind kind, const std::string& ns, uint32_t list_number) {
  owner_labels_.EndList(kind, ns, list_number);
  if (kind == Kind::kPod) return pods_.EndList(ns, list_number);
  if (IsWorkload(kind)) owners_.EndList(kind, ns, list_number);
  if (IsWorkload(kind)) rollouts_.EndList(kind, ns, list_number);
  state_.EndList(kind, ns, list_number);
}

void Engine::SetSync(Kind kind, const std::string& ns, state::SyncStatus status) {
  // While Pods are behind nothing is decided, and no answer depends on their status but for a refusal.
  const bool was_refused = state_.Sync(kind, ns) == state::SyncStatus::kRefused;
  if (!state_.SetSync(kind, ns, status)) return;
  roots_.NoteSync(kind, ns, status);
  if (kind != Kind::kPod || was_refused) wake_all_ = true;
}

void Engine::SetPolicy(Policy policy) {
  policy_ = std::move(policy);
  wake_all_ = true;
}

void Engine::Resume() {
  pods_.WakeAll(/*resume=*/true);
  owners_.WakeAll(/*resume=*/true);
}

std::string_view Engine::NamespaceOf(Key key) const {
  if (const auto* group = pods_.GroupOf(key)) return group->workload->ns;
  return owners_.Has(key) ? owners_.NamespaceOf(key) : std::string_view{};
}

void Engine::Hold(Holds holds, WallTime now) {
  const auto released = [&](const auto& entry) { return !holds.contains(entry.first); };
  if (std::ranges::any_of(holds_, released)) roots_.NoteRelease();
  for (const auto& entry : put_off_) {
    if (!released(entry)) continue;
    for (const Key key : entry.second) {
      if (!NamespaceOf(key).empty()) queue_.Schedule(key, now);
    }
  }
  std::erase_if(put_off_, released);
  holds_ = std::move(holds);
}

bool Engine::PutOff(Key key) {
  const auto hold = holds_.empty() ? holds_.end() : holds_.find(NamespaceOf(key));
  if (hold == holds_.end()) return false;
  put_off_[hold->first].insert(key);
  return true;
}

WallTime Engine::TimeOf(Key key, WallTime now) const {
  const auto hold = holds_.empty() ? holds_.end() : holds_.find(NamespaceOf(key));
  return hold == holds_.end() ? now : std::min(now, hold->second);
}

void Engine::Advance(WallTime now, size_t most) {
  if (std::exchange(wake_all_, false)) {
    pods_.WakeAll(/*resume=*/false);
    owners_.WakeAll(/*resume=*/false);
    roots_.Invalidate();
  }
  slowdowns_.Advance(now);
  for (; most > 0; --most) {
    const auto key = queue_.Take(now);
    if (key && !roots_.Decide(*key) && !PutOff(*key) && !pods_.Decide(*key, now)) owners_.Decide(*key, now);
    if (!roots_.Pass(now, /*all_decided=*/!key, SeesAllPods(), holds_) && !key) return;
  }
}

MaybeTime Engine::NextDeadline() const {
  if (wake_all_) return WallTime::min();
  MaybeTime first;
  for (const auto time : {queue_.Next(), roots_.NextPass(), slowdowns_.Next()}) {
    if (time && (!first || time < first)) first = time;
  }
  return first;
}

std::vector<std::pair<Key, std::string_view>> Engine::Overdue(WallTime now, size_t most) const {
  std::vector<std::pair<Key, std::string_view>> overdue;
  for (const Key key : queue_.Overdue(now, most)) {
    const auto ns = NamespaceOf(key);
    if (!ns.empty() && !holds_.contains(ns) && state_.Sync(Kind::kPod, ns) != state::SyncStatus::kRefused)
      overdue.emplace_back(key, ns);
  }
  return overdue;
}

PodVersion Engine::VersionOf(Key key) const {
  return pods_.VersionOf(key).value_or(PodVersion{std::string(NamespaceOf(key))});
}

std::set<Key> Engine::WithRoots(std::span<const std::pair<Key, size_t>> extended,
                                std::span<const roots::Stall> stalls, const state::ClusterView& view,
                                WallTime now) const {
  if (extended.empty()) return {};
  std::vector<Report> reports(extended.size());
  std::vector<std::pair<Report*, size_t>> askers;
  askers.reserve(extended.size());
  for (size_t i = 0; i < extended.size(); ++i) askers.emplace_back(&reports[i], extended[i].second);
  roots_.AddChains(stalls, askers, view, SeesAllPods(), now);
  std::set<Key> rooted;
  for (size_t i = 0; i < extended.size(); ++i) {
    if (reports[i].chain.root() != nullptr) rooted.insert(extended[i].first);
  }
  return rooted;
}

std::vector<Report> Engine::Gather(std::string_view ns, const std::function<bool(const Report&)>& wanted,
                                   WallTime now, state::Unanswered* unanswered, bool summarize) const {
  std::vector<Report> reports;
  std::vector<roots::Stall> stalls;
  std::vector<std::pair<size_t, size_t>> stall_of_report;
  std::map<std::string, state::Unanswered> asked;  // By the namespace that asked.
  std::vector<std::pair<Key, size_t>> extended;    // Pods, each with the index of its stall.
  std::vector<std::pair<Key, size_t>> loops;       // Likewise.
  std::set<Key> rooted;
  std::map<Key, std::vector<roots::Awaited>> awaited;
  const auto add = [&](std::span<const Example> examples, auto explain) {
    for (const auto [key, alike] : examples) {
      const state::ClusterView view(state_);
      std::optional<roots::Stall> stall;
      auto report = explain(key, view, &stall);
      if (!view.unanswered().empty())
        asked[report ? report->ns : std::string(ns)].insert(view.unanswered().begin(),
                                                            view.unanswered().end());
      const bool taken = report && (ns.empty() || report->ns == ns) && wanted(*report);
      if (taken && stall) stall_of_report.emplace_back(reports.size(), stalls.size());
      if (stall && stall->extended && (ns.empty() || stall->ns == ns))
        extended.emplace_back(key, stalls.size());
      if (stall && stall->loop) loops.emplace_back(key, stalls.size());
      if (stall) stalls.push_back(*std::move(stall));
      if (!taken) continue;
      report->alike = alike;
      report->since = std::min(report->since, now);
      reports.push_back(*std::move(report));
    }
  };
  // A root may be in any namespace.
  const auto pods = summarize ? pods_.Examples() : EachAlone(pods_.Unsettled(""));
  const auto owners = EachAlone(owners_.Unsettled(""));
  const auto add_all = [&] {
    reports.clear();
    stalls.clear();
    stall_of_report.clear();
    extended.clear();
    loops.clear();
    add(pods, [&](Key key, const auto& view, auto* stall) {
      Surroundings around{rooted.contains(key)};
      if (const auto found = awaited.find(key); found != awaited.end()) around.awaited = found->second;
      return pods_.Explain(key, view, TimeOf(key, now), stall, around);
    });
    add(owners, [&](Key key, const auto& view, auto* stall) {
      return owners_.Explain(key, view, TimeOf(key, now), stall);
    });
  };
  add_all();
  const state::ClusterView view(state_);
  std::set<std::string> on_the_way;
  awaited = roots_.FindAwaited(stalls, loops, ns, view, SeesAllPods(), now, on_the_way);
  if (!awaited.empty()) add_all();
  rooted = WithRoots(extended, stalls, view, now);
  if (!rooted.empty()) add_all();

  std::vector<std::pair<Report*, size_t>> askers;
  askers.reserve(stall_of_report.size());
  for (const auto& [report, stall] : stall_of_report) askers.emplace_back(&reports[report], stall);
  const auto visited = roots_.AddChains(stalls, askers, view, SeesAllPods(), now);
  if (unanswered == nullptr) return reports;
  *unanswered = view.unanswered();
  for (auto& [asker, kinds] : asked) {
    if (ns.empty() || asker == ns || visited.contains(asker) || on_the_way.contains(asker))
      unanswered->merge(kinds);
  }
  return reports;
}

std::vector<Report> Engine::List(const Filter& filter, WallTime now, state::Unanswered* unanswered) const {
  const auto wanted = [&](const Report& report) {
    return !report.ignored && (report.stalled || !filter.only_stalled);
  };
  auto reports = Gather(filter.ns, wanted, now, unanswered, filter.summarize);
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
  const auto wanted = [&](const Report& report) {
    return report.kind == Name(object.kind) && report.name == object.name &&
           (object.uid.empty() || report.uid == object.uid);
  };
  auto reports = Gather(object.ns, wanted, now, nullptr);
  if (reports.empty()) return std::nullopt;
  return std::move(*std::ranges::max_element(reports, {}, &Report::stalled));
}

MetricsSnapshot Engine::Metrics(size_t most_pods) const {
  MetricsBuilder builder(rollouts_, most_pods);
  pods_.AddTo(builder);
  owners_.AddTo(builder);
  auto metrics = std::move(builder).Finish(groups_, policy_);
  owner_labels_.AddTo(metrics, groups_, state_);
  metrics.evidence_bytes = state_.facts().bytes();
  return metrics;
}

MetricsSnapshot Engine::Workloads(std::span<const Report> reports) const {
  absl::flat_hash_set<Key> reported;
  for (const auto& report : reports)
    reported.insert(state::KeyOf(report.ns, report.workload.kind, report.workload.name));
  MetricsBuilder builder(rollouts_);
  for (const auto& [key, group] : groups_.all()) {
    if (reported.contains(group.workload->key)) builder.AddWorkload(*group.workload);
  }
  auto metrics = std::move(builder).Finish(groups_, policy_);
  owner_labels_.AddTo(metrics, groups_, state_);
  return metrics;
}

size_t Engine::CountPods(std::string_view ns) const {
  size_t pods = 0;
  for (const auto& [key, group] : groups_.all()) {
    if (ns.empty() || group.workload->ns == ns) pods += static_cast<size_t>(group.pods);
  }
  return pods;
}

std::optional<model::PackedPod> Engine::PodOf(const Report& report) const {
  const auto pod = pods_.PodOf(state::UidKey(report.kind, report.ns, report.uid));
  return pod ? std::optional<model::PackedPod>(*pod) : std::nullopt;
}

diagnosis::Evidence Engine::EvidenceOf(const model::Pod& pod) const {
  return diagnosis::EvidenceOf(pod, state::ClusterView(state_));
}

revisions::StartTimes Engine::HistoryOf(std::string_view ns, const model::WorkloadName& workload) const {
  const auto found = groups_.workloads().find(state::KeyOf(ns, workload.kind, workload.name));
  return found == groups_.workloads().end() ? revisions::StartTimes{} : found->second.history;
}

std::vector<revisions::WorkloadStartup> Engine::Startups(std::string_view ns) const {
  absl::flat_hash_map<const TopOwner*, int> replicas;
  for (const auto& [key, group] : groups_.all()) {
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
  return rollouts_.MayBlame(revision, revisions::AttemptOf(pod, now)) ? rollouts_.Describe(revision, finding)
                                                                      : "";
}

}  // namespace podstall::engine
