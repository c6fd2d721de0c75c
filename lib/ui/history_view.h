#pragma once

#include <functional>
#include <string>

#include "ui/query.h"

namespace podstall::ui {

struct HistoryFile {
  std::string path;  // Empty for none.
  // Why it is not complete. Null unless this process records in it.
  std::function<std::string()> problem;
};

// The History view, and the part of the status that is about it. web/src/api.ts has their types.
[[nodiscard]] Json HistoryView(const HistoryFile& file, const Query& query);
[[nodiscard]] Json HistoryStatus(const HistoryFile& file);

}  // namespace podstall::ui
