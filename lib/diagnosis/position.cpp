#include "diagnosis/position.h"

#include <tuple>

#include "base/text.h"
#include "diagnosis/autoscaler.h"
#include "diagnosis/finishing.h"
#include "diagnosis/restart_rules.h"

namespace podstall::diagnosis {
namespace {

using model::Find;

// Whole-second timestamps of things that happen together can differ by this much.
constexpr Duration kRounding = 2s;
constexpr Duration kShortestRecovery = 1min;
constexpr int kLostSandboxesInALoop = 3;

bool WasRejected(const model::Pod& pod) {
  const auto& status = pod.status;
  return status.message.starts_with("Pod was rejected") || status.reason.starts_with("OutOf") ||
         OneOf(status.reason, {"NodeAffinity", "NodePorts", "UnexpectedAdmissionError",
                               "TopologyAffinityError", "SMTAlignmentError", "SysctlForbidden"});
}

// When a crashed container will have recovered, on the node's clock; empty while it is not ready.
MaybeTime RecoveryTime(const model::Pod& pod, const model::ContainerStatus& status,
                       const CrashSeries& series) {
  if (!status.running || !status.ready) return std::nullopt;
  const MaybeTime ready =
      std::max({status.running->started, Became(pod, model::kContainersReady), {series.last}});
  return *ready + std::clamp(2 * series.last_length, kShortestRecovery, kCrashSeriesGap);
}

class Locator {
 public:
  explicit Locator(const PodInput& c)
      : input_(c), pod_(c.pod), timeline_(c.pod, c.evidence), containers_(ContainerViews(c.pod)) {}

  [[nodiscard]] std::optional<Position> Locate() const {
    if (pod_.meta.deleted) return Position{Stage::kTerminating, kTerminatingStep, *pod_.meta.deleted};
    if (auto failure = FailedForGood(); failure || pod_.IsFinished()) return failure;
    if (pod_.spec.node.empty()) return Pending();
    if (pod_.IsReady() && pod_.status.containers.empty()) return std::nullopt;
    if (auto preparing = Preparing()) return preparing;
    if (auto loop = RestartingAll()) return loop;
    if (const auto index = InitIndex(); index < InitCount()) {
      // An init container may well be waiting for a sidecar before it.
      const auto sidecar = Crashing(index);
      return sidecar && sidecar->limit_stage == Stage::kCrashing ? sidecar : Init(index);
    }
    if (const auto work = FindFinishedWork(input_)) {
      return Position{Stage::kFinishing, kFinishingStep, FromNode(work->worker.status->terminated->finished),
                      work->helpers.front()};
    }
    if (auto setup = AppSetup(/*only_errors=*/true)) return setup;
    auto crashing = Crashing(containers_.size());
    if (crashing && !crashing->latest_crash) return crashing;
    if (auto setup = AppSetup(/*only_errors=*/false)) return setup;
    return crashing ? crashing : NotReady();
  }

  [[nodiscard]] std::vector<Position> CrashLoops() const {
    std::vector<Position> loops;
    for (const auto& container : containers_) {
      const auto position = CrashesOf(container);
      if (position && position->limit_stage == Stage::kCrashing) loops.push_back(*position);
    }
    return loops;
  }

 private:
  [[nodiscard]] size_t InitCount() const { return pod_.spec.init_containers.size(); }

  [[nodiscard]] WallTime Clamp(MaybeTime time) const {
    return std::min(std::max(time, pod_.meta.created).value_or(input_.now), input_.now);
  }

  [[nodiscard]] WallTime Bound() const { return Clamp(timeline_.Scheduled()); }

  // A timestamp of the node's as podstall's time, between binding and now.
  [[nodiscard]] WallTime FromNode(MaybeTime time) const {
    return time ? std::clamp(*time + input_.skew, Bound(), input_.now) : Bound();
  }

  [[nodiscard]] MaybeTime DeclaredUntil(const ContainerView& container) const {
    const auto& running = container.status->running;
    if (!running || container.status->ready) return std::nullopt;
    return FromNode(running->started) + DeclaredTime(*container.spec);
  }

  [[nodiscard]] std::optional<Position> FailedForGood() const {
    if (pod_.status.phase == "Failed" && WasRejected(pod_)) {
      return Position{.stage = Stage::kPreparing, .step = kPreparingStep, .since = Bound(), .finished = true};
    }
    // A Pod that was evicted or ran out of time had its init container killed.
    if (!pod_.status.reason.empty() || model::IsTrue(pod_.status.conditions, "DisruptionTarget") ||
        input_.evidence.Newest({FactKind::kEvicted}) != nullptr)
      return std::nullopt;
    for (size_t i = 0; i < InitCount(); ++i) {
      const auto& container = containers_[i];
      const auto& exit = container.status->terminated;
      if (container.sidecar() || !HasEndedForGood(pod_, container) || HasSucceeded(pod_, container)) continue;
      // After an OOM kill with exit code 0, a kubelet may leave the Pod Pending for ever.
      if (exit->reason == "ContainerStatusUnknown" || (exit->exit_code == 0 && !pod_.IsFinished())) break;
      return Position{.stage = Stage::kInitError,
                      .step = kFirstInitStep + static_cast<int>(i),
                      .since = FromNode(exit->finished),
                      .container = container,
                      .finished = true};
    }
    return std::nullopt;
  }

  [[nodiscard]] Position Pending() const {
    Position position{Stage::kPending, kGatedStep, Clamp(std::nullopt)};
    if (!pod_.spec.scheduling_gates.empty()) return position;
    position.step = kUngatedStep;
    // Nothing dates a gate's removal but the scheduler's first attempt after the change of spec.
    const auto* attempt = input_.evidence.Newest({FactKind::kUnschedulable});
    if (pod_.meta.generation > 1 && attempt != nullptr) position.since = Clamp(attempt->first);
    position.scaling_up = IsNodeComing(input_);
    return position;
  }

  // The kubelet has got to this container in the present sandbox.
  [[nodiscard]] bool Reached(const ContainerView& container) const {
    const auto* exit = container.status->LatestExit();
    return container.status->running || container.HasSetupError() || container.IsBackingOff() ||
           (exit != nullptr && !IsOfOldSandbox(*exit, pod_, input_.evidence));
  }

  [[nodiscard]] bool Passed(const ContainerView& container) const {
    if (container.sidecar()) return container.status->started;
    return !container.status->running && !container.HasSetupError() && HasSucceeded(pod_, container);
  }

  [[nodiscard]] std::optional<Position> Preparing() const {
    if (const auto* loop = SandboxLoop(input_))
      return Position{Stage::kPreparing, kPreparingStep, FromNode(loop->first)};
    const auto any = [&](auto test) { return std::ranges::any_of(containers_, test); };
    if (any([](const ContainerView& m) { return m.status->running || m.HasSetupError(); }))
      return std::nullopt;

    // The newest sign that the sandbox is up, against the newest that it is not.
    const auto* condition = Find(pod_.status.conditions, model::kSandboxReady);
    const bool reported_down = condition != nullptr && !condition->IsTrue();
    bool up = !reported_down && (condition != nullptr || !pod_.status.pod_ip.empty());
    MaybeTime up_at = SandboxTime(pod_);
    for (const auto& container : containers_) {
      const auto* exit = container.status->LatestExit();
      if (!container.IsBackingOff() && (reported_down || !Reached(container))) continue;
      up = true;
      if (exit != nullptr) up_at = std::max(up_at, exit->finished);
    }
    const MaybeTime down_at = reported_down ? condition->changed : std::nullopt;
    const bool rebuilt = any([](const ContainerView& m) { return m.status->LatestExit() != nullptr; });
    if (const auto* step = input_.evidence.NewestIf(IsAboutContainer);
        step != nullptr && (!rebuilt || step->last > down_at)) {
      up = true;
      up_at = std::max(up_at, MaybeTime{step->last});
    }
    // A mount can fail to refresh under a live sandbox.
    const auto* failure =
        reported_down || condition == nullptr
            ? input_.evidence.Newest(
                  {FactKind::kSandboxFailed, FactKind::kNetworkNotReady, FactKind::kMountFailed})
            : input_.evidence.Newest({FactKind::kSandboxFailed, FactKind::kNetworkNotReady});
    const bool failed_since =
        failure != nullptr && failure->last > up_at && (rebuilt || failure->kind != FactKind::kMountFailed);
    if (up && !failed_since) return std::nullopt;
    return Position{Stage::kPreparing, kPreparingStep,
                    rebuilt ? FromNode(down_at ? down_at : up_at) : Bound()};
  }

  // The init container that the Pod stands at, or InitCount() if it is past them all.
  [[nodiscard]] size_t InitIndex() const {
    size_t index = 0;
    for (size_t i = 0; i < containers_.size(); ++i) {
      if (!Reached(containers_[i])) continue;
      // In a new sandbox, later containers still show their old runs.
      if (i < InitCount() && !containers_[i].sidecar() && !Passed(containers_[i])) return i;
      index = std::min(i, InitCount());
    }
    while (index < InitCount() && Passed(containers_[index])) ++index;
    return index;
  }

  [[nodiscard]] WallTime TurnOf(size_t index) const { return FromNode(timeline_.TurnOf(index)); }

  [[nodiscard]] Position Init(size_t index) const {
    const auto& container = containers_[index];
    Position position{Stage::kInit, kFirstInitStep + static_cast<int>(index), TurnOf(index), container};
    const auto* series = input_.CrashSeriesOf(container.name());
    if (series == nullptr || series->exits < 2) position.not_before = DeclaredUntil(container);
    if (series != nullptr) {
      position.stage = Stage::kInitError;
      position.since = FromNode(series->first.value_or(series->last));
      if (series->exits >= 2) position.limit_stage = Stage::kInitError;
      if (container.status->running && !container.sidecar()) {
        position.hangs_at = FromNode(container.status->running->started) +
                            std::max(input_.init_limit, 2 * series->last_length);
      }
    } else if (!container.sidecar() && HasEndedForGood(pod_, container)) {
      position.stage = position.limit_stage = Stage::kInitError;
      position.since = FromNode(container.status->terminated->finished);
    }
    return position;
  }

  // A container that keeps restarting them all is at fault while the ones before it run again, too.
  [[nodiscard]] std::optional<Position> RestartingAll() const {
    if (std::ranges::any_of(containers_, &ContainerView::HasSetupError)) return std::nullopt;
    for (size_t i = 0; i < containers_.size(); ++i) {
      const auto& container = containers_[i];
      const auto* series = input_.CrashSeriesOf(container.name());
      if (series == nullptr || series->restarts_of_all == 0 || series->exits < 2 ||
          container.status->running || input_.now >= series->last + input_.skew + kCrashSeriesGap) {
        continue;
      }
      return container.init && !container.sidecar() ? Init(i) : CrashesOf(container);
    }
    return std::nullopt;
  }

  // App containers and started sidecars that the kubelet keeps running.
  [[nodiscard]] bool IsLongRunning(const ContainerView& container) const {
    return (!container.init || container.sidecar()) && !HasEndedForGood(pod_, container);
  }

  [[nodiscard]] std::optional<Position> AppSetup(bool only_errors) const {
    for (const auto& container : containers_) {
      if (!IsLongRunning(container) || container.status->running ||
          (only_errors && !container.HasSetupError()))
        continue;
      const auto* series = input_.CrashSeriesOf(container.name());
      if (series != nullptr && (series->exits >= 2 || !container.HasSetupError())) continue;
      Position position{Stage::kPodInitializing, kAppSetupStep, TurnOf(InitCount()), container};
      if (const auto* exit = container.status->LatestExit())
        position.since = std::max(position.since, FromNode(exit->finished));
      return position;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Position> CrashesOf(const ContainerView& container) const {
    const auto* series = input_.CrashSeriesOf(container.name());
    if (series == nullptr || !IsLongRunning(container)) return std::nullopt;
    Position position{Stage::kCrashing, kRunningStep, FromNode(series->first.value_or(series->last)),
                      container};
    if (series->exits < 2) position.limit_stage = Stage::kNotReady;
    if (!container.status->running) return position;
    if (series->exits < 2 || !series->first || input_.now >= series->last + input_.skew + kCrashSeriesGap)
      return std::nullopt;
    if (const auto recovery = RecoveryTime(pod_, *container.status, *series)) {
      if (input_.now >= *recovery + input_.skew) return std::nullopt;
      position.latest_crash = FromNode(series->last);
    }
    position.not_before = DeclaredUntil(container);
    position.run_after = FromNode(series->last);
    return position;
  }

  // Among the first `count` containers. Of several, a loop comes before a single exit, a sidecar before the
  // app that needs it, and then the one that began.
  [[nodiscard]] std::optional<Position> Crashing(size_t count) const {
    const auto order = [](const Position& p) {
      return std::tuple(p.limit_stage != Stage::kCrashing, !p.container->init, p.since);
    };
    std::optional<Position> first;
    for (const auto& container : std::span(containers_).first(count)) {
      const auto position = CrashesOf(container);
      if (position && (!first || order(*position) < order(*first))) first = position;
    }
    return first;
  }

  [[nodiscard]] std::optional<Position> NotReady() const {
    const auto unready = timeline_.Became(model::kReady, false);
    Position position{Stage::kNotReady, kRunningStep, FromNode(unready)};
    const bool was_ready = HasBeenReady(pod_);
    const ContainerView* failed = nullptr;
    bool any_completed = false;
    bool any_running = false;
    for (const auto& container : containers_) {
      const auto& status = *container.status;
      if (!container.init && status.running) any_running = true;
      if (!IsLongRunning(container)) {
        if (container.init) continue;
        if (status.terminated->exit_code != 0) failed = &container;
        any_completed = true;
        continue;
      }
      if (!status.running) continue;
      const WallTime started = FromNode(status.running->started);
      if (!was_ready) position.since = std::max(position.since, started);
      if (status.ready) continue;
      // One that was ready in this run is no longer starting.
      if (!was_ready || FromNode(unready) <= started + kRounding) {
        position.since = std::max(position.since, started);
        position.not_before = std::max(position.not_before, DeclaredUntil(container));
      }
      if (!position.container ||
          (position.container->status->started && !status.started && !position.container->init)) {
        position.container = container;
      }
    }
    if (!any_running) return std::nullopt;  // It is about to finish.
    if (failed != nullptr) {
      position.container = *failed;
      position.since = std::max(position.since, FromNode(failed->status->terminated->finished));
    }
    const bool gated = !std::ranges::all_of(pod_.spec.readiness_gates, [&](const std::string& gate) {
      return model::IsTrue(pod_.status.conditions, gate);
    });
    // A container that completed for good keeps the Pod from being Ready, and that is no fault.
    if (!position.container && (pod_.IsReady() || (any_completed && !gated))) return std::nullopt;
    return position;
  }

  const PodInput& input_;
  const model::Pod& pod_;
  const Timeline timeline_;
  std::vector<ContainerView> containers_;
};

}  // namespace

const CrashSeries* PodInput::CrashSeriesOf(std::string_view container) const {
  const auto series = std::ranges::find(crashes, container, &CrashSeries::container);
  return series == crashes.end() ? nullptr : &*series;
}

std::optional<Position> Locate(const PodInput& c) { return Locator(c).Locate(); }

std::vector<Position> CrashLoops(const PodInput& c) { return Locator(c).CrashLoops(); }

std::optional<Position> RecentCrash(const PodInput& c) {
  const auto series = std::ranges::max_element(c.crashes, {}, &CrashSeries::last);
  if (series == c.crashes.end() || c.now >= series->last + c.skew + kCrashSeriesGap) return std::nullopt;
  const auto containers = ContainerViews(c.pod);
  const auto container = std::ranges::find(containers, series->container, &ContainerView::name);
  if (container == containers.end()) return std::nullopt;
  const WallTime since =
      std::max(series->first.value_or(series->last) + c.skew, c.pod.meta.created.value_or(WallTime{}));
  return Position{Stage::kCrashing, kRunningStep, since, *container};
}

MaybeTime CrashesEnd(const PodInput& c) {
  MaybeTime end;
  for (const auto& series : c.crashes) {
    const auto* status = c.pod.FindStatus(series.container);
    if (status == nullptr) continue;
    const auto recovery = RecoveryTime(c.pod, *status, series);
    end = std::max(end, MaybeTime{recovery ? *recovery + c.skew : WallTime::max()});
  }
  return end;
}

bool HasBeenReady(const model::Pod& pod) {
  if (pod.IsReady()) return true;
  // Ready is first set to False before any container starts, so a later stamp is a fall from True.
  const auto unready = Became(pod, model::kReady, false);
  if (!unready || (pod.status.accepted && *unready <= *pod.status.accepted + kRounding)) return false;
  return std::ranges::any_of(pod.status.containers, [&](const model::ContainerStatus& status) {
    const auto* exit = status.LatestExit();
    const auto started = exit != nullptr  ? exit->started
                         : status.running ? status.running->started
                                          : std::nullopt;
    return started && *started + kRounding < *unready;
  });
}

const EventFact* SandboxLoop(const PodInput& c) {
  const auto* changed = c.evidence.Newest({FactKind::kSandboxChanged});
  if (changed == nullptr || changed->count < kLostSandboxesInALoop) return nullptr;
  // The Event also repeats while one new sandbox fails to come up; that is over once it has.
  const auto* failure = c.evidence.Newest({FactKind::kSandboxFailed, FactKind::kNetworkNotReady});
  if (failure != nullptr && failure->last >= changed->first) return nullptr;
  return c.now - c.skew - changed->last < kCrashSeriesGap && !c.pod.IsReady() ? changed : nullptr;
}

}  // namespace podstall::diagnosis
