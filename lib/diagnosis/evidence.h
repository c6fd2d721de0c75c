#pragma once

#include "diagnosis/node_pool.h"
#include "diagnosis/vocabulary.h"
#include "model/event.h"

namespace podstall::diagnosis {

inline constexpr std::string_view kStalledReason = "PodStalled";
inline constexpr std::string_view kRecoveredReason = "PodRecovered";

// What an Event tells, for those that bear on a stall.
enum class FactKind : uint8_t {
  kUnschedulable,
  kScaleUp,
  kNoScaleUp,
  kClaimFailed,
  kClaimWaiting,
  kClaimBound,
  kAttachFailed,
  kAttached,
  kMountFailed,
  kPermissionChange,
  kDeviceFailed,
  kNetworkNotReady,
  kSandboxFailed,
  kSandboxChanged,
  kPulling,
  kPulled,
  kPullFailed,
  kCreateFailed,
  kStarted,
  kRestartBackOff,
  kStartupFailed,
  kReadinessFailed,
  kLivenessFailed,
  kStartupKill,
  kLivenessKill,
  kHookFailed,
  kKillFailed,
  kPullSecretMissing,  // The subject is the names.
  kPodRefused,
  kReportedStall,  // podstall's own; the subject is the cause.
  kReportedRecovery,
};

// An Event, cut down to what a diagnosis needs. Its times are on the clock of whoever wrote it.
struct EventFact {
  FactKind kind = FactKind::kUnschedulable;
  bool init = false;  // `container` is an init container.
  int32_t count = 1;
  WallTime first, last;
  std::string container;
  std::string subject;  // The image, volume or claim.
  std::string text;     // Printable and bounded; empty where the sign says all.
};

// Empty for an Event that tells nothing of use.
[[nodiscard]] std::optional<EventFact> ToFact(const model::Event& event);

// Keeps the newest fact for each sign, container and subject, and a bounded number in all.
void AddFact(std::vector<EventFact>& facts, EventFact fact);

struct NodeState {
  enum class Health : uint8_t { kReady, kNotReady, kSilent, kMissing };
  Health health = Health::kReady;
  MaybeTime changed;
  std::string text;  // Why it is not ready.
  bool operator==(const NodeState&) const = default;
};

[[nodiscard]] NodeState StateOf(const model::Node& node);

// What is known of one object beyond its own status.
struct Evidence {
  std::vector<EventFact> facts;  // Its own Events, and those of its claims.
  bool has_events = false;       // Events could be read.
  std::optional<NodeState> node;
  std::optional<NodeMatchCounts> counts;  // For a Pod that DependsOnAllNodes.

  // The newest fact that passes `test`, or null. Of equally new ones, the furthest along in FactKind.
  template <class Test>
  [[nodiscard]] const EventFact* NewestIf(Test test) const {
    const EventFact* newest = nullptr;
    for (const auto& fact : facts) {
      if (!test(fact)) continue;
      if (newest == nullptr || std::pair(fact.last, fact.kind) > std::pair(newest->last, newest->kind))
        newest = &fact;
    }
    return newest;
  }
  // The newest with one of these signs; about `container`, unless that is empty.
  [[nodiscard]] const EventFact* Newest(std::initializer_list<FactKind> kinds,
                                        std::string_view container = {}) const;
};

// One line for Finding::evidence.
[[nodiscard]] std::string Describe(const EventFact& fact);

}  // namespace podstall::diagnosis
