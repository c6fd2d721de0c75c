#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <utility>

namespace podstall {

// A std::variant<Borrowed*, std::unique_ptr<Owned>> in the size of one pointer, whose lowest bit says which.
template <class Borrowed, class Owned>
class Either {
 public:
  Either() = default;
  explicit Either(Borrowed* borrowed) : bits_(std::bit_cast<uintptr_t>(borrowed)) {}
  explicit Either(std::unique_ptr<Owned> owned) : bits_(std::bit_cast<uintptr_t>(owned.release()) | kOwned) {}
  Either(Either&& other) noexcept : bits_(std::exchange(other.bits_, 0)) {}
  Either& operator=(Either&& other) noexcept {
    Either taken(std::move(other));
    std::swap(bits_, taken.bits_);
    return *this;
  }
  Either(const Either&) = delete;
  Either& operator=(const Either&) = delete;
  ~Either() {
    static_assert(alignof(Borrowed) > kOwned && alignof(Owned) > kOwned);
    std::default_delete<Owned>()(owned());
  }

  // Each is null if it is the other.
  [[nodiscard]] Borrowed* borrowed() const { return std::bit_cast<Borrowed*>(owns() ? 0 : bits_); }
  [[nodiscard]] Owned* owned() const { return std::bit_cast<Owned*>(owns() ? bits_ - kOwned : 0); }

 private:
  static constexpr uintptr_t kOwned = 1;

  [[nodiscard]] bool owns() const { return (bits_ & kOwned) != 0; }

  uintptr_t bits_ = 0;
};

}  // namespace podstall
