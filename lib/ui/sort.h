#pragma once

#include <algorithm>

#include "ui/query.h"

namespace podstall::ui {

// What a list can be sorted by. `key_of` gives a row's value, which is compared with <.
template <typename KeyOf>
struct Column {
  Column(std::string_view its_name, KeyOf its_key) : name(its_name), key_of(std::move(its_key)) {}

  std::string_view name;
  KeyOf key_of;
};

// Sorts as the query asks. Ties, and all rows if it does not ask, keep their order. Throws Refusal for a
// column that is not among these.
template <typename Row, typename... KeyOf>
void SortRows(std::vector<Row>& rows, const Query& query, const Column<KeyOf>&... columns) {
  const auto order = query.OrderAmong({columns.name...});
  const auto sort_if_chosen = [&](const auto& column) {
    if (column.name != order.column) return;
    std::stable_sort(rows.begin(), rows.end(), [&](const Row& a, const Row& b) {
      return order.descending ? column.key_of(b) < column.key_of(a) : column.key_of(a) < column.key_of(b);
    });
  };
  (sort_if_chosen(columns), ...);
}

}  // namespace podstall::ui
