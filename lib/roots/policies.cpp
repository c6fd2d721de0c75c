#include "roots/policies.h"

#include "base/text.h"
#include "model/revision.h"

namespace podstall::roots {
namespace {

using model::NetworkPolicy;

enum class Answer : uint8_t { kNo, kMaybe, kYes };

// Controllers add these to a template's labels.
bool IsGeneratedLabel(std::string_view key) {
  return model::IsRevisionLabel(key) ||
         OneOf(key, {"statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"});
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

Labels NamespaceLabels(RootInput& input, const std::string& name) {
  const auto ns = input.view().Get<model::Namespace>("", name);
  Labels labels{ns ? ns->meta.labels : model::StringMap{}, static_cast<bool>(ns)};
  labels.known.emplace_back("kubernetes.io/metadata.name", name);
  return labels;
}

// Without a selector of namespaces, a peer is in `home`, or in any if that is empty.
bool MayBe(RootInput& input, const model::PolicyPeer& peer, const std::string& home, const Party& party) {
  if (peer.ip_block) return true;
  const bool in_namespace = peer.namespaces
                                ? Selects(*peer.namespaces, NamespaceLabels(input, party.ns)) != Answer::kNo
                                : home.empty() || party.ns == home;
  return in_namespace && (!peer.pods || Selects(*peer.pods, party.pod) != Answer::kNo);
}

bool MayAllow(RootInput& input, std::span<const model::PolicyRule> rules, const std::string& home,
              const Party& other, const Destination& to) {
  return std::ranges::any_of(rules, [&](const model::PolicyRule& rule) {
    return (rule.ports.empty() || ListsPort(rule, to.port, to.protocol)) &&
           (rule.peers.empty() || std::ranges::any_of(rule.peers, [&](const auto& peer) {
              return MayBe(input, peer, home, other);
            }));
  });
}

// A Pod that is not known to have such a label does not have it.
bool IsTemplateLabel(std::string_view key) { return !IsGeneratedLabel(key); }

auto PoliciesIn(RootInput& input, const std::string& ns) {
  return input.view().Index<NetworkPolicy>(ns, [](const state::Listing<NetworkPolicy>& policies) {
    BySelector<NetworkPolicy> index;
    for (const auto& item : policies.items) index.Add(*item.value, &item.value->pods, IsTemplateLabel);
    return index;
  });
}

// At least those that may select the Pod.
template <class Item>
std::vector<const Item*> ThoseFor(RootInput& input, const BySelector<Item>& index, const Labels& pod) {
  auto found = pod.complete ? index.For(pod.known) : index.all();
  input.view().CountListed(found.size());
  return found;
}

struct OtherPolicies {
  BySelector<model::OtherPolicy::Part> parts;
  bool unseen = false;  // There may be some, but none can be seen.
};

auto OtherPoliciesOf(RootInput& input) {
  return input.view().Index<model::OtherPolicy>("", [](const state::Listing<model::OtherPolicy>& policies) {
    OtherPolicies others{.unseen = !policies.complete && policies.items.empty()};
    for (const auto& item : policies.items) {
      for (const auto& part : item.value->parts) {
        const auto& subject = part.subject;
        others.parts.Add(part, subject.pods && !subject.ip_block ? &*subject.pods : nullptr, IsTemplateLabel);
      }
    }
    return others;
  });
}

bool OtherEngineMayAllow(RootInput& input, bool egress, const Party& subject, const Party& other,
                         const Destination& to) {
  return std::ranges::any_of(ThoseFor(input, OtherPoliciesOf(input)->parts, subject.pod),
                             [&](const auto* part) {
                               return MayBe(input, part->subject, "", subject) &&
                                      MayAllow(input, egress ? part->egress : part->ingress, "", other, to);
                             });
}

// The policies that apply to a connection have been as they are since `created`, unless one was `edited`.
struct PolicyAge {
  WallTime created{};
  bool edited = false;
};

// The policy to mend, if those of one end are sure to shut the other out. One with a rule for this port, or
// with any rules, is likelier to be wrong than one that denies all.
const NetworkPolicy* Blocker(RootInput& input, bool egress, const Party& client, const Destination& to,
                             PolicyAge& age) {
  const Party &subject = egress ? client : to.server, &other = egress ? to.server : client;
  const auto policies = PoliciesIn(input, subject.ns);
  if (!input.view().Require(model::kKindOf<NetworkPolicy>, subject.ns)) return nullptr;
  const auto rules = [&](const NetworkPolicy& policy) -> const auto& {
    return egress ? policy.egress : policy.ingress;
  };
  const auto rank = [&](const NetworkPolicy& it) {
    const bool of_all = it.pods == model::LabelSelector{};
    return std::tuple(
        std::ranges::any_of(rules(it), [&](const auto& rule) { return ListsPort(rule, to.port, ""); }),
        !of_all, rules(it).empty() == of_all);
  };
  const NetworkPolicy* blocker = nullptr;
  PolicyAge with_these = age;
  for (const auto* candidate : ThoseFor(input, *policies, subject.pod)) {
    const auto& policy = *candidate;
    const bool applies = policy.types.empty()
                             ? !egress || !policy.egress.empty()
                             : std::ranges::count(policy.types, egress ? "Egress" : "Ingress") > 0;
    const auto selected = applies ? Selects(policy.pods, subject.pod) : Answer::kNo;
    if (selected == Answer::kNo) continue;
    if (MayAllow(input, rules(policy), policy.meta.ns, other, to)) return nullptr;
    with_these = {std::max(with_these.created, policy.meta.created.value_or(WallTime{})),
                  with_these.edited || policy.meta.generation > 1};
    if (selected == Answer::kYes && (blocker == nullptr || rank(policy) > rank(*blocker))) blocker = &policy;
  }
  if (blocker == nullptr || OtherEngineMayAllow(input, egress, subject, other, to)) return nullptr;
  age = with_these;
  return blocker;
}

std::optional<Block> BlockOf(RootInput& input, const Party& client, std::span<const Destination> destinations,
                             PolicyAge& age) {
  std::optional<Block> first;
  for (const auto& to : destinations) {
    // What a policy does to a Pod in its node's network is left to the plugin, and most ignore it.
    if (to.server.host_network) return std::nullopt;
    const Block block{Blocker(input, /*egress=*/true, client, to, age),
                      Blocker(input, /*egress=*/false, client, to, age), to};
    if (block.egress == nullptr && block.ingress == nullptr) return std::nullopt;
    if (!first) first = block;
  }
  return first;
}

// The port on the server's Pod, and its protocol.
Destination TargetOf(const model::Service& service, const state::EndpointsState& endpoints, int port,
                     bool one_pod) {
  const auto offered = port == 0 && service.ports.size() == 1
                           ? service.ports.begin()
                           : std::ranges::find(service.ports, port, &model::ServicePort::port);
  Destination target{.port = service.IsHeadless() || one_pod ? port : 0};
  if (offered == service.ports.end()) return target;
  if (std::ranges::count(service.ports, offered->port, &model::ServicePort::port) == 1)
    target.protocol = offered->protocol.empty() ? "TCP" : offered->protocol;
  const auto actual = std::ranges::find(endpoints.ports, offered->name, &model::ServicePort::name);
  if (!service.IsHeadless() && !one_pod && actual != endpoints.ports.end()) target.port = actual->port;
  return target;
}

}  // namespace

bool HasPolicies(RootInput& input, const std::string& ns) { return !PoliciesIn(input, ns)->all().empty(); }

bool ListsPort(const model::PolicyRule& rule, int port, std::string_view protocol) {
  return std::ranges::any_of(rule.ports, [&](const model::PolicyPort& allowed) {
    if (!protocol.empty() && protocol != (allowed.protocol.empty() ? "TCP" : allowed.protocol)) return false;
    const auto number = ParseNumber<int>(allowed.port.text);
    return !number || port == 0 || (port >= *number && port <= std::max(*number, allowed.end_port));
  });
}

bool MaySelectNamespace(RootInput& input, const model::LabelSelector& selector) {
  const auto namespaces = input.view().List<model::Namespace>("");
  return namespaces.items.empty() || std::ranges::any_of(namespaces.items, [&](const auto& item) {
           return Selects(selector, NamespaceLabels(input, std::string(item.name))) != Answer::kNo;
         });
}

std::vector<Destination> DestinationsOf(RootInput& input, const model::Service& service,
                                        const state::EndpointsState& endpoints, int port, bool one_pod) {
  const auto& ns = service.meta.ns;
  const auto target = TargetOf(service, endpoints, port, one_pod);
  std::vector<Destination> found;
  const auto add = [&](const model::StringMap& labels, bool complete, bool host_network) {
    found.emplace_back(target).server = {ns, {labels, complete}, host_network};
  };
  if (!service.selector.empty()) {
    for (const auto* workload : input.WorkloadsWith(ns, service.selector)) {
      if (workload->state->wanted > 0) add(workload->state->labels, true, workload->state->host_network);
    }
    input.KnowsPods(ns);
    for (const auto* occupant : input.OccupantsWith(ns, service.selector))
      add(occupant->example->labels, true, occupant->example->host_network);
  }
  if (found.empty()) add(service.selector, false, false);
  return found;
}

std::optional<Block> FindBlock(RootInput& input, const Stall& from, std::span<const Destination> destinations,
                               std::string_view service,
                               const std::function<bool(const dependencies::Wait&)>& alike) {
  // Policies do not hold for a Pod in its node's network.
  if (from.details == nullptr || from.details->host_network) return std::nullopt;
  PolicyAge age;
  auto block = BlockOf(input, {from.ns, {from.footprint.labels, true}}, destinations, age);
  if (!block) return block;
  // Nothing tells when a policy was edited, but it was before this Pod was shut out.
  const WallTime since =
      age.edited ? std::max(age.created, from.footprint.created.value_or(WallTime::max())) : age.created;
  const auto disproves = [&](const model::StringMap& labels, const dependencies::Wait& call) {
    PolicyAge unused;
    const auto its =
        alike(call) ? BlockOf(input, {from.ns, {labels, true}}, destinations, unused) : std::nullopt;
    return its && its->egress == block->egress && its->ingress == block->ingress;
  };
  if (HasReadySibling(input, from, since, /*same_template=*/true) ||
      WasPassed(input, from, since, service, disproves))
    return std::nullopt;
  if (OtherPoliciesOf(input)->unseen)
    block->engine = RunningAgent(
        input, {"cilium", "anetd", "calico-node", "canal", "antrea-agent", "ovnkube-node", "kube-ovn-cni"});
  return block;
}

Edge Blame(const Block& block, const dependencies::Wait& wait, diagnosis::RootName row,
           diagnosis::Placeholders values) {
  const auto& policy = block.ingress != nullptr ? *block.ingress : *block.egress;
  values["policy"] = block.engine.empty() ? "policy" : "NetworkPolicy";
  auto edge = Extended({.called = wait.called, .weak = !block.engine.empty()}, row,
                       {"NetworkPolicy", policy.meta.ns, policy.meta.name}, std::move(values));
  // A call that hangs bears the block out. A variable does not.
  if (edge.weak && !wait.called)
    edge.doubt = fmt::format("The cluster runs {}, whose own policies may allow it.", block.engine);
  return edge;
}

std::optional<Edge> PolicyInTheWay(RootInput& input, const Stall& from, const model::Service& service,
                                   const state::EndpointsState& endpoints, const dependencies::Wait& wait,
                                   bool one_pod) {
  const auto& ns = service.meta.ns;
  if (service.selector.empty() || (!HasPolicies(input, ns) && !HasPolicies(input, from.ns)))
    return std::nullopt;
  const auto alike = [&](const dependencies::Wait& call) {
    return !call.dns_only && (call.port == wait.port || wait.port == 0) &&
           std::ranges::any_of(diagnosis::ServiceNamesOf(call.name, from.ns), [&](const auto& name) {
             return name.ns == ns && name.service == service.meta.name;
           });
  };
  const auto block = FindBlock(input, from, DestinationsOf(input, service, endpoints, wait.port, one_pod),
                               service.meta.name, alike);
  if (!block) return std::nullopt;
  const auto qualified = [&](const std::string& its_ns, const std::string& name) {
    return from.ns == ns ? name : its_ns + "/" + name;
  };
  const char* rule = block->egress == nullptr    ? "an ingress rule"
                     : block->ingress == nullptr ? "an egress rule"
                                                 : "an ingress and an egress rule";
  auto edge = Blame(*block, wait, "CallBlocked",
                    {{"workload", from.workload.kind + " " + qualified(from.ns, from.workload.name)},
                     {"service", qualified(ns, service.meta.name)},
                     {"port", block->to.port == 0 ? "" : std::to_string(block->to.port)},
                     {"rule", rule}});
  if (wait.name_unsure && !wait.called) edge.doubt = kMayBeOverridden;
  return edge;
}

}  // namespace podstall::roots
