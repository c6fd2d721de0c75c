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
#include "kube/kuberc.h"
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

std::optional<ClusterConfig> InClusterConfig(const ClusterOptions& options, const Environment& environment) {
  const std::string host = environment.variable("KUBERNETES_SERVICE_HOST");
  const std::string port = environment.variable("KUBERNETES_SERVICE_PORT");
  if (host.empty() || port.empty()) return std::nullopt;
  const auto server = ParseUrl((Contains(host, ":") ? "[" + host + "]" : host) + ":" + port, "https");
  if (!server) {
    throw Error(Printable(fmt::format(
        R"(KUBERNETES_SERVICE_HOST "{}" and KUBERNETES_SERVICE_PORT "{}" make no address; leave them as the kubelet sets them)",
        host, port)));
  }

  const std::string ca_file = environment.service_account_folder + "/ca.crt";
  const std::string token_file = environment.service_account_folder + "/token";
  try {
    if (options.token.empty()) (void)ReadTokenFile(token_file);
    if (!options.insecure && options.certificate_authority.empty() && !HoldsCertificate(ReadPemFile(ca_file)))
      throw Error(ca_file + ": holds no PEM certificate");
  } catch (const Error& error) {
    throw Error(fmt::format("{}; set automountServiceAccountToken: true on the Pod, or pass --kubeconfig",
                            error.what()));
  }
  ClusterConfig config = ReadServiceAccount(*server, ca_file, token_file, options);
  config.default_namespace = OwnNamespace(environment);
  return config;
}

ClusterConfig FindConfig(const ClusterOptions& options, const Environment& environment) {
  if (!options.kubeconfig.empty()) {
    if (auto config = ReadKubeconfig({options.kubeconfig}, options)) return *std::move(config);
    throw Error(Printable(options.kubeconfig) +
                ": defines no cluster; pass a kubeconfig that kubectl can use");
  }

  const std::vector<std::string> candidates = DefaultPaths(environment);
  std::vector<std::string> present = candidates;
  std::erase_if(present, Missing);
  if (auto config = ReadKubeconfig(present, options)) return *std::move(config);
  const std::string_view choice = !options.context.empty()   ? "--context"
                                  : !options.cluster.empty() ? "--cluster"
                                  : !options.user.empty()    ? "--user"
                                                             : "";
  if (choice.empty()) {
    if (auto config = InClusterConfig(options, environment)) return *std::move(config);
  }
  throw Error(fmt::format("no kubeconfig with a cluster at {}, and {}; pass --kubeconfig or set KUBECONFIG",
                          candidates.empty() ? "~/.kube/config" : Printable(Join(candidates, " or ")),
                          choice.empty() ? "this is not a Pod" : fmt::format("{} needs one", choice)));
}

}  // namespace

ClusterConfig LoadClusterConfig(const ClusterOptions& options, const Environment& environment) {
  ClusterConfig config = FindConfig(options, environment);
  config.request_timeout = options.request_timeout;
  ObeyKuberc(options.kuberc, environment, config.exec);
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
