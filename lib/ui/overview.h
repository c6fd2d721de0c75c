#pragma once

#include <compare>
#include <map>

#include "engine/metrics_snapshot.h"
#include "inspector/explanation.h"
#include "inspector/scope.h"

namespace podstall::ui {

// Names a workload, or a root of any kind.
struct WorkloadId {
  std::string ns, kind, name;

  [[nodiscard]] static WorkloadId Of(const engine::Report& report) {
    return {report.ns, report.workload.kind, report.workload.name};
  }
  [[nodiscard]] inspector::Scope Scope() const { return {ns, "", inspector::Target{kind, name}}; }
  [[nodiscard]] std::string Text() const { return ns + "/" + kind + "/" + name; }
  auto operator<=>(const WorkloadId&) const = default;
};

struct WorkloadFigures {
  size_t pods = 0;
  int unfinished = 0;
  bool has_init = false;
  sizing::Amount overhead;
  std::vector<engine::InitRuns> inits;
  std::vector<std::string> owners;  // Such as "team=shop".
};

// What the lists of the page are made from, at one moment.
struct Overview {
  WallTime at;
  std::vector<inspector::Item> rows;  // Those of `explain`'s table, in its order. Each counts its alike Pods.
  std::map<WorkloadId, WorkloadFigures> workloads;  // Those with a row or an init container.
  size_t pods = 0;

  [[nodiscard]] const WorkloadFigures& FiguresOf(const WorkloadId& id) const;
};

[[nodiscard]] sizing::Amount OverheadOf(const engine::PodCounts& counts);

// Of those in `ns`, or of all if that is empty.
[[nodiscard]] std::map<WorkloadId, WorkloadFigures> FiguresByWorkload(engine::MetricsSnapshot metrics,
                                                                      std::string_view ns);

// Makes one row of the items that read the same. They must be in the order of inspector::Sort.
[[nodiscard]] std::vector<inspector::Item> MergeAlike(std::vector<inspector::Item> items);

}  // namespace podstall::ui
