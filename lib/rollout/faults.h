#pragma once

#include <span>

#include "rollout/follower.h"

namespace podstall::rollout {

// A workload to tell the user about at the end of a wait.
struct Trouble {
  const Follower* follower = nullptr;
  // Empty for one that has not ended the wait. It is then named only where it shares another's root.
  std::string headline;
};

// One thing to fix.
struct Fault {
  Trouble lead;  // The root itself, if that has a headline.
  std::vector<std::string> also_holds;
};

// Troubles with one root become one fault. The root that holds up the most comes first.
[[nodiscard]] std::vector<Fault> GroupFaults(std::span<const Trouble> troubles);

// Prints each fault with its diagnosis, and adds that to `result`, whose message becomes the first headline.
void TellFaults(std::span<const Fault> faults, Shared& shared, Result& result);

}  // namespace podstall::rollout
