#include "ui/dump_source.h"

#include <set>

#include "report/formats.h"

namespace podstall::ui {

DumpSource::DumpSource(const inspector::Inspector& inspector, Options options)
    : inspector_(inspector),
      explanation_(inspector.Explain(inspector.scope())),
      options_(std::move(options)) {
  // The page has no row for what has failed for good.
  Overview overview{.at = explanation_.at,
                    .rows = MergeAlike(inspector.Find(inspector.scope()).items),
                    .pods = explanation_.PodCount()};
  std::vector<engine::Report> reports;
  std::set<WorkloadId> in_scope;
  for (const auto& row : overview.rows) in_scope.insert(WorkloadId::Of(reports.emplace_back(row.report)));
  inspector.ForEachPod(inspector.scope(), [&](const model::SharedPod& pod) {
    const auto workload = inspector.owners().TopOf(pod->meta);
    in_scope.insert({pod->meta.ns, workload.kind, workload.name});
  });
  overview.workloads = FiguresByWorkload(inspector_.engine().Workloads(reports), "");
  std::erase_if(overview.workloads, [&](const auto& workload) { return !in_scope.contains(workload.first); });
  overview_ = std::make_shared<const Overview>(std::move(overview));

  auto startups = revisions::Survey(inspector.snapshot());
  std::erase_if(startups, [&](const revisions::WorkloadStartup& workload) {
    return !in_scope.contains({workload.ns, workload.name.kind, workload.name.name});
  });
  startups_ = std::make_shared<const std::vector<revisions::WorkloadStartup>>(std::move(startups));
}

Status DumpSource::Describe() {
  Status status{.source = "files",
                .name = options_.name,
                .selector = inspector_.scope().selector,
                .at = explanation_.at,
                .state = "dump",
                .notes = explanation_.notes};
  if (!inspector_.scope().ns.empty()) status.namespaces = {inspector_.scope().ns};
  return status;
}

std::string DumpSource::Stalls(const std::string& ns) {
  auto part = explanation_;
  std::erase_if(part.items, [&](const inspector::Item& item) { return !ns.empty() && item.report.ns != ns; });
  inspector_.AddChanges(part.items, options_.values);
  return report::ToJson(part);
}

Detail DumpSource::Inspect(const inspector::Item& row, WallTime /*at*/) {
  Detail detail{.item = row, .history = inspector_.engine().HistoryOf(row.report.ns, row.report.workload)};
  inspector_.AddDetails(*detail.item);
  inspector_.AddChanges({&*detail.item, 1}, options_.values);
  return detail;
}

Detail DumpSource::InspectHealthy(const WorkloadId& id, WallTime at) {
  auto detail = NewestPod(inspector_.snapshot(), id, at);
  detail.history = inspector_.engine().HistoryOf(id.ns, {id.kind, id.name});
  return detail;
}

Sizing DumpSource::Size(const WorkloadId& id) {
  return {sizing::TakeSurvey(inspector_.snapshot(), {.ns = id.ns, .raise = options_.raise})};
}

}  // namespace podstall::ui
