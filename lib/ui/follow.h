#pragma once

#include <span>

#include "engine/report.h"
#include "state/cluster_view.h"
#include "watch/watches.h"

namespace podstall::ui {

// The watches to add so that the rules get the answers that `explain` would list for them: a root may be in a
// namespace that is not watched yet, or of a kind that is not.
[[nodiscard]] std::vector<watch::Selection> WatchesWanted(std::span<const watch::WatchStatus> running,
                                                          state::Unanswered asked,
                                                          std::span<const engine::Report> reports);

}  // namespace podstall::ui
