#include "config/config.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "config/owner_labels.h"
#include "model/quantity.h"
#include "serve/socket.h"
#include "yaml/node.h"

namespace podstall::config {
namespace {

using diagnosis::Cause;
using diagnosis::Source;
using diagnosis::Stage;
using yaml::Node;
using yaml::Quoted;

constexpr size_t kMaxFileBytes = 1 << 20;  // What a ConfigMap can hold.
// Far above any real configuration. Aliases let a small file stand for a vast or deep tree.
constexpr size_t kMaxValues = 200'000;
constexpr size_t kMaxDepth = 32;
constexpr size_t kMaxNamespaceName = 63;
constexpr size_t kMaxPatterns = 200;  // Each may take 256 KiB, and is tried on every message.
constexpr int kMaxCount = 10'000'000;
constexpr double kMinRate = 0.01;

// A reader that stores what `read` makes of the node and of `arguments`. The target must outlive it.
template <class Target, class Read, class... Arguments>
Node::Reader Into(Target& target, Read read, Arguments... arguments) {
  return [&target, read, arguments...](const Node& node) { target = std::invoke(read, node, arguments...); };
}

Node::Reader Into(bool& target) { return Into(target, &Node::Bool); }
Node::Reader Into(std::string& target) { return Into(target, &Node::Text); }

Node::Reader Section(std::vector<Node::Field> fields) {
  return [fields = std::move(fields)](const Node& node) { node.Fields(fields); };
}

// One of the `count` values of an enumeration that has Name().
template <class Enum>
Enum ReadName(const Node& node, std::string_view noun, size_t count) {
  std::vector<std::string_view> names;
  for (size_t i = 0; i < count; ++i) names.push_back(Name(static_cast<Enum>(i)));
  return static_cast<Enum>(std::ranges::find(names, node.Choice(noun, names)) - names.begin());
}

Stage ReadStage(const Node& node) { return ReadName<Stage>(node, "stage", diagnosis::kStageCount); }
Source ReadSource(const Node& node) { return ReadName<Source>(node, "source", diagnosis::kSourceCount); }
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

// A map from stages or causes to their time limits.
Node::Reader LimitsInto(auto& limits, auto read_key) {
  return [&limits, read_key](const Node& node) {
    for (const auto& [key, value] : node.Entries()) {
      const auto name = read_key(key);
      limits[name] = value.Time();
    }
  };
}

std::vector<engine::Rule> ReadRules(const Node& list) {
  std::vector<engine::Rule> rules;
  for (const Node& item : list.Items()) {
    // A stray "-" would match every Pod and hide the rules after it.
    if (item.Entries().empty()) item.Fail("an empty rule; remove it");
    engine::Rule& rule = rules.emplace_back();
    item.Fields({
        {"namespaces", Into(rule.namespaces, ReadNamespaces, Globs::kAllowed)},
        {"selector", Into(rule.selector, ReadSelector)},
        {"stallAfter", Into(rule.stall_after, &Node::Time)},
        {"stages", LimitsInto(rule.limits.stages, ReadStage)},
        {"causes", LimitsInto(rule.limits.causes, ReadCause)},
    });
  }
  return rules;
}

// `compile` throws Error for an expression that is not valid.
std::string ReadExpression(const Node& node, void (*compile)(const std::string&)) {
  if (node.Text().empty()) node.Fail("an empty expression matches every message; write the text to look for");
  CheckAt(node, compile);
  return node.Text();
}

std::vector<Node> PatternItems(const Node& list) {
  auto items = list.Items();
  if (items.size() > kMaxPatterns)
    items[kMaxPatterns].Fail(
        fmt::format("more than {} patterns; join those of one cause with |", kMaxPatterns));
  return items;
}

std::vector<diagnosis::UserPattern> ReadPatterns(const Node& list) {
  const auto compile = [](const std::string& text) { (void)diagnosis::Patterns({{.match = text}}); };
  std::vector<diagnosis::UserPattern> patterns;
  for (const Node& item : PatternItems(list)) {
    diagnosis::UserPattern& pattern = patterns.emplace_back();
    item.Fields({
        {"source", Into(pattern.source, ReadSource), true},
        {"match", Into(pattern.match, ReadExpression, compile), true},
        {"cause", Into(pattern.cause, ReadCause), true},
    });
  }
  return patterns;
}

logs::Fault ReadFault(const Node& node) {
  if (const auto fault = logs::ParseFault(node.Text())) return *fault;
  std::vector<std::string> names;
  for (int i = 1; i <= static_cast<int>(logs::Fault::kOutOfMemory); ++i)
    names.emplace_back(Name(static_cast<logs::Fault>(i)));
  node.Fail(fmt::format("unknown subcause {}; use one of {}", Quoted(node.Text()), Join(names, ", ")));
}

std::vector<logs::UserWording> ReadLogPatterns(const Node& list) {
  const auto compile = [](const std::string& text) {
    (void)logs::Reader(std::array{logs::UserWording{text}});
  };
  std::vector<logs::UserWording> wordings;
  for (const Node& item : PatternItems(list)) {
    logs::UserWording& wording = wordings.emplace_back();
    item.Fields({
        {"pattern", Into(wording.pattern, ReadExpression, compile), true},
        {"subcause", Into(wording.fault, ReadFault), true},
    });
  }
  return wordings;
}

std::vector<Node::Field> EvidenceFields(Config& config) {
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
  fields.push_back({"logs", Into(config.reads_logs)});
  return fields;
}

// `otherwise` is what a time under a second is told.
Duration ReadSecondOrMore(const Node& node, const char* otherwise) {
  if (node.Time() < 1s) node.Fail(otherwise);
  return node.Time();
}

int64_t ReadMaxSize(const Node& node) {
  constexpr int64_t kLeast = 1 << 20;
  const auto size = model::Quantity::Parse(node.Text());
  if (!size || size->Units() < kLeast)
    node.Fail(fmt::format("{} is not a size of at least 1Mi; write one such as 64Mi", Quoted(node.Text())));
  return size->Units();
}

// Refuses a page that others could reach without a choice of who may.
Ui ReadUi(const Node& node) {
  Ui ui;
  node.Fields({
      {"enabled", Into(ui.enabled)},
      {"listen", Into(ui.listen,
                      [](const Node& n) {
                        CheckAt(n, serve::ParseAddress);
                        return n.Text();
                      })},
      {"auth", Into(ui.auth,
                    [](const Node& n) {
                      return n.Text().empty() ? "" : n.Choice("auth", {"token", "none"});
                    })},
      {"tokenFile", Into(ui.token_file)},
      {"allowedHosts",
       [&](const Node& n) {
         for (const Node& item : n.Items()) {
           CheckAt(item, serve::ParseHost);
           ui.allowed_hosts.push_back(item.Text());
         }
       }},
  });
  if (!ui.enabled) return ui;
  if (ui.auth == "token" && ui.token_file.empty())
    node.Fail("auth is token, but there is none; add tokenFile");
  if (ui.auth == "none" && !ui.token_file.empty())
    node.Fail("auth is none, so tokenFile would not count; remove one of them");
  if (ui.auth != "none" && ui.token_file.empty() && !IsLoopback(serve::ParseAddress(ui.listen).host)) {
    node.Fail(
        "others can reach this address; add tokenFile, or auth: none if your own proxy checks who asks");
  }
  return ui;
}

std::string ReadSelectorText(const Node& node) {
  return ReadSelector(node) == model::Selector() ? "" : node.Text();
}

}  // namespace

Config Parse(std::string text, const std::string& file_name) {
  auto documents = Node::Documents(std::move(text), {file_name},
                                   {.max_depth = kMaxDepth, .max_values = kMaxValues, .strict = true});
  std::erase_if(documents, [](const Node& document) { return !document.present(); });
  if (documents.size() > 1) documents[1].Fail("a second YAML document; merge the two into one");

  Config config;
  if (documents.empty()) return config;
  auto& policy = config.policy;
  auto& sizing = config.init_requests;
  std::vector<diagnosis::UserPattern> patterns;
  using Choices = std::vector<std::string_view>;
  documents[0].Fields({
      {"namespaces", Section({
                         {"watch", Into(config.watch_namespaces, ReadNamespaces, Globs::kRefused)},
                         {"skip", Into(policy.skip_namespaces, ReadNamespaces, Globs::kAllowed)},
                     })},
      {"selector", Into(config.selector, ReadSelectorText)},
      {"allowOverrides", Into(policy.allow_overrides)},
      {"limits", Section({
                     {"stages", LimitsInto(policy.limits.stages, ReadStage)},
                     {"causes", LimitsInto(policy.limits.causes, ReadCause)},
                     {"learn", Into(policy.learn)},
                     {"whileScalingUp", Into(policy.while_scaling_up, &Node::Time)},
                     {"rules", Into(policy.rules, ReadRules)},
                 })},
      {"outputs", Section({
                      {"annotations", Into(config.outputs.annotations)},
                      {"events", Into(config.outputs.events)},
                      {"metrics", Into(config.outputs.metrics)},
                  })},
      {"evidence", Section(EvidenceFields(config))},
      {"writes",
       Section({
           {"perSecond", Into(config.writes.per_second, &Node::Number, kMinRate, kMaxCount)},
           {"burst", Into(config.writes.burst, &Node::Integer, 1, kMaxCount)},
           {"eventsPerWorkload", Into(config.writes.events_per_workload, &Node::Integer, 1, kMaxCount)},
       })},
      {"metrics",
       Section({{"maxSeriesPerFamily", Into(config.max_series_per_family, &Node::Integer, 1, kMaxCount)}})},
      {"ownerLabels", Into(policy.owner_labels, ReadOwnerLabels)},
      {"customResources", Into(policy.custom_resources, custom::ReadRows)},
      {"patterns", Into(patterns, ReadPatterns)},
      {"logPatterns", Into(config.log_patterns, ReadLogPatterns)},
      {"log", Section({
                  {"format", Into(config.log.format, &Node::Choice, "format", Choices{"text", "json"})},
                  {"level",
                   Into(config.log.level, &Node::Choice, "level", Choices{"debug", "info", "warn", "error"})},
              })},
      {"ui", Into(config.ui, ReadUi)},
      {"history", Section({
                      {"file", Into(config.history.file)},
                      {"maxAge", Into(config.history.max_age, ReadSecondOrMore,
                                      "this would keep nothing; give a time such as 30d")},
                      {"maxSize", Into(config.history.max_bytes, ReadMaxSize)},
                  })},
      {"initRequests", Section({
                           {"apply", Into(sizing.apply)},
                           {"raise", Into(sizing.raise)},
                           {"namespaces", Into(sizing.namespaces, ReadNamespaces, Globs::kAllowed)},
                           {"skipNamespaces", Into(sizing.skip_namespaces, ReadNamespaces, Globs::kAllowed)},
                           {"selector", Into(sizing.selector, ReadSelector)},
                           {"replaceStuckPods", Into(sizing.replace_stuck_pods)},
                           {"replacementInterval", Into(sizing.replacement_interval, ReadSecondOrMore,
                                                        "too short to limit anything; give 1s or more")},
                       })},
  });
  policy.patterns = diagnosis::Patterns(patterns, logs::Reader(config.log_patterns));
  return config;
}

Config Load(const std::string& path) { return Parse(ReadFile(path, kMaxFileBytes), path); }

}  // namespace podstall::config
