#include "diagnosis/autoscaler.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "diagnosis/causes.h"

namespace podstall::diagnosis {
namespace {

// This leaves the scheduler's words about half of a message.
constexpr size_t kMaxVerdict = 480;

// One source's word on a node, with its line of evidence.
struct Word {
  std::string text;
  Untrusted evidence;
};

Word WordOf(const EventFact& fact) {
  static const RE2 kPreamble(
      R"(^(?:Failed to schedule pod, |pod didn't trigger scale-up(?: \([^)]*\))?:? *|NodeClaim \S+ event: ))");
  // Karpenter lists every requirement, most of them the NodePool's, before it says what is wrong.
  static const RE2 kPadding(
      R"(daemonset overhead=\{[^}]*\}, | and requirements [^;(]*[^;( ]|, requirements=[^;{(]*\])");
  std::string text = fact.text();
  RE2::Replace(&text, kPreamble, "");
  RE2::GlobalReplace(&text, kPadding, "");
  if (fact.kind == FactKind::kNodeRefused) {
    // It gives a reason for each NodePool. Those that the Pod's labels and tolerations fit come first.
    std::vector<std::string> reasons = absl::StrSplit(text, "; ");
    std::stable_partition(reasons.begin(), reasons.end(), [](const std::string& reason) {
      return !Contains(reason, "did not tolerate") && !Contains(reason, "incompatible requirements");
    });
    text = Printable(Join(reasons, "; "), kMaxVerdict);
  }
  return {ErrorSummary(text), Describe(fact)};
}

// A NodeClaim's condition of this type, if Karpenter has looked at it and found it unmet.
std::optional<Word> UnmetCondition(const PodInput& c, const std::string& name, std::string_view type) {
  const auto* claim = c.view.Peek<model::NodeClaim>("", name);
  const auto* condition = claim == nullptr ? nullptr : model::Find(claim->conditions, type);
  if (condition == nullptr || condition->IsTrue() || condition->message.empty() ||
      condition->reason == "AwaitingReconciliation")
    return std::nullopt;
  return Word{ErrorSummary(condition->message),
              fmt::format("NodeClaim {}: {}", name, ConditionText(*condition))};
}

std::optional<Word> LaunchFailure(const PodInput& c, const EventFact& nomination) {
  const auto& name = nomination.subject;
  if (name.empty()) return std::nullopt;
  if (auto unmet = UnmetCondition(c, name, "Launched")) return unmet;
  // Karpenter deletes a NodeClaim for which these Events are written.
  const Evidence of_claim{c.view.EventsOf("NodeClaim", model::kClusterEventsNamespace, name, "")};
  const auto* failure = of_claim.Newest({FactKind::kLaunchFailed, FactKind::kNodeClassNotReady});
  return failure == nullptr ? std::nullopt : std::optional(WordOf(*failure));
}

const EventFact* NewestWord(const PodInput& c) {
  return c.evidence.Newest({FactKind::kScaleUp, FactKind::kNominated, FactKind::kNoScaleUp,
                            FactKind::kNodeRefused, FactKind::kScaleUpFailed, FactKind::kLaunchFailed});
}

// The latest launch that failed, whatever was said afterwards.
std::optional<Word> EarlierFailure(const PodInput& c) {
  const auto* fact = c.evidence.NewestIf([&](const EventFact& it) {
    return it.kind == FactKind::kScaleUpFailed || it.kind == FactKind::kLaunchFailed ||
           (it.kind == FactKind::kNominated && LaunchFailure(c, it));
  });
  if (fact == nullptr) return std::nullopt;
  return fact->kind == FactKind::kNominated ? LaunchFailure(c, *fact) : WordOf(*fact);
}

// Each of these returns the verdict, and adds to `evidence`.
std::string Quoting(const std::string& lead, const Word& word, std::vector<Untrusted>& evidence) {
  if (std::ranges::count(evidence, word.evidence) == 0) evidence.push_back(word.evidence);
  return word.text.empty() ? lead : lead + ": " + word.text;
}

std::string PromiseText(const PodInput& c, const EventFact& promise, std::vector<Untrusted>& evidence) {
  const auto& claim = promise.subject;
  if (claim.empty()) return "an autoscaler is adding a node";
  const auto lead = fmt::format("an autoscaler is adding a node, NodeClaim {}", claim);
  for (const auto* step : {"Registered", "Initialized"}) {
    if (const auto unmet = UnmetCondition(c, claim, step)) return Quoting(lead, *unmet, evidence);
  }
  const auto* before = c.evidence.NewestIf([&](const EventFact& it) {
    return it.kind == FactKind::kNominated && !it.subject.empty() && it.subject != claim;
  });
  return before == nullptr ? lead : fmt::format("{}, in place of {}", lead, before->subject);
}

std::string VerdictText(const PodInput& c, const EventFact& newest, std::vector<Untrusted>& evidence) {
  if (newest.kind == FactKind::kScaleUpFailed || newest.kind == FactKind::kLaunchFailed)
    return Quoting("the autoscaler failed to add a node", WordOf(newest), evidence);
  if (const auto failure = LaunchFailure(c, newest))
    return Quoting("the autoscaler failed to launch NodeClaim " + newest.subject, *failure, evidence);

  const auto text = IsNodeComing(c) ? PromiseText(c, newest, evidence)
                                    : Quoting("the autoscaler will add no node", WordOf(newest), evidence);
  // After a failure, a refusal often says no more than "in backoff after failed scale-up".
  const auto failure = EarlierFailure(c);
  return failure
             ? Quoting(Printable(text, kMaxVerdict / 2) + "; an earlier launch failed", *failure, evidence)
             : text;
}

// A refusal for any other reason, such as a misspelt label, leaves the cause's own advice.
Subcause AutoscalerCase(const PodInput& c, const EventFact& newest) {
  static const RE2 kLimit("no instance type|exceed limits|limits exceeded|max [a-z ]+ reached");
  if (IsNodeComing(c)) return SubcauseNamed("NodeComing");
  if (EarlierFailure(c) || Contains(newest.text(), "in backoff")) return SubcauseNamed("LaunchFailed");
  return RE2::PartialMatch(newest.text(), kLimit) ? SubcauseNamed("AutoscalerLimit") : Subcause::kNone;
}

}  // namespace

bool IsNodeComing(const PodInput& c) {
  const auto* newest = NewestWord(c);
  return newest != nullptr && (newest->kind == FactKind::kScaleUp ||
                               (newest->kind == FactKind::kNominated && !LaunchFailure(c, *newest)));
}

bool WasPromisedNode(const PodInput& c) {
  return c.evidence.Newest({FactKind::kScaleUp, FactKind::kNominated}) != nullptr;
}

void AddAutoscaler(const PodInput& c, Finding& finding) {
  const auto* newest = NewestWord(c);
  if (newest == nullptr) return;
  finding.evidence.push_back(Describe(*newest));
  // An autoscaler refuses every Pod whose claim is unbound, and no node would help.
  if (finding.cause == Cause::kUnboundClaim && !WasPromisedNode(c)) return;
  Add(finding, "AutoscalerVerdict", Printable(VerdictText(c, *newest, finding.evidence), kMaxVerdict));
  if (IsSpecial(finding.subcause) || finding.holder != Holder::kScheduler) return;
  if (const auto subcause = AutoscalerCase(c, *newest); subcause != Subcause::kNone)
    finding.subcause = subcause;
}

}  // namespace podstall::diagnosis
