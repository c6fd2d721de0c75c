#pragma once

#include <string>

#include "kube/cluster_config.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

// kubectl's flags that say which cluster to reach, and as whom.
namespace podstall::cmd {

void AddConnectionFlags(CLI::App& app, kube::ClusterOptions& options);

// "kubectl" with the same flags, for a shell. In place of a token, it reads the variable TOKEN.
[[nodiscard]] std::string KubectlCommand(const kube::ClusterOptions& options);

}  // namespace podstall::cmd
