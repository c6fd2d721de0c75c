#pragma once

#include "report/explanation.h"

namespace podstall::report {

// How long the table lists a Job that has failed.
inline constexpr Duration kFailedJobListed = 1h;

// Adds what has failed for good, which the engine takes for no stall: a Job or Pod that the scope names, and
// any other Job that failed lately. Of a CronJob's Jobs, only the last that finished counts.
void AddFailures(Explanation& explanation, const model::Snapshot& snapshot, const snapshot::Scope& scope,
                 const engine::Policy& policy);

}  // namespace podstall::report
