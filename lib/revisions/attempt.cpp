#include "revisions/attempt.h"

#include <algorithm>

namespace podstall::revisions {
namespace {

// Time for a Pod to pull its images and start.
constexpr Duration kStartAllowance = 2min;
// The kubelet's back-off doubles from 10 s to 5 minutes, and is forgotten after a run of 10 minutes.
constexpr Duration kFirstBackOff = 10s, kLongestBackOff = 5min, kHealthyRun = 10min;

// Whether its restarts, each with a run like the last and a back-off, fill the time since `start`.
bool HasAlwaysCrashed(const model::ContainerStatus& status, WallTime start, WallTime now) {
  const auto* exit = status.LatestExit();
  if (exit == nullptr) return false;
  const Duration run = exit->started && exit->finished ? *exit->finished - *exit->started : 0s;
  if (run > kHealthyRun) return false;
  const int64_t restarts = std::clamp(status.restarts, 0, 1'000'000);
  // The kubelet notices that a back-off is over some seconds late.
  Duration filled = kStartAllowance + (run + 15s) * (restarts + 1);
  Duration back_off = kFirstBackOff;
  int64_t left = restarts;
  for (; left > 0 && back_off < kLongestBackOff; --left, back_off *= 2) filled += back_off;
  return exit->finished.value_or(now) - start <= filled + kLongestBackOff * left;
}

}  // namespace

Attempt AttemptOf(const model::Pod& pod, WallTime now) {
  const auto created = pod.meta.created.value_or(now);
  const auto accepted = pod.status.accepted.value_or(created);
  const auto* ready = model::Find(pod.status.conditions, model::kReady);
  const bool never_ready = ready == nullptr || (!ready->IsTrue() && ready->changed <= accepted + 2s);
  const auto* initialized = model::Find(pod.status.conditions, model::kInitialized);
  const auto start = std::min(initialized != nullptr ? initialized->changed.value_or(accepted) : accepted,
                              accepted + kRolloutWindow);
  const auto crashes = [&](const auto& status) { return HasAlwaysCrashed(status, start, now); };
  const auto sidecar_crashes = [&](const model::ContainerStatus& status) {
    return status.restarts > 0 && crashes(status);
  };
  const auto has_run = [](const model::ContainerStatus& status) {
    return status.running || status.LatestExit() != nullptr;
  };
  const auto& status = pod.status;
  return {
      .created = created,
      .from_start = !pod.meta.deleted && (never_ready || std::ranges::any_of(status.containers, crashes) ||
                                          std::ranges::any_of(status.init_containers, sidecar_crashes)),
      .has_run = std::ranges::any_of(status.containers, has_run)};
}

}  // namespace podstall::revisions
