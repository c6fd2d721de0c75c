#include "snapshot/target.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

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

bool Is(const Target& target, std::string_view kind, std::string_view name) {
  if (name != target.name) return false;
  return kind == target.kind ||
         Spells(absl::AsciiStrToLower(target.kind.substr(0, target.kind.find('.'))), kind);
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

bool BelongsTo(const Target& target, std::string_view kind, const model::Meta& meta,
               std::span<const model::Workload> workloads) {
  if (Is(target, kind, meta.name)) return true;
  const auto* owner = meta.Controller();
  if (owner == nullptr || target.IsPod()) return false;
  if (Is(target, owner->kind, owner->name)) return true;
  if (!model::ParseWorkloadKind(owner->kind) || owner->kind == "CronJob") return false;

  const auto found = std::ranges::find_if(workloads, [&](const model::Workload& workload) {
    return workload.meta.name == owner->name && workload.meta.ns == meta.ns &&
           Name(workload.kind) == owner->kind;
  });
  if (found == workloads.end()) {
    const auto apparent = model::ApparentWorkload(meta);
    return Is(target, apparent.kind, apparent.name);
  }
  const auto* top = found->meta.Controller();
  return top != nullptr && Is(target, top->kind, top->name);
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

}  // namespace podstall::snapshot
