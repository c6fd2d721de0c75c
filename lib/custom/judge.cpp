#include "custom/judge.h"

#include <absl/strings/ascii.h>

#include "base/harmless.h"
#include "base/text.h"
#include "custom/conventions.h"
#include "custom/resource.h"

namespace podstall::custom {
namespace {

using model::CustomCondition;
using model::CustomResource;

// What one condition or field shows. The first of these that any shows decides.
enum class Clue : uint8_t {
  kPaused,
  kFault,
  kFaultyPhase,
  kLikelyFault,  // It is not well and does not say that this will pass. It counts unless work is going on.
  kDone,
  kReady,
  kStopped,
  kUnready,
  kBusy,
  kAvailable,
  kPartUnready,
  kWell,
  kFaintFault,  // It may be past, or about a part that nobody needs.
  kNone,
};

State StateOf(Clue clue) {
  if (clue == Clue::kPaused || clue == Clue::kStopped) return State::kPaused;
  if (clue <= Clue::kLikelyFault || clue == Clue::kFaintFault) return State::kFailing;
  if (clue == Clue::kDone) return State::kDone;
  return clue == Clue::kUnready || clue == Clue::kBusy || clue == Clue::kPartUnready ? State::kProgressing
                                                                                     : State::kHealthy;
}

bool IsWell(State state) { return state >= State::kHealthy && state <= State::kPaused; }

const std::string& Plain(const Untrusted& text) { return text.For(Audience::kRules); }
std::string_view LastKey(std::string_view path) { return path.substr(path.rfind('.') + 1); }

// `text` if it can be published: one word, or a few that are joined by dots or underscores.
std::string IfPlain(std::string_view text) {
  constexpr size_t kLongest = 64;
  const auto fits = [](char c) { return absl::ascii_isalpha(c) || c == '.' || c == '_'; };
  const bool plain =
      text.size() <= kLongest && std::ranges::all_of(text, fits) && std::ranges::all_of(RunsOf(text), IsWord);
  return std::string(plain ? text : "");
}

std::string Joined(const std::string& first, const char* between, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + between + second;
}

// Of a condition that is False where True would be well.
Clue ClueOfFalse(const CustomCondition& condition, const std::string& type, const std::string& reason) {
  const auto& message = Plain(condition.message);
  const bool gate = Has(Says::kGate, type);
  const bool goal = gate || Has(Says::kGoal, type);
  const auto unready = type == "ready" && !condition.nested ? Clue::kUnready
                       : goal                               ? Clue::kPartUnready
                                                            : Clue::kNone;
  if (Has(Says::kPause, reason) && goal && !condition.nested) return Clue::kPaused;
  if (Has(Says::kOff, reason)) return Clue::kNone;
  if (condition.minor || reason.starts_with("wait")) return unready;
  if (Has(Says::kFault, reason) || (gate && Has(Says::kFaultFirst, message))) return Clue::kFault;
  if (!goal || Has(Says::kWork, reason)) return unready;
  if (Has(Says::kFaultInProse, message) && !absl::AsciiStrToLower(message).starts_with("wait"))
    return Clue::kLikelyFault;
  if (!gate || Has(Says::kNotYet, reason) || Has(Says::kWaitInProse, message)) return unready;
  return reason.empty() && type == "ready" ? unready : Clue::kLikelyFault;
}

Clue ClueOf(const CustomCondition& condition) {
  const auto type = WordsOf(Plain(condition.type));
  const auto reason = WordsOf(Plain(condition.reason));
  const auto& status = Plain(condition.status);
  const bool holds = status == "True" || status.empty();
  if (type == "not ready" || Has(Says::kFault, type)) {
    if (!holds || condition.minor || OneOf(reason, {"as expected", "minimum replicas available"}))
      return Clue::kNone;
    if (Has(Says::kFault, reason)) return Clue::kFault;
    const auto& message = Plain(condition.message);
    if (Has(Says::kWork, reason) || (Contains(message, "not yet") && !Has(Says::kFaultInProse, message)))
      return Clue::kUnready;
    return type == "not ready" ? Clue::kLikelyFault : Clue::kFault;
  }
  if (status == "False") return ClueOfFalse(condition, type, reason);
  if (condition.nested) return holds && Has(Says::kHealth, type) ? Clue::kWell : Clue::kNone;
  if (!holds)
    return type == "ready" ? Clue::kUnready : Has(Says::kGate, type) ? Clue::kPartUnready : Clue::kNone;
  if (Has(Says::kPause, type)) return Clue::kPaused;
  if (Has(Says::kEnd, type)) return Has(Says::kFault, reason) ? Clue::kFault : Clue::kDone;
  if (type == "ready") return Clue::kReady;
  if (OneOf(type, {"available", "healthy"})) return Clue::kAvailable;
  // A Deployment's kin stay Progressing when they have finished.
  if (Has(Says::kWork, type.substr(type.rfind(' ') + 1)) || type.starts_with("rolling"))
    return Has(Says::kGoal, reason) ? Clue::kNone : Clue::kBusy;
  if (Has(type.starts_with("partially") ? Says::kFaultInProse : Says::kFaultFirst, Plain(condition.message)))
    return Clue::kLikelyFault;
  return Has(Says::kHealth, type) || Has(Says::kGoal, type) ? Clue::kWell : Clue::kNone;
}

Clue ClueOfPhase(std::string_view path, const std::string& words) {
  if (OneOf(words, {"missing", "rolled back", "warning"})) return Clue::kLikelyFault;
  if (Has(Says::kFault, words) && !words.starts_with("wait")) return Clue::kFaultyPhase;
  if (Has(Says::kWork, words) || OneOf(words, {"not ready", "unready"})) return Clue::kBusy;
  const bool main = OneOf(path, {"status", "status.phase", "status.state", "status.status"});
  if (Has(Says::kOutage, words))
    return main || Contains(path, ".health") ? Clue::kLikelyFault : Clue::kFaintFault;
  if (Has(Says::kPause, words)) return main ? Clue::kPaused : Clue::kStopped;
  if (main && OneOf(words, {"ready", "available", "healthy"})) return Clue::kAvailable;
  if (main && Has(Says::kEnd, words)) return Clue::kDone;
  return Has(Says::kHealth, words) ? Clue::kWell : Clue::kNone;
}

Clue ClueOf(std::string_view path, const std::string& value) {
  if (path == "spec.replicas" && value == "0") return Clue::kStopped;
  if (!path.starts_with("status")) return Clue::kNone;
  const auto holds = WhatHolds(LastKey(path));
  if (holds == Holds::kError) return Clue::kLikelyFault;
  if (holds == Holds::kFlag && value == "true") return Clue::kWell;
  if (holds == Holds::kFlag) return path == "status.healthy" ? Clue::kLikelyFault : Clue::kPartUnready;
  if (holds == Holds::kPhase) return ClueOfPhase(path, WordsOf(value));
  const bool fault = value == "true" ? Has(Says::kFault, WordsOf(LastKey(path)))
                                     : path == "status.message" && Has(Says::kFaultFirst, value);
  return fault ? Clue::kFaintFault : Clue::kNone;
}

class Hearing {
 public:
  explicit Hearing(const CustomResource& resource)
      : resource_(resource), fields_(resource.fields.For(Audience::kRules)), row_(RowOf(resource.kind)) {
    for (const auto& condition : resource.conditions) {
      const auto own = condition.observed_generation;
      if (!IsOld(own != 0 ? own : resource.observed_generation)) current_.push_back(&condition);
    }
    behind_ = current_.empty() && (IsOld(resource.observed_generation) || !resource.conditions.empty());
  }

  [[nodiscard]] const Row* row() const { return row_; }
  [[nodiscard]] bool OwesAnswer() const { return row_ != nullptr && row_->answers; }

  [[nodiscard]] std::optional<Verdict> BySigns() const {
    if (row_ == nullptr) return std::nullopt;
    for (const auto& sign : row_->signs) {
      if (auto verdict = By(sign)) {
        verdict->inherited = sign.inherited;
        return verdict;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Verdict> By(const Sign& sign) const {
    for (const auto* condition : current_) {
      if (!sign.condition.empty() && !condition->nested &&
          MatchesAny({sign.condition}, Plain(condition->type)) &&
          MatchesAny(sign.values, Plain(condition->status)) &&
          MatchesAny(sign.reasons, Plain(condition->reason)) &&
          MatchesAny(sign.messages, Plain(condition->message)))
        return Of(sign.state, *condition);
    }
    for (const auto& [path, value] : fields_) {
      if (path != sign.field || (behind_ && path.starts_with("status")) || !MatchesAny(sign.values, value))
        continue;
      auto verdict = Of(sign.state, path, value, sign.message_field);
      if (MatchesAny(sign.messages, Plain(verdict.message))) return verdict;
    }
    return std::nullopt;
  }

  [[nodiscard]] Verdict ByConventions() const {
    for (const auto* path : {"spec.paused", "spec.suspend", "spec.suspended"}) {
      if (model::Get(fields_, path) == "true") return Of(State::kPaused, path, "true");
    }
    const bool owed = OwesAnswer();
    if (behind_)
      return {.state = owed ? State::kUnanswered : State::kProgressing, .sign = "observedGeneration"};
    if (!resource_.has_status) return {.state = owed ? State::kUnanswered : State::kNoOpinion};

    std::array<std::optional<Verdict>, static_cast<size_t>(Clue::kNone)> shown;
    const auto of = [&](Clue clue) -> auto& { return shown.at(static_cast<size_t>(clue)); };
    const auto note = [&](Clue clue, const auto&... source) {
      if (clue == Clue::kNone || (of(clue) && !of(clue)->message.empty())) return;
      auto verdict = Of(StateOf(clue), source...);
      if (!of(clue) || !verdict.message.empty()) of(clue) = std::move(verdict);
    };
    const auto ready = std::ranges::find_if(current_, [](const CustomCondition* condition) {
      return !condition->nested && Plain(condition->type) == "Ready" && Plain(condition->status) == "True";
    });
    for (const auto* condition : current_) {
      if (ready == current_.end() || Outweighs(*condition, **ready)) note(ClueOf(*condition), *condition);
    }
    for (const auto& [path, value] : fields_) note(ClueOf(path, value), path, value);
    if (of(Clue::kBusy) || of(Clue::kStopped) || of(Clue::kReady) || of(Clue::kDone))
      of(Clue::kLikelyFault).reset();
    const auto* first = std::ranges::find_if(shown, [](const auto& verdict) { return verdict.has_value(); });
    return first != shown.end() ? first->value_or(Verdict{}) : Verdict{};
  }

 private:
  // A controller that owes no answer need not repeat one.
  [[nodiscard]] bool IsOld(int64_t observed) const {
    return observed != 0 && observed < resource_.meta.generation && (row_ == nullptr || row_->answers);
  }

  // Beside Ready=True, a part that is unwell or an earlier fault is no failure. A spec that is not applied
  // is.
  static bool Outweighs(const CustomCondition& condition, const CustomCondition& ready) {
    if (Plain(condition.status) == "False")
      return !condition.nested && Has(Says::kSync, WordsOf(Plain(condition.type)));
    return !condition.nested && (!condition.changed || condition.changed >= ready.changed ||
                                 Has(Says::kPause, WordsOf(Plain(condition.type))));
  }

  static Verdict Of(State state, const CustomCondition& condition) {
    const auto type = IfPlain(Plain(condition.type));
    const auto reason = IfPlain(Plain(condition.reason));
    const auto& message = Plain(condition.message);
    const bool told = !reason.empty() || Contains(message, Plain(condition.reason));
    return {.state = state,
            .sign = type.empty() ? "" : Joined(type, "=", IfPlain(Plain(condition.status))),
            .reason = reason,
            .message = told ? message : Joined(Plain(condition.reason), ": ", message),
            .since = condition.changed};
  }

  [[nodiscard]] Verdict Of(State state, std::string_view path, const std::string& value,
                           std::string_view message_path = "") const {
    std::string message(model::Get(fields_, message_path));
    const auto parent = path.substr(0, path.size() - LastKey(path).size());
    for (const auto& [other, text] : fields_) {  // Unless a row says where it is, the longest beside it.
      const auto holds = WhatHolds(LastKey(other));
      if (message_path.empty() && other != path && other.starts_with(parent) &&
          (holds == Holds::kError || holds == Holds::kMessage) && text != value &&
          text.size() > message.size())
        message = text;
    }
    const auto word = WhatHolds(LastKey(path)) == Holds::kError ? "" : value == "0" ? value : IfPlain(value);
    return {.state = state,
            .sign = word.empty() ? "" : Joined(IfPlain(LastKey(path)), " ", word),
            .message = word.empty() && !ParseNumber<int64_t>(value) ? Joined(value, ": ", message) : message};
  }

  const CustomResource& resource_;
  const model::StringMap& fields_;
  const Row* row_;
  std::vector<const CustomCondition*> current_;  // Those about its newest spec.
  bool behind_ = false;
};

MaybeTime EndOf(const CustomResource& resource) {
  for (const auto& [path, value] : resource.fields.For(Audience::kRules)) {
    if (WhatHolds(std::string_view(path).substr(path.find('.') + 1)) == Holds::kEndTime)
      return ParseTime(value);
  }
  return std::nullopt;
}

// The newest one that came while the resource was in this state. A lost race for an update is routine.
const state::EventFact* WarningFor(const Verdict& verdict, std::span<const state::EventFact> events) {
  const state::EventFact* newest = nullptr;
  for (const auto& fact : events) {
    if (fact.kind != state::FactKind::kResourceWarning && fact.kind != state::FactKind::kPodRefused) continue;
    if (Contains(Plain(fact.message), "the object has been modified")) continue;
    if (fact.last + 5s >= verdict.since && (newest == nullptr || fact.last > newest->last)) newest = &fact;
  }
  return newest;
}

Verdict JudgeWithNeeds(const CustomResource& resource, const state::ClusterView& view, int steps) {
  const auto& meta = resource.meta;
  const auto home = meta.ns.empty() ? model::kClusterEventsNamespace : std::string_view(meta.ns);
  auto verdict = Judge(resource, view.EventsOf(Name(resource.kind), home, meta.name, meta.uid));
  if (!verdict.inherited || steps == 0) return verdict;
  const auto needs = Needs(resource);
  const auto is_at_ease = [&](const model::ObjectRef& need) {
    if (!IsCustom(need.kind)) return false;
    const auto found = view.Get<CustomResource>(need.ns, need.name, need.kind);
    return found && IsWell(JudgeWithNeeds(*found.value, view, steps - 1).state);
  };
  if (!needs.empty() && std::ranges::all_of(needs, is_at_ease))
    verdict.state = verdict.state == State::kNeverAdmitted ? State::kQueued : State::kPaused;
  return verdict;
}

}  // namespace

std::string Verdict::Grounds() const {
  return sign == "observedGeneration" ? "its status is behind its spec" : Joined(sign, ", ", reason);
}

Untrusted Verdict::Quote() const {
  return Contains(Plain(warning), Plain(message)) ? Plain(warning)
                                                  : Joined(Plain(message), "; ", Plain(warning));
}

Verdict Judge(const CustomResource& resource, std::span<const state::EventFact> events) {
  constexpr int kRepeats = 3;
  const Hearing hearing(resource);
  const auto by_signs = hearing.BySigns();
  auto verdict = by_signs ? *by_signs : hearing.ByConventions();
  if (const auto deleted = resource.meta.DeletionRequested();
      deleted && (verdict.state != State::kFailing || verdict.since < deleted))
    verdict = {.state = State::kProgressing, .sign = "being deleted", .since = deleted};

  if (const auto* fact = IsWell(verdict.state) ? nullptr : WarningFor(verdict, events)) {
    if (!Contains(Plain(verdict.message), Plain(fact->message))) verdict.warning = fact->message;
    // Some operators tell of a failure in no other way.
    const bool silent = verdict.state == State::kUnanswered ||
                        (verdict.state == State::kProgressing && !by_signs) ||
                        (verdict.state == State::kNoOpinion && !hearing.OwesAnswer());
    if (silent && fact->count >= kRepeats && Has(Says::kFault, WordsOf(fact->subject))) {
      verdict = {.state = State::kFailing,
                 .sign = "Warning Event",
                 .reason = IfPlain(fact->subject),
                 .message = fact->message,
                 .since = fact->first};
    }
  }
  const auto ended = EndOf(resource);
  const bool runs_once =
      verdict.sign == "Succeeded=False" || (hearing.row() != nullptr && hearing.row()->runs_once);
  verdict.final = verdict.state == State::kFailing && (ended || (runs_once && verdict.since));
  if (!verdict.since && (verdict.final || verdict.state == State::kDone)) verdict.since = ended;
  verdict.dated = verdict.since.has_value();
  if (!verdict.dated) verdict.since = resource.meta.created;
  return verdict;
}

Verdict Judge(const CustomResource& resource, const state::ClusterView& view) {
  constexpr int kMostSteps = 3;  // Rows may need each other in a circle.
  return JudgeWithNeeds(resource, view, kMostSteps);
}

}  // namespace podstall::custom
