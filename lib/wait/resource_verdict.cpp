#include "wait/resource_verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "custom/judge.h"
#include "custom/resource.h"
#include "inspector/named.h"
#include "model/revision.h"
#include "wait/release.h"
#include "wait/steadiness.h"

namespace podstall::wait {
namespace {

using inspector::Inspector;
using inspector::Item;
using inspector::Scope;
using model::CustomResource;
using Progress = model::RolloutStatus::State;
using Says = custom::State;

// Whether the wait has lasted for as long as a failure may.
bool HasHadItsTime(const Inspector& inspector, const model::Meta& meta, WallTime now) {
  const auto limit =
      inspector.LimitsOf(meta).For(diagnosis::Stage::kNotCreated, diagnosis::Cause::kResourceFailing);
  return now - inspector.policy().rollout_began.value() >= limit;
}

class ResourceAssessment {
 public:
  ResourceAssessment(const Inspector& inspector, const CustomResource& resource, WallTime now)
      : inspector_(inspector), resource_(resource), now_(now) {}

  Verdict Run(Duration first_seconds) && {
    if (inspector_.LimitsOf(resource_.meta).ignored()) return {.progress = {Progress::kDone, "ignored"}};
    verdict_ = {.progress = OwnProgress(),
                .unsteady = own_.state >= Says::kProgressing,
                .is_hook = IsHook(resource_.meta),
                .may_be_stale = MayBeStale(),
                .unstamped = IsUnstamped(),
                .version = resource_.meta.resource_version};
    if (own_.state == Says::kDone) return verdict_;
    if (verdict_.progress.state == Progress::kDone && own_.state == Says::kPaused && resource_.workload)
      verdict_.doubt = "is paused before its end, and stays so until it is promoted or resumed";
    if (verdict_.progress.state != Progress::kDone) {
      if (auto report = inspector_.engine().Explain(ref_, now_)) own_item_ = Item{*std::move(report)};
    }
    if (own_item_) {
      inspector::AddTopOwners({&*own_item_, 1}, inspector_.owners());
      verdict_.progress.text = own_item_->report.finding.message;
      if (verdict_.progress.text.ends_with('.')) verdict_.progress.text.pop_back();
    }
    AddWorkloads(first_seconds);
    AddOtherPods(first_seconds);
    Conclude();
    return std::move(verdict_);
  }

 private:
  [[nodiscard]] bool IsBehind() const {
    const auto is_old = [&](const model::CustomCondition& it) {
      return !it.nested && it.type.For(Audience::kRules) == "Ready" && it.observed_generation != 0 &&
             it.observed_generation < resource_.meta.generation;
    };
    return (own_.state == Says::kUnanswered && resource_.has_status) || own_.sign == "observedGeneration" ||
           (row_ != nullptr && row_->answers && std::ranges::any_of(resource_.conditions, is_old));
  }

  [[nodiscard]] bool IsUnstamped() const {
    return resource_.has_status && resource_.meta.generation > 1 && resource_.observed_generation == 0 &&
           std::ranges::none_of(resource_.conditions, &model::CustomCondition::observed_generation) &&
           !own_.final && own_.state != Says::kPaused;
  }

  [[nodiscard]] bool MayBeStale() const {
    const bool borrows_template = resource_.workload && resource_.workload->template_spec.containers.empty();
    return own_.state == Says::kNoOpinion || own_.state == Says::kPaused ||
           (borrows_template && !own_.final) || IsUnstamped();
  }

  [[nodiscard]] model::RolloutStatus OwnProgress() const {
    const auto sign = own_.Grounds().empty() ? "" : " (" + own_.Grounds() + ")";
    const auto* progressing =
        resource_.workload ? model::Find(resource_.workload->conditions, "Progressing") : nullptr;
    const bool gave_up = own_.state == Says::kFailing && progressing != nullptr &&
                         OneOf(progressing->reason, {"ProgressDeadlineExceeded", "RolloutAborted"});
    if (own_.final || gave_up) return {Progress::kFailed, "it has given up" + sign};
    if (IsBehind()) return {Progress::kUnderWay, "its controller has not yet seen the newest spec"};
    if (own_.state >= Says::kProgressing) return {Progress::kUnderWay, "in progress" + sign};
    if (own_.state == Says::kDone) return {Progress::kDone, "complete" + sign};
    if (own_.state == Says::kHealthy) return {Progress::kDone, "ready" + sign};
    if (own_.state == Says::kNoOpinion)
      return {Progress::kDone, resource_.has_status ? "reports no failure" : "has no status to wait for"};
    if (custom::Resumes(resource_)) return {Progress::kUnderWay, "paused for a set time"};
    // As for a suspended Job.
    return {row_ != nullptr && row_->runs_once ? Progress::kUnderWay : Progress::kDone, "paused" + sign};
  }

  void HoldFor(const std::string& what) {
    if (verdict_.progress.state != Progress::kDone) return;
    verdict_.progress = {Progress::kUnderWay, fmt::format("{}, but {}", verdict_.progress.text, what)};
  }

  // What was stalled before the wait may be just what the operator is about to replace.
  void Blame(const Item& item, const Verdict& its = {}) {
    if (verdict_.culprit || !item.report.stalled) return;
    const auto made = item.pod ? item.pod->meta.created : item.report.since;
    if (made < inspector_.policy().rollout_began && !(own_item_ && own_item_->report.stalled) &&
        (IsBehind() || !HasHadItsTime(inspector_, resource_.meta, now_)))
      return;
    verdict_.culprit = item;
    verdict_.old_revision = its.old_revision;
    verdict_.to_be_replaced = its.to_be_replaced;
  }

  // Jobs are left to the operator, which retries them and keeps old ones.
  void AddWorkloads(Duration first_seconds) {
    const inspector::ScopeFilter filter(inspector_.owners(), scope_);
    for (const auto& child : inspector_.snapshot().workloads) {
      const model::ObjectRef ref{child.kind, child.meta.ns, child.meta.name, child.meta.uid};
      const auto* owner = child.meta.Controller();
      if (child.kind == model::Kind::kReplicaSet && owner != nullptr && owner->uid == ref_.uid &&
          (newest_set_ == nullptr || RevisionNumber(child.meta) > RevisionNumber(*newest_set_)))
        newest_set_ = &child.meta;
      if (!TraitsOf(child.kind).revisions_in || child.meta.owners.empty() || child.wanted == 0 ||
          AwaitsPerson(child) || !filter.Takes(child) || inspector_.feed().IsGone(ref))
        continue;
      assessed_.emplace(Name(child.kind), child.meta.name);
      const auto its = Assess(inspector_, ref, now_, first_seconds).value();
      verdict_.unsteady = verdict_.unsteady || its.unsteady;
      verdict_.items.insert(verdict_.items.end(), its.items.begin(), its.items.end());
      if (its.progress.state != Progress::kDone)
        HoldFor(fmt::format("{}: {}", inspector::Target::Of(ref).Text(), its.progress.text));
      if (its.culprit) Blame(*its.culprit, its);
    }
  }

  // Whether the Pods of this workload and direct owner are for AddOtherPods.
  [[nodiscard]] bool IsOther(const model::WorkloadName& workload, const std::string& owner_uid) const {
    const bool old = newest_set_ != nullptr && RevisionNumber(*newest_set_) && workload.name == ref_.name &&
                     workload.kind == Name(ref_.kind) && owner_uid != newest_set_->uid;
    return !old && workload.kind != "CronJob" && !assessed_.contains({workload.kind, workload.name});
  }

  void AddOtherPods(Duration first_seconds) {
    auto pods = inspector_.PodsOf(ref_);
    verdict_.has_ready_pod = std::ranges::any_of(pods, &model::Pod::IsReady);
    std::erase_if(pods, [&](const model::SharedPod& pod) {
      const auto* owner = pod->meta.Controller();
      return pod->meta.deleted || !IsOther(inspector_.owners().TopOf(pod->meta), owner ? owner->uid : "");
    });
    std::set<std::string_view> uids;
    for (const auto& pod : pods) uids.insert(pod->meta.uid);
    for (auto& item : inspector_.Find(scope_).items) {
      const auto& report = item.report;
      if (own_item_ && report.kind == own_item_->report.kind && report.name == ref_.name) continue;
      const bool is_below = item.pod ? uids.contains(report.uid)
                                     : (report.name == ref_.name && report.kind == Name(ref_.kind)) ||
                                           (IsOther(report.workload, report.owner_uid) &&
                                            !HoldsUp(*scope_.target, ref_.ns, report));
      // A failure that is over is the operator's to retry, or to report.
      if (!is_below || (report.finished && verdict_.progress.state != Progress::kFailed)) continue;
      Blame(verdict_.items.emplace_back(std::move(item)));
    }
    if (!verdict_.items.empty()) HoldFor("not all that it has made is");
    const auto crash = RecentCrash(pods, now_);
    verdict_.unsteady = verdict_.unsteady || !crash.empty();
    if (const auto doubt = crash.empty() ? JustStarted(pods, first_seconds, now_) : crash; !doubt.empty())
      HoldFor(doubt);
  }

  void Conclude() {
    auto& items = verdict_.items;
    const bool failed = verdict_.progress.state == Progress::kFailed;
    if (failed && !verdict_.culprit && !items.empty() && !items.front().report.finding.tentative)
      verdict_.culprit = items.front();
    if (!own_item_) return;
    // While its Pods start, their own limits count.
    const bool starting =
        std::ranges::any_of(items, [](const Item& item) { return item.pod && !item.report.stalled; });
    if (!verdict_.culprit && (failed || (own_item_->report.stalled && !starting)))
      verdict_.culprit = own_item_;
    items.push_back(*own_item_);
  }

  const Inspector& inspector_;
  const CustomResource& resource_;
  const WallTime now_;
  const model::ObjectRef ref_{resource_.kind, resource_.meta.ns, resource_.meta.name, resource_.meta.uid};
  const Scope scope_ = Scope::Of(ref_);
  const custom::Row* const row_ = custom::RowOf(resource_.kind);
  const custom::Verdict own_ = custom::Judge(resource_, inspector_.engine().View());

  Verdict verdict_;
  std::optional<Item> own_item_;
  std::set<std::pair<std::string, std::string>> assessed_;  // Workloads, by kind and name.
  const model::Meta* newest_set_ = nullptr;                 // Of the ReplicaSets that it owns itself.
};

Verdict AssessServiceOrClaim(const Inspector& inspector, const model::Object& object, Scope scope,
                             WallTime now) {
  const auto* service = std::get_if<model::Service>(&object);
  if (service == nullptr && std::get<model::PersistentVolumeClaim>(object).phase == "Bound")
    return {.progress = {Progress::kDone, "bound"}};
  if (service != nullptr && service->selector.empty())
    return {.progress = {Progress::kDone, "has no selector, and so no Pods to wait for"}};
  if (service != nullptr) scope.target->backends[service->meta.ns] = service->selector;
  auto explanation = inspector.Explain(scope);
  if (service != nullptr && explanation.phases.contains("Ready"))
    return {.progress = {Progress::kDone, "has a Ready Pod"}};

  Verdict verdict{.progress = {Progress::kUnderWay, service != nullptr ? "has no Ready Pod" : "not bound"},
                  .items = std::move(explanation.items)};
  const auto stalled = std::ranges::find_if(
      verdict.items, [](const Item& item) { return item.report.stalled && !item.report.finished; });
  if (stalled != verdict.items.end()) {
    verdict.culprit = *stalled;
  } else if (explanation.named && explanation.named->failed &&
             HasHadItsTime(inspector, MetaOf(object), now)) {
    verdict.culprit = explanation.named;
    verdict.progress = {Progress::kFailed, explanation.named->report.finding.message};
  }
  return verdict;
}

}  // namespace

std::optional<Verdict> AssessResource(const Inspector& inspector, const model::ObjectRef& object,
                                      WallTime now, Duration first_seconds) {
  const auto& others = inspector.snapshot().others;
  const auto found = std::ranges::find_if(others, [&](const model::Object& each) {
    return MetaOf(each).uid == object.uid && KindOf(each) == object.kind;
  });
  if (found == others.end()) return std::nullopt;
  if (const auto* resource = std::get_if<CustomResource>(&*found))
    return ResourceAssessment(inspector, *resource, now).Run(first_seconds);
  return AssessServiceOrClaim(inspector, *found, Scope::Of(object), now);
}

}  // namespace podstall::wait
