#include "model/name_table.h"

#include <algorithm>

namespace podstall::model {

std::vector<size_t> NameTable::Find(std::string_view ns, std::string_view name, Match match) const {
  std::call_once(made_, [this] {
    size_t place = 0;
    const File file = [&](auto its_ns, auto its_name) { rows_.emplace_back(its_ns, its_name, place); };
    for (; place < size_; ++place) describe_(place, file);
    std::ranges::sort(rows_);
  });
  std::vector<size_t> places;
  for (auto row = std::ranges::lower_bound(rows_, std::tuple(ns, name, size_t{0})); row != rows_.end();
       ++row) {
    const auto& [its_ns, its_name, place] = *row;
    if (its_ns != ns || (match == Match::kPrefix ? !its_name.starts_with(name) : its_name != name)) break;
    places.push_back(place);
  }
  std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());
  return places;
}

}  // namespace podstall::model
