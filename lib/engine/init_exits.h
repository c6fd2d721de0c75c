#pragma once

#include "engine/metrics_snapshot.h"
#include "model/pod.h"

namespace podstall::engine {

// For each init container of a Pod, the newest exit that was counted.
using CountedExits = std::vector<std::pair<std::string, WallTime>>;

// Adds the Pod's new exits to its workload's `inits`. For a container that is not in `counted_exits`, those
// up to `counted_until` are not new.
void CountExits(std::vector<InitRuns>& inits, CountedExits& counted_exits, const model::Pod& pod,
                MaybeTime counted_until);

}  // namespace podstall::engine
