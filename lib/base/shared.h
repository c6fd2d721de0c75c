#pragma once

#include <memory>

namespace podstall {

// A value that may have several holders, or null. Two are equal if their contents are.
template <class Value>
struct Shared : std::shared_ptr<const Value> {
  Shared() = default;
  // NOLINTNEXTLINE(*-explicit-*): it stands wherever the pointer does.
  Shared(std::shared_ptr<const Value> value) : std::shared_ptr<const Value>(std::move(value)) {}

  bool operator==(const Shared& other) const {
    return this->get() == other.get() ||
           (this->get() != nullptr && other.get() != nullptr && **this == *other);
  }
};

}  // namespace podstall
