#include "base/text.h"
#include "diagnosis/causes.h"

namespace podstall::diagnosis {
namespace {

// An unbound claim's Events repeat at least every 5 minutes. One that is much older than the Pod is about
// a wait that has ended, or about an earlier claim of the same name.
constexpr Duration kLongestClaimSilence = 15min;

// The newest Event about a claim that is still unbound. A failure is preferred to a wait.
const EventFact* UnboundClaimFact(const Evidence& evidence) {
  for (const FactKind kind : {FactKind::kClaimFailed, FactKind::kClaimWaiting}) {
    const auto* fact = evidence.NewestIf([&](const EventFact& claim) {
      return claim.kind == kind && evidence.NewestIf([&](const EventFact& bound) {
        return bound.kind == FactKind::kClaimBound && bound.subject == claim.subject &&
               bound.last >= claim.last;
      }) == nullptr;
    });
    if (fact != nullptr) return fact;
  }
  return nullptr;
}

}  // namespace

void AddClaimFacts(const model::Pod& pod, const state::ClusterView& view, Evidence& evidence) {
  for (const auto& name : pod.Claims()) {
    for (auto& fact : view.EventsOf("PersistentVolumeClaim", pod.meta.ns, name, "")) {
      if (fact.last + kLongestClaimSilence >= pod.meta.created) evidence.facts.push_back(std::move(fact));
    }
  }
}

std::optional<Finding> UnboundClaimCause(const PodInput& c) {
  const auto* fact = UnboundClaimFact(c.evidence);
  if (fact == nullptr) return std::nullopt;
  return Citing(fact, Found(Cause::kUnboundClaim, fact->subject, "Claim {} is not bound to a volume: {}",
                            fact->subject, Gist(fact->text)));
}

void NameClaim(const PodInput& c, Finding& finding) {
  if (!finding.subject.empty()) return;
  if (auto unbound = UnboundClaimCause(c); unbound && finding.cause == Cause::kUnboundClaim) {
    finding = *std::move(unbound);
    return;
  }
  if (const auto claims = c.pod.Claims(); claims.size() == 1) finding.subject = claims.front();
  finding.message += ClaimsText(c.pod);
}

std::string ClaimsText(const model::Pod& pod) {
  const auto claims = pod.Claims();
  return claims.empty() ? ""
                        : fmt::format("; the Pod's claim{} {}", claims.size() == 1 ? " is" : "s are",
                                      Join(claims, ", "));
}

}  // namespace podstall::diagnosis
