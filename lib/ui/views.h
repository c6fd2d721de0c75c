#pragma once

#include <map>

#include "report/json.h"
#include "ui/query.h"
#include "ui/server.h"

// The answers of the API, made of the forms in report/json.h. web/src/api.ts has their types.
namespace podstall::ui {

using report::ArrayOf;
using report::Json;
using report::JsonOf;

[[nodiscard]] Json StatusView(Source& source, const ServerOptions& options);
[[nodiscard]] Json IncidentsView(Source& source, const Query& query);
[[nodiscard]] Json WorkloadView(Source& source, const Query& query);
[[nodiscard]] Json StartupView(Source& source, const Query& query);
[[nodiscard]] Json OverheadView(Source& source, const Query& query);
[[nodiscard]] Json HistoryView(const HistoryFile& file, const Query& query);
// As text, since a patch has line breaks, which report::Dump would take out.
[[nodiscard]] std::string PatchView(Source& source, const Query& query);

inline constexpr size_t kUsualLimit = 100;

// How often each value occurs, for the choices of a filter.
using Facets = std::map<std::string, size_t>;

[[nodiscard]] Json FacetsJson(const Facets& facets);
[[nodiscard]] Json RowJson(const inspector::Item& row, const Overview& overview);
[[nodiscard]] Json About(const WorkloadId& id, const Json& rest);

}  // namespace podstall::ui
