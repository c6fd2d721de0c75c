#include "wait/follower.h"

#include <fmt/core.h>

#include <utility>

#include "wait/steadiness.h"

namespace podstall::wait {
namespace {

using report::Style;
using State = model::RolloutStatus::State;

// A stall must outlast the moment between a change and its controller's answer. For an old Pod that is
// the controller's only chance to replace it, so it gets longer.
constexpr Duration kSettle = 2s;
constexpr Duration kSettleOldPod = 10s;
// Only maxUnavailable keeps a Parallel StatefulSet from replacing it, so there a slow controller is likelier.
constexpr Duration kSettleReplaceable = 2min;
// The least time between two relists that disagree with the watches.
constexpr Duration kConfirmEvery = 10s;
// The watches do not show roots. When the rollout has stood still for this long, a relist is made, and
// again each time that the standstill has doubled.
constexpr Duration kFirstRootSearch = 10s;
// A relist that another workload has made this lately is fresh enough for a root.
constexpr Duration kRootSlack = 5s;
// For an operator that does not say which spec its status is about.
constexpr Duration kTimeToAnswer = 15s;
constexpr Duration kAskEvery = 5s;
// A rollout's first moments, in which its controller has yet to act, are not worth a line.
constexpr Duration kFirstLine = 2s;
constexpr Duration kLineEvery = 30s;

// The watches have timed such a failure through its operator's retries.
bool IsResourceFailure(const Verdict& verdict) {
  return verdict.culprit && verdict.culprit->report.finding.cause == diagnosis::Cause::kResourceFailing;
}

}  // namespace

bool Follower::HasTimeToAnswer() const {
  return Now() - changed_at_ < kTimeToAnswer && !context_.timed_out.stop_requested();
}

std::optional<Verdict> Follower::VerdictBy(const inspector::Inspector& source) const {
  // Nothing speaks against a Pod that has only just started, so it does not make the wait time out.
  const bool timed_out = context_.timed_out.stop_requested();
  auto verdict = wait::Assess(source, object_, Now(), timed_out ? 0s : kFirstSeconds);
  if (!verdict || !verdict->may_be_stale || silent_) return verdict;
  auto& progress = verdict->progress;
  const auto answer = verdict->unstamped ? answer_ : Answer::kGiven;
  if (HasTimeToAnswer() || answer == Answer::kOperatorDown || (answer == Answer::kNotAsked && !timed_out)) {
    if (progress.state != State::kUnderWay)
      progress = {State::kUnderWay, progress.text + ", but its operator may yet answer"};
    verdict->culprit.reset();
  } else if (answer != Answer::kGiven && progress.state == State::kDone) {
    progress.text += ", but that status may be old";
    if (answer != Answer::kNoneEarlier)
      verdict->doubt =
          "has a status that may be old: nothing shows that its operator has seen the newest spec";
  }
  return verdict;
}

void Follower::AskForAnswer(const SharedInspector& watched) {
  if (silent_ || !IsCustom(object_.kind) || HasTimeToAnswer()) return;
  const bool was_down = answer_ == Answer::kOperatorDown;
  if (const auto now = context_.log.Elapsed(); !verdict_.unstamped) {
    answer_ = Answer::kNotAsked;
  } else if (answer_ != Answer::kGiven && now >= next_question_) {
    next_question_ = now + kAskEvery;
    answer_ = context_.answers.To(object_, change_, context_.timed_out)
                  .value_or(was_down ? Answer::kOperatorDown : Answer::kNone);
    if (was_down && answer_ == Answer::kNone) changed_at_ = Now();  // Its operator has only just started.
    Assess(watched);
  }
  const bool down = answer_ == Answer::kOperatorDown;
  context_.relists.SetUnanswered(object_.uid, down);
  if (down) Assess(context_.relists.Quick(object_.ns, context_.timed_out, kRootSlack));
}

bool Follower::Assess(const SharedInspector& source) {
  auto verdict = source ? VerdictBy(*source) : std::nullopt;
  if (!verdict) return false;
  verdict_ = *std::move(verdict);
  source_ = verdict_.culprit || !verdict_.items.empty() ? source : nullptr;
  return true;
}

void Follower::Judge(const SharedInspector& listed, bool may_stall) {
  // An old Pod blocks the rollout only if it has outlasted its controller's chance to replace it.
  if (Assess(listed)) Conclude(may_stall && !verdict_.old_revision);
}

void Follower::Conclude(bool may_stall) {
  if (verdict_.progress.state == State::kDone) {
    state_ = RolloutState::kRolledOut;
    context_.log.Say(fmt::format("{}: {}", name_, verdict_.progress.text), Style::kGreen);
    if (!verdict_.doubt.empty()) context_.log.Warn(fmt::format("{} {}.", name_, verdict_.doubt));
    if (!told_root_.empty())
      context_.told_roots.erase(context_.told_roots.find(std::exchange(told_root_, "")));
  } else if (HasAnotherTry()) {
    return;
  } else if (verdict_.progress.state == State::kFailed) {
    state_ = RolloutState::kFailed;
  } else if (may_stall && !AwaitsRetry() && verdict_.IsStalled() && !AwaitsOther()) {
    state_ = RolloutState::kStalled;
  }
}

bool Follower::HasAnotherTry() const {
  const auto mended_at = std::max(left_alone_at_, need_missed_at_);
  return mended_at && wait::HasAnotherTry(verdict_, *mended_at, Now());
}

void Follower::Recheck(const ReleaseWatches& watches) {
  if (watches.IsGone(object_) || TraitsOf(object_.kind).runs_to_completion) return;
  if (const auto verdict = VerdictBy(*watches.inspector()); verdict && verdict->unsteady) Restart();
}

void Follower::Restart() {
  changed_at_ = Now();
  answer_ = Answer::kNotAsked;
  context_.relists.SetUnanswered(object_.uid, false);
  left_alone_at_.reset();
  state_ = RolloutState::kUnderWay;
  stalled_since_.reset();
  progress_.clear();
  told_.clear();
  told_news_.clear();
  next_line_.reset();
}

void Follower::Step(const ReleaseWatches& watches) {
  const bool found = Assess(watches.inspector());
  const bool gone = watches.IsGone(object_);
  if (found) AskForAnswer(watches.inspector());
  const auto progress = verdict_.progress.state;
  // A Job may be deleted the moment that it finishes. A deleted Pod ends as Failed or Succeeded.
  const auto pod = watches.inspector()->FindPod(object_);
  if (!found || (pod && pod->meta.deleted && pod->IsFinished()) || (gone && progress == State::kUnderWay)) {
    state_ = RolloutState::kDeleted;
    return;
  }

  if (!gone && (progress == State::kFailed || verdict_.IsStalled()) && HasAnotherTry())
    return Tell(IsCustom(object_.kind) ? "" : "; it is unchanged, and gets one more try");
  // The watch of Pods may be behind that of their owner.
  if (progress == State::kFailed && !gone && Assess(context_.relists.Fresh(object_.ns, context_.timed_out)) &&
      verdict_.progress.state == State::kUnderWay)
    Assess(watches.inspector());
  if (progress != State::kUnderWay) return Conclude(false);

  Tell();
  if (!verdict_.IsStalled()) {
    stalled_since_.reset();
    if (!verdict_.items.empty()) LookForRoot();
    return;
  }
  const auto now = context_.log.Elapsed();
  if (!stalled_since_) stalled_since_ = now;
  const auto settle = verdict_.to_be_replaced ? kSettleReplaceable
                      : verdict_.old_revision ? kSettleOldPod
                                              : kSettle;
  // An operator may show its failure for only a moment between two attempts.
  if ((now - *stalled_since_ < settle && !IsResourceFailure(verdict_)) || now < next_confirmation_) return;
  next_confirmation_ = now + kConfirmEvery;
  Confirm();
}

// The watches lack Nodes, and cannot tell a quiet server from a hung one. So a pipeline is failed only on
// fresh answers.
void Follower::Confirm() {
  const auto watched = verdict_;
  if (!Assess(context_.relists.Fresh(object_.ns, context_.timed_out))) return;
  // A relist sees only the latest attempt. If it has the same record, the watches' clock stands.
  if (!verdict_.culprit && IsResourceFailure(watched) && watched.version == verdict_.version) {
    for (const auto& item : verdict_.items) {
      if (item.report.uid != watched.culprit->report.uid) continue;
      verdict_.culprit = watched.culprit;
      verdict_.culprit->report.chain = item.report.chain;
    }
  }
  Conclude(true);
}

void Follower::LookForRoot() {
  const auto now = context_.log.Elapsed();
  if (now < next_root_search_) return;
  next_root_search_ = now + (now - moved_at_);
  if (Assess(context_.relists.Quick(object_.ns, context_.timed_out, kRootSlack)))
    TellRoot(DescribeRoot(verdict_));
}

void Follower::TellRoot(const std::string& root) {
  if (root == told_root_) return;
  auto& told = context_.told_roots;
  const auto before = std::exchange(told_root_, root);
  if (!before.empty()) told.erase(told.find(before));
  if (root.empty() ? !told.contains(before) : !told.contains(root))
    context_.log.Say(root.empty() ? "That root is no longer seen." : root, Style::kYellow);
  if (!root.empty()) told.insert(root);
}

// The Pods were refused for something that has been mended since.
bool Follower::AwaitsRetry() {
  const auto mend =
      verdict_.IsStalled() ? refusals_.Mended(verdict_.culprit->report, context_.timed_out) : std::nullopt;
  if (mend && mend != told_mend_) {
    context_.log.Say(
        fmt::format("{} were refused, but that looks mended. {}. Waiting for the controller's next attempt, "
                    "which can take 17 minutes.",
                    context_.relists.is_narrow() ? "Its Pods" : "The Pods of " + name_, *mend),
        Style::kYellow);
  }
  told_mend_ = mend;
  return mend.has_value();
}

bool Follower::AwaitsOther() {
  const bool lacks = other_is_resource_ && verdict_.LacksConfiguration();
  if (!other_reachable_at_ || !(lacks || verdict_.IsUnexplainedCrashLoop()) ||
      !wait::HasAnotherTry(verdict_, *other_reachable_at_, Now()))
    return false;
  if (std::exchange(told_other_, other_) != other_) {
    context_.log.Say(
        lacks ? fmt::format("{} lacks a Secret or ConfigMap, which {} may yet make.", name_, other_)
              : fmt::format(
                    "{} keeps crashing, but may need {}. It gets one more restart once that has started.",
                    name_, other_),
        Style::kYellow);
  }
  return true;
}

void Follower::Tell(const std::string& remark) {
  const auto now = context_.log.Elapsed();
  if (const auto progress = Describe(verdict_) + remark; std::exchange(progress_, progress) != progress) {
    moved_at_ = now;
    next_root_search_ = now + kFirstRootSearch;
  }
  if (!next_line_) next_line_ = now + kFirstLine;
  const auto news = NewsOf(verdict_) + remark;
  const bool is_due = (!news.empty() && told_news_.insert(news).second) || now >= *next_line_;
  if (!is_due || std::exchange(told_, progress_) == progress_) return;
  context_.log.Say(fmt::format("{}: {}", name_, progress_));
  next_line_ = now + kLineEvery;
}

const inspector::Item* Follower::Holder() const {
  if (IsBad()) return verdict_.culprit ? &*verdict_.culprit : nullptr;
  if (state_ != RolloutState::kUnderWay) return nullptr;
  if (!verdict_.items.empty()) return &verdict_.items.front();
  return verdict_.culprit ? &*verdict_.culprit : nullptr;
}

std::string Follower::Message() const {
  if (state_ == RolloutState::kDeleted) return "it was deleted during the wait";
  if (state_ == RolloutState::kUnderWay) return Describe(verdict_);
  if (state_ != RolloutState::kStalled) return verdict_.progress.text;
  const auto& report = verdict_.culprit->report;
  if (report.kind != "Pod" && report.finding.holder == diagnosis::Holder::kOperator)
    return report.finding.message;
  if (report.finding.cause == diagnosis::Cause::kNotAdmitted) return report.finding.message;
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

}  // namespace podstall::wait
