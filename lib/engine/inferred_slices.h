#pragma once

#include "model/snapshot.h"

namespace podstall::engine {

// The EndpointSlices that Kubernetes would have made, where a snapshot has a namespace's Services and Pods
// without them. `kubectl get all` gives such a one.
[[nodiscard]] std::vector<model::EndpointSlice> InferSlices(const model::Snapshot& snapshot);

}  // namespace podstall::engine
