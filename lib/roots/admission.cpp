#include <re2/re2.h>

#include "base/text.h"
#include "roots/edges.h"

namespace podstall::roots {

void FollowRefusal(Scene& scene, const Stall& from, Edges& edges) {
  const auto& finding = from.finding;
  // "failed quota" means that the Pod lacks a request or a limit, which is its own fault.
  if (finding.cause == diagnosis::Cause::kQuotaExceeded && !finding.subject.empty() &&
      !Contains(finding.message, "failed quota") && !Contains(finding.message, "must specify")) {
    const auto& quota = finding.subject;
    static const RE2 kFigures(R"((\([^()]* asked, [^()]*\)))");
    std::string figures;
    const auto message = RE2::PartialMatch(finding.message, kFigures, &figures)
                             ? fmt::format("ResourceQuota {} has no room for the Pods of {} {} {}.", quota,
                                           from.workload.kind, from.workload.name, figures)
                             : finding.message;
    edges.list.push_back(
        {.links = {{"ResourceQuota", from.ns, quota, std::string(Name(finding.cause)), message}},
         .fix = fmt::format("Raise ResourceQuota {}, free some of it, or have {} {} ask for less.", quota,
                            from.workload.kind, from.workload.name),
         .next = {Kubectl(from.ns, {"describe", "resourcequota/" + quota})}});
  }
  if (finding.cause != diagnosis::Cause::kWebhookFailed) return;
  // The API server calls a Service as https://NAME.NAMESPACE.svc:PORT.
  static const RE2 kServiceUrl(R"(https://([a-z0-9-]+)\.([a-z0-9-]+)\.svc:(\d+))");
  diagnosis::ServiceName name{.certain = true};
  waits::Wait call{.kind = waits::Wait::Kind::kService, .called = true};
  if (RE2::PartialMatch(finding.message, kServiceUrl, &name.service, &name.ns, &call.port))
    FollowService(scene, from, name, call, edges);
}

}  // namespace podstall::roots
