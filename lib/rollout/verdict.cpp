#include "rollout/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "engine/policy.h"
#include "model/revision.h"
#include "report/chain_text.h"
#include "rollout/release.h"
#include "rollout/steadiness.h"

namespace podstall::rollout {
namespace {

using diagnosis::Stage;
using model::Pod;
using model::Snapshot;
using model::Workload;
using report::Item;
using State = model::RolloutStatus::State;

// As for an init container that is restarted in place: one failure may be bad luck.
constexpr size_t kFailuresOfAStall = 2;

bool IsOwnedBy(const model::Meta& meta, const Workload& owner) {
  const auto* controller = meta.Controller();
  return controller != nullptr && controller->uid == owner.meta.uid;
}

// The name of the ReplicaSet that has the Deployment's template, or "" while there is none.
std::string NewestReplicaSet(const Snapshot& snapshot, const Workload& deployment) {
  const auto revision = RevisionNumber(deployment.meta);
  for (const auto& set : snapshot.workloads) {
    if (!IsOwnedBy(set.meta, deployment) || RevisionNumber(set.meta) != revision) continue;
    // While it is paused, or Recreate stops the old Pods, the revision is still the old template's.
    return deployment.updated == 0 && set.current > 0 ? "" : set.meta.name;
  }
  // For a user who may not read ReplicaSets: ReplicaSet "web-5d4f" is progressing.
  const auto* progressing = Find(deployment.conditions, "Progressing");
  if (progressing == nullptr || deployment.updated == 0) return "";
  const auto& message = progressing->message;
  const auto start = message.find('"') + 1;
  return start == 0 ? "" : message.substr(start, message.find('"', start) - start);
}

// Tells the Pods and refusals of the newest revision from older ones.
class NewestRevision {
 public:
  NewestRevision(const Snapshot& snapshot, const Workload& workload)
      : workload_(workload),
        creator_(TraitsOf(workload.kind).HasReplicaSets() ? NewestReplicaSet(snapshot, workload)
                                                          : workload.meta.name) {}

  // The name of the object that creates the Pods.
  [[nodiscard]] const std::string& creator() const { return creator_; }

  [[nodiscard]] bool Has(const Pod& pod) const {
    const auto* owner = pod.meta.Controller();
    if (owner == nullptr || owner->name != creator_) return false;
    if (TraitsOf(workload_.kind).HasReplicaSets()) return true;
    // It may be left over from a namesake.
    return owner->uid == workload_.meta.uid && IsUpToDate(pod.meta, workload_);
  }

 private:
  const Workload& workload_;
  std::string creator_;
};

bool IsEvictionOfOldPods(const Item& item, const std::vector<const Pod*>& pods,
                         const NewestRevision& revision) {
  return item.report.stage == Stage::kEvicted && model::TraitsOf(item.report.kind).HasReplicaSets() &&
         std::ranges::none_of(pods, [&](const Pod* pod) {
           return revision.Has(*pod) && pod->meta.Controller()->uid == item.report.owner_uid;
         });
}

// Pods that fail for good are replaced, so it takes several, over the time that a crash loop gets.
bool KeepsFailing(const std::vector<Item>& items, const Snapshot& snapshot, const engine::Policy& policy,
                  WallTime now) {
  const Item* first = nullptr;
  size_t failures = 0;
  for (const auto& item : items) {
    if (item.pod == nullptr || !item.report.finished || !item.report.stalled) continue;
    ++failures;
    if (first == nullptr || item.report.since < first->report.since) first = &item;
  }
  if (failures < kFailuresOfAStall) return false;
  const auto ns = std::ranges::find_if(
      snapshot.namespaces, [&](const model::Namespace& each) { return each.meta.name == first->report.ns; });
  const engine::ObjectLimits limits(policy, first->pod->meta,
                                    ns == snapshot.namespaces.end() ? nullptr : &*ns);
  return now - first->report.since >= limits.For(Stage::kInitError, diagnosis::Cause::kContainerCrashing);
}

// An ordered StatefulSet replaces nothing while any Pod is unready, and several strategies wait for a Pod to
// go. `leaving` says that the controller is replacing one, and so is not blocked.
bool MayBlock(const Item& old, const Workload& workload, bool leaving) {
  if (!old.report.stalled || old.report.finished || workload.paused) return false;
  const auto& traits = TraitsOf(workload.kind);
  if (traits.ordinals)
    return workload.available >= workload.ready && (!leaving || old.report.stage == Stage::kTerminating);
  return old.report.stage == Stage::kTerminating && !traits.runs_to_completion &&
         workload.updated < workload.wanted && workload.available >= workload.ready;
}

std::optional<Item> WhyItFailed(const std::vector<Item>& items, const std::vector<const Pod*>& pods,
                                const NewestRevision& revision, const Snapshot& snapshot) {
  const Pod* last_failed = nullptr;
  for (const auto* pod : pods) {
    if (pod->status.phase != "Failed" || !revision.Has(*pod)) continue;
    if (last_failed == nullptr || pod->meta.created > last_failed->meta.created) last_failed = pod;
  }
  // A Pod has a log to show, which a report on the Job lacks.
  if (last_failed != nullptr) {
    const auto item = std::ranges::find(items, last_failed, &Item::pod);
    if (item != items.end()) return *item;
  }
  const auto telling = std::ranges::find_if(items, [&](const Item& item) {
    return last_failed == nullptr || (!item.report.finished && !item.report.finding.tentative);
  });
  if (telling != items.end()) return *telling;
  return last_failed == nullptr ? std::nullopt : std::optional{report::Undiagnosed(*last_failed, snapshot)};
}

// A Parallel StatefulSet replaces its Pods whether or not they are Ready.
bool IsToBeReplaced(const Item& old, const Workload& workload) {
  return workload.pod_management == "Parallel" && workload.update_strategy != "OnDelete" &&
         workload.updated < workload.wanted - workload.partition && old.report.stage != Stage::kTerminating;
}

// Takes back a "done" that rests on Pods which may not stay Ready. Returns whether it has.
bool AwaitSteadiness(Verdict& verdict, std::span<const Pod* const> pods, const std::string& eviction,
                     Duration first_seconds, WallTime now) {
  auto doubt = eviction.empty() ? RecentCrash(pods, now) : eviction;
  verdict.shaken = !doubt.empty();
  if (doubt.empty()) doubt = JustStarted(pods, first_seconds, now);
  if (doubt.empty() || verdict.progress.state != State::kDone) return false;
  verdict.progress = {State::kUnderWay, "ready, but " + doubt};
  return true;
}

Verdict AssessPod(const Snapshot& snapshot, const snapshot::Scope& scope, const engine::Policy& policy,
                  WallTime now, Duration first_seconds) {
  auto explanation = report::Explain(snapshot, scope, policy, now);
  const auto& item = explanation.items.front();
  Verdict verdict{.progress = RolloutStatusOf(*item.pod)};
  // The kubelet reports a final exit at once, but the phase Failed only when it has stopped the sandbox.
  if (item.diagnosed && item.report.finished && verdict.progress.state == State::kUnderWay)
    verdict.progress = {State::kFailed, item.report.status};
  if (item.diagnosed) verdict.items.push_back(item);
  // Helm waits for its hook's end.
  if (AwaitSteadiness(verdict, {&item.pod, 1}, "", IsHook(item.pod->meta) ? 0s : first_seconds, now))
    return verdict;
  if (verdict.progress.state == State::kFailed ||
      (verdict.progress.state == State::kUnderWay && item.report.stalled)) {
    verdict.culprit = item;
  }
  return verdict;
}

}  // namespace

const Workload* FindWorkload(const Snapshot& snapshot, const std::string& ns,
                             const snapshot::Target& target) {
  const auto found = std::ranges::find_if(snapshot.workloads, [&](const Workload& workload) {
    return Name(workload.kind) == target.kind && workload.meta.ns == ns && workload.meta.name == target.name;
  });
  return found == snapshot.workloads.end() ? nullptr : &*found;
}

Verdict Assess(Snapshot& snapshot, const std::string& ns, const snapshot::Target& target,
               const engine::Policy& policy, WallTime now, Duration first_seconds) {
  const snapshot::Scope scope{.ns = ns, .target = target};
  if (target.IsPod()) return AssessPod(snapshot, scope, policy, now, first_seconds);
  const auto* found = FindWorkload(snapshot, ns, target);
  if (found == nullptr) throw Error(fmt::format("{} not found", target.Text()));
  const auto workload = *found;
  Verdict verdict{.progress = RolloutStatusOf(workload)};
  if (!IsObserved(workload)) return verdict;

  const NewestRevision revision(snapshot, workload);
  const auto& traits = TraitsOf(workload.kind);
  bool ready = false;
  if (!traits.runs_to_completion) {
    std::vector<const Pod*> pods;
    for (const auto& pod : snapshot.pods) {
      if (pod.meta.ns == ns && revision.Has(pod)) pods.push_back(&pod);
    }
    const auto eviction = RecentEviction(pods, snapshot.events, revision.creator(), now);
    ready = AwaitSteadiness(verdict, pods, eviction, first_seconds, now);
  }
  if (verdict.progress.state == State::kDone || (ready && !verdict.shaken)) return verdict;

  std::erase_if(snapshot.workloads, [&](const Workload& other) {
    return other.kind == traits.child && IsOwnedBy(other.meta, workload) &&
           other.meta.name != revision.creator();
  });
  if (traits.runs_to_completion && verdict.progress.state == State::kFailed) {
    // A Job that gives up deletes its Pods. What matters is what held them before.
    for (auto& pod : snapshot.pods) {
      if (revision.Has(pod)) pod.meta.deleted.reset();
    }
  }
  auto explanation = report::Explain(snapshot, scope, policy, now);
  std::vector<Item> old;
  for (auto& item : explanation.items) {
    // A Pod that is being deleted matters only as an old one does: if it keeps its successor from coming.
    const bool superseded =
        item.pod != nullptr && item.pod->meta.deleted && verdict.progress.state != State::kFailed;
    const bool newest = item.pod == nullptr ? !IsEvictionOfOldPods(item, explanation.pods, revision)
                                            : revision.Has(*item.pod) && !superseded;
    (newest ? verdict.items : old).push_back(std::move(item));
  }

  if (verdict.progress.state == State::kFailed) {
    verdict.culprit = WhyItFailed(verdict.items, explanation.pods, revision, snapshot);
    return verdict;
  }
  if (!traits.runs_to_completion && workload.updated < workload.wanted) {
    verdict.leaving = static_cast<size_t>(std::ranges::count_if(
        explanation.pods, [](const Pod* pod) { return pod->meta.deleted.has_value(); }));
  }
  const bool keeps_failing = KeepsFailing(verdict.items, snapshot, policy, now);
  const auto stalled = std::ranges::find_if(verdict.items, [&](const Item& item) {
    // A Pod that has stopped crashing still counts as stalled for a while.
    if (ready && item.report.stage != Stage::kEvicted) return false;
    return item.report.stalled && (!item.report.finished || keeps_failing);
  });
  if (stalled != verdict.items.end()) {
    verdict.culprit = *stalled;
  } else if (!ready &&
             std::ranges::all_of(verdict.items, [](const Item& item) { return item.report.finished; })) {
    if (traits.ordinals) {  // It creates its Pods from the lowest ordinal up.
      std::ranges::sort(
          old, {}, [](const Item& item) { return std::pair(item.report.name.size(), item.report.name); });
    }
    const auto blocker = std::ranges::find_if(
        old, [&](const Item& item) { return MayBlock(item, workload, verdict.leaving > 0); });
    verdict.old_revision = blocker != old.end();
    if (verdict.old_revision) verdict.culprit = *blocker;
    verdict.to_be_replaced = verdict.old_revision && IsToBeReplaced(*blocker, workload);
  }
  return verdict;
}

std::string Describe(const Verdict& verdict) {
  std::map<std::string, size_t> counts;
  for (const auto& item : verdict.items) {
    const auto& report = item.report;
    if (report.finished && !report.stalled) continue;
    const auto cause = report.finding.tentative ? "" : fmt::format(" ({})", Name(report.finding.cause));
    ++counts[fmt::format("{}{}", Name(report.stage), cause)];
  }
  std::vector<std::string> parts;
  for (const auto& [stage, count] : counts) parts.push_back(fmt::format("{} {}", count, stage));
  if (verdict.leaving > 0)
    parts.push_back(report::Counted(verdict.leaving, "old Pod") + " still terminating");
  return verdict.progress.text + (parts.empty() ? "" : "; " + Join(parts, ", "));
}

std::string DescribeRoot(const Verdict& verdict) {
  const auto rooted = std::ranges::find_if(
      verdict.items, [](const Item& item) { return item.report.chain.root() != nullptr; });
  if (!verdict.culprit && rooted == verdict.items.end()) return "";
  const auto& report = verdict.culprit ? verdict.culprit->report : rooted->report;
  const auto* root = report.chain.root();
  return root == nullptr
             ? ""
             : fmt::format("The root is {}: {}", report::LinkText(*root, report.ns), root->message);
}

}  // namespace podstall::rollout
