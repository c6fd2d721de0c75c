#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <set>

#include "inspector/inspector.h"
#include "inspector/list_feed.h"

namespace podstall::wait {

using SharedInspector = std::shared_ptr<const inspector::Inspector>;

// Inspectors that are fed by a round of lists, and so see what the watches lack, such as Nodes and roots. The
// workloads of a namespace share one, so the requests do not grow with their number.
class Relists {
 public:
  // With `only`, a relist asks for no more than that workload needs. `home` stands in for the namespace of a
  // resource that has none. The references must outlive it.
  Relists(inspector::Cluster& cluster, const engine::Policy& policy, std::optional<inspector::Target> only,
          std::string home)
      : cluster_(cluster), policy_(policy), only_(std::move(only)), home_(std::move(home)) {}

  // Logs are read only for the workloads that are followed, and those on their chains.
  void Follow(const model::ObjectRef& object) {
    if (followed_.emplace(object.ns, object.kind, object.name).second) Expire();
  }

  // Later relists take this resource's status to be about an older spec, or no longer do.
  void SetUnanswered(const std::string& uid, bool unanswered) {
    unanswered_.erase(uid);
    if (unanswered) unanswered_.insert(uid);
  }

  // The last one, or else a new one. Throws RequestError if the server fails.
  SharedInspector First(const std::string& ns, const std::stop_token& stop);
  // One that began after the last call of Expire, or up to `slack` before it. Null if the server fails.
  SharedInspector Fresh(const std::string& ns, const std::stop_token& stop, Duration slack = {});
  // The same, but gives up after a few seconds: a server that hangs must not hold up the watches' news.
  SharedInspector Quick(const std::string& ns, const std::stop_token& stop = {}, Duration slack = {});
  void Expire() { expired_ = std::chrono::steady_clock::now(); }

  [[nodiscard]] bool is_narrow() const { return only_.has_value(); }
  // Of each namespace, the last that succeeded.
  [[nodiscard]] const std::map<std::string, SharedInspector>& last() const { return last_; }

 private:
  SharedInspector Take(const std::string& ns, const std::stop_token& stop);

  inspector::Cluster& cluster_;
  const engine::Policy& policy_;
  const std::optional<inspector::Target> only_;
  const std::string home_;
  std::set<std::tuple<std::string, model::Kind, std::string>> followed_;
  std::set<std::string> unanswered_;
  std::map<std::string, SharedInspector> last_;
  std::map<std::string, std::pair<std::chrono::steady_clock::time_point, SharedInspector>> attempts_;
  std::chrono::steady_clock::time_point expired_;
};

}  // namespace podstall::wait
