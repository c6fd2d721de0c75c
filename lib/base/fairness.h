#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstdint>
#include <list>
#include <optional>
#include <tuple>
#include <vector>

// No namespace may delay another or crowd it out. So where they share time they take turns, and where they
// share room the largest is evicted from.
namespace podstall {

// Items that wait in named lines. The lines take turns in the order in which they formed. A `Line` is an
// ordered set, which sends its least item, or itself a Turns.
template <class Name, class Line>
class Turns {
 public:
  // `rest` is the item, after the name of its inner line if there is one.
  void insert(const Name& name, const auto&... rest) {
    const auto [place, is_new] = places_.try_emplace(name);
    if (is_new) place->second = lines_.emplace(lines_.end(), name, Line());
    place->second->second.insert(rest...);
  }

  void erase(const Name& name, const auto&... rest) {
    const auto place = places_.find(name);
    if (place == places_.end()) return;
    place->second->second.erase(rest...);
    DropIfEmpty(place->second);
  }

  [[nodiscard]] bool empty() const { return lines_.empty(); }

  // Removes the item whose turn it is. There must be one.
  auto Take() {
    const auto line = lines_.begin();
    lines_.splice(lines_.end(), lines_, line);
    auto item = TakeFrom(line->second);
    DropIfEmpty(line);
    return item;
  }

 private:
  using Place = typename std::list<std::pair<Name, Line>>::iterator;

  static auto TakeFrom(Line& line) {
    if constexpr (requires { line.Take(); }) {
      return line.Take();
    } else {
      return line.extract(line.begin()).value();
    }
  }

  void DropIfEmpty(Place line) {
    if (!line->second.empty()) return;
    places_.erase(line->first);
    lines_.erase(line);
  }

  std::list<std::pair<Name, Line>> lines_;  // The next first.
  absl::flat_hash_map<Name, Place> places_;
};

// Who holds which of the items in a store of limited size, for a store that evicts one item at a time.
template <class Name, class Item>
class Shares {
 public:
  void insert(const Name& name, const Item& item) {
    Change(name, [&](auto& items) { items.insert(item); });
  }
  void erase(const Name& name, const Item& item) {
    Change(name, [&](auto& items) { items.erase(item); });
  }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t CountOf(const Name& name) const {
    const auto found = items_.find(name);
    return found == items_.end() ? 0 : found->second.size();
  }

  // The greatest item of the largest holder. Empty if `newcomer` would become the larger by taking its place.
  [[nodiscard]] std::optional<Item> ToEvictFor(const Name& newcomer) const {
    if (by_size_.empty() || by_size_.rbegin()->first <= CountOf(newcomer) + 1) return std::nullopt;
    return *items_.at(by_size_.rbegin()->second).rbegin();
  }

 private:
  void Change(const Name& name, auto change) {
    auto& items = items_[name];
    by_size_.erase({items.size(), name});
    size_ -= items.size();
    change(items);
    size_ += items.size();
    if (items.empty()) {
      items_.erase(name);
    } else {
      by_size_.insert({items.size(), name});
    }
  }

  absl::flat_hash_map<Name, absl::btree_set<Item>> items_;
  absl::btree_set<std::pair<size_t, Name>> by_size_;
  size_t size_ = 0;
};

// How much it matters to keep something.
enum class Need : uint8_t { kUrgent, kNeeded, kSpare };

// For a store that evicts many items at once: puts those last that are to go first. Those are the least
// needed, from whichever namespace is the largest, but the room that is `reserved` is shared out evenly
// whatever the need. Within a namespace and a need, the earlier rows stay.
//
// Each row has `ns`, `need` and `depth`. That is its size, and becomes the size of its namespace up to it.
template <class Row>
void SortForEviction(std::vector<Row>& rows, size_t reserved) {
  absl::flat_hash_map<decltype(Row::ns), decltype(Row::depth)> depths;
  for (const Need need : {Need::kUrgent, Need::kNeeded, Need::kSpare}) {
    for (auto& row : rows) {
      if (row.need == need) row.depth = depths[row.ns] += row.depth;
    }
  }
  std::ranges::sort(rows, {}, [share = reserved / std::max<size_t>(depths.size(), 1)](const Row& row) {
    return std::tuple(row.depth > share, row.need, row.depth, row.ns);
  });
}

// Keeps `cap` of such rows, which all have one size. A tenth of the room is reserved.
template <class Row>
void KeepFairly(std::vector<Row>& rows, size_t cap) {
  constexpr size_t kReservedPart = 10;
  if (rows.size() <= cap) return;
  for (auto& row : rows) row.depth = 1;
  SortForEviction(rows, cap / kReservedPart);
  rows.resize(cap);
}

}  // namespace podstall
