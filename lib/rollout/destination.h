#pragma once

#include <span>
#include <string>

#include "kube/cluster_config.h"

namespace podstall::rollout {

// Where a command deploys. What it leaves to the kubeconfig is empty.
struct Destination {
  std::string ns, context, kubeconfig;

  bool operator==(const Destination&) const = default;
};

// Reads the flags of Helm or kubectl, and Helm's variables. Any other program's flags may mean something
// else.
[[nodiscard]] Destination DestinationOf(std::span<const std::string> argv,
                                        const kube::Environment& environment = {});

}  // namespace podstall::rollout
