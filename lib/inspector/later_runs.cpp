#include "inspector/later_runs.h"

#include <algorithm>

#include "model/rollout_status.h"

namespace podstall::inspector {

bool Controls(const model::Meta& owner, std::string_view kind, const model::Meta& meta) {
  const auto* controller = meta.Controller();
  return controller != nullptr && controller->kind == kind && controller->name == owner.name &&
         meta.ns == owner.ns &&
         (controller->uid.empty() || owner.uid.empty() || controller->uid == owner.uid);
}

bool LaterRuns::Supersede(const model::Workload& job) {
  const auto* owner = job.meta.Controller();
  if (owner == nullptr || owner->kind != "CronJob") return false;
  const auto& ns = job.meta.ns;
  const auto [entry, is_new] = runs_.try_emplace({ns, owner->name, owner->uid});
  if (is_new) entry->second = RunsOf({.name = owner->name, .ns = ns, .uid = owner->uid});
  const auto [newest, finished] = entry->second;
  if (finished > job.meta.created) return true;
  const auto* cron_job = index_.owners().ControllerOf(job.meta);
  // A CronJob may delete the Jobs that succeed at once. One that had failed would have outlasted this one.
  return newest && cron_job != nullptr && Controls(cron_job->meta, "CronJob", job.meta) &&
         cron_job->last_scheduled > newest && index_.snapshot().HasAll(model::Kind::kJob, ns);
}

LaterRuns::Runs LaterRuns::RunsOf(const model::Meta& cron_job) const {
  Runs runs;
  for (const auto* job : index_.WorkloadsUnder(cron_job.ns, cron_job.name)) {
    if (job->kind != model::Kind::kJob || !Controls(cron_job, "CronJob", job->meta)) continue;
    runs.newest = std::max(runs.newest, job->meta.created);
    if (FailureOf(*job) != nullptr || model::IsTrue(job->conditions, "Complete"))
      runs.newest_finished = std::max(runs.newest_finished, job->meta.created);
  }
  return runs;
}

}  // namespace podstall::inspector
