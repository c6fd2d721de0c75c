#include "model/manager.h"

#include <fmt/core.h>
#include <re2/re2.h>

namespace podstall::model {
namespace {

using Tool = Manager::Tool;

// The product and its kind, in the order of Tool.
constexpr auto kToolNames = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"Helm", "Release"}, {"Argo CD", "Application"}, {"Flux", "Kustomization"}, {"Flux", "HelmRelease"}});

// Anyone can write a label, and a name must not be taken for a flag.
std::optional<Manager> IfNamed(Tool tool, std::string_view ns, std::string_view name) {
  static const LazyRE2 kName{"[a-z0-9][a-z0-9.-]{0,252}"};
  if (name.empty()) return std::nullopt;
  Manager manager{tool, std::string(ns), std::string(name)};
  if (!RE2::FullMatch(manager.name, *kName) || (!ns.empty() && !RE2::FullMatch(manager.ns, *kName)))
    return std::nullopt;
  return manager;
}

// The mark is NAME or NAMESPACE_NAME. A tracking ID goes on after a colon.
std::optional<Manager> ApplicationIn(std::string_view mark) {
  mark = mark.substr(0, mark.find(':'));
  const auto split = mark.find('_');
  return IfNamed(Tool::kArgo, mark.substr(0, split == std::string_view::npos ? 0 : split),
                 mark.substr(split + 1));
}

}  // namespace

std::string_view Manager::KindName() const { return kToolNames.at(static_cast<size_t>(tool)).second; }

std::string Manager::Text() const {
  return fmt::format("{} {} {}{}{}", kToolNames.at(static_cast<size_t>(tool)).first,
                     tool == Tool::kHelm ? "release" : KindName(), ns, ns.empty() ? "" : "/", name);
}

// Helm comes last: Flux runs it, and its marks stay on what another tool has taken over.
std::optional<Manager> ManagerOf(const Meta& meta) {
  const auto label = [&](std::string_view key) { return Get(meta.labels, key); };
  const auto annotation = [&](std::string_view key) { return Get(meta.annotations, key); };
  const auto or_own = [&](std::string_view ns) { return ns.empty() ? std::string_view(meta.ns) : ns; };
  for (const auto& manager :
       {IfNamed(Tool::kFluxRelease, or_own(label(kFluxReleaseNamespaceLabel)), label(kFluxReleaseLabel)),
        ApplicationIn(annotation(kArgoTrackingAnnotation)), ApplicationIn(label(kArgoInstanceLabel)),
        IfNamed(Tool::kFluxKustomization, or_own(label(kFluxKustomizationNamespaceLabel)),
                label(kFluxKustomizationLabel)),
        IfNamed(Tool::kHelm, or_own(annotation(kHelmNamespaceAnnotation)),
                annotation(kHelmReleaseAnnotation))}) {
    if (manager) return manager;
  }
  return std::nullopt;
}

std::optional<Manager> ManagerOf(const Meta& meta, const Owners& owners) {
  auto manager = ManagerOf(meta);
  for (const auto* owner : owners.Above(meta.ns, meta.owners)) {
    std::optional<Manager> its;
    if (const auto* workload = owners.Find(meta.ns, owner->kind, owner->name))
      its = ManagerOf(workload->meta);
    if (const auto* resource = owners.FindResource(meta.ns, *owner)) its = ManagerOf(resource->meta);
    if (its) manager = std::move(its);
  }
  return manager;
}

}  // namespace podstall::model
