#include "roots/edges.h"

#include "base/text.h"

namespace podstall::roots {

void Edges::CannotSee(model::Kind kind, const std::string& ns) {
  if (!unseen.empty()) return;
  unseen = fmt::format("No root is named, because podstall cannot see the {}{}.", Info(kind).plural,
                       ns.empty() ? "" : " of namespace " + Printable(ns));
  if (kind == model::Kind::kConfigMap)  // The only kind that is left out by default.
    unseen += " The controller reads them only with evidence.configMaps, and saved files must include them.";
}

std::string Kubectl(const std::string& ns, std::initializer_list<std::string_view> arguments) {
  std::string command = "kubectl";
  for (const auto argument : arguments) command += " " + ShellQuote(argument);
  return ns.empty() ? command : command + " -n " + ShellQuote(ns);
}

std::string NearMissText(const std::optional<std::string>& near) {
  return near ? fmt::format(" ({} does)", *near) : "";
}

std::string LabelsText(const model::StringMap& labels) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : labels) parts.push_back(fmt::format("{}={}", key, value));
  std::ranges::sort(parts);
  return Join(parts, ",");
}

}  // namespace podstall::roots
