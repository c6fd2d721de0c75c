#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace podstall::changes {

// What `kubectl rollout restart` sets on a Pod template.
inline constexpr std::string_view kRestartedAt = "kubectl.kubernetes.io/restartedAt";

// One field of a Pod template that differs. Each string is one bounded line, with secrets masked.
struct Change {
  std::string field;     // A path below the Pod's spec, such as containers[api].env[DB_HOST], or metadata.*.
  std::string from, to;  // Empty where the field is absent.
  bool operator==(const Change&) const = default;
};

struct TemplateDiff {
  std::vector<Change> changes;
  bool restarted = false;  // kRestartedAt differs, which is not among the changes.
};

// Compares every field of two Pod templates, known to podstall or not. Items of a list are matched by name.
[[nodiscard]] TemplateDiff Diff(nlohmann::json from, nlohmann::json to);

}  // namespace podstall::changes
