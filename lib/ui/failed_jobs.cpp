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
    runs[id] += fmt::format("{} {} ", name, FormatTime(job->completed));
    if (job->outcome == kFailed) failed.insert(id);
  }
  std::erase_if(runs, [&](const auto& entry) { return !failed.contains(entry.first); });
  return runs;
}

std::vector<inspector::Item> FailedJobs::Rows(const Runs& runs, const Read& read) {
  constexpr Duration kLongestRound = 2s;
  constexpr Duration kLifetime = 2min;
  constexpr Duration kRetryAfter = 10s;
  std::erase_if(known_, [&](const auto& entry) { return !runs.contains(entry.first); });
  const auto began = Now();
  std::vector<inspector::Item> rows;
  for (const auto& [id, its_runs] : runs) {
    auto& known = known_[id];
    if ((known.runs != its_runs || known.until < began) && Now() < began + kLongestRound) {
      try {
        known = {its_runs, began + kLifetime, read(id)};
      } catch (const Refusal&) {  // The last rows stay.
        known.runs = its_runs;
        known.until = began + kRetryAfter;
      }
    }
    rows.insert(rows.end(), known.rows.begin(), known.rows.end());
  }
  return rows;
}

}  // namespace podstall::ui
