#include "revisions/health.h"

#include <algorithm>

namespace podstall::revisions {
namespace {

using state::EventFact;
using state::FactKind;

// A failure that goes on leaves an Event at least this often, even after the kubelet has begun to drop some.
constexpr Duration kLongestSilence = 6min;
constexpr int32_t kEventsBeforeDrops = 20;

// A container without a readiness probe is Ready between its crashes.
bool IsServing(const model::Pod& pod, WallTime now) {
  return pod.IsReady() &&
         std::ranges::none_of(pod.status.containers, [&](const model::ContainerStatus& status) {
           return status.restarts > 1 && status.last && status.last->finished > now - kLongestSilence &&
                  AttemptOf(pod, now).from_start;
         });
}

// Whether the Pod was still failing in this way when the next revision came.
bool FailedToTheEnd(const EventFact& fact, WallTime replaced) {
  switch (fact.kind) {
    case FactKind::kRestartBackOff:
    case FactKind::kStartupKill:
    case FactKind::kLivenessKill:
    case FactKind::kHookFailed:
      return !fact.init && fact.last + kLongestSilence >= replaced;
    case FactKind::kStartupFailed:
    case FactKind::kReadinessFailed: {
      // A healthy Pod fails a few probes as it starts and as it stops.
      if (fact.count < 3 || fact.first >= replaced) return false;
      const Duration period = (fact.last - fact.first) / (fact.count - 1);
      return fact.last + (fact.count < kEventsBeforeDrops ? 2 * period : kLongestSilence) >= replaced;
    }
    default:
      return false;
  }
}

bool ShowsNoStart(const EventFact& fact) {
  constexpr std::array kKinds{FactKind::kUnschedulable, FactKind::kAttachFailed,   FactKind::kMountFailed,
                              FactKind::kSandboxFailed, FactKind::kPullFailed,     FactKind::kCreateFailed,
                              FactKind::kPodRefused,    FactKind::kNetworkNotReady};
  return fact.init || std::ranges::find(kKinds, fact.kind) != kKinds.end();
}

Health HealthOfPod(std::span<const EventFact> facts, WallTime replaced) {
  const auto any = [&](auto test) { return std::ranges::any_of(facts, test); };
  const auto started = [&](const EventFact& fact) { return fact.kind == FactKind::kStarted && !fact.init; };
  // One container can start while another cannot.
  const auto never_started = [&](const EventFact& failure) {
    return ShowsNoStart(failure) && !any([&](const EventFact& start) {
             return started(start) &&
                    (failure.init || failure.container.empty() || failure.container == start.container);
           });
  };
  if (any([&](const EventFact& fact) { return FailedToTheEnd(fact, replaced) || never_started(fact); }))
    return Health::kFailed;
  return any(started) ? Health::kWorked : Health::kUnknown;
}

}  // namespace

Health HealthOfPods(std::span<const model::Pod* const> pods, WallTime now) {
  auto health = Health::kUnknown;
  for (const auto* pod : pods) {
    if (pod->meta.deleted || pod->IsFinished()) continue;
    if (IsServing(*pod, now)) return Health::kServing;
    if (health != Health::kBroke) health = AttemptOf(*pod, now).from_start ? Health::kFailed : Health::kBroke;
  }
  return health;
}

Health HealthOfEvents(std::span<const std::vector<EventFact>> pods, WallTime replaced) {
  auto health = Health::kUnknown;
  for (const auto& facts : pods) {
    const auto of_pod = HealthOfPod(facts, replaced);
    if (of_pod == Health::kWorked) return of_pod;
    if (of_pod == Health::kFailed) health = of_pod;
  }
  return health;
}

}  // namespace podstall::revisions
