#include <fmt/format.h>
#include <re2/re2.h>

#include "base/near_miss.h"
#include "base/text.h"
#include "roots/edges.h"

namespace podstall::roots {
namespace {

using dependencies::Wait;
using diagnosis::ServiceName;
using model::Service;

// Of other namespaces that have a Service of the wanted name.
constexpr size_t kMostNamespaces = 3;
constexpr const char* kServedElsewhere = "Pods in another cluster may serve it.";

// Why a host that names no Service may be found all the same. `alike`: a Service has a name like it.
std::string DoubtOfAbsence(const Stall& from, const ServiceName& name, const Wait& wait, bool alike) {
  static const RE2 kNumberedMachine(R"([a-z-]0\d+$)");
  if (wait.kind != Wait::Kind::kHost || wait.IsConfirmed()) return "";
  if (Contains(wait.name, ".svc.") && !name.certain && !alike)
    return "The name's domain may be that of another cluster.";
  if (!Contains(wait.name, ".svc") && !from.details->dns_searches.empty())
    return "The name may be found in a domain that the Pod's dnsConfig searches.";
  if (!alike && !Contains(wait.name, ".") && RE2::PartialMatch(wait.name, kNumberedMachine))
    return "The name looks like a machine's, and may be found in a domain that the node searches.";
  return "";
}

// A short name may also be a Node's or the Pod's own. Or another Pod has found it since this one began to
// wait.
bool IsFoundElsewhere(RootInput& input, const Stall& from, const Wait& wait) {
  if (wait.IsConfirmed()) return wait.WasResolved();
  if (wait.kind != Wait::Kind::kHost || Contains(wait.name, ".")) return false;
  if (wait.name == from.footprint.pod || input.view().Get<model::Node>("", wait.name)) return true;
  return from.finding.holder == diagnosis::Holder::kInitContainer && from.footprint.created &&
         WasPassed(input, from, *from.footprint.created, wait.name,
                   [&](const auto& /*labels*/, const Wait& call) { return call.name == wait.name; });
}

// Whether the Pod has a proxy of a service mesh by this name.
bool HasMeshProxy(const Stall& from, std::string_view name) {
  return from.details != nullptr &&
         std::ranges::count(from.details->containers, name, &model::ContainerDetails::name) > 0;
}

// Istio marks no Service that other clusters serve, but their networks and the gateway between them.
bool IsInMeshOfClusters(RootInput& input, const Stall& from) {
  if (!HasMeshProxy(from, "istio-proxy")) return false;
  const auto system = input.view().Get<model::Namespace>("", "istio-system");
  return (system && model::Has(system->meta.labels, "topology.istio.io/network")) ||
         !input.NamespacesOfService("istio-eastwestgateway").empty();
}

// Why a Service may answer although it has no ready Pod.
const char* DoubtOfEmptiness(RootInput& input, const Stall& from, const Service& service) {
  if (service.IsMultiCluster() || IsInMeshOfClusters(input, from)) return kServedElsewhere;
  if (service.selector.empty() && (HasMeshProxy(from, "istio-proxy") || HasMeshProxy(from, "linkerd-proxy")))
    return "The service mesh may route it to another Service.";
  return nullptr;
}

void AddMissingService(RootInput& input, const Stall& from, const ServiceName& name, const Wait& wait,
                       Edges& edges) {
  const auto close = diagnosis::CloseName<Service>(input.view(), name.ns, name.service);
  const bool near = !close.empty();
  auto elsewhere = NamespacesWith(input, name);
  // Many a variable names a Service that the program can do without.
  if ((!wait.called && !near && elsewhere.size() != 1) || IsFoundElsewhere(input, from, wait)) return;
  Edge way{.called = wait.called,
           .weak = wait.kind == Wait::Kind::kHost && !Contains(wait.name, ".svc"),
           .doubt = DoubtOfAbsence(from, name, wait, near || !elsewhere.empty())};
  if (!near && !wait.IsConfirmed() && IsInMeshOfClusters(input, from)) way.doubt = kServedElsewhere;
  if (const auto meant = NearMiss(name.ns, elsewhere)) elsewhere = {*meant};
  elsewhere.resize(std::min(elsewhere.size(), kMostNamespaces));
  const diagnosis::Target service{"Service", name.ns, name.service};
  way = Extended(std::move(way), "ServiceMissing", service,
                 {{"near", close},
                  {"host", wait.kind == Wait::Kind::kHost && !Contains(wait.name, ".") ? wait.name : ""},
                  {"others", Join(elsewhere, ", ")},
                  {"other", elsewhere.empty() ? "" : elsewhere.front()}});
  if (!elsewhere.empty())
    way.links.back().tenant_message =
        diagnosis::DescribeRoot("ServiceMissing", service, {{"near", close}}).sentence;
  edges.list.push_back(std::move(way));
}

std::optional<Edge> MissingPort(const Service& service, const std::optional<state::EndpointsState>& endpoints,
                                int port, Edge way) {
  // A headless Service gives its Pods' own addresses, on which any port may be open.
  if (port == 0 || service.IsHeadless() || service.ports.empty()) return std::nullopt;
  const diagnosis::Target root{"Service", service.meta.ns, service.meta.name};
  const auto offered = std::ranges::find(service.ports, port, &model::ServicePort::port);
  if (offered == service.ports.end()) {
    std::vector<std::string> ports;
    for (const auto& other : service.ports) ports.push_back(std::to_string(other.port));
    return Extended(
        std::move(way), "PortNotOffered", root,
        {{"port", std::to_string(port)}, {"ports", Join(ports, ", ")}, {"choice", Join(ports, " or ")}});
  }
  const auto& target = offered->target.text;
  if (!endpoints || !endpoints->serving || service.selector.empty() || ParseNumber<int>(target) ||
      target.empty() || std::ranges::count(endpoints->ports, offered->name, &model::ServicePort::name) > 0)
    return std::nullopt;
  return Extended(std::move(way), "TargetPortMissing", root,
                  {{"port", std::to_string(port)}, {"target port", target}});
}

// Declared ports are optional, so this takes a call that has failed.
std::optional<Edge> ClosedTargetPort(RootInput& input, const Service& service, int port) {
  const auto offered = std::ranges::find(service.ports, port, &model::ServicePort::port);
  const auto target = offered == service.ports.end() ? std::nullopt : ParseNumber<int>(offered->target.text);
  if (!target || service.selector.empty() || service.IsHeadless()) return std::nullopt;
  const KnownWorkload* backend = nullptr;
  for (const auto* workload : input.WorkloadsWith(service.meta.ns, service.selector)) {
    const auto& state = *workload->state;
    if (state.wanted == 0) continue;
    if (std::ranges::count(state.ports, *target) > 0 ||
        (!state.declares_ports && std::ranges::count(state.ports, port) == 0))
      return std::nullopt;
    backend = workload;
  }
  if (backend == nullptr) return std::nullopt;
  return Extended({}, "TargetPortClosed", {"Service", service.meta.ns, service.meta.name},
                  {{"port", std::to_string(port)},
                   {"target port", offered->target.text},
                   {"workload", TitleOf(backend->name)},
                   {"ports", fmt::format("{}", fmt::join(backend->state->ports, ", "))}});
}

bool Answers(const Service& service, const state::EndpointsState& endpoints, const ServiceName& name,
             const Wait& wait) {
  // A Pod that is published before it is Ready may well take connections from its peers.
  if (name.pod.empty()) return wait.dns_only ? endpoints.published : endpoints.serving;
  const auto& hosts =
      wait.dns_only && service.publishes_unready ? endpoints.published_hosts : endpoints.serving_hosts;
  return std::ranges::count(hosts, name.pod) > 0;
}

}  // namespace

std::vector<std::string> NamespacesWith(RootInput& input, const ServiceName& name) {
  std::vector<std::string> found;
  for (const auto ns : input.NamespacesOfService(name.service)) {
    if (ns != name.ns) found.emplace_back(ns);
  }
  return found;
}

void FollowService(RootInput& input, const Stall& from, const ServiceName& name, const Wait& wait,
                   Edges& edges) {
  const auto service = input.view().Get<Service>(name.ns, name.service);
  if (!service) {
    if (!service.absent() && wait.called) edges.CannotSee(model::Kind::kService, name.ns);
    if (service.absent()) AddMissingService(input, from, name, wait, edges);
    return;
  }
  if (!service->external_name.empty() || (wait.dns_only && !service->IsHeadless() && name.pod.empty()))
    return;
  // A program is often told its own address.
  const bool own =
      name.ns == from.ns && !service->selector.empty() && HasAll(from.footprint.labels, service->selector);
  if (own && !wait.called) return;

  const auto endpoints = input.EndpointsOf(name.ns, name.service);
  // A Pod's own name gives its own address, on which any port may be open.
  if (auto edge = MissingPort(*service.value, endpoints, name.pod.empty() ? wait.port : 0,
                              {.called = wait.called, .doubt = wait.port_unsure ? kMayBeOverridden : ""}))
    return edges.list.push_back(*std::move(edge));
  if (!endpoints) {
    if (wait.called) edges.CannotSee(model::Kind::kEndpointSlice, name.ns);
    return;
  }
  const diagnosis::Target object{"Service", name.ns, name.service};
  if (!Answers(*service.value, *endpoints, name, wait)) {
    const size_t first = edges.list.size();
    FollowBackends(input, from, *service.value, *endpoints, name.pod,
                   Extended({.called = wait.called}, "ServiceNotReady", object, {{"pod", name.pod}}), edges);
    const char* doubt = wait.kind == Wait::Kind::kHost && name.pod.empty() && !wait.IsConfirmed()
                            ? DoubtOfEmptiness(input, from, *service.value)
                            : nullptr;
    for (auto& edge : std::span(edges.list).subspan(doubt != nullptr ? first : edges.list.size())) {
      // Pods that are meant to serve a call here, and are stalled, are at fault all the same.
      edge.weak = true;
      if (edge.to == nullptr || !wait.called) edge.doubt = doubt;
    }
    return;
  }
  if (wait.kind != Wait::Kind::kHost || wait.dns_only || wait.proxied) return;
  if (from.finding.subcause == diagnosis::SubcauseNamed("ConnectionRefused") && wait.IsConfirmed() &&
      name.pod.empty()) {
    if (auto edge = ClosedTargetPort(input, *service.value, wait.port))
      return edges.list.push_back(*std::move(edge));
  }
  if (auto edge = PolicyInTheWay(input, from, *service.value, *endpoints, wait, !name.pod.empty())) {
    edge->links.insert(edge->links.begin(), Extended({}, "ServiceReady", object).links.front());
    edges.list.push_back(*std::move(edge));
  }
}

}  // namespace podstall::roots
