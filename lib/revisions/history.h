#pragma once

#include "revisions/attempt.h"
#include "revisions/likelihood.h"
#include "revisions/pod_template.h"
#include "state/key.h"

// The revisions of a workload, and the rules that blame a stall on a rollout. The controller fills a history
// from its watches (store.h), and a command from one round of lists (listed.h).
namespace podstall::revisions {

// How the Pods of a revision fared.
enum class Health : uint8_t {
  kUnknown,
  kServing,  // Some are Ready now.
  kWorked,
  kFailed,  // None has worked.
  kBroke,   // They worked, and stalled before the next revision came.
};

struct Revision {
  int64_t number = 0;  // Orders the revisions.
  MaybeTime started;   // Unknown for one that a rollback has used again, unless that was watched.
  PodTemplate pod_template;
  Health health = Health::kUnknown;

  // Only a watch fills these.
  bool wants_pods = false, all_ready = false;
  state::Key id = 0;       // Of its model::RevisionMark.
  WallTime working_since;  // Meaningful while it is serving.
};

struct WayBack {
  std::vector<std::string> commands;  // Shell-quoted. Empty where no command would work.
  std::string sentence;               // What to do, to follow the fix.
  std::string caveat;                 // What the commands do not say by themselves. May be empty.
};

// A rollout with which a stall began.
struct Rollout {
  int64_t from = 0, to = 0;           // The last revision that worked, and the stalled one.
  Health health = Health::kUnknown;   // Of `from`: serving, worked or unknown.
  MaybeTime replaced;                 // When the revision after `from` started.
  std::vector<Change> changes;        // The likeliest first. Empty if the rollout was only a restart.
  Values values = Values::kHarmless;  // Those that `changes` have.
  WayBack back;                       // Empty without changes.
};

struct RevisionHistory {
  std::vector<Revision> revisions;  // The newest first.
  // Where the rollout of the newest stands. Neither is set where that cannot be told.
  MaybeTime completed;
  bool under_way = false;

  // Whether an attempt at the newest revision failed as that was rolled out, and not after it had worked.
  [[nodiscard]] bool BeganWithRollout(const Attempt& attempt) const;

  // The revision to go back to. Null if none has worked, or if the trouble is older than the rollouts.
  [[nodiscard]] const Revision* LastThatWorked() const;

  // For a stall that began with the rollout: what that changed, without the way back. Empty if there is no
  // revision to go back to, or no change can account for the finding. `has_root` says that the fault lies
  // with another object, and `clues` is as for SortLikeliestFirst.
  [[nodiscard]] std::optional<Rollout> Blame(const diagnosis::Finding& finding, Values values,
                                             bool has_root = false, std::string_view clues = {}) const;
};

}  // namespace podstall::revisions
