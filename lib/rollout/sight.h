#pragma once

#include <list>

#include "rollout/deeds.h"
#include "rollout/follower.h"
#include "rollout/waiter.h"

namespace podstall::rollout {

// For a wait that is about to pass. Throws Error if it has followed nothing, or if a part of the release went
// where it did not look; with `allow_empty`, only warns. `deeds` is null without a command.
void RequireSight(const WaitOptions& options, const std::list<Follower>& followers, const Deeds* deeds,
                  Shared& shared);

}  // namespace podstall::rollout
