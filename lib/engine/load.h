#pragma once

#include <functional>

#include "engine/engine.h"
#include "model/snapshot.h"

namespace podstall::engine {

// An engine for queries. It knows what a controller would that started on `snapshot` at `now`. The
// exits of init containers that the snapshot shows are all counted. `each_pod` is shown every Pod, which
// spares the caller unpacking them once more.
[[nodiscard]] std::unique_ptr<Engine> Load(const model::Snapshot& snapshot, const Policy& policy,
                                           WallTime now,
                                           const std::function<void(const model::Pod&)>& each_pod = {});

}  // namespace podstall::engine
