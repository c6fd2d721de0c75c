#pragma once

#include <map>

#include "diagnosis/finding.h"
#include "engine/policy.h"
#include "engine/report.h"
#include "revisions/history.h"
#include "snapshot/files.h"
#include "snapshot/live.h"

namespace podstall::report {

// One Pod or workload to tell the user about.
struct Item {
  engine::Report report;
  // False for a Pod that is neither starting nor stalled. Of `report`, only the names, the status and
  // the finding's message then mean anything, and its container if one failed.
  bool diagnosed = true;
  const model::Pod* pod = nullptr;  // Null for a workload.
  size_t workload_pods = 0;         // How many Pods its workload has in the scope.
  std::optional<snapshot::LogTail> log;
  std::optional<revisions::Rollout> rollout;  // Set by AddChanges, if the stall began with one.
  bool failed = false;                        // These two are set by AddFailures.
  std::string afterwards;                     // A sentence to follow the fix.

  // Where there is a root, the commands and the fix are for the root.
  [[nodiscard]] diagnosis::Advice Advise() const;
};

// What `explain` has to say. It points into the snapshot, which must outlive it.
struct Explanation {
  WallTime at;
  // Worst first, each root before what it holds up. Items that share a row of the table are adjacent.
  std::vector<Item> items;
  // Those in the scope. If the snapshot's are packed, it may lack any that has no item.
  std::vector<const model::Pod*> pods;
  std::map<std::string, size_t> phases;  // How many in the scope are "Ready", or else in each phase.
  std::vector<std::string> notes;
  std::string untraced;  // See Untraced. Set by the command.
  model::HeldPods held;

  [[nodiscard]] size_t PodCount() const;

  // Or has failed.
  [[nodiscard]] bool AnyStalled() const;
};

// Judges the part of `snapshot` that `scope` names. A Pod that is asked for by name always gets an item.
// Throws Error if the scope's target is not there. Reads no logs.
[[nodiscard]] Explanation Explain(const model::Snapshot& snapshot, const snapshot::Scope& scope,
                                  const engine::Policy& policy, WallTime now);

// Finds the top owners of Pods. The snapshot must outlive it.
class Owners {
 public:
  explicit Owners(const model::Snapshot& snapshot);
  [[nodiscard]] model::WorkloadName Of(const model::Pod& pod) const;

 private:
  std::map<std::string, const model::Workload*> by_name_;
};

// Adds the Pod's status to the engine's report of it, and masks its secrets in the evidence.
void Complete(engine::Report& report, const model::Pod& pod, int server_minor);

// Puts items in the order of an Explanation.
void Sort(std::vector<Item>& items);

// The item for a Pod that nothing holds up.
[[nodiscard]] Item Undiagnosed(const model::Pod& pod, const model::Snapshot& snapshot);

// Adds the end of the log of the container at fault, where that bears on the cause: from the cluster,
// or from a dump that saved it.
void AddLog(Item& item, kube::Client& client);
void AddLog(Item& item, const snapshot::Saved& saved);

// Whether two items would read the same in a table.
[[nodiscard]] bool SameDiagnosis(const Item& a, const Item& b);

// "1 Pod", "2 Pods".
[[nodiscard]] std::string Counted(size_t count, std::string_view noun);

// For a scope whose target is not there, with what may have been meant. `without_name` says what the command
// does without a target.
[[nodiscard]] Error NotFound(const model::Snapshot& snapshot, const snapshot::Scope& scope,
                             std::string_view without_name);

}  // namespace podstall::report
