#pragma once

#include <span>

#include "wait/follower.h"

namespace podstall::wait {

// A workload to tell the user about at the end of a wait.
struct Fault {
  const Follower* follower = nullptr;
  // Empty for one that has not ended the wait. It is then named only where it shares another's root.
  std::string headline;
  std::vector<std::string> also_holds;
};

// Prints each with its diagnosis, and adds that to `result`, whose message becomes the first headline. Those
// with one root are told as one, and the root that holds up the most comes first. `helm_runs_on` says that a
// Helm will be left to end by itself.
void TellFaults(std::span<const Fault> ungrouped, bool helm_runs_on, WaitContext& context, Result& result);

}  // namespace podstall::wait
