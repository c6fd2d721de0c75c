#pragma once

#include "engine/report.h"
#include "model/selector.h"
#include "snapshot/live.h"

namespace podstall::report {

// Which objects a scope takes. The arguments must outlive it.
class ScopeFilter {
 public:
  ScopeFilter(const model::Snapshot& snapshot, const snapshot::Scope& scope)
      : snapshot_(snapshot), scope_(scope), selector_(scope.selector) {}

  [[nodiscard]] bool Takes(const model::Pod& pod) const { return Takes("Pod", pod.meta, pod.meta.labels); }

  // A selector stands for the labels that the workload's Pods would have.
  [[nodiscard]] bool Takes(const model::Workload& workload) const {
    return Takes(Name(workload.kind), workload.meta, workload.template_meta.labels);
  }

  [[nodiscard]] bool Takes(const engine::Report& about_workload) const {
    const auto& workloads = snapshot_.workloads;
    const auto creator = std::ranges::find_if(workloads, [&](const model::Workload& workload) {
      const auto& uid = about_workload.owner_uid.empty() ? about_workload.uid : about_workload.owner_uid;
      return !uid.empty() && workload.meta.uid == uid;
    });
    if (creator != workloads.end()) return Takes(*creator);
    return Takes(about_workload.kind, {.name = about_workload.name, .ns = about_workload.ns}, {});
  }

 private:
  [[nodiscard]] bool Takes(std::string_view kind, const model::Meta& meta,
                           const model::StringMap& labels) const {
    return (scope_.ns.empty() || meta.ns == scope_.ns) && selector_.Matches(labels) &&
           (!scope_.target || BelongsTo(*scope_.target, kind, meta, snapshot_.workloads));
  }

  const model::Snapshot& snapshot_;
  const snapshot::Scope& scope_;
  model::Selector selector_;
};

}  // namespace podstall::report
