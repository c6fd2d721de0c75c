#pragma once

#include "ui/query.h"
#include "ui/source.h"

// The answers of the API, one file for each view. web/src/api.ts has their types.
namespace podstall::ui {

[[nodiscard]] Json IncidentsView(Source& source, const Query& query);
[[nodiscard]] Json WorkloadView(Source& source, const Query& query);
[[nodiscard]] Json StartupView(Source& source, const Query& query);
[[nodiscard]] Json OverheadView(Source& source, const Query& query);
[[nodiscard]] Json PatchView(Source& source, const Query& query);

[[nodiscard]] Json RowJson(const report::Item& row, const Board& board);

}  // namespace podstall::ui
