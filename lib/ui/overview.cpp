#include "ui/overview.h"

#include <algorithm>

namespace podstall::ui {
namespace {

void AddNames(std::vector<engine::PodNames>& to, const std::vector<engine::PodNames>& more) {
  for (const auto& pods : more) {
    if (!to.empty() && to.back().owner == pods.owner) {
      to.back().names += pods.names;
    } else {
      to.push_back(pods);
    }
  }
}

}  // namespace

const WorkloadFigures& Overview::FiguresOf(const WorkloadId& id) const {
  static const WorkloadFigures kNone;
  const auto found = workloads.find(id);
  return found == workloads.end() ? kNone : found->second;
}

sizing::Amount OverheadOf(const engine::PodCounts& counts) {
  const auto narrow = [](auto sum) { return sum > INT64_MAX ? INT64_MAX : static_cast<int64_t>(sum); };
  return {narrow(counts.overhead_cpu_millis), narrow(counts.overhead_memory_bytes)};
}

std::map<WorkloadId, WorkloadFigures> FiguresByWorkload(engine::MetricsSnapshot metrics,
                                                        std::string_view ns) {
  std::map<WorkloadId, WorkloadFigures> workloads;
  for (auto& workload : metrics.workloads) {
    if (!ns.empty() && workload.ns != ns) continue;
    WorkloadFigures figures{.pods = workload.pods,
                            .unfinished = workload.counts.pods,
                            .has_init = workload.counts.with_init > 0 || !workload.inits.empty(),
                            .overhead = OverheadOf(workload.counts),
                            .inits = std::move(workload.inits)};
    for (size_t i = 0; i < workload.owner.size(); ++i) {
      if (!workload.owner[i].empty())
        figures.owners.push_back(metrics.owner_keys.at(i) + "=" + workload.owner[i]);
    }
    workloads.emplace(WorkloadId{workload.ns, workload.name.kind, workload.name.name}, std::move(figures));
  }
  return workloads;
}

std::vector<inspector::Item> MergeAlike(std::vector<inspector::Item> items) {
  std::vector<inspector::Item> rows;
  for (auto& item : items) {
    if (!rows.empty() && SameDiagnosis(rows.back(), item)) {
      rows.back().report.alike += item.report.alike;
      AddNames(rows.back().report.pod_names, item.report.pod_names);
    } else {
      rows.push_back(std::move(item));
    }
  }
  return rows;
}

}  // namespace podstall::ui
