#include "diagnosis/refusal.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <map>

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

}  // namespace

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

std::string RefusalDetail(std::string_view refusal) {
  static const LazyRE2 kLeadIn{R"(^(?:Error creating(?: job)?: |[Cc]reate (?:Pod|Claim) .*? failed error: )?)"
                               R"((?:(?:pods|jobs\.batch) "[^"]*" is forbidden: )?)"};
  std::string text(refusal);
  RE2::Replace(&text, *kLeadIn, "");
  std::vector<std::string> figures;
  for (const auto& [resource, asked, used, allowed] : QuotaShortages(text))
    figures.push_back(fmt::format("{} {} asked, {} used, {} allowed", resource, asked, used, allowed));
  if (!figures.empty()) {
    RE2::Replace(&text, QuotaFigures(), " (" + Join(figures, "; ") + ")");
    RE2::Replace(&text, "exceeded quota: ", "exceeded quota ");
  }
  return Gist(text);
}

Finding CreationRefused(std::string_view what, std::string_view refusal, const Patterns& patterns) {
  const auto match = patterns.Classify(Source::kAdmission, refusal);
  auto finding =
      Found(match.cause, match.subject, "Its {} cannot be created: {}", what, RefusalDetail(refusal));
  if (match.cause == Cause::kQuotaExceeded && Contains(refusal, "insufficient quota to match these scopes")) {
    finding.message += "; the namespace has no ResourceQuota for that scope";
    finding.special = SpecialCase::kQuotaScope;
  }
  return finding;
}

}  // namespace podstall::diagnosis
