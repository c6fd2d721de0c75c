#include "ui/dump_source.h"

#include <set>

#include "inspector/target.h"
#include "report/formats.h"
#include "ui/detail.h"

namespace podstall::ui {
namespace {

// Enough of the files to tell which kind an object of this name has.
files::Saved Namesakes(const model::Snapshot& snapshot, const std::string& name) {
  files::Saved saved;
  for (const auto& workload : snapshot.workloads) {
    if (workload.meta.name == name) saved.snapshot.Add(workload);
  }
  for (const auto& object : snapshot.others) {
    if (MetaOf(object).name == name) saved.snapshot.Add(object);
  }
  return saved;
}

}  // namespace

DumpSource::DumpSource(const inspector::Inspector& inspector, Options options)
    : inspector_(inspector),
      explanation_(inspector.Explain(inspector.scope())),
      options_(std::move(options)) {
  Overview overview{
      .at = explanation_.at, .rows = MergeAlike(explanation_.items), .pods = explanation_.PodCount()};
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

Detail DumpSource::Inspect(const Focus& focus, const Overview& /*overview*/) {
  const auto scope = ScopeOf(focus.id, [&](const inspector::Scope& typed) {
    return Resolve(typed, Namesakes(inspector_.snapshot(), focus.id.name));
  });
  auto detail = DetailOf(inspector_, scope, focus.pod);
  std::erase_if(detail.notes,  // The status has them.
                [&](const std::string& note) { return std::ranges::count(explanation_.notes, note) > 0; });
  AddLogAndChanges(detail, inspector_, focus.tail, options_.values);
  if (const auto& item = detail.item)
    detail.history = inspector_.engine().HistoryOf(item->report.ns, item->report.workload);
  return detail;
}

Sizing DumpSource::Size(const WorkloadId& id) {
  return {sizing::TakeSurvey(inspector_.snapshot(), {.ns = id.ns, .raise = options_.raise})};
}

}  // namespace podstall::ui
