#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/time.h"

// A container that exits until its dependency is up is no stall while that starts, nor until it has run once
// more.
namespace podstall::roots {

// From a Pod's becoming Ready until kube-proxy sends it traffic, or until the DNS has forgotten that a
// headless Service had no address.
inline constexpr Duration kProxyLag = 5s;
inline constexpr Duration kDnsCacheLag = 35s;

// The times of a crash loop that may be a dependency's doing. A Job that replaces its failed Pods has one
// too.
struct CrashLoop {
  WallTime since;
  WallTime failed_run;  // When the newest run that failed began.
  WallTime attempt;     // When the present run or back-off began.
  Duration attempt_limit{};
  Duration pods_limit{};  // How long a dependency may be without Pods.
  Duration job_limit{};   // How long a Job that it waits for may run.
  bool due = false;       // It is past its own limit.

  bool operator==(const CrashLoop&) const = default;
};

// A dependency that is on its way, or has come up.
struct Awaited {
  enum class State : uint8_t {
    kNotCreated,  // `at` is when it could first have created the Pod.
    kStarting,    // `at` is when it will have stalled.
    kJobRunning,  // `at` is the Job's creation.
    kReady,       // `at` is when its clients could first get through.
    kJobComplete,
  };

  std::string name;  // "Service db"
  State state = State::kStarting;
  WallTime at;
  WallTime loops_from;  // It came too late to excuse a loop that began before this.

  bool operator==(const Awaited&) const = default;
};

struct Reprieve {
  WallTime until;
  std::string sentence;  // " It is waiting for Service db, which is still starting."
};

// Empty if none of `awaited` excuses the loop at `now`.
[[nodiscard]] std::optional<Reprieve> ReprieveOf(const CrashLoop& loop, std::span<const Awaited> awaited,
                                                 WallTime now);

}  // namespace podstall::roots
