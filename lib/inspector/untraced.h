#pragma once

#include "inspector/scope.h"

namespace podstall::inspector {

// A sentence on why Pods of the scope's target may be held up unseen. Empty if every Pod that may be its own
// is either traced to it or healthy.
[[nodiscard]] std::string Untraced(const model::Snapshot& snapshot, const model::Owners& owners,
                                   const Scope& scope);

// "did you mean deployment/api?" for a target that is not there, or "" if nothing is like it.
[[nodiscard]] std::string DidYouMean(const model::Snapshot& snapshot, const model::Owners& owners,
                                     const Scope& scope);

// For a target of which no Pod was found. Throws Error, with what may have been meant, unless it is a
// workload that is there. `without_name` says what the command does without a target.
void RequireTarget(const model::Snapshot& snapshot, const model::Owners& owners, const Scope& scope,
                   std::string_view without_name);

}  // namespace podstall::inspector
