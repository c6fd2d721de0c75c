#include "rollout/watching.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "rollout/verdict.h"

namespace podstall::rollout {
namespace {

using model::Kind;

// An API server that has just restarted refuses everyone until it has read the roles.
constexpr Duration kRefusalPatience = 1min;

}  // namespace

Watching::Watching(kube::Client& client, std::vector<model::ObjectRef> workloads)
    : workloads_(std::move(workloads)), cache_(client, [this](const model::Object& object) {
        const auto is_it = [name = RefOf(object)](const model::ObjectRef& each) {
          return SameName(each, name);
        };
        return View::IsWorthKeeping(object) || std::ranges::any_of(workloads_, is_it);
      }) {}

Watching::Watching(kube::Client& client, std::vector<model::ObjectRef> workloads,
                   const std::vector<std::string>& search, bool needs_all)
    : Watching(client, std::move(workloads)) {
  needs_all_ = needs_all;
  std::set<std::pair<Kind, std::string>> watches;
  const auto add = [&](Kind kind, const std::string& ns) {
    for (const Kind each : {kind, Kind::kPod, Kind::kEvent}) watches.emplace(each, ns);
    if (const auto child = TraitsOf(kind).child) watches.emplace(*child, ns);
  };
  for (const auto& ns : search) {
    for (const Kind kind : RollingKinds()) add(kind, ns);
  }
  for (const auto& workload : workloads_) add(workload.kind, workload.ns);
  for (const auto& [kind, ns] : watches) {
    if (ns.empty() || !watches.contains({kind, ""})) cache_.Add({kind, ns});
  }
}

Watching::Watching(kube::Client& client, const model::ObjectRef& only, const model::Snapshot& seen)
    : Watching(client, std::vector{only}) {
  cache_.Add({only.kind, only.ns, "", snapshot::FieldIs("metadata.name", only.name)});
  if (const auto* workload = FindWorkload(seen, only.ns, TargetOf(only))) {
    cache_.Add({Kind::kPod, only.ns, snapshot::SelectorText(*workload)});
    if (const auto child = TraitsOf(only.kind).child)
      cache_.Add({*child, only.ns, snapshot::SelectorText(*workload)});
  }
  cache_.Add({Kind::kEvent, only.ns});
}

std::optional<View> Watching::Current() {
  auto contents = cache_.Copy();
  outage_.clear();
  throttled_ = true;
  bool current = true;
  for (const auto& status : contents.statuses) {
    if (status.denied_since && (!status.has_worked || Now() - *status.denied_since > kRefusalPatience)) {
      if (needs_all_ || RollsOut(status.selection.kind)) throw Error(status.failure->message);
      continue;
    }
    current = current && status.sync == state::SyncStatus::kCurrent;
    if (status.failure && !status.failure->throttled) throttled_ = false;
    if (status.failure && outage_.empty()) outage_ = status.failure->message;
  }
  return current ? std::optional<View>(std::in_place, std::move(contents)) : std::nullopt;
}

}  // namespace podstall::rollout
