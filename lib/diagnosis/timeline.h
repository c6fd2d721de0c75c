#pragma once

#include "diagnosis/containers.h"
#include "diagnosis/evidence.h"

namespace podstall::diagnosis {

// How late a busy kubelet can be in noticing and reporting what has happened.
inline constexpr Duration kLongestStatusLag = 1min;

// The steps of a Pod's start-up. Only a move to a higher step is progress.
inline constexpr int kGatedStep = 0;
inline constexpr int kUngatedStep = 1;
inline constexpr int kPreparingStep = 2;
inline constexpr int kFirstInitStep = 3;  // One step for each init container.
inline constexpr int kAppSetupStep = 1'000'000;
inline constexpr int kRunningStep = kAppSetupStep + 1;
inline constexpr int kFinishingStep = kRunningStep + 1;
inline constexpr int kTerminatingStep = kFinishingStep + 1;

// Events about containers show that the sandbox is up, even while the status lags behind a pull or a hook.
[[nodiscard]] inline bool IsAboutContainer(const EventFact& fact) {
  return fact.kind >= FactKind::kPulling && fact.kind <= FactKind::kStarted;
}

// When a Pod got through each step of its start-up, read from its status and Events. The clocks, the metrics
// and `explain` all take their times from here. A time is empty if it has not come, or is not on record.
// Those after Scheduled are on the node's clock.
class Timeline {
 public:
  Timeline(const model::Pod& pod, const Evidence& evidence) : pod_(pod), evidence_(evidence) {}

  [[nodiscard]] MaybeTime Became(std::string_view condition, bool status = true) const {
    return diagnosis::Became(pod_, condition, status);
  }
  [[nodiscard]] MaybeTime Scheduled() const { return Became(model::kScheduled); }
  // The first sign of a sandbox. Before Kubernetes 1.36 its condition turns True only after the first pull
  // and start, and that time belongs to the container.
  [[nodiscard]] MaybeTime SandboxReady() const;
  // When the kubelet was free to begin on an init container, or past the last of them, on the app. Where the
  // status leaves that open, this is the latest time that it can have been, so that no clock starts early.
  [[nodiscard]] MaybeTime TurnOf(size_t index) const;
  // When an init container completed, or when the present run of any other container began.
  [[nodiscard]] MaybeTime Passed(const model::Container& container) const;
  // When the Pod got past `step`, if that was no earlier than `not_before`.
  [[nodiscard]] MaybeTime Left(int step, WallTime not_before) const;
  // From the Pod's creation until `time`, or zero.
  [[nodiscard]] Duration SinceCreation(MaybeTime time) const;

 private:
  const model::Pod& pod_;
  const Evidence& evidence_;
};

}  // namespace podstall::diagnosis
