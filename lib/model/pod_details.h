#pragma once

#include "base/shared.h"
#include "base/untrusted.h"
#include "model/meta.h"

// What a Pod's containers are started with, and how they look names up. It is read in a second pass, and only
// for a Pod that may be held up. It holds command lines and variables, which are never published.
namespace podstall::model {

// All is empty if the value is not to be had, as from a Secret.
struct EnvVarSource {
  std::string field;  // Of the Pod, such as "metadata.namespace".
  std::string config_map, key;
  bool operator==(const EnvVarSource&) const = default;
};

struct EnvVar {
  std::string name;
  Untrusted value;
  Shared<EnvVarSource> from;  // Most have none, and are half as large for its being apart.
  bool operator==(const EnvVar&) const = default;
};

struct EnvSource {
  std::string prefix, config_map, secret;
  bool operator==(const EnvSource&) const = default;
};

struct VolumeMount {
  std::string volume, path, sub_path;
  bool operator==(const VolumeMount&) const = default;
};

struct ContainerDetails {
  std::string name, image;
  UntrustedList command, args;
  UntrustedList readiness_command, startup_command, liveness_command;
  // Only to be masked: the words of both hooks, and the headers of all probes and hooks.
  UntrustedList hook_commands;
  UntrustedAs<StringMap> http_headers;
  std::vector<EnvVar> env;
  std::vector<EnvSource> env_from;
  std::vector<VolumeMount> mounts;
  bool operator==(const ContainerDetails&) const = default;
};

struct VolumeDetails {
  std::string name, host_path, config_map;
  StringMap items;  // The ConfigMap's keys and their paths, if it names some.
  bool operator==(const VolumeDetails&) const = default;
};

struct PodDetails {
  std::vector<ContainerDetails> containers;  // App containers, then init containers.
  std::vector<VolumeDetails> volumes;        // Those from the host or a ConfigMap.
  StringMap annotations;                     // Only of a template, and only to be masked.
  std::string dns_policy;
  std::vector<std::string> dns_searches, dns_options;
  std::vector<std::vector<std::string>> host_aliases;
  std::vector<LabelSelector> repelled;  // By its required Pod anti-affinity.
  bool host_network = false;

  // Its resolver asks the cluster's DNS.
  [[nodiscard]] bool UsesClusterDns() const {
    return dns_policy == "ClusterFirstWithHostNet" ||
           (!host_network && (dns_policy.empty() || dns_policy == "ClusterFirst"));
  }
  bool operator==(const PodDetails&) const = default;
};

using SharedDetails = Shared<PodDetails>;

}  // namespace podstall::model
