#pragma once

#include "engine/pod_machine.h"

namespace podstall::engine {

// The crash loop that `decision` finds, if a dependency may be the reason for it. The decision must have its
// position, finding and due time.
[[nodiscard]] std::optional<roots::CrashLoop> LoopOf(const diagnosis::PodInput& c, const Context& context,
                                                     const PodDecision& decision);

// Where a container may only be waiting for a dependency, turns `decision` to another that loops by a fault
// which is surely its own.
void PreferOwnFault(const diagnosis::PodInput& c, const Context& context, PodDecision& decision);

}  // namespace podstall::engine
