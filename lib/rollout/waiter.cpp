#include "rollout/waiter.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <list>

#include "base/text.h"
#include "kube/sleep.h"
#include "rollout/deeds.h"
#include "rollout/faults.h"
#include "rollout/sight.h"
#include "rollout/slowdown.h"
#include "rollout/touches.h"
#include "rollout/watching.h"

namespace podstall::rollout {
namespace {

using model::Kind;
using report::Style;

// Looking at the cache sends no request.
constexpr Duration kTick = 500ms;
// Helm sees a hook fail, and then tidies up.
constexpr Duration kHelmsOwnEnd = 5min;
// How long the server may throttle the first watches.
constexpr Duration kLongestThrottle = 5min;

std::optional<snapshot::Target> OnlyTarget(const Release& release) {
  const bool one = release.named.size() == 1 && release.namespaces.empty() && release.command.empty();
  return one ? std::optional{TargetOf(release.named.front().object)} : std::nullopt;
}

const model::Meta* FindByName(const model::Snapshot& snapshot, const model::ObjectRef& name) {
  if (const auto* workload = FindWorkload(snapshot, name.ns, TargetOf(name))) return &workload->meta;
  for (const auto& pod : snapshot.pods) {
    if (name.kind == Kind::kPod && pod.meta.ns == name.ns && pod.meta.name == name.name) return &pod.meta;
  }
  return nullptr;
}

// A hook that is a Pod is Ready while it runs, and can still fail.
bool HasFailed(const View& view, const model::ObjectRef& object) {
  const auto* entry = view.Find(object.uid);
  const auto* pod = entry == nullptr ? nullptr : std::get_if<model::Pod>(entry->object.get());
  return pod != nullptr && pod->status.phase == "Failed" && !pod->meta.deleted;
}

class Waiter {
 public:
  Waiter(kube::Client& client, const WaitOptions& options, std::stop_source give_up)
      : options_(options),
        release_(options.release),
        give_up_(std::move(give_up)),
        shared_{client, options.policy, give_up_.get_token(), Narrator(options.console),
                Looks(client, OnlyTarget(release_))} {
    if (options.max_slowdown) slowdown_.emplace(shared_, *options.max_slowdown);
  }

  Result Run() && {
    for (const auto& warning : options_.warnings) narrator_.Warn(warning);
    try {
      shared_.client.CheckCredentials(timed_out_);
      release_.command.empty() ? FindWorkloads() : StartCommand();
    } catch (const snapshot::RequestError&) {
      if (!timed_out_.stop_requested()) throw;
    }
    result_.outcome = !begun_ ? TimeOut("no answer from the API server") : Follow();
    if (command_) EndCommand();
    return std::move(*this).Finish();
  }

 private:
  [[nodiscard]] std::string NameOf(const model::ObjectRef& object) const {
    return TargetOf(object).Text() + (object.ns == options_.ns ? "" : " in namespace " + object.ns);
  }
  [[nodiscard]] std::string Program() const {
    return std::filesystem::path(release_.command.front()).filename().string();
  }
  [[nodiscard]] size_t Count(Standing standing) const {
    return static_cast<size_t>(std::ranges::count(followers_, standing, &Follower::standing));
  }
  [[nodiscard]] bool AnyBad() const { return std::ranges::any_of(followers_, &Follower::IsBad); }

  [[nodiscard]] Follower* FollowerOf(const std::string& uid) {
    const auto found =
        std::ranges::find_if(followers_, [&](const Follower& each) { return each.object().uid == uid; });
    return found == followers_.end() ? nullptr : &*found;
  }

  Follower& Add(const model::ObjectRef& object, const model::Snapshot& before) {
    if (slowdown_) slowdown_->Keep(object, before);
    return followers_.emplace_back(shared_, object, NameOf(object));
  }

  void OnAbsent(const Named& named) {
    const auto& object = named.object;
    if (named.may_be_absent) {
      return narrator_.Warn(
          fmt::format("{} was not followed: it is a Helm hook, and is not there.", NameOf(object)));
    }
    throw Error(fmt::format("{} not found in namespace {}; apply it first, or give its namespace with -n",
                            TargetOf(object).Text(), object.ns));
  }

  [[nodiscard]] std::vector<model::ObjectRef> Search() {
    snapshot::Lister lister(shared_.client, timed_out_);
    for (const auto& ns : release_.namespaces) {
      for (const Kind kind : RollingKinds()) {
        if (!lister.List({kind, ns})) throw Error(lister.first_refusal());
      }
    }
    std::vector<model::ObjectRef> found;
    for (const auto& object : TakeRollingObjects(std::move(lister.snapshot()))) {
      const auto& meta = MetaOf(object);
      if (IsDeployed(object) && !meta.deleted && !IsTestHook(meta) && Matches(release_.selector, object))
        found.push_back(RefOf(object));
    }
    return found;
  }

  const snapshot::Seen& FirstLook(const std::string& ns) {
    const auto* seen = shared_.looks.Last(ns);
    return seen != nullptr ? *seen : shared_.looks.Take(ns, timed_out_);
  }

  // Without a command, the workloads are known from the start.
  void FindWorkloads() {
    for (const auto& named : release_.named) {
      auto object = named.object;
      const auto& seen = FirstLook(object.ns);
      const auto* meta = FindByName(seen.snapshot, object);
      if (meta == nullptr) {
        if (!seen.target_refusal.empty()) throw Error(seen.target_refusal);
        snapshot::Lister lister(shared_.client, timed_out_);
        if (!shared_.looks.is_narrow() && !lister.List({object.kind, object.ns}))
          throw Error(lister.first_refusal());
        OnAbsent(named);
        continue;
      }
      object.uid = meta->uid;
      if (FollowerOf(object.uid) == nullptr) Add(object, seen.snapshot);
    }
    for (const auto& object : Search()) Add(object, FirstLook(object.ns).snapshot);
    for (const auto& follower : followers_) {
      if (slowdown_) slowdown_->RequireRights(follower.object());
    }
    begun_ = true;
    for (auto& follower : followers_) follower.Judge(FirstLook(follower.object().ns), /*may_stall=*/false);
    if (AnyBad() || Count(Standing::kUnderWay) == 0) return;

    std::vector<model::ObjectRef> objects;
    std::set<std::string> notes;
    for (const auto& follower : followers_) {
      // One that has rolled out may still crash, but a Job is over.
      if (follower.standing() != Standing::kUnderWay && TraitsOf(follower.object().kind).runs_to_completion)
        continue;
      objects.push_back(follower.object());
      for (const auto& note : FirstLook(follower.object().ns).notes) {
        if (notes.insert(note).second) narrator_.Say("Note: " + note, Style::kYellow);
      }
    }
    if (objects.size() == 1) {
      watching_.emplace(shared_.client, objects.front(), FirstLook(objects.front().ns).snapshot);
    } else {
      watching_.emplace(shared_.client, std::move(objects), std::vector<std::string>{}, /*needs_all=*/false);
    }
  }

  // The command starts only once the watches would show all that it does.
  void StartCommand() {
    std::vector<model::ObjectRef> objects;
    for (const auto& named : release_.named) objects.push_back(named.object);
    watching_.emplace(shared_.client, std::move(objects), release_.namespaces,
                      /*needs_all=*/slowdown_.has_value());
    for (; !timed_out_.stop_requested(); kube::Sleep(kTick / 10, timed_out_)) {
      if (auto view = watching_->Current()) {
        touches_.emplace(shared_.client, release_.selector, *std::move(view));
        deeds_.emplace(shared_.client, release_, timed_out_);
        command_.emplace(release_.command, options_.command_to_stderr,
                         Command::Observer{[this](auto processes) { deeds_->Observe(processes); },
                                           [this] { give_up_.request_stop(); }});
        begun_ = true;
        return;
      }
      const bool may_pass = watching_->is_throttled() && narrator_.Elapsed() < kLongestThrottle;
      if (!watching_->outage().empty() && !may_pass) throw Error(watching_->outage());
    }
  }

  Follower& AddDuringCommand(const model::ObjectRef& object) {
    // For the limits that the namespace sets.
    if (shared_.looks.Last(object.ns) == nullptr) shared_.looks.Quick(object.ns, timed_out_);
    return Add(object, touches_->Before(object));
  }

  void AddTouched(const View& view) {
    for (const auto& object : touches_->Take(view, timed_out_)) {
      const bool named = std::ranges::any_of(
          release_.named, [&](const Named& each) { return SameName(each.object, object); });
      const auto claim = deeds_->Claims(*view.Find(object.uid)->object);
      if (named || claim == Deeds::Claim::kYes) unclaimed_.erase(object.uid);
      if (auto* follower = FollowerOf(object.uid)) {
        follower->Restart();
      } else if (named || claim != Deeds::Claim::kNo) {
        if (!named && claim == Deeds::Claim::kUnlessHelm) unclaimed_.insert(object.uid);
        AddDuringCommand(object);
      }
    }
    if (!deeds_->runs_helm()) return;
    std::erase_if(followers_, [&](const Follower& follower) {
      if (unclaimed_.erase(follower.object().uid) == 0) return false;
      narrator_.Say(fmt::format("{} was not changed by Helm, and is no longer followed.", follower.name()));
      return true;
    });
  }

  // The release has not rolled out while an unchanged part of it is stalled.
  void AddUnchanged(const View& view) {
    for (const auto& object : deeds_->Deployed(view)) {
      if (FollowerOf(object.uid) == nullptr) AddDuringCommand(object).LeaveAlone();
    }
    // Helm changes nothing until its first hooks have ended, and a hook may mend something too.
    const auto is_running_hook = [](const Follower& each) {
      return each.is_hook() && each.standing() == Standing::kUnderWay;
    };
    if (std::ranges::none_of(followers_, is_running_hook)) return;
    for (auto& follower : followers_) {
      if (follower.is_left_alone()) follower.LeaveAlone();
    }
  }

  // What the user has named counts even if the command has left it alone.
  void AddNamed(const View& view) {
    for (const auto& named : release_.named) {
      const auto is_it = [&](const Follower& follower) {
        return SameName(follower.object(), named.object) && follower.standing() != Standing::kDeleted;
      };
      if (const auto* entry = view.FindLive(named.object)) {
        const auto object = RefOf(*entry->object);
        if (FollowerOf(object.uid) == nullptr) AddDuringCommand(object).LeaveAlone();
      } else if (std::ranges::none_of(followers_, is_it)) {
        OnAbsent(named);
      }
    }
  }

  void Step(const View& view) {
    const bool commanding = touches_.has_value();
    if (commanding) {
      const bool last = command_ended_ && command_ended_->ok() && touches_->HasCaughtUp(view, timed_out_);
      deeds_->Update(last);
      AddTouched(view);
      AddUnchanged(view);
      if (last) {
        AddNamed(view);
        touches_.reset();
      }
    }
    for (auto& follower : followers_) {
      if (commanding && follower.standing() == Standing::kRolledOut && HasFailed(view, follower.object()))
        follower.Restart();
      if (follower.standing() == Standing::kRolledOut) follower.Recheck(view);
      if (follower.standing() != Standing::kUnderWay) continue;
      follower.Step(view);
      if (follower.standing() != Standing::kDeleted) continue;
      const auto line = fmt::format("{} was deleted during the wait", follower.name());
      // The command may delete what it has made. Helm's deletion of a hook can show after its end.
      if (!commanding && !(command_ && follower.is_hook())) throw Error(line);
      narrator_.Say(line);
    }
  }

  Outcome Follow() {
    std::string outage;
    for (bool first = true;; first = false) {
      if (AnyBad()) return Stall();
      if (command_ended_ && !command_ended_->ok()) return CommandFailed();
      if (!touches_ && Count(Standing::kUnderWay) == 0) return Succeed();
      if (!first) kube::Sleep(kTick, timed_out_);
      if (command_) {
        command_ended_ = command_->Poll();
        result_.signal = command_->passed_on();
        // At a terminal, Ctrl-C reaches the command alone.
        if (command_ended_ && command_ended_->signal == SIGINT && result_.signal == 0)
          result_.signal = SIGINT;
        if (result_.signal != 0) return Outcome::kInterrupted;
      }
      if (timed_out_.stop_requested()) return TimeOut(outage);

      shared_.looks.Expire();
      const auto view = watching_->Current();
      if (std::exchange(outage, watching_->outage()).empty() && !outage.empty()) {
        const auto who = shared_.looks.is_narrow() ? followers_.front().name() + ": " : "";
        narrator_.Say(who + "lost sight of the API server, still trying: " + outage);
      }
      if (view) {
        Step(*view);
      } else {
        for (auto& follower : followers_) follower.LoseSight();
      }
    }
  }

  // Judges those under way by a fresh look. Returns false if the server gave none.
  bool LookAgain(bool may_stall) {
    bool answered = true;
    for (auto& follower : followers_) {
      if (follower.standing() != Standing::kUnderWay) continue;
      const auto* seen = answered ? shared_.looks.Quick(follower.object().ns) : nullptr;
      answered = seen != nullptr;
      if (answered) follower.Judge(*seen, may_stall);
    }
    return answered;
  }

  // `headline` is asked about each workload that is still under way.
  void Tell(const std::function<std::string(const Follower&)>& headline) {
    std::vector<Trouble> troubles;
    for (const auto& follower : followers_) {
      const auto* verb = follower.standing() == Standing::kFailed ? "failed" : "stalled";
      if (follower.IsBad()) {
        troubles.push_back(
            {&follower, fmt::format("{} has {}: {}", follower.name(), verb, follower.Message())});
      } else if (follower.standing() == Standing::kUnderWay) {
        troubles.push_back({&follower, headline(follower)});
      }
    }
    TellFaults(GroupFaults(troubles), shared_, result_);
  }

  Outcome Stall() {
    LookAgain(/*may_stall=*/watching_.has_value());
    Tell([](const Follower&) { return ""; });
    return Outcome::kStalled;
  }

  Outcome CommandFailed() {
    deeds_->Update(/*last=*/true);
    for (const auto& unseen : deeds_->Elsewhere()) narrator_.Warn(unseen.sentence + ".");
    LookAgain(/*may_stall=*/true);
    // What the command gave up on may have a cause already, though it has not lasted for its limit.
    Tell([](const Follower& follower) {
      const auto* item = follower.Holder();
      const bool known =
          item != nullptr && (!item->report.finding.tentative || item->report.chain.root() != nullptr);
      return known ? fmt::format("{} is held up: {}", follower.name(), follower.Message()) : "";
    });
    if (AnyBad()) return Outcome::kStalled;
    result_.message.clear();
    return Outcome::kCommandFailed;
  }

  // `outage` is why the server cannot be asked, if that is so.
  Outcome TimeOut(const std::string& outage) {
    shared_.looks.Expire();
    const bool answered = outage.empty() && LookAgain(/*may_stall=*/false);
    if (answered && AnyBad()) return Stall();
    if (answered && !touches_ && Count(Standing::kUnderWay) == 0) return Succeed();
    const auto timed_out = [&](const std::string& what, const std::string& state) {
      return fmt::format("Timed out after {} waiting for {}: {}", FormatDuration(options_.timeout.value()),
                         what, state);
    };
    if (answered && Count(Standing::kUnderWay) > 0) {
      Tell([&](const Follower& follower) { return timed_out(follower.name(), follower.Message()); });
      return Outcome::kTimedOut;
    }
    const auto waiting = std::ranges::find(followers_, Standing::kUnderWay, &Follower::standing);
    if (waiting != followers_.end()) {
      result_.message = timed_out(waiting->name(), outage.empty() ? waiting->Message() : outage);
    } else if (command_ && !command_ended_) {
      result_.message = timed_out(Program(), outage.empty() ? "it is still running" : outage);
    } else {
      result_.message =
          timed_out(shared_.looks.is_narrow() ? NameOf(release_.named.front().object) : "the release",
                    outage.empty() ? "no answer from the API server" : outage);
    }
    narrator_.Say(result_.message, Style::kRed);
    return Outcome::kTimedOut;
  }

  Outcome Succeed() {
    if (slowdown_) result_.message = slowdown_->Run(followers_);
    if (!result_.message.empty()) return Outcome::kSlower;
    RequireSight(options_, followers_, deeds_ ? &*deeds_ : nullptr, shared_);

    const auto count = Count(Standing::kRolledOut);
    result_.message =
        count == 0 ? "Nothing was followed." : report::Counted(count, "workload") + " rolled out.";
    if (count > 1) narrator_.Say(result_.message, Style::kGreen);
    return Outcome::kRolledOut;
  }

  // Helm needs no interrupt to see that a hook has failed.
  void LetHelmEnd() {
    const auto is_failed_hook = [](const Follower& each) {
      return each.is_hook() && each.standing() == Standing::kFailed;
    };
    if (result_.outcome != Outcome::kStalled || std::ranges::none_of(followers_, is_failed_hook)) return;
    const auto give_up = narrator_.Elapsed() + kHelmsOwnEnd;
    while (!command_->Poll() && command_->passed_on() == 0 && narrator_.Elapsed() < give_up &&
           kube::Sleep(kTick, timed_out_)) {
    }
  }

  void EndCommand() {
    if (!result_.diagnoses.empty()) narrator_.console().print("\n");
    LetHelmEnd();
    if (result_.outcome == Outcome::kInterrupted) {
      result_.message = "Interrupted; the rollout goes on.";
      narrator_.Say(fmt::format("Interrupted; waiting for {} to end.", Program()), Style::kYellow);
    } else if (!command_->Poll() && !command_->MustEndByItself()) {
      narrator_.Say(fmt::format("Interrupting {}, and waiting for it to end.", Program()), Style::kYellow);
    }
    if (!command_->Poll() && command_->MustEndByItself()) {
      narrator_.Say(
          "Helm is not interrupted, since that could harm the release. Waiting for it to end by itself, "
          "which can take until its --timeout.",
          Style::kYellow);
    }
    result_.command = command_->Interrupt({});
    if (result_.outcome == Outcome::kRolledOut || result_.outcome == Outcome::kSlower) return;

    const auto ending = fmt::format("{} {}", Program(), result_.command->Text());
    if (result_.outcome == Outcome::kCommandFailed) {
      result_.message = "The command has failed: " + ending;
    } else {
      narrator_.Say(ending);
    }
    // The last line of a pipeline's log is the one that gets read.
    narrator_.Say(result_.message, Style::kRed);
  }

  Result Finish() && {
    for (const auto& follower : followers_) {
      auto& workload = result_.workloads.emplace_back(
          WorkloadResult{follower.object(), follower.name(), follower.standing(), follower.Message()});
      if (const auto* item = follower.Holder(); item != nullptr && item->diagnosed) {
        if (follower.IsBad() || !item->report.finding.tentative)
          workload.cause = Name(item->report.finding.cause);
        if (const auto* root = item->report.chain.root()) workload.root = *root;
      }
      if (slowdown_) slowdown_->AddTo(workload);
    }
    result_.at = Now();
    result_.took = narrator_.Elapsed();
    result_.warnings = narrator_.warnings();
    return std::move(result_);
  }

  const WaitOptions& options_;
  const Release& release_;
  std::stop_source give_up_;  // At the timeout, or at a signal for the command.
  Shared shared_;
  Narrator& narrator_ = shared_.narrator;
  const std::stop_token& timed_out_ = shared_.timed_out;

  bool begun_ = false;
  std::list<Follower> followers_;
  std::set<std::string> unclaimed_;  // The UIDs of those that are followed only while no Helm has been seen.
  std::optional<Watching> watching_;
  std::optional<Touches> touches_;  // Until the watches show all that the command has done.
  std::optional<Deeds> deeds_;
  std::optional<Command> command_;  // After what its thread uses.
  std::optional<Command::End> command_ended_;
  std::optional<SlowdownCheck> slowdown_;
  Result result_;
};

}  // namespace

Result Wait(kube::Client& client, const WaitOptions& options) {
  std::stop_source give_up;
  const kube::Deadline deadline(options.timeout);
  const std::stop_callback on_deadline(deadline.token(), [&] { give_up.request_stop(); });
  return Waiter(client, options, give_up).Run();
}

}  // namespace podstall::rollout
