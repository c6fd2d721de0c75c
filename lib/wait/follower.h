#pragma once

#include <set>

#include "roots/reprieve.h"
#include "wait/answers.h"
#include "wait/progress_log.h"
#include "wait/refusal_check.h"
#include "wait/release_watches.h"
#include "wait/relists.h"
#include "wait/result.h"
#include "wait/verdict.h"

namespace podstall::wait {

// What the followers of one wait share.
struct WaitContext {
  kube::Client& client;
  inspector::Cluster& cluster;
  std::stop_token timed_out;
  ProgressLog log;
  Relists relists;
  std::multiset<std::string> told_roots;  // A line for each follower that last saw it.
  Answers answers{cluster};
};

// Follows the rollout of one workload, and tells its progress.
class Follower {
 public:
  // `object` has its UID. `name` is what the user reads. `silent` says that its kind gets no status.
  Follower(WaitContext& context, model::ObjectRef object, std::string name, bool silent)
      : context_(context),
        object_(std::move(object)),
        name_(std::move(name)),
        silent_(silent),
        refusals_(context.client) {}

  // Judges by a relist. Unless `may_stall`, only an end that the workload itself reports counts.
  void Judge(const SharedInspector& listed, bool may_stall);
  // Judges by the watches, and confirms bad news with a relist.
  void Step(const ReleaseWatches& watches);
  // The watches have missed something, so a stall has to last anew.
  void OnOutage() { stalled_since_.reset(); }
  // For one that has rolled out: goes on following it if a Pod has crashed or been evicted since.
  void Recheck(const ReleaseWatches& watches);
  // It has to be followed again.
  void Restart();
  // The command has changed its spec.
  void OnChange() {
    change_ = Change::kMade;
    Restart();
  }
  // The command has yet to make something that it needs, so no stall counts for now.
  void AwaitNeed() { need_missed_at_ = Now(); }
  // The command has not changed the workload, but may just have mended what it needs, such as a ConfigMap. So
  // its Pods get another try before a stall counts.
  void LeaveAlone() {
    left_alone_at_ = Now();
    change_ = Change::kNone;
  }
  // Another workload is still starting. This one may need it by a name that podstall cannot see, as in a
  // Secret, so a crash loop without a root gets another try afterwards.
  void AwaitOther(const Follower& other) {
    other_ = other.name();
    other_is_resource_ = IsCustom(other.object().kind);
    other_reachable_at_ = Now() + roots::kDnsCacheLag;
  }

  [[nodiscard]] const model::ObjectRef& object() const { return object_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] RolloutState state() const { return state_; }
  [[nodiscard]] bool IsBad() const {
    return state_ == RolloutState::kStalled || state_ == RolloutState::kFailed;
  }
  [[nodiscard]] bool is_left_alone() const { return left_alone_at_.has_value(); }
  [[nodiscard]] bool is_hook() const { return verdict_.is_hook; }

  // The last verdict, and the inspector that it came from.
  [[nodiscard]] const Verdict& verdict() const { return verdict_; }
  [[nodiscard]] const inspector::Inspector& source() const { return *source_; }
  // What holds it up or has made it fail, or null.
  [[nodiscard]] const inspector::Item* Holder() const;
  // Where it stands, as a phrase that follows its name.
  [[nodiscard]] std::string Message() const;

 private:
  [[nodiscard]] std::optional<Verdict> VerdictBy(const inspector::Inspector& source) const;
  // Returns false if there is no inspector, or it lacks the workload.
  bool Assess(const SharedInspector& source);
  [[nodiscard]] bool HasTimeToAnswer() const;
  // Finds out whether an unstamped status is about the newest spec, and judges by that.
  void AskForAnswer(const SharedInspector& watched);
  void Confirm();
  [[nodiscard]] bool HasAnotherTry() const;
  void Conclude(bool may_stall);
  bool AwaitsRetry();
  bool AwaitsOther();
  void LookForRoot();
  void TellRoot(const std::string& root);
  // Says news at once, and other changes now and then.
  void Tell(const std::string& remark = "");

  WaitContext& context_;
  const model::ObjectRef object_;
  const std::string name_;
  const bool silent_;
  RolloutState state_ = RolloutState::kUnderWay;
  SharedInspector source_;  // Null while the verdict has no items, since it may hold a whole namespace.
  Verdict verdict_;

  RefusalCheck refusals_;
  std::optional<std::string> told_mend_;
  std::string progress_, told_, told_root_;
  std::set<std::string> told_news_;
  Duration moved_at_{}, next_root_search_{}, next_confirmation_{}, next_question_{};  // Since the wait began.
  std::optional<Duration> next_line_;
  std::optional<Duration> stalled_since_;
  WallTime changed_at_ = Now();  // Or earlier.
  Change change_ = Change::kUnknown;
  Answer answer_ = Answer::kNotAsked;
  MaybeTime left_alone_at_, other_reachable_at_, need_missed_at_;
  std::string other_, told_other_;
  bool other_is_resource_ = false;
};

}  // namespace podstall::wait
