#pragma once

#include "diagnosis/containers.h"
#include "diagnosis/evidence.h"

namespace podstall::diagnosis {

// A series of crashes ends after this long without one.
inline constexpr Duration kCrashSeriesGap = 10min;
inline constexpr int kMostRestarts = 1'000'000;  // Keeps the arithmetic on a forged count in range.

// One container's series of crashes, or an init container's failures. Times are on the node's clock.
struct CrashSeries {
  std::string container;
  int exits = 0;
  MaybeTime first;  // Empty after a recovery: the next exit starts the clock again.
  WallTime last;
  Duration last_length{};
  int restarts_of_all = 0;  // How many it had caused by `last`, if its exits restart all containers.
};

// Adds the exits that `pod` shows to `runs`. A status holds at most two, so for a container without
// a run, the earlier ones are inferred from its restart count and the kubelet's back-off.
void NoteExits(const model::Pod& pod, const Evidence& evidence, std::vector<CrashSeries>& crashes);

// Whether an Event about one of the container's runs may be about the series that ends in its newest exit.
// `series` may be null.
[[nodiscard]] bool IsOfSeries(const EventFact& fact, const CrashSeries* series,
                              const model::ContainerStatus& status);

// The run ended with an earlier sandbox, as in a reboot, or in a restart of all containers: by no fault of
// its own.
[[nodiscard]] bool IsOfOldSandbox(const model::Terminated& exit, const model::Pod& pod,
                                  const Evidence& evidence);

}  // namespace podstall::diagnosis
