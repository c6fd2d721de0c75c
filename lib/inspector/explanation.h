#pragma once

#include <map>

#include "diagnosis/finding.h"
#include "engine/report.h"
#include "inspector/timeline.h"
#include "model/manager.h"
#include "model/snapshot.h"
#include "revisions/history.h"
#include "state/log_store.h"

namespace podstall::inspector {

struct LogTail {
  std::string container;
  bool previous = false;  // Of the run before the current one.
  UntrustedList lines;
  std::string problem;             // Why there is none to show.
  std::optional<size_t> deciding;  // Which of the lines the item quotes.
  size_t lines_after = 0;          // Those that the container wrote later, and that are left out.
};

// One Pod or workload to tell the user about.
struct Item {
  engine::Report report;
  // False for a Pod that is neither starting nor stalled. Of `report`, only the names, the status and
  // the finding's message then mean anything, and its container if one failed.
  bool diagnosed = true;
  model::SharedPod pod;        // Null for a workload.
  size_t workload_pods = 0;    // How many Pods its workload has in the scope.
  std::optional<LogTail> log;  // These two are set by AddDetails.
  std::vector<Step> timeline;
  std::optional<revisions::Rollout> rollout;  // Set by AddChanges, if the stall began with one.
  bool failed = false;                        // These two are set by AddFailures.
  std::string afterwards;                     // A sentence to follow the fix.
  std::string log_problem;                    // Why the rules could not have its log.
  std::vector<state::LogRequest> unread;      // Of failed Pods, whose requests the engine does not know.
  model::Owner owner;  // The custom resource at the top, by which the user knows it. It may have no name.
  std::optional<model::Manager> manager;

  // Also adds the Pod's status to the report, and masks its secrets in the evidence.
  void SetPod(model::SharedPod its_pod, int server_minor = model::Snapshot::kNewestMinor);
  // Leaves podstall's own sentences, for a reader who may not see what containers wrote.
  void DropUntrusted();
  // A sentence on why its log could not be had, or "".
  [[nodiscard]] std::string LogNote() const;
  // Where there is a root, the commands and the fix are for the root.
  [[nodiscard]] diagnosis::Advice Advise() const;
};

// What `explain` has to say.
struct Explanation {
  WallTime at;
  // Worst first, each root before what it holds up. Items that share a row of the table are adjacent.
  std::vector<Item> items;
  std::map<std::string, size_t> phases;  // How many in the scope are "Ready", or else in each phase.
  std::vector<std::string> notes;
  // A target that is no Pod or workload, where the items do not tell how it is. It has no diagnosis.
  std::optional<Item> named;
  std::string untraced;  // See Untraced.

  // Adds those that it lacks.
  void AddNotes(const std::vector<std::string>& more);
  // With those on the logs that could not be had.
  [[nodiscard]] std::vector<std::string> AllNotes() const;
  [[nodiscard]] size_t PodCount() const;

  // Or has failed.
  [[nodiscard]] bool AnyStalled() const;
};

// Puts items in the order of an Explanation.
void Sort(std::vector<Item>& items);

// The item for a Pod that nothing holds up.
[[nodiscard]] Item Undiagnosed(model::SharedPod shared, const model::Owners& owners, int server_minor);

// Whether two items would read the same in a table.
[[nodiscard]] bool SameDiagnosis(const Item& a, const Item& b);

}  // namespace podstall::inspector
