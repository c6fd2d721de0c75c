#pragma once

#include <utility>
#include <vector>

namespace podstall {

// Moves the item at `order[i]` to `i`, for items so large that a second list of them would count. `order` has
// each place once.
template <class Item>
void Reorder(std::vector<Item>& items, std::vector<size_t> order) {
  for (size_t start = 0; start < order.size(); ++start) {
    if (order[start] == start) continue;
    auto first = std::move(items[start]);
    size_t to = start;
    for (; order[to] != start; to = std::exchange(order[to], to)) items[to] = std::move(items[order[to]]);
    items[to] = std::move(first);
    order[to] = to;
  }
}

}  // namespace podstall
