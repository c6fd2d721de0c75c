#pragma once

#include "diagnosis/finding.h"
#include "model/kinds.h"

namespace podstall::engine {

// What the engine has concluded about a Pod, at its last decision.
enum class PodState : uint8_t {
  kSettled,     // Ready or finished, with nothing left to watch for.
  kWaiting,     // A step of its start-up, or its deletion, is under way and within its limit.
  kStalled,     // An episode is open.
  kRecovering,  // It looks healthy, but has crashed or been unready so lately that this may come back.
  kFailed,      // It has failed for good, and no longer counts as stalled.
  kIgnored,     // It is held up, but an annotation or the configuration says never to report it.
};

// About a Pod that is starting, stalled or crashing, a workload whose Pods are refused, or a Job that lost
// its Pods before its app ran.
struct Report {
  std::string api_version, kind, ns, name, uid;
  std::string event_uid;  // Where Events know the Pod by another UID, as they do a static Pod.
  model::WorkloadName workload;
  std::string owner_uid;  // The Pod's direct owner; for a refusal, the object that tries to create Pods.
  std::string node;
  std::string status;  // kubectl's STATUS; empty for a workload.

  diagnosis::Stage stage = diagnosis::Stage::kPending;
  WallTime since;
  MaybeTime until;  // Of a stall that has ended.
  bool stalled = false;
  bool ignored = false;
  MaybeTime stalls_at;    // While not stalled: when it will be if nothing changes.
  bool finished = false;  // It has failed for good. It counts as stalled for 15 minutes.
  diagnosis::Finding finding;
};

}  // namespace podstall::engine
