#include "ui/failed_jobs.h"

#include <fmt/core.h>

#include <set>

#include "inspector/failed_jobs.h"
#include "ui/source.h"

namespace podstall::ui {

FailedJobs::Runs FailedJobs::RunsIn(const state::ClusterView& view, const std::string& ns, WallTime now) {
  using enum state::WorkloadState::JobResult;
  Runs runs;
  std::set<WorkloadId> failed;
  for (const auto& [its_ns, name, job] : view.List<model::Workload>(ns, model::Kind::kJob).items) {
    if (job->outcome == kOpen || job->completed < now - inspector::kFailedJobListed) continue;
    const auto& owner = job->controller;
    const bool scheduled = owner && owner->kind == "CronJob";
    const WorkloadId id{std::string(its_ns), scheduled ? "CronJob" : "Job",
                        scheduled ? owner->name : std::string(name)};
    auto& finished = runs[id];
    finished.runs += fmt::format("{} {} ", name, FormatTime(job->completed));
    if (job->outcome == kFailed) failed.insert(id);
    if (job->created < finished.last) continue;
    finished.last = job->created;
    finished.unread.clear();
    if (job->outcome != kFailed) continue;
    finished.unread.push_back(inspector::UnreadJob({.api_version = "batch/v1",
                                                    .kind = "Job",
                                                    .ns = id.ns,
                                                    .name = std::string(name),
                                                    .workload = {id.kind, id.name}},
                                                   *job));
  }
  std::erase_if(runs, [&](const auto& entry) { return !failed.contains(entry.first); });
  return runs;
}

const FailedJobs::Readings& FailedJobs::Update(const Runs& runs, const Read& read) {
  constexpr Duration kLongestRound = 2s;
  constexpr Duration kLifetime = 2min;
  constexpr Duration kRetryAfter = 10s;
  std::erase_if(readings_, [&](const auto& entry) { return !runs.contains(entry.first); });
  const auto began = Now();
  for (const auto& [id, finished] : runs) {
    auto& reading = readings_[id];
    if ((reading.tried == finished.runs && reading.until >= began) || Now() >= began + kLongestRound)
      continue;
    try {
      reading = {finished.runs, finished.runs, began + kLifetime, read(id)};
    } catch (const Refusal&) {
      reading.tried = finished.runs;
      reading.until = began + kRetryAfter;
    }
  }
  return readings_;
}

void FailedJobs::AddTo(std::vector<inspector::Item>& rows, const Runs& runs, const Readings* readings) {
  std::set<WorkloadId> listed, replaced;
  for (const auto& row : rows) {
    if (row.report.finished) listed.insert(WorkloadId::Of(row.report));
  }
  std::vector<inspector::Item> added;
  for (const auto& [id, finished] : runs) {
    if (readings != nullptr && !readings->contains(id)) continue;  // It has only just failed.
    const auto* reading = readings != nullptr ? &readings->at(id) : nullptr;
    const bool unread = reading == nullptr || reading->read.empty() ||
                        (reading->tried == finished.runs && reading->read != finished.runs);
    if (unread && listed.contains(id)) continue;
    for (const auto& row : unread ? finished.unread : reading->rows)
      replaced.insert(WorkloadId::Of(added.emplace_back(row).report));
  }
  std::erase_if(rows, [&](const inspector::Item& row) {
    return row.report.finished && replaced.contains(WorkloadId::Of(row.report));
  });
  std::ranges::move(added, std::back_inserter(rows));
}

}  // namespace podstall::ui
