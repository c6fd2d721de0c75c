#include <absl/strings/ascii.h>

#include "base/text.h"
#include "model/workload_kinds.h"
#include "roots/edges.h"

namespace podstall::roots {
namespace {

using diagnosis::Cause;

constexpr size_t kMostHolders = 16;  // More would not fit in a sentence.

bool IsOwn(const Occupant& occupant, const Stall& from) {
  return *occupant.ns == from.ns && occupant.workload == from.workload;
}

// A rolling update removes an old Pod only when a new one is Ready.
bool IsOldRevision(const Occupant& occupant, const Stall& from) {
  const auto& old = *occupant.example;
  return IsOwn(occupant, from) && old.owner.kind == "ReplicaSet" && old.owner != from.footprint.owner &&
         old.created <= from.footprint.created;
}

// Blames one of the Pods of `from`'s own workload.
Edge HeldBy(const Occupant& occupant, const Stall& from, diagnosis::RootName row, const std::string& what) {
  const auto& example = *occupant.example;
  const auto name = example.pod.empty() ? example.owner : model::WorkloadName{"Pod", example.pod};
  return Extended(
      {}, row, {name.kind, *occupant.ns, name.name},
      {{"holder", PodText(occupant)},
       {"resource", what},
       {"workload", TitleOf(from.workload)},
       {"workload-target", absl::AsciiStrToLower(from.workload.kind) + "/" + from.workload.name}});
}

void FollowHostPort(RootInput& input, const Stall& from, Edges& edges) {
  if (!input.KnowsPods("")) input.KnowsPods(from.ns);
  const auto& wanted = from.footprint.host_ports;
  const auto title = [](const model::ContainerPort& port) { return "host port " + state::PortText(port); };
  const Occupant* sibling = nullptr;
  std::string what;
  for (const auto& own : input.OccupantsOf(from.ns, from.workload.name)) {
    const auto port = std::ranges::find_first_of(wanted, own.example->host_ports);
    if (port == wanted.end() || !IsOwn(own, from)) continue;
    if (IsOldRevision(own, from))
      return edges.list.push_back(HeldBy(own, from, "RolloutDeadlock", title(*port)));
    sibling = &own;
    what = title(*port);
  }

  const auto& by_port = input.Index<Occupant>("", [&](auto& index) {
    for (const auto& occupant : input.Occupants()) {
      for (const auto& port : occupant.example->host_ports) index.Add(state::KeyOf(title(port)), occupant);
    }
  });
  std::vector<const Occupant*> others;
  std::vector<std::string> holders;
  for (const auto& port : wanted) {
    for (const auto* holder : by_port.Under(state::KeyOf(title(port)))) {
      const auto same = [&](const Occupant* it) {
        return *it->ns == *holder->ns && it->workload == holder->workload;
      };
      if (others.size() == kMostHolders) break;
      if (IsOwn(*holder, from) || std::ranges::any_of(others, same)) continue;
      others.push_back(holder);
      what = title(port);
      holders.push_back(
          fmt::format("{} {}/{} holds {}", holder->workload.kind, *holder->ns, holder->workload.name, what));
    }
  }
  // Of several workloads, nothing shows which is on a node that this Pod could use.
  if (others.size() == 1) {
    const auto& holder = *others.front();
    const auto& [kind, name] = holder.workload;
    const auto where = holder.pods > 1               ? fmt::format("{} nodes", holder.pods)
                       : holder.example->pod.empty() ? "its node"
                                                     : "node " + holder.example->node;
    edges.list.push_back(Extended({}, "PortHeld", {kind, *holder.ns, name},
                                  {{"resource", what},
                                   {"nodes", where},
                                   {"holder", kind == "Pod" || holder.pods > 1 ? "" : PodText(holder)}}));
  } else if (!others.empty()) {
    std::ranges::sort(holders);
    edges.suspicion = Join(holders, ", and ") + ". Not each need be on a node that this Pod could use.";
  } else if (sibling != nullptr && !model::TraitsOf(from.workload.kind).per_node) {
    edges.list.push_back(HeldBy(*sibling, from, "PortHeldByReplica", what));
  } else if (!input.KnowsPods("")) {
    edges.CannotSee(model::Kind::kPod, "");
  }
}

// What the old Pod holds of the resources that are short, if that is enough for the new one.
std::string HeldResources(const Occupant& old, const Stall& from) {
  std::vector<std::string> held;
  for (const auto& [resource, asked] : from.footprint.requests) {
    if (std::ranges::count(from.finding.facts.short_of, resource) == 0) continue;
    const auto& has = old.example->requests;
    const auto taken = std::ranges::find(has, resource, [](const auto& request) { return request.first; });
    if (taken == has.end() || taken->second < asked) return "";
    held.push_back(resource);
  }
  return Join(held, " and ");
}

}  // namespace

std::string PodText(const Occupant& occupant) {
  const auto& example = *occupant.example;
  return example.pod.empty() ? fmt::format("a Pod of {} {}", example.owner.kind, example.owner.name)
                             : "Pod " + example.pod;
}

void FollowOccupants(RootInput& input, const Stall& from, Edges& edges) {
  const auto& finding = from.finding;
  if (finding.cause == Cause::kHostPortConflict) return FollowHostPort(input, from, edges);
  const bool repelled =
      finding.cause == Cause::kPlacementRulesUnmet && finding.facts.anti_affinity && from.repels_siblings;
  if ((finding.cause != Cause::kInsufficientResources && !repelled) ||
      from.footprint.owner.kind != "ReplicaSet")
    return;
  input.KnowsPods(from.ns);
  for (const auto& occupant : input.OccupantsOf(from.ns, from.workload.name)) {
    if (!IsOldRevision(occupant, from)) continue;
    const auto what = repelled ? "place" : HeldResources(occupant, from);
    if (!what.empty()) return edges.list.push_back(HeldBy(occupant, from, "RolloutDeadlock", what));
  }
}

}  // namespace podstall::roots
