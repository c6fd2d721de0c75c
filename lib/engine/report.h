#pragma once

#include "diagnosis/finding.h"
#include "model/workload.h"

namespace podstall::engine {

// Where a Pod stands that is starting, stalled or in a run of crashes; or a workload whose Pods are
// refused; or a Job that lost its Pods before its app ran.
struct Report {
  std::string api_version, kind, ns, name, uid;
  std::string event_uid;  // Where Events know the Pod by another UID, as they do a static Pod.
  model::WorkloadName workload;
  std::string owner_uid;  // The Pod's direct owner; for a refusal, the object that tries to create Pods.
  std::string node;
  std::string status;  // kubectl's STATUS; empty for a workload.

  diagnosis::Stage stage = diagnosis::Stage::kPending;
  WallTime since;
  bool stalled = false;
  MaybeTime stalls_at;    // While not stalled: when it will be if nothing changes.
  bool finished = false;  // It has failed for good. It counts as stalled for 15 minutes.
  diagnosis::Finding finding;
};

}  // namespace podstall::engine
