#pragma once

#include "kube/cluster_config.h"
#include "yaml/node.h"

// Reads the fields of one cluster and one user of a kubeconfig. Throws Error, which never quotes a secret.
namespace podstall::kube {

// Those of a file in YAML or JSON; at least one. `what` is for errors: "kuberc".
[[nodiscard]] std::vector<yaml::Node> LoadDocuments(const std::string& path, const std::string& what,
                                                    bool first_only);

void ReadCluster(const yaml::Node& cluster, ClusterConfig& config);
void ReadImpersonation(const yaml::Node& user, Headers& headers);
void ReadCredentials(const yaml::Node& user, const yaml::Node& cluster, ClusterConfig& config);

}  // namespace podstall::kube
