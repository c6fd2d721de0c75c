#include "rollout/waiter.h"

#include <fmt/core.h>

#include <thread>

#include "base/text.h"
#include "kube/sleep.h"
#include "report/changes.h"
#include "report/formats.h"
#include "rollout/refusal_check.h"
#include "rollout/verdict.h"
#include "state/event_fact.h"
#include "watch/cache.h"

namespace podstall::rollout {
namespace {

using report::Style;
using std::chrono::steady_clock;
using State = Progress::State;

// Looking at the cache sends no request.
constexpr Duration kTick = 500ms;
// A stall must outlast the moment between a change and its controller's answer. For an old Pod that is
// the controller's only chance to replace it, so it gets longer.
constexpr Duration kSettle = 2s;
constexpr Duration kSettleOldPod = 10s;
// The least time between two fresh looks that disagree with the cache.
constexpr Duration kConfirmEvery = 10s;
// How long the diagnosis after a timeout waits for a fresh look.
constexpr Duration kLastLook = 5s;

// The watches do not show roots. When the rollout has stood still for this long, a fresh look is taken, and
// again each time that the standstill has doubled.
constexpr Duration kFirstRootLook = 10s;

// An API server that has just restarted refuses everyone until it has read the roles.
constexpr Duration kRefusalPatience = 1min;

class Waiter {
 public:
  Waiter(kube::Client& client, const WaitOptions& options, std::stop_token timed_out)
      : client_(client), options_(options), name_(options.target.Text()), timed_out_(std::move(timed_out)) {}

  Outcome Run() {
    try {
      client_.CheckCredentials(timed_out_);
      seen_ = Fetch(timed_out_);
    } catch (const snapshot::RequestError&) {
      if (!timed_out_.stop_requested()) throw;
      return TimeOut(std::nullopt, "no answer from the API server");
    }
    RequireTarget();
    latest_ = seen_.snapshot;
    if (const auto outcome = Conclude(Judge(latest_), false)) {
      return *outcome;
    }
    for (const auto& note : seen_.notes) Say("Note: " + note, Style::kYellow);
    return Follow();
  }

 private:
  [[nodiscard]] snapshot::Seen Fetch(const std::stop_token& stop) const {
    return snapshot::Fetch(client_, {options_.ns, "", options_.target}, stop);
  }

  [[nodiscard]] Verdict Judge(model::Snapshot& snapshot) const {
    // These kinds delete evicted Pods, and an earlier Event may be about the revision that is being replaced.
    if (OneOf(options_.target.kind, {"StatefulSet", "DaemonSet"})) {
      const auto waited = std::chrono::duration_cast<Duration>(steady_clock::now() - started_);
      std::erase_if(snapshot.events, [began = Now() - waited](const model::Event& event) {
        return event.reason == state::kEvictedReason && event.Last() < began;
      });
    }
    return Assess(snapshot, options_.ns, options_.target, options_.policy, Now());
  }

  // Takes a fresh look. Returns false if the server fails, or no longer has the target.
  bool Refresh(const std::stop_token& stop) {
    try {
      seen_ = Fetch(stop);
    } catch (const snapshot::RequestError&) {
      return false;
    }
    const auto* target = FindTarget(seen_.snapshot);
    return target != nullptr && target->uid == uid_;
  }

  [[nodiscard]] const model::Meta* FindTarget(const model::Snapshot& snapshot) const {
    if (const auto* workload = FindWorkload(snapshot, options_.ns, options_.target)) return &workload->meta;
    for (const auto& pod : snapshot.pods) {
      if (options_.target.IsPod() && pod.meta.ns == options_.ns && pod.meta.name == options_.target.name)
        return &pod.meta;
    }
    return nullptr;
  }

  void RequireTarget() {
    if (const auto* target = FindTarget(seen_.snapshot)) {
      uid_ = target->uid;
      return;
    }
    if (!seen_.target_refusal.empty()) throw Error(seen_.target_refusal);
    throw Error(fmt::format("{} not found in namespace {}; apply it first, or give its namespace with -n",
                            name_, options_.ns));
  }

  [[nodiscard]] Error Deleted() const { return Error{fmt::format("{} was deleted during the wait", name_)}; }

  void StartWatches(watch::Cache& cache) const {
    using model::Kind;
    const auto& ns = options_.ns;
    cache.Add({model::ParseKind(options_.target.kind).value(), ns, "",
               snapshot::FieldIs("metadata.name", options_.target.name)});
    if (const auto* workload = FindWorkload(seen_.snapshot, options_.ns, options_.target)) {
      cache.Add({Kind::kPod, ns, snapshot::SelectorText(*workload)});
      if (workload->kind == Kind::kDeployment)
        cache.Add({Kind::kReplicaSet, ns, snapshot::SelectorText(*workload)});
    }
    cache.Add({Kind::kEvent, ns});
  }

  // Whether each watch is current, or is one to do without. Sets `outage` to the first failure, if any.
  // Throws Error if the user may not watch the target or Pods.
  static bool AreCurrent(const std::vector<watch::WatchStatus>& statuses, std::string& outage) {
    bool current = true;
    for (const auto& status : statuses) {
      if (status.denied_since && (!status.has_worked || Now() - *status.denied_since > kRefusalPatience)) {
        const auto kind = status.selection.kind;
        if (kind != model::Kind::kEvent && kind != model::Kind::kReplicaSet)
          throw Error(status.failure->message);
        continue;
      }
      current = current && status.sync == state::SyncStatus::kCurrent;
      if (status.failure && outage.empty()) outage = status.failure->message;
    }
    return current;
  }

  Outcome Follow() {
    watch::Cache cache(client_, uid_);
    StartWatches(cache);
    std::string outage;
    for (; !timed_out_.stop_requested(); kube::Sleep(kTick, timed_out_)) {
      auto view = cache.Copy();
      const bool was_out = !std::exchange(outage, "").empty();
      const bool current = AreCurrent(view.statuses, outage);
      if (!outage.empty() && !was_out) Tell("lost sight of the API server, still trying: " + outage);
      if (!current) {
        stalled_since_.reset();
      } else if (const auto outcome = Step(std::move(view))) {
        return *outcome;
      }
    }
    if (!outage.empty()) return TimeOut(std::nullopt, outage);
    if (!Refresh(kube::Deadline(kLastLook).token())) return TimeOut(std::nullopt, told_);
    latest_ = seen_.snapshot;
    const auto verdict = Judge(latest_);
    if (const auto outcome = Conclude(verdict, false)) return *outcome;
    return TimeOut(verdict.items.empty() ? verdict.culprit : verdict.items.front(), Describe(verdict));
  }

  std::optional<Outcome> Step(watch::Cache::Contents view) {
    // Once the target is deleted, another object may take its name.
    const auto replaces_target = [&](const auto& record) {
      return record.meta.name == options_.target.name && record.meta.uid != uid_;
    };
    options_.target.IsPod() ? std::erase_if(view.snapshot.pods, replaces_target)
                            : std::erase_if(view.snapshot.workloads, replaces_target);
    const auto* target = FindTarget(view.snapshot);
    if (target == nullptr || target->uid != uid_) throw Deleted();
    latest_ = std::move(view.snapshot);
    latest_.namespaces = seen_.snapshot.namespaces;
    latest_.server_minor = seen_.snapshot.server_minor;
    const auto verdict = Judge(latest_);
    // A Job may be deleted the moment that it finishes. A deleted Pod ends as Failed or Succeeded.
    const bool killed =
        options_.target.IsPod() && latest_.pods.front().meta.deleted && latest_.pods.front().IsFinished();
    if (killed || (view.kept_is_deleted && verdict.progress.state == State::kUnderWay)) throw Deleted();
    if (verdict.progress.state == State::kDone) return Conclude(verdict, false);
    if (verdict.progress.state == State::kFailed) {
      // The watch of Pods may be behind that of their owner.
      if (const auto outcome = view.kept_is_deleted ? std::nullopt : Confirm()) return outcome;
      return Conclude(verdict, false);
    }

    Tell(Describe(verdict));
    if (!verdict.IsStalled()) {
      stalled_since_.reset();
      if (!verdict.items.empty()) LookForRoot();
      return std::nullopt;
    }
    const auto now = steady_clock::now();
    if (!stalled_since_) stalled_since_ = now;
    if (now - *stalled_since_ < (verdict.old_revision ? kSettleOldPod : kSettle) ||
        now < next_confirmation_) {
      return std::nullopt;
    }
    next_confirmation_ = now + kConfirmEvery;
    return Confirm();
  }

  void LookForRoot() {
    const auto still_for = steady_clock::now() - told_at_;
    if (still_for < next_root_look_) return;
    next_root_look_ = std::chrono::duration_cast<Duration>(2 * still_for);
    // A server that hangs must hold up neither the watches' news nor the timeout.
    std::stop_source give_up;
    const auto stop = [&] { give_up.request_stop(); };
    const kube::Deadline deadline(kLastLook);
    const std::stop_callback on_deadline(deadline.token(), stop);
    const std::stop_callback on_timeout(timed_out_, stop);
    if (!Refresh(give_up.get_token())) return;
    const auto root = DescribeRoot(Judge(seen_.snapshot));
    if (std::exchange(told_root_, root) != root)
      Say(root.empty() ? "That root is no longer seen." : root, Style::kYellow);
  }

  // The cache lacks Nodes, and cannot tell a quiet server from a hung one. So a pipeline is failed
  // only on fresh answers.
  std::optional<Outcome> Confirm() {
    if (!Refresh(timed_out_)) return std::nullopt;
    const auto verdict = Judge(seen_.snapshot);
    return AwaitsRetry(verdict, timed_out_) ? std::nullopt : Conclude(verdict, true);
  }

  // The Pods were refused for something that has been mended since.
  bool AwaitsRetry(const Verdict& verdict, const std::stop_token& stop) {
    const auto mend = verdict.IsStalled() ? refusals_.Mended(verdict.culprit->report, stop) : std::nullopt;
    if (mend && mend != told_mend_) {
      Say(fmt::format(
              "Its Pods were refused, but that looks mended. {}. Waiting for the controller's next attempt, "
              "which can take 17 minutes.",
              *mend),
          Style::kYellow);
    }
    told_mend_ = mend;
    return mend.has_value();
  }

  std::optional<Outcome> Conclude(const Verdict& verdict, bool settled) {
    if (verdict.progress.state == State::kDone) {
      Say(fmt::format("{}: {}", name_, verdict.progress.text), Style::kGreen);
      return Outcome::kRolledOut;
    }
    if (verdict.progress.state == State::kFailed) {
      Say(fmt::format("{} has failed: {}", name_, verdict.progress.text), Style::kRed);
    } else if (settled && verdict.IsStalled()) {
      const auto& report = verdict.culprit->report;
      const auto* who = options_.target.IsPod() ? "it" : verdict.old_revision ? "an old Pod" : "its new Pod";
      const auto what = report.stage == diagnosis::Stage::kEvicted ? "its new Pods keep being evicted"
                        : report.kind != "Pod"                     ? "its new Pods cannot be created"
                        : report.stage == diagnosis::Stage::kCrashing
                            ? fmt::format("{} keeps crashing", who)
                            : fmt::format("{} is held by {}", who, Name(report.finding.cause));
      Say(fmt::format("{} has stalled: {}; {}", name_, what, verdict.progress.text), Style::kRed);
      if (verdict.old_revision) SayBlocked(report);
    } else {
      return std::nullopt;
    }
    if (const auto root = DescribeRoot(verdict); !root.empty()) Say(root, Style::kBold);
    Diagnose(verdict.culprit, settled ? seen_.snapshot : latest_);
    return Outcome::kStalled;
  }

  void SayBlocked(const engine::Report& pod) const {
    if (pod.stage == diagnosis::Stage::kTerminating) {
      return Say(fmt::format("The rollout waits for Pod {} to go.", pod.name));
    }
    Say(
        fmt::format("Pod {} is of an older revision, and a StatefulSet does not roll on while it is unready. "
                    "If the new revision mends it, delete it:",
                    pod.name));
    Say(fmt::format("  kubectl delete pod {} -n {}", ShellQuote(pod.name), ShellQuote(pod.ns)));
  }

  Outcome TimeOut(std::optional<report::Item> waiting_for, const std::string& state) {
    Say(fmt::format("Timed out after {} waiting for {}: {}", FormatDuration(options_.timeout.value()), name_,
                    state),
        Style::kRed);
    Diagnose(std::move(waiting_for), latest_);
    return Outcome::kTimedOut;
  }

  void Diagnose(std::optional<report::Item> item, const model::Snapshot& snapshot) const {
    if (!item) return;
    report::AddLog(*item, client_);
    auto notes = report::AddChanges({&*item, 1}, snapshot, !options_.target.IsPod(), client_, Now());
    notes.insert(notes.begin(), seen_.notes.begin(), seen_.notes.end());
    options_.print("\n" + report::Detail(*item, snapshot.events, Now(), options_.terminal) +
                   report::Notes(notes, options_.terminal));
  }

  void Say(std::string_view line, Style style = Style::kPlain) const {
    const auto elapsed = std::chrono::floor<std::chrono::seconds>(steady_clock::now() - started_);
    options_.print(fmt::format("{:>6}  {}\n", FormatDuration(elapsed), options_.terminal.Paint(line, style)));
  }

  void Tell(const std::string& progress) {
    if (std::exchange(told_, progress) == progress) return;
    Say(fmt::format("{}: {}", name_, progress));
    told_at_ = steady_clock::now();
    next_root_look_ = kFirstRootLook;
  }

  kube::Client& client_;
  const WaitOptions& options_;
  const std::string name_;
  const std::stop_token timed_out_;
  const steady_clock::time_point started_ = steady_clock::now();

  RefusalCheck refusals_{client_};
  std::optional<std::string> told_mend_;
  std::string uid_;
  snapshot::Seen seen_;     // The last fresh look.
  model::Snapshot latest_;  // The last complete view.
  std::string told_, told_root_;
  steady_clock::time_point told_at_;
  Duration next_root_look_ = kFirstRootLook;  // After `told_at_`.
  std::optional<steady_clock::time_point> stalled_since_;
  steady_clock::time_point next_confirmation_;
};

}  // namespace

Outcome Wait(kube::Client& client, const WaitOptions& options) {
  const kube::Deadline deadline(options.timeout);
  return Waiter(client, options, deadline.token()).Run();
}

}  // namespace podstall::rollout
