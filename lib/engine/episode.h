#pragma once

#include <bitset>

#include "diagnosis/finding.h"
#include "diagnosis/position.h"
#include "engine/transition.h"

namespace podstall::engine {

// How long something that failed for good counts as stalled.
inline constexpr Duration kFinishedFor = 15min;

// One stall, from its first report to its end.
struct Episode {
  diagnosis::Stage stage = diagnosis::Stage::kPending;
  int step = 0;
  WallTime since;  // In whole seconds, as the annotation has it.
  bool finished = false;
  diagnosis::Finding finding;
  std::string message;  // As annotated. It lags finding.message while only details change.
  std::optional<diagnosis::Cause> announced;
  std::vector<std::string_view> told_subcauses;  // Each is announced once, however often it comes back.
  bool inherits_subcause = false;                // Another process has announced what the awaited log says.
  Duration limit{};                              // Of its stage and cause, at the last decision.

  // The causes that it has had and left, and since when one of them has been back, or its nodes down.
  std::bitset<diagnosis::kCauseCount> former;
  MaybeTime back_since;
  int64_t recurrence = 0;  // As in Report.
  MaybeTime until;         // Set once it has ended in a recovery.

  // Takes on a newer diagnosis of the same stall.
  void Update(diagnosis::Stage new_stage, diagnosis::Finding newer);

  // If the Pod's annotations are about this same stall, takes their message and an earlier start. Two
  // controllers that overlap then agree, instead of overwriting each other.
  void AdoptPublishedAnnotations(const StallAnnotations& annotations, WallTime not_before);

  // Whether a PodStalled Event is due, for a new cause or subcause; if so, it now counts as sent.
  [[nodiscard]] bool TakeAnnouncement(const diagnosis::Evidence& evidence, bool resumed);

  [[nodiscard]] StallAnnotations ToAnnotations(const roots::Chain& chain) const;
  bool operator==(const Episode&) const = default;
};

// What one decision on a Pod or an owner finds, besides the episode that it leaves.
struct Decision {
  MaybeTime stalls_at;
  MaybeTime recheck_at;  // When the answer may change although nothing else does.

  // While it is stalled. These are as in Stalled.
  bool announce = false;
  MaybeTime created, failed;

  // If it no longer is.
  std::optional<Episode> recovered;               // Set if that is news.
  StallOutcome outcome = StallOutcome::kUnknown;  // Otherwise.
  MaybeTime ended;                                // Empty for now.
  bool starting = false;                          // The Pod is still on its way to Ready.
  // Set if a Pod's stall has ended: whether it had been overdue, now that the status tells when it moved on.
  std::optional<bool> was_overdue;
};

// `identity`, as a report of the episode.
[[nodiscard]] Report Describe(Report identity, const Episode& episode);

// The episode that a Pod's annotations describe. Anyone may have written them, so this is empty unless
// they are well-formed and fit what the Pod's status shows.
[[nodiscard]] std::optional<Episode> EpisodeFromAnnotations(
    const diagnosis::PodInput& c, const std::optional<diagnosis::Position>& position);

}  // namespace podstall::engine
