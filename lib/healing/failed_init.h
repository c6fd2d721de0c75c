#pragma once

#include "healing/decisions.h"
#include "healing/request_changes.h"

namespace podstall::healing {

// A Pod whose init container failed with a lowered request.
struct FailedInit {
  model::Meta pod;  // Without annotations.
  Subject subject;
  RequestChange change;
  std::string reason;  // In podstall's own words: "exited with code 1".
  // The container's status shows a failed exit and it has yet to succeed, and the Pod's owner is of a
  // kind that makes a new Pod at no cost. That excludes Jobs, which count the loss against their retries.
  bool replaceable = false;
};

// One for each lowered init container that has failed, or that was running when the kubelet evicted the
// Pod. Exits that a deletion, a drain, a preemption or a reboot caused do not count. Pure.
[[nodiscard]] std::vector<FailedInit> FindFailedInits(const model::Pod& pod);

}  // namespace podstall::healing
