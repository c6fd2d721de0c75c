#include "engine/crash_loop.h"

#include "diagnosis/back_off.h"

namespace podstall::engine {
namespace {

// The longest that the Job controller waits before it replaces a failed Pod.
constexpr Duration kLongestJobBackOff = 10min;
// A Job has no limit of its own.
constexpr Duration kAwaitedJobLimit = 15min;

// How long a container's run may take to get through, by the rules for a first one.
Duration RunLimit(const diagnosis::ContainerView& container, const Context& context) {
  const bool finishes = container.init && !container.sidecar();
  const Duration limit =
      finishes ? context.limits.For(diagnosis::Stage::kInit, diagnosis::Cause::kInitNotFinishing)
               : context.limits.For(diagnosis::Stage::kNotReady, diagnosis::Cause::kReadinessProbeFailing);
  return std::max({limit, context.limits.slow_start(), diagnosis::DeclaredTime(*container.spec)});
}

}  // namespace

std::optional<roots::CrashLoop> LoopOf(const diagnosis::PodInput& c, const Context& context,
                                       const PodDecision& decision) {
  using diagnosis::Cause;
  using diagnosis::Stage;
  const auto& position = *decision.position;
  const auto& limits = context.limits;
  const bool loops = position.limit_stage == Stage::kInitError || position.limit_stage == Stage::kCrashing;
  if (!loops || !position.container || decision.finding.waits == nullptr || limits.ignored())
    return std::nullopt;
  const auto& status = *position.container->status;
  const auto* exit = status.LatestExit();
  if (exit == nullptr || !exit->finished) return std::nullopt;

  const bool init_is_set = limits.IsSet(Stage::kInit, Cause::kInitNotFinishing);
  roots::CrashLoop loop{
      .since = position.since,
      .failed_run = exit->started.value_or(*exit->finished) + c.skew,
      .attempt = *exit->finished + c.skew,
      .attempt_limit = diagnosis::BackOff(diagnosis::kExitsToLongestBackOff) + diagnosis::kLongestStatusLag,
      .pods_limit = limits.For(Stage::kPending, Cause::kUnknown),
      .job_limit =
          std::max(init_is_set ? limits.For(Stage::kInit, Cause::kInitNotFinishing) : kAwaitedJobLimit,
                   limits.slow_start()),
      .due = decision.stalls_at && c.now >= *decision.stalls_at};
  if (status.running) {
    loop.attempt = status.running->started.value_or(*exit->finished) + c.skew;
    // While it is ready, only another crash is a stall.
    loop.attempt_limit = position.latest_crash ? diagnosis::kCrashSeriesGap + diagnosis::kLongestStatusLag
                                               : RunLimit(*position.container, context);
  }
  if (!position.finished) return loop;

  // Only a Job that has not given up makes another attempt.
  const auto* owner = c.pod.meta.Controller();
  if (owner == nullptr || owner->kind != "Job") return std::nullopt;
  const auto job = c.view.Get<model::Workload>(c.pod.meta.ns, owner->name, model::Kind::kJob);
  if (!job || job->outcome != state::WorkloadState::JobResult::kOpen) return std::nullopt;
  loop.since = job->created;
  loop.failed_run = std::max(loop.failed_run, context.newest_failed.value_or(WallTime{}));
  loop.attempt_limit = kLongestJobBackOff + diagnosis::kLongestStatusLag;
  return loop;
}

void PreferOwnFault(const diagnosis::PodInput& c, const Context& context, PodDecision& decision) {
  if (decision.finding.waits == nullptr || c.crashes.size() < 2) return;
  for (const auto& other : diagnosis::CrashLoops(c)) {
    auto finding = diagnosis::Diagnose(c, other, context.patterns);
    // Any other crash may follow from the first container's.
    if (finding.cause != diagnosis::Cause::kOOMKilled && finding.has_log) continue;
    decision.position = other;
    decision.finding = std::move(finding);
    return;
  }
}

}  // namespace podstall::engine
