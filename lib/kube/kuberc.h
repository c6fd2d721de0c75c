#pragma once

#include <optional>
#include <string>

#include "kube/cluster_config.h"

namespace podstall::kube {

// Throws Error if the credentialPluginPolicy of the user's kuberc forbids `plugin`, or cannot be read. `flag`
// is the value of --kuberc. Under an allowlist, the plugin's command becomes the path that was checked.
void ObeyKuberc(const std::string& flag, const Environment& environment, std::optional<ExecConfig>& plugin);

}  // namespace podstall::kube
