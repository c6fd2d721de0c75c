#pragma once

#include "snapshot/live.h"
#include "ui/board.h"

namespace podstall::ui {

// A workload, its Pods, the owners between them and, with `limit_ranges`, those of its namespace. It only
// lists, since the controller has no right to get. Throws Refusal if the server fails.
[[nodiscard]] snapshot::Seen FetchWorkload(kube::Client& client, const WorkloadId& id, bool limit_ranges,
                                           const std::stop_token& stop);

}  // namespace podstall::ui
