#include "wait/relists.h"

#include "kube/sleep.h"
#include "wait/release.h"

namespace podstall::wait {
namespace {

constexpr Duration kQuickRelist = 5s;
// What a node that hangs can add to a relist.
constexpr Duration kTimeForLogs = 2s;

class RelistFeed : public inspector::ListFeed {
 public:
  using ListFeed::ListFeed;

  // Records for these resources what their operators do not: that the status is behind.
  void MarkUnanswered(const std::set<std::string>& uids) {
    for (auto& object : snapshot_.others) {
      auto* resource = std::get_if<model::CustomResource>(&object);
      if (resource != nullptr && uids.contains(resource->meta.uid))
        resource->observed_generation = resource->meta.generation - 1;
    }
  }
};

}  // namespace

SharedInspector Relists::Take(const std::string& ns, const std::stop_token& stop) {
  auto& [began, result] = attempts_[ns] = {std::chrono::steady_clock::now(), nullptr};
  const inspector::Scope scope{ns.empty() ? home_ : ns, "", only_};
  auto feed = std::make_shared<RelistFeed>(cluster_, scope, stop);
  if (!only_) feed->ListDeployments();
  feed->ListForDiagnosis();

  inspector::LogOptions logs{.time_limit = kTimeForLogs, .stop = stop};
  if (last_.contains(ns)) logs.earlier = &last_.at(ns)->logs();
  std::set<model::Kind> resources;
  for (const auto& [its_ns, kind, name] : followed_) {
    if (its_ns != ns) continue;
    logs.parts.push_back(inspector::Scope::Of({kind, ns, name}));
    if (RollsOut(kind) || !resources.insert(kind).second) continue;
    for (const auto& list : ListsFor(kind, ns)) feed->List(list, inspector::ListFeed::IfForbidden::kGoOn);
  }
  if (!resources.empty()) feed->ListOwners();
  feed->MarkUnanswered(unanswered_);
  auto policy = policy_;
  policy.reads_logs = !logs.parts.empty();
  result = std::make_shared<const inspector::Inspector>(feed, scope, std::move(policy), Now(), logs);
  return last_[ns] = result;
}

SharedInspector Relists::First(const std::string& ns, const std::stop_token& stop) {
  return last_.contains(ns) ? last_.at(ns) : Take(ns, stop);
}

SharedInspector Relists::Fresh(const std::string& ns, const std::stop_token& stop, Duration slack) try {
  const auto attempt = attempts_.find(ns);
  return attempt != attempts_.end() && attempt->second.first + slack >= expired_ ? attempt->second.second
                                                                                 : Take(ns, stop);
} catch (const inspector::RequestError&) {
  return nullptr;
}

SharedInspector Relists::Quick(const std::string& ns, const std::stop_token& stop, Duration slack) {
  const kube::Deadline deadline(kQuickRelist, stop);
  return Fresh(ns, deadline.token(), slack);
}

}  // namespace podstall::wait
