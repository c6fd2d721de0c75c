#include "wait/waiter.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <list>

#include "base/text.h"
#include "kube/sleep.h"
#include "wait/faults.h"
#include "wait/roster.h"
#include "wait/slowdown.h"
#include "wait/unfollowed.h"

namespace podstall::wait {
namespace {

using report::Style;

// Asking the watches sends no request.
constexpr Duration kTick = 500ms;
// Helm sees a hook fail, and then tidies up.
constexpr Duration kHelmsOwnEnd = 5min;
// How long the server may throttle the first watches.
constexpr Duration kLongestThrottle = 5min;
// A CI job that prints nothing looks hung, and some systems end it.
constexpr Duration kLongestSilence = 1min;
constexpr size_t kMostAwaitedNamed = 3;

std::optional<inspector::Target> OnlyTarget(const Release& release) {
  const bool one = release.named.size() == 1 && release.namespaces.empty() && release.command.empty() &&
                   RollsOut(release.named.front().object.kind);
  return one ? std::optional{inspector::Target::Of(release.named.front().object)} : std::nullopt;
}

engine::Policy ForRollout(engine::Policy policy) {
  policy.rollout_began = Now();
  policy.reads_logs = false;  // Only relists do.
  return policy;
}

// A hook that is a Pod is Ready while it runs, and can still fail.
bool HasFailed(const model::SharedPod& pod) {
  return pod && pod->status.phase == "Failed" && !pod->meta.deleted;
}

class Waiter {
 public:
  Waiter(kube::Client& client, const WaitOptions& options)
      : options_(options),
        cluster_(client),
        context_{client, cluster_, deadline_.token(), ProgressLog(options.console),
                 Relists(cluster_, policy_, OnlyTarget(release_), options.Home())},
        watches_(client, cluster_, policy_),
        roster_(options, context_, watches_) {
    if (options.max_slowdown) slowdown_.emplace(context_, *options.max_slowdown);
  }

  Result Run() && {
    for (const auto& warning : options_.warnings) log_.Warn(warning);
    try {
      context_.client.CheckCredentials(timed_out_);
      release_.command.empty() ? FindWorkloads() : StartCommand();
    } catch (const inspector::RequestError&) {
      if (!timed_out_.stop_requested()) throw;
    }
    result_.outcome = !begun_ ? TimeOut("no answer from the API server") : Follow();
    if (command_) EndCommand();
    return std::move(*this).Finish();
  }

 private:
  [[nodiscard]] std::string Program() const {
    return std::filesystem::path(release_.command.front()).filename().string();
  }
  [[nodiscard]] size_t Count(RolloutState state) const {
    return static_cast<size_t>(std::ranges::count(followers_, state, &Follower::state));
  }
  [[nodiscard]] bool IsDone() const { return !roster_.is_open() && Count(RolloutState::kUnderWay) == 0; }
  [[nodiscard]] bool AnyBad() const { return std::ranges::any_of(followers_, &Follower::IsBad); }

  void FindWorkloads() {
    const auto& relists = context_.relists;
    roster_.ListWorkloads();
    if (slowdown_) {
      for (const auto& follower : followers_) slowdown_->RequireRights(follower.object());
      for (const auto& [ns, listed] : relists.last()) slowdown_->Keep(listed->snapshot());
    }
    begun_ = true;

    for (auto& follower : followers_)
      follower.Judge(relists.last().at(follower.object().ns), /*may_stall=*/false);
    if (AnyBad() || IsDone()) return;

    std::vector<model::ObjectRef> objects;
    std::set<std::string> notes;
    for (const auto& follower : followers_) {
      // One that has rolled out may still crash, but a Job is over.
      if (follower.state() != RolloutState::kUnderWay && TraitsOf(follower.object().kind).runs_to_completion)
        continue;
      objects.push_back(follower.object());
      for (const auto& note : relists.last().at(follower.object().ns)->feed().Notes(/*has_items=*/true)) {
        if (notes.insert(note).second) log_.Say("Note: " + note, Style::kYellow);
      }
    }
    if (objects.size() == 1 && !roster_.is_open())
      return watches_.WatchOnly(objects.front(), *relists.last().at(objects.front().ns));
    watches_.Watch(std::move(objects), {}, /*needs_all=*/false);
    roster_.WatchResources();
  }

  // The command starts only once the watches would show all that it does.
  void StartCommand() {
    std::vector<model::ObjectRef> objects;
    for (const auto& named : release_.named) objects.push_back(named.object);
    watches_.Watch(std::move(objects), release_.namespaces, /*needs_all=*/slowdown_.has_value());
    roster_.WatchResources();
    while (!watches_.Update(context_.relists)) {
      const bool may_pass = watches_.is_throttled() && log_.Elapsed() < kLongestThrottle;
      if (!watches_.outage().empty() && !may_pass) throw Error(watches_.outage());
      if (!kube::Sleep(kTick / 10, timed_out_)) return;
    }
    if (slowdown_) slowdown_->Keep(watches_.inspector()->snapshot());
    auto* tracker = &roster_.Track();
    command_.emplace(release_.command, options_.command_to_stderr,
                     Command::Observer{[tracker](auto processes) { tracker->Observe(processes); },
                                       [this] { signalled_.request_stop(); }});
    begun_ = true;
  }

  void AwaitThoseStarting() {
    std::vector<const Follower*> starting;
    for (const auto& each : followers_) {
      if (each.state() == RolloutState::kUnderWay && each.verdict().IsStarting()) starting.push_back(&each);
    }
    std::stable_partition(starting.begin(), starting.end(),
                          [](const Follower* each) { return IsCustom(each->object().kind); });
    for (auto& follower : followers_) {
      const auto other =
          std::ranges::find_if(starting, [&](const Follower* each) { return each != &follower; });
      if (other != starting.end()) follower.AwaitOther(**other);
    }
  }

  void Step() {
    AwaitThoseStarting();
    const bool commanding = command_ && roster_.is_open();
    if (!roster_.Update(command_ended_ && command_ended_->ok())) return;
    for (auto& follower : followers_) {
      if (commanding && follower.state() == RolloutState::kRolledOut &&
          HasFailed(watches_.inspector()->FindPod(follower.object())))
        follower.Restart();
      if (follower.state() == RolloutState::kRolledOut) follower.Recheck(watches_);
      if (follower.state() != RolloutState::kUnderWay) continue;
      follower.Step(watches_);
      if (follower.state() != RolloutState::kDeleted) continue;
      const auto line = fmt::format("{} was deleted during the wait", follower.name());
      // The command may delete what it has made. Helm's deletion of a hook can show after its end.
      if (!commanding && !(command_ && follower.is_hook())) throw Error(line);
      log_.Say(line);
    }
  }

  void SayStillWaiting(const std::string& outage) const {
    std::vector<std::string> names;
    for (const auto& follower : followers_) {
      if (follower.state() == RolloutState::kUnderWay) names.push_back(follower.name());
    }
    if (const size_t count = names.size(); count > kMostAwaitedNamed) {
      names.resize(kMostAwaitedNamed);
      names.back() += fmt::format(" and {} more", count - kMostAwaitedNamed);
    }
    if (names.empty()) names.push_back(command_ && !command_ended_ ? Program() : "the release");
    log_.Say(fmt::format("Still waiting for {}.", outage.empty() ? Join(names, ", ") : "the API server"));
  }

  WaitOutcome Follow() {
    std::string outage;
    for (bool first = true;; first = false) {
      if (AnyBad()) return Stall();
      if (command_ended_ && !command_ended_->ok()) return CommandFailed();
      if (IsDone()) return Succeed();
      if (!first) kube::Sleep(kTick, timed_out_);
      if (command_) {
        command_ended_ = command_->Poll();
        result_.signal = command_->passed_on();
        // At a terminal, Ctrl-C reaches the command alone.
        if (command_ended_ && command_ended_->signal == SIGINT && result_.signal == 0)
          result_.signal = SIGINT;
        if (result_.signal != 0) return WaitOutcome::kInterrupted;
      }
      if (timed_out_.stop_requested()) return TimeOut(outage);
      if (log_.Silence() >= kLongestSilence) SayStillWaiting(outage);

      context_.relists.Expire();
      const bool synced = watches_.Update(context_.relists);
      if (std::exchange(outage, watches_.outage()).empty() && !outage.empty()) {
        const auto who = context_.relists.is_narrow() ? followers_.front().name() + ": " : "";
        log_.Say(who + "lost sight of the API server, still trying: " + outage);
      }
      if (synced) {
        Step();
      } else {
        for (auto& follower : followers_) follower.OnOutage();
      }
    }
  }

  // Judges those under way by a relist. Returns false if the server gave none.
  bool Relist(bool may_stall) {
    bool answered = true;
    for (auto& follower : followers_) {
      if (follower.state() != RolloutState::kUnderWay) continue;
      const auto listed = answered ? context_.relists.Quick(follower.object().ns) : nullptr;
      answered = listed != nullptr;
      follower.Judge(listed, may_stall);
    }
    return answered;
  }

  bool IsHelmLeftToEnd() { return command_ && !command_->Poll() && command_->MustEndByItself(); }

  // `headline` is asked about each workload that is still under way.
  void Tell(const std::function<std::string(const Follower&)>& headline) {
    std::vector<Fault> faults;
    for (const auto& follower : followers_) {
      const auto* verb = follower.state() == RolloutState::kFailed ? "failed" : "stalled";
      if (follower.IsBad()) {
        faults.push_back(
            {&follower, fmt::format("{} has {}: {}", follower.name(), verb, follower.Message())});
      } else if (follower.state() == RolloutState::kUnderWay) {
        faults.push_back({&follower, headline(follower)});
      }
    }
    TellFaults(faults, IsHelmLeftToEnd(), context_, result_);
  }

  WaitOutcome Stall() {
    Relist(/*may_stall=*/!watches_.statuses().empty());
    Tell([](const Follower&) { return ""; });
    return WaitOutcome::kStalled;
  }

  WaitOutcome CommandFailed() {
    roster_.tracker()->Update(/*ended=*/true);
    for (const auto& unseen : roster_.tracker()->Elsewhere()) log_.Warn(unseen.sentence + ".");
    Relist(/*may_stall=*/true);
    // What the command gave up on may have a cause already, though it has not lasted for its limit.
    Tell([](const Follower& follower) {
      const auto* item = follower.Holder();
      const bool known =
          item != nullptr && (!item->report.finding.tentative || item->report.chain.root() != nullptr);
      return known ? fmt::format("{} is held up: {}", follower.name(), follower.Message()) : "";
    });
    if (AnyBad()) return WaitOutcome::kStalled;
    result_.message.clear();
    return WaitOutcome::kCommandFailed;
  }

  // `outage` is why the server cannot be asked, if that is so.
  WaitOutcome TimeOut(const std::string& outage) {
    context_.relists.Expire();
    const bool answered = outage.empty() && Relist(/*may_stall=*/false);
    if (answered && AnyBad()) return Stall();
    if (answered && IsDone()) return Succeed();
    const auto timed_out = [&](const std::string& what, const std::string& state) {
      return fmt::format("Timed out after {} waiting for {}: {}", FormatDuration(options_.timeout.value()),
                         what, state);
    };
    if (answered && Count(RolloutState::kUnderWay) > 0) {
      Tell([&](const Follower& follower) { return timed_out(follower.name(), follower.Message()); });
      return WaitOutcome::kTimedOut;
    }
    const auto waiting = std::ranges::find(followers_, RolloutState::kUnderWay, &Follower::state);
    if (waiting != followers_.end()) {
      result_.message = timed_out(waiting->name(), outage.empty() ? waiting->Message() : outage);
    } else if (command_ && !command_ended_) {
      result_.message = timed_out(Program(), outage.empty() ? "it is still running" : outage);
    } else {
      result_.message = timed_out(
          context_.relists.is_narrow() ? roster_.NameOf(release_.named.front().object) : "the release",
          outage.empty() ? "no answer from the API server" : outage);
    }
    log_.Say(result_.message, Style::kRed);
    return WaitOutcome::kTimedOut;
  }

  WaitOutcome Succeed() {
    if (slowdown_) result_.message = slowdown_->Run(followers_);
    if (!result_.message.empty()) return WaitOutcome::kSlower;
    roster_.WarnOfSilence();
    RequireAllFollowed(options_, followers_, roster_.tracker(), context_);

    const auto count = Count(RolloutState::kRolledOut);
    result_.message = count == 0 ? "Nothing was followed." : Counted(count, "workload") + " rolled out.";
    if (count > 1) log_.Say(result_.message, Style::kGreen);
    return WaitOutcome::kRolledOut;
  }

  // Helm needs no interrupt to see that a hook has failed.
  void LetHelmEnd() {
    const auto is_failed_hook = [](const Follower& each) {
      return each.is_hook() && each.state() == RolloutState::kFailed;
    };
    if (result_.outcome != WaitOutcome::kStalled || std::ranges::none_of(followers_, is_failed_hook)) return;
    const auto give_up = log_.Elapsed() + kHelmsOwnEnd;
    while (!command_->Poll() && command_->passed_on() == 0 && log_.Elapsed() < give_up &&
           kube::Sleep(kTick, timed_out_)) {
    }
  }

  void EndCommand() {
    if (!result_.diagnoses.empty()) log_.console().print("\n");
    LetHelmEnd();
    if (result_.outcome == WaitOutcome::kInterrupted) {
      result_.message = IsHelmLeftToEnd() ? "Interrupted; Helm was left to end by itself."
                                          : "Interrupted; the rollout goes on.";
      log_.Say(fmt::format("Interrupted; waiting for {} to end.", Program()), Style::kYellow);
    } else if (!command_->Poll() && !command_->MustEndByItself()) {
      log_.Say(fmt::format("Interrupting {}, and waiting for it to end.", Program()), Style::kYellow);
    }
    if (IsHelmLeftToEnd()) {
      log_.Say(
          "Helm is not interrupted, since that could harm the release. Waiting for it to end by itself, "
          "which can take until its --timeout.",
          Style::kYellow);
    }
    result_.command = command_->Interrupt({});
    if (result_.outcome == WaitOutcome::kRolledOut || result_.outcome == WaitOutcome::kSlower) return;

    const auto ending = fmt::format("{} {}", Program(), result_.command->Text());
    if (result_.outcome == WaitOutcome::kCommandFailed) {
      result_.message = "The command has failed: " + ending;
    } else {
      log_.Say(ending);
    }
    // The last line of a pipeline's log is the one that gets read.
    log_.Say(result_.message, Style::kRed);
  }

  Result Finish() && {
    for (const auto& follower : followers_) {
      auto& workload = result_.workloads.emplace_back(
          WorkloadResult{follower.object(), follower.name(), follower.state(), follower.Message()});
      if (const auto* item = follower.Holder(); item != nullptr && item->diagnosed) {
        if (follower.IsBad() || !item->report.finding.tentative)
          workload.cause = Name(item->report.finding.cause);
        workload.subcause = PublicName(item->report.finding.subcause);
        auto shown = *item;
        if (!log_.console().shows_logs) shown.DropUntrusted();
        if (const auto* root = shown.report.chain.root()) workload.root = *root;
      }
      if (slowdown_) slowdown_->AddTo(workload);
    }
    result_.explanation.at = Now();
    result_.took = log_.Elapsed();
    result_.warnings = log_.warnings();
    return std::move(result_);
  }

  const WaitOptions& options_;
  const Release& release_ = options_.release;
  const engine::Policy policy_ = ForRollout(options_.policy);
  std::stop_source signalled_;  // A signal has been passed on to the command.
  const kube::Deadline deadline_{options_.timeout, signalled_.get_token()};
  inspector::LiveCluster cluster_;
  WaitContext context_;
  ProgressLog& log_ = context_.log;
  const std::stop_token& timed_out_ = context_.timed_out;

  bool begun_ = false;
  ReleaseWatches watches_;
  Roster roster_;
  std::list<Follower>& followers_ = roster_.followers();
  std::optional<Command> command_;  // After what its thread uses.
  std::optional<Command::End> command_ended_;
  std::optional<SlowdownCheck> slowdown_;
  Result result_;
};

}  // namespace

Result Wait(kube::Client& client, const WaitOptions& options) { return Waiter(client, options).Run(); }

}  // namespace podstall::wait
