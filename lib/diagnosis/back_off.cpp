#include "diagnosis/back_off.h"

#include <algorithm>

namespace podstall::diagnosis {
namespace {

// Whole-second timestamps can make a wait look this much shorter.
constexpr Duration kWaitRounding = 2s;
constexpr int kDoublingsToLongest = 9;  // From 1 s to past 5 minutes.

// The kubelet writes: back-off 1m20s restarting failed container=app pod=...
std::optional<Duration> StatedBackOff(const model::ContainerStatus& status) {
  constexpr std::string_view kPrefix = "back-off ";
  if (!status.waiting || !status.waiting->message.starts_with(kPrefix)) return std::nullopt;
  const auto text = std::string_view{status.waiting->message}.substr(kPrefix.size());
  return ParseDuration(text.substr(0, text.find(' ')));
}

}  // namespace

Duration BackOff(int nth) {
  if (nth < 2) return 0s;
  return nth >= kExitsToLongestBackOff ? Duration{5min} : Duration{10s} * (1 << (nth - 2));
}

bool IsShortened(Duration wait, int nth) { return wait + kWaitRounding < BackOff(nth); }

Duration BackOffsBefore(int nth, std::optional<Duration> wait) {
  const bool shortened = wait && IsShortened(*wait, nth);
  const auto after = [&](int exit) {
    return shortened ? std::min<Duration>(*wait, 1s * (1 << (exit - 2))) : BackOff(exit);
  };
  constexpr int kSteady = 2 + kDoublingsToLongest;
  Duration sum = after(kSteady) * std::max(0, nth - kSteady);
  for (int earlier = 2; earlier < std::min(nth, kSteady); ++earlier) sum += after(earlier);
  return sum;
}

std::optional<Duration> WaitAfterLast(const model::ContainerStatus& status) {
  if (status.waiting) return StatedBackOff(status);
  const auto next = status.Started();
  if (!next || !status.last || !status.last->finished) return std::nullopt;
  return std::max<Duration>(*next - *status.last->finished, 0s);
}

bool StatesOwnBackOff(const model::ContainerStatus& status) {
  const auto stated = StatedBackOff(status);
  for (int nth = 1; nth <= kExitsToLongestBackOff; ++nth) {
    if (stated == BackOff(nth)) return false;
  }
  return stated.has_value();
}

}  // namespace podstall::diagnosis
