#include "config/config.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "config/node.h"
#include "config/owner_labels.h"
#include "config/ui.h"
#include "model/quantity.h"

namespace podstall::config {
namespace {

using diagnosis::Cause;
using diagnosis::Source;
using diagnosis::Stage;

constexpr size_t kMaxFileBytes = 1 << 20;  // What a ConfigMap can hold.
constexpr size_t kMaxNamespaceName = 63;
constexpr size_t kMaxPatterns = 200;  // Each may take 256 KiB, and is tried on every message.
constexpr int kMaxCount = 10'000'000;
constexpr double kMinRate = 0.01;

// One of the `count` values of an enumeration that has Name().
template <class Enum>
Enum ReadName(const Node& node, std::string_view noun, size_t count) {
  std::vector<std::string_view> names;
  for (size_t i = 0; i < count; ++i) names.push_back(Name(static_cast<Enum>(i)));
  return static_cast<Enum>(std::ranges::find(names, node.Choice(noun, names)) - names.begin());
}

Cause ReadCause(const Node& node) { return ReadName<Cause>(node, "cause", diagnosis::kCauseCount); }

// Runs `check` on the node's text, and adds the node's place to any Error that it throws.
template <class Check>
auto CheckAt(const Node& node, Check check) {
  const std::string text = node.Text();
  try {
    return check(text);
  } catch (const Error& error) {
    node.Fail(error.what());
  }
}

model::Selector ReadSelector(const Node& node) {
  return CheckAt(node, [](const std::string& text) { return model::Selector(text); });
}

enum class Globs : bool { kRefused, kAllowed };

std::vector<std::string> ReadNamespaces(const Node& list, Globs globs) {
  std::vector<std::string> names;
  for (const Node& item : list.Items()) {
    std::string name = item.Text();
    if (globs == Globs::kRefused && Contains(name, "*")) {
      item.Fail(fmt::format("{} is a glob; give exact names, or no list to watch all", Quoted(name)));
    }
    if (name.empty() || name.size() > kMaxNamespaceName || name.starts_with('-') || name.ends_with('-') ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-*") != std::string::npos) {
      item.Fail(fmt::format(
          "{} cannot be a namespace; use up to {} lower-case letters, digits and inner hyphens{}",
          Quoted(name), kMaxNamespaceName, globs == Globs::kAllowed ? ", with * for any text" : ""));
    }
    if (std::ranges::find(names, name) == names.end()) names.push_back(std::move(name));
  }
  return names;
}

Node::Field Stages(engine::Limits& limits) {
  return {"stages", [&limits](const Node& node) {
            for (const auto& [key, value] : node.Entries()) {
              const auto stage = ReadName<Stage>(key, "stage", diagnosis::kStageCount);
              limits.stages[stage] = value.Time();
            }
          }};
}

Node::Field Causes(engine::Limits& limits) {
  return {"causes", [&limits](const Node& node) {
            for (const auto& [key, value] : node.Entries()) {
              const Cause cause = ReadCause(key);
              limits.causes[cause] = value.Time();
            }
          }};
}

std::vector<engine::Rule> ReadRules(const Node& list) {
  std::vector<engine::Rule> rules;
  for (const Node& item : list.Items()) {
    // A stray "-" would match every Pod and hide the rules after it.
    if (item.Entries().empty()) item.Fail("an empty rule; remove it");
    engine::Rule& rule = rules.emplace_back();
    item.Fields({
        {"namespaces", [&](const Node& n) { rule.namespaces = ReadNamespaces(n, Globs::kAllowed); }},
        {"selector", [&](const Node& n) { rule.selector = ReadSelector(n); }},
        {"stallAfter", [&](const Node& n) { rule.stall_after = n.Time(); }},
        Stages(rule.limits),
        Causes(rule.limits),
    });
  }
  return rules;
}

std::string ReadExpression(const Node& node) {
  if (node.Text().empty()) node.Fail("an empty expression matches every message; write the text to look for");
  CheckAt(node, [](const std::string& text) { return diagnosis::Patterns({{.match = text}}); });
  return node.Text();
}

diagnosis::Patterns ReadPatterns(const Node& list) {
  std::vector<diagnosis::UserPattern> patterns;
  for (const Node& item : list.Items()) {
    if (patterns.size() == kMaxPatterns) {
      item.Fail(fmt::format("more than {} patterns; join those of one cause with |", kMaxPatterns));
    }
    diagnosis::UserPattern& pattern = patterns.emplace_back();
    item.Fields({
        {"source",
         [&](const Node& n) { pattern.source = ReadName<Source>(n, "source", diagnosis::kSourceCount); },
         true},
        {"match", [&](const Node& n) { pattern.match = ReadExpression(n); }, true},
        {"cause", [&](const Node& n) { pattern.cause = ReadCause(n); }, true},
    });
  }
  return diagnosis::Patterns(patterns);
}

void ReadScope(const Node& node, Config& config) {
  node.Fields({
      {"watch", [&](const Node& n) { config.watch_namespaces = ReadNamespaces(n, Globs::kRefused); }},
      {"skip", [&](const Node& n) { config.policy.skip_namespaces = ReadNamespaces(n, Globs::kAllowed); }},
  });
}

void ReadLimits(const Node& node, engine::Policy& policy) {
  node.Fields({
      Stages(policy.limits),
      Causes(policy.limits),
      {"learn", Into(policy.learn)},
      {"whileScalingUp", Into(policy.while_scaling_up)},
      {"rules", [&](const Node& n) { policy.rules = ReadRules(n); }},
  });
}

void ReadOutputs(const Node& node, Outputs& outputs) {
  node.Fields({
      {"annotations", Into(outputs.annotations)},
      {"events", Into(outputs.events)},
      {"metrics", Into(outputs.metrics)},
  });
}

void ReadEvidence(const Node& node, Config& config) {
  std::vector<Node::Field> fields;
  const auto add = [&](std::string_view key) {
    if (key.empty() || std::ranges::count(fields, key, &Node::Field::key) > 0) return;
    fields.push_back({key, [&config, key](const Node& n) {
                        config.evidence_off.erase(std::string(key));
                        if (!n.Bool()) config.evidence_off.emplace(key);
                      }});
  };
  for (const auto& kind : model::kKinds) add(kind.evidence);
  add(kStorageClassesKey);
  node.Fields(fields);
}

void ReadWrites(const Node& node, Writes& writes) {
  node.Fields({
      {"perSecond", [&](const Node& n) { writes.per_second = n.Number(kMinRate, kMaxCount); }},
      {"burst", [&](const Node& n) { writes.burst = n.Integer(1, kMaxCount); }},
      {"eventsPerWorkload", [&](const Node& n) { writes.events_per_workload = n.Integer(1, kMaxCount); }},
  });
}

void ReadMetrics(const Node& node, Config& config) {
  node.Fields({
      {"maxSeriesPerFamily", [&](const Node& n) { config.max_series_per_family = n.Integer(1, kMaxCount); }},
  });
}

void ReadLog(const Node& node, Log& log) {
  node.Fields({
      {"format",
       [&](const Node& n) {
         log.format = n.Choice("format", {"text", "json"});
       }},
      {"level",
       [&](const Node& n) {
         log.level = n.Choice("level", {"debug", "info", "warn", "error"});
       }},
  });
}

Duration ReadReplacementInterval(const Node& node) {
  if (node.Time() < 1s) node.Fail("too short to limit anything; give 1s or more");
  return node.Time();
}

void ReadInitRequests(const Node& node, sizing::Policy& policy) {
  node.Fields({
      {"apply", Into(policy.apply)},
      {"raise", Into(policy.raise)},
      {"namespaces", [&](const Node& n) { policy.namespaces = ReadNamespaces(n, Globs::kAllowed); }},
      {"skipNamespaces", [&](const Node& n) { policy.skip_namespaces = ReadNamespaces(n, Globs::kAllowed); }},
      {"selector", [&](const Node& n) { policy.selector = ReadSelector(n); }},
      {"replaceStuckPods", Into(policy.replace_stuck_pods)},
      {"replacementInterval",
       [&](const Node& n) { policy.replacement_interval = ReadReplacementInterval(n); }},
  });
}

Duration ReadMaxAge(const Node& node) {
  if (node.Time() < 1s) node.Fail("this would keep nothing; give a time such as 30d");
  return node.Time();
}

int64_t ReadMaxSize(const Node& node) {
  constexpr int64_t kLeast = 1 << 20;
  const auto size = model::Quantity::Parse(node.Text());
  if (!size || size->Units() < kLeast)
    node.Fail(fmt::format("{} is not a size of at least 1Mi; write one such as 64Mi", Quoted(node.Text())));
  return size->Units();
}

void ReadHistory(const Node& node, History& history) {
  node.Fields({
      {"file", Into(history.file)},
      {"maxAge", [&](const Node& n) { history.max_age = ReadMaxAge(n); }},
      {"maxSize", [&](const Node& n) { history.max_bytes = ReadMaxSize(n); }},
  });
}

std::string ReadSelectorText(const Node& node) {
  return ReadSelector(node) == model::Selector() ? "" : node.Text();
}

}  // namespace

Config Parse(std::string text, const std::string& file_name) {
  const Node root(ReadDocument(ToUtf8(std::move(text)), file_name), file_name);
  Config config;
  root.Fields({
      {"namespaces", [&](const Node& n) { ReadScope(n, config); }},
      {"selector", [&](const Node& n) { config.selector = ReadSelectorText(n); }},
      {"allowOverrides", Into(config.policy.allow_overrides)},
      {"limits", [&](const Node& n) { ReadLimits(n, config.policy); }},
      {"outputs", [&](const Node& n) { ReadOutputs(n, config.outputs); }},
      {"evidence", [&](const Node& n) { ReadEvidence(n, config); }},
      {"writes", [&](const Node& n) { ReadWrites(n, config.writes); }},
      {"metrics", [&](const Node& n) { ReadMetrics(n, config); }},
      {"ownerLabels", [&](const Node& n) { config.policy.owner_labels = ReadOwnerLabels(n); }},
      {"patterns", [&](const Node& n) { config.policy.patterns = ReadPatterns(n); }},
      {"log", [&](const Node& n) { ReadLog(n, config.log); }},
      {"ui", [&](const Node& n) { config.ui = ReadUi(n); }},
      {"history", [&](const Node& n) { ReadHistory(n, config.history); }},
      {"initRequests", [&](const Node& n) { ReadInitRequests(n, config.init_requests); }},
  });
  return config;
}

Config Load(const std::string& path) { return Parse(ReadFile(path, kMaxFileBytes), path); }

}  // namespace podstall::config
