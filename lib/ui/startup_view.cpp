#include "ui/sort.h"
#include "ui/views.h"

namespace podstall::ui {

Json StartupView(Source& source, const Query& query) {
  using Row = const revisions::WorkloadStartup*;
  const auto workloads = source.Startups();
  std::vector<Row> rows;
  Facets namespaces;
  for (const auto& workload : *workloads) {
    ++namespaces[workload.ns];
    if (query.Takes({workload.ns, workload.name.kind, workload.name.name})) rows.push_back(&workload);
  }
  SortRows(rows, query, Column("rollout", [](Row row) { return row->InitPerRollout(); }),
           Column("ready", [](Row row) { return row->Current().ToReady(); }),
           Column("name", [](Row row) { return std::tie(row->name.name, row->ns); }));
  const size_t matched = rows.size();
  rows.resize(std::min(matched, query.limit.value_or(kUsualLimit)));
  return {{"at", JsonOf(source.Describe().at)},
          {"items", ArrayOf(rows, [](Row row) { return JsonOf(*row); })},
          {"matched", matched},
          {"namespaces", FacetsJson(namespaces)}};
}

}  // namespace podstall::ui
