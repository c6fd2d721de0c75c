#include <map>

#include "base/harmless.h"
#include "base/text.h"
#include "diagnosis/causes.h"
#include "diagnosis/restart_rules.h"

namespace podstall::diagnosis {
namespace {

// A process that ends well within this had nothing to serve.
constexpr Duration kImmediately = 1min;
// Running out of memory sooner than this points to the limit, and later than that to a leak.
constexpr Duration kOomAtStart = 2min;
constexpr Duration kOomByLeak = 1h;

std::string ProbeText(std::string_view kind, const std::optional<model::Probe>& probe) {
  if (!probe) return fmt::format("{} probe", kind);
  if (probe->http)
    return fmt::format("{} probe (HTTP GET :{}{})", kind, probe->port.text, HarmlessPath(probe->path).text);
  if (probe->tcp || probe->grpc)
    return fmt::format("{} probe ({} :{})", kind, probe->tcp ? "TCP" : "gRPC", probe->port.text);
  return fmt::format("{} probe{}", kind, probe->exec ? " (a command)" : "");
}

std::string ExitText(const model::Terminated& exit) {
  static const std::map<int, std::string_view> kMeanings{{126, "a command could not be run"},
                                                         {127, "a command was not found"},
                                                         {132, "SIGILL"},
                                                         {134, "SIGABRT"},
                                                         {kKilled, "SIGKILL, not reported as out of memory"},
                                                         {139, "SIGSEGV"},
                                                         {kTerminated, "SIGTERM"}};
  if (exit.reason == "OOMKilled") return fmt::format("code {} (OOMKilled)", exit.exit_code);
  const auto meaning = kMeanings.find(exit.exit_code);
  if (meaning == kMeanings.end()) return fmt::format("code {}", exit.exit_code);
  return fmt::format("code {} ({})", exit.exit_code, meaning->second);
}

std::string After(const model::Terminated& exit) {
  return Length(exit) < 1s ? "at once" : "after " + FormatDuration(Length(exit));
}

Finding WithCode(std::optional<int> code, Finding finding) {
  finding.facts.exit_code = code;
  return finding;
}

// Adds the exit and the log of its run as evidence.
Finding OfExit(const ContainerView& container, Finding finding) {
  const auto& exit = *container.status->LatestExit();
  finding.evidence.insert(
      finding.evidence.begin(),
      fmt::format("{}: {}, exit code {}{}, restarts: {}{}{}", container.Title(),
                  exit.reason.empty() ? "terminated" : exit.reason, exit.exit_code,
                  exit.finished ? " at " + FormatTime(*exit.finished) : "", container.status->restarts,
                  exit.message.empty() ? "" : ": ", exit.message.For(Audience::kStore)));
  finding.has_log = !exit.NeverStarted();
  // While a container shows as terminated, that run is the current one, and the one before may be gone.
  // A restart of all containers removes them, and their earlier runs with them.
  finding.previous_log = finding.has_log && !container.status->terminated && exit.reason != kRestartAllReason;
  return At(container, std::move(finding));
}

Finding OomCause(const PodInput& c, const ContainerView& container, const model::Terminated& exit) {
  const auto own = model::Get(container.spec->resources.limits, "memory");
  const auto shared = model::Get(c.pod.spec.resources.limits, "memory");
  if (own.empty() && shared.empty()) return Found("NodeOutOfMemory", "", container.Title(), After(exit));
  auto finding =
      Found("AtMemoryLimit", "", container.Title(), own.empty() ? "the Pod's" : "its", After(exit));
  finding.facts.detail = own.empty() ? shared : own;
  if (Length(exit) < kOomAtStart) Add(finding, "LimitTooLowToStart");
  if (Length(exit) >= kOomByLeak) Add(finding, "MemoryLeak");
  return finding;
}

// Judges whether the kubelet stopped a run, from Events that may be suppressed or left from an earlier run.
class KillEvidence {
 public:
  KillEvidence(const PodInput& c, const ContainerView& container)
      : evidence_(c.evidence),
        container_(container),
        exit_(*container.status->LatestExit()),
        series_(c.CrashSeriesOf(container.name())) {}

  // The fact that shows the probe to have ended the run, or null.
  [[nodiscard]] const EventFact* ByProbe(const std::optional<model::Probe>& probe, FactKind kill,
                                         FactKind failure) const {
    const auto* killing = evidence_.Newest({kill}, container_.name());
    if (killing != nullptr && (InRun(*killing) || (CouldKill(probe) && StillHolds(*killing)))) return killing;
    const auto* failing = evidence_.Newest({failure}, container_.name());
    if (failing == nullptr || !CouldKill(probe) || failing->count < probe->failure_threshold) return nullptr;
    // Startup probes fail in every healthy start; only an unrecorded kill leaves them as the proof.
    return failure == FactKind::kLivenessFailed && InRun(*failing) && !StartWasRecorded() ? failing : nullptr;
  }

  [[nodiscard]] const EventFact* ByHook() const {
    const auto* hook = evidence_.Newest({FactKind::kHookFailed}, container_.name());
    return hook != nullptr && (InRun(*hook) || (LooksStopped(exit_) && StillHolds(*hook))) ? hook : nullptr;
  }

  // A probe or hook may have ended the run, and Events can neither show nor rule that out.
  [[nodiscard]] bool IsOpen() const {
    const auto& spec = *container_.spec;
    return (CouldKill(spec.liveness) || CouldKill(spec.startup) ||
            (spec.post_start && LooksStopped(exit_))) &&
           !StartWasRecorded();
  }

 private:
  [[nodiscard]] bool CouldKill(const std::optional<model::Probe>& probe) const {
    if (!probe || !LooksStopped(exit_)) return false;
    const int64_t soonest = probe->initial_delay_seconds +
                            int64_t{probe->period_seconds} * (int64_t{probe->failure_threshold} - 1);
    return Length(exit_) / 1s + 1 >= soonest;
  }

  // An Event can also be ahead of the status, and be about the next run.
  [[nodiscard]] bool InRun(const EventFact& fact) const {
    return fact.last >= exit_.started.value_or(exit_.finished.value_or(WallTime{}));
  }

  // Normal Events were getting through during this run, so that a kill would have left one.
  [[nodiscard]] bool StartWasRecorded() const {
    const auto* started = evidence_.Newest({FactKind::kStarted}, container_.name());
    return started != nullptr && exit_.started && started->last + 1s >= *exit_.started &&
           !state::MayBeSuppressed(evidence_.facts, started->last);
  }

  // The kubelet suppresses repeated Events, so one about an earlier run of the same series may be the only
  // one.
  [[nodiscard]] bool StillHolds(const EventFact& earlier) const {
    return IsOfSeries(earlier, series_, *container_.status) && (earlier.count > 1 || !StartWasRecorded());
  }

  const Evidence& evidence_;
  const ContainerView& container_;
  const model::Terminated& exit_;
  const CrashSeries* series_;
};

Finding CrashCause(const PodInput& c, const ContainerView& container, const Patterns& patterns) {
  const auto& exit = *container.status->LatestExit();
  const auto& spec = *container.spec;
  const auto title = container.Title();
  const auto* exits = container.status->ready ? "exited" : "exits";
  if (exit.reason == "OOMKilled") return OomCause(c, container, exit);
  if (HasRestartedAll(container)) {
    const bool made_up = exit.reason == kRestartAllReason;
    auto finding =
        WithCode(made_up ? FirstRestartOfAllCode(spec) : exit.exit_code,
                 Found("RestartsAll", "", title, exits, made_up ? RestartOfAllCodes(spec) : ExitText(exit)));
    finding.tentative = made_up;  // The real exit may have told more.
    return finding;
  }
  if (exit.NeverStarted())
    return CreateCause(title, exit.StartError(), Cause::kContainerCreateFailed, patterns);
  if (container.waiting_reason() == "RunContainerError") {
    return CreateCause(title, container.status->waiting->message, Cause::kContainerCreateFailed, patterns);
  }

  const KillEvidence kills(c, container);
  if (const auto* hook = kills.ByHook();
      hook != nullptr || container.waiting_reason() == "PostStartHookError") {
    return Citing(hook, Found("PostStartHookFailed", "", title));
  }
  const auto* startup = kills.ByProbe(spec.startup, FactKind::kStartupKill, FactKind::kStartupFailed);
  const auto* liveness = kills.ByProbe(spec.liveness, FactKind::kLivenessKill, FactKind::kLivenessFailed);
  if (startup != nullptr && (liveness == nullptr || startup->last >= liveness->last)) {
    return Citing(c.evidence.Newest({FactKind::kStartupFailed}, container.name()),
                  Citing(startup, Found("KilledByStartupProbe", "", title, After(exit),
                                        ProbeText("startup", spec.startup))));
  }
  if (liveness != nullptr) {
    auto finding = Citing(liveness, Found("KilledByLivenessProbe", "", title,
                                          ProbeText("liveness", spec.liveness), After(exit)));
    const auto* failure = c.evidence.Newest({FactKind::kLivenessFailed}, container.name());
    return Citing(failure == liveness ? nullptr : failure, std::move(finding));
  }
  const bool open = kills.IsOpen();
  if (!open && exit.exit_code == 0 && Length(exit) <= kImmediately) {
    return Found(
        RestartAction(spec, 0).empty() ? PhraseName<2>("ExitsImmediately") : PhraseName<2>("RestartedByRule"),
        "", title, After(exit));
  }
  auto finding = WithCode(exit.exit_code, Found("ContainerCrashing", "", title, open ? "exits" : exits,
                                                ExitText(exit), After(exit)));
  if (open) Add(finding, "MayBeKilled");
  finding.tentative = open;
  return finding;
}

// The newest failure of a probe in the container's present run, or null.
const EventFact* ProbeFailure(const PodInput& c, const ContainerView& container, FactKind kind) {
  const auto* failure = c.evidence.Newest({kind}, container.name());
  return failure != nullptr && failure->last >= container.status->Started() ? failure : nullptr;
}

Finding ProbeOrWorkCause(const PodInput& c, const ContainerView& container) {
  const auto& spec = *container.spec;
  const auto title = container.Title();
  if (container.init && !container.sidecar()) {
    const auto& last = container.status->last;
    const bool retry =
        last && last->reason != kRestartAllReason && c.CrashSeriesOf(container.name()) != nullptr;
    return Tentative(Found("InitNotFinishing", "", title,
                           std::to_string(container.spec - c.pod.spec.init_containers.data() + 1),
                           std::to_string(c.pod.spec.init_containers.size()),
                           container.status->restarts > 1 ? "last" : "first", retry ? ExitText(*last) : ""));
  }
  if (spec.startup && !container.status->started) {
    return Citing(ProbeFailure(c, container, FactKind::kStartupFailed),
                  Found("StartupProbeFailing", "", title, ProbeText("startup", spec.startup)));
  }
  if (spec.post_start && !container.status->started && !spec.readiness) {
    return Found("PostStartHookBlocked", "", title);
  }
  if (const auto& probe = spec.readiness) {
    auto finding = Found("ReadinessProbeFailing", "", title, ProbeText("readiness", probe));
    if (probe->exec) finding.subcause = SubcauseNamed("CommandProbe");
    if (probe->http || probe->tcp || probe->grpc) finding.subcause = SubcauseNamed("NetworkProbe");
    return Citing(ProbeFailure(c, container, FactKind::kReadinessFailed), std::move(finding));
  }
  return Tentative(Found("NotReportedReady", "", title));
}

}  // namespace

Finding At(const ContainerView& container, Finding finding) {
  finding.container = container.name();
  finding.holder = HolderOf(finding.cause, container.init);
  return finding;
}

Finding ExitCause(const PodInput& c, const ContainerView& container, const Patterns& patterns) {
  return OfExit(container, CrashCause(c, container, patterns));
}

Finding FinalExitCause(const PodInput& c, const ContainerView& container) {
  const auto& exit = *container.status->terminated;
  auto finding = exit.reason == "OOMKilled" ? OomCause(c, container, exit)
                 : exit.NeverStarted()
                     ? Found("NeverStarted", "", container.Title(), Quoted(ErrorSummary(exit.StartError())))
                     : WithCode(exit.exit_code,
                                Found("ContainerFailed", "", container.Title(), ExitText(exit), After(exit)));
  const bool stuck = exit.exit_code == 0 && !c.pod.IsFinished();
  Add(finding, stuck ? PhraseName<0>("EndedWithCodeZero") : PhraseName<0>("NotRestarted"));
  return OfExit(container, As(stuck ? Cause::kOOMKilled : Cause::kContainerFailed, std::move(finding)));
}

Finding RunningCause(const PodInput& c, const ContainerView& container) {
  auto finding = At(container, ProbeOrWorkCause(c, container));
  finding.has_log = true;
  if (const auto started = container.status->running->started) {
    finding.evidence.insert(finding.evidence.begin(),
                            fmt::format("{}: running since {}", container.Title(), FormatTime(*started)));
  }
  return finding;
}

}  // namespace podstall::diagnosis
