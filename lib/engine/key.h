#pragma once

#include <absl/hash/hash.h>

#include <cstdint>
#include <string_view>

namespace podstall::engine {

// Stands for a UID or a name, at a fraction of its size. Among a million objects, the chance that any
// two share a key is 1 in 40 million, and the hash is seeded anew in each process.
using Key = uint64_t;

[[nodiscard]] inline Key KeyOf(std::string_view a, std::string_view b = {}, std::string_view c = {}) {
  return absl::HashOf(a, b, c);
}

// An object's UID counts only within its namespace: whoever can write a Pod can name any owner.
[[nodiscard]] inline Key ObjectKey(std::string_view ns, std::string_view uid) { return KeyOf(ns, uid); }
[[nodiscard]] inline Key ClaimKey(std::string_view ns, std::string_view name) {
  return KeyOf(ns, "claim", name);
}
[[nodiscard]] inline Key NodeKey(std::string_view name) { return KeyOf("", "node", name); }
// The topic of every Node's taints and labels.
[[nodiscard]] inline Key AllNodesKey() { return KeyOf("", "all nodes"); }

}  // namespace podstall::engine
