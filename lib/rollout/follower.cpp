#include "rollout/follower.h"

#include <fmt/core.h>

#include <utility>

#include "rollout/steadiness.h"
#include "state/event_fact.h"

namespace podstall::rollout {
namespace {

using report::Style;
using State = model::RolloutStatus::State;

// A stall must outlast the moment between a change and its controller's answer. For an old Pod that is
// the controller's only chance to replace it, so it gets longer.
constexpr Duration kSettle = 2s;
constexpr Duration kSettleOldPod = 10s;
// Only maxUnavailable keeps a Parallel StatefulSet from replacing it, so there a slow controller is likelier.
constexpr Duration kSettleReplaceable = 2min;
// The kubelet tries again every 10 to 15 s, but restarts a container after a back-off of up to 5 minutes.
constexpr Duration kNextTry = 20s;
constexpr Duration kNextRestart = 6min;
// The least time between two fresh looks that disagree with the cache.
constexpr Duration kConfirmEvery = 10s;
// The watches do not show roots. When the rollout has stood still for this long, a fresh look is taken, and
// again each time that the standstill has doubled.
constexpr Duration kFirstRootLook = 10s;
// A look that another workload has taken this lately is fresh enough for a root.
constexpr Duration kRootSlack = 5s;

}  // namespace

const model::Meta* Follower::FindIn(const model::Snapshot& snapshot) const {
  for (const auto& workload : snapshot.workloads) {
    if (workload.meta.uid == object_.uid) return &workload.meta;
  }
  for (const auto& pod : snapshot.pods) {
    if (pod.meta.uid == object_.uid) return &pod.meta;
  }
  return nullptr;
}

Verdict Follower::VerdictOn(model::Snapshot& snapshot) const {
  // These kinds delete evicted Pods, and an earlier Event may be about the revision that is being replaced.
  if (TraitsOf(object_.kind).HasControllerRevisions()) {
    std::erase_if(snapshot.events, [began = Now() - shared_.narrator.Elapsed()](const model::Event& event) {
      return event.reason == state::kEvictedReason && event.Last() < began;
    });
  }
  // Nothing speaks against a Pod that has only just started, so it does not make the wait time out.
  return rollout::Assess(snapshot, object_.ns, TargetOf(object_), shared_.policy, Now(),
                         shared_.timed_out.stop_requested() ? 0s : kFirstSeconds);
}

void Follower::Assess(model::Snapshot snapshot) {
  is_hook_ = IsHook(*FindIn(snapshot));
  auto kept = std::make_shared<model::Snapshot>(std::move(snapshot));
  verdict_ = VerdictOn(*kept);
  // A look holds a whole namespace, which is too much to keep for each workload that is done.
  snapshot_ = verdict_.culprit || !verdict_.items.empty() ? std::move(kept) : nullptr;
}

bool Follower::AssessLook(const snapshot::Seen* seen) {
  if (seen == nullptr || FindIn(seen->snapshot) == nullptr) return false;
  Assess(seen->snapshot);
  return true;
}

void Follower::Judge(const snapshot::Seen& seen, bool may_stall) {
  // An old Pod blocks the rollout only if it has outlasted its controller's chance to replace it.
  if (AssessLook(&seen)) Conclude(may_stall && !verdict_.old_revision);
}

void Follower::Conclude(bool may_stall) {
  if (verdict_.progress.state == State::kDone) {
    standing_ = Standing::kRolledOut;
    shared_.narrator.Say(fmt::format("{}: {}", name_, verdict_.progress.text), Style::kGreen);
    if (!told_root_.empty()) shared_.told_roots.erase(shared_.told_roots.find(std::exchange(told_root_, "")));
  } else if (HasAnotherTry()) {
    return;
  } else if (verdict_.progress.state == State::kFailed) {
    standing_ = Standing::kFailed;
  } else if (may_stall && !AwaitsRetry() && verdict_.IsStalled()) {
    standing_ = Standing::kStalled;
  }
}

bool Follower::HasAnotherTry() const {
  if (!left_alone_at_) return false;
  const auto waited = Now() - *left_alone_at_;
  const auto* pod = verdict_.culprit ? verdict_.culprit->pod : nullptr;
  const auto* status = pod == nullptr || pod->IsFinished()
                           ? nullptr
                           : pod->FindStatus(verdict_.culprit->report.finding.container);
  const auto* exit = status == nullptr || status->running ? nullptr : status->LatestExit();
  return waited < (exit != nullptr && exit->started < left_alone_at_ ? kNextRestart : kNextTry);
}

void Follower::Recheck(const View& view) {
  const auto* entry = view.Find(object_.uid);
  if (entry == nullptr || entry->deleted || TraitsOf(object_.kind).runs_to_completion) return;
  auto snapshot = view.About(object_.uid);
  if (VerdictOn(snapshot).shaken) Restart();
}

void Follower::Restart() {
  left_alone_at_.reset();
  standing_ = Standing::kUnderWay;
  stalled_since_.reset();
  told_.clear();
}

void Follower::Step(const View& view) {
  const auto* entry = view.Find(object_.uid);
  if (entry == nullptr) {
    standing_ = Standing::kDeleted;
    return;
  }
  auto snapshot = view.About(object_.uid);
  if (const auto* seen = shared_.looks.Last(object_.ns)) {
    snapshot.namespaces = seen->snapshot.namespaces;
    snapshot.server_minor = seen->snapshot.server_minor;
  }
  Assess(std::move(snapshot));

  // A Job may be deleted the moment that it finishes. A deleted Pod ends as Failed or Succeeded.
  const auto* pod = std::get_if<model::Pod>(entry->object.get());
  const bool killed = pod != nullptr && pod->meta.deleted && pod->IsFinished();
  const auto state = verdict_.progress.state;
  if (killed || (entry->deleted && state == State::kUnderWay)) {
    standing_ = Standing::kDeleted;
    return;
  }
  if (!entry->deleted && (state == State::kFailed || verdict_.IsStalled()) && HasAnotherTry())
    return Tell(Describe(verdict_) + "; it is unchanged, and gets one more try");
  if (state == State::kFailed && !entry->deleted) {
    // The watch of Pods may be behind that of their owner.
    const auto watched = std::pair(snapshot_, verdict_);
    AssessLook(shared_.looks.Fresh(object_.ns, shared_.timed_out));
    if (verdict_.progress.state == State::kUnderWay) std::tie(snapshot_, verdict_) = watched;
  }
  if (state != State::kUnderWay) return Conclude(false);

  Tell(Describe(verdict_));
  if (!verdict_.IsStalled()) {
    stalled_since_.reset();
    if (!verdict_.items.empty()) LookForRoot();
    return;
  }
  const auto now = shared_.narrator.Elapsed();
  if (!stalled_since_) stalled_since_ = now;
  const auto settle = verdict_.to_be_replaced ? kSettleReplaceable
                      : verdict_.old_revision ? kSettleOldPod
                                              : kSettle;
  if (now - *stalled_since_ < settle || now < next_confirmation_) return;
  next_confirmation_ = now + kConfirmEvery;
  // The cache lacks Nodes, and cannot tell a quiet server from a hung one. So a pipeline is failed
  // only on fresh answers.
  if (AssessLook(shared_.looks.Fresh(object_.ns, shared_.timed_out))) Conclude(true);
}

void Follower::LookForRoot() {
  const auto now = shared_.narrator.Elapsed();
  if (now < next_root_look_) return;
  next_root_look_ = now + (now - told_at_);
  if (AssessLook(shared_.looks.Quick(object_.ns, shared_.timed_out, kRootSlack)))
    TellRoot(DescribeRoot(verdict_));
}

void Follower::TellRoot(const std::string& root) {
  if (root == told_root_) return;
  auto& told = shared_.told_roots;
  const auto before = std::exchange(told_root_, root);
  if (!before.empty()) told.erase(told.find(before));
  if (root.empty() ? !told.contains(before) : !told.contains(root))
    shared_.narrator.Say(root.empty() ? "That root is no longer seen." : root, Style::kYellow);
  if (!root.empty()) told.insert(root);
}

// The Pods were refused for something that has been mended since.
bool Follower::AwaitsRetry() {
  const auto mend =
      verdict_.IsStalled() ? refusals_.Mended(verdict_.culprit->report, shared_.timed_out) : std::nullopt;
  if (mend && mend != told_mend_) {
    shared_.narrator.Say(
        fmt::format("{} were refused, but that looks mended. {}. Waiting for the controller's next attempt, "
                    "which can take 17 minutes.",
                    shared_.looks.is_narrow() ? "Its Pods" : "The Pods of " + name_, *mend),
        Style::kYellow);
  }
  told_mend_ = mend;
  return mend.has_value();
}

void Follower::Tell(const std::string& progress) {
  if (std::exchange(told_, progress) == progress) return;
  shared_.narrator.Say(fmt::format("{}: {}", name_, progress));
  told_at_ = shared_.narrator.Elapsed();
  next_root_look_ = told_at_ + kFirstRootLook;
}

const report::Item* Follower::Holder() const {
  if (IsBad()) return verdict_.culprit ? &*verdict_.culprit : nullptr;
  if (standing_ != Standing::kUnderWay) return nullptr;
  if (!verdict_.items.empty()) return &verdict_.items.front();
  return verdict_.culprit ? &*verdict_.culprit : nullptr;
}

std::string Follower::Message() const {
  if (standing_ == Standing::kDeleted) return "it was deleted during the wait";
  if (standing_ == Standing::kUnderWay) return Describe(verdict_);
  if (standing_ != Standing::kStalled) return verdict_.progress.text;
  const auto& report = verdict_.culprit->report;
  const auto* who = object_.kind == model::Kind::kPod ? "it"
                    : verdict_.old_revision           ? "an old Pod"
                                                      : "its new Pod";
  const auto what = report.stage == diagnosis::Stage::kEvicted ? "its new Pods keep being evicted"
                    : report.kind != "Pod"                     ? "its new Pods cannot be created"
                    : report.stage == diagnosis::Stage::kCrashing
                        ? fmt::format("{} keeps crashing", who)
                        : fmt::format("{} is held by {}", who, Name(report.finding.cause));
  return fmt::format("{}; {}", what, verdict_.progress.text);
}

}  // namespace podstall::rollout
