#pragma once

#include <stop_token>

#include "kube/client.h"
#include "model/snapshot.h"

namespace podstall::snapshot {

// Adds a few of the NodeClaims that Karpenter has promised to Pods without a node, and the Events about them.
// What cannot be read is left out: few users have these rights, and the message names the NodeClaim anyway.
void FetchLaunches(kube::Client& client, model::Snapshot& snapshot, const std::stop_token& stop);

}  // namespace podstall::snapshot
