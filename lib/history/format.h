#pragma once

#include <nlohmann/json_fwd.hpp>

#include "history/episode.h"
#include "report/table.h"

// What `podstall history` prints.
namespace podstall::history {

[[nodiscard]] nlohmann::ordered_json JsonOf(const Episode& episode);

struct Columns {
  bool ns = true;
  bool message = false;
};

// Only its header.
[[nodiscard]] report::Table EpisodesTable(Columns columns);
[[nodiscard]] std::vector<report::Cell> RowOf(const Episode& episode, Columns columns, WallTime now);

}  // namespace podstall::history
