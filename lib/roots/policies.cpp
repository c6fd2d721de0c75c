#include "base/text.h"
#include "roots/edges.h"

// A policy is blamed only if it is sure to block. What cannot be told, such as whether an ipBlock holds a
// Pod's address, counts as allowed.
namespace podstall::roots {
namespace {

using model::NetworkPolicy;

enum class Answer : uint8_t { kNo, kMaybe, kYes };

// Labels, of which there may be more than are known.
struct Labels {
  model::StringMap known;
  bool complete = false;
};

// One end of a connection.
struct Party {
  std::string ns;
  Labels pod;
};

// Controllers add these to a template's labels.
bool IsGeneratedLabel(std::string_view key) {
  return OneOf(key, {"pod-template-hash", "controller-revision-hash", "pod-template-generation",
                     "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"});
}

Answer Selects(const model::LabelSelector& selector, const Labels& labels) {
  auto expressions = selector.expressions;
  for (const auto& [key, value] : selector.labels) expressions.push_back({key, "In", {value}});
  Answer answer = Answer::kYes;
  for (const auto& [key, op, values] : expressions) {
    const bool present = model::Has(labels.known, key);
    const bool listed = present && std::ranges::count(values, model::Get(labels.known, key)) > 0;
    const bool holds = op == "In" ? listed : op == "NotIn" ? !listed : present == (op == "Exists");
    const bool unknown = !present && (!labels.complete || IsGeneratedLabel(key));
    answer = std::min(answer, unknown ? Answer::kMaybe : holds ? Answer::kYes : Answer::kNo);
  }
  return answer;
}

Labels NamespaceLabels(Scene& scene, const std::string& name) {
  const auto ns = scene.view().Get<model::Namespace>("", name);
  Labels labels{ns ? ns->meta.labels : model::StringMap{}, static_cast<bool>(ns)};
  labels.known.emplace_back("kubernetes.io/metadata.name", name);
  return labels;
}

bool MayAllowPort(const model::PolicyPort& allowed, int port) {
  if (allowed.port.text.empty()) return true;
  const auto number = ParseNumber<int>(allowed.port.text);
  if (!number || port == 0) return true;
  return port >= *number && port <= std::max(*number, allowed.end_port);
}

// `other` is null for a peer that could be anywhere.
bool MayAllow(Scene& scene, const NetworkPolicy& policy, const model::PolicyRule& rule, const Party* other,
              int port) {
  const auto is_peer = [&](const model::PolicyPeer& peer) {
    if (peer.ip_block) return true;
    if (other == nullptr) return peer.namespaces.has_value() || policy.meta.ns == "kube-system";
    const bool in_namespace =
        peer.namespaces ? Selects(*peer.namespaces, NamespaceLabels(scene, other->ns)) != Answer::kNo
                        : other->ns == policy.meta.ns;
    return in_namespace && (!peer.pods || Selects(*peer.pods, other->pod) != Answer::kNo);
  };
  return (rule.peers.empty() || std::ranges::any_of(rule.peers, is_peer)) &&
         (rule.ports.empty() ||
          std::ranges::any_of(rule.ports, [&](const auto& allowed) { return MayAllowPort(allowed, port); }));
}

// The policy to mend, if those of `subject` are sure to shut `other` out. One with rules of its own is
// likelier to be wrong than one that denies all.
const NetworkPolicy* Blocker(Scene& scene, bool egress, const Party& subject, const Party* other, int port) {
  const auto policies = scene.view().List<NetworkPolicy>(subject.ns);
  if (!policies.complete) return nullptr;
  const auto rules = [&](const NetworkPolicy& policy) -> const auto& {
    return egress ? policy.egress : policy.ingress;
  };
  const NetworkPolicy* blocker = nullptr;
  for (const auto& item : policies.items) {
    const auto& policy = *item.value;
    const bool applies = policy.types.empty()
                             ? !egress || !policy.egress.empty()
                             : std::ranges::count(policy.types, egress ? "Egress" : "Ingress") > 0;
    const auto selected = applies ? Selects(policy.pods, subject.pod) : Answer::kNo;
    if (selected == Answer::kNo) continue;
    if (std::ranges::any_of(rules(policy),
                            [&](const auto& rule) { return MayAllow(scene, policy, rule, other, port); }))
      return nullptr;
    const auto rank = [&](const NetworkPolicy& it) {
      return std::pair(it.pods != model::LabelSelector{},
                       rules(it).empty() == (it.pods == model::LabelSelector{}));
    };
    if (selected == Answer::kYes && (blocker == nullptr || rank(policy) > rank(*blocker))) blocker = &policy;
  }
  return blocker;
}

Edge Blame(const NetworkPolicy& policy, const std::string& what, std::string fix) {
  const auto& [ns, name] = std::tie(policy.meta.ns, policy.meta.name);
  return {
      .links = {{"NetworkPolicy", ns, name, kBlockedByNetworkPolicy,
                 fmt::format("NetworkPolicy {} {}, and no other policy allows it.", name, what)}},
      .fix = std::move(fix),
      .next = {Kubectl(ns, {"describe", "networkpolicy/" + name}), Kubectl(ns, {"get", "networkpolicies"})}};
}

// The port on the server's Pod, or 0 if it is not known.
int TargetOf(const model::Service& service, const state::EndpointsState& endpoints, int port) {
  if (service.IsHeadless()) return port;
  const auto offered = port == 0 && service.ports.size() == 1
                           ? service.ports.begin()
                           : std::ranges::find(service.ports, port, &model::ServicePort::port);
  if (offered == service.ports.end()) return 0;
  const auto actual = std::ranges::find(endpoints.ports, offered->name, &model::ServicePort::name);
  return actual == endpoints.ports.end() ? 0 : actual->port;
}

// Policies do not hold for a Pod in its node's network.
bool IsExempt(const Stall& from) { return from.details == nullptr || from.details->host_network; }

}  // namespace

std::optional<Edge> PolicyInTheWay(Scene& scene, const Stall& from, const model::Service& service,
                                   const state::EndpointsState& endpoints, int port) {
  const auto& ns = service.meta.ns;
  if (IsExempt(from) || service.selector.empty()) return std::nullopt;
  if (scene.view().List<NetworkPolicy>(ns).items.empty() &&
      scene.view().List<NetworkPolicy>(from.ns).items.empty())
    return std::nullopt;
  const Party client{from.ns, {from.footprint.labels, true}};
  std::vector<Party> servers;
  for (const auto& workload : scene.WorkloadsIn(ns)) {
    if (workload.state->wanted > 0 && HasAll(workload.state->labels, service.selector))
      servers.push_back({ns, {workload.state->labels, true}});
  }
  for (const auto& occupant : scene.Occupants()) {
    if (*occupant.ns == ns && HasAll(occupant.example->labels, service.selector))
      servers.push_back({ns, {occupant.example->labels, true}});
  }
  if (servers.empty()) servers.push_back({ns, {service.selector, false}});

  const auto target = TargetOf(service, endpoints, port);
  const auto on_port = target == 0 ? "" : fmt::format(" on port {}", target);
  const auto who =
      fmt::format("{} {}{}", from.workload.kind, from.ns == ns ? "" : from.ns + "/", from.workload.name);
  const auto whom =
      fmt::format("the Pods of Service {}{}{}", from.ns == ns ? "" : ns + "/", service.meta.name, on_port);
  std::optional<Edge> edge;
  for (const auto& server : servers) {
    const auto* out = Blocker(scene, /*egress=*/true, client, &server, target);
    const auto* in = Blocker(scene, /*egress=*/false, server, &client, target);
    if (out == nullptr && in == nullptr) return std::nullopt;
    const auto fix = fmt::format("Add {} that lets {} reach {}.",
                                 out == nullptr  ? "an ingress rule"
                                 : in == nullptr ? "an egress rule"
                                                 : "an ingress and an egress rule",
                                 who, whom);
    edge = Blame(in != nullptr ? *in : *out, fmt::format("keeps {} from reaching {}", who, whom), fix);
  }
  return edge;
}

std::optional<Edge> PolicyAgainstDns(Scene& scene, const Stall& from) {
  if (IsExempt(from)) return std::nullopt;
  const Party client{from.ns, {from.footprint.labels, true}};
  const NetworkPolicy* policy = nullptr;
  for (const int port : {5353, 53}) {  // OpenShift's DNS listens on the first.
    policy = Blocker(scene, /*egress=*/true, client, nullptr, port);
    if (policy == nullptr) return std::nullopt;
  }
  return Blame(
      *policy,
      fmt::format("keeps {} {} from reaching the cluster's DNS", from.workload.kind, from.workload.name),
      "Add an egress rule for UDP and TCP port 53 to the DNS Pods in kube-system.");
}

}  // namespace podstall::roots
