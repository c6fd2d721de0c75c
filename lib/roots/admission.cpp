#include "diagnosis/refusal.h"
#include "roots/edges.h"

namespace podstall::roots {

void FollowRefusal(RootInput& input, const Stall& from, Edges& edges) {
  const auto& finding = from.finding;
  if (finding.facts.refusal == nullptr) return;
  const auto& refusal = *finding.facts.refusal;
  // A Pod that lacks a request or a limit is itself at fault.
  if (finding.cause == diagnosis::Cause::kQuotaExceeded && !finding.subject.empty() &&
      finding.subcause != diagnosis::SubcauseNamed("RequestUnspecified")) {
    auto edge = Extended(
        {}, "QuotaFull", {"ResourceQuota", from.ns, finding.subject},
        {{"workload", TitleOf(from.workload)}, {"figures", diagnosis::ShortagesText(refusal.shortages)}});
    if (refusal.shortages.empty()) edge.links.back().message = finding.message;
    edges.list.push_back(std::move(edge));
  }
  if (finding.cause != diagnosis::Cause::kWebhookFailed || refusal.port == 0) return;
  const dependencies::Wait call{
      .kind = dependencies::Wait::Kind::kService, .port = refusal.port, .called = true};
  FollowService(input, from, {.ns = refusal.service_ns, .service = refusal.service, .certain = true}, call,
                edges);
}

}  // namespace podstall::roots
