#pragma once

#include <list>

#include "wait/command_tracker.h"
#include "wait/follower.h"
#include "wait/waiter.h"

namespace podstall::wait {

// For a wait that is about to pass. Throws Error if it has followed nothing, or if a part of the release went
// where it did not look; with `allow_empty`, only warns. `tracker` is null without a command.
void RequireAllFollowed(const WaitOptions& options, const std::list<Follower>& followers,
                        const CommandTracker* tracker, WaitContext& context);

}  // namespace podstall::wait
