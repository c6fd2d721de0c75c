#pragma once

#include "model/pod.h"

// The kubelet's waits between a container's runs, from which its earlier exits can be dated.
namespace podstall::diagnosis {

inline constexpr int kExitsToLongestBackOff = 7;

// What the kubelet waits by default after a container's nth exit: nothing, then 10 s doubling to 5 minutes.
[[nodiscard]] Duration BackOff(int nth);

// `wait` is less than the default after the nth exit: the node caps its back-off or starts it at 1 s, or it
// has been reset since the first exit.
[[nodiscard]] bool IsShortened(Duration wait, int nth);

// The least time that a container has waited before its nth run, if it waited `wait` after that run. Without
// a `wait`, the default back-off is assumed.
[[nodiscard]] Duration BackOffsBefore(int nth, std::optional<Duration> wait = std::nullopt);

// The wait that followed the run in lastState, if the status shows it.
[[nodiscard]] std::optional<Duration> WaitAfterLast(const model::ContainerStatus& status);

// The status states a back-off that only a node with its own settings has.
[[nodiscard]] bool StatesOwnBackOff(const model::ContainerStatus& status);

}  // namespace podstall::diagnosis
