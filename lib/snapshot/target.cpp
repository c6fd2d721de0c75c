#include "snapshot/target.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "model/workload_kinds.h"

namespace podstall::snapshot {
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

std::vector<OwnerAbove> OwnersAbove(const model::Meta& meta, std::span<const model::Workload> workloads) {
  constexpr size_t kMostOwners = 16;  // Nothing keeps owners from owning each other.
  std::vector<OwnerAbove> owners;
  for (const auto& owner : meta.owners) owners.push_back({&owner});
  for (size_t i = 0; i < std::min(owners.size(), kMostOwners); ++i) {
    const auto& owner = *owners[i].owner;
    const auto kind = model::ParseWorkloadKind(owner.kind);
    const auto found =
        !kind ? workloads.end() : std::ranges::find_if(workloads, [&](const model::Workload& it) {
          return it.kind == *kind && it.meta.name == owner.name && it.meta.ns == meta.ns;
        });
    if (found == workloads.end()) continue;
    owners[i].known = true;
    for (const auto& above : found->meta.owners) owners.push_back({&above});
  }
  return owners;
}

bool BelongsTo(const Target& target, std::string_view kind, const model::Meta& meta,
               std::span<const model::Workload> workloads) {
  const auto is = [&](std::string_view its_kind, std::string_view name) {
    return name == target.name && target.IsOfKind(its_kind);
  };
  if (is(kind, meta.name)) return true;
  if (target.IsPod()) return false;
  return std::ranges::any_of(OwnersAbove(meta, workloads), [&](const OwnerAbove& above) {
    if (is(above.owner->kind, above.owner->name)) return true;
    if (above.known || above.owner != meta.Controller()) return false;
    const auto apparent = model::ApparentWorkload(meta);
    return is(apparent.kind, apparent.name);
  });
}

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

std::string PodSelectorText(const model::Workload& workload) {
  const auto fixed = TraitsOf(workload.kind).pod_selector;
  return fixed.empty() ? SelectorText(workload) : std::string(fixed);
}

}  // namespace podstall::snapshot
