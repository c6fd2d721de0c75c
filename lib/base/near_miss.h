#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace podstall {

// How many characters must be added, removed, replaced or swapped with a neighbour to turn `a` into `b`.
// Case, "-" and "_" do not count, so that stall_after and stall-after both equal stallAfter.
[[nodiscard]] size_t EditDistance(std::string_view a, std::string_view b);

// The one of `names` that `absent` is likely a slip for: fast-ssd for fast-sdd, or shop-db for db. Empty if
// none is close, or if several are equally so. Names that differ only in their digits are not close.
[[nodiscard]] std::optional<std::string> NearMiss(std::string_view absent,
                                                  std::span<const std::string> names);

}  // namespace podstall
