#include "engine/pod_tracker.h"

#include <fmt/core.h>

#include "engine/root_search.h"

namespace podstall::engine {
namespace {

// A change is mostly decided at once, and is then packed once instead of twice.
constexpr size_t kMostUnpacked = 128;

bool HasFailedInInit(const model::Pod& pod) {
  return pod.status.phase == "Failed" && !pod.meta.deleted &&
         std::ranges::any_of(pod.status.init_containers, [](const model::ContainerStatus& init) {
           return init.terminated &&
                  (init.terminated->exit_code != 0 || init.terminated->reason == "OOMKilled");
         });
}

// The kubelet makes up an exit for a container that it finds never to have run.
bool HasRun(const model::ContainerStatus& status) {
  const auto* exit = status.LatestExit();
  return status.running || (exit != nullptr && exit->started);
}

bool Raise(MaybeTime& newest, MaybeTime time) { return std::exchange(newest, std::max(newest, time)) < time; }

Report IdentifyPod(const model::Pod& pod, const TopOwner& workload) {
  auto report = Identify(workload, {"v1", "Pod", pod.meta.name, pod.meta.uid});
  if (const auto* owner = pod.meta.Controller()) report.owner_uid = owner->uid;
  if (pod.EventUid() != pod.meta.uid) report.event_uid = pod.EventUid();
  report.node = pod.spec.node;
  return report;
}

std::optional<roots::Stall> StallOfPod(const model::Pod& pod, const TopOwner& workload,
                                       const std::optional<Episode>& episode, const PodDecision& decision,
                                       WallTime now) {
  const auto& position = decision.position;
  if (!episode && (!position || (position->finished && !decision.reprieved))) return std::nullopt;
  auto stall = StallOf(workload, episode, position ? position->stage : episode->stage, decision.finding,
                       decision.stalls_at && now >= *decision.stalls_at);
  stall.extended = decision.extended && !episode;
  stall.loop = decision.loop;
  // One that has lost its readiness is not starting.
  if (!stall.overdue && position->step <= diagnosis::kRunningStep &&
      (position->stage != diagnosis::Stage::kNotReady || decision.waits || !diagnosis::HasBeenReady(pod)))
    stall.starting_until = decision.stalls_at;
  roots::DescribePod(pod, stall);
  return stall;
}

bool HasRoot(const std::shared_ptr<const roots::Chain>& chain) { return chain && chain->root() != nullptr; }

bool IsPublishedWithSubcause(const Episode& episode, const model::Pod& pod) {
  const auto present = StallAnnotations::Of(pod.meta);
  return !present.subcause.empty() && present.subcause == PublicName(episode.finding.subcause) &&
         present.message == episode.message;
}

// A Job that gives up may delete its Pods, and is then explained by what held the last of them.
void NoteHoldOfJob(Group& job, const PodDecision& decision) {
  const auto& position = decision.position;
  if (!position || position->step >= diagnosis::kRunningStep ||
      (decision.finding.cause == diagnosis::Cause::kUnknown && job.last_hold))
    return;
  job.last_hold = std::make_unique<diagnosis::OwnerStall>(
      diagnosis::OwnerStall{position->stage, position->since, decision.finding});
}

}  // namespace

PodCounts PodTracker::Entry::Share(sizing::Amount overhead) const {
  if (!unfinished) return {};
  return {1, ready ? 1 : 0, has_init ? 1 : 0, overhead.cpu_millis, overhead.memory_bytes};
}

void PodTracker::Leave(Key key, Entry& entry) {
  auto& group = *entry.group();
  group.counts.Add(entry.Share(entry.own_overhead ? overheads_.extract(key).mapped() : group.overhead), -1);
  --group.pods;
  if (entry.placed) --group.placed;
  if (entry.failed_in_init) --group.failed_in_init;
  if (group.pods_before_app) group.pods_before_app->erase(key);
  if (group.pinned) core_.queue.Wake(group.key);
  core_.queue.WakeDependents(Family::KeyOf(group.workload->key));
}

// Counts the Pod, as it now is, in its group. That is a new one if the Pod was adopted or orphaned.
void PodTracker::Join(Key key, Entry& entry, const model::Pod& pod) {
  Group* former = entry.group();
  if (former != nullptr) Leave(key, entry);
  auto& group = core_.groups.OfPod(pod.meta);
  if (entry.active() != nullptr) {
    entry.active()->group = &group;
  } else {
    entry.group_or_active = Either<Group, Active>(&group);
  }
  entry.unfinished = !pod.IsFinished();
  entry.ready = pod.IsReady() && !pod.meta.deleted;
  entry.has_init = !pod.spec.init_containers.empty();
  entry.failed_in_init = HasFailedInInit(pod);
  const auto overhead = entry.has_init ? sizing::InitOverhead(pod.spec) : sizing::Amount{};
  if (group.pods == 0) group.overhead = overhead;
  entry.own_overhead = overhead != group.overhead;
  if (entry.own_overhead) overheads_[key] = overhead;
  group.counts.Add(entry.Share(overhead));
  ++group.pods;
  entry.placed = entry.unfinished && !pod.spec.node.empty();
  if (entry.placed) ++group.placed;
  if (entry.failed_in_init) ++group.failed_in_init;
  if (entry.failed_in_init && Raise(group.newest_failed, pod.meta.created))
    core_.queue.WakeDependents(group.workload->key);
  if (former != nullptr) core_.groups.Release(*former);

  Raise(group.newest_pod, pod.meta.created);
  group.app_ran = group.app_ran || std::ranges::any_of(pod.status.containers, HasRun);
  if (group.app_ran) {
    group.pods_before_app.reset();
  } else if (pod.IsOfJob()) {
    if (!group.pods_before_app) group.pods_before_app = std::make_unique<absl::btree_set<Key>>();
    group.pods_before_app->insert(key);
  }
  if (group.pinned) core_.queue.Wake(group.key);
  core_.queue.WakeDependents(Family::KeyOf(group.workload->key));

  auto& workload = *group.workload;
  const bool admitted = !pod.status.containers.empty() && pod.status.phase != "Failed";
  const bool initialized = model::IsTrue(pod.status.conditions, model::kInitialized);
  if (admitted && Raise(workload.newest_admitted, pod.meta.created)) core_.queue.WakeDependents(workload.key);
  if (initialized && Raise(workload.newest_initialized, pod.meta.created))
    core_.queue.WakeDependents(workload.key);
}

// Roots are looked for among what other Pods take on their nodes, and have got past.
void PodTracker::NoteForRoots(Key key, const Entry& entry, const model::Pod* pod,
                              const Group* placed_before) {
  if (!core_.options.roots) return;
  auto& group = *entry.group();
  const bool placed = pod != nullptr && entry.placed;
  if (placed_before != (placed ? &group : nullptr)) {
    group.KeepExample(key, placed ? pod : nullptr, core_.options.keep_labels);
    if (group.example) core_.queue.WakeDependents(OccupantsKey());
  }
  if (pod != nullptr && group.progress.Note(key, *pod)) core_.queue.WakeDependents(WitnessesKey());
}

OpenPod PodTracker::Take(Active& active, bool with_pod) {
  const auto unpacked = std::move(active.unpacked);
  if (unpacked) --unpacked_;
  auto open = unpacked ? std::move(*unpacked) : active.resting.Open(with_pod);
  if (std::exchange(active.resumes, false)) {
    open.machine.Resume();
    open.asked.reset();
  }
  return open;
}

void PodTracker::Rest(Entry& entry, OpenPod&& open) {
  entry.active()->resting = RestingPod(std::move(open), entry.group()->siblings, stalls_);
}

void PodTracker::Settle(Key key, Entry& entry) {
  entry.group_or_active = Either<Group, Active>(entry.group());
  core_.queue.Remove(key);
}

void PodTracker::Put(const std::shared_ptr<const model::Pod>& shared, Arrival arrival, bool is_held,
                     WallTime now) {
  const auto& pod = *shared;
  const auto& options = core_.options;
  const state::ClusterView view(core_.state);
  const auto evidence = diagnosis::EvidenceOf(pod, view);
  const Key key = state::UidKey("Pod", pod.meta.ns, pod.meta.uid);
  const auto [slot, is_new] = pods_.try_emplace(key);
  Entry& entry = slot->second;
  const Group* placed_in = entry.placed ? entry.group() : nullptr;
  const Group* ready_in = entry.ready ? entry.group() : nullptr;
  Join(key, entry, pod);
  NoteForRoots(key, entry, &pod, placed_in);
  auto& group = *entry.group();
  group.workload->good_starts.Note(key, pod, now);

  // Most Pods are settled before and after, and never get to the heap.
  const bool was_settled = entry.active() == nullptr;
  auto open = was_settled ? OpenPod{PodMachine(is_new ? std::nullopt : std::optional(entry.settled()))}
                          : Take(*entry.active(), /*with_pod=*/false);
  const WallTime known_until = is_new ? options.started : WallTime{1s * entry.newest_stamp};
  core_.Emit(PodSeen{pod, evidence, group, open.startup, now, entry.bound, entry.ever_ready,
                     /*witnessed=*/!is_new || pod.meta.created > options.started,
                     was_settled ? MaybeTime{known_until} : std::nullopt});

  open.machine.Observe(pod, evidence, arrival, now);
  if (options.roots && entry.ready)
    group.NoteReady(pod, ready_in == &group ? std::nullopt : open.machine.ready_since(), options.keep_labels);
  entry.bound = entry.bound || !pod.spec.node.empty();
  entry.newest_stamp = open.machine.settled().newest_stamp;
  entry.ever_ready = open.machine.settled().ever_ready;
  if (was_settled) {
    if (open.machine.IsSettled(pod, view, evidence, now)) return;
    entry.group_or_active = Either<Group, Active>(std::make_unique<Active>(Active{&group}));
    core_.queue.DependOn(key, view.dependencies());  // So that its facts are kept until the first decision.
  }
  open.pod = shared;
  if (is_held || unpacked_ < kMostUnpacked) {
    ++unpacked_;
    entry.active()->unpacked = std::make_unique<OpenPod>(std::move(open));
  } else {
    Rest(entry, std::move(open));
  }
  core_.queue.Wake(key);
}

void PodTracker::Remove(Key key, StallOutcome outcome) {
  auto removed = pods_.extract(key);
  if (removed.empty()) return;
  auto& entry = removed.mapped();
  if (auto* active = entry.active()) {
    const auto open = Take(*active, /*with_pod=*/true);
    if (open.asked) core_.Emit(PodGone{open.pod->meta});
    core_.Forget(key, active->track, outcome, open.pod ? open.pod->meta.DeletionRequested() : std::nullopt);
  }
  NoteForRoots(key, entry, nullptr, entry.placed ? entry.group() : nullptr);
  // The Events of a Job's deleted Pods may be needed to explain the Job.
  if (entry.group()->owner_kind != model::Kind::kJob) core_.state.facts().Forget(key);
  Leave(key, entry);
  core_.groups.Release(*entry.group());
}

void PodTracker::RequestAnnotations(OpenPod& open, const TopOwner& workload,
                                    const roots::Chain& chain) const {
  const auto& episode = open.machine.episode();
  const StallAnnotations present = StallAnnotations::Of(open.pod->meta);
  if (!episode && !open.asked && present.empty()) return;
  const StallAnnotations wanted = episode ? episode->ToAnnotations(chain) : StallAnnotations{};
  const std::pair request{absl::HashOf(wanted), absl::HashOf(present)};
  // An earlier request may still be on its way, even if the Pod now has what is wanted.
  const bool overtaken = open.asked && open.asked->first != request.first;
  if (overtaken || (wanted != present && open.asked != request))
    core_.Emit(AnnotationsDue{IdentifyPod(*open.pod, workload), wanted});
  if (open.asked || wanted != present) open.asked = request;
}

auto PodTracker::InContext(const Entry& entry, const model::Pod& pod, const state::ClusterView& view,
                           WallTime now, const Surroundings& around, auto step) const {
  const auto& workload = *entry.group()->workload;
  return step(Context{view,
                      diagnosis::EvidenceOf(pod, view),
                      core_.LimitsOf(pod.meta),
                      core_.policy.patterns,
                      workload.newest_admitted,
                      workload.newest_initialized,
                      now,
                      entry.group()->JobContainers(),
                      core_.policy.learn ? &workload.history : nullptr,
                      around,
                      entry.group()->newest_failed,
                      {&workload.ref, workload.good_starts.Latest(now)}});
}

bool PodTracker::Decide(Key key, WallTime now) {
  const auto found = pods_.find(key);
  if (found == pods_.end()) return false;
  auto& entry = found->second;
  auto& group = *entry.group();
  if (entry.active() == nullptr) return true;

  auto& active = *entry.active();
  if (!active.has_pod()) {
    const auto settles_at = active.Copy().machine.SettlesAt(now);
    settles_at > now ? core_.queue.Schedule(key, settles_at) : Settle(key, entry);
    return true;
  }
  auto open = Take(active, /*with_pod=*/true);
  const auto& pod = *open.pod;
  if (const auto problem = ReadOverrides(pod.meta).problem;
      !problem.empty() && !std::exchange(open.warned, true)) {
    core_.Emit(BadAnnotation{fmt::format("Pod {}/{}: {}", pod.meta.ns, pod.meta.name, problem)});
  }

  const state::ClusterView view(core_.state);
  auto& member = active.track.member;
  const Surroundings around{HasRoot(core_.roots.ChainOf(member)), core_.roots.AwaitedBy(member)};
  const auto decision = InContext(entry, pod, view, now, around,
                                  [&](const Context& context) { return open.machine.Decide(pod, context); });
  const auto& episode = open.machine.episode();
  active.state = decision.state;
  active.cause = decision.finding.cause;
  auto stall = StallOfPod(pod, *group.workload, episode, decision, now);
  if (stall) stall->details = group.siblings.Share(stall->details);
  if (stall && stall->reported) stall->loop.reset();
  core_.roots.Note(member, std::move(stall));
  // It has joined alike Pods, for which the search is over.
  if (decision.reprieved && !around.awaited && core_.roots.AwaitedBy(member)) core_.queue.Wake(key);

  const auto& chain = core_.roots.ChainOf(member);
  if (episode) active.attempt = revisions::AttemptOf(pod, now);
  if (episode && active.cause == episode->finding.cause) open.startup.NoteStall(decision, HasRoot(chain));
  const bool of_job = pod.IsOfJob();
  if (of_job) NoteHoldOfJob(group, decision);

  core_.Publish(
      key, active.track, episode, decision,
      [&](const Episode& /*episode*/) { return IdentifyPod(pod, *group.workload); }, now);
  for (auto request : view.log_requests()) {
    // Most containers that run and are not ready are only starting.
    if (request.answered || active.state == PodState::kIgnored || (!request.ended && !episode)) continue;
    request.workload = group.workload->name();
    core_.Emit(LogWanted{request});
  }
  // Like the subcause, a published root may rest on a log that has yet to be read again.
  const bool as_published = episode && decision.finding.awaits_log && IsPublishedWithSubcause(*episode, pod);
  if (as_published) active.track.told_root = 0;
  // Without a chain, the next pass wakes it.
  if (chain && !as_published) RequestAnnotations(open, *group.workload, *chain);
  if (decision.stage_left && decision.stage_left->stage != diagnosis::Stage::kPending)
    core_.Emit(*decision.stage_left);

  // A failure that no longer counts never will again.
  if (active.state == PodState::kSettled ||
      (active.state == PodState::kFailed && StallAnnotations::Of(pod.meta).empty())) {
    Settle(key, entry);
    return true;
  }
  auto dependencies = view.dependencies();
  if (of_job) dependencies.push_back(group.key);  // For its template.
  if (pod.status.phase == "Failed")
    dependencies.push_back(group.workload->key);  // A replacement ends its stall.
  core_.Await(key, active.track, std::move(dependencies), decision.recheck_at);
  if (active.state == PodState::kRecovering && !open.asked && open.machine.SettlesAt(now)) open.pod.reset();
  Rest(entry, std::move(open));
  return true;
}

void PodTracker::WakeAll(bool resume) {
  for (auto& [key, entry] : pods_) {
    if (entry.active() == nullptr) continue;
    core_.queue.Wake(key);
    if (!resume) continue;
    entry.active()->resumes = true;
    entry.active()->track.told_root = 0;
  }
}

std::vector<Example> PodTracker::Examples(bool summarize) const {
  const auto seniority = [](const Active& active) {
    return std::pair(active.resting.since(), active.resting.name_and_node());
  };
  std::vector<Example> examples;
  absl::flat_hash_map<size_t, std::pair<size_t, const Active*>> seen;  // With its place in `examples`.
  for (const auto& [key, entry] : pods_) {
    if (entry.active() == nullptr) continue;
    const auto& active = *entry.active();
    if (!summarize) {
      examples.push_back({key});
      continue;
    }
    const auto* stall = active.resting.stall();
    const auto likeness = absl::HashOf(
        entry.group(), active.track.member.stall, active.state, active.resting.stage(),
        stall != nullptr ? stall->episode.finding.cause : active.cause, active.resting.has_crashed());
    const auto [slot, is_new] = seen.try_emplace(likeness, examples.size(), &active);
    auto& [place, senior] = slot->second;
    if (is_new) examples.push_back({key, 0});
    ++examples[place].alike;
    const auto label = active.resting.name_and_node();
    examples[place].names.append(label.substr(0, label.find(' '))).push_back(' ');
    if (seniority(active) >= seniority(*senior)) continue;
    senior = &active;
    examples[place].key = key;
  }
  return examples;
}

std::shared_ptr<const model::Pod> PodTracker::PodOf(Key key) const {
  const auto found = pods_.find(key);
  return found == pods_.end() || found->second.active() == nullptr ? nullptr
                                                                   : found->second.active()->Copy().pod;
}

Examination PodTracker::Examine(Key key, const state::ClusterView& view, WallTime now,
                                const Surroundings& around) const {
  const auto& entry = pods_.at(key);
  if (entry.active() == nullptr || !entry.active()->has_pod()) return {};
  auto open = entry.active()->Copy();  // So that asking changes nothing.
  const auto& pod = *open.pod;
  auto& machine = open.machine;
  auto report = IdentifyPod(pod, *entry.group()->workload);
  report.pod_names = {{.names = pod.meta.name + " "}};
  if (const auto* owner = pod.meta.Controller()) report.pod_names.front().owner = {owner->kind, owner->name};
  auto decision = InContext(entry, pod, view, now, around, [&](const Context& context) {
    auto result = machine.Decide(pod, context);
    machine.PreferRecentCrash(pod, context, result);
    report.ignored = context.limits.ignored();
    return result;
  });
  auto stall = StallOfPod(pod, *entry.group()->workload, machine.episode(), decision, now);
  if (const auto& episode = machine.episode()) {
    report = Describe(std::move(report), *episode);
    if (decision.position && decision.finding.message == report.finding.message) {
      report.finding = std::move(decision.finding);
    } else if (decision.position && decision.finding.cause == report.finding.cause) {
      report.finding.evidence = std::move(decision.finding.evidence);
    }
  } else if (decision.position) {
    report.stage = decision.position->stage;
    report.since = decision.position->since;
    report.finished = decision.position->finished;
    if ((!report.finished || decision.reprieved) && !report.ignored) report.stalls_at = decision.stalls_at;
    report.finding = std::move(decision.finding);
  } else {
    return {};
  }
  if (stall) {
    stall->finding.quote = report.finding.quote;
    stall->finding.full_message = report.finding.full_message;
  }
  return {std::move(report), std::move(stall)};
}

std::optional<diagnosis::OwnerStall> PodTracker::HoldOf(const Group& job, WallTime now) const {
  if (job.last_hold) return *job.last_hold;
  if (!job.pods_before_app) return std::nullopt;
  for (const Key key : *job.pods_before_app) {
    const auto report = Examine(key, state::ClusterView(core_.state), now).report;
    if (report && report->stage < diagnosis::Stage::kCrashing)
      return {{report->stage, report->since, report->finding}};
  }
  return std::nullopt;
}

const Group* PodTracker::GroupOf(Key key) const {
  const auto found = pods_.find(key);
  return found == pods_.end() ? nullptr : found->second.group();
}

void PodTracker::AddTo(MetricsBuilder& metrics) const {
  for (const auto& [key, entry] : pods_) {
    if (entry.active() == nullptr || entry.active()->state == PodState::kIgnored) continue;
    const auto& resting = entry.active()->resting;
    const auto& workload = *entry.group()->workload;
    if (const auto* stall = resting.stall()) {
      metrics.AddStall({workload, stall->episode, resting.since(),
                        core_.roots.ChainOf(entry.active()->track.member), stall->revision,
                        entry.active()->attempt, resting.name_and_node()});
    }
    const auto stage = resting.stage();
    if (stage && stage < diagnosis::Stage::kTerminating && entry.unfinished && !entry.ever_ready) {
      metrics.AddStarting(workload.ns, *stage);
    }
  }
}

}  // namespace podstall::engine
