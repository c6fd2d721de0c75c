#pragma once

#include <optional>
#include <span>

#include "model/pod.h"
#include "revisions/likelihood.h"

// The rules that the commands and the controller share: whether a stall began with a rollout, and which
// revision last worked.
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
  MaybeTime started;  // Unknown for one that a rollback has used again.
  Health health = Health::kUnknown;
};

// Where the rollout of the newest revision stands. Neither is set where that cannot be told.
struct RolloutProgress {
  bool under_way = false;
  MaybeTime completed;
};

// A stalled Pod, or Pods that are refused.
struct Attempt {
  WallTime created;
  bool from_start = true;  // It has never worked for more than a moment.
  bool has_run = false;    // Its app has started, so it may have counted as available for that moment.
};

[[nodiscard]] Attempt AttemptOf(const model::Pod& pod, WallTime now);

// Whether an attempt at the newest revision failed as that was rolled out, and not after it had worked.
[[nodiscard]] bool BeganWithRollout(const Attempt& attempt, const Revision& newest,
                                    const RolloutProgress& progress);

// How well a change must fit the finding before the rollout is blamed.
[[nodiscard]] Fit FitNeeded(const Revision& newest, const diagnosis::Finding& finding);

// The index of the revision to go back to, among `revisions`, which begin with the stalled one and get older.
// Empty if none has worked, or if the trouble is older than the rollouts.
[[nodiscard]] std::optional<size_t> LastThatWorked(std::span<const Revision> revisions);

}  // namespace podstall::revisions
