#pragma once

#include <cstdlib>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kube/transport.h"
#include "kube/url.h"

namespace podstall::kube {

// Which cluster to talk to, as kubectl's flags of the same names say it.
struct ClusterOptions {
  std::string kubeconfig;      // Empty: $KUBECONFIG, else ~/.kube/config, else the Pod's service account.
  std::string context;         // Empty: the current context.
  std::string kuberc;          // Empty: $KUBERC, else ~/.kube/kuberc.
  Duration request_timeout{};  // Zero: each request keeps its own.

  // Each of these that is set replaces one field of the context, its cluster or its user.
  std::string cluster, user;
  std::string server, certificate_authority, tls_server_name;
  bool insecure = false;
  std::string token, client_certificate, client_key;
  std::string as, as_uid;
  std::vector<std::string> as_groups;
};

// What the process finds around it. Tests put in their own.
struct Environment {
  // The value of a variable. Empty if it is not set.
  std::function<std::string(const char* name)> variable = [](const char* name) -> std::string {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
  };
  std::string service_account_folder = "/var/run/secrets/kubernetes.io/serviceaccount";
};

// A kubeconfig's exec section.
struct ExecConfig {
  enum class Interactive { kNever, kIfAvailable, kAlways };

  std::string place;  // "FILE:LINE", for errors.
  std::string api_version;
  std::string command;
  std::vector<std::string> args;
  std::vector<std::string> env;  // NAME=VALUE
  std::string install_hint;
  Interactive interactive = Interactive::kIfAvailable;
  bool provide_cluster_info = false;
  std::string cluster_extension_json;  // Empty if the cluster has no extension for the plugin.
};

// How to reach one cluster, and as whom.
struct ClusterConfig {
  Endpoint endpoint;
  std::string default_namespace = "default";
  std::string token;
  Headers headers;  // For impersonation and basic authentication.
  std::optional<ExecConfig> exec;
  Duration request_timeout{};  // As in ClusterOptions.

  // Where the values above came from, if from files. Those may be replaced while we run.
  std::string ca_file;
  std::string cert_file;
  std::string key_file;
  std::string token_file;
};

// Finds the configuration as kubectl does. Throws Error, with the file, the line and the fix.
[[nodiscard]] ClusterConfig LoadClusterConfig(const ClusterOptions& options,
                                              const Environment& environment = {});

// The text of a certificate's or a key's file. Throws Error.
[[nodiscard]] std::string ReadPemFile(const std::string& path);

// The token in a file, trimmed. Throws Error, also if there is none.
[[nodiscard]] std::string ReadTokenFile(const std::string& path);

// Whether `text` is not empty and can be sent as the value of a header.
[[nodiscard]] bool FitsHeader(std::string_view text);

// Merges the files, the first to define a name winning, and resolves the context that `options` choose, under
// their other flags. Empty if neither names a cluster. Throws Error, which never quotes a secret.
[[nodiscard]] std::optional<ClusterConfig> ReadKubeconfig(const std::vector<std::string>& paths,
                                                          const ClusterOptions& options);

// The same for a Pod's service account.
[[nodiscard]] ClusterConfig ReadServiceAccount(const Url& server, const std::string& ca_file,
                                               const std::string& token_file, const ClusterOptions& options);

// The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY choose for `server`, by kubectl's rules. These differ
// from libcurl's: upper case wins, ports count, and loopback is never proxied. Throws Error if the variable
// that applies holds no URL.
[[nodiscard]] std::optional<Url> ProxyFromEnvironment(const Url& server, const Environment& environment);

}  // namespace podstall::kube
