#include "rollout/watching.h"

#include <fmt/core.h>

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

std::string BlindTo(const watch::Selection& selection) {
  return fmt::format("No {} in {} is followed: you lack the right to list and watch them.",
                     Name(selection.kind),
                     selection.ns.empty() ? "any namespace" : "namespace " + selection.ns);
}

Watching::Watching(kube::Client& client, Narrator& narrator, std::vector<model::ObjectRef> workloads)
    : narrator_(narrator),
      workloads_(std::move(workloads)),
      cache_(client, [this](const model::Object& object) {
        const auto is_it = [name = RefOf(object)](const model::ObjectRef& each) {
          return SameName(each, name);
        };
        return View::IsWorthKeeping(object) || std::ranges::any_of(workloads_, is_it);
      }) {}

Watching::Watching(kube::Client& client, Narrator& narrator, std::vector<model::ObjectRef> workloads,
                   const std::vector<std::string>& search)
    : Watching(client, narrator, std::move(workloads)) {
  std::set<std::pair<Kind, std::string>> watches;
  const auto add = [&](Kind kind, const std::string& ns) {
    for (const Kind each : {kind, Kind::kPod, Kind::kEvent}) watches.emplace(each, ns);
    if (kind == Kind::kDeployment) watches.emplace(Kind::kReplicaSet, ns);
  };
  for (const auto& ns : search) {
    for (const Kind kind : kRollingKinds) add(kind, ns);
  }
  for (const auto& workload : workloads_) add(workload.kind, workload.ns);
  for (const auto& [kind, ns] : watches) {
    if (ns.empty() || !watches.contains({kind, ""})) cache_.Add({kind, ns});
  }
}

Watching::Watching(kube::Client& client, Narrator& narrator, const model::ObjectRef& only,
                   const model::Snapshot& seen)
    : Watching(client, narrator, std::vector{only}) {
  cache_.Add({only.kind, only.ns, "", snapshot::FieldIs("metadata.name", only.name)});
  if (const auto* workload = FindWorkload(seen, only.ns, TargetOf(only))) {
    cache_.Add({Kind::kPod, only.ns, snapshot::SelectorText(*workload)});
    if (only.kind == Kind::kDeployment)
      cache_.Add({Kind::kReplicaSet, only.ns, snapshot::SelectorText(*workload)});
  }
  cache_.Add({Kind::kEvent, only.ns});
}

void Watching::OnRefusal(const watch::WatchStatus& status) {
  const auto& selection = status.selection;
  if (!RollsOut(selection.kind)) return;
  const bool needed = std::ranges::any_of(workloads_, [&](const model::ObjectRef& workload) {
    return workload.kind == selection.kind && (selection.ns.empty() || selection.ns == workload.ns);
  });
  // What a search has found must not look deleted when the right is taken away.
  if (needed || selection.kind == Kind::kPod || status.has_worked) throw Error(status.failure->message);
  narrator_.Warn(BlindTo(selection));
}

std::optional<View> Watching::Current() {
  auto contents = cache_.Copy();
  outage_.clear();
  bool current = true;
  for (const auto& status : contents.statuses) {
    if (status.denied_since && (!status.has_worked || Now() - *status.denied_since > kRefusalPatience)) {
      OnRefusal(status);
      continue;
    }
    current = current && status.sync == state::SyncStatus::kCurrent;
    if (status.failure && outage_.empty()) outage_ = status.failure->message;
  }
  return current ? std::optional<View>(std::in_place, std::move(contents)) : std::nullopt;
}

}  // namespace podstall::rollout
