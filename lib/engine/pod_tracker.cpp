#include "engine/pod_tracker.h"

#include <fmt/core.h>

#include "engine/init_exits.h"
#include "model/revision.h"
#include "model/workload_kinds.h"

namespace podstall::engine {
namespace {

// A change is mostly decided at once, and is then packed once instead of twice.
constexpr size_t kMostAtHand = 128;
constexpr size_t kMostReadyLabels = 64;

size_t HashOf(const StallAnnotations& m) {
  return absl::HashOf(m.stage, m.holder, m.cause, m.container, m.since, m.message, m.root, m.root_message);
}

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

Report Identify(const model::Pod& pod, const TopOwner& workload) {
  const auto* owner = pod.meta.Controller();
  return {.api_version = "v1",
          .kind = "Pod",
          .ns = pod.meta.ns,
          .name = pod.meta.name,
          .uid = pod.meta.uid,
          .event_uid = std::string(pod.EventUid()),
          .workload = workload.name(),
          .owner_uid = owner != nullptr ? owner->uid : "",
          .node = pod.spec.node};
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

// The run of an init container that has failed before is timed anew, so only a root spoils it.
void NoteHeld(std::vector<revisions::Step>& held, const PodDecision& decision, bool rooted) {
  const auto step = decision.position ? StepAt(*decision.position) : std::nullopt;
  if (!step || (!rooted && (decision.waits || step->kind == revisions::StepKind::kInit))) return;
  if (std::ranges::count(held, *step) == 0) held.push_back(*step);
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
  if (group.pinned) queue_.Wake(group.key);
}

// Counts the Pod, as it now is, in its group. That is a new one if the Pod was adopted or orphaned.
void PodTracker::Join(Key key, Entry& entry, const model::Pod& pod) {
  Group* former = entry.group();
  if (former != nullptr) Leave(key, entry);
  auto& group = groups_.OfPod(pod.meta);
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
    queue_.WakeDependents(group.workload->key);
  if (former != nullptr) groups_.Release(*former);

  Raise(group.newest_pod, pod.meta.created);
  group.app_ran = group.app_ran || std::ranges::any_of(pod.status.containers, HasRun);
  if (group.pinned) queue_.Wake(group.key);

  auto& workload = *group.workload;
  const bool admitted = !pod.status.containers.empty() && pod.status.phase != "Failed";
  const bool initialized = model::IsTrue(pod.status.conditions, model::kInitialized);
  if (admitted && Raise(workload.newest_admitted, pod.meta.created)) queue_.WakeDependents(workload.key);
  if (initialized && Raise(workload.newest_initialized, pod.meta.created))
    queue_.WakeDependents(workload.key);
}

// Called when a Pod gets a node, and with null when it no longer takes anything there.
void PodTracker::KeepExample(Group& group, Key key, const model::Pod* placed) {
  if (placed == nullptr) {
    if (group.example && group.example_key == key) group.example->pod.clear();
  } else if (group.placed == 1 || (group.example && group.example->pod.empty())) {
    auto footprint = roots::FootprintOf(*placed);
    const auto& owner = footprint.owner.kind;
    if (model::TraitsOf(owner).ordinals) footprint.claims.clear();  // Each of its Pods has its own.
    if (owner == "ReplicaSet") footprint.requests = roots::RequestsOf(placed->spec);
    const bool labelled = options_.keep_labels || footprint.host_network;
    if (labelled) footprint.labels = placed->meta.labels;
    if (labelled || owner == "ReplicaSet" || !footprint.claims.empty() || !footprint.host_ports.empty()) {
      group.example = std::make_unique<roots::Footprint>(std::move(footprint));
      group.example_key = key;
    }
  }
  if (group.example) queue_.WakeDependents(OccupantsKey());
}

void PodTracker::NoteReady(Group& group, const model::Pod& pod, MaybeTime since) const {
  auto& ready = group.ready;
  if (since) {
    const WallTime created = pod.meta.created.value_or(*since);
    if (group.counts.ready == 1) ready = {*since, *since, created, created};
    if (*since < ready.first) std::tie(ready.first, ready.first_created) = std::pair(*since, created);
    if (*since > ready.last) std::tie(ready.last, ready.last_created) = std::pair(*since, created);
  }
  const auto* owner = pod.meta.Controller();
  const auto& traits = model::TraitsOf(group.workload->ref.kind);
  if ((owner != nullptr && owner->kind == "Job") ||
      (!options_.keep_labels && (traits.revisions_in && !traits.ordinals)))
    return;
  for (const auto& label : pod.meta.labels) {
    if (ready.labels.size() < kMostReadyLabels && std::ranges::count(ready.labels, label) == 0)
      ready.labels.push_back(label);
  }
}

void PodTracker::Learn(const Entry& entry, const model::Pod& pod, std::span<revisions::Step> held,
                       const diagnosis::Evidence& evidence, bool witnessed, WallTime now) {
  auto& workload = *entry.group()->workload;
  if (workload.ref.kind == "Pod" || Skips(policy_, workload.ns)) return;
  const bool got_through = workload.history.Add(pod, evidence, {}, held);
  workload.history.Number(RevisionOf(pod.meta).hash, entry.group()->revision);
  if (!got_through || !witnessed) return;
  if (!ObjectLimits(policy_, pod.meta, state_.LastSeen<model::Namespace>("", pod.meta.ns)).ignored())
    slowdowns_.Note(workload, pod.meta, now);
}

OpenPod PodTracker::Take(Active& active, bool with_pod) {
  const auto at_hand = std::move(active.at_hand);
  if (at_hand) --at_hand_;
  auto open = at_hand ? std::move(*at_hand) : active.resting.Open(with_pod);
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
  queue_.Remove(key);
}

void PodTracker::Put(const std::shared_ptr<const model::Pod>& shared, Arrival arrival, WallTime now) {
  const auto& pod = *shared;
  const state::ClusterView view(state_);
  const auto evidence = diagnosis::EvidenceOf(pod, view);
  const diagnosis::Timeline timeline(pod, evidence);
  const Key key = state::UidKey("Pod", pod.meta.ns, pod.meta.uid);
  const auto [slot, is_new] = pods_.try_emplace(key);
  Entry& entry = slot->second;
  entry.list_number = state_.list_number();
  const bool witnessed = !is_new || pod.meta.created > options_.started;
  if (!entry.bound && !pod.spec.node.empty()) {
    entry.bound = true;
    // Scheduling is often over before a decision sees it, so its time is taken from the Pod.
    if (witnessed)
      output_.StageLeft(diagnosis::Stage::kPending, timeline.SinceCreation(timeline.Scheduled()));
  }
  const Group* placed_in = entry.placed ? entry.group() : nullptr;
  const Group* ready_in = entry.ready ? entry.group() : nullptr;
  Join(key, entry, pod);
  if (options_.roots && placed_in != (entry.placed ? entry.group() : nullptr))
    KeepExample(*entry.group(), key, entry.placed ? &pod : nullptr);
  if (options_.roots && entry.group()->progress.Note(key, pod)) queue_.WakeDependents(WitnessesKey());
  auto& workload = *entry.group()->workload;

  // Most Pods are settled before and after, and never get to the heap.
  auto open = entry.active() != nullptr
                  ? Take(*entry.active(), /*with_pod=*/false)
                  : OpenPod{PodMachine(is_new ? std::nullopt : std::optional(entry.settled()))};
  if (entry.has_init) {
    // Exits that came before podstall started, or before the Pod last settled, are not counted.
    const WallTime settled{1s * entry.newest_stamp};
    CountExits(workload.inits, open.counted_exits, pod,
               entry.active() != nullptr ? std::nullopt : MaybeTime{is_new ? options_.started : settled});
  }
  const bool was_ready = open.machine.settled().ever_ready;
  if (!was_ready) Learn(entry, pod, open.held, evidence, witnessed, now);

  open.machine.Observe(pod, evidence, arrival, now);
  if (options_.roots && entry.ready)
    NoteReady(*entry.group(), pod, ready_in == entry.group() ? std::nullopt : open.machine.ready_since());
  entry.newest_stamp = open.machine.settled().newest_stamp;
  entry.ever_ready = open.machine.settled().ever_ready;
  if (pod.IsReady() && !was_ready && witnessed)
    output_.FirstReady(timeline.SinceCreation(timeline.Became(model::kReady)));
  if (entry.active() == nullptr && open.machine.IsSettled(pod, view, evidence, now)) return;

  if (entry.active() == nullptr) {
    auto active = std::make_unique<Active>();
    active->group = entry.group();
    entry.group_or_active = Either<Group, Active>(std::move(active));
    queue_.DependOn(key, view.dependencies());  // So that its facts are kept until the first decision.
  }
  open.pod = shared;
  if (at_hand_ < kMostAtHand) {
    ++at_hand_;
    entry.active()->at_hand = std::make_unique<OpenPod>(std::move(open));
  } else {
    Rest(entry, std::move(open));
  }
  queue_.Wake(key);
}

void PodTracker::Remove(Key key, Journal::Ending ending) {
  auto removed = pods_.extract(key);
  if (removed.empty()) return;
  auto& entry = removed.mapped();
  if (entry.active() != nullptr) {
    const auto open = Take(*entry.active(), /*with_pod=*/true);
    if (open.asked) output_.Gone(open.pod->meta.ns, open.pod->meta.uid);
    queue_.Remove(key);
    roots_.Note(entry.active()->member, std::nullopt);
    if (auto& ticket = entry.active()->ticket; ticket.open)
      options_.journal->Ended(ticket, ending, open.pod->meta.DeletionRequested());
  }
  if (entry.placed) KeepExample(*entry.group(), key, nullptr);
  // The Events of a Job's deleted Pods may be needed to explain the Job.
  if (entry.group()->owner_kind != model::Kind::kJob) state_.facts().Forget(key);
  Leave(key, entry);
  groups_.Release(*entry.group());
}

void PodTracker::Publish(Entry& entry, OpenPod& open, const PodDecision& decision) {
  auto& active = *entry.active();
  const auto& pod = *open.pod;
  const auto& episode = open.machine.episode();
  const auto report = [&](const Episode& of) {
    return Describe(Identify(pod, *entry.group()->workload), of);
  };
  if (decision.recovered) output_.Recovered(report(*decision.recovered));
  const auto& chain = roots_.ChainOf(active.member);
  if (episode && roots_.TakeAnnouncement(active.member, decision.announce)) {
    auto stalled = report(*episode);
    stalled.chain = *chain;
    output_.Stalled(stalled);
  }
  if (!chain) return;  // The next pass wakes it.

  const StallAnnotations wanted = episode ? episode->ToAnnotations(*chain) : StallAnnotations{};
  const StallAnnotations present = StallAnnotations::Of(pod.meta);
  const std::pair request{HashOf(wanted), HashOf(present)};
  // An earlier request may still be on its way, even if the Pod now has what is wanted.
  const bool overtaken = open.asked && open.asked->first != request.first;
  if (overtaken || (wanted != present && open.asked != request))
    output_.Annotate(Identify(pod, *entry.group()->workload), wanted);
  if (open.asked || wanted != present) open.asked = request;
}

void PodTracker::Record(Key key, Entry& entry, const OpenPod& open, const PodDecision& decision,
                        WallTime now) {
  using Ending = Journal::Ending;
  if (options_.journal == nullptr) return;
  auto& journal = *options_.journal;
  auto& active = *entry.active();
  const auto& pod = *open.pod;
  if (const auto& episode = open.machine.episode()) {
    return journal.Stalled(active.ticket,
                           {.key = key,
                            .workload = *entry.group()->workload,
                            .episode = *episode,
                            .chain = roots_.ChainOf(active.member).get(),
                            .pod = true,
                            .created = pod.meta.created,
                            .failed = episode->finished ? MaybeTime{episode->since} : std::nullopt},
                           now);
  }
  if (!active.ticket.open) return;
  if (pod.meta.deleted && decision.state != PodState::kIgnored) {
    journal.Ended(active.ticket, Ending::kDeleted, pod.meta.DeletionRequested());
  } else if (decision.recovered) {
    journal.Ended(active.ticket, Ending::kRecovered, decision.recovered->until);
  } else {
    journal.Ended(active.ticket, pod.status.phase == "Failed" ? Ending::kFailed : Ending::kUnknown, now);
  }
}

void PodTracker::EndList(const std::string& ns, uint32_t list_number) {
  const auto lists_since = [&](uint32_t number) {
    return (state_.list_number() - number) % (1U << kListBits);
  };
  std::vector<Key> gone;
  for (const auto& [key, entry] : pods_) {
    if (lists_since(entry.list_number) > lists_since(list_number) &&
        (ns.empty() || entry.group()->workload->ns == ns))
      gone.push_back(key);
  }
  for (const Key key : gone) Remove(key, Journal::Ending::kUnknown);
}

auto PodTracker::InContext(const Entry& entry, const model::Pod& pod, const state::ClusterView& view,
                           WallTime now, const Surroundings& around, auto step) const {
  const auto& workload = *entry.group()->workload;
  return step(Context{view,
                      diagnosis::EvidenceOf(pod, view),
                      {policy_, pod.meta, state_.LastSeen<model::Namespace>("", pod.meta.ns)},
                      policy_.patterns,
                      workload.newest_admitted,
                      workload.newest_initialized,
                      now,
                      entry.group()->JobContainers(),
                      policy_.learn ? &workload.history : nullptr,
                      around,
                      entry.group()->newest_failed});
}

bool PodTracker::Decide(Key key, WallTime now) {
  const auto found = pods_.find(key);
  if (found == pods_.end()) return false;
  auto& entry = found->second;
  auto& group = *entry.group();
  if (entry.active() == nullptr ||
      state_.Sync(model::Kind::kPod, group.workload->ns) == state::SyncStatus::kRefused)
    return true;

  auto& active = *entry.active();
  if (!active.has_pod()) {
    const auto settles_at = active.Copy().machine.SettlesAt(now);
    settles_at > now ? queue_.Schedule(key, settles_at) : Settle(key, entry);
    return true;
  }
  auto open = Take(active, /*with_pod=*/true);
  const auto& pod = *open.pod;
  if (const auto problem = ReadOverrides(pod.meta).problem;
      !problem.empty() && !std::exchange(open.warned, true)) {
    output_.Problem(fmt::format("Pod {}/{}: {}", pod.meta.ns, pod.meta.name, problem));
  }

  const state::ClusterView view(state_);
  const Surroundings around{HasRoot(roots_.ChainOf(active.member)), roots_.AwaitedBy(active.member)};
  const auto decision = InContext(entry, pod, view, now, around,
                                  [&](const Context& context) { return open.machine.Decide(pod, context); });
  active.state = decision.state;
  active.cause = decision.finding.cause;
  auto stall = StallOfPod(pod, *group.workload, open.machine.episode(), decision, now);
  if (stall) stall->details = group.siblings.Share(stall->details);
  if (stall && stall->reported) stall->loop.reset();
  roots_.Note(active.member, std::move(stall));
  // It has joined alike Pods, for which the search is over.
  if (decision.reprieved && !around.awaited && roots_.AwaitedBy(active.member)) queue_.Wake(key);
  if (open.machine.episode()) active.attempt = revisions::AttemptOf(pod, now);
  if (const auto& episode = open.machine.episode();
      episode && decision.finding.cause == episode->finding.cause)
    NoteHeld(open.held, decision, HasRoot(roots_.ChainOf(active.member)));
  Publish(entry, open, decision);
  Record(key, entry, open, decision, now);
  if (decision.stage_left && decision.stage_left->first != diagnosis::Stage::kPending) {
    output_.StageLeft(decision.stage_left->first, decision.stage_left->second);
  }

  const auto& position = decision.position;
  const auto* owner = pod.meta.Controller();
  if (owner != nullptr && owner->kind == "Job" && position && position->step < diagnosis::kRunningStep &&
      (decision.finding.cause != diagnosis::Cause::kUnknown || !group.last_hold)) {
    group.last_hold = std::make_unique<diagnosis::OwnerStall>(
        diagnosis::OwnerStall{position->stage, position->since, decision.finding});
  }

  // A failure that no longer counts never will again.
  if (active.state == PodState::kSettled ||
      (active.state == PodState::kFailed && StallAnnotations::Of(pod.meta).empty())) {
    Settle(key, entry);
    return true;
  }
  auto dependencies = view.dependencies();
  if (active.member.stall != 0) dependencies.push_back(active.member.stall);
  if (owner != nullptr && owner->kind == "Job") dependencies.push_back(group.key);  // For its template.
  if (pod.status.phase == "Failed")
    dependencies.push_back(group.workload->key);  // A replacement ends its stall.
  queue_.DependOn(key, std::move(dependencies));
  queue_.Schedule(key, decision.recheck_at);
  if (active.state == PodState::kRecovering && !open.asked && open.machine.SettlesAt(now)) open.pod.reset();
  Rest(entry, std::move(open));
  return true;
}

void PodTracker::WakeAll(bool resume) {
  for (auto& [key, entry] : pods_) {
    if (entry.active() == nullptr) continue;
    queue_.Wake(key);
    if (!resume) continue;
    entry.active()->resumes = true;
    entry.active()->member.told.reset();
  }
}

std::vector<Key> PodTracker::Unsettled(std::string_view ns) const {
  std::vector<Key> keys;
  for (const auto& [key, entry] : pods_) {
    if (entry.active() != nullptr && (ns.empty() || entry.group()->workload->ns == ns)) keys.push_back(key);
  }
  return keys;
}

std::vector<Example> PodTracker::Examples() const {
  const auto seniority = [](const Active& active) {
    return std::pair(active.resting.since(), active.resting.name_and_node());
  };
  std::vector<Example> examples;
  absl::flat_hash_map<size_t, std::pair<size_t, const Active*>> seen;  // With its place in `examples`.
  for (const auto& [key, entry] : pods_) {
    if (entry.active() == nullptr) continue;
    const auto& active = *entry.active();
    const auto* stall = active.resting.stall();
    const auto likeness = absl::HashOf(
        entry.group(), active.member.stall, active.state, active.resting.stage(),
        stall != nullptr ? stall->episode.finding.cause : active.cause, active.resting.has_crashed());
    const auto [slot, is_new] = seen.try_emplace(likeness, examples.size(), &active);
    auto& [place, senior] = slot->second;
    if (is_new) examples.push_back({key, 0});
    ++examples[place].alike;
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

std::optional<Report> PodTracker::Explain(Key key, const state::ClusterView& view, WallTime now,
                                          std::optional<roots::Stall>* stall,
                                          const Surroundings& around) const {
  const auto found = pods_.find(key);
  if (found == pods_.end() || found->second.active() == nullptr || !found->second.active()->has_pod())
    return std::nullopt;
  const auto& entry = found->second;
  auto open = entry.active()->Copy();  // So that asking changes nothing.
  const auto& pod = *open.pod;
  auto& machine = open.machine;
  auto report = Identify(pod, *entry.group()->workload);
  auto decision = InContext(entry, pod, view, now, around, [&](const Context& context) {
    auto result = machine.Decide(pod, context);
    machine.PreferRecentCrash(pod, context, result);
    report.ignored = context.limits.ignored();
    return result;
  });
  if (stall != nullptr) *stall = StallOfPod(pod, *entry.group()->workload, machine.episode(), decision, now);
  if (const auto& episode = machine.episode()) {
    report = Describe(std::move(report), *episode);
    if (decision.position && decision.finding.cause == report.finding.cause) {
      report.finding.evidence = std::move(decision.finding.evidence);
    }
    return report;
  }
  if (!decision.position) return std::nullopt;
  report.stage = decision.position->stage;
  report.since = decision.position->since;
  report.finished = decision.position->finished;
  if ((!report.finished || decision.reprieved) && !report.ignored) report.stalls_at = decision.stalls_at;
  report.finding = std::move(decision.finding);
  return report;
}

std::optional<diagnosis::OwnerStall> PodTracker::HoldOf(const Group& job, WallTime now) const {
  if (job.last_hold) return *job.last_hold;
  if (job.pods == 0) return std::nullopt;
  for (const auto& [key, entry] : pods_) {
    const auto report = entry.group() == &job ? Explain(key, state::ClusterView(state_), now) : std::nullopt;
    if (report && report->stage < diagnosis::Stage::kCrashing)
      return {{report->stage, report->since, report->finding}};
  }
  return std::nullopt;
}

const Group* PodTracker::GroupOf(Key key) const {
  const auto found = pods_.find(key);
  return found == pods_.end() ? nullptr : found->second.group();
}

std::optional<PodVersion> PodTracker::VersionOf(Key key) const {
  const auto pod = PodOf(key);
  if (!pod) return std::nullopt;
  const auto& meta = pod->meta;
  return PodVersion{meta.ns, meta.name, meta.uid, meta.resource_version};
}

void PodTracker::AddTo(MetricsBuilder& metrics) const {
  for (const auto& [key, entry] : pods_) {
    if (entry.active() == nullptr || entry.active()->state == PodState::kIgnored) continue;
    const auto& resting = entry.active()->resting;
    const auto& workload = *entry.group()->workload;
    if (const auto* stall = resting.stall()) {
      const MetricsBuilder::Stalled stalled{workload, stall->episode, resting.since()};
      metrics.AddStall(stalled, resting.name_and_node());
      metrics.AddChain(stalled, roots_.ChainOf(entry.active()->member));
      metrics.AddAttempt(stalled, stall->revision, entry.active()->attempt);
    }
    const auto stage = resting.stage();
    if (stage && stage < diagnosis::Stage::kTerminating && entry.unfinished && !entry.ever_ready) {
      metrics.AddStarting(workload.ns, *stage);
    }
  }
}

}  // namespace podstall::engine
