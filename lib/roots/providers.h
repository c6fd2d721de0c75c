#pragma once

#include "roots/input.h"

// The Pods behind what a container waits for, whether they are held up or Ready.
namespace podstall::roots {

// The Ready Pods of one direct owner.
struct ReadyPods {
  WallTime first, last;  // When one became Ready while none was, and when the latest did.
  WallTime first_created, last_created;
  model::StringMap labels;  // All that any of them has. Empty where the workload's template tells.
};

struct ReadyOwner {
  model::WorkloadName workload;
  const ReadyPods* pods;
};

// The owners in a namespace that have a Ready Pod.
using ListReady = std::function<std::span<const ReadyOwner>(const std::string& ns)>;

struct Provider {
  std::string name;  // "Service db"
  bool called = false;
  std::vector<const Stall*> stalls;  // Its Pods that are held up.
  std::vector<Awaited> awaited;      // What the rest of it tells.
  bool serves = false;               // It has all the Ready Pods that the wait needs.
};

// One for each wait of `from` that leads to Pods or to a Job.
[[nodiscard]] std::vector<Provider> ProvidersOf(RootInput& input, const ListReady& ready, const Stall& from);

// See Awaited::loops_from.
[[nodiscard]] WallTime LoopsFrom(RootInput& input, const ListReady& ready, const Stall& starting);

}  // namespace podstall::roots
