#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "diagnosis/finding.h"
#include "diagnosis/fixes.h"
#include "diagnosis/vocabulary.h"
#include "model/workload_kinds.h"

namespace podstall::diagnosis {
namespace {

constexpr std::string_view kLog = "kubectl logs <log> -n <namespace> -c <container>";
constexpr std::string_view kDescribe = "kubectl describe <target> -n <namespace>";

// What each placeholder stands for. An empty value is a missing one.
using Values = std::map<std::string_view, std::string>;

// The names under which commands use Finding::subject.
constexpr std::array<std::string_view, 5> kSubjects{"claim", "configmap", "image", "object", "secret"};

// Expands "@spec FIELD" and "@container FIELD". If the holder does not say whether the container is an init
// container, the command looks in both lists; the wrong one prints nothing.
std::string ExpandShorthand(std::string_view command, Holder holder) {
  if (!command.starts_with('@')) return std::string(command);
  const std::string_view field = command.substr(command.find(' ') + 1);
  const auto among = [&](std::string_view list) {
    return fmt::format(R"({{.<spec>.{}[?(@.name=="<container>")]{}{}}})", list,
                       field.starts_with('[') ? "" : ".", field);
  };
  std::string path;
  if (command.starts_with("@spec")) {
    path = fmt::format("{{.<spec>.{}}}", field);
  } else {
    if (holder != Holder::kAppContainer) path += among("initContainers");
    if (holder != Holder::kInitContainer) path += among("containers");
  }
  return "kubectl get <target> -n <namespace> -o jsonpath=" + path;
}

std::optional<std::string> FillWord(std::string_view word, const Values& values) {
  std::string filled;
  for (size_t open = word.find('<'); open != std::string_view::npos; open = word.find('<')) {
    const size_t close = word.find('>', open);
    const std::string& value = values.at(word.substr(open + 1, close - open - 1));
    // Quotes do not keep a program from reading "-x" as a flag, and nothing real has such a name.
    if (value.empty() || value.starts_with('-')) return std::nullopt;
    filled.append(word.substr(0, open)).append(value);
    word.remove_prefix(close + 1);
  }
  return ShellQuote(filled.append(word));
}

// Adds the command, unless one of its values is missing.
void AddCommand(std::vector<std::string>& commands, std::string_view text, const Values& values) {
  std::vector<std::string> words;
  for (const auto part : absl::StrSplit(std::string(text), ' ', absl::SkipEmpty())) {
    auto word = FillWord({part.data(), part.size()}, values);
    if (!word) return;
    words.push_back(std::move(*word));
  }
  if (!words.empty()) commands.push_back(Join(words, " "));
}

// Whether the command asks for a field that the Pod is known to lack.
bool PrintsNothing(std::string_view command, const Finding& finding, const model::Pod* pod) {
  if (pod == nullptr || !command.starts_with('@')) return false;
  const auto& spec = pod->spec;
  std::map<std::string_view, bool> lacks{
      {"@spec imagePullSecrets", spec.pull_secrets.empty()},
      {"@spec initContainers[*].resources.requests", spec.init_containers.empty()},
      {"@spec nodeSelector", spec.node_selector.empty()},
      {"@spec affinity.nodeAffinity", spec.node.empty() && spec.node_terms.empty()},
      {"@spec runtimeClassName", spec.runtime_class.empty()}};
  if (pod->details.get() != nullptr) {
    for (const auto& container : pod->details->containers) {
      if (container.name != finding.container) continue;
      lacks["@container command"] = container.command.empty();
      lacks["@container args"] = container.args.empty();
    }
  }
  return lacks[command];
}

Values ValuesOf(const Finding& finding, const Target& target) {
  const bool is_pod = target.kind == "Pod";
  const bool named = !target.kind.empty() && !target.name.empty();
  const std::string reference = named ? absl::AsciiStrToLower(target.kind) + "/" + target.name : "";
  Values values{
      {"namespace", target.ns},
      {"target", reference},
      {"pod", is_pod ? target.name : ""},
      {"log", is_pod ? target.name : reference},
      {"spec", std::string(model::PodSpecPath(target.kind))},
      {"container", finding.container},
      {"node", target.node.empty() && finding.holder == Holder::kNode ? finding.source : target.node},
      {"registry", finding.source == "docker.io" ? "registry-1.docker.io" : finding.source},
  };
  for (const std::string_view name : kSubjects) values[name] = finding.subject;
  for (auto& [name, value] : values) value = Printable(value);
  return values;
}

}  // namespace

Advice Advise(const Finding& finding, const Target& target) {
  CauseRow row = RowOf(finding.cause);
  if (finding.special != SpecialCase::kNone) {
    const auto& special = RowOf(finding.special);
    row.commands = special.commands;
    if (!special.prevention.empty()) row.prevention = special.prevention;
  }
  const Values values = ValuesOf(finding, target);
  Advice advice{.fix = FixFor(finding, target), .prevention = std::string(row.prevention)};
  // The kubelet's back-off can outlast the fault by five minutes.
  if (finding.cause == Cause::kContainerCrashing && finding.waits != nullptr &&
      finding.waits->front().called) {
    advice.fix += fmt::format(
        " If {} was down at its last run and is back, the next restart mends it; deleting the Pod skips the "
        "back-off.",
        finding.subject);
  }
  if (finding.has_log) {
    AddCommand(advice.next, fmt::format("{}{}", kLog, finding.previous_log ? " --previous" : ""), values);
  }
  for (const std::string_view command : row.commands) {
    if (!PrintsNothing(command, finding, target.pod))
      AddCommand(advice.next, ExpandShorthand(command, finding.holder), values);
  }
  AddCommand(advice.next, kDescribe, values);
  if (finding.old_revision) AddCommand(advice.next, "kubectl delete pod <pod> -n <namespace>", values);
  return advice;
}

}  // namespace podstall::diagnosis
