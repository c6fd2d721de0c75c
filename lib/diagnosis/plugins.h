#pragma once

#include <array>

#include "diagnosis/finding.h"

// Which plugin of a node an error is about.
namespace podstall::diagnosis {

struct NetworkPlugin {
  std::string_view name;                   // As an error has it.
  std::array<std::string_view, 2> agents;  // What its agent is called. The second may be empty.
};

inline constexpr auto kNetworkPlugins = std::to_array<NetworkPlugin>({
    {"calico", {"calico", "canal"}},
    {"cilium", {"cilium", "anetd"}},
    {"aws-cni", {"aws-node"}},
    {"flannel", {"flannel", "canal"}},
    {"weave", {"weave"}},
    {"antrea", {"antrea"}},
    {"ovn", {"ovn"}},
    {"azure-vnet", {"azure-cns"}},
    {"kindnet", {"kindnet"}},
    {"kube-router", {"kube-router"}},
});

// The name for NVIDIA's hook in the container runtime. That of any other device driver has a dot.
inline constexpr std::string_view kNvidiaRuntime = "nvidia";

// Sets Facts::plugin and Facts::drivers from what the finding quotes. `pod` may be null.
void NotePlugin(Finding& finding, const model::Pod* pod);

}  // namespace podstall::diagnosis
