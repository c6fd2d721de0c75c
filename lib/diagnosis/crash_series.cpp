#include "diagnosis/crash_series.h"

#include "base/text.h"
#include "diagnosis/back_off.h"
#include "diagnosis/restart_rules.h"
#include "diagnosis/timeline.h"

namespace podstall::diagnosis {
namespace {

// Timestamps have whole seconds, and a condition is stamped a sync after the fact.
constexpr Duration kLag = 3s;
// A sandbox this much younger than the Pod may not be its first, so restarts may not be failures.
constexpr Duration kLateSandbox = 5min;
// Fewer exits than this may be a few bad starts, however close together.
constexpr int kExitsOfALoop = 5;
// An Event that has repeated this often on average is about one series. Counts grow while it is suppressed.
constexpr Duration kSteadyBackOffs = 2min;

class CrashSeriesInference {
 public:
  CrashSeriesInference(const model::Pod& pod, const Evidence& evidence, const ContainerView& container)
      : pod_(pod),
        evidence_(evidence),
        container_(container),
        status_(*container.status),
        sandbox_(SandboxTime(pod)) {}

  // The run that the status alone proves. It has no exits if the newest one is no crash.
  [[nodiscard]] CrashSeries Infer() const {
    const auto* exit = status_.LatestExit();
    if (!IsCrash(exit)) return {};
    CrashSeries series{container_.name(), 1, End(*exit), End(*exit), Length(*exit)};
    const int restarts = std::clamp(status_.restarts, 0, kMostRestarts);
    if (!status_.terminated) {
      AddExitsUpToLast(series, status_.running ? std::max(1, restarts) : restarts + 1);
    } else if (!status_.last) {
      AddEarlier(series, *exit, restarts + 1, std::nullopt);
    } else if (IsCrash(&*status_.last) && Continues(*exit)) {
      AddExitsUpToLast(series, std::max(1, restarts));
      ++series.exits;
    }
    if (container_.waiting_reason() == "CrashLoopBackOff" && restarts > 0)
      series.exits = std::max(series.exits, 2);
    if (series.exits > 1) AddEvents(series, *exit);
    if (const auto earliest = Earliest())
      series.first = std::min(std::max(*series.first, *earliest), series.last);
    return series;
  }

 private:
  [[nodiscard]] bool OrdinaryInit() const { return container_.init && !container_.sidecar(); }

  [[nodiscard]] bool Succeeded(const model::Terminated& exit) const {
    return &exit == status_.LatestExit() ? HasSucceeded(pod_, container_)
                                         : exit.exit_code == 0 && exit.reason != "OOMKilled";
  }

  // No exit of the series can have come before this.
  [[nodiscard]] MaybeTime Earliest() const {
    if (!OrdinaryInit()) return sandbox_;
    const auto index = static_cast<size_t>(container_.spec - pod_.spec.init_containers.data());
    if (index == 0 || pod_.spec.init_containers[index - 1].IsSidecar()) return sandbox_;
    return std::max(sandbox_, Timeline(pod_, evidence_).Passed(pod_.spec.init_containers[index - 1]));
  }

  // Moves the series back over the back-offs and probe kills that Events count. Those of an app container may
  // date from an earlier series.
  void AddEvents(CrashSeries& series, const model::Terminated& exit) const {
    const auto repeats = [&](const EventFact& fact, Duration period) {
      return fact.count > 2 && fact.last - fact.first <= period * (fact.count - 1) &&
             *series.first - fact.last < kCrashSeriesGap;
    };
    const auto* back_off = evidence_.Newest({FactKind::kRestartBackOff}, container_.name());
    if (back_off != nullptr && (OrdinaryInit() || repeats(*back_off, kSteadyBackOffs) ||
                                *series.first - back_off->first < kCrashSeriesGap)) {
      series.first = std::min(*series.first, back_off->first);
    }
    const auto* kill = evidence_.Newest({FactKind::kLivenessKill, FactKind::kStartupKill}, container_.name());
    if (kill != nullptr && repeats(*kill, Length(exit) + BackOff(kExitsToLongestBackOff))) {
      // An exit follows its kill within a run's length.
      series.first = std::min(*series.first, kill->first + Length(exit));
    }
  }

  // The restart count is that of a container which has never had a long run.
  [[nodiscard]] bool HasAlwaysLooped(const model::Terminated& exit, int ordinal) const {
    const auto began = sandbox_ ? sandbox_ : pod_.status.accepted;
    return began && End(exit) - *began <= (Length(exit) + BackOff(kExitsToLongestBackOff)) * ordinal;
  }

  [[nodiscard]] bool IsCrash(const model::Terminated* exit) const {
    if (exit == nullptr || (OrdinaryInit() && Succeeded(*exit))) return false;
    return container_.IsBackingOff() || !IsOfOldSandbox(*exit, pod_, evidence_);
  }

  // The exit before this one is part of the same run.
  [[nodiscard]] bool Continues(const model::Terminated& exit) const {
    return OrdinaryInit() || Length(exit) < kCrashSeriesGap;
  }

  [[nodiscard]] WallTime End(const model::Terminated& exit) const {
    return exit.finished.value_or(exit.started.value_or(pod_.meta.created.value_or(WallTime{})));
  }

  void AddExitsUpToLast(CrashSeries& series, int ordinal) const {
    series.first = End(*status_.last);
    AddEarlier(series, *status_.last, ordinal, WaitAfterLast(status_));
  }

  // Moves `run` back over the exits before `exit`, the container's `ordinal`th, after which it waited `wait`.
  void AddEarlier(CrashSeries& series, const model::Terminated& exit, int ordinal,
                  std::optional<Duration> wait) const {
    if (!Continues(exit)) return;
    const WallTime start = exit.started.value_or(End(exit));
    int exits = 1;
    while (exits < kExitsToLongestBackOff && BackOff(exits + 1) <= wait) ++exits;
    const bool late = sandbox_ && pod_.status.accepted && *sandbox_ - *pod_.status.accepted > kLateSandbox;
    const bool one_sandbox = !late && !evidence_.Newest({FactKind::kSandboxChanged});
    if (one_sandbox) {
      exits = OrdinaryInit() ? ordinal : std::max(exits, 2);
    } else if (sandbox_ && start - *sandbox_ > kLateSandbox) {
      exits = std::max(exits, 2);
    }
    series.exits = std::min(exits, ordinal);
    if (series.exits < 2) return;
    series.first = start - BackOffsBefore(series.exits, wait);
    // A shortened back-off says little of how many exits there were, and a probe's kill is often followed by
    // none.
    if (!OrdinaryInit() && one_sandbox && ordinal >= kExitsOfALoop && wait && IsShortened(*wait, ordinal) &&
        (StatesOwnBackOff(status_) || HasAlwaysLooped(exit, ordinal))) {
      series.first =
          std::min(*series.first, start - BackOffsBefore(ordinal, wait) - Length(exit) * (ordinal - 2));
    }
  }

  const model::Pod& pod_;
  const Evidence& evidence_;
  const ContainerView& container_;
  const model::ContainerStatus& status_;
  MaybeTime sandbox_;
};

// A sidecar that has started at last: nothing after it ran before its newest exit.
bool FailedOnlyBeforeStarting(const ContainerView& container, std::span<const ContainerView> later) {
  if (!container.sidecar() || !container.status->started || !container.status->last) return false;
  return std::ranges::none_of(later, [&](const ContainerView& other) {
    const auto& status = *other.status;
    const auto started = status.Started();
    return status.last || (started && started <= container.status->last->finished);
  });
}

}  // namespace

bool IsOfOldSandbox(const model::Terminated& exit, const model::Pod& pod, const Evidence& evidence) {
  if (OneOf(exit.reason, {"Unknown", "ContainerStatusUnknown", kRestartAllReason}) || IsRestartingAll(pod))
    return true;
  if (!exit.finished) return false;
  if (exit.finished < RestartOfAllTime(pod)) return true;
  if (const auto sandbox = SandboxTime(pod); sandbox && *exit.finished + kLag < *sandbox) return true;
  const auto* changed = evidence.Newest({FactKind::kSandboxChanged});
  return changed != nullptr && exit.started.value_or(*exit.finished) < changed->last;
}

bool IsOfSeries(const EventFact& fact, const CrashSeries* series, const model::ContainerStatus& status) {
  // It has happened more often than the container had exited before the series.
  if (series != nullptr && int64_t{fact.count} + series->exits > int64_t{status.restarts} + 1) return true;
  const auto& exit = *status.LatestExit();
  // The back-off tells how many exits a series has had, until it stops growing.
  const bool counted = series != nullptr && series->exits < kExitsToLongestBackOff;
  const int exits = counted ? series->exits : std::clamp(status.restarts, 0, kMostRestarts) + 1;
  const Duration run = std::min(Length(exit), kCrashSeriesGap);
  const WallTime start = exit.started.value_or(exit.finished.value_or(WallTime{}));
  const WallTime inferred = start - BackOffsBefore(exits) - run * (exits - 1);
  return fact.last + kCrashSeriesGap >=
         std::min(inferred, series != nullptr ? series->first.value_or(inferred) : inferred);
}

void NoteExits(const model::Pod& pod, const Evidence& evidence, std::vector<CrashSeries>& crashes) {
  const auto trigger = RestartOfAllTrigger(pod);
  const auto containers = ContainerViews(pod);
  for (const auto& container : containers) {
    auto known = std::ranges::find(crashes, container.name(), &CrashSeries::container);
    if (HasEndedForGood(pod, container) ||
        FailedOnlyBeforeStarting(container, {&container + 1, containers.data() + containers.size()})) {
      if (known != crashes.end()) crashes.erase(known);
      continue;
    }
    if (trigger && trigger->spec == container.spec && HasRestartedAll(container)) {
      NoteRestartsOfAll(pod, evidence, container, crashes);
      continue;
    }
    CrashSeries inferred = CrashSeriesInference(pod, evidence, container).Infer();
    if (inferred.exits == 0) continue;
    if (known == crashes.end()) {
      crashes.push_back(std::move(inferred));
    } else if (inferred.last - known->last > kCrashSeriesGap && (!container.init || container.sidecar())) {
      *known = std::move(inferred);
    } else if (inferred.last > known->last) {
      known->exits = std::max(known->exits + 1, inferred.exits);
      known->first = known->first.value_or(inferred.last);
      known->last = inferred.last;
      known->last_length = inferred.last_length;
    } else {  // Back-off shows a sync after the exit, and proves more.
      known->exits = std::max(known->exits, inferred.exits);
    }
  }
}

}  // namespace podstall::diagnosis
