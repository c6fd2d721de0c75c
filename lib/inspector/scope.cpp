#include "inspector/scope.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "model/workload_kinds.h"

namespace podstall::inspector {
namespace {

bool Spells(std::string_view word, std::string_view kind) {
  const auto singular = absl::AsciiStrToLower(std::string(kind));
  return word == singular || word == singular + "s";
}

// The kind that "deploy", "Deployments" or "deployment.v1.apps" stands for, or "" for another.
std::string_view KnownKind(const std::string& typed) {
  const auto lower = absl::AsciiStrToLower(typed);
  const auto word = lower.substr(0, lower.find('.'));
  auto group = std::string_view{lower}.substr(std::min(word.size() + 1, lower.size()));
  if (group == "v1" || group.starts_with("v1.")) group.remove_prefix(std::min<size_t>(3, group.size()));
  for (const auto& info : model::kKinds) {
    if (info.kind != model::Kind::kPod && !IsWorkload(info.kind)) continue;
    const bool named = word == info.short_name || Spells(word, info.name);
    if (named && (group.empty() || group == info.group)) return info.name;
  }
  return {};
}

// In the syntax of -l.
std::string SelectorText(const model::Workload& workload) {
  std::vector<std::string> terms;
  for (const auto& [key, value] : workload.match_labels) terms.push_back(fmt::format("{}={}", key, value));
  for (const auto& term : workload.match_expressions) {
    if (OneOf(term.op, {"In", "NotIn"})) {
      terms.push_back(
          fmt::format("{} {} ({})", term.key, absl::AsciiStrToLower(term.op), Join(term.values, ",")));
    } else {
      terms.push_back((term.op == "Exists" ? "" : "!") + term.key);
    }
  }
  return Join(terms, ",");
}

}  // namespace

std::string Target::Text() const { return Printable(absl::AsciiStrToLower(kind) + "/" + name); }

std::optional<Target> ParseTarget(std::span<const std::string> words) {
  if (words.empty() || (words.size() == 1 && OneOf(words[0], {"pods", "pod", "po"}))) return std::nullopt;
  const auto text = Join(words, "/");
  const auto slash = text.find('/');
  Target target{.kind = slash == std::string::npos ? "Pod" : text.substr(0, slash),
                .name = text.substr(slash + 1)};
  if (target.kind.empty() || target.name.empty() || Contains(target.name, "/")) {
    throw Error(fmt::format("\"{}\" should be one Pod's name, or one KIND/NAME such as deployment/web",
                            Printable(Join(words, " "), 200)));
  }
  if (const auto known = KnownKind(target.kind); !known.empty()) target.kind = known;
  return target;
}

bool Target::IsOfKind(std::string_view other) const {
  return other == kind || Spells(absl::AsciiStrToLower(kind.substr(0, kind.find('.'))), other);
}

bool ScopeFilter::Takes(std::string_view kind, const model::Meta& meta,
                        const model::StringMap& labels) const {
  if ((!scope_.ns.empty() && meta.ns != scope_.ns) || !selector_.Matches(labels)) return false;
  const auto& target = scope_.target;
  const auto is_target = [&](const auto& other) {
    return other.name == target->name && target->IsOfKind(other.kind);
  };
  if (!target || (meta.name == target->name && target->IsOfKind(kind))) return true;
  if (target->IsPod()) return false;
  const auto above = owners_.Above(meta.ns, meta.owners);
  return std::ranges::any_of(above, [&](const model::Owner* owner) { return is_target(*owner); }) ||
         (meta.Controller() != nullptr && owners_.ControllerOf(meta) == nullptr &&
          is_target(model::ApparentWorkload(meta)));
}

std::vector<watch::Selection> PartsOf(const model::Workload& workload) {
  const auto& traits = TraitsOf(workload.kind);
  const auto selector = SelectorText(workload);
  std::vector<watch::Selection> parts{
      {model::Kind::kPod, workload.meta.ns, selector.empty() ? std::string(traits.pod_selector) : selector}};
  if (traits.child) parts.push_back({*traits.child, workload.meta.ns, selector});
  return parts;
}

}  // namespace podstall::inspector
