#include "state/node_pool.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/near_miss.h"
#include "base/text.h"
#include "state/event_fact.h"
#include "state/shorten.h"

namespace podstall::state {
namespace {

using model::SelectorExpression;
using Pairs = std::vector<const PairTable::Pair*>;

constexpr size_t kMostAnswers = 1000;
constexpr size_t kMostValuesShown = 8;

// `value` is null for a Node without that label.
bool Passes(const SelectorExpression& test, const std::string* value) {
  const bool listed = value != nullptr && std::ranges::count(test.values, *value) > 0;
  if (test.op == "In" || test.op == "NotIn") return listed == (test.op == "In");
  if (test.op == "DoesNotExist" || value == nullptr) return test.op == "DoesNotExist" && value == nullptr;
  return test.op == "Exists" || (test.values.size() == 1 && Compares(*value, test.op, test.values.front()));
}

const std::string* ValueIn(const Pairs& pairs, const std::string& key) {
  const auto found = std::ranges::find_if(pairs, [&](const auto* pair) { return pair->first == key; });
  return found == pairs.end() ? nullptr : &(*found)->second;
}

// A Node must have the selector's labels, and pass all the tests of any one term.
bool Selects(const model::PodSpec& spec, const std::string& name, const Pairs& labels) {
  const auto has = [&](const PairTable::Pair& label) {
    const auto* value = ValueIn(labels, label.first);
    return value != nullptr && *value == label.second;
  };
  const auto passes = [&](const model::NodeTerm& term) {
    // An empty term selects nothing. The only field that a term can test is metadata.name.
    return (!term.labels.empty() || !term.fields.empty()) &&
           std::ranges::all_of(term.fields, [&](const auto& test) { return Passes(test, &name); }) &&
           std::ranges::all_of(term.labels,
                               [&](const auto& test) { return Passes(test, ValueIn(labels, test.key)); });
  };
  return std::ranges::all_of(spec.node_selector, has) &&
         (spec.node_terms.empty() || std::ranges::any_of(spec.node_terms, passes));
}

// As the key of a label or a taint.
bool IsControlPlaneRole(std::string_view key) {
  return key.starts_with("node-role.kubernetes.io/") && ClassOfTaint(key) == TaintClass::kReserved;
}

// By their role, or by name.
bool AsksForControlPlane(const model::PodSpec& spec) {
  const auto picks = [](std::string_view key) {
    return IsControlPlaneRole(key) || key == "kubernetes.io/hostname";
  };
  const auto requires_it = [&](const SelectorExpression& test) {
    return picks(test.key) && !Passes(test, nullptr);
  };
  return std::ranges::any_of(spec.node_selector, picks, &PairTable::Pair::first) ||
         std::ranges::any_of(spec.tolerations, IsControlPlaneRole, &model::Toleration::key) ||
         std::ranges::any_of(spec.node_terms,
                             [&](const auto& term) { return std::ranges::any_of(term.labels, requires_it); });
}

// `taint` is null for a Node that is open to the Pod.
void AddOffers(const Pairs& allocatable, const model::Taint* taint, NodeMatchCounts& counts) {
  if (taint == nullptr && allocatable.empty()) counts.sized = false;
  for (const auto* pair : allocatable) {
    const auto amount = model::Quantity::Parse(pair->second).value_or(model::Quantity{});
    Offer& offer = counts.offers[pair->first];
    if (taint == nullptr) {
      offer.open = std::max(offer.open, amount);
    } else if (ClassOfTaint(taint->key) != TaintClass::kReserved &&
               (amount > offer.barred || (amount == offer.barred && *taint < offer.taint))) {
      offer.barred = amount;
      offer.taint = *taint;
    }
  }
}

std::string QuestionOf(const model::PodSpec& spec) {
  std::string text;
  for (const auto& [key, value] : spec.node_selector) text += fmt::format("{}={},", key, value);
  for (const auto& term : spec.node_terms) {
    for (const auto* tests : {&term.labels, &term.fields}) {
      text += ';';
      for (const auto& [key, op, values] : *tests)
        text += fmt::format("{} {} {}({}),", key, op, values.size(), fmt::join(values, " "));
    }
  }
  for (const auto& it : spec.tolerations)
    text += fmt::format("\n{} {} {} {}", it.key, it.op, it.value, it.effect);
  return text;
}

}  // namespace

NodeState::NodeState(const model::Node& node) : arch(model::Get(node.meta.labels, "kubernetes.io/arch")) {
  const auto* ready = model::Find(node.conditions, "Ready");
  changed = ready != nullptr ? ready->changed : node.meta.created;
  if (ready != nullptr && ready->IsTrue()) return;
  health = ready != nullptr && ready->status == "False" ? Health::kNotReady : Health::kSilent;
  text = ready == nullptr ? "its kubelet has never reported"
                          : Shortened(ready->message.empty() ? ready->reason : ready->message);
}

std::vector<std::string> NamedNodes(const model::PodSpec& spec) {
  std::set<std::string> names;
  for (const auto& term : spec.node_terms) {
    const auto test = std::ranges::find(term.fields, "In", &SelectorExpression::op);
    if (test == term.fields.end()) return {};
    names.insert(test->values.begin(), test->values.end());
  }
  return {names.begin(), names.end()};
}

std::vector<model::ContainerPort> HostPortsOf(const model::PodSpec& spec) {
  std::vector<model::ContainerPort> ports;
  for (const auto* containers : {&spec.init_containers, &spec.containers}) {
    for (const auto& container : *containers) {
      if (containers == &spec.init_containers && !container.IsSidecar()) continue;
      for (const auto& port : container.ports) {
        if (port.host_port > 0)
          ports.push_back({port.host_port, port.protocol.empty() ? "TCP" : port.protocol});
      }
    }
  }
  return ports;
}

std::string PortText(const model::ContainerPort& port) {
  return fmt::format("{}{}", port.host_port, port.protocol == "TCP" ? "" : "/" + port.protocol);
}

bool NodePool::Put(const model::Node& node) {
  Traits traits;
  traits.labels.reserve(node.meta.labels.size());
  for (const auto& label : node.meta.labels) traits.labels.push_back(labels_.Add(label));
  for (const auto& amount : node.allocatable) {
    if (amount.second != "0") traits.allocatable.push_back(allocatable_.Add(amount));
  }
  std::ranges::sort(traits.labels);
  std::ranges::sort(traits.allocatable);
  for (const auto& taint : node.taints) {
    if (taint.effect != "PreferNoSchedule" && taint.key != kCordonTaint) traits.taints.push_back(taint);
  }
  // The scheduler goes by this field, which the taint only follows.
  if (node.cordoned) traits.taints.push_back({.key = std::string(kCordonTaint), .effect = "NoSchedule"});
  traits.control_plane = std::ranges::any_of(node.meta.labels, IsControlPlaneRole, &PairTable::Pair::first) ||
                         std::ranges::any_of(node.taints, IsControlPlaneRole, &model::Taint::key);

  const auto [known, added] = nodes_.try_emplace(node.meta.name);
  const bool changed = added || known->second != traits;
  Release(known->second);
  known->second = std::move(traits);
  if (changed) ForgetAnswers();
  return changed;
}

void NodePool::Remove(const std::string& name) {
  if (const auto node = nodes_.extract(name)) Release(node.mapped());
  ForgetAnswers();
}

void NodePool::ForgetAnswers() {
  answers_.clear();
  by_key_.clear();
}

void NodePool::Release(const Traits& traits) {
  labels_.Release(traits.labels);
  allocatable_.Release(traits.allocatable);
}

std::optional<NodeMatchCounts> NodePool::CountMatches(const model::PodSpec& spec) const {
  if (nodes_.empty()) return std::nullopt;
  if (answers_.size() >= kMostAnswers) answers_.clear();
  const auto [answer, is_new] = answers_.try_emplace(QuestionOf(spec));
  if (is_new) answer->second = Count(spec);
  return answer->second;
}

NodePool::Labelled* NodePool::WithKey(const std::string& key) const {
  if (const auto known = by_key_.find(key); known != by_key_.end()) return &known->second;
  if (!labels_.HasKey(key)) return nullptr;
  auto& labelled = by_key_[key];
  for (const auto& node : nodes_) {
    if (const auto* value = ValueIn(node.second.labels, key)) labelled.by_value[*value].push_back(&node);
  }
  return &labelled;
}

const NodePool::Members& NodePool::WithLabel(const std::string& key, const std::string& value) const {
  static const Members kNone;
  const auto* labelled = WithKey(key);
  if (labelled == nullptr) return kNone;
  const auto found = labelled->by_value.find(value);
  return found == labelled->by_value.end() ? kNone : found->second;
}

NodePool::Members NodePool::Candidates(const model::PodSpec& spec) const {
  const Members* fewest = nullptr;
  for (const auto& [key, value] : spec.node_selector) {
    const auto& members = WithLabel(key, value);
    if (fewest == nullptr || members.size() < fewest->size()) fewest = &members;
  }
  if (fewest != nullptr) return *fewest;

  const auto first_in = [](const model::NodeTerm& term) {
    return std::ranges::find(term.labels, "In", &SelectorExpression::op);
  };
  const auto is_open = [&](const model::NodeTerm& term) { return first_in(term) == term.labels.end(); };
  Members found;
  if (spec.node_terms.empty() || std::ranges::any_of(spec.node_terms, is_open)) {
    for (const auto& node : nodes_) found.push_back(&node);
    return found;
  }
  std::set<const Members*> groups;
  for (const auto& term : spec.node_terms) {
    const auto& test = *first_in(term);
    for (const auto& value : test.values) groups.insert(&WithLabel(test.key, value));
  }
  for (const auto* group : groups) found.insert(found.end(), group->begin(), group->end());
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

std::string NodePool::CloseLabel(const SelectorExpression& test) const {
  const auto key = labels_.HasKey(test.key) ? test.key : NearMiss(test.key, labels_.Keys());
  if (!key) return "";
  auto& [by_value, values] = *WithKey(*key);
  if (!values) {
    std::vector<std::string_view> all;
    all.reserve(by_value.size());
    for (const auto& entry : by_value) all.push_back(entry.first);
    values.emplace(all);
  }
  for (const auto& wanted : test.op == "In" ? test.values : std::vector<std::string>()) {
    const auto value = by_value.contains(wanted) ? wanted : NearMiss(wanted, values->Candidates(wanted));
    if (value) return fmt::format("{}={}", *key, *value);
  }
  return *key == test.key ? "" : *key;
}

// The first that has a near miss, or else the first.
std::optional<UnmetLabel> NodePool::FindUnmet(const model::PodSpec& spec) const {
  std::vector<SelectorExpression> tests;
  for (const auto& [key, value] : spec.node_selector) tests.push_back({key, "In", {value}});
  std::ranges::sort(tests, {}, &SelectorExpression::key);
  for (const auto& term : spec.node_terms) tests.insert(tests.end(), term.labels.begin(), term.labels.end());

  static const Labelled kNoNode;
  std::optional<UnmetLabel> first;
  for (const auto& test : tests) {
    if (Passes(test, nullptr)) continue;
    const auto* labelled = WithKey(test.key);
    const auto& by_value = (labelled != nullptr ? *labelled : kNoNode).by_value;
    const auto is_had = [&](const std::string& value) { return by_value.contains(value); };
    const auto passes = [&](const auto& entry) {
      return Passes(test, ValueIn(entry.second.front()->second.labels, test.key));
    };
    if (test.op == "In" ? std::ranges::any_of(test.values, is_had) : std::ranges::any_of(by_value, passes))
      continue;
    UnmetLabel unmet{test, CloseLabel(test), {}};
    for (auto it = by_value.begin(); it != by_value.end() && unmet.values.size() < kMostValuesShown; ++it)
      unmet.values.emplace_back(it->first);
    if (!unmet.near_miss.empty()) return unmet;
    if (!first) first = std::move(unmet);
  }
  return first;
}

NodeMatchCounts NodePool::Count(const model::PodSpec& spec) const {
  NodeMatchCounts counts{.known = static_cast<int>(nodes_.size()), .resources = allocatable_.Keys()};
  std::map<model::Taint, int> taints;
  bool has_workers = false, selects_worker = false;
  const auto count = [&](const std::string& name, const Traits& node) {
    has_workers = has_workers || !node.control_plane;
    if (!Selects(spec, name, node.labels)) return;
    selects_worker = selects_worker || !node.control_plane;
    ++counts.selected;
    const auto* taint = WorstTaint(spec, node.taints);
    ++(taint == nullptr ? counts.open : taints[*taint]);
    AddOffers(node.allocatable, taint, counts);
  };
  // Each of a DaemonSet's Pods asks about another Node, and must not go through them all.
  if (const auto names = NamedNodes(spec); !names.empty()) {
    for (const auto& name : names) {
      if (const auto node = nodes_.find(name); node != nodes_.end()) count(name, node->second);
    }
  } else {
    for (const auto* node : Candidates(spec)) count(node->first, node->second);
    has_workers = std::ranges::any_of(nodes_, [](const auto& node) { return !node.second.control_plane; });
  }

  for (const auto& [taint, nodes] : taints) {
    auto& barred = counts.barred[ClassOfTaint(taint.key)];
    barred.nodes += nodes;
    if (nodes > barred.tainted) std::tie(barred.taint, barred.tainted) = std::pair(taint, nodes);
  }
  if (counts.selected == 0) counts.unmet = FindUnmet(spec);
  counts.only_control_plane =
      has_workers && !selects_worker && counts.selected > 0 && counts.open == 0 && !AsksForControlPlane(spec);
  return counts;
}

}  // namespace podstall::state
