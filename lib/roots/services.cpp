#include "base/near_miss.h"
#include "base/text.h"
#include "roots/edges.h"

namespace podstall::roots {
namespace {

using diagnosis::ServiceName;
using model::Service;
using waits::Wait;

// Of other namespaces that have a Service of the wanted name.
constexpr size_t kMostNamespaces = 3;

// The namespaces other than `ns` that have this Service.
std::vector<std::string> NamespacesWith(Scene& scene, const ServiceName& name) {
  std::vector<std::string> found;
  for (const auto ns : scene.NamespacesOfService(name.service)) {
    if (ns != name.ns) found.emplace_back(ns);
  }
  return found;
}

void AddMissingService(Scene& scene, const ServiceName& name, Edge way, Edges& edges) {
  const auto near = NearMiss(name.service, scene.view().List<Service>(name.ns).Names());
  auto elsewhere = NamespacesWith(scene, name);
  // Many a variable names a Service that the program can do without.
  if (!way.called && !near && elsewhere.size() != 1) return;
  if (const auto close = NearMiss(name.ns, elsewhere)) elsewhere = {*close};
  elsewhere.resize(std::min(elsewhere.size(), kMostNamespaces));
  const auto plain =
      fmt::format("Service {} does not exist in namespace {}{}", name.service, name.ns, NearMissText(near));
  Link root{"Service", name.ns, name.service, kServiceMissing, plain + "."};
  way.fix = fmt::format("Create Service {} in namespace {}, or correct the name that the container uses.",
                        name.service, name.ns);
  if (!elsewhere.empty()) {
    root.tenant_message =
        std::exchange(root.message, fmt::format("{}; there is one in {}.", plain, Join(elsewhere, ", ")));
    way.fix = fmt::format("If that is the one, name it with its namespace: {}.{}.svc.", name.service,
                          elsewhere.front());
  }
  if (near)
    way.fix = fmt::format("Change {} to {} where the container names it, or create Service {}.", name.service,
                          *near, name.service);
  way.next = {Kubectl(name.ns, {"get", "services"})};
  way.links.push_back(std::move(root));
  edges.list.push_back(std::move(way));
}

std::optional<Edge> MissingPort(const Service& service, const std::optional<state::EndpointsState>& endpoints,
                                int port, Edge way) {
  // A headless Service gives its Pods' own addresses, on which any port may be open.
  if (port == 0 || service.IsHeadless() || service.ports.empty()) return std::nullopt;
  const auto& [ns, name] = std::tie(service.meta.ns, service.meta.name);
  Link root{"Service", ns, name, kServicePortMissing};
  const auto offered = std::ranges::find(service.ports, port, &model::ServicePort::port);
  if (offered == service.ports.end()) {
    std::vector<std::string> ports;
    for (const auto& other : service.ports) ports.push_back(std::to_string(other.port));
    root.message = fmt::format("Service {} has no port {}; it offers {}.", name, port, Join(ports, ", "));
    way.fix = fmt::format("Add port {} to Service {}, or have the container use {}.", port, name,
                          Join(ports, " or "));
  } else if (endpoints && endpoints->serving && !service.selector.empty() &&
             !ParseNumber<int>(offered->target.text) && !offered->target.text.empty() &&
             std::ranges::count(endpoints->ports, offered->name, &model::ServicePort::name) == 0) {
    root.message = fmt::format("Service {} sends port {} to a port named {}, which its Pods do not have.",
                               name, port, offered->target.text);
    way.fix = fmt::format("Correct the targetPort of Service {}, or name the container's port {}.", name,
                          offered->target.text);
  } else {
    return std::nullopt;
  }
  way.next = {Kubectl(ns, {"get", "service/" + name, "-o", "jsonpath={.spec.ports}"})};
  way.links.push_back(std::move(root));
  return way;
}

bool Answers(const Service& service, const state::EndpointsState& endpoints, const ServiceName& name,
             const Wait& wait) {
  // A Pod that is published before it is Ready may well take connections from its peers.
  if (name.pod.empty()) return wait.dns_only ? endpoints.published : endpoints.serving;
  const auto& hosts =
      wait.dns_only && service.publishes_unready ? endpoints.published_hosts : endpoints.serving_hosts;
  return std::ranges::count(hosts, name.pod) > 0;
}

void FollowClusterDns(Scene& scene, const Stall& from, bool called, Edges& edges) {
  if (auto policy = PolicyAgainstDns(scene, from)) {
    policy->called = called;
    edges.list.push_back(*std::move(policy));
  }
  constexpr std::array<std::pair<const char*, const char*>, 4> kDnsServices{
      {{"kube-system", "kube-dns"},
       {"kube-system", "coredns"},
       {"kube-system", "rke2-coredns-rke2-coredns"},
       {"openshift-dns", "dns-default"}}};
  for (const auto& [ns, name] : kDnsServices) {
    if (scene.view().Get<model::Namespace>("", ns).absent()) continue;
    const auto service = scene.view().Get<Service>(ns, name);
    if (!service) continue;
    const auto endpoints = scene.EndpointsOf(ns, name);
    if (!endpoints || endpoints->serving) return;
    Edges behind;
    const Link link{"Service", ns, name, "",
                    fmt::format("Service {}, the cluster's DNS, has no ready Pod.", name)};
    FollowBackends(scene, from, *service.value, *endpoints, "", {.links = {link}, .called = called}, behind);
    // Some clusters keep the Service, and answer at its address by other means.
    std::erase_if(behind.list,
                  [](const Edge& edge) { return edge.links.back().cause == kServiceSelectsNothing; });
    edges.list.insert(edges.list.end(), behind.list.begin(), behind.list.end());
    return;
  }
}

// Which of the Services that a host may name it does name. Empty for a host outside the cluster.
std::optional<ServiceName> Resolve(Scene& scene, const Stall& from, const Wait& wait, Edges& edges) {
  const auto& view = scene.view();
  const auto names = diagnosis::ServiceNamesOf(wait.name, from.ns);
  std::optional<ServiceName> missing;
  for (const auto& name : names) {
    if (name.certain) return name;
    const auto ns = view.Get<model::Namespace>("", name.ns);
    if (ns.absent() && name.ns != from.ns) continue;
    const auto service = view.Get<Service>(name.ns, name.service);
    if (service && (name.pod.empty() || service->IsHeadless())) return name;
    const bool ordinal =
        !name.pod.empty() && ParseNumber<int>(name.pod.substr(name.pod.rfind('-') + 1)).has_value();
    // "db.infra" is meant for the cluster if there is such a namespace, and "zk-0.zk" if zk-0 is such a Pod.
    const bool meant = name.pod.empty() ? static_cast<bool>(ns)
                                        : ordinal && view.Get<model::Workload>(
                                                         name.ns, name.pod.substr(0, name.pod.rfind('-')),
                                                         model::Kind::kStatefulSet);
    if (meant && service.absent()) missing = name;
    if (meant && wait.called && service.presence == state::Presence::kUnknown)
      edges.CannotSee(model::Kind::kService, name.ns);
  }
  if (missing || names.size() != 2 || !view.Get<model::Namespace>("", names.back().ns).absent())
    return missing;
  const auto near = NearMiss(names.back().ns, NamespacesWith(scene, names.back()));
  return near && EditDistance(*near, names.back().ns) <= 2 ? std::optional(names.back()) : std::nullopt;
}

// A short name may also be a Node's, the Pod's own, or one in a domain that the Pod searches.
bool MayBeFoundElsewhere(Scene& scene, const Stall& from, const Wait& wait) {
  if (wait.kind != Wait::Kind::kHost || Contains(wait.name, ".")) return false;
  return wait.name == from.footprint.pod ||
         (from.details != nullptr && !from.details->dns_searches.empty()) ||
         scene.view().Get<model::Node>("", wait.name);
}

}  // namespace

void FollowService(Scene& scene, const Stall& from, const ServiceName& name, const Wait& wait, Edges& edges) {
  const Edge way{.called = wait.called};
  const auto service = scene.view().Get<Service>(name.ns, name.service);
  if (!service) {
    if (!service.absent() && wait.called) edges.CannotSee(model::Kind::kService, name.ns);
    if (service.absent() && !MayBeFoundElsewhere(scene, from, wait))
      AddMissingService(scene, name, way, edges);
    return;
  }
  if (!service->external_name.empty() || (wait.dns_only && !service->IsHeadless())) return;
  // A program is often told its own address.
  const bool own =
      name.ns == from.ns && !service->selector.empty() && HasAll(from.footprint.labels, service->selector);
  if (own && !wait.called) return;

  const auto endpoints = scene.EndpointsOf(name.ns, name.service);
  if (auto edge = MissingPort(*service.value, endpoints, wait.port, way))
    return edges.list.push_back(*std::move(edge));
  if (!endpoints) {
    if (wait.called) edges.CannotSee(model::Kind::kEndpointSlice, name.ns);
    return;
  }
  if (!Answers(*service.value, *endpoints, name, wait)) {
    const Link link{
        "Service", name.ns, name.service, "",
        fmt::format("Service {} has no ready Pod{}.", name.service, name.pod.empty() ? "" : " " + name.pod)};
    return FollowBackends(scene, from, *service.value, *endpoints, name.pod,
                          {.links = {link}, .called = wait.called}, edges);
  }
  if (wait.kind != Wait::Kind::kHost || wait.dns_only) return;
  if (auto edge = PolicyInTheWay(scene, from, *service.value, *endpoints, wait.port)) {
    edge->called = wait.called;
    edge->links.insert(edge->links.begin(), {"Service", name.ns, name.service, "",
                                             fmt::format("Service {} has ready Pods.", name.service)});
    edges.list.push_back(*std::move(edge));
  }
}

void FollowHost(Scene& scene, const Stall& from, const Wait& wait, Edges& edges) {
  if (from.details == nullptr || !from.details->UsesClusterDns()) return;
  auto name = Resolve(scene, from, wait, edges);
  if (name) {
    // An ExternalName Service is often an alias for one in another namespace.
    const auto alias = scene.view().Get<Service>(name->ns, name->service);
    const auto target =
        alias ? diagnosis::ServiceNamesOf(alias->external_name, name->ns) : std::vector<ServiceName>{};
    if (!target.empty() && target.front().certain && Contains(alias->external_name, ".svc."))
      name = target.front();
    FollowService(scene, from, *name, wait, edges);
  }
  // A variable alone does not show that the program looks an outside name up.
  if (wait.called || (name && scene.view().Get<Service>(name->ns, name->service)))
    FollowClusterDns(scene, from, wait.called, edges);
}

}  // namespace podstall::roots
