#include "roots/reprieve.h"

#include <algorithm>

#include "base/text.h"
#include "diagnosis/catalogue.h"

namespace podstall::roots {
namespace {

std::optional<Reprieve> ReprieveBy(const CrashLoop& loop, const Awaited& awaited) {
  if (loop.since < awaited.loops_from) return std::nullopt;
  const auto name = Printable(awaited.name);
  const auto waiting = [&](WallTime until, const char* which) {
    return Reprieve{until, TextOf(diagnosis::PhraseOf("DependencyOnItsWay", name, which))};
  };
  switch (awaited.state) {
    case Awaited::State::kNotCreated:
      return waiting(std::max(loop.since, awaited.at) + loop.pods_limit, "has no Pod yet");
    case Awaited::State::kStarting:
      return waiting(awaited.at, "is still starting");
    case Awaited::State::kJobRunning:
      return waiting(awaited.at + loop.job_limit, "is still running");
    case Awaited::State::kReady:
    case Awaited::State::kJobComplete:
      break;
  }
  if (loop.failed_run > awaited.at) return std::nullopt;
  return Reprieve{
      std::max(loop.attempt, awaited.at) + loop.attempt_limit,
      TextOf(diagnosis::PhraseOf("DependencyArrived", name,
                                 awaited.state == Awaited::State::kReady ? "become ready" : "completed"))};
}

}  // namespace

std::optional<Reprieve> ReprieveOf(const CrashLoop& loop, std::span<const Awaited> awaited, WallTime now) {
  std::optional<Reprieve> longest;
  std::string still_waiting;  // This tells more than what has come up.
  for (const auto& one : awaited) {
    auto reprieve = ReprieveBy(loop, one);
    if (!reprieve || reprieve->until <= now) continue;
    if (still_waiting.empty() && one.state < Awaited::State::kReady) still_waiting = reprieve->sentence;
    if (!longest || reprieve->until > longest->until) longest = std::move(reprieve);
  }
  if (!still_waiting.empty()) longest->sentence = std::move(still_waiting);
  return longest;
}

}  // namespace podstall::roots
