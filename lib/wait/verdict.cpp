#include "wait/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "inspector/failed_jobs.h"
#include "model/revision.h"
#include "report/chain_text.h"
#include "wait/release.h"
#include "wait/resource_verdict.h"
#include "wait/steadiness.h"

namespace podstall::wait {
namespace {

using diagnosis::Stage;
using inspector::Inspector;
using inspector::Item;
using model::Pod;
using model::SharedPod;
using model::Workload;
using State = model::RolloutStatus::State;

// As for an init container that is restarted in place: one failure may be bad luck.
constexpr size_t kFailuresOfAStall = 2;
// The kubelet tries again every 10 to 15 s, but restarts a container after a back-off of up to 5 minutes.
constexpr Duration kNextTry = 20s;
constexpr Duration kNextRestart = 6min;

// Tells the Pods and refusals of the newest revision from older ones.
class NewestRevision {
 public:
  NewestRevision(const Inspector& inspector, const Workload& workload)
      : workload_(workload), creator_(workload.meta.name), creator_uid_(workload.meta.uid) {
    if (TraitsOf(workload.kind).HasReplicaSets()) FindReplicaSet(inspector.index());
  }

  // The name of the object that creates the Pods, or "" while there is none.
  [[nodiscard]] const std::string& creator() const { return creator_; }

  [[nodiscard]] bool Has(const Pod& pod) const {
    const auto* owner = pod.meta.Controller();
    if (owner == nullptr || owner->name != creator_) return false;
    if (TraitsOf(workload_.kind).HasReplicaSets()) return true;
    // It may be left over from a namesake.
    return owner->uid == workload_.meta.uid && IsUpToDate(pod.meta, workload_);
  }

  // For a report on the workload itself. `pods` are those of this revision.
  [[nodiscard]] bool Has(const engine::Report& report, std::span<const SharedPod> pods) const {
    if (!TraitsOf(workload_.kind).HasReplicaSets()) return true;
    if (report.stage != Stage::kEvicted) return report.owner_uid == creator_uid_;
    return std::ranges::any_of(
        pods, [&](const auto& pod) { return pod->meta.Controller()->uid == report.owner_uid; });
  }

 private:
  void FindReplicaSet(const model::SnapshotIndex& index) {
    creator_.clear();
    for (const auto* child : index.WorkloadsUnder(workload_.meta.ns, workload_.meta.name)) {
      const auto& set = *child;
      const auto* owner = set.meta.Controller();
      if (owner == nullptr || owner->uid != workload_.meta.uid ||
          RevisionNumber(set.meta) != RevisionNumber(workload_.meta))
        continue;
      // While it is paused, or Recreate stops the old Pods, the revision is still the old template's.
      if (workload_.updated > 0 || set.current == 0)
        std::tie(creator_, creator_uid_) = std::tie(set.meta.name, set.meta.uid);
      return;
    }
    // For a user who may not read ReplicaSets: ReplicaSet "web-5d4f" is progressing.
    const auto* progressing = Find(workload_.conditions, "Progressing");
    if (progressing == nullptr || workload_.updated == 0) return;
    const auto& message = progressing->message;
    if (const auto start = message.find('"') + 1; start > 0)
      creator_ = message.substr(start, message.find('"', start) - start);
  }

  const Workload& workload_;
  std::string creator_;
  std::string creator_uid_;  // A Deployment's own, where it has to tell the refusals of its ReplicaSet.
};

// Pods that fail for good are replaced, so it takes several, over the time that a crash loop gets.
bool KeepsFailing(const std::vector<Item>& items, const Inspector& inspector, WallTime now) {
  const Item* first = nullptr;
  size_t failures = 0;
  for (const auto& item : items) {
    if (item.pod == nullptr || !item.report.finished || !item.report.stalled) continue;
    ++failures;
    if (first == nullptr || item.report.since < first->report.since) first = &item;
  }
  if (failures < kFailuresOfAStall) return false;
  const auto limits = inspector.LimitsOf(first->pod->meta);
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

std::optional<Item> WhyItFailed(const Inspector& inspector, const Workload& workload,
                                const std::vector<Item>& items) {
  if (TraitsOf(workload.kind).runs_to_completion) return WhyJobFailed(inspector, workload, items);
  if (items.empty()) return std::nullopt;
  return items.front();
}

// A Parallel StatefulSet replaces its Pods whether or not they are Ready.
bool IsToBeReplaced(const Item& old, const Workload& workload) {
  return workload.pod_management == "Parallel" && workload.update_strategy != "OnDelete" &&
         workload.updated < workload.wanted - workload.partition && old.report.stage != Stage::kTerminating;
}

bool IsCrashing(const Item& item) {
  return item.report.stage == Stage::kCrashing || item.report.stage == Stage::kInitError;
}

// What its probes declare, and at least kNextTry.
Duration TimeToBecomeReady(const model::Container* container) {
  if (container == nullptr) return kNextTry;
  Duration declared{};
  for (const auto* probe : {&container->startup, &container->readiness}) {
    if (*probe) {
      declared +=
          1s * (*probe)->initial_delay_seconds +
          1s * std::min<int64_t>(int64_t{(*probe)->period_seconds} * (*probe)->failure_threshold, INT32_MAX);
    }
  }
  return std::max(declared, kNextTry);
}

// Takes back a "done" that rests on Pods which may not stay Ready. Returns whether it has.
bool AwaitSteadiness(Verdict& verdict, std::span<const SharedPod> pods, const std::string& eviction,
                     Duration first_seconds, WallTime now) {
  auto doubt = eviction.empty() ? RecentCrash(pods, now) : eviction;
  verdict.unsteady = !doubt.empty();
  if (doubt.empty()) doubt = JustStarted(pods, first_seconds, now);
  if (doubt.empty() || verdict.progress.state != State::kDone) return false;
  verdict.progress = {State::kUnderWay, "ready, but " + doubt};
  return true;
}

Verdict AssessPod(const Inspector& inspector, const SharedPod& pod, WallTime now, Duration first_seconds) {
  const auto& meta = pod->meta;
  const auto items = inspector.Find(inspector::Scope::Of({model::Kind::kPod, meta.ns, meta.name})).items;
  const auto& item = *std::ranges::find(items, meta.uid, [](const Item& each) { return each.report.uid; });
  Verdict verdict{.progress = RolloutStatusOf(*pod),
                  .is_routine = !meta.deleted,
                  .is_hook = IsHook(meta),
                  .has_ready_pod = pod->IsReady()};
  // The kubelet reports a final exit at once, but the phase Failed only when it has stopped the sandbox.
  if (item.diagnosed && item.report.finished && verdict.progress.state == State::kUnderWay)
    verdict.progress = {State::kFailed, item.report.status};
  if (item.diagnosed) verdict.items.push_back(item);
  // Helm waits for its hook's end.
  if (AwaitSteadiness(verdict, {&pod, 1}, "", verdict.is_hook ? 0s : first_seconds, now)) return verdict;
  if (verdict.progress.state == State::kFailed) verdict.culprit = WhyPodFailed(inspector, item);
  if (verdict.progress.state == State::kUnderWay && item.report.stalled) verdict.culprit = item;
  return verdict;
}

// `old` are the items of earlier revisions.
void FindBlocker(Verdict& verdict, const Workload& workload, std::vector<Item> old) {
  if (TraitsOf(workload.kind).ordinals) {  // It creates its Pods from the lowest ordinal up.
    std::ranges::sort(old, {},
                      [](const Item& item) { return std::pair(item.report.name.size(), item.report.name); });
  }
  const auto blocker = std::ranges::find_if(
      old, [&](const Item& item) { return MayBlock(item, workload, verdict.leaving > 0); });
  if (blocker == old.end()) return;
  verdict.culprit = *blocker;
  verdict.old_revision = true;
  verdict.to_be_replaced = IsToBeReplaced(*blocker, workload);
}

bool IsRoutine(const model::Workload& workload) {
  const auto* progressing = Find(workload.conditions, "Progressing");
  return !workload.paused && workload.update_strategy != "OnDelete" && workload.failed == 0 &&
         (progressing == nullptr || progressing->status != "False");
}

}  // namespace

std::optional<Verdict> Assess(const Inspector& inspector, const model::ObjectRef& object, WallTime now,
                              Duration first_seconds) {
  if (!RollsOut(object.kind)) return AssessResource(inspector, object, now, first_seconds);
  if (const auto pod = inspector.FindPod(object)) return AssessPod(inspector, pod, now, first_seconds);
  const auto* found = inspector.FindWorkload(object);
  if (found == nullptr) return std::nullopt;
  const auto& workload = *found;
  const auto& traits = TraitsOf(workload.kind);
  Verdict verdict{.progress = RolloutStatusOf(workload),
                  .is_routine = IsRoutine(workload),
                  .is_hook = IsHook(workload.meta),
                  .has_ready_pod = workload.ready > 0};
  if (!IsObserved(workload)) return verdict;

  const NewestRevision revision(inspector, workload);
  auto pods = inspector.PodsOf(object);
  const auto leaving =
      std::ranges::count_if(pods, [](const auto& pod) { return pod->meta.deleted.has_value(); });
  std::erase_if(pods, [&](const SharedPod& pod) { return !revision.Has(*pod); });
  bool ready = false;
  if (!traits.runs_to_completion) {
    // These kinds delete evicted Pods, and an earlier Event may be about the revision that is being replaced.
    const auto since = traits.HasControllerRevisions() ? inspector.policy().rollout_began : std::nullopt;
    const auto eviction = RecentEviction(pods, inspector.index(), revision.creator(), since, now);
    ready = AwaitSteadiness(verdict, pods, eviction, first_seconds, now);
  }
  if (verdict.progress.state == State::kDone || (ready && !verdict.unsteady)) return verdict;

  const bool failed = verdict.progress.state == State::kFailed;
  std::vector<Item> old;
  auto explanation = inspector.Find(inspector::Scope::Of(object));
  for (auto& item : explanation.items) {
    // A Pod that is being deleted matters only as an old one does: if it keeps its successor from coming.
    const bool newest = item.pod ? revision.Has(*item.pod) && (failed || !item.pod->meta.deleted)
                                 : revision.Has(item.report, pods);
    (newest ? verdict.items : old).push_back(std::move(item));
  }
  if (failed) {
    verdict.culprit = WhyItFailed(inspector, workload, verdict.items);
    return verdict;
  }
  if (!traits.runs_to_completion && workload.updated < workload.wanted)
    verdict.leaving = static_cast<size_t>(leaving);

  const bool keeps_failing = KeepsFailing(verdict.items, inspector, now);
  const auto stalled = std::ranges::find_if(verdict.items, [&](const Item& item) {
    // A Pod that has stopped crashing still counts as stalled for a while.
    if (ready && item.report.stage != Stage::kEvicted) return false;
    return item.report.stalled && (!item.report.finished || keeps_failing);
  });
  if (stalled != verdict.items.end()) {
    verdict.culprit = *stalled;
  } else if (!ready &&
             std::ranges::all_of(verdict.items, [](const Item& item) { return item.report.finished; })) {
    FindBlocker(verdict, workload, std::move(old));
  }
  return verdict;
}

bool Verdict::IsUnexplainedCrashLoop() const {
  return IsStalled() && IsCrashing(*culprit) && culprit->report.chain.root() == nullptr;
}

bool Verdict::LacksConfiguration() const {
  using enum diagnosis::Cause;
  if (!IsStalled()) return false;
  const auto cause = culprit->report.finding.cause;
  return cause == kMissingSecret || cause == kMissingConfigMap || cause == kMissingKey;
}

bool Verdict::IsStarting() const {
  return !has_ready_pod && !items.empty() && std::ranges::none_of(items, [](const Item& item) {
    return item.report.stalled || item.report.finished || IsCrashing(item) ||
           item.report.finding.cause == diagnosis::Cause::kResourceFailing;
  });
}

bool HasAnotherTry(const Verdict& verdict, WallTime mended_at, WallTime now) {
  if (now - mended_at < kNextTry) return true;
  const auto* pod = verdict.culprit ? verdict.culprit->pod.get() : nullptr;
  if (pod == nullptr || pod->IsFinished()) return false;
  const auto& container = verdict.culprit->report.finding.container;
  const auto* status = pod->FindStatus(container);
  const auto* exit = status == nullptr ? nullptr : status->LatestExit();
  if (exit == nullptr || exit->started >= mended_at) return false;
  if (!status->running) return now - mended_at < kNextRestart;
  const auto started = std::min(status->running->started.value_or(mended_at), mended_at + kNextRestart);
  return now - started < TimeToBecomeReady(pod->FindContainer(container));
}

std::string Describe(const Verdict& verdict) {
  std::map<std::string, size_t> counts;
  for (const auto& item : verdict.items) {
    const auto& report = item.report;
    if (report.finished && !report.stalled) continue;
    if (!item.pod && report.finding.holder == diagnosis::Holder::kOperator) continue;  // The progress has it.
    const auto cause = report.finding.tentative ? "" : fmt::format(" ({})", Name(report.finding.cause));
    ++counts[fmt::format("{}{}", Name(report.stage), cause)];
  }
  std::vector<std::string> parts;
  for (const auto& [stage, count] : counts) parts.push_back(fmt::format("{} {}", count, stage));
  if (verdict.leaving > 0) parts.push_back(Counted(verdict.leaving, "old Pod") + " still terminating");
  return verdict.progress.text + (parts.empty() ? "" : "; " + Join(parts, ", "));
}

std::string NewsOf(const Verdict& verdict) {
  std::set<std::string> news;
  if (!verdict.is_routine || verdict.unsteady) news.insert(verdict.progress.text);
  for (const auto& item : verdict.items) {
    const auto& report = item.report;
    // Every probe fails until its app is up.
    const bool usual =
        report.finding.tentative || report.finished || report.finding.holder == diagnosis::Holder::kProbe;
    if (report.stalled || !usual) news.emplace(Name(report.finding.cause));
  }
  return Join(std::vector(news.begin(), news.end()), "; ");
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

}  // namespace podstall::wait
