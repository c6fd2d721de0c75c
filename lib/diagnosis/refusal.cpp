#include "diagnosis/refusal.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <map>

#include "base/mask.h"
#include "base/text.h"
#include "diagnosis/causes.h"

namespace podstall::diagnosis {
namespace {

// As plugin/resourcequota/controller.go in k8s.io/apiserver words it. Each list is "a=1,b=2".
const RE2& QuotaFigures() {
  static const LazyRE2 kFigures{R"(, requested: (\S+), used: (\S+), limited: (\S*\w))"};
  return *kFigures;
}

std::map<std::string, std::string> Amounts(const std::string& list) {
  return absl::StrSplit(list, absl::ByAnyChar(",="));
}

// Empty unless `refusal` is of an exceeded quota.
std::vector<QuotaShortage> QuotaShortages(std::string_view refusal) {
  std::string asked;
  std::string used;
  std::string allowed;
  if (!RE2::PartialMatch({refusal.data(), refusal.size()}, QuotaFigures(), &asked, &used, &allowed))
    return {};
  auto in_use = Amounts(used);
  auto limits = Amounts(allowed);
  std::vector<QuotaShortage> shortages;
  for (const auto& [resource, amount] : Amounts(asked)) {
    if (!in_use.contains(resource) || !limits.contains(resource)) return {};
    shortages.push_back({resource, amount, in_use[resource], limits[resource]});
  }
  return shortages;
}

Refusal ReadRefusal(const std::string& text) {
  static const LazyRE2 kUnspecified{R"(must specify ([\w./-]+))"};
  static const LazyRE2 kBound{R"((max|min)imum (\S+) usage per \w+ is ([\w.]*\w))"};
  // The API server calls a Service as https://NAME.NAMESPACE.svc:PORT.
  static const LazyRE2 kService{R"(failed calling .*?https://([a-z0-9-]+)\.([a-z0-9-]+)\.svc\b:?(\d*))"};
  static const LazyRE2 kNoEndpoints{R"(no endpoints available|service "\S+ not found)"};
  Refusal refusal{.shortages = QuotaShortages(text)};
  RE2::PartialMatch(text, *kUnspecified, &refusal.resource);
  RE2::PartialMatch(text, *kBound, &refusal.bound, &refusal.resource, &refusal.amount);
  if (std::string port; RE2::PartialMatch(text, *kService, &refusal.service, &refusal.service_ns, &port)) {
    refusal.port = ParseNumber<int>(port).value_or(0);
    refusal.no_endpoints = RE2::PartialMatch(text, *kNoEndpoints);
  }
  return refusal;
}

}  // namespace

std::string ShortagesText(const std::vector<QuotaShortage>& shortages) {
  std::vector<std::string> figures;
  for (const auto& [resource, asked, used, allowed] : shortages)
    figures.push_back(fmt::format("{} {} asked, {} used, {} allowed", resource, asked, used, allowed));
  return Join(figures, "; ");
}

std::string RefusalDetail(std::string_view refusal) {
  static const LazyRE2 kLeadIn{R"(^(?:Error creating(?: job)?: |[Cc]reate (?:Pod|Claim) .*? failed error: )?)"
                               R"((?:(?:pods|jobs\.batch) "[^"]*" is forbidden: )?)"};
  std::string text(refusal);
  RE2::Replace(&text, *kLeadIn, "");
  if (const auto figures = ShortagesText(QuotaShortages(text)); !figures.empty()) {
    RE2::Replace(&text, QuotaFigures(), " (" + figures + ")");
    RE2::Replace(&text, "exceeded quota: ", "exceeded quota ");
  }
  return ErrorSummary(text);
}

Finding CreationRefused(std::string_view what, std::string_view refusal, const EventFact* event,
                        const Patterns& patterns) {
  const auto match = patterns.Classify(Source::kAdmission, refusal);
  auto finding = As(match.cause, Found("PodCreationRefused", match.subject, std::string(what),
                                       Quoted(RefusalDetail(refusal))));
  auto blamed = ReadRefusal(Masked(refusal));
  static const LazyRE2 kScope{R"(insufficient quota to match these scopes\W*(\w*))"};
  if (match.cause == Cause::kQuotaExceeded &&
      RE2::PartialMatch({refusal.data(), refusal.size()}, *kScope, &finding.facts.detail))
    Add(finding, "QuotaScope");
  if (event != nullptr) std::tie(blamed.last_attempt, blamed.attempts) = std::pair(event->last, event->count);
  finding.facts.refusal = std::make_shared<const Refusal>(std::move(blamed));
  return finding;
}

}  // namespace podstall::diagnosis
