#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "base/text.h"
#include "model/workload_kinds.h"
#include "report/formats.h"
#include "report/json.h"

namespace podstall::report {
namespace {

using sizing::Amount;
using sizing::FormatCpu;
using sizing::FormatMemory;
using sizing::Obstacle;
using sizing::Resource;

std::string Show(Resource resource, sizing::Quantity quantity) {
  if (quantity.IsZero()) return "none";
  return resource == Resource::kCpu ? quantity.AsCores() : FormatMemory(quantity.Units());
}

std::string Describe(const Amount& amount) {
  return fmt::format("{} CPU and {} of memory", FormatCpu(amount.cpu_millis),
                     FormatMemory(amount.memory_bytes));
}

std::vector<std::string> Row(const sizing::Group& group, bool wide) {
  std::vector row{group.ns, group.workload.kind + "/" + group.workload.name, std::to_string(group.pods)};
  for (const auto& amount : {group.overhead_per_pod, group.Overhead()}) {
    row.insert(row.end(), {FormatCpu(amount.cpu_millis), FormatMemory(amount.memory_bytes)});
  }
  if (wide) {
    row.insert(row.end(), {FormatCpu(group.request_per_pod.cpu_millis),
                           sizing::Quantity::FromUnits(group.request_per_pod.memory_bytes).AsBytes()});
  }
  return row;
}

std::string Verdict(const Amount& overhead, const Amount& saving) {
  if (overhead.IsZero()) return "Init containers reserve nothing beyond what their Pods run on.";
  const auto cost = fmt::format("Init containers keep {} reserved after they end.", Describe(overhead));
  if (saving.IsZero()) return cost + " No request can be lowered to free any of it.";
  return fmt::format("{} The recommendations free {}.", cost,
                     saving == overhead ? "all of it" : Describe(saving));
}

std::string Unscheduled(std::span<const sizing::Group> groups) {
  Amount asked;
  for (const auto& group : groups) asked += group.overhead_per_pod.Times(group.unscheduled);
  if (asked.IsZero()) return "";
  return fmt::format(" Of the total, {} is only asked for so far, by Pods that have no node.",
                     Describe(asked));
}

// The keys from the root of an object to its Pod spec.
std::vector<std::string> PathToSpec(std::string_view kind) {
  return absl::StrSplit(std::string(model::PodSpecPath(kind)), '.');
}

// Every init container is named, because Kustomize moves those of a patch to the front, and their
// order is the order in which they run.
Json InitContainers(const sizing::Edit& edit) {
  auto containers = Json::array();
  for (const auto& name : edit.init_containers) {
    auto& container = containers.emplace_back(Json{{"name", Printable(name)}});
    for (const auto& one : edit.recommendations) {
      for (const auto resource : sizing::kResources) {
        if (one.container != name || !one.For(resource).Changes()) continue;
        container["resources"]["requests"][std::string(Name(resource))] =
            Format(resource, one.For(resource).recommended);
      }
    }
  }
  return containers;
}

std::string ByHand(const sizing::Edit& edit) {
  auto text = fmt::format("# No patch for {}. Change what it is made from:\n",
                          Printable(fmt::format("{} {}{}{}", edit.workload.kind, edit.ns,
                                                edit.ns.empty() ? "" : "/", edit.workload.name)));
  for (const auto& one : edit.recommendations)
    text += fmt::format("#   {}\n", Printable(RecommendationText(one)));
  return text;
}

// YAML reads a JSON string, and needs the quotes for a name such as "no".
std::string Quoted(std::string_view text) { return Json(Printable(text)).dump(); }

std::string PatchDocument(const sizing::Edit& edit) {
  auto text = fmt::format("---\napiVersion: {}\nkind: {}\nmetadata:\n  name: {}\n", edit.api_version,
                          edit.workload.kind, Quoted(edit.workload.name));
  if (!edit.ns.empty()) text += fmt::format("  namespace: {}\n", Quoted(edit.ns));
  std::string indent;
  for (const auto& key : PathToSpec(edit.workload.kind)) {
    text += fmt::format("{}{}:\n", indent, key);
    indent += "  ";
  }
  text += indent + "initContainers:\n";
  for (const auto& container : InitContainers(edit)) {
    text += fmt::format("{}  - name: {}\n", indent, container["name"].dump());
    if (!container.contains("resources")) continue;
    text += fmt::format("{0}    resources:\n{0}      requests:\n", indent);
    for (const auto& request : container["resources"]["requests"].items()) {
      text += fmt::format("{}        {}: {}\n", indent, request.key(), request.value().dump());
    }
  }
  return text;
}

}  // namespace

std::string RecommendationText(const sizing::Recommendation& one) {
  std::vector<std::string> parts;
  for (const auto resource : sizing::kResources) {
    const auto& request = one.For(resource);
    const auto declared = Show(resource, request.declared);
    if (request.Changes()) {
      parts.push_back(
          fmt::format("{} {} -> {}", Name(resource), declared, Show(resource, request.recommended)));
    } else {
      const auto why =
          request.obstacle == Obstacle::kNone ? "" : fmt::format(" ({})", Explain(request.obstacle));
      parts.push_back(fmt::format("{} stays {}{}", Name(resource), declared, why));
    }
  }
  return fmt::format("{}: {}", one.container, Join(parts, ", "));
}

std::string OverheadTable(std::span<const sizing::Group> groups, const Terminal& terminal, bool wide) {
  if (groups.empty()) return "Found no Pod or workload with an init container that runs to completion.\n";
  std::vector<std::string> header{"NAMESPACE", "WORKLOAD", "PODS", "CPU/POD", "MEMORY/POD", "CPU", "MEMORY"};
  if (wide) header.insert(header.end(), {"CPU-REQUEST/POD", "MEMORY-REQUEST/POD"});
  Table table(header);
  Amount overhead;
  Amount saving;
  int64_t pods = 0;
  for (const auto& group : groups) {
    table.Add(Row(group, wide));
    for (const auto& one : group.recommendations) table.AddRemark({RecommendationText(one), Style::kFaint});
    overhead += group.Overhead();
    saving += group.Saving();
    pods += group.pods;
  }
  table.AddStyled({{"TOTAL", Style::kBold},
                   {},
                   {std::to_string(pods), Style::kBold},
                   {},
                   {},
                   {FormatCpu(overhead.cpu_millis), Style::kBold},
                   {FormatMemory(overhead.memory_bytes), Style::kBold}});
  return table.Render(terminal) + "\n" + Paragraph(Verdict(overhead, saving) + Unscheduled(groups), terminal);
}

std::string OverheadPatches(std::span<const sizing::Edit> edits) {
  std::string comments;
  std::string documents;
  for (const auto& edit : edits) {
    if (edit.api_version.empty()) {
      comments += ByHand(edit);
    } else {
      documents += PatchDocument(edit);
    }
  }
  return documents + comments;
}

std::string OverheadCommands(std::span<const sizing::Edit> edits, std::string_view kubectl) {
  std::string text;
  for (const auto& edit : edits) {
    if (!edit.AppliesLive()) {
      text += ByHand(edit);
      continue;
    }
    Json patch;
    auto* spec = &patch;
    for (const auto& key : PathToSpec(edit.workload.kind)) spec = &(*spec)[key];
    (*spec)["initContainers"] = InitContainers(edit);
    const auto kind = model::ParseWorkloadKind(edit.workload.kind).value();
    text += fmt::format(
        "{}{} patch {} --patch {}\n", kubectl, edit.ns.empty() ? "" : " --namespace=" + ShellQuote(edit.ns),
        ShellQuote(fmt::format("{}.{}/{}", Info(kind).plural, Info(kind).group, edit.workload.name)),
        ShellQuote(patch.dump()));
  }
  return text;
}

}  // namespace podstall::report
