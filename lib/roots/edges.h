#pragma once

#include <fmt/core.h>

#include "custom/judge.h"
#include "custom/resource.h"
#include "diagnosis/catalogue.h"
#include "diagnosis/hints.h"
#include "diagnosis/waited.h"
#include "model/selector.h"
#include "roots/chain.h"
#include "roots/input.h"

// The rules that take one step from a Stall. Each is in a file of its own.
namespace podstall::roots {

// One step: to another Stall, or to an object that is itself at fault.
struct Edge {
  std::vector<Link> links;  // The objects on the way. Without `to`, the last is the root.
  const Stall* to = nullptr;
  bool called = true;  // As in dependencies::Wait.
  std::string fix;     // These two are for a root.
  std::vector<std::string> next;
  // It may have another explanation, as a name that is only absent has. So it is tried after the others.
  bool weak = false;
  // A sentence on why the objects alone cannot tell. The step is then noted, and not taken.
  std::string doubt;
};

inline constexpr const char* kMayBeOverridden =
    "The container takes that from a ConfigMap, and a later envFrom source that podstall does not read may "
    "override it.";

// The steps from one Stall, in the order in which they are tried.
struct Edges {
  std::vector<Edge> list;
  std::string unseen, suspicion;
  Edge remark;  // For when no step is taken: a link that adds to the Stall's sentence, with a better fix.

  // Notes that a step could not be taken for lack of sight.
  void CannotSee(model::Kind kind, const std::string& ns);
};

// `way` with one more object on it, in the words of a row of catalogue_roots.h.
[[nodiscard]] Edge Extended(Edge way, diagnosis::RootName row, const diagnosis::Target& object,
                            diagnosis::Placeholders values = {});
[[nodiscard]] Link LinkOf(const diagnosis::Target& object, const diagnosis::Finding& finding);
// "Deployment web"
[[nodiscard]] inline std::string TitleOf(const model::WorkloadName& it) { return it.kind + " " + it.name; }

// hosts.cpp: a host name. The Service that it leads to may not exist.
[[nodiscard]] std::optional<diagnosis::ServiceName> ServiceOfHost(RootInput& input, const Stall& from,
                                                                  dependencies::Wait wait);
void FollowHost(RootInput& input, const Stall& from, const dependencies::Wait& wait, Edges& edges);

// services.cpp: a Service, by a host name or through the API.
void FollowService(RootInput& input, const Stall& from, const diagnosis::ServiceName& name,
                   const dependencies::Wait& wait, Edges& edges);
// The other namespaces that have a Service of this name.
[[nodiscard]] std::vector<std::string> NamespacesWith(RootInput& input, const diagnosis::ServiceName& name);

// dns.cpp: the cluster's DNS, and the policies on the way to it.
void FollowClusterDns(RootInput& input, const Stall& from, const dependencies::Wait& wait, bool names_service,
                      Edges& edges);

// witnesses.cpp: what other Pods have got past.
// Whether a Pod with the template of `from`, or any of its workload, has been Ready from `since` or later on.
[[nodiscard]] bool HasReadySibling(RootInput& input, const Stall& from, WallTime since, bool same_template);
// Whether init containers in the namespace of `from` completed a call that `fits`, at `since` or later.
// Only hosts with `word` between their dots can fit, unless that is empty.
using PassageTest = std::function<bool(const model::StringMap& labels, const dependencies::Wait& call)>;
[[nodiscard]] bool WasPassed(RootInput& input, const Stall& from, WallTime since, std::string_view word,
                             const PassageTest& fits);

// backends.cpp: what is behind a Service that does not serve. `way` leads to the Service.
void FollowBackends(RootInput& input, const Stall& from, const model::Service& service,
                    const state::EndpointsState& endpoints, const std::string& pod, Edge way, Edges& edges);
// The selector without labels that an operator or a leader election sets once a Pod runs.
[[nodiscard]] model::StringMap WithoutRoles(model::StringMap selector);
// One Edge for each workload among `stalls`. `from` comes last, as it is at fault only if no other is.
void LeadTo(std::span<const Stall* const> stalls, const Stall& from, const Edge& way, Edges& edges);

// workloads.cpp: a wait for a Job, a workload, or Pods with certain labels.
[[nodiscard]] model::WorkloadName WorkloadOf(const dependencies::Wait& wait);
// Empty if it is not valid. The wait is then the container's own fault.
[[nodiscard]] std::optional<model::Selector> SelectorOf(const dependencies::Wait& wait);
void FollowWorkloadWait(RootInput& input, const Stall& from, const dependencies::Wait& wait, Edges& edges);
void AddScaledToZero(const std::string& ns, const model::WorkloadName& workload, Edge way, Edges& edges);

// policies.cpp: the NetworkPolicy that is sure to keep `from` from a Service's Pods.
[[nodiscard]] std::optional<Edge> PolicyInTheWay(RootInput& input, const Stall& from,
                                                 const model::Service& service,
                                                 const state::EndpointsState& endpoints,
                                                 const dependencies::Wait& wait, bool one_pod);

// claims.cpp
void FollowClaims(RootInput& input, const Stall& from, Edges& edges);
// occupants.cpp: a host port, or the room that an old Pod takes.
void FollowOccupants(RootInput& input, const Stall& from, Edges& edges);
// "Pod web-7d9f-x2k", or "a Pod of ReplicaSet web-7d9f" once the example is gone.
[[nodiscard]] std::string PodText(const Occupant& occupant);
// operators.cpp: from a custom resource to what it needs, or to the operator that does not answer it.
void FollowOperator(RootInput& input, const Stall& from, Edges& edges);
// The same for one that `way` leads to. It is the root if it fails, and nothing beyond it does.
void FollowResource(RootInput& input, const Stall& from, const model::CustomResource& resource,
                    const Edge& way, Edges& edges);
// Whether the operator of a custom kind is scaled to zero.
[[nodiscard]] bool IsOperatorStopped(const state::ClusterView& view, model::Kind kind);
// A custom kind's name, with its group if a built-in kind has that name too.
[[nodiscard]] std::string KindText(model::Kind kind);
[[nodiscard]] bool WaitsForOperator(const diagnosis::Finding& finding);
void FollowFinalizer(RootInput& input, const Stall& from, Edges& edges);
// makers.cpp: what should make a missing Secret or ConfigMap, and the storage operator's object of a volume.
void FollowMakers(RootInput& input, const Stall& from, Edges& edges);
void FollowVolumes(RootInput& input, const Stall& from, Edges& edges);
// affinity.cpp
void FollowAffinity(RootInput& input, const Stall& from, Edges& edges);
// owner.cpp: "Kafka events", the topmost custom resource that owns a workload; or "".
[[nodiscard]] std::string TopOwnerOf(const state::ClusterView& view, const std::string& ns,
                                     const model::WorkloadName& workload);
// Its controller, or else its first owner, as some operators mark none. Null if it has no owner.
[[nodiscard]] const model::Owner* ParentOf(const model::Meta& meta);
// admission.cpp: a webhook or a quota.
void FollowRefusal(RootInput& input, const Stall& from, Edges& edges);
// agents.cpp: the agent of a network, storage or device plugin.
// The first of these DaemonSets that the cluster runs, or "".
[[nodiscard]] std::string RunningAgent(RootInput& input, std::initializer_list<std::string_view> names);
void FollowAgents(RootInput& input, const Stall& from, Edges& edges);

}  // namespace podstall::roots
