#pragma once

#include "kube/cluster_config.h"
#include "kube/kubeconfig_node.h"

// Reads the fields of one cluster and one user of a kubeconfig. Throws Error, which never quotes a secret.
namespace podstall::kube {

void ReadCluster(const KubeconfigNode& cluster, ClusterConfig& config);
void ReadImpersonation(const KubeconfigNode& user, Headers& headers);
void ReadCredentials(const KubeconfigNode& user, const KubeconfigNode& cluster, ClusterConfig& config);

}  // namespace podstall::kube
