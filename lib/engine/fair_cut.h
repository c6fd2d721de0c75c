#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <string_view>
#include <tuple>
#include <vector>

namespace podstall::engine {

// The order in which series are kept.
enum class Need : uint8_t { kPages, kStalled, kOther };

// Keeps `cap` of the rows, each of which has `ns`, `need` and `rank`. Namespaces take turns, so that none
// crowds out another, and what pages goes last. Within a namespace and a need, the earlier rows stay.
template <class Row>
void FairCut(std::vector<Row>& rows, size_t cap) {
  // What every namespace together may keep of a full family, even against series that page.
  constexpr size_t kReservedShare = 10;
  if (rows.size() <= cap) return;
  absl::flat_hash_map<std::string_view, uint32_t> counts;
  for (const Need need : {Need::kPages, Need::kStalled, Need::kOther}) {
    for (auto& row : rows) {
      if (row.need == need) row.rank = counts[row.ns]++;
    }
  }
  const size_t reserved = cap / kReservedShare / counts.size();
  std::ranges::nth_element(rows, rows.begin() + static_cast<ptrdiff_t>(cap), {}, [&](const Row& row) {
    return std::tuple(row.rank >= reserved, row.need, row.rank, row.ns);
  });
  rows.resize(cap);
}

}  // namespace podstall::engine
