#pragma once

#include <absl/hash/hash.h>
#include <absl/strings/string_view.h>

#include <cstdint>
#include <string_view>

namespace podstall::state {

// Stands for a UID or a name, at a fraction of its size. Among a million objects, the chance that any
// two share a key is 1 in 40 million, and the hash is seeded anew in each process.
using Key = uint64_t;

[[nodiscard]] inline Key KeyOf(std::string_view a, std::string_view b = {}, std::string_view c = {}) {
  // Abseil would hash a std::string_view with std::hash, which has no seed.
  const auto seeded = [](std::string_view text) { return absl::string_view(text.data(), text.size()); };
  return absl::HashOf(seeded(a), seeded(b), seeded(c));
}

// A UID counts only for its kind and namespace, because whoever can write a Pod or an Event can name any.
[[nodiscard]] inline Key UidKey(std::string_view kind, std::string_view ns, std::string_view uid) {
  return KeyOf(kind, ns, uid);
}
[[nodiscard]] inline Key NameKey(std::string_view kind, std::string_view ns, std::string_view name) {
  return absl::HashOf(KeyOf(kind, ns, name));
}

}  // namespace podstall::state
