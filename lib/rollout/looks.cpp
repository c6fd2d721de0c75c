#include "rollout/looks.h"

#include "kube/sleep.h"
#include "model/workload_kinds.h"

namespace podstall::rollout {
namespace {

constexpr Duration kQuickLook = 5s;

}  // namespace

const snapshot::Seen& Looks::Take(const std::string& ns, const std::stop_token& stop) {
  auto& look = looks_[ns];
  look.tried = std::chrono::steady_clock::now();
  look.failed = true;
  // Deployments come first: their status must not be newer than the ReplicaSets that it speaks of.
  snapshot::Lister deployments(client_, stop);
  for (const auto& row : model::WorkloadKinds()) {
    if (!only_ && row.HasReplicaSets()) deployments.List({row.kind, ns});
  }
  auto seen = snapshot::Fetch(client_, {ns, "", only_}, stop);
  if (!only_) {
    std::erase_if(seen.snapshot.workloads, [&](const auto& each) {
      return TraitsOf(each.kind).HasReplicaSets() && each.meta.ns == ns;
    });
    seen.snapshot.Merge(std::move(deployments.snapshot()));
  }
  look.failed = false;
  return look.seen.emplace(std::move(seen));
}

const snapshot::Seen* Looks::Fresh(const std::string& ns, const std::stop_token& stop, Duration slack) {
  const auto& look = looks_[ns];
  if (look.tried && *look.tried + slack >= expired_) return look.failed ? nullptr : Last(ns);
  try {
    return &Take(ns, stop);
  } catch (const snapshot::RequestError&) {
    return nullptr;
  }
}

const snapshot::Seen* Looks::Quick(const std::string& ns, const std::stop_token& stop, Duration slack) {
  std::stop_source give_up;
  const auto request = [&] { give_up.request_stop(); };
  const kube::Deadline deadline(kQuickLook);
  const std::stop_callback on_deadline(deadline.token(), request);
  const std::stop_callback on_stop(stop, request);
  return Fresh(ns, give_up.get_token(), slack);
}

const snapshot::Seen* Looks::Last(const std::string& ns) const {
  const auto look = looks_.find(ns);
  return look == looks_.end() || !look->second.seen ? nullptr : &*look->second.seen;
}

}  // namespace podstall::rollout
