#include "engine/pod_machine.h"

#include "diagnosis/catalogue.h"
#include "diagnosis/finishing.h"
#include "engine/crash_loop.h"

namespace podstall::engine {
namespace {

using diagnosis::Cause;
using diagnosis::PodInput;
using diagnosis::Stage;

constexpr Duration kReadyToReset = 1min;
// Other Pods change a usual time without waking those that live on it.
constexpr Duration kRelearnAfter = 1min;
// When a control plane comes back, it may mark nodes as not ready until their kubelets have reported again.
constexpr Duration kNodeBlip = 2min;

// Events and statuses come through different queues, in the kubelet as in podstall.
constexpr Duration kLatestEvent = 1min;

// Only an Event tells these from an exit by the container's own choice.
bool IsKill(Cause cause) {
  return cause == Cause::kKilledByLivenessProbe || cause == Cause::kStartupProbeFailing ||
         cause == Cause::kPostStartHookFailed;
}

// The finding may rest only on the lack of such an Event.
bool MayBeKill(const model::Pod& pod, const diagnosis::Finding& finding) {
  const auto* status = pod.FindStatus(finding.container);
  const auto* exit = status != nullptr ? status->LatestExit() : nullptr;
  return exit != nullptr && diagnosis::LooksStopped(*exit) &&
         (finding.cause == Cause::kContainerCrashing || finding.cause == Cause::kExitsImmediately);
}

WallTime WholeSeconds(WallTime time) { return std::chrono::floor<std::chrono::seconds>(time); }

void RecheckBy(PodDecision& decision, MaybeTime time, WallTime now) {
  if (time > now && time < WallTime::max() && (!decision.recheck_at || time < decision.recheck_at))
    decision.recheck_at = time;
}

MaybeTime DueTime(const PodInput& c, const diagnosis::Position& position, Cause cause, Duration limit) {
  if (position.finished) return position.since;
  const WallTime due = position.since + limit;
  // A crash loop that was down at that time has stalled, even if podstall first looks during its next run.
  if (position.run_after) {
    const auto started = position.container->status->running->started;
    if (*position.run_after >= due || (started && *started + c.skew > due)) return due;
  }
  if (position.latest_crash) return std::nullopt;
  return cause == Cause::kNodeNotReady ? due : std::max(due, position.not_before.value_or(due));
}

// What subscribers are told of the Pod's stall, whether that goes on or has ended.
void NoteOutcome(const model::Pod& pod, const std::optional<Episode>& episode, MaybeTime ready_since,
                 PodDecision& decision) {
  const auto& position = decision.position;
  const auto has_failed = [](const model::ContainerStatus& app) {
    return app.terminated && app.terminated->exit_code != 0;
  };
  decision.created = pod.meta.created;
  if (episode && episode->finished) decision.failed = episode->since;
  if (pod.meta.deleted && decision.state != PodState::kIgnored) {
    decision.outcome = StallOutcome::kDeleted;
    decision.ended = pod.meta.DeletionRequested();
  } else if (pod.status.phase == "Failed" ||
             (position ? position->finished : std::ranges::any_of(pod.status.containers, has_failed))) {
    decision.outcome = StallOutcome::kFailed;  // The phase may lag.
  } else if (ready_since || !position || position->stage == Stage::kFinishing) {
    decision.outcome = StallOutcome::kRecovered;
    decision.ended = ready_since;
  } else {
    decision.starting = decision.state == PodState::kWaiting;
  }
}

// The limit of the decision's own finding, as far as users have set it.
Duration SetLimit(const PodDecision& decision, const ObjectLimits& limits) {
  const auto& position = *decision.position;
  return std::max(limits.For(position.limit_stage, decision.finding.cause, position.scaling_up),
                  decision.waits ? limits.slow_start() : 0s);
}

// A user who raises this ends the stall. What is learnt later ends none.
Duration LimitOf(const Episode& episode, const PodDecision& decision, const ObjectLimits& limits) {
  const bool waits = decision.waits && decision.finding.cause == episode.finding.cause;
  return std::max(limits.For(episode.stage, episode.finding.cause), waits ? limits.slow_start() : 0s);
}

// When the Pod left a step that it was at from `since`. podstall may have learnt of it much later.
WallTime LeftAt(const PodInput& c, Stage stage, int step, WallTime since,
                const std::optional<diagnosis::Position>& next) {
  MaybeTime left = next ? next->since : c.now;
  if (next && next->stage == Stage::kTerminating) {
    left = c.pod.meta.DeletionRequested();
  } else if (!next || next->step > step || stage == Stage::kCrashing) {
    const Duration skew = stage == Stage::kPending ? 0s : c.skew;
    const auto passed = diagnosis::Timeline(c.pod, c.evidence).Left(step, WholeSeconds(since - skew));
    if (passed) left = *passed + skew;
  }
  return std::max(since, std::min(*left, c.now));
}

// False if a timestamp shows that the Pod had moved on within its limit, and its kubelet was late to say so.
bool WasOverdue(const PodInput& c, const Episode& episode) {
  const diagnosis::Timeline timeline(c.pod, c.evidence);
  const WallTime since = WholeSeconds(episode.since - (episode.stage == Stage::kPending ? 0s : c.skew));
  // A container's start is dated before its hook, however long that has held it.
  const auto* container = c.pod.FindContainer(episode.finding.container);
  const bool hooked = container != nullptr && container->post_start;
  const auto left = hooked ? timeline.Became(model::kReady) : timeline.Left(episode.step, since);
  return !left || *left >= since + episode.limit;
}

// Since when nodes have been down, if that is all that the finding rests on. It is `now` if nothing tells.
MaybeTime NodesDownSince(const PodInput& c, const diagnosis::Finding& finding) {
  if (finding.cause == Cause::kNoUsableNodes) return c.now;
  if (finding.cause != Cause::kNodeNotReady) return std::nullopt;
  const auto node = c.view.Get<model::Node>("", c.pod.spec.node);
  return node ? std::min(node->changed.value_or(c.now), c.now) : MaybeTime{};
}

bool StillCounts(const diagnosis::Position& position, const Context& context) {
  const auto replacement =
      position.stage == Stage::kInitError ? context.newest_initialized : context.newest_admitted;
  return context.now < position.since + kFinishedFor && replacement < WholeSeconds(position.since);
}

}  // namespace

PodMachine::PodMachine(std::optional<SettledPod> settled)
    : settled_(settled.value_or(SettledPod{})), origin_(settled ? Origin::kOwn : Origin::kNew) {}

PodInput PodMachine::InputOf(const model::Pod& pod, const Context& context) const {
  return {pod,
          context.view,
          context.evidence,
          crashes_,
          context.now,
          skew_,
          context.limits.For(Stage::kInit, Cause::kInitNotFinishing),
          context.job_containers,
          context.workload};
}

MaybeTime PodMachine::since() const {
  if (episode_) return episode_->since;
  return clock_ ? MaybeTime{clock_->since} : std::nullopt;
}

std::optional<Stage> PodMachine::stage() const {
  return clock_ ? std::optional(clock_->stage) : std::nullopt;
}

void PodMachine::Observe(const model::Pod& pod, const diagnosis::Evidence& evidence, Arrival arrival,
                         WallTime now) {
  EstimateSkew(pod, arrival, now);

  const auto sandbox = diagnosis::SandboxTime(pod);
  if (sandbox_ && sandbox != sandbox_ && !pod.IsFinished()) {
    new_sandbox_ = true;
    crashes_.clear();
    unready_since_.reset();
  }
  sandbox_ = sandbox;
  diagnosis::NoteExits(pod, evidence, crashes_);

  if (!pod.IsReady()) {
    ready_since_.reset();
  } else if (!ready_since_) {
    const auto changed = model::Find(pod.status.conditions, model::kReady)->changed;
    ready_since_ = changed ? std::min(*changed + skew_, now) : now;
    // If a Pod is Ready when first seen, nothing shows whether it has been Ready before.
    first_ready_ = !settled_.ever_ready && clock_.has_value();
    if (first_ready_) unready_since_.reset();
  }
  settled_.ever_ready = settled_.ever_ready || diagnosis::HasBeenReady(pod);
}

void PodMachine::Resume() {
  if (origin_ == Origin::kOwn) origin_ = Origin::kTakenOver;
  if (episode_) episode_->announced.reset();
}

void PodMachine::KeepClock(const PodInput& c, PodDecision& decision) {
  const WallTime now = c.now;
  auto& position = decision.position;
  if (ready_since_ && now >= *ready_since_ + kReadyToReset) unready_since_.reset();
  const bool same_stage = clock_ && position && clock_->stage == position->stage;
  if (clock_ && !same_stage) {
    // Init goes on until the last init container has passed, or one fails.
    const int inits = static_cast<int>(c.pod.spec.init_containers.size());
    const int step = clock_->stage == Stage::kInit ? diagnosis::kFirstInitStep + inits - 1 : clock_->step;
    const WallTime left = LeftAt(c, clock_->stage, step, clock_->stage_since, position);
    decision.stage_left = {clock_->stage, left - clock_->stage_since};
  }
  if (!position) return clock_.reset();

  // A series of crashes keeps its own clock, and a second delete can shorten the grace period.
  const bool moves =
      position->stage == Stage::kCrashing || position->stage == Stage::kTerminating || position->finished;
  if (same_stage && clock_->step == position->step && !moves && !new_sandbox_) {
    position->since = clock_->since;
  } else if (clock_ && clock_->step == diagnosis::kGatedStep && position->step == diagnosis::kUngatedStep) {
    position->since = now;
  }
  if (position->stage == Stage::kNotReady) {
    unready_since_ = position->since = std::min(position->since, unready_since_.value_or(now));
  }
  clock_ = StepClock{position->stage, position->step, position->since,
                     same_stage ? clock_->stage_since : std::min(position->since, now)};
}

void PodMachine::SetDueTime(const PodInput& c, const Context& context, PodDecision& decision) const {
  const auto& position = *decision.position;
  const Cause cause = decision.finding.cause;
  decision.waits = IsWait(c, position, decision.finding, settled_.ever_ready);
  decision.stalls_at = DueTime(c, position, cause, SetLimit(decision, context.limits));
  if (!decision.waits || context.history == nullptr) return;

  decision.allowance = AllowanceFor(c, position, *context.history);
  decision.finding.Extend("", decision.allowance.sentence);
  if (context.around.rooted || context.limits.IsSet(position.limit_stage, cause))
    decision.allowance.limit = 0s;
  const WallTime learnt = position.since + decision.allowance.limit;
  if (!decision.stalls_at || learnt <= *decision.stalls_at) return;
  decision.extended = c.now >= *decision.stalls_at && c.now < learnt;
  RecheckBy(decision, decision.extended ? c.now + kRelearnAfter : decision.stalls_at, c.now);
  decision.stalls_at = learnt;
}

void PodMachine::AllowForDependency(const PodInput& c, const Context& context, PodDecision& decision) const {
  if (episode_ && episode_->step >= decision.position->step) return;
  decision.loop = LoopOf(c, context, decision);
  if (!decision.loop) return;
  const auto& awaited = context.around.awaited;
  const auto reprieve = awaited ? ReprieveOf(*decision.loop, *awaited, c.now) : std::nullopt;
  decision.reprieved = decision.loop->due && (reprieve || !awaited);
  if (decision.reprieved && !awaited) decision.stalls_at.reset();  // The search wakes it.
  if (!reprieve) return;
  RecheckBy(decision, decision.stalls_at, c.now);
  decision.finding.Extend("", reprieve->sentence);
  if (decision.stalls_at) decision.stalls_at = std::max(*decision.stalls_at, reprieve->until);
}

bool PodMachine::HasRecovered(const PodInput& c, const PodDecision& decision) const {
  if (c.pod.IsFinished()) return true;
  if (episode_->stage == Stage::kCrashing) return diagnosis::CrashesEnd(c) <= c.now;
  if (episode_->stage == Stage::kNotReady && ready_since_)
    return first_ready_ || c.now >= *ready_since_ + kReadyToReset;
  return !decision.position || decision.position->step > episode_->step;
}

void PodMachine::End() {
  ended_since_ = episode_->since;
  episode_.reset();
}

void PodMachine::Continue(const PodInput& c, const Context& context, bool stalled, PodDecision& decision) {
  const auto& position = decision.position;
  const bool deleted =
      position && position->stage == Stage::kTerminating && episode_->stage != Stage::kTerminating;
  const bool finished = position && position->finished;
  const bool over = episode_->finished ? !finished || !stalled
                                       : finished || (c.pod.status.phase == "Failed" && !c.pod.meta.deleted);
  const Duration limit = LimitOf(*episode_, decision, context.limits);
  const bool limit_raised = limit > episode_->limit && !stalled && c.now < episode_->since + limit;
  const bool rebooted =
      new_sandbox_ && episode_->step > diagnosis::kPreparingStep && !c.pod.meta.deleted && !finished;
  // None of these is a recovery, and neither is going straight from one stall into the next.
  if (deleted || over || limit_raised || rebooted || (stalled && position->step > episode_->step)) {
    decision.was_overdue = WasOverdue(c, *episode_);
    End();
  } else if (!stalled && episode_->stage != Stage::kTerminating && HasRecovered(c, decision)) {
    decision.recovered = episode_;
    decision.recovered->until = LeftAt(c, episode_->stage, episode_->step, episode_->since, position);
    decision.was_overdue = WasOverdue(c, *episode_);
    for (auto& series : crashes_) {
      if (episode_->stage == Stage::kCrashing) series.first.reset();
    }
    End();
  } else if (position) {
    Revise(c, context, stalled, decision);
  }
}

void PodMachine::Revise(const PodInput& c, const Context& context, bool stalled, PodDecision& decision) {
  const auto& position = *decision.position;
  const auto& fresh = decision.finding;
  const auto& held = episode_->finding;
  const bool same_place = position.stage == episode_->stage && fresh.container == held.container;
  bool adopt = stalled || same_place;
  // A watch that is behind hides what the cause rests on, which is no sign that the cause has gone.
  if (c.view.behind() && (held.cause == Cause::kNodeNotReady || position.stage == Stage::kPending) &&
      position.stage == episode_->stage) {
    return;
  }
  // Nor does it change what a container waits for, which Namespaces and ConfigMaps help to tell.
  if (c.view.behind() && same_place && fresh.cause == held.cause && held.waits != nullptr) return;
  // Nor is a log that has yet to be read, as after a restart.
  const bool may_rest_on_log =
      !PublicName(held.subcause).empty() || HasPhrase(held, diagnosis::SubcauseNamed("Published"));
  if (fresh.awaits_log && same_place && fresh.cause == held.cause && may_rest_on_log) return;
  if (const auto down = fresh.cause != held.cause ? NodesDownSince(c, fresh) : std::nullopt) {
    episode_->back_since = std::min(*down, episode_->back_since.value_or(*down));
    RecheckBy(decision, *episode_->back_since + kNodeBlip, c.now);
    if (c.now < *episode_->back_since + kNodeBlip) return;
  }
  if (fresh.tentative && fresh.cause != held.cause && held.cause != Cause::kUnknown &&
      position.stage != Stage::kFinishing) {
    // A failure stays the cause until the Pod has begun something new, and that is overdue too.
    const WallTime activity = diagnosis::LastActivity(c, position);
    const WallTime overdue =
        activity + std::max({context.limits.For(position.limit_stage, fresh.cause), decision.allowance.limit,
                             decision.waits ? context.limits.slow_start() : 0s});
    const bool credible =
        activity > position.since && (!IsGeneral(fresh.cause) || held.cause == Cause::kNodeNotReady);
    adopt = adopt && credible && c.now >= overdue;
    if (credible) RecheckBy(decision, overdue, c.now);
  }
  // A container that alternates between two ways of failing keeps one cause, until only the other is seen.
  // The Event of a kill is no such swing: it corrects what was concluded without it.
  const bool corrects = IsKill(fresh.cause) &&
                        (held.cause == Cause::kContainerCrashing || held.cause == Cause::kExitsImmediately);
  const bool swings = same_place && fresh.has_log && held.has_log && fresh.cause != held.cause && !corrects &&
                      episode_->former.test(static_cast<size_t>(fresh.cause));
  const bool awaits_event = same_place && IsKill(held.cause) && MayBeKill(c.pod, fresh);
  if (adopt && (swings || awaits_event)) {
    episode_->back_since = episode_->back_since.value_or(c.now);
    const WallTime believed = *episode_->back_since + (swings ? diagnosis::kCrashSeriesGap : kLatestEvent);
    adopt = c.now >= believed;
    RecheckBy(decision, believed, c.now);
  }
  if (!adopt) return;
  episode_->step = position.step;
  episode_->Update(position.stage, fresh);
}

PodDecision PodMachine::Decide(const model::Pod& pod, const Context& context) {
  const WallTime now = context.now;
  const Origin origin = std::exchange(origin_, Origin::kOwn);
  if (origin == Origin::kNew) {  // At start-up, Events are listed after their Pods.
    crashes_.clear();
    diagnosis::NoteExits(pod, context.evidence, crashes_);
  }
  const PodInput c = InputOf(pod, context);
  PodDecision decision{.position = diagnosis::Locate(c)};
  KeepClock(c, decision);

  if (origin != Origin::kOwn) {
    if (auto published = EpisodeFromAnnotations(c, decision.position)) episode_ = std::move(published);
  }

  bool stalled = false;
  if (const auto& position = decision.position) {
    decision.finding = diagnosis::Diagnose(c, *position, context.patterns);
    PreferOwnFault(c, context, decision);

    RecheckBy(decision, decision.finding.recheck_at, now);
    SetDueTime(c, context, decision);
    const bool counts = !position->finished || StillCounts(*position, context);
    if (counts) AllowForDependency(c, context, decision);
    stalled = counts && decision.stalls_at && now >= *decision.stalls_at;
    RecheckBy(decision, decision.stalls_at, now);
    if (position->finished) RecheckBy(decision, position->since + kFinishedFor, now);
    RecheckBy(decision, position->hangs_at, now);
  }

  if (context.limits.ignored()) {
    episode_.reset();
  } else {
    if (episode_) Continue(c, context, stalled, decision);
    if (!episode_ && stalled) {
      const auto& position = *decision.position;
      episode_ = Episode{position.stage, position.step, WholeSeconds(position.since), position.finished};
      episode_->Update(position.stage, decision.finding);
    }
  }
  if (episode_) {
    episode_->AdoptPublishedAnnotations(StallAnnotations::Of(pod.meta),
                                        std::max(ended_since_ + 1s, pod.meta.created.value_or(WallTime{})));
    episode_->limit = LimitOf(*episode_, decision, context.limits);
    decision.announce = episode_->TakeAnnouncement(context.evidence, origin != Origin::kOwn);
  }
  new_sandbox_ = false;
  decision.state = StateAfter(pod, context, decision);
  NoteOutcome(pod, episode_, ready_since_, decision);

  RecheckBy(decision, diagnosis::CrashesEnd(c), now);
  for (const auto& series : crashes_)
    RecheckBy(decision, series.last + skew_ + diagnosis::kCrashSeriesGap, now);
  if (ready_since_) RecheckBy(decision, *ready_since_ + kReadyToReset, now);
  return decision;
}

PodState PodMachine::StateAfter(const model::Pod& pod, const Context& context,
                                const PodDecision& decision) const {
  if (episode_) return PodState::kStalled;
  if (!decision.position) {
    return IsSettled(pod, context.view, context.evidence, context.now) ? PodState::kSettled
                                                                       : PodState::kRecovering;
  }
  if (context.limits.ignored()) return PodState::kIgnored;
  return decision.position->finished && !decision.reprieved ? PodState::kFailed : PodState::kWaiting;
}

void PodMachine::PreferRecentCrash(const model::Pod& pod, const Context& context,
                                   PodDecision& decision) const {
  if (episode_ || pod.IsFinished() || (decision.position && decision.position->stage != Stage::kNotReady))
    return;
  const PodInput c = InputOf(pod, context);
  if (const auto crash = diagnosis::RecentCrash(c)) {
    decision.position = crash;
    decision.finding = diagnosis::Diagnose(c, *crash, context.patterns);
    decision.finding.Extend("", TextOf(diagnosis::PhraseOf("RunningAgain")));
  }
}

bool PodMachine::IsSettled(const model::Pod& pod, const state::ClusterView& view,
                           const diagnosis::Evidence& evidence, WallTime now) const {
  if (episode_ || !StallAnnotations::Of(pod.meta).empty()) return false;
  if (diagnosis::IsPartlyDone(pod)) return false;  // Its Job may yet show that only helpers are left.
  if (!pod.IsFinished() && ((unready_since_ && ready_since_) || HasLiveCrashes(now))) return false;
  return !diagnosis::Locate({pod, view, evidence, crashes_, now, skew_});
}

bool PodMachine::HasLiveCrashes(WallTime now) const {
  return std::ranges::any_of(crashes_, [&](const diagnosis::CrashSeries& series) {
    return now < series.last + skew_ + diagnosis::kCrashSeriesGap;
  });
}

MaybeTime PodMachine::SettlesAt(WallTime now) const {
  if (!unready_since_ || !ready_since_ || HasLiveCrashes(now)) return std::nullopt;
  return *ready_since_ + kReadyToReset;
}

}  // namespace podstall::engine
