// How far a node's clock is from podstall's, as the timestamps of one Pod show it.
#include <algorithm>
#include <utility>

#include "base/text.h"
#include "engine/pod_machine.h"

namespace podstall::engine {
namespace {

// A kubelet mostly reports within seconds, so an error below this cannot be measured.
constexpr Duration kSkewTolerance = 20s;
constexpr Duration kMostSkew = 1h;

MaybeTime NewestNodeStamp(const model::Pod& pod) {
  MaybeTime newest = pod.status.accepted;
  for (const auto& condition : pod.status.conditions) {
    if (OneOf(condition.type,
              {model::kSandboxReady, model::kInitialized, model::kContainersReady, model::kReady})) {
      newest = std::max(newest, condition.changed);
    }
  }
  for (const auto* statuses : {&pod.status.init_containers, &pod.status.containers}) {
    for (const auto& status : *statuses) {
      if (status.running) newest = std::max(newest, status.running->started);
      if (const auto* exit = status.LatestExit()) newest = std::max(newest, exit->finished);
    }
  }
  return newest;
}

}  // namespace

void PodMachine::EstimateSkew(const model::Pod& pod, Arrival arrival, WallTime now) {
  const auto newest = NewestNodeStamp(pod);
  if (!newest) return;
  const auto stamp = static_cast<uint32_t>(newest->time_since_epoch() / 1s);
  if (std::exchange(settled_.newest_stamp, stamp) >= stamp) return;
  const Duration age = now - *newest;
  if (std::chrono::abs(age) > kMostSkew) return;
  // An old timestamp means a slow clock or a busy kubelet. Only a slow clock dates the Pod's start before
  // its creation, unless it is a static Pod.
  const bool proven_slow = pod.status.accepted && pod.meta.created > *pod.status.accepted + kSkewTolerance &&
                           !model::Has(pod.meta.annotations, model::kMirrorAnnotation);
  // A timestamp in the future proves a fast clock however it arrives.
  if (arrival != Arrival::kLive && age > -kSkewTolerance) {
    if (proven_slow && skew_ == 0s && !diagnosis::HasBeenReady(pod))
      skew_ = std::min(*pod.meta.created - *pod.status.accepted, age);
    return;
  }
  const Duration lag = proven_slow && skew_ == 0s ? kSkewTolerance : diagnosis::kLongestStatusLag;
  if (age < skew_ - kSkewTolerance || age > skew_ + lag)
    skew_ = std::chrono::abs(age) > kSkewTolerance ? age : 0s;
}

}  // namespace podstall::engine
