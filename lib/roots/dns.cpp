#include "roots/policies.h"

namespace podstall::roots {
namespace {

constexpr int kDnsPort = 53;

struct DnsService {
  const model::Service* service;
  std::optional<state::EndpointsState> endpoints;

  [[nodiscard]] bool Serves() const { return endpoints && endpoints->serving; }
};

// A cluster may have several, as one that is moving from one to another has.
std::vector<DnsService> DnsServices(RootInput& input) {
  std::vector<DnsService> found;
  const auto add = [&](const char* ns, const char* name) {
    if (input.view().Get<model::Namespace>("", ns).absent()) return;
    if (const auto service = input.view().Get<model::Service>(ns, name))
      found.push_back({service.value, input.EndpointsOf(ns, name)});
  };
  for (const char* name : {"kube-dns", "coredns", "rke2-coredns-rke2-coredns"}) add("kube-system", name);
  if (found.empty()) add("openshift-dns", "dns-default");
  return found;
}

bool HasNodeLocalDns(RootInput& input) {
  return !RunningAgent(input, {"node-local-dns", "nodelocaldns"}).empty();
}

// Without a Service to tell, it is where clusters usually have it.
std::vector<Destination> DnsDestinations(RootInput& input, const Stall& from,
                                         std::span<const DnsService> services) {
  std::vector<Destination> all;
  for (const auto& [service, endpoints] : services) {
    for (auto& to :
         DestinationsOf(input, *service, endpoints.value_or(state::EndpointsState({})), kDnsPort, false)) {
      if (to.port == 0 && service->meta.ns == "kube-system") to.port = kDnsPort;
      all.push_back(std::move(to));
    }
  }
  if (all.empty()) {
    all.push_back({{"kube-system"}, kDnsPort});
    if (!input.view().Get<model::Namespace>("", "openshift-dns").absent())
      all.push_back({{"openshift-dns"}, 5353});
  }
  // A resolver asks over UDP, and tries TCP only for an answer that was cut short.
  const bool may_use_tcp = std::ranges::count(from.details->dns_options, "use-vc") > 0;
  for (auto& to : all) to.protocol = may_use_tcp ? "" : "UDP";
  return all;
}

std::optional<Edge> PolicyAgainstDns(RootInput& input, const Stall& from, const dependencies::Wait& wait,
                                     std::span<const DnsService> services) {
  if (!HasPolicies(input, from.ns) &&
      (services.empty() || !HasPolicies(input, services.front().service->meta.ns)))
    return std::nullopt;
  // Any call by name shows that names are found.
  const auto block = FindBlock(input, from, DnsDestinations(input, from, services), "",
                               [](const auto& /*call*/) { return true; });
  if (!block) return std::nullopt;

  const auto& to = block->to;
  const int port = to.port == 0 ? kDnsPort : to.port;
  std::string mistake;
  bool may_be_meant = false;  // A rule for DNS leads to where a DNS that is not known may be.
  for (const auto& rule : block->ingress != nullptr ? block->ingress->ingress : block->egress->egress) {
    if (ListsPort(rule, port, "UDP")) {
      mistake = "selects other namespaces or Pods";
      may_be_meant =
          may_be_meant || (services.empty() && std::ranges::any_of(rule.peers, [&](const auto& peer) {
                             return peer.namespaces && MaySelectNamespace(input, *peer.namespaces);
                           }));
    } else if (mistake.empty() && ListsPort(rule, port, "TCP")) {
      mistake = "lacks UDP";
    }
  }
  auto edge = Blame(*block, wait, "DnsBlocked",
                    {{"workload", TitleOf(from.workload)},
                     {"port", std::to_string(port)},
                     {"mistake", mistake},
                     {"client namespace", block->ingress != nullptr ? from.ns : ""},
                     {"dns namespace", to.server.ns}});
  const auto is_empty = [](const DnsService& it) { return it.endpoints && !it.endpoints->any; };
  if (may_be_meant || (!services.empty() && std::ranges::all_of(services, is_empty))) {
    edge.doubt = "podstall cannot see which DNS the Pod asks.";
  } else if (HasNodeLocalDns(input)) {
    edge.doubt = "The Pod may ask the DNS cache on its own node, which network plugins often exempt.";
  }
  return edge;
}

}  // namespace

void FollowClusterDns(RootInput& input, const Stall& from, const dependencies::Wait& wait, bool names_service,
                      Edges& edges) {
  const auto services = DnsServices(input);
  if (auto policy = PolicyAgainstDns(input, from, wait, services)) edges.list.push_back(*std::move(policy));
  if (services.empty() || !services.front().endpoints || services.front().Serves()) return;
  const auto& [service, endpoints] = services.front();
  const auto way =
      Extended({.called = wait.called}, "DnsNotReady", {"Service", service->meta.ns, service->meta.name});
  Edges behind;
  FollowBackends(input, from, *service, *endpoints, "", way, behind);
  for (auto& edge : behind.list) {
    // Some clusters keep the Service, and answer at its address by other means.
    if (edge.links.back().cause == "ServiceSelectsNothing") continue;
    // A node's cache sends outside names straight to the node's resolver.
    if (edge.to == nullptr || std::ranges::any_of(services, &DnsService::Serves) ||
        (!names_service && HasNodeLocalDns(input)))
      edge.doubt = "Another DNS may answer in its place.";
    edges.list.push_back(std::move(edge));
  }
}

}  // namespace podstall::roots
