#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>

#include "history/episode.h"
#include "report/table.h"

// What `podstall history` prints.
namespace podstall::history {

[[nodiscard]] nlohmann::ordered_json JsonOf(const Episode& episode);

struct Columns {
  bool ns = true;
  bool message = false;
};

[[nodiscard]] std::string EpisodesTable(std::span<const Episode> episodes, Columns columns, WallTime now,
                                        const report::Terminal& terminal);

}  // namespace podstall::history
