#include "diagnosis/restart_rules.h"

#include <algorithm>

#include "base/text.h"

// See ContainerShouldRestart in pkg/api/v1/pod/util.go, and convertToAPIContainerStatuses in
// pkg/kubelet/kubelet_pods.go.
namespace podstall::diagnosis {
namespace {

// Restarts that have come this often throughout a Pod's life are taken for one series.
constexpr Duration kSteadyRestarts = 5min;
constexpr int kRestartsToSpread = 3;

bool AsksForRestartOfAll(const model::Container& container, const model::Terminated* exit) {
  return exit != nullptr && exit->reason != kRestartAllReason &&
         RestartAction(container, exit->exit_code) == kRestartAllAction;
}

bool MayRestartAll(const model::Container& container) {
  return std::ranges::find(container.restart_rules, kRestartAllAction, &model::RestartRule::action) !=
         container.restart_rules.end();
}

// The status dates only the newest of `count` restarts. The others are spread over the Pod's life, or over
// the starts that an Event counts.
CrashSeries InferRestartsOfAll(const model::Pod& pod, const Evidence& evidence, const ContainerView& trigger,
                               int count, WallTime last) {
  const auto spread = [&](int restarts, WallTime from, WallTime to) -> std::optional<CrashSeries> {
    if (restarts < kRestartsToSpread || to < from || to - from > kSteadyRestarts * restarts)
      return std::nullopt;
    const Duration round = (to - from) / restarts;
    return CrashSeries{trigger.name(), restarts, std::min(from + round, last), last, round};
  };
  auto series = spread(count, SandboxTime(pod).value_or(pod.status.accepted.value_or(last)), last);
  const auto* starts = evidence.Newest({FactKind::kStarted}, trigger.name());
  if (!series && starts != nullptr && last - starts->last < kCrashSeriesGap)
    series = spread(std::min(starts->count - 1, count), starts->first, starts->last);
  return series.value_or(CrashSeries{trigger.name(), 1, last, last});
}

}  // namespace

std::string_view RestartAction(const model::Container& container, int32_t exit_code) {
  for (const auto& rule : container.restart_rules) {
    const bool listed = std::ranges::find(rule.exit_codes, exit_code) != rule.exit_codes.end();
    if (rule.op == (listed ? "In" : "NotIn")) return rule.action;
  }
  return {};
}

bool HasRestartAllRule(const model::PodSpec& spec) {
  return std::ranges::any_of(spec.init_containers, MayRestartAll) ||
         std::ranges::any_of(spec.containers, MayRestartAll);
}

bool IsRestartingAll(const model::Pod& pod) {
  if (pod.IsFinished()) return false;
  const auto asks = [&](const model::Container& container) {
    const auto* status = MayRestartAll(container) ? pod.FindStatus(container.name) : nullptr;
    return status != nullptr && status->terminated && AsksForRestartOfAll(container, &*status->terminated);
  };
  return model::IsTrue(pod.status.conditions, model::kRestartingAll) ||
         std::ranges::any_of(pod.spec.init_containers, asks) ||
         std::ranges::any_of(pod.spec.containers, asks);
}

MaybeTime RestartOfAllTime(const model::Pod& pod) {
  const auto* condition = model::Find(pod.status.conditions, model::kRestartingAll);
  return condition != nullptr ? condition->changed : std::nullopt;
}

bool HasRestartedAll(const ContainerView& container) {
  const auto* exit = container.status->LatestExit();
  return exit != nullptr && MayRestartAll(*container.spec) &&
         (exit->reason == kRestartAllReason || AsksForRestartOfAll(*container.spec, exit));
}

std::optional<ContainerView> RestartOfAllTrigger(const model::Pod& pod) {
  if (!HasRestartAllRule(pod.spec)) return std::nullopt;
  std::optional<ContainerView> trigger;
  for (const auto& container : ContainerViews(pod)) {
    const auto& status = *container.status;
    if (AsksForRestartOfAll(*container.spec, status.LatestExit())) return container;
    if (!MayRestartAll(*container.spec) || !status.last || status.last->reason != kRestartAllReason) continue;
    // The real exit is gone. A later container that has restarted as often shows that this one had passed.
    if (!trigger || status.restarts >= trigger->status->restarts) trigger = container;
  }
  return trigger;
}

void NoteRestartsOfAll(const model::Pod& pod, const Evidence& evidence, const ContainerView& trigger,
                       std::vector<CrashSeries>& crashes) {
  const auto& status = *trigger.status;
  const bool uncounted = status.terminated && status.terminated->reason != kRestartAllReason;
  const int count = std::clamp(status.restarts, 0, kMostRestarts) + (uncounted ? 1 : 0);
  const MaybeTime finished = status.LatestExit()->finished;
  const MaybeTime last = finished ? finished : RestartOfAllTime(pod);
  if (!last) return;

  auto known = std::ranges::find(crashes, trigger.name(), &CrashSeries::container);
  if (known == crashes.end()) {
    known = crashes.insert(known, InferRestartsOfAll(pod, evidence, trigger, count, *last));
  } else if (count <= known->restarts_of_all || *last <= known->last) {
    return;  // One restart shows as an exit, and then as two changes of the condition.
  } else if (*last - known->last > kCrashSeriesGap) {
    *known = {trigger.name(), 1, last, *last};
  } else {
    ++known->exits;
    known->first = known->first.value_or(*last);
    known->last_length = *last - known->last;
    known->last = *last;
  }
  known->restarts_of_all = count;
}

std::optional<int> FirstRestartOfAllCode(const model::Container& container) {
  for (const auto& rule : container.restart_rules) {
    if (rule.action == kRestartAllAction && rule.op == "In" && !rule.exit_codes.empty())
      return rule.exit_codes.front();
  }
  return std::nullopt;
}

std::string RestartOfAllCodes(const model::Container& container) {
  std::vector<std::string> parts;
  for (const auto& rule : container.restart_rules) {
    if (rule.action != kRestartAllAction) continue;
    std::vector<std::string> codes;
    codes.reserve(rule.exit_codes.size());
    for (const int32_t code : rule.exit_codes) codes.push_back(std::to_string(code));
    parts.push_back(codes.empty() ? "any code"
                                  : (rule.op == "In" ? "code " : "a code other than ") + Join(codes, " or "));
  }
  return Join(parts, ", or ");
}

}  // namespace podstall::diagnosis
