#pragma once

#include <array>
#include <functional>
#include <variant>

#include "diagnosis/evidence.h"
#include "engine/report.h"
#include "model/pod.h"
#include "state/log_store.h"

// All that an Engine tells of its own accord. A transition is valid only during the subscriber's call.
namespace podstall::engine {

struct Group;
struct StartupNotes;

enum class StallOutcome : uint8_t {
  kOngoing,
  kRecovered,
  kDeleted,
  kFailed,
  kUnknown,  // It vanished unseen, or is no longer judged as it was.
};

inline constexpr std::array<const char*, 5> kStallOutcomeNames{"ongoing", "recovered", "deleted", "failed",
                                                               "unknown"};

[[nodiscard]] inline const char* Name(StallOutcome outcome) {
  return kStallOutcomeNames.at(static_cast<size_t>(outcome));
}

// What a Pod or an owner keeps from its first stall until its wait is over. All but `open` is the history's
// to set, which then needs no record of each Pod.
struct Ticket {
  uint64_t entry : 45 = 0;
  uint64_t mark : 16 = 0;
  bool open : 1 = false;  // From after the first Stalled until after the last Ended.
  bool pod : 1 = false;
  bool failed : 1 = false;
};

// A stall has begun, or has been decided again.
struct Stalled {
  state::Key key;        // Of the Pod or owner.
  const Report& report;  // Its chain is empty until the root has been looked for.
  Ticket& ticket;
  WallTime now;
  bool announce = false;  // The stall is news, or its cause or its root is.
  MaybeTime created;      // Of the Pod or owner.
  MaybeTime failed;       // When it failed for good, if it has.
  bool traced = false;    // The root has been looked for, and nothing was hidden from the search.
};

// A stall has ended. Its ticket is not open if only an earlier process saw it last. The outcome is
// kOngoing if the Pod has only got to its next step. Another Stalled or Ended then follows.
struct Ended {
  Ticket& ticket;
  StallOutcome outcome = StallOutcome::kUnknown;
  MaybeTime at;                       // Without one, it ended when the Engine was last up to date.
  const Report* recovered = nullptr;  // Set if its recovery is news.
  bool refuted = false;               // A late status shows that it never was overdue.
};

// Any version of any Pod has arrived.
struct PodSeen {
  const model::Pod& pod;
  const diagnosis::Evidence& evidence;
  Group& group;
  StartupNotes& notes;
  WallTime now;
  bool was_bound = false, was_ready = false;  // At some time before this version.
  bool witnessed = false;                     // It is not merely found so at podstall's start.
  // Set if `notes` are new: the exits up to this time came before podstall started, or have been seen.
  MaybeTime known_until;
};

// The Pod should have these annotations, and does not. Only the report's identity is set.
struct AnnotationsDue {
  const Report& pod;
  const StallAnnotations& annotations;
};

// A Pod whose annotations were due has been deleted.
struct PodGone {
  const model::Meta& pod;
};

// A run has failed, or hangs, and no alike Pod's log has been read since. It is told at each decision until
// Engine::PutLog answers.
struct LogWanted {
  const state::LogRequest& request;
};

struct StageLeft {
  diagnosis::Stage stage;
  Duration spent;
};

struct FirstReady {
  Duration since_creation;
};

// A new revision starts markedly slower than the one before. It is told once.
struct Slowdown {
  const Report& workload;  // Only its identity is set.
  std::string revision;    // The hash in its Pods' labels.
  std::string message;     // Names the step and the fields that changed, but none of their values.
};

// An annotation that podstall reads is malformed.
struct BadAnnotation {
  std::string message;
};

using Transition = std::variant<Stalled, Ended, PodSeen, AnnotationsDue, PodGone, LogWanted, StageLeft,
                                FirstReady, Slowdown, BadAnnotation>;

// It is called on the Engine's thread, and may neither block nor call the Engine.
using Subscriber = std::function<void(const Transition&)>;

}  // namespace podstall::engine
