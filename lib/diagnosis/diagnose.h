#pragma once

#include "diagnosis/finding.h"
#include "diagnosis/patterns.h"
#include "diagnosis/position.h"

namespace podstall::diagnosis {

// What holds the Pod at `position`. Status decides and Events explain.
[[nodiscard]] Finding Diagnose(const PodInput& c, const Position& position, const Patterns& patterns);

// When the Pod last began something new at `position`, such as a pull or a container's run.
[[nodiscard]] WallTime LastActivity(const PodInput& c, const Position& position);

}  // namespace podstall::diagnosis
