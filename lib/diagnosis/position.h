#pragma once

#include <span>

#include "diagnosis/crash_series.h"

namespace podstall::diagnosis {

// How late a busy kubelet can be in noticing and reporting what has happened.
inline constexpr Duration kLongestStatusLag = 1min;

// Everything that one Pod is judged by. It owns nothing.
struct PodInput {
  const model::Pod& pod;
  const Evidence& evidence;
  std::span<const CrashSeries> crashes;
  WallTime now;
  Duration skew{};  // What to add to the node's timestamps to get podstall's time.

  [[nodiscard]] const CrashSeries* CrashSeriesOf(std::string_view container) const;
};

// How far along a Pod is. Only a move to a higher step is progress.
inline constexpr int kGatedStep = 0;
inline constexpr int kUngatedStep = 1;
inline constexpr int kPreparingStep = 2;
inline constexpr int kFirstInitStep = 3;  // One step for each init container.
inline constexpr int kAppSetupStep = 1'000'000;
inline constexpr int kRunningStep = kAppSetupStep + 1;
inline constexpr int kTerminatingStep = kRunningStep + 1;

// Where an unhealthy Pod stands, and what its time limit hangs on. Times are podstall's.
struct Position {
  Stage stage = Stage::kPending;
  int step = kGatedStep;
  WallTime since;                          // Lies ahead only within a deleted Pod's grace period.
  std::optional<ContainerView> container;  // The container that it stands at, where status shows that.

  Stage limit_stage = stage;  // Whose limit applies: one failure is not yet a loop.
  MaybeTime not_before;       // The end of the time that the Pod declares for its probes.
  MaybeTime latest_crash;     // Set while the crashing container is ready: only a crash begins a stall.
  bool scaling_up = false;    // An autoscaler says that a node is coming.
  bool finished = false;      // It has failed for good, at `since`.
};

// Empty for a Pod that is healthy, or that finished without being held up.
[[nodiscard]] std::optional<Position> Locate(const PodInput& c);

// The newest exit of a run of crashes that has not ended, although its container runs again.
[[nodiscard]] std::optional<Position> RecentCrash(const PodInput& c);

// When every container that has crashed will have been ready long enough to count as recovered.
// Empty if none has crashed; WallTime::max() while one is not ready.
[[nodiscard]] MaybeTime CrashesEnd(const PodInput& c);

// The Pod has been Ready at some time since its containers started.
[[nodiscard]] bool HasBeenReady(const model::Pod& pod);

// The SandboxChanged Event, if it shows a sandbox that is lost again and again.
[[nodiscard]] const EventFact* SandboxLoop(const PodInput& c);

}  // namespace podstall::diagnosis
