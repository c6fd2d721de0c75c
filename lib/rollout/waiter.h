#pragma once

#include <functional>

#include "engine/policy.h"
#include "report/table.h"
#include "snapshot/live.h"

namespace podstall::rollout {

struct WaitOptions {
  std::string ns;
  snapshot::Target target;
  engine::Policy policy;
  std::optional<Duration> timeout;
  report::Terminal terminal;
  std::function<void(std::string_view lines)> print;
};

enum class Outcome { kRolledOut, kStalled, kTimedOut };

// Blocks until the target has rolled out, has stalled or failed, or the timeout has passed. Prints a
// line at each change, and the diagnosis at the end. Throws Error if the first requests fail, or if
// the target does not exist or is deleted; later outages of the API server are waited out.
[[nodiscard]] Outcome Wait(kube::Client& client, const WaitOptions& options);

}  // namespace podstall::rollout
