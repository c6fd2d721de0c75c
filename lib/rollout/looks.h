#pragma once

#include <map>

#include "snapshot/live.h"

namespace podstall::rollout {

// Fresh looks at the cluster: rounds of lists, which show what the watches lack, such as Nodes and roots. The
// workloads of a namespace share them, so their number does not grow with that of the workloads.
class Looks {
 public:
  // With `only`, a look asks for no more than that workload needs. `client` must outlive it.
  Looks(kube::Client& client, std::optional<snapshot::Target> only)
      : client_(client), only_(std::move(only)) {}

  // Throws RequestError if the server fails.
  const snapshot::Seen& Take(const std::string& ns, const std::stop_token& stop);

  // A look that began after the last call of Expire, or up to `slack` before it. Null if the server fails.
  const snapshot::Seen* Fresh(const std::string& ns, const std::stop_token& stop, Duration slack = {});
  // The same, but gives up after a few seconds: a server that hangs must not hold up the watches' news.
  const snapshot::Seen* Quick(const std::string& ns, const std::stop_token& stop = {}, Duration slack = {});
  void Expire() { expired_ = std::chrono::steady_clock::now(); }
  [[nodiscard]] bool is_narrow() const { return only_.has_value(); }

  // The last look that succeeded, or null.
  [[nodiscard]] const snapshot::Seen* Last(const std::string& ns) const;

 private:
  struct Look {
    std::optional<snapshot::Seen> seen;
    std::optional<std::chrono::steady_clock::time_point> tried;
    bool failed = false;
  };

  kube::Client& client_;
  const std::optional<snapshot::Target> only_;
  std::map<std::string, Look> looks_;
  std::chrono::steady_clock::time_point expired_;
};

}  // namespace podstall::rollout
