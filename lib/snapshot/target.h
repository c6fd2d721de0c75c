#pragma once

#include <span>

#include "model/snapshot.h"

namespace podstall::snapshot {

// The Pod or workload that a command is about.
struct Target {
  std::string kind;  // "Pod", "Deployment" and so on; any other kind as it was typed.
  std::string name;

  [[nodiscard]] bool IsPod() const { return kind == "Pod"; }
  [[nodiscard]] bool IsOfKind(std::string_view other) const;
  // As kubectl takes it: "deployment/web".
  [[nodiscard]] std::string Text() const;
};

// Reads "POD", "KIND/NAME" or "KIND NAME", with kubectl's short names, plurals and group suffixes.
// Empty for no words, and for "pods" alone. Throws Error for anything else.
[[nodiscard]] std::optional<Target> ParseTarget(std::span<const std::string> words);

struct OwnerAbove {
  const model::Owner* owner;
  bool known = false;  // It is among the workloads, so its own owners follow.
};

// The owners of an object, and theirs, as far as `workloads` tell.
[[nodiscard]] std::vector<OwnerAbove> OwnersAbove(const model::Meta& meta,
                                                  std::span<const model::Workload> workloads);

// Whether the object of this kind is `target`, or is owned by it, directly or through other workloads.
[[nodiscard]] bool BelongsTo(const Target& target, std::string_view kind, const model::Meta& meta,
                             std::span<const model::Workload> workloads);

// The workload's selector in the syntax of -l. Empty for a CronJob, which has none.
[[nodiscard]] std::string SelectorText(const model::Workload& workload);
// One that all its Pods match. For a kind without a selector, others may match too.
[[nodiscard]] std::string PodSelectorText(const model::Workload& workload);

}  // namespace podstall::snapshot
