#pragma once

#include <string_view>

#include "diagnosis/catalogue.h"

namespace podstall::engine {

// The registry host, node or network of a finding, if that is itself at fault and so would hold any other
// workload too. A registry is not at fault for an image that is misspelt, private or large.
[[nodiscard]] inline std::string_view SharedSource(const diagnosis::Finding& finding) {
  using diagnosis::Cause;
  switch (finding.cause) {
    case Cause::kRegistryUnreachable:
    case Cause::kRegistryRateLimited:
    case Cause::kRegistryCertificate:
    case Cause::kNodeNotReady:
    case Cause::kKubeletSilent:
    case Cause::kEvictionLoop:
    case Cause::kNoPodAddress:
      return finding.source;
    case Cause::kNetworkSetupFailed:
      // Multus works, and the Pod's own annotation names a network that is not there.
      return finding.subcause == diagnosis::SubcauseNamed("NetworkUndefined")
                 ? std::string_view{}
                 : std::string_view{finding.source};
    case Cause::kRejectedByKubelet:
      // A node under pressure says so (pkg/kubelet/eviction/helpers.go). Other refusals are of the Pod's fit.
      return finding.subcause == diagnosis::SubcauseNamed("NodeUnderPressure")
                 ? std::string_view{finding.source}
                 : std::string_view{};
    default:
      return {};
  }
}

}  // namespace podstall::engine
