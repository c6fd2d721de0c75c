#pragma once

#include "ui/inspections.h"

namespace podstall::ui {

// The rows that `explain`'s table has for Jobs that failed lately. The engine keeps too little of a failed
// Pod, so each such Job or CronJob is read from the cluster, and again when its runs change.
class FailedJobs {
 public:
  // For each Job or CronJob with such a failure, the runs that have finished.
  using Runs = std::map<WorkloadId, std::string>;
  using Read = std::function<std::vector<inspector::Item>(const WorkloadId&)>;

  // An empty `ns` stands for all.
  [[nodiscard]] static Runs RunsIn(const state::ClusterView& view, const std::string& ns, WallTime now);

  // `read` gives a workload's rows, or throws Refusal. What there is no time for is left to the next call.
  [[nodiscard]] std::vector<inspector::Item> Rows(const Runs& runs, const Read& read);

 private:
  struct Known {
    std::string runs;
    WallTime until;
    std::vector<inspector::Item> rows;
  };
  std::map<WorkloadId, Known> known_;
};

}  // namespace podstall::ui
