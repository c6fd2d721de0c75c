#include "engine/owner_machine.h"

#include "diagnosis/hints.h"

namespace podstall::engine {
namespace {

using diagnosis::OwnerStall;
using state::FactKind;

// Controllers retry a refused Pod at intervals of up to 16m40s.
constexpr Duration kLongestRetry = 20min;

MaybeTime RefusalsEnd(const diagnosis::Evidence& evidence) {
  const auto* refusal = evidence.Newest({FactKind::kPodRefused});
  return refusal != nullptr ? MaybeTime{refusal->last + kLongestRetry} : std::nullopt;
}

}  // namespace

bool OwnerMachine::Concerns(const diagnosis::OwnerState& state, WallTime now) {
  return state.wants_pods || (state.gave_up && now < *state.gave_up + kFinishedFor);
}

void OwnerMachine::Observe(model::Owner self, model::Meta meta, std::optional<diagnosis::OwnerState> state) {
  self_ = std::move(self);
  meta_ = std::move(meta);
  state_ = std::move(state);
}

void OwnerMachine::Resume() {
  resumed_ = true;
  if (episode_) episode_->announced.reset();
}

diagnosis::OwnerState OwnerMachine::State(const diagnosis::Evidence& evidence, WallTime now) const {
  return state_.value_or(diagnosis::OwnerState{.wants_pods = RefusalsEnd(evidence) > now});
}

bool OwnerMachine::IsSettled(const diagnosis::Evidence& evidence, WallTime now) const {
  return !episode_ && !Concerns(State(evidence, now), now);
}

std::optional<OwnerStall> OwnerMachine::LostPods(const Group& group, const LastHold& last_hold) const {
  // A Pod that failed in init and is still there is reported itself.
  if (group.app_ran || group.failed_in_init > 0) return std::nullopt;
  if (episode_ && episode_->finished) return OwnerStall{episode_->stage, episode_->since, episode_->finding};
  auto stall = last_hold(*state_);
  return stall ? std::optional(diagnosis::OfFailedJob(*state_, *std::move(stall))) : std::nullopt;
}

OwnerMachine::OwnerDecision OwnerMachine::Decide(const Group& group, const Context& context, bool publishes,
                                                 const LastHold& last_hold) {
  const WallTime now = context.now;
  auto state = State(context.evidence, now);
  if (!publishes && !state.details) state.details = std::make_shared<const model::PodDetails>();
  const bool gave_up = state.gave_up && Concerns(state, now);
  const bool makes_jobs = self_.kind == "CronJob";
  const MaybeTime newest = makes_jobs ? group.workload->newest_job : group.newest_pod;
  OwnerDecision decision;
  if (gave_up) {
    decision.stall = LostPods(group, last_hold);
    if (!decision.stall && group.pods == 0 && !group.app_ran) {  // Its Pods may have been refused to the end.
      const auto refusal = diagnosis::FindRefusal({.wants_pods = true, .details = state.details},
                                                  context.evidence, group.newest_pod, context.patterns);
      if (refusal) decision.stall = diagnosis::OfFailedJob(state, *refusal);
    }
    decision.gave_up = state.gave_up;
    decision.recheck_at = *state.gave_up + kFinishedFor;
  } else {
    const auto find = makes_jobs ? diagnosis::FindJobRefusal : diagnosis::FindRefusal;
    decision.stall = find(state, context.evidence, newest, context.patterns);
    // The next refusal is of another run, and gets a clock of its own.
    decision.settled = makes_jobs && !state_ && !decision.stall;
    if (!state_ && state.wants_pods) decision.recheck_at = RefusalsEnd(context.evidence);
  }
  if (context.limits.ignored()) decision.stall.reset();

  if (auto& stall = decision.stall) {
    diagnosis::AddNearMiss(context.view, meta_.ns, stall->finding);
    stall->since = episode_ ? episode_->since : std::min(stall->since, now);
    decision.stalls_at =
        stall->since + (gave_up ? 0s : context.limits.For(stall->stage, stall->finding.cause));
    if (now < *decision.stalls_at) {
      decision.recheck_at = std::min(*decision.stalls_at, decision.recheck_at.value_or(WallTime::max()));
      episode_.reset();
    } else {
      if (!episode_)
        episode_ =
            Episode{.stage = stall->stage, .since = std::chrono::floor<std::chrono::seconds>(stall->since)};
      episode_->finished = gave_up;
      episode_->Update(stall->stage, stall->finding);
      decision.announce = episode_->TakeAnnouncement(context.evidence, std::exchange(resumed_, false));
    }
  } else if (episode_) {
    // It has recovered only if it got a Pod, not if it stopped wanting one. If several Jobs or revisions of
    // one workload recover, only the first gets an Event.
    const auto* told = context.evidence.Newest({FactKind::kReportedStall, FactKind::kReportedRecovery});
    const bool first =
        told == nullptr || told->kind == FactKind::kReportedStall || told->last < episode_->since;
    if (first && !episode_->finished && newest > episode_->since && !context.limits.ignored()) {
      decision.recovered = episode_;
      decision.recovered->until = std::min(*newest, now);
    }
    // An owner's status may count a Pod before the watch delivers it.
    if (newest > episode_->since || (state_ && !state.wants_pods && !state.idle)) {
      decision.ending = Journal::Ending::kRecovered;
    } else if (state.idle) {
      decision.ending = gave_up ? Journal::Ending::kFailed : Journal::Ending::kDeleted;
    }
    if (context.limits.ignored()) decision.ending = Journal::Ending::kUnknown;
    episode_.reset();
  }
  return decision;
}

}  // namespace podstall::engine
