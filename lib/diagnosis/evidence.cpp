#include "diagnosis/evidence.h"

#include "diagnosis/causes.h"

namespace podstall::diagnosis {

const EventFact* Evidence::Newest(std::initializer_list<FactKind> kinds, std::string_view container) const {
  return NewestIf([&](const EventFact& fact) {
    return std::ranges::find(kinds, fact.kind) != kinds.end() &&
           (container.empty() || fact.container == container);
  });
}

Evidence EvidenceOf(const model::Pod& pod, const state::ClusterView& view) {
  Evidence evidence{view.EventsOf("Pod", pod.meta.ns, pod.meta.name, pod.EventUid()),
                    view.IsCurrent(model::Kind::kEvent, pod.meta.ns)};
  if (pod.spec.node.empty()) AddClaimFacts(pod, view, evidence);
  return evidence;
}

}  // namespace podstall::diagnosis
