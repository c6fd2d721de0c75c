#include <fmt/core.h>

#include "base/mask.h"
#include "base/text.h"
#include "diagnosis/owners.h"
#include "diagnosis/reasons.h"

namespace podstall::diagnosis {
namespace {

Finding SentenceFor(const model::CustomResource& resource, const custom::Verdict& verdict, bool overdue) {
  auto title = fmt::format("{} {}", Name(resource.kind), resource.meta.name);
  switch (verdict.state) {
    case custom::State::kQueued:
      return Found("WaitsItsTurn", title);
    case custom::State::kNeverAdmitted:
      return Found("NeverAdmitted", title);
    case custom::State::kUnanswered:
      return resource.has_status && resource.meta.generation > 1
                 ? Found("StatusBehind", title, std::to_string(resource.meta.generation))
                 : Found("NoStatus", title);
    case custom::State::kProgressing:
      return overdue ? Found("NeverGetsThere", title) : Found("OnItsWay", title);
    default:
      return verdict.final ? Found("RunFailed", title) : Found("SaysItFails", title);
  }
}

}  // namespace

Finding ResourceCause(const model::CustomResource& resource, const custom::Verdict& verdict, bool overdue) {
  auto finding = SentenceFor(resource, verdict, overdue);
  const auto& info = Info(resource.kind);
  finding.facts.target = fmt::format("{}.{}/{}", info.plural, info.group, resource.meta.name);
  if (const auto* row = custom::RowOf(resource.kind)) finding.facts.detail = row->operator_name;
  finding.tentative = finding.cause == Cause::kInProgress || finding.cause == Cause::kQueued;
  finding.quote = Printable(MaskedOutput(verdict.Quote().For(Audience::kStore), {}));
  const auto says = finding.cause == Cause::kNotReconciled ? verdict.reason : verdict.Grounds();
  Add(finding, "ResourceSays", says, Seen(finding.quote));
  if (!says.empty()) finding.evidence.emplace_back(fmt::format("Status of {}: {}", finding.subject, says));
  return Finish(std::move(finding));
}

}  // namespace podstall::diagnosis
