#include "engine/startup_tracker.h"

#include <fmt/core.h>

#include <algorithm>

#include "diagnosis/containers.h"
#include "model/revision.h"

namespace podstall::engine {
namespace {

// Some operators give each Pod's init containers new names.
constexpr size_t kMaxInitContainers = 32;
constexpr size_t kMaxExitCodes = 16;
// The median of this many Pods is not one outlier's.
constexpr int kEnoughPods = 3;
// A rollout's next Pod has started after the time of two start-ups and this, if there is to be one.
constexpr Duration kTurnover = 30s;
constexpr size_t kMaxEarly = 256;
constexpr Duration kWaitForEvents = 1min;

// The item whose `field` is `name`. If there is none, it is added, or null where there are `most` already.
template <class Item, class Name>
Item* FindOrAdd(std::vector<Item>& items, Name Item::*field, const Name& name, size_t most) {
  const auto known = std::ranges::find(items, name, field);
  if (known != items.end()) return &*known;
  if (items.size() == most) return nullptr;
  items.emplace_back().*field = name;
  return &items.back();
}

void CountExits(const PodSeen& seen) {
  using Code = std::pair<int32_t, uint64_t>;
  using Counted = std::pair<std::string, WallTime>;
  for (const auto& container : diagnosis::ContainerViews(seen.pod)) {
    if (!container.init) break;
    if (container.sidecar()) continue;
    auto* runs =
        FindOrAdd(seen.group.workload->inits, &InitRuns::container, container.name(), kMaxInitContainers);
    for (const auto* run : {&container.status->last, &container.status->terminated}) {
      if (runs == nullptr || !*run || !(*run)->finished) continue;
      const auto& exit = **run;
      auto* code = FindOrAdd(runs->exits, &Code::first, exit.exit_code, kMaxExitCodes);
      if (code == nullptr) continue;
      auto& counted =
          FindOrAdd(seen.notes.counted_exits, &Counted::first, container.name(), SIZE_MAX)->second;
      counted = std::max(counted, seen.known_until.value_or(counted));
      if (*exit.finished <= counted) continue;
      counted = *exit.finished;
      ++code->second;
      ++runs->runs;
      runs->time += diagnosis::Length(exit);
    }
  }
}

}  // namespace

// The run of an init container that has failed before is timed anew, so only a root spoils it.
void StartupNotes::NoteStall(const PodDecision& decision, bool rooted) {
  const auto step = decision.position ? StepAt(*decision.position) : std::nullopt;
  if (!step || (!rooted && (decision.waits || step->kind == revisions::StepKind::kInit))) return;
  if (std::ranges::count(held, *step) == 0) held.push_back(*step);
}

void StartupTracker::On(const PodSeen& seen) {
  const auto& pod = seen.pod;
  if (!pod.spec.init_containers.empty()) CountExits(seen);
  if (!seen.was_ready) Learn(seen);
  if (!seen.witnessed) return;
  const diagnosis::Timeline timeline(pod, seen.evidence);
  // Scheduling is often over before a decision sees it, so its time is taken from the Pod.
  if (!seen.was_bound && !pod.spec.node.empty())
    core_.Emit(StageLeft{diagnosis::Stage::kPending, timeline.SinceCreation(timeline.Scheduled())});
  if (!seen.was_ready && pod.IsReady())
    core_.Emit(FirstReady{timeline.SinceCreation(timeline.Became(model::kReady))});
}

void StartupTracker::Learn(const PodSeen& seen) {
  auto& workload = *seen.group.workload;
  const auto& meta = seen.pod.meta;
  if (workload.ref.kind == "Pod" || Skips(core_.policy, workload.ns)) return;
  const bool got_through = workload.history.Add(seen.pod, seen.evidence, {}, seen.notes.held);
  workload.history.Number(RevisionOf(meta).hash, seen.group.revision);
  if (got_through) AwaitEvents(seen);
  if (got_through && seen.witnessed && !core_.LimitsOf(meta).ignored())
    PlanJudgement(workload, meta, seen.now);
}

void StartupTracker::AwaitEvents(const PodSeen& seen) {
  const auto& pod = seen.pod;
  // The watch of Events starts only after Pods are listed.
  const auto events = core_.state.Sync(model::Kind::kEvent, pod.meta.ns);
  const bool to_come = events == state::SyncStatus::kUnwatched || events == state::SyncStatus::kBehind;
  if (!to_come || early_.size() >= kMaxEarly || !revisions::HasLongSetup(pod)) return;
  const Key key = absl::HashOf(pod.meta.uid, state::kSlowerReason);
  early_[key] = {seen.group.workload->key, pod, seen.now + kWaitForEvents};
  core_.queue.Schedule(key, seen.now);
}

bool StartupTracker::Revise(Key key, WallTime now) {
  const auto found = early_.find(key);
  if (found == early_.end()) return false;
  const auto& early = found->second;
  const auto evidence = diagnosis::EvidenceOf(early.pod, state::ClusterView(core_.state));
  if (!evidence.has_events && now < early.give_up_at) {
    core_.queue.Schedule(key, now + 1s);
    return true;
  }
  auto* workload = core_.groups.FindWorkload(early.workload);
  if (workload != nullptr && !evidence.facts.empty()) workload->history.Revise(early.pod, evidence);
  core_.queue.Remove(key);
  early_.erase(found);
  return true;
}

void StartupTracker::PlanJudgement(const TopOwner& workload, const model::Meta& pod, WallTime now) {
  const auto revision = RevisionOf(pod).hash;
  if (revision.empty() || workload.judged == state::KeyOf(revision)) return;
  const auto profiles = workload.history.Profiles();
  const auto& newest = profiles.front();
  const auto* earlier = revisions::Predecessor(profiles, newest);
  if (newest.revision != revision || earlier == nullptr) return;
  const int enough = std::min(kEnoughPods, earlier->pods);
  if (newest.pods > enough) return;  // It is due already, or was before podstall started.

  const Key key = absl::HashOf(workload.key, state::kSlowerReason);
  auto& pending = pending_[key];
  if (pending.revision != revision) pending = {workload.key, std::string(revision)};
  if (pending.changes.empty())
    pending.changes = core_.rollouts.ChangedFields(revisions::RevisionStore::RefOf(pod));
  core_.queue.Schedule(key, newest.pods == enough ? now : now + 2 * newest.Total() + kTurnover);
}

bool StartupTracker::Decide(Key key, WallTime now) {
  const auto pending = pending_.extract(key);
  if (pending.empty()) return Revise(key, now);
  core_.queue.Remove(key);
  if (auto* workload = core_.groups.FindWorkload(pending.mapped().workload))
    Judge(*workload, pending.mapped());
  return true;
}

void StartupTracker::Judge(TopOwner& workload, const Pending& pending) const {
  const auto profiles = workload.history.Profiles();
  if (profiles.empty() || profiles.front().revision != pending.revision) return;
  const auto judged_before = std::exchange(workload.judged, state::KeyOf(pending.revision));
  const auto* earlier = revisions::Predecessor(profiles, profiles.front());
  if (earlier == nullptr) return;
  auto comparison = revisions::Compare(*earlier, profiles.front());
  // A revision that was replaced before its own judgement, as by a restart, must not hide a slowdown.
  const bool skipped =
      state::KeyOf(earlier->revision) != judged_before && earlier->first_pod > core_.options.started;
  const auto* first =
      skipped && !comparison.IsMarkedlySlower() ? revisions::Predecessor(profiles, *earlier) : nullptr;
  if (first != nullptr) comparison = revisions::Compare(*first, profiles.front());
  if (!comparison.IsMarkedlySlower()) return;

  auto report = Identify(workload, workload.ref);
  // Without the right to see ReplicaSets, a Deployment is known by its name alone.
  if (report.api_version.empty()) report.api_version = "apps/v1";
  core_.Emit(Slowdown{
      report, pending.revision,
      fmt::format(
          "{}: {}.{}",
          comparison.TotalsText("The new revision", first == nullptr ? "the one before" : "an earlier one"),
          comparison.StepText(),
          pending.changes.empty() || first != nullptr ? "" : " It " + pending.changes + ".")});
}

}  // namespace podstall::engine
