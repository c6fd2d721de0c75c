#include "wait/steadiness.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "state/event_fact.h"

namespace podstall::wait {
namespace {

// After a run of this length, the kubelet too no longer counts an exit as part of a crash loop.
constexpr Duration kLongRun = 10min;
constexpr Duration kLeastMargin = 15s;
// The kubelet measures a Pod's disk use once a minute, so a replacement needs two to meet the same end.
constexpr Duration kAfterEviction = 2min;

// A node's clock may be ahead, which must not prolong the wait without end.
bool IsWithin(MaybeTime time, Duration span, WallTime now) {
  return time && std::chrono::abs(now - *time) < span;
}

// Calls `find` for each container that is meant to keep running, until it gives a phrase.
std::string FindInContainers(std::span<const model::SharedPod> pods, auto find) {
  for (const auto& pod : pods) {
    if (pod->meta.deleted || pod->IsFinished()) continue;
    for (const auto* containers : {&pod->spec.containers, &pod->spec.init_containers}) {
      for (const auto& container : *containers) {
        const auto* status = pod->FindStatus(container.name);
        if (status == nullptr || (containers != &pod->spec.containers && !container.IsSidecar())) continue;
        if (auto phrase = find(container, *status); !phrase.empty()) return phrase;
      }
    }
  }
  return "";
}

}  // namespace

std::string RecentCrash(std::span<const model::SharedPod> pods, WallTime now) {
  return FindInContainers(pods, [&](const model::Container& container, const model::ContainerStatus& status) {
    const auto* exit = status.LatestExit();
    if (exit == nullptr) return std::string();
    const Duration ran =
        exit->started && exit->finished ? std::max<Duration>(*exit->finished - *exit->started, 0s) : 0s;
    const bool unproven =
        !status.running ||
        (ran < kLongRun && IsWithin(status.running->started, ran + std::max(ran / 2, kLeastMargin), now));
    return unproven ? fmt::format("container {} has crashed, and has yet to stay up", container.name) : "";
  });
}

std::string RecentEviction(std::span<const model::SharedPod> pods, const model::SnapshotIndex& seen,
                           const std::string& creator, MaybeTime since, WallTime now) {
  const auto is_evicted = [&](const model::SharedPod& pod) {
    const auto* ready = Find(pod->status.conditions, model::kReady);
    return pod->status.reason == state::kEvictedReason && ready != nullptr &&
           IsWithin(ready->changed, kAfterEviction, now);
  };
  const auto tells_of_one = [&](const model::Event* event) {
    const auto& name = event->about.name;
    return event->reason == state::kEvictedReason && name.substr(0, name.rfind('-')) == creator &&
           event->Last() >= since && IsWithin(event->Last(), kAfterEviction, now);
  };
  if (pods.empty()) return "";
  return std::ranges::any_of(pods, is_evicted) ||
                 std::ranges::any_of(seen.EventsAbout(pods.front()->meta.ns, creator), tells_of_one)
             ? "a new Pod was evicted, and its replacement has yet to stay"
             : "";
}

std::string JustStarted(std::span<const model::SharedPod> pods, Duration least, WallTime now) {
  return FindInContainers(pods, [&](const model::Container& container, const model::ContainerStatus& status) {
    const bool unproven = !container.readiness && !container.startup && status.running &&
                          IsWithin(status.running->started, least, now);
    return unproven ? fmt::format("container {} has no readiness probe, so it must run for {}",
                                  container.name, FormatDuration(least))
                    : "";
  });
}

}  // namespace podstall::wait
