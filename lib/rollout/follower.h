#pragma once

#include <set>

#include "rollout/looks.h"
#include "rollout/narrator.h"
#include "rollout/refusal_check.h"
#include "rollout/result.h"
#include "rollout/verdict.h"
#include "rollout/view.h"

namespace podstall::rollout {

// What the followers of one wait share.
struct Shared {
  kube::Client& client;
  const engine::Policy& policy;
  std::stop_token timed_out;
  Narrator narrator;
  Looks looks;
  std::multiset<std::string> told_roots;  // A line for each follower that last saw it.
};

// Follows the rollout of one workload, and tells its progress.
class Follower {
 public:
  // `object` has its UID. `name` is what the user reads.
  Follower(Shared& shared, model::ObjectRef object, std::string name)
      : shared_(shared), object_(std::move(object)), name_(std::move(name)), refusals_(shared.client) {}

  // Judges by a fresh look. Unless `may_stall`, only an end that the workload itself reports counts.
  void Judge(const snapshot::Seen& seen, bool may_stall);
  // Judges by the watches, and confirms bad news with a fresh look.
  void Step(const View& view);
  // The watches have missed something, so a stall has to last anew.
  void LoseSight() { stalled_since_.reset(); }
  // For one that has rolled out: goes on following it if a Pod has crashed or been evicted since.
  void Recheck(const View& view);
  // The workload has changed again.
  void Restart();
  // The command has not changed the workload, but may just have mended what it needs, such as a ConfigMap. So
  // its Pods get another try before a stall counts.
  void LeaveAlone() { left_alone_at_ = Now(); }

  [[nodiscard]] const model::ObjectRef& object() const { return object_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Standing standing() const { return standing_; }
  [[nodiscard]] bool IsBad() const {
    return standing_ == Standing::kStalled || standing_ == Standing::kFailed;
  }
  [[nodiscard]] bool is_left_alone() const { return left_alone_at_.has_value(); }
  [[nodiscard]] bool is_hook() const { return is_hook_; }

  // The last verdict, and the snapshot that it points into.
  [[nodiscard]] const Verdict& verdict() const { return verdict_; }
  [[nodiscard]] const std::shared_ptr<const model::Snapshot>& snapshot() const { return snapshot_; }
  // What holds it up or has made it fail, or null.
  [[nodiscard]] const report::Item* Holder() const;
  // Where it stands, as a phrase that follows its name.
  [[nodiscard]] std::string Message() const;

 private:
  [[nodiscard]] const model::Meta* FindIn(const model::Snapshot& snapshot) const;
  [[nodiscard]] Verdict VerdictOn(model::Snapshot& snapshot) const;
  void Assess(model::Snapshot snapshot);
  [[nodiscard]] bool HasAnotherTry() const;
  // Returns false if there is no look, or the workload is not in it.
  bool AssessLook(const snapshot::Seen* seen);
  void Conclude(bool may_stall);
  bool AwaitsRetry();
  void LookForRoot();
  void TellRoot(const std::string& root);
  void Tell(const std::string& progress);

  Shared& shared_;
  const model::ObjectRef object_;
  const std::string name_;
  Standing standing_ = Standing::kUnderWay;
  bool is_hook_ = false;
  std::shared_ptr<const model::Snapshot> snapshot_;
  Verdict verdict_;

  RefusalCheck refusals_;
  std::optional<std::string> told_mend_;
  std::string told_, told_root_;
  Duration told_at_{}, next_root_look_{}, next_confirmation_{};  // Since the wait began.
  std::optional<Duration> stalled_since_;
  MaybeTime left_alone_at_;
};

}  // namespace podstall::rollout
