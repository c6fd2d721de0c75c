#pragma once

#include <array>
#include <map>

#include "model/snapshot_index.h"

namespace podstall::inspector {

// Whether `owner`, which is of this kind, is the controller of `meta`.
[[nodiscard]] bool Controls(const model::Meta& owner, std::string_view kind, const model::Meta& meta);

// Tells which Jobs their CronJobs have left behind. It looks at the runs of each CronJob once.
class LaterRuns {
 public:
  explicit LaterRuns(const model::SnapshotIndex& index) : index_(index) {}

  // Whether a later run of the Job's CronJob has finished. The Job is one of the snapshot's.
  [[nodiscard]] bool Supersede(const model::Workload& job);

 private:
  struct Runs {  // When they were created.
    MaybeTime newest, newest_finished;
  };

  [[nodiscard]] Runs RunsOf(const model::Meta& cron_job) const;

  const model::SnapshotIndex& index_;
  std::map<std::array<std::string_view, 3>, Runs> runs_;  // By namespace, name and UID.
};

}  // namespace podstall::inspector
