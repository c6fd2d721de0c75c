#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "engine/transition.h"
#include "roots/chain.h"

namespace podstall::history {

using Outcome = engine::StallOutcome;

// An episode that is ongoing is written again this often. After kStaleAfter, nobody is watching it.
inline constexpr Duration kConfirmEvery = 30s;
inline constexpr Duration kStaleAfter = 90s;

// What held a workload. None of it is text that a container wrote.
struct Diagnosis {
  std::string stage, holder, cause, message;
  std::optional<roots::Link> root;
  std::string subcause;

  // A root is mended before the stall that it caused ends, and is still what there is to remember. So is a
  // subcause, which a new process lacks until it has read the log.
  [[nodiscard]] bool Outlasts(const Diagnosis& later) const {
    if (stage != later.stage) return false;
    if (root.has_value() != later.root.has_value()) return root.has_value();
    return cause == later.cause && !subcause.empty() && later.subcause.empty();
  }
};

// A time in which a workload had, without a break, a stall or a Pod that had stalled and was still starting.
struct Episode {
  std::string ns, kind, name;
  int pods = 0;  // The most that were stalled at once.
  Diagnosis diagnosis;
  WallTime since;
  WallTime until;  // If it is ongoing or its outcome is unknown, when it was last known to last.
  Outcome outcome = Outcome::kOngoing;
  bool past = false;  // It has outlasted its root, or its cause if it has no root. Not set once it has ended.
};

[[nodiscard]] inline bool IsKnown(Outcome outcome) {
  return outcome != Outcome::kOngoing && outcome != Outcome::kUnknown;
}

// An episode as one process has seen it. The times tell whether the file has it already.
struct Sighting {
  Episode episode;
  WallTime first_seen, last_seen;  // By the process's clock.
  WallTime ongoing_from;           // Later than first_seen if it went on after a Pod had failed.
  WallTime oldest_created;         // Of its Pods or owners.
  bool rootless = false;           // Each of its stalls is known to have no root now.
  bool refuted = false;            // Late statuses have shown that nothing was overdue.
};

}  // namespace podstall::history
