#pragma once

#include <memory>

#include "base/error.h"
#include "revisions/start_times.h"
#include "revisions/survey.h"
#include "sizing/survey.h"
#include "ui/overview.h"

namespace podstall::ui {

// A request cannot be answered. The reader gets the status and the text.
class Refusal : public Error {
 public:
  Refusal(int status, const std::string& text) : Error(text), status_(status) {}
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

// Where the answers come from, and how far they can be relied on. docs/ui.md describes the values.
struct Status {
  struct Missing {
    std::string resource, ns, message;
  };

  std::string source, name;
  std::vector<std::string> namespaces;
  std::string selector;
  WallTime at;
  std::string state;
  MaybeTime since;
  std::string problem;
  std::vector<Missing> missing;
  std::vector<std::string> notes;
};

// One row of a workload in full, or the newest Pod of a workload that has no row.
struct Detail {
  std::optional<inspector::Item> item;
  revisions::StartTimes history;  // Of the workload.
  std::string changed;            // In place of the item's rollout, for a reader who may see no values.
  size_t pods = 0;                // Set where there is no row.
  std::vector<std::string> notes;
  bool pending = false;  // The cluster has yet to answer for a part of it.
};

struct Sizing {
  sizing::Survey survey;  // It may cover other workloads too.
  std::vector<std::string> notes;
  std::string kubectl = "kubectl";  // How a command for this cluster begins.
};

using OverheadSeries = std::vector<std::pair<WallTime, sizing::Amount>>;

// What the page asks about: a cluster, or saved files. Safe from any thread. Each call but Describe may throw
// Refusal.
class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] virtual Status Describe() = 0;
  [[nodiscard]] virtual std::shared_ptr<const Overview> CurrentOverview() = 0;
  // The same, or one that is a moment older if that spares the work of a new one.
  [[nodiscard]] virtual std::shared_ptr<const Overview> RecentOverview() { return CurrentOverview(); }
  // What `explain -o json` prints, for one namespace or for all.
  [[nodiscard]] virtual std::string Stalls(const std::string& ns) = 0;
  // `row` is one of the overview's.
  [[nodiscard]] virtual Detail Inspect(const inspector::Item& row, WallTime at) = 0;
  [[nodiscard]] virtual Detail InspectHealthy(const WorkloadId& id, WallTime at) = 0;
  // The costliest first.
  [[nodiscard]] virtual std::shared_ptr<const std::vector<revisions::WorkloadStartup>> Startups() = 0;
  // Before the moment of the overview.
  [[nodiscard]] virtual OverheadSeries PastOverhead(const std::string& ns) = 0;
  [[nodiscard]] virtual Sizing Size(const WorkloadId& id) = 0;
};

// The newest Pod of a workload in `snapshot`. Throws Refusal if the workload is not there.
[[nodiscard]] Detail NewestPod(const model::Snapshot& snapshot, const WorkloadId& id, WallTime at);

}  // namespace podstall::ui
