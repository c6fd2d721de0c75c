#include "model/owner_keys.h"

#include <algorithm>
#include <utility>

namespace podstall::model {
namespace {

std::vector<std::string>& OwnerKeys() {
  static std::vector<std::string> keys;
  return keys;
}

}  // namespace

void SetOwnerKeys(std::vector<std::string> keys) { OwnerKeys() = std::move(keys); }

bool IsOwnerKey(std::string_view key) {
  const auto& keys = OwnerKeys();
  return std::ranges::find(keys, key) != keys.end();
}

}  // namespace podstall::model
