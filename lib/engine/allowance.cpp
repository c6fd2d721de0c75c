#include "engine/allowance.h"

#include <algorithm>

#include "diagnosis/catalogue.h"

namespace podstall::engine {
namespace {

using diagnosis::Cause;
using diagnosis::Stage;
using revisions::StepKind;

constexpr Duration kLongestLearned = 1h;

Duration WithMargin(Duration usual) { return std::min(usual * 3 / 2, kLongestLearned); }

}  // namespace

std::optional<revisions::Step> StepAt(const diagnosis::Position& position) {
  if (position.step <= diagnosis::kUngatedStep) return {{StepKind::kScheduling}};
  if (position.step == diagnosis::kPreparingStep) return {{StepKind::kPreparing}};
  if (position.step == diagnosis::kAppSetupStep) return {{StepKind::kPull}};
  if (position.step == diagnosis::kRunningStep) return {{StepKind::kReadiness}};
  if (position.step > diagnosis::kRunningStep || !position.container) return std::nullopt;
  return {
      {position.container->status->running ? StepKind::kInit : StepKind::kPull, position.container->name()}};
}

bool IsWait(const diagnosis::PodInput& c, const diagnosis::Position& position,
            const diagnosis::Finding& finding, bool ever_ready) {
  if (position.finished || position.step > diagnosis::kRunningStep) return false;
  if (position.limit_stage == Stage::kInitError || position.stage == Stage::kCrashing) return false;
  // `not_before` is set while a container has not been ready in its present run.
  if (position.stage == Stage::kNotReady && ever_ready && !position.not_before) return false;
  if (const auto& container = position.container) {
    const auto* series = c.CrashSeriesOf(container->name());
    if ((series != nullptr && series->exits > 1) || (!ever_ready && container->status->restarts > 1))
      return false;
  }
  if (position.stage == Stage::kPending)
    return position.scaling_up || finding.cause == Cause::kSchedulingGated;
  switch (finding.cause) {
    case Cause::kVolumePermissionChange:
    case Cause::kImagePullSlow:
    case Cause::kInitNotFinishing:
    case Cause::kPostStartHookBlocked:
    case Cause::kReadinessGateUnmet:
      return true;
    case Cause::kStartupProbeFailing:
    case Cause::kReadinessProbeFailing:
      return finding.subcause != diagnosis::SubcauseNamed("ProbeCommand") &&
             finding.subcause != diagnosis::SubcauseNamed("ProbePort");
    default:
      return finding.cause == Cause::kUnknown && finding.tentative;
  }
}

Allowance AllowanceFor(const diagnosis::PodInput& c, const diagnosis::Position& position,
                       const revisions::StartTimes& history) {
  const auto step = StepAt(position);
  if (!step) return {};
  std::vector steps{*step};
  const auto& container = position.container;
  // The first pull may be on record as a part of either step.
  const bool first = position.step == diagnosis::kFirstInitStep || c.pod.spec.init_containers.empty();
  if (step->kind == StepKind::kPull && first) steps.push_back({StepKind::kPreparing});
  // The status shows no container as running while its postStart hook does.
  if (step->kind == StepKind::kPull && container && container->spec->post_start)
    steps.push_back({step->container.empty() ? StepKind::kReadiness : StepKind::kInit, step->container});
  const auto usual = history.Usual(steps);
  if (!usual) return {};

  const auto takes = *usual < 1s ? "under a second" : FormatDuration(*usual);
  const auto since = [&](WallTime time) {
    return FormatDuration(std::chrono::floor<std::chrono::seconds>(c.now - time));
  };
  if (step->kind != StepKind::kInit) {
    if (*usual < 1s) return {};
    const bool runs = step->kind == StepKind::kReadiness && container && container->status->running;
    const auto phrase = runs ? diagnosis::PhraseOf("UsualReadiness", since(position.since), takes)
                             : diagnosis::PhraseOf("UsualWait", since(position.since), takes);
    return {WithMargin(*usual), TextOf(phrase)};
  }
  // The step's clock includes the pull, which counts only for as long as this Pod's own took.
  const auto stamp = container->status->Started();
  const WallTime started =
      std::max(position.since, std::min(stamp ? *stamp + c.skew : position.since, c.now));
  const std::vector<revisions::Step> pull{{StepKind::kPull, step->container}};
  const Duration pulling = std::min(history.Usual(pull).value_or(0s), started - position.since);
  return {WithMargin(pulling + *usual), TextOf(diagnosis::PhraseOf("UsualRun", since(started), takes))};
}

}  // namespace podstall::engine
