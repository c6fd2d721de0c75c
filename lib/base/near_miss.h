#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace podstall {

// How many characters must be added, removed, replaced or swapped with a neighbour to turn `a` into `b`.
// Case, "-" and "_" do not count, so that stall_after and stall-after both equal stallAfter.
[[nodiscard]] size_t EditDistance(std::string_view a, std::string_view b);

// The one of `names` that `absent` is likely a slip for: fast-ssd for fast-sdd, or shop-db for db. Empty if
// none is close, or if several are equally so. Names that differ only in their digits are not close.
[[nodiscard]] std::optional<std::string> NearMiss(std::string_view absent,
                                                  std::span<const std::string> names);

[[nodiscard]] std::optional<std::string> NearMiss(std::string_view absent,
                                                  std::span<const std::string_view> names);

// Finds the few among many names that NearMiss has to look at. The names must outlive it.
class NameIndex {
 public:
  explicit NameIndex(std::span<const std::string_view> names);

  // In their order: every name that is close or equal to `absent`, and perhaps some others.
  [[nodiscard]] std::vector<std::string_view> Candidates(std::string_view absent) const;

 private:
  struct Entry {
    std::string_view name;
    uint64_t characters;  // A bit for each that it has.
    size_t size;          // As it is compared.
  };
  struct Posting {
    uint32_t key, entry;
  };

  [[nodiscard]] std::span<const Posting> Under(uint32_t key) const;
  void AddSlips(std::string_view absent, std::vector<uint32_t>& found) const;

  std::vector<Entry> entries_;
  std::vector<Posting> postings_;  // Sorted by key.
};

}  // namespace podstall
