#pragma once

#include "ui/inspections.h"

namespace podstall::ui {

// The rows that `explain`'s table has for Jobs that failed lately. The engine keeps too little of a failed
// Pod, so each such Job or CronJob is read from the cluster, and again when its runs change.
class FailedJobs {
 public:
  struct Finished {
    std::string runs;
    WallTime last;
    std::vector<inspector::Item> unread;  // A row if the last has failed, for as long as it cannot be read.
  };
  using Runs = std::map<WorkloadId, Finished>;  // For each Job or CronJob with such a failure.
  using Read = std::function<std::vector<inspector::Item>(const WorkloadId&)>;

  // An empty `ns` stands for all.
  [[nodiscard]] static Runs RunsIn(const state::ClusterView& view, const std::string& ns, WallTime now);

  struct Reading {
    std::string tried, read;  // The runs at the last attempt, and at the last that worked.
    WallTime until;
    std::vector<inspector::Item> rows;
  };
  using Readings = std::map<WorkloadId, Reading>;

  // `read` gives a workload's rows, or throws Refusal. What there is no time for is left to the next call.
  [[nodiscard]] const Readings& Update(const Runs& runs, const Read& read);
  // Adds the failures to the engine's rows. `readings` is null if they are late. Where a reading has failed,
  // the Job's own status stands in.
  static void AddTo(std::vector<inspector::Item>& rows, const Runs& runs, const Readings* readings);

 private:
  Readings readings_;
};

}  // namespace podstall::ui
