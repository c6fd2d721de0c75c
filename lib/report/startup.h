#pragma once

#include <span>

#include "report/table.h"
#include "revisions/survey.h"
#include "snapshot/live.h"

// What `podstall startup` finds and prints.
namespace podstall::report {

struct StartupItem {
  revisions::WorkloadStartup workload;
  std::string
      event;  // The message of its newest StartupSlower Event, which outlives the old revision's Pods.
};

// The workloads in `scope`, ranked as by revisions::Survey. Throws Error if the scope names one that is not
// there.
[[nodiscard]] std::vector<StartupItem> Startups(const model::Snapshot& snapshot,
                                                const snapshot::Scope& scope);

// The comparison with the revision before, if Pods of both are left and it is markedly slower.
[[nodiscard]] std::optional<revisions::RevisionComparison> SlowdownOf(
    const revisions::WorkloadStartup& workload);

// A row for each workload; or, if the scope names one, a row for each step of each revision.
[[nodiscard]] std::string StartupText(std::span<const StartupItem> items, const snapshot::Scope& scope,
                                      const Terminal& terminal);

// The output of `startup -o json`, with a final newline. Every item has every field.
[[nodiscard]] std::string StartupJson(std::span<const StartupItem> items, std::span<const std::string> notes);

}  // namespace podstall::report
