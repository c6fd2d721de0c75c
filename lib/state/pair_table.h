#pragma once

#include <map>
#include <string>
#include <vector>

namespace podstall::state {

// Holds each pair of a key and a value once, however many objects have it.
class PairTable {
 public:
  using Pair = std::pair<std::string, std::string>;

  PairTable() = default;
  PairTable(const PairTable&) = delete;
  PairTable& operator=(const PairTable&) = delete;

  // The result is valid until it has been released as often as it was added.
  const Pair* Add(const Pair& pair) {
    const auto entry = uses_.try_emplace(pair).first;
    ++entry->second;
    return &entry->first;
  }
  void Release(const std::vector<const Pair*>& pairs) {
    for (const Pair* pair : pairs) {
      if (const auto entry = uses_.find(*pair); --entry->second == 0) uses_.erase(entry);
    }
  }

  [[nodiscard]] std::vector<std::string> Keys() const {
    std::vector<std::string> keys;
    for (auto entry = uses_.begin(); entry != uses_.end(); entry = After(keys.back()))
      keys.push_back(entry->first.first);
    return keys;
  }
  [[nodiscard]] bool HasKey(const std::string& key) const {
    return uses_.lower_bound({key, ""}) != After(key);
  }

 private:
  [[nodiscard]] std::map<Pair, int>::const_iterator After(const std::string& key) const {
    return uses_.lower_bound({key + '\0', ""});
  }

  std::map<Pair, int> uses_;
};

}  // namespace podstall::state
