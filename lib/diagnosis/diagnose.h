#pragma once

#include "diagnosis/finding.h"
#include "diagnosis/patterns.h"
#include "diagnosis/position.h"

namespace podstall::diagnosis {

// What holds the Pod at `position`. Its status picks the layer, and Events add the details.
[[nodiscard]] Finding Diagnose(const PodInput& c, const Position& position, const Patterns& patterns);

// Whether the scheduler's refusal may come down to taints and labels, so that every Node bears on it.
[[nodiscard]] bool DependsOnAllNodes(const model::Pod& pod);

// When the Pod last began something new at `position`, such as a pull or a container's run.
[[nodiscard]] WallTime LastActivity(const PodInput& c, const Position& position);

}  // namespace podstall::diagnosis
