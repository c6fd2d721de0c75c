#pragma once

#include <vector>

#include "revisions/blame.h"
#include "state/event_fact.h"

// How a revision fared, by what is left of its Pods.
namespace podstall::revisions {

// By the Pods that still exist. Those that are being deleted, or have finished, say nothing.
[[nodiscard]] Health HealthOfPods(std::span<const model::Pod* const> pods, WallTime now);

// By the Events of each Pod that is gone. The next revision came at `replaced`.
[[nodiscard]] Health HealthOfEvents(std::span<const std::vector<state::EventFact>> pods, WallTime replaced);

}  // namespace podstall::revisions
