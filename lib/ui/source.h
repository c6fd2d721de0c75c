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

// What the view of one object asks for.
struct Focus {
  WorkloadId id;
  std::string pod;             // The one to show in full. If it is not held up, the worst is.
  std::optional<size_t> tail;  // As `explain --tail`.
};

// What there is to say about one object.
struct Detail {
  WorkloadId id;  // With the kind as the cluster spells it.
  WallTime at;
  std::vector<inspector::Item> rows;
  std::optional<inspector::Item> item;  // One row in full, or else the newest Pod.
  revisions::StartTimes history;        // Of the item's workload.
  std::string changed;                  // In place of the item's rollout, for a reader who may see no values.
  size_t pods = 0;
  std::vector<std::string> notes;
  bool exists = true;     // False for one that only its absence makes a root.
  bool untraced = false;  // Pods of it may be held up unseen. A note says why.
  bool pending = false;   // The cluster has yet to answer for a part of it.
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
  // Whether a newer one is being made, or has been, so that the reader should ask again soon.
  [[nodiscard]] virtual bool HasNewer(const Overview& /*overview*/) { return false; }
  // What `explain -o json` prints, for one namespace or for all.
  [[nodiscard]] virtual std::string Stalls(const std::string& ns) = 0;
  [[nodiscard]] virtual Detail Inspect(const Focus& focus, const Overview& overview) = 0;
  // The costliest first.
  [[nodiscard]] virtual std::shared_ptr<const std::vector<revisions::WorkloadStartup>> Startups() = 0;
  // Before the moment of the overview.
  [[nodiscard]] virtual OverheadSeries PastOverhead(const std::string& ns) = 0;
  [[nodiscard]] virtual Sizing Size(const WorkloadId& id) = 0;
};

}  // namespace podstall::ui
