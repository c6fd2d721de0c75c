#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>

namespace podstall {

// Finds a shared value again by a hash, for as long as something else holds it.
template <class Value>
class WeakPool {
 public:
  // Valid until the next call.
  std::weak_ptr<const Value>& operator[](size_t hash) {
    if (values_.size() >= sweep_at_) {
      absl::erase_if(values_, [](const auto& entry) { return entry.second.expired(); });
      sweep_at_ = 2 * values_.size() + kFew;
    }
    return values_[hash];
  }

  // Gives equal values one copy.
  [[nodiscard]] std::shared_ptr<const Value> Share(size_t hash, Value value) {
    auto& known = (*this)[hash];
    auto shared = known.lock();
    if (!shared || *shared != value) known = shared = std::make_shared<const Value>(std::move(value));
    return shared;
  }

 private:
  static constexpr size_t kFew = 64;

  absl::flat_hash_map<size_t, std::weak_ptr<const Value>> values_;
  size_t sweep_at_ = 0;
};

}  // namespace podstall
