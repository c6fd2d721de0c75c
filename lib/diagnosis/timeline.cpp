#include "diagnosis/timeline.h"

#include "diagnosis/restart_rules.h"

namespace podstall::diagnosis {
namespace {

MaybeTime Earliest(MaybeTime a, MaybeTime b) { return a && b ? std::min(a, b) : std::max(a, b); }

MaybeTime FirstContainerEvent(const Evidence& evidence) {
  MaybeTime first;
  for (const auto& fact : evidence.facts) {
    if (IsAboutContainer(fact)) first = Earliest(first, fact.first);
  }
  return first;
}

}  // namespace

MaybeTime Timeline::SandboxReady() const {
  MaybeTime first = Earliest(Became(model::kSandboxReady), FirstContainerEvent(evidence_));
  for (const auto& container : ContainerViews(pod_)) {
    if (container.status->restarts == 0) first = Earliest(first, container.status->Started());
  }
  return first;
}

MaybeTime Timeline::TurnOf(size_t index) const {
  MaybeTime turn = Became(model::kSandboxReady);
  if (!turn) turn = std::max(FirstContainerEvent(evidence_), Became(model::kSandboxReady, false));
  turn = std::max(turn, RestartOfAllTime(pod_));
  const auto containers = ContainerViews(pod_);
  const size_t inits = pod_.spec.init_containers.size();
  for (const auto& before : std::span(containers).first(std::min(index, inits))) {
    if (!before.sidecar()) {
      const auto* exit = before.status->LatestExit();
      // The sandbox's condition may be stamped only after the first containers have run in it.
      if (exit != nullptr && exit->finished && turn < *exit->finished + kLongestStatusLag)
        turn = exit->finished;
    } else if (const auto& running = before.status->running; running && running->started) {
      // No timestamp tells when a startup probe passed.
      const WallTime latest = *running->started + (before.spec->startup ? DeclaredTime(*before.spec) : 0s);
      const auto* next = index < inits ? containers[index].status : nullptr;
      const auto bound = next == nullptr ? Became(model::kInitialized)
                         : next->running ? next->Started()
                                         : std::nullopt;
      turn = std::max(turn, Earliest(latest, bound));
    }
  }
  return turn;
}

MaybeTime Timeline::Passed(const model::Container& container) const {
  const auto* status = pod_.FindStatus(container.name);
  if (status == nullptr) return std::nullopt;
  if (container.IsSidecar() || !pod_.IsInitContainer(container.name)) return status->Started();
  const bool completed = status->terminated && HasSucceeded(pod_, {&container, status, /*init=*/true});
  return completed ? status->terminated->finished : std::nullopt;
}

MaybeTime Timeline::Left(int step, WallTime not_before) const {
  MaybeTime time;
  if (step <= kUngatedStep) {
    time = Scheduled();
  } else if (step == kPreparingStep) {
    time = SandboxReady();
    if (time < not_before) time = Became(model::kSandboxReady);  // The first sign was of an earlier sandbox.
  } else if (step < kAppSetupStep) {
    const auto index = static_cast<size_t>(step - kFirstInitStep);
    if (index < pod_.spec.init_containers.size()) time = TurnOf(index + 1);
  } else if (step == kRunningStep && pod_.IsReady()) {
    time = Became(model::kReady);
  } else {
    for (const auto& status : pod_.status.containers) {
      const auto* exit = status.LatestExit();
      const bool ended = step > kAppSetupStep && pod_.IsFinished() && exit != nullptr;
      // A container that has restarted since was past its set-up by its last run at the latest.
      const auto first_run = step == kAppSetupStep && status.last ? status.last->started : std::nullopt;
      time = std::max(time, ended ? exit->finished : first_run >= not_before ? first_run : status.Started());
    }
  }
  return time >= not_before ? time : std::nullopt;
}

Duration Timeline::SinceCreation(MaybeTime time) const {
  return time && pod_.meta.created ? std::max<Duration>(*time - *pod_.meta.created, 0s) : 0s;
}

}  // namespace podstall::diagnosis
