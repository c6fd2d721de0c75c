#include "rollout/slowdown.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "rollout/verdict.h"

namespace podstall::rollout {
namespace {

model::Snapshot PodsOf(const model::ObjectRef& name, const model::Snapshot& snapshot) {
  model::Snapshot part;
  const auto* workload = FindWorkload(snapshot, name.ns, TargetOf(name));
  if (workload == nullptr) return part;
  const model::Selector selector(*workload);
  const auto is_selected = [&](const model::Meta& meta) {
    return meta.ns == name.ns && selector.Matches(meta.labels);
  };
  std::set<std::string_view> uids;
  for (const auto& pod : snapshot.pods) {
    if (!is_selected(pod.meta)) continue;
    part.pods.push_back(pod);
    uids.insert(pod.meta.uid);
  }
  for (const auto& event : snapshot.events) {
    if (uids.contains(event.about.uid)) part.events.push_back(event);
  }
  for (const auto& other : snapshot.workloads) {
    if (&other == workload || (other.kind == TraitsOf(workload->kind).child && is_selected(other.meta)))
      part.workloads.push_back(other);
  }
  return part;
}

bool HasRevisions(const Follower& follower) {
  return TraitsOf(follower.object().kind).revisions_in.has_value();
}

}  // namespace

// Events tell cold pulls, which are left out, and ReplicaSets the order of the revisions.
void SlowdownCheck::RequireRights(const model::ObjectRef& workload) {
  using model::Kind;
  const auto& traits = TraitsOf(workload.kind);
  if (!traits.revisions_in) return;
  snapshot::Lister lister(shared_.client, shared_.timed_out);
  for (const Kind kind : {Kind::kEvent, Kind::kReplicaSet}) {
    if (kind == Kind::kReplicaSet && !traits.HasReplicaSets()) continue;
    if (allowed_.emplace(kind, workload.ns).second && !lister.List({kind, workload.ns, "podstall.io/none"}))
      throw Error("--max-slowdown cannot be checked: " + lister.first_refusal());
  }
}

void SlowdownCheck::Keep(const model::ObjectRef& workload, const model::Snapshot& snapshot) {
  kept_[workload.uid] = PodsOf(workload, snapshot);
}

revisions::RevisionComparison SlowdownCheck::Compare(const model::ObjectRef& workload,
                                                     const model::Snapshot& now) const {
  auto both = PodsOf(workload, now);
  if (const auto kept = kept_.find(workload.uid); kept != kept_.end()) {
    // A Pod that is terminating has lost its times, so its earlier record goes first.
    auto earlier = kept->second;
    both.pods.insert(both.pods.begin(), earlier.pods.begin(), earlier.pods.end());
    both.Merge(std::move(earlier));
  }
  return revisions::CompareRevisions(both, workload.ns, {std::string(Name(workload.kind)), workload.name});
}

std::string SlowdownCheck::Check(const Follower& follower) {
  const auto& object = follower.object();
  auto& narrator = shared_.narrator;
  const auto unchecked = [&](std::string_view why) {
    if (!follower.is_left_alone())
      narrator.Warn(fmt::format("--max-slowdown was not checked for {}: {}.", follower.name(), why));
    return "";
  };
  if (!HasRevisions(follower))
    return unchecked(fmt::format("a {} has no earlier revision to compare with", Name(object.kind)));
  const auto* seen = shared_.looks.Fresh(object.ns, {});
  if (seen == nullptr)
    throw Error(fmt::format("--max-slowdown cannot be checked: the new Pods of {} could not be read",
                            follower.name()));
  const auto revisions = Compare(object, seen->snapshot);
  if (!revisions.problem.empty()) return unchecked(revisions.problem);

  comparisons_[object.uid] = revisions;
  if (!revisions.comparison.Exceeds(max_slowdown_)) {
    narrator.Say(fmt::format("{}: {}", follower.name(), revisions.Text()));
    return "";
  }
  auto line = fmt::format("{} starts more than {:g} times as slowly as before: {}", follower.name(),
                          max_slowdown_, revisions.Text());
  narrator.Say(line, report::Style::kRed);
  return line;
}

std::string SlowdownCheck::Run(const std::list<Follower>& followers) {
  shared_.looks.Expire();
  // A release's Jobs have no revisions, and its other workloads are checked.
  const bool any_revisions = std::ranges::any_of(followers, HasRevisions);
  std::string first;
  for (const auto& follower : followers) {
    if (follower.standing() != Standing::kRolledOut || (any_revisions && !HasRevisions(follower))) continue;
    auto line = Check(follower);
    if (first.empty()) first = std::move(line);
  }
  return first;
}

void SlowdownCheck::AddTo(WorkloadResult& workload) const {
  const auto compared = comparisons_.find(workload.object.uid);
  if (compared == comparisons_.end()) return;
  const auto& revisions = compared->second;
  workload.startup = revisions.comparison;
  workload.message += "; " + revisions.Text();
  if (revisions.comparison.Exceeds(max_slowdown_)) workload.standing = Standing::kSlower;
}

}  // namespace podstall::rollout
