// From a Pod that its required Pod affinity keeps off some nodes to the Pods that it must run beside.
#include "base/text.h"
#include "diagnosis/causes.h"
#include "roots/edges.h"

namespace podstall::roots {
namespace {

using model::AffinityTerm;

// The Pods that the affinity asks for. The scheduler counts only one that fits all of its terms.
struct Partners {
  std::vector<Occupant> placed;
  std::vector<const Stall*> unplaced;
  std::optional<diagnosis::Target>
      elsewhere;  // A workload whose Pods are not kept, so that no node is known.
  std::optional<diagnosis::Target> idle;
};

void AddPartners(RootInput& input, const Stall& from, const std::string& ns, Partners& partners) {
  model::LabelSelector all;
  for (const auto& term : from.details->attracted) {
    if (term.namespaces.empty() ? ns != from.ns : std::ranges::count(term.namespaces, ns) == 0) return;
    std::ranges::copy(term.selector.labels, std::back_inserter(all.labels));
    std::ranges::copy(term.selector.expressions, std::back_inserter(all.expressions));
  }
  const model::Selector selector(all);
  std::set<const Occupant*> placed;  // They lie in order of workload.
  for (const auto* workload : input.WorkloadsMatching(ns, selector)) {
    const auto& name = workload->name;
    if (workload->state->labels.empty()) continue;
    for (const auto& it : input.OccupantsOf(ns, name.name)) {
      if (it.example->labels.empty() && it.workload == name) placed.insert(&it);
    }
    if (ns == from.ns && name == from.workload) continue;
    (input.IsIdle(ns, name) ? partners.idle : partners.elsewhere) = {name.kind, ns, name.name};
  }
  for (const auto* it : input.OccupantsMatching(ns, selector)) {
    if (!it->example->labels.empty()) placed.insert(it);
  }
  for (const auto* it : placed) partners.placed.push_back(*it);
  for (const auto* stall : input.StallsMatching(ns, selector)) {
    if (stall->footprint.node.empty() && !stall->footprint.labels.empty() &&
        (ns != from.ns || stall->workload != from.workload))
      partners.unplaced.push_back(stall);
  }
}

// `lack` is what the scheduler has against the nodes that it did not rule out by the affinity.
Edge TiedTo(const Stall& from, diagnosis::Target partner, const Occupant* only, const std::string& lack) {
  const bool one_pod = only != nullptr && only->pods == 1 && !only->example->pod.empty();
  if (one_pod && partner.ns == from.ns && only->workload == from.workload)
    partner = {"Pod", from.ns, only->example->pod};
  const auto& terms = from.details->attracted;
  const bool by_node = std::ranges::count(terms, "kubernetes.io/hostname", &AffinityTerm::topology_key) > 0;
  const auto nodes = one_pod ? "node " + only->example->node : "the nodes of its Pods";
  const auto place = by_node ? nodes : fmt::format("the {} of {}", terms.front().topology_key, nodes);
  return Extended({}, "TiedToNode", partner,
                  {{"workload", TitleOf(from.workload)},
                   {"place", place},
                   {"lack", diagnosis::ErrorSummary(lack)},
                   {"node", one_pod ? only->example->node : ""}});
}

}  // namespace

void FollowAffinity(RootInput& input, const Stall& from, Edges& edges) {
  const auto& lacks = from.finding.facts.beside_affinity;
  if (lacks == nullptr || from.details == nullptr) return;
  const auto& terms = from.details->attracted;
  if (terms.empty() || std::ranges::any_of(terms, &AffinityTerm::selects_namespaces)) return;
  Partners partners;
  for (const auto& ns : terms.front().namespaces.empty() ? std::vector{from.ns} : terms.front().namespaces) {
    if (!input.KnowsPods(ns)) return;
    AddPartners(input, from, ns, partners);
  }
  const auto lack = Join(*lacks, ", or ");
  if (const auto& placed = partners.placed; !placed.empty()) {
    const auto& first = placed.front();
    // Without another reason, they have come since the scheduler wrote, or their nodes lack the topology key.
    if (lack.empty()) return;
    return edges.list.push_back(TiedTo(from, {first.workload.kind, *first.ns, first.workload.name},
                                       placed.size() == 1 ? &first : nullptr, lack));
  }
  if (!partners.unplaced.empty()) return LeadTo(partners.unplaced, from, {}, edges);
  if (partners.elsewhere) {
    if (!lack.empty()) edges.list.push_back(TiedTo(from, *partners.elsewhere, nullptr, lack));
    return;
  }
  if (const auto& idle = partners.idle) return AddScaledToZero(idle->ns, {idle->kind, idle->name}, {}, edges);
  // Only one Pod of each owner is known by its labels, so the scheduler's count has to show that none fits.
  const bool sure = std::ranges::all_of(*lacks, [](const std::string& reason) {
    return Contains(reason, "taint") || Contains(reason, "unschedulable") ||
           Contains(reason, "node affinity");
  });
  const diagnosis::Placeholders values{{"labels", diagnosis::LabelsText(terms.front().selector.labels)}};
  const diagnosis::Target pod{"Pod", from.ns, from.footprint.pod};
  edges.remark = sure ? Extended({}, "NoPartner", pod, values) : Extended({}, "NoPartnerSeen", pod, values);
}

}  // namespace podstall::roots
