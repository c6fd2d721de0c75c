#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <map>

#include "base/harmless.h"
#include "base/text.h"
#include "diagnosis/catalogue.h"
#include "diagnosis/containers.h"
#include "model/workload_kinds.h"

namespace podstall::diagnosis {
namespace {

constexpr std::string_view kLog = "kubectl logs <log> -n <namespace> -c <container>";

// The names under which commands and fixes use Finding::subject.
constexpr std::array<std::string_view, 6> kSubjects{"claim",  "configmap", "image",
                                                    "object", "secret",    "subject"};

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

std::string_view ValueOf(const Placeholders& values, std::string_view placeholder) {
  return values.Get(placeholder.substr(1));
}

Filled FillText(std::string_view text, const Placeholders& values) {
  return Fill(text, [&](std::string_view placeholder) { return ValueOf(values, placeholder); });
}

// Adds the command, unless one of its values is missing.
void AddCommand(std::vector<std::string>& commands, std::string_view text, const Placeholders& values) {
  constexpr std::string_view kInNamespace = " -n <namespace>";
  if (ValueOf(values, "<namespace").empty() && text.ends_with(kInNamespace))
    text.remove_suffix(kInNamespace.size());
  // Quotes do not keep a program from reading "-x" as a flag, and nothing real has such a name.
  const auto argument = [&](std::string_view placeholder) {
    const auto value = ValueOf(values, placeholder);
    return value.starts_with('-') ? std::string_view() : value;
  };
  std::string command;
  for (const auto part :
       absl::StrSplit(absl::string_view(text.data(), text.size()), ' ', absl::SkipEmpty())) {
    const auto word = Fill({part.data(), part.size()}, argument, "<");
    if (!word.complete) return;
    command.append(command.empty() ? "" : " ").append(ShellQuote(word.text));
  }
  if (!command.empty()) commands.push_back(std::move(command));
}

// "deployment/web"
std::string ReferenceTo(const Target& target) {
  return target.kind.empty() || target.name.empty() ? ""
                                                    : absl::AsciiStrToLower(target.kind) + "/" + target.name;
}

// Whether the command asks for a field that the Pod is known to lack.
bool PrintsNothing(std::string_view command, const Finding& finding, const model::Pod* pod) {
  if (pod == nullptr || !command.starts_with('@')) return false;
  const auto& spec = pod->spec;
  const auto* container = DetailsOf(*pod, finding.container);
  const std::pair<std::string_view, bool> lacks[]{
      {"@spec imagePullSecrets", spec.pull_secrets.empty()},
      {"@spec initContainers[*].resources.requests", spec.init_containers.empty()},
      {"@spec nodeSelector", spec.node_selector.empty()},
      {"@spec affinity.nodeAffinity", spec.node.empty() && spec.node_terms.empty()},
      {"@spec runtimeClassName", spec.runtime_class.empty()},
      {"@container command", container != nullptr && container->command.empty()},
      {"@container args", container != nullptr && container->args.empty()}};
  return std::ranges::count(lacks, std::pair(command, true)) > 0;
}

std::string ProbeTarget(const model::Probe& probe) {
  if (probe.http)
    return fmt::format("answers HTTP GET {} on port {}",
                       probe.path.empty() ? "/" : HarmlessPath(probe.path).text, probe.port.text);
  if (probe.tcp || probe.grpc)
    return fmt::format("{} on port {}", probe.tcp ? "listens" : "serves gRPC health checks", probe.port.text);
  return "passes the probe's command";
}

void AddPodValues(const model::Pod& pod, const Finding& finding, Placeholders& values) {
  values["pull secrets"] = Join(pod.spec.pull_secrets, ", ");
  values["claims"] = Join(pod.Claims(), ", ");
  values["runtime class"] = pod.spec.runtime_class;
  const auto probe = ProbeOf(pod, finding.container, finding.cause).spec;
  if (!probe) return;
  values["probe"] = ProbeTarget(*probe);
  values["allowed"] = FormatDuration(AllowedBy(*probe));
}

Placeholders PlaceholdersOf(const Finding& finding, const Target& target) {
  const bool is_pod = target.kind == "Pod";
  const std::string reference = ReferenceTo(target);
  Placeholders values{
      {"namespace", target.ns},
      {"target", finding.facts.target.empty() ? reference : finding.facts.target},
      {"pod", is_pod ? target.name : ""},
      {"log", is_pod ? target.name : reference},
      {"spec", std::string(model::PodSpecPath(target.kind))},
      {"container", finding.container},
      {"node", target.node.empty() && finding.holder == Holder::kNode ? finding.source : target.node},
      {"registry", finding.holder == Holder::kRegistry ? finding.source : ""},
      {"registry-api", finding.source == "docker.io" ? "registry-1.docker.io" : finding.source},
      {"detail", finding.facts.detail},
      {"near", finding.facts.near_miss},
      {"code", finding.facts.exit_code ? std::to_string(*finding.facts.exit_code) : ""},
  };
  for (const std::string_view name : kSubjects) values[name] = finding.subject;
  if (target.pod != nullptr) AddPodValues(*target.pod, finding, values);
  if (const auto* reason = finding.SubcausePhrase(); reason != nullptr && IsReason(finding.subcause)) {
    auto value = reason->values.begin();
    std::ignore = Fill(RowOf(reason->row).sign.sentence, [&](std::string_view name) {
      return std::string_view(values[name.substr(1)] = value++->text);
    });
  }
  for (auto& [name, value] : values.entries()) {
    if (!value.empty()) value = Printable(value);
  }
  return values;
}

// By name, in the catalogue's order.
const auto& RowsWithFix() {
  static const auto kRows = [] {
    std::multimap<std::string_view, const SubcauseRow*> rows;
    for (size_t i = 0; i < kSubcauseRowCount; ++i) {
      if (const auto& row = SubcauseRowAt(i); !row.fix.empty()) rows.emplace(row.name, &row);
    }
    return rows;
  }();
  return kRows;
}

// The first fix of the subcause that has all its values; or else of the cause; or else the cause's usual one.
std::string FixOf(const Finding& finding, const Placeholders& values) {
  const auto subcause = finding.facts.old_revision ? SubcauseNamed("OldRevision") : finding.subcause;
  const bool of_any_cause = finding.facts.old_revision || IsSpecial(subcause) || IsReason(subcause);
  for (const auto name :
       {subcause == Subcause::kNone ? "" : RowOf(subcause).name, PublicName(subcause), Name(finding.cause)}) {
    for (auto [entry, end] = RowsWithFix().equal_range(name); entry != end; ++entry) {
      const auto& row = *entry->second;
      if (row.cause != finding.cause && !of_any_cause) continue;
      if (auto fix = FillText(row.fix, values); fix.complete) return std::move(fix.text);
    }
  }
  return std::string(RowOf(finding.cause).fix);
}

}  // namespace

Advice Advise(const Finding& finding, const Target& target) {
  CauseRow row = RowOf(finding.cause);
  const bool has_section =
      IsSpecial(finding.subcause) || (IsReason(finding.subcause) && !PublicName(finding.subcause).empty());
  if (has_section || finding.facts.image_volume) {
    const auto& section =
        RowOf(has_section ? GeneralOf(finding.subcause) : SubcauseNamed("ImageVolume")).section;
    row.commands = section.commands;
    if (!section.prevention.empty()) row.prevention = section.prevention;
  }
  const Placeholders values = PlaceholdersOf(finding, target);
  Advice advice{.fix = FixOf(finding, values), .prevention = std::string(row.prevention)};
  // The kubelet's back-off can outlast the fault by five minutes.
  if (finding.cause == Cause::kContainerCrashing && finding.waits != nullptr &&
      finding.waits->front().called && !finding.subject.empty()) {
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
  if (finding.facts.old_revision) AddCommand(advice.next, "kubectl delete pod <pod> -n <namespace>", values);
  return advice;
}

RootText DescribeRoot(RootName name, const Target& root, Placeholders values) {
  const RootRow& row = rows::kOfRoots[name.index];
  values.Add(
      {{"kind", root.kind}, {"namespace", root.ns}, {"name", root.name}, {"target", ReferenceTo(root)}});
  RootText text{std::string(row.cause), FillText(row.sentence, values).text, {}, std::string(row.subcause)};
  for (const auto choice : row.fixes) {
    if (choice.empty()) break;
    auto fix = FillText(choice, values);
    text.advice.fix = std::move(fix.text);
    if (fix.complete) break;
  }
  for (const auto command : row.commands) AddCommand(text.advice.next, command, values);
  return text;
}

std::optional<RootCause::Nature> NatureOfRoot(std::string_view cause) {
  const auto* known = std::ranges::find(rows::kRootCauses, cause, &RootCause::name);
  return known == std::end(rows::kRootCauses) ? std::nullopt : std::optional(known->nature);
}

}  // namespace podstall::diagnosis
