#include "ui/dump_source.h"

#include <set>

#include "engine/load.h"
#include "report/changes.h"
#include "report/formats.h"

namespace podstall::ui {

DumpSource::DumpSource(const snapshot::Saved& saved, report::Explanation explanation, Options options)
    : saved_(saved),
      explanation_(std::move(explanation)),
      options_(std::move(options)),
      engine_(engine::Load(saved.snapshot, options_.policy, explanation_.at)) {
  Board board{
      .at = explanation_.at, .rows = MergeAlike(explanation_.items), .pods = explanation_.pods.size()};
  std::vector<engine::Report> reports;
  std::set<WorkloadId> in_scope;
  for (const auto& row : board.rows) in_scope.insert(WorkloadId::Of(reports.emplace_back(row.report)));
  const report::Owners owners(saved.snapshot);
  for (const auto* pod : explanation_.pods) {
    const auto workload = owners.Of(*pod);
    in_scope.insert({pod->meta.ns, workload.kind, workload.name});
  }

  board.workloads = FiguresByWorkload(engine_->Workloads(reports), "");
  std::erase_if(board.workloads, [&](const auto& workload) { return !in_scope.contains(workload.first); });
  board_ = std::make_shared<const Board>(std::move(board));

  auto startups = revisions::Survey(saved.snapshot);
  std::erase_if(startups, [&](const revisions::WorkloadStartup& workload) {
    return !in_scope.contains({workload.ns, workload.name.kind, workload.name.name});
  });
  startups_ = std::make_shared<const std::vector<revisions::WorkloadStartup>>(std::move(startups));
}

Status DumpSource::Describe() {
  Status status{.source = "files",
                .name = options_.name,
                .selector = options_.scope.selector,
                .at = explanation_.at,
                .state = "dump",
                .notes = explanation_.notes};
  if (!options_.scope.ns.empty()) status.namespaces = {options_.scope.ns};
  return status;
}

std::string DumpSource::Stalls(const std::string& ns) {
  auto part = explanation_;
  std::erase_if(part.items, [&](const report::Item& item) { return !ns.empty() && item.report.ns != ns; });
  AddChanges(part.items, saved_.snapshot, part.at, options_.values);
  return report::ToJson(part);
}

Detail DumpSource::Inspect(const report::Item& row, WallTime at) {
  Detail detail{.item = row, .history = engine_->HistoryOf(row.report.ns, row.report.workload)};
  AddLog(*detail.item, saved_);
  report::AddChanges({&*detail.item, 1}, saved_.snapshot, at, options_.values);
  if (row.pod != nullptr) detail.steps = report::TimelineSteps(*row.pod, saved_.snapshot.events, at);
  return detail;
}

Detail DumpSource::InspectHealthy(const WorkloadId& id, WallTime at) {
  auto detail = NewestPod(saved_.snapshot, id, at);
  detail.history = engine_->HistoryOf(id.ns, {id.kind, id.name});
  return detail;
}

Sizing DumpSource::Size(const WorkloadId& id) {
  return {sizing::TakeSurvey(saved_.snapshot, {.ns = id.ns, .raise = options_.raise})};
}

}  // namespace podstall::ui
