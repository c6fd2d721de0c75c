#include "base/text.h"
#include "roots/edges.h"

namespace podstall::roots {
namespace {

using diagnosis::Cause;

bool IsOwn(const Occupant& occupant, const Stall& from) {
  return *occupant.ns == from.ns && occupant.workload == from.workload;
}

bool IsOldRevision(const Occupant& occupant, const Stall& from) {
  const auto& old = *occupant.example;
  return IsOwn(occupant, from) && old.owner.kind == "ReplicaSet" && old.owner != from.footprint.owner &&
         old.created <= from.footprint.created;
}

Link HolderLink(const Occupant& occupant, std::string message) {
  const auto& example = *occupant.example;
  const auto name = example.pod.empty() ? example.owner : model::WorkloadName{"Pod", example.pod};
  return {name.kind, *occupant.ns, name.name, kHeldByOtherPod, std::move(message)};
}

// A rolling update removes an old Pod only when a new one is Ready.
Edge Deadlock(const Occupant& old, const Stall& from, const std::string& what) {
  return {
      .links = {HolderLink(old, fmt::format("The rollout keeps {} of the previous revision until the new Pod "
                                            "is Ready, but it holds {} that the new one needs.",
                                            PodText(old), what))},
      .fix = fmt::format(
          "Let the old Pod go first: give {} {} maxSurge 0 and maxUnavailable 1, or the strategy Recreate.",
          from.workload.kind, from.workload.name),
      .next = {Kubectl(from.ns, {"get", KubectlName(from.workload), "-o", "jsonpath={.spec.strategy}"})}};
}

void FollowHostPort(Scene& scene, const Stall& from, Edges& edges) {
  if (!scene.KnowsPods("")) scene.KnowsPods(from.ns);
  const Occupant* sibling = nullptr;
  std::vector<const Occupant*> others;
  std::string what;
  for (const auto& occupant : scene.Occupants()) {
    const auto port = std::ranges::find_first_of(from.footprint.host_ports, occupant.example->host_ports);
    if (port == from.footprint.host_ports.end()) continue;
    const auto text =
        fmt::format("host port {}{}", port->number, port->protocol == "TCP" ? "" : "/" + port->protocol);
    if (IsOldRevision(occupant, from)) return edges.list.push_back(Deadlock(occupant, from, "the " + text));
    const auto same = [&](const Occupant* it) {
      return *it->ns == *occupant.ns && it->workload == occupant.workload;
    };
    if (IsOwn(occupant, from)) {
      sibling = &occupant;
      if (others.empty()) what = text;
    } else if (std::ranges::none_of(others, same)) {
      others.push_back(&occupant);
      what = text;
    }
  }
  // Of several workloads, nothing shows which is on a node that this Pod could use.
  if (others.size() == 1) {
    const auto& holder = *others.front();
    const auto& [kind, name] = holder.workload;
    const auto where = holder.pods > 1               ? fmt::format("{} nodes", holder.pods)
                       : holder.example->pod.empty() ? "its node"
                                                     : "node " + holder.example->node;
    edges.list.push_back(
        {.links = {{kind, *holder.ns, name, kHeldByOtherPod,
                    fmt::format("{} {} holds {} on {}{}.", kind, name, what, where,
                                kind == "Pod" || holder.pods > 1 ? "" : ", with " + PodText(holder))}},
         .fix = fmt::format("Give one of the two another host port, or stop {} {}.", kind, name),
         .next = {Kubectl(*holder.ns, {"get", "pods", "-o", "wide"})}});
  } else if (others.empty() && sibling != nullptr && from.workload.kind != "DaemonSet") {
    edges.list.push_back(
        {.links = {HolderLink(*sibling,
                              fmt::format("Another replica, {}, holds {}, and each node has room for one.",
                                          PodText(*sibling), what))},
         .fix = fmt::format("Run no more replicas of {} {} than there are nodes, or use a Service in place "
                            "of the host port.",
                            from.workload.kind, from.workload.name),
         .next = {Kubectl(from.ns, {"get", "pods", "-o", "wide"})}});
  } else if (others.empty() && !scene.KnowsPods("")) {
    edges.CannotSee(model::Kind::kPod, "");
  }
}

// What the old Pod holds of the resources that are short, if that is enough for the new one.
std::string HeldResources(const Occupant& old, const Stall& from) {
  std::vector<std::string> held;
  for (const auto& [resource, asked] : from.footprint.requests) {
    if (!Contains(from.finding.message, "Insufficient " + resource)) continue;
    const auto& has = old.example->requests;
    const auto taken = std::ranges::find(has, resource, [](const auto& request) { return request.first; });
    if (taken == has.end() || taken->second < asked) return "";
    held.push_back(resource);
  }
  return held.empty() ? "" : "the " + Join(held, " and ");
}

}  // namespace

std::string PodText(const Occupant& occupant) {
  const auto& example = *occupant.example;
  return example.pod.empty() ? fmt::format("a Pod of {} {}", example.owner.kind, example.owner.name)
                             : "Pod " + example.pod;
}

void FollowOccupants(Scene& scene, const Stall& from, Edges& edges) {
  const auto& finding = from.finding;
  if (finding.cause == Cause::kHostPortConflict) return FollowHostPort(scene, from, edges);
  const bool repelled = finding.cause == Cause::kPlacementRulesUnmet &&
                        Contains(finding.message, "anti-affinity") && from.repels_siblings;
  if ((finding.cause != Cause::kInsufficientResources && !repelled) ||
      from.footprint.owner.kind != "ReplicaSet")
    return;
  scene.KnowsPods(from.ns);
  for (const auto& occupant : scene.Occupants()) {
    if (!IsOldRevision(occupant, from)) continue;
    const auto what = repelled ? "the place" : HeldResources(occupant, from);
    if (!what.empty()) return edges.list.push_back(Deadlock(occupant, from, what));
  }
}

}  // namespace podstall::roots
