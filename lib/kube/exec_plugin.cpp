#include "kube/exec_plugin.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "kube/pem.h"
#include "kube/subprocess.h"

namespace podstall::kube {
namespace {

using nlohmann::json;

// A person who logs in through a browser needs longer than a program that asks a cloud's token service.
constexpr Duration kAttendedTimeout = 10min;
constexpr Duration kUnattendedTimeout = 1min;
constexpr size_t kMaxQuotedBytes = 400;

Error PluginError(const ExecConfig& exec, std::string_view what) {
  return Error(Printable(fmt::format("{}: the credential plugin {} {}", exec.place, exec.command, what)));
}

json ClusterInfo(const ExecConfig& exec, const Endpoint& cluster) {
  json info = {{"server", cluster.server.Text()}};
  if (!cluster.tls_server_name.empty()) info["tls-server-name"] = cluster.tls_server_name;
  if (cluster.insecure) info["insecure-skip-tls-verify"] = true;
  if (!cluster.ca_pem.empty()) info["certificate-authority-data"] = absl::Base64Escape(cluster.ca_pem);
  if (cluster.proxy) info["proxy-url"] = cluster.proxy->TextWithLogin();
  if (!exec.cluster_extension_json.empty()) info["config"] = json::parse(exec.cluster_extension_json);
  return info;
}

Command MakeCommand(const ExecConfig& exec, const Endpoint& cluster) {
  const bool terminal = isatty(STDIN_FILENO) != 0;
  if (exec.interactive == ExecConfig::Interactive::kAlways && !terminal) {
    throw PluginError(exec, "needs a terminal; run in one, or set interactiveMode: IfAvailable");
  }
  const bool interactive = terminal && exec.interactive != ExecConfig::Interactive::kNever;
  json info = {{"apiVersion", exec.api_version}, {"kind", "ExecCredential"}};
  info["spec"]["interactive"] = interactive;
  if (exec.provide_cluster_info) info["spec"]["cluster"] = ClusterInfo(exec, cluster);

  Command command{.argv = {exec.command},
                  .env = exec.env,
                  .share_stdin = interactive,
                  .timeout = terminal ? kAttendedTimeout : kUnattendedTimeout};
  command.argv.insert(command.argv.end(), exec.args.begin(), exec.args.end());
  command.env.push_back("KUBERNETES_EXEC_INFO=" + info.dump(-1, ' ', false, json::error_handler_t::replace));
  return command;
}

std::string TextAt(const json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

// The output is secret, so no error quotes it.
ExecCredential ParseOutput(const ExecConfig& exec, const std::string& output) {
  const auto bad = [&](std::string_view what) {
    return PluginError(exec, fmt::format("{}; update the plugin", what));
  };
  const json printed = json::parse(output, nullptr, /*allow_exceptions=*/false);
  if (TextAt(printed, "kind") != "ExecCredential" || !printed.contains("status")) {
    throw bad("printed no ExecCredential in JSON");
  }
  if (const std::string version = TextAt(printed, "apiVersion"); version != exec.api_version) {
    throw PluginError(exec, fmt::format("answered with apiVersion \"{}\", not \"{}\"; make the two agree",
                                        Printable(version, 60), exec.api_version));
  }
  const json& status = printed["status"];
  const std::string expiry = TextAt(status, "expirationTimestamp");
  ExecCredential credential{.token = std::string(absl::StripAsciiWhitespace(TextAt(status, "token"))),
                            .cert_pem = TextAt(status, "clientCertificateData"),
                            .key_pem = TextAt(status, "clientKeyData"),
                            .expires = ParseTime(expiry)};
  if (!expiry.empty() && !credential.expires) throw bad("gave an expirationTimestamp that is not RFC 3339");
  if (!credential.token.empty() && !FitsHeader(credential.token)) throw bad("gave a token of several lines");
  if (credential.cert_pem.empty() && credential.key_pem.empty()) {
    if (credential.token.empty()) throw bad("gave neither a token nor a certificate");
  } else if (const auto problem = KeyPairProblem(credential.cert_pem, credential.key_pem); !problem.empty()) {
    throw bad(fmt::format("gave an unusable pair: {}", problem));
  }
  return credential;
}

// The end of what a program printed, where its reason for failing is.
std::string OutputTail(const std::string& text) {
  const std::string trimmed(absl::StripAsciiWhitespace(text));
  return trimmed.size() <= kMaxQuotedBytes ? trimmed
                                           : "..." + trimmed.substr(trimmed.size() - kMaxQuotedBytes);
}

}  // namespace

ExecCredential RunExecPlugin(const ExecConfig& exec, const Endpoint& cluster, const std::stop_token& stop) {
  const CommandResult result = RunCommand(MakeCommand(exec, cluster), stop);
  if (result.not_found) {
    const std::string hint(absl::StripAsciiWhitespace(exec.install_hint));
    throw PluginError(exec,
                      "is not installed; " + (hint.empty() ? "install it, or correct the command" : hint));
  }
  if (!result.problem.empty()) {
    const std::string said = OutputTail(result.err);
    throw PluginError(exec, fmt::format("{}{}; check that you are logged in and that it runs by itself",
                                        result.problem, said.empty() ? "" : " (" + said + ")"));
  }
  return ParseOutput(exec, result.out);
}

}  // namespace podstall::kube
