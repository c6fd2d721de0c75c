#pragma once

#include "snapshot/lister.h"

namespace podstall::snapshot {

// Adds the Nodes of the lister's Pods, and whatever else the rules ask about on the way to the roots of the
// stalls in `ns`, or in all if that is empty. The number of requests is bounded.
void FetchWhatRulesAsk(Lister& lister, const std::string& ns);

}  // namespace podstall::snapshot
