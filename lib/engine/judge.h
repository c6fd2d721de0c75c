#pragma once

#include "engine/policy.h"
#include "engine/report.h"
#include "model/snapshot.h"

namespace podstall::engine {

// What a controller that started on `snapshot` at `now` would conclude, by namespace, kind and name.
// Healthy and ignored Pods are left out. A Pod that failed for good in init or was rejected is always
// in, stalled or not.
[[nodiscard]] std::vector<Report> Judge(const model::Snapshot& snapshot, const Policy& policy, WallTime now);

}  // namespace podstall::engine
