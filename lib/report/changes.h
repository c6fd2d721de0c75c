#pragma once

#include <functional>
#include <span>

#include "report/explanation.h"
#include "report/table.h"

namespace podstall::report {

// Gives the Pod of an item that does not point to its own. Empty for a workload.
using PodFinder = std::function<std::optional<model::Pod>(const Item&)>;

// Gives each item whose stall began with a rollout what that changed. `seen` is what the items came from. It
// goes after AddLog, since a log can point to the change. Returns notes on what could not be seen.
// `whole` says that `seen` has all the Pods of the items' workloads.
[[nodiscard]] std::vector<std::string> AddChanges(std::span<Item> items, const model::Snapshot& seen,
                                                  bool whole, kube::Client& client, WallTime now,
                                                  revisions::Values values, const PodFinder& find_pod = {});
void AddChanges(std::span<Item> items, const model::Snapshot& saved, WallTime now, revisions::Values values);

// The section of the detail view: the changes, and the way back. Empty without a rollout.
[[nodiscard]] std::string ChangesSection(const Item& item, const Terminal& terminal);

}  // namespace podstall::report
