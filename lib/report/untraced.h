#pragma once

#include "snapshot/live.h"

namespace podstall::report {

// A sentence on why Pods of the scope's target may be held up unseen. Empty if every Pod that may be its own
// is either traced to it or healthy.
[[nodiscard]] std::string Untraced(const model::Snapshot& snapshot, const snapshot::Scope& scope);

}  // namespace podstall::report
