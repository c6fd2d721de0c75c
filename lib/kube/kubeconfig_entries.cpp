#include "kube/kubeconfig_entries.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/file.h"
#include "base/text.h"
#include "kube/pem.h"

namespace podstall::kube {
namespace {

using yaml::Node;

// Enough for a thousand clusters with their certificates.
constexpr size_t kMaxKubeconfigBytes = size_t{16} << 20;
// Aliases let a small file stand for a vast or deep tree.
constexpr size_t kMaxKubeconfigAliasBytes = size_t{256} << 20;
constexpr size_t kMaxKubeconfigDepth = 2000;
constexpr size_t kMaxExtensionValues = 1000;

constexpr std::string_view kExecV1 = "client.authentication.k8s.io/v1";
constexpr std::string_view kExecV1Beta1 = "client.authentication.k8s.io/v1beta1";
constexpr std::string_view kExecExtension = "client.authentication.k8s.io/exec";

// PEM that `parent` names as a file under `key`, or holds in base64 under `key`-data.
struct Pem {
  Node node;
  std::string text;
  std::string file;
  [[nodiscard]] bool given() const { return !text.empty() || !file.empty(); }
};

Pem ReadPem(const Node& parent, const std::string& key) {
  const Node file = parent[key];
  const Node data = parent[key + "-data"];
  if (data.Text().empty()) {
    try {
      return {.node = file, .text = file.Text().empty() ? "" : ReadPemFile(file.Path()), .file = file.Path()};
    } catch (const Error& error) {
      file.Fail(fmt::format("{}: {}; correct the path", key, error.what()));
    }
  }
  if (!file.Text().empty()) data.Fail(fmt::format("{0} and {0}-data are both set; remove one", key));
  Pem pem{.node = data};
  if (!absl::Base64Unescape(data.Text(), &pem.text)) {
    data.Fail(key + "-data is not base64; encode the PEM file with base64 -w0");
  }
  return pem;
}

std::string HeaderValue(const Node& node) {
  std::string value(absl::StripAsciiWhitespace(node.Text()));
  if (!value.empty() && !FitsHeader(value)) {
    node.Fail("the value holds a line break or a control character; write it on one line");
  }
  return value;
}

void ReadTrust(const Node& cluster, ClusterConfig& config) {
  const Pem ca = ReadPem(cluster, "certificate-authority");
  const Node insecure = cluster["insecure-skip-tls-verify"];
  if (ca.given() && insecure.Flag()) {
    insecure.Fail("insecure-skip-tls-verify and a certificate-authority are both set; remove one");
  }
  if (ca.given() && !HoldsCertificate(ca.text)) {
    ca.node.Fail("the certificate authority is not a PEM certificate; get the kubeconfig anew");
  }
  config.endpoint.insecure = insecure.Flag();
  config.endpoint.ca_pem = ca.text;
  config.ca_file = ca.file;
  config.endpoint.tls_server_name = HeaderValue(cluster["tls-server-name"]);
}

void ReadClientCertificate(const Node& user, ClusterConfig& config) {
  const Pem cert = ReadPem(user, "client-certificate");
  if (!cert.given()) return;
  const Pem key = ReadPem(user, "client-key");
  if (!key.given()) cert.node.Fail("the client certificate has no key; add client-key or client-key-data");
  if (const auto problem = KeyPairProblem(cert.text, key.text); !problem.empty()) {
    cert.node.Fail(fmt::format("{}; get the kubeconfig anew", problem));
  }
  config.endpoint.cert_pem = cert.text;
  config.endpoint.key_pem = key.text;
  config.cert_file = cert.file;
  config.key_file = key.file;
}

void ReadToken(const Node& user, ClusterConfig& config) {
  config.token = HeaderValue(user["token"]);
  config.token_file = user["tokenFile"].Path();
  if (config.token_file.empty()) return;
  try {
    config.token = ReadTokenFile(config.token_file);
  } catch (const Error& error) {
    if (!config.token.empty()) return;  // As in kubectl, the token stands in until the file appears.
    user["tokenFile"].Fail(fmt::format("tokenFile: {}; correct the path, or use token", error.what()));
  }
}

ExecConfig::Interactive ReadInteractiveMode(const Node& mode, std::string_view api_version) {
  const std::string text = mode.Text();
  if (text == "Never") return ExecConfig::Interactive::kNever;
  if (text == "Always") return ExecConfig::Interactive::kAlways;
  if (text == "IfAvailable" || (text.empty() && api_version != kExecV1)) {
    return ExecConfig::Interactive::kIfAvailable;
  }
  mode.Fail("exec needs an interactiveMode; set it to Never, IfAvailable or Always");
}

std::string ReadExtension(const Node& extension) {
  if (extension.value().count > kMaxExtensionValues)
    extension.Fail(fmt::format("extension holds more than {} values; shorten it", kMaxExtensionValues));
  return ToJson(extension.value()).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

ExecConfig ReadExec(const Node& exec, const Node& cluster) {
  const Node command = exec["command"];
  ExecConfig config{.place = command.Where(),
                    .api_version = exec["apiVersion"].Text(),
                    .command = Contains(command.Text(), "/") ? command.Path() : command.Text(),
                    .install_hint = exec["installHint"].Text(),
                    .provide_cluster_info = exec["provideClusterInfo"].Flag()};
  if (config.command.empty()) exec.Fail("exec has no command; add command: PROGRAM");
  if (!OneOf(config.api_version, {kExecV1, kExecV1Beta1})) {
    exec["apiVersion"].Fail(fmt::format("exec has the unsupported apiVersion \"{}\"; use {} or {}",
                                        config.api_version, kExecV1, kExecV1Beta1));
  }
  config.interactive = ReadInteractiveMode(exec["interactiveMode"], config.api_version);
  for (const Node& argument : exec["args"].Items()) config.args.push_back(argument.Text());
  for (const Node& variable : exec["env"].Items()) {
    if (variable["name"].Text().empty()) variable.Fail("an entry of env has no name; add name: NAME");
    config.env.push_back(variable["name"].Text() + "=" + variable["value"].Text());
  }
  for (const Node& entry : cluster["extensions"].Items()) {
    if (entry["name"].Text() == kExecExtension)
      config.cluster_extension_json = ReadExtension(entry["extension"]);
  }
  return config;
}

}  // namespace

std::vector<Node> LoadDocuments(const std::string& path, const std::string& what, bool first_only) {
  try {
    return Node::Documents(ReadFile(path, kMaxKubeconfigBytes), {.name = path, .has_secrets = true},
                           {.max_depth = kMaxKubeconfigDepth,
                            .max_alias_bytes = kMaxKubeconfigAliasBytes,
                            .first_document_only = first_only});
  } catch (const FileError& error) {
    throw Error(fmt::format("{}; check the path of the {}", error.what(), what));
  }
}

void ReadCluster(const Node& cluster, ClusterConfig& config) {
  ReadTrust(cluster, config);
  Endpoint& endpoint = config.endpoint;
  const bool tls_configured = endpoint.insecure || !endpoint.ca_pem.empty();
  const auto server = ParseUrl(cluster["server"].Text(), tls_configured ? "https" : "http");
  if (!server || !server->scheme.starts_with("http") || !server->userinfo.empty()) {
    cluster["server"].Fail("the cluster has no usable server; write it as https://HOST:PORT");
  }
  endpoint.server = *server;

  if (const Node proxy = cluster["proxy-url"]; !proxy.Text().empty()) {
    endpoint.proxy = ParseUrl(proxy.Text(), "");
    if (!endpoint.proxy) proxy.Fail("proxy-url is no URL; start it with http://, https:// or socks5://");
  }
}

void ReadImpersonation(const Node& user, Headers& headers) {
  const auto add = [&](const std::string& name, const Node& node) {
    if (std::string value = HeaderValue(node); !value.empty()) headers.emplace_back(name, std::move(value));
  };
  add("Impersonate-Uid", user["as-uid"]);
  for (const Node& group : user["as-groups"].Items()) add("Impersonate-Group", group);
  for (const auto& [key, values] : user["as-user-extra"].Entries()) {
    for (const Node& value : values.Items()) add("Impersonate-Extra-" + UrlEscape(key.Text()), value);
  }
  if (!headers.empty() && user["as"].Text().empty()) {
    user.Fail("as-uid, as-groups and as-user-extra need a user to act as; add as: NAME");
  }
  add("Impersonate-User", user["as"]);
}

void ReadCredentials(const Node& user, const Node& cluster, ClusterConfig& config) {
  ReadClientCertificate(user, config);
  ReadToken(user, config);
  if (const std::string name = user["username"].Text(); !name.empty()) {
    if (!config.token.empty()) user["username"].Fail("a username and a token are both set; remove one");
    config.headers.emplace_back("Authorization",
                                "Basic " + absl::Base64Escape(name + ":" + user["password"].Text()));
    return;
  }
  if (!config.token.empty() || !config.endpoint.cert_pem.empty()) return;  // These suppress a plugin.

  if (user["exec"].present()) {
    config.exec = ReadExec(user["exec"], cluster);
  } else if (const Node provider = user["auth-provider"]; provider.present()) {
    provider.Fail(
        fmt::format("auth-provider \"{}\" is not supported; replace it with an exec plugin: "
                    "gke-gcloud-auth-plugin for gcp, "
                    "kubelogin for azure or oidc",
                    provider["name"].Text()));
  } else {
    user.Fail("the user has no credential; add a token, a client certificate or an exec plugin");
  }
}

}  // namespace podstall::kube
