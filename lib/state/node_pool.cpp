#include "state/node_pool.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "state/event_fact.h"
#include "state/shorten.h"

namespace podstall::state {
namespace {

constexpr std::string_view kCordonTaint = "node.kubernetes.io/unschedulable";
constexpr size_t kMostAnswers = 1000;

size_t LabelHash(std::string_view key) { return std::hash<std::string_view>{}(key); }
size_t LabelHash(std::string_view key, std::string_view value) {
  return LabelHash(fmt::format("{}={}", key, value));
}

// A Node has one of these labels, or none of them.
struct LabelTest {
  std::vector<size_t> labels;
  bool present = true;
};

// A Node is selected if it passes all the tests of any one term.
using NodeQuery = std::vector<std::vector<LabelTest>>;

std::optional<NodeQuery> QueryOf(const model::PodSpec& spec) {
  std::vector<LabelTest> selector;
  for (const auto& [key, value] : spec.node_selector) selector.push_back({{LabelHash(key, value)}});
  if (spec.node_terms.empty()) return NodeQuery{selector};

  NodeQuery query;
  for (const auto& term : spec.node_terms) {
    if (!term.fields.empty()) return std::nullopt;
    if (term.labels.empty()) continue;  // Such a term selects nothing.
    auto& tests = query.emplace_back(selector);
    for (const auto& [key, op, values] : term.labels) {
      if (!OneOf(op, {"In", "NotIn", "Exists", "DoesNotExist"})) return std::nullopt;
      auto& test = tests.emplace_back(LabelTest{.present = OneOf(op, {"In", "Exists"})});
      if (!op.ends_with("In")) test.labels.push_back(LabelHash(key));
      for (const auto& value : values) test.labels.push_back(LabelHash(key, value));
    }
  }
  return query;
}

bool Selects(const NodeQuery& query, const std::vector<size_t>& labels) {
  const auto has = [&](size_t label) { return std::ranges::binary_search(labels, label); };
  const auto passes = [&](const LabelTest& test) {
    return std::ranges::any_of(test.labels, has) == test.present;
  };
  return std::ranges::any_of(query, [&](const auto& tests) { return std::ranges::all_of(tests, passes); });
}

// An operator that compares numbers is given the benefit of the doubt.
bool Tolerates(const model::PodSpec& spec, const model::Taint& taint) {
  return std::ranges::any_of(spec.tolerations, [&](const model::Toleration& it) {
    return (it.effect.empty() || it.effect == taint.effect) && (it.key.empty() || it.key == taint.key) &&
           (!OneOf(it.op, {"", "Equal"}) || it.value == taint.value);
  });
}

// The untolerated taint with the last TaintClass, or null.
const model::Taint* WorstTaint(const model::PodSpec& spec, const std::vector<model::Taint>& taints) {
  const model::Taint* worst = nullptr;
  for (const auto& taint : taints) {
    if (!Tolerates(spec, taint) && (worst == nullptr || ClassOfTaint(taint.key) > ClassOfTaint(worst->key)))
      worst = &taint;
  }
  return worst;
}

std::string QuestionOf(const NodeQuery& query, const model::PodSpec& spec) {
  std::string text;
  for (const auto& tests : query) {
    for (const auto& test : tests) text += fmt::format("{}{},", test.present, fmt::join(test.labels, " "));
    text += ';';
  }
  for (const auto& it : spec.tolerations)
    text += fmt::format("\n{} {} {} {}", it.key, it.op, it.value, it.effect);
  return text;
}

}  // namespace

TaintClass ClassOfTaint(std::string_view taint_key) {
  if (taint_key == kCordonTaint) return TaintClass::kCordoned;
  if (OneOf(taint_key, {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable",
                        "node.kubernetes.io/memory-pressure", "node.kubernetes.io/disk-pressure",
                        "node.kubernetes.io/pid-pressure", "node.kubernetes.io/network-unavailable",
                        "node.kubernetes.io/out-of-service", "node.cloudprovider.kubernetes.io/uninitialized",
                        "node.cloudprovider.kubernetes.io/shutdown"})) {
    return TaintClass::kUnhealthy;
  }
  if (OneOf(taint_key,
            {"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master",
             "node-role.kubernetes.io/controlplane", "node-role.kubernetes.io/etcd", "CriticalAddonsOnly"})) {
    return TaintClass::kReserved;
  }
  return TaintClass::kDedicated;
}

NodeState::NodeState(const model::Node& node) {
  const auto* ready = model::Find(node.conditions, "Ready");
  changed = ready != nullptr ? ready->changed : node.meta.created;
  if (ready != nullptr && ready->IsTrue()) return;
  health = ready != nullptr && ready->status == "False" ? Health::kNotReady : Health::kSilent;
  text = ready == nullptr ? "its kubelet has never reported"
                          : Shortened(ready->message.empty() ? ready->reason : ready->message);
}

bool NodePool::Put(size_t key, const model::Node& node) {
  Traits traits;
  traits.labels.reserve(2 * node.meta.labels.size());
  for (const auto& [name, value] : node.meta.labels)
    traits.labels.insert(traits.labels.end(), {LabelHash(name), LabelHash(name, value)});
  std::ranges::sort(traits.labels);
  for (const auto& taint : node.taints) {
    if (taint.effect != "PreferNoSchedule" && taint.key != kCordonTaint) traits.taints.push_back(taint);
  }
  // The scheduler goes by this field, which the taint only follows.
  if (node.cordoned) traits.taints.push_back({.key = std::string(kCordonTaint), .effect = "NoSchedule"});

  const auto [known, added] = nodes_.try_emplace(key);
  if (!added && known->second == traits) return false;
  known->second = std::move(traits);
  answers_.clear();
  return true;
}

void NodePool::Remove(size_t key) {
  nodes_.erase(key);
  answers_.clear();
}

std::optional<NodeMatchCounts> NodePool::CountMatches(const model::PodSpec& spec) const {
  const auto query = QueryOf(spec);
  if (!query || nodes_.empty()) return std::nullopt;
  if (answers_.size() >= kMostAnswers) answers_.clear();
  const auto [answer, is_new] = answers_.try_emplace(QuestionOf(*query, spec));
  NodeMatchCounts& counts = answer->second;
  if (!is_new) return counts;

  counts.known = static_cast<int>(nodes_.size());
  std::map<model::Taint, int> dedicated, reserved;
  for (const auto& [key, node] : nodes_) {
    if (!Selects(*query, node.labels)) continue;
    const auto* taint = WorstTaint(spec, node.taints);
    if (taint == nullptr) {
      ++counts.open;
      continue;
    }
    switch (ClassOfTaint(taint->key)) {
      case TaintClass::kCordoned:
        ++counts.cordoned;
        break;
      case TaintClass::kUnhealthy:
        ++counts.unhealthy;
        break;
      case TaintClass::kDedicated:
        ++counts.dedicated;
        ++dedicated[*taint];
        break;
      case TaintClass::kReserved:
        ++counts.reserved;
        ++reserved[*taint];
    }
  }
  for (const auto& [taint, nodes] : dedicated.empty() ? reserved : dedicated) {
    if (nodes > counts.tainted) std::tie(counts.taint, counts.tainted) = std::pair(taint, nodes);
  }
  return counts;
}

}  // namespace podstall::state
