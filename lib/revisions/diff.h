#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace podstall::revisions {

// What `kubectl rollout restart` sets on a Pod template.
inline constexpr std::string_view kRestartedAt = "kubectl.kubernetes.io/restartedAt";

// Which values of a Pod template a reader gets. kMask stands for the others.
enum class Values : uint8_t { kImages, kHarmless, kAll };

// One field of a Pod template that differs. Each string is one bounded line.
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
[[nodiscard]] TemplateDiff Diff(nlohmann::json from, nlohmann::json to, Values values);

}  // namespace podstall::revisions
