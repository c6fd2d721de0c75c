#include "kube/cluster_config.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "kube/pem.h"

namespace podstall::kube {
namespace {

// A bundle of every public authority has 220 KB.
constexpr size_t kMaxCredentialBytes = size_t{4} << 20;

// A file that is there but cannot be read is not missing: its error is worth showing.
bool Missing(const std::string& path) { return access(path.c_str(), F_OK) != 0 && errno != EACCES; }

std::string ReadTrimmed(const std::string& path) {
  return std::string(absl::StripAsciiWhitespace(ReadPemFile(path)));
}

std::vector<std::string> DefaultPaths(const Environment& environment) {
  std::vector<std::string> paths = absl::StrSplit(environment.variable("KUBECONFIG"), ':', absl::SkipEmpty());
  const std::string home = environment.variable("HOME");
  if (paths.empty() && !home.empty()) paths.push_back(home + "/.kube/config");
  return paths;
}

std::string OwnNamespace(const Environment& environment) {
  std::string name = environment.variable("POD_NAMESPACE");
  const std::string file = environment.service_account_folder + "/namespace";
  if (name.empty() && !Missing(file)) name = ReadTrimmed(file);
  return name.empty() ? "default" : name;
}

std::optional<ClusterConfig> InClusterConfig(const Environment& environment) {
  const std::string host = environment.variable("KUBERNETES_SERVICE_HOST");
  const std::string port = environment.variable("KUBERNETES_SERVICE_PORT");
  if (host.empty() || port.empty()) return std::nullopt;
  const auto server = ParseUrl((Contains(host, ":") ? "[" + host + "]" : host) + ":" + port, "https");
  if (!server) {
    throw Error(Printable(fmt::format(
        R"(KUBERNETES_SERVICE_HOST "{}" and KUBERNETES_SERVICE_PORT "{}" make no address; leave them as the kubelet sets them)",
        host, port)));
  }

  ClusterConfig config{.endpoint = {.server = *server},
                       .ca_file = environment.service_account_folder + "/ca.crt",
                       .token_file = environment.service_account_folder + "/token"};
  try {
    config.token = ReadTokenFile(config.token_file);
    config.endpoint.ca_pem = ReadPemFile(config.ca_file);
    if (!HoldsCertificate(config.endpoint.ca_pem)) throw Error(config.ca_file + ": holds no PEM certificate");
  } catch (const Error& error) {
    throw Error(fmt::format("{}; set automountServiceAccountToken: true on the Pod, or pass --kubeconfig",
                            error.what()));
  }
  config.default_namespace = OwnNamespace(environment);
  return config;
}

ClusterConfig FindConfig(const ClusterOptions& options, const Environment& environment) {
  if (!options.kubeconfig.empty()) {
    if (auto config = ReadKubeconfig({options.kubeconfig}, options.context)) return *std::move(config);
    throw Error(Printable(options.kubeconfig) +
                ": defines no cluster; pass a kubeconfig that kubectl can use");
  }

  const std::vector<std::string> candidates = DefaultPaths(environment);
  std::vector<std::string> present = candidates;
  std::erase_if(present, Missing);
  if (auto config = ReadKubeconfig(present, options.context)) return *std::move(config);
  if (options.context.empty()) {
    if (auto config = InClusterConfig(environment)) return *std::move(config);
  }
  throw Error(fmt::format("no kubeconfig with a cluster at {}, and {}; pass --kubeconfig or set KUBECONFIG",
                          candidates.empty() ? "~/.kube/config" : Printable(Join(candidates, " or ")),
                          options.context.empty() ? "this is not a Pod" : "--context needs one"));
}

}  // namespace

ClusterConfig LoadClusterConfig(const ClusterOptions& options, const Environment& environment) {
  ClusterConfig config = FindConfig(options, environment);
  if (!config.endpoint.proxy)
    config.endpoint.proxy = ProxyFromEnvironment(config.endpoint.server, environment);
  return config;
}

std::string ReadPemFile(const std::string& path) { return ToUtf8(ReadFile(path, kMaxCredentialBytes)); }

std::string ReadTokenFile(const std::string& path) {
  std::string token = ReadTrimmed(path);
  if (!FitsHeader(token)) throw Error(Printable(path) + ": does not hold a token on one line");
  return token;
}

bool FitsHeader(std::string_view text) {
  return !text.empty() &&
         std::none_of(text.begin(), text.end(), [](unsigned char c) { return absl::ascii_iscntrl(c); });
}

}  // namespace podstall::kube
