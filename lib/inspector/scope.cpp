#include "inspector/scope.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "custom/row.h"
#include "model/workload_kinds.h"
#include "roots/input.h"

namespace podstall::inspector {
namespace {

bool Spells(std::string_view word, std::string_view kind) {
  const auto singular = absl::AsciiStrToLower(std::string(kind));
  return word == singular || word == singular + "s";
}

// The Pod or workload that `typed` stands for, or "" for another kind.
std::string_view KnownKind(const std::string& typed) {
  const KindWord word(typed);
  for (const auto& info : model::kKinds) {
    if ((info.kind == model::Kind::kPod || IsWorkload(info.kind)) && word.Names(info)) return info.name;
  }
  return {};
}

std::string DistinctName(std::string_view kind, std::string_view group) {
  const auto own = model::ParseKind(kind);
  const bool shared = own && Info(*own).group != group && Contains(group, ".");
  return shared ? fmt::format("{}.{}", kind, group) : std::string(kind);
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

KindWord::KindWord(const std::string& typed) : word_(absl::AsciiStrToLower(typed)) {
  const auto split = [](const std::string& text) {
    const auto dot = std::min(text.find('.'), text.size());
    return std::pair(text.substr(0, dot), text.substr(std::min(dot + 1, text.size())));
  };
  std::tie(word_, group_) = split(word_);
  if (group_.size() > 1 && group_[0] == 'v' && absl::ascii_isdigit(static_cast<unsigned char>(group_[1])))
    group_ = split(group_).second;
}

bool KindWord::Is(std::string_view name, std::string_view group) const {
  return !name.empty() && word_ == absl::AsciiStrToLower(std::string(name)) &&
         (group_.empty() || group == group_ || group.starts_with(group_ + "."));
}

bool KindWord::Names(const model::KindInfo& info) const {
  return Is(info.name, info.group) || Is(info.plural, info.group) || Is(info.short_name, info.group);
}

Target Target::Of(const model::ObjectRef& object) {
  return {DistinctName(Name(object.kind), Info(object.kind).group), object.name, object.kind};
}

Target Target::Of(const model::Owner& reference) {
  return {DistinctName(reference.kind, model::ApiGroup(reference.api_version)), reference.name};
}

std::string Target::Text() const { return Printable(absl::AsciiStrToLower(kind) + "/" + name); }

std::optional<Target> ParseTarget(std::span<const std::string> words) {
  if (words.empty() || (words.size() == 1 && OneOf(words[0], {"pods", "pod", "po"}))) return std::nullopt;
  const auto text = Join(words, "/");
  const auto slash = text.find('/');
  Target target{.kind = slash == std::string::npos ? "Pod" : text.substr(0, slash),
                .name = text.substr(slash + 1)};
  if (target.kind.empty() || OneOf(target.name, {"", ".", ".."}) || Contains(target.name, "/")) {
    throw Error(fmt::format("\"{}\" should be one Pod's name, or one KIND/NAME such as deployment/web",
                            Printable(Join(words, " "), 200)));
  }
  if (const auto known = KnownKind(target.kind); !known.empty()) target.kind = known;
  return target;
}

bool Target::IsOfKind(std::string_view other, std::string_view api_version) const {
  if (resolved && !IsPodOrWorkload() && !api_version.empty() &&
      model::ApiGroup(api_version) != Info(*resolved).group)
    return false;
  return other == kind || Spells(absl::AsciiStrToLower(kind.substr(0, kind.find('.'))), other);
}

std::string_view ScopeFilter::PodLabel() const {
  const auto kind = scope_.target ? scope_.target->resolved : std::nullopt;
  const auto* row = kind && IsCustom(*kind) ? custom::RowOf(*kind) : nullptr;
  return row == nullptr ? std::string_view() : row->pod_label;
}

bool ScopeFilter::TakesUnowned() const {
  const auto& target = scope_.target;
  return target &&
         (!target->backends.empty() || target->kind == "PersistentVolumeClaim" || !PodLabel().empty());
}

bool ScopeFilter::Takes(const model::Pod& pod) const {
  if (Takes("Pod", pod.meta, pod.meta.labels)) return true;
  const auto& target = scope_.target;
  return target && target->kind == "PersistentVolumeClaim" &&
         (scope_.ns.empty() || pod.meta.ns == scope_.ns) && selector_.Matches(pod.meta.labels) &&
         std::ranges::count(pod.Claims(), target->name) > 0;
}

bool ScopeFilter::Takes(std::string_view kind, const model::Meta& meta, const model::StringMap& labels,
                        std::string_view api_version) const {
  if ((!scope_.ns.empty() && meta.ns != scope_.ns) || !selector_.Matches(labels)) return false;
  const auto& target = scope_.target;
  if (!target) return true;
  const auto is_target = [&](const model::Owner& other) {
    return other.name == target->name && target->IsOfKind(other.kind, other.api_version);
  };
  if (meta.name == target->name && target->IsOfKind(kind, api_version)) return true;
  if (target->IsPod()) return false;
  if (const auto label = PodLabel(); !label.empty() && model::Get(labels, label) == target->name) return true;
  const auto backends = target->backends.find(meta.ns);
  if (backends != target->backends.end() && api_version.empty() && roots::HasAll(labels, backends->second))
    return true;
  const auto above = owners_.Above(meta.ns, meta.owners);
  if (std::ranges::any_of(above, [&](const model::Owner* owner) { return is_target(*owner); })) return true;
  if (meta.Controller() == nullptr || owners_.ControllerOf(meta) != nullptr) return false;
  const auto apparent = model::ApparentWorkload(meta);
  return apparent.kind != meta.Controller()->kind && is_target({"", apparent.kind, apparent.name});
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
