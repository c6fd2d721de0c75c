#include "connection_flags.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace podstall::cmd {
namespace {

using kube::ClusterOptions;

struct TextFlag {
  std::string_view name;
  std::string ClusterOptions::*value;
  const char* type;
  const char* help;
};

constexpr auto kTextFlags = std::to_array<TextFlag>({
    {"--kubeconfig", &ClusterOptions::kubeconfig, "FILE", "The kubeconfig file to use"},
    {"--context", &ClusterOptions::context, "NAME", "The kubeconfig context to use"},
    {"--cluster", &ClusterOptions::cluster, "NAME", "The kubeconfig cluster to use"},
    {"--user", &ClusterOptions::user, "NAME", "The kubeconfig user to use"},
    {"--kuberc", &ClusterOptions::kuberc, "FILE",
     "The kuberc file that says which credential plugins may run"},
    {"--server", &ClusterOptions::server, "URL", "The address of the API server"},
    {"--certificate-authority", &ClusterOptions::certificate_authority, "FILE", "The authorities to trust"},
    {"--tls-server-name", &ClusterOptions::tls_server_name, "NAME",
     "The name to expect in the server's certificate"},
    {"--token", &ClusterOptions::token, "TOKEN", "A bearer token"},
    {"--client-certificate", &ClusterOptions::client_certificate, "FILE", "A client certificate"},
    {"--client-key", &ClusterOptions::client_key, "FILE", "The client certificate's key"},
    {"--as", &ClusterOptions::as, "NAME", "The user or service account to impersonate"},
    {"--as-uid", &ClusterOptions::as_uid, "UID", "The UID to impersonate"},
});

// For this flag alone, kubectl takes a bare number as seconds.
Duration ParseRequestTimeout(const std::string& text) {
  const auto timeout = ParseDuration(ParseNumber<uint32_t>(text) ? text + "s" : text);
  if (timeout) return *timeout;
  throw Error(fmt::format("--request-timeout: \"{}\" is not a duration; write one such as 5s or 2m", text));
}

}  // namespace

void AddConnectionFlags(CLI::App& app, ClusterOptions& options) {
  const std::string group = "Connection";
  // As in kubectl the last value counts, so that a flag can override one in an alias.
  for (const auto& flag : kTextFlags) {
    const std::string names = flag.name == "--server" ? "-s,--server" : std::string(flag.name);
    app.add_option(names, options.*flag.value, flag.help)->type_name(flag.type)->take_last()->group(group);
  }
  app.add_option("--as-group", options.as_groups, "A group to impersonate; may be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->group(group);
  app.add_flag("--insecure-skip-tls-verify", options.insecure, "Do not check the server's certificate")
      ->group(group);
  const auto read_timeout = [&options](const std::string& text) {
    options.request_timeout = ParseRequestTimeout(text);
  };
  app.add_option_function<std::string>("--request-timeout", read_timeout, "How long to wait for each answer")
      ->type_name("DURATION")
      ->take_last()
      ->group(group);
}

std::string KubectlCommand(const ClusterOptions& options) {
  std::string command = "kubectl";
  for (const auto& flag : kTextFlags) {
    const std::string& value = options.*flag.value;
    if (value.empty()) continue;
    command +=
        fmt::format(" {}={}", flag.name, flag.name == "--token" ? R"("${TOKEN:?}")" : ShellQuote(value));
  }
  for (const auto& group : options.as_groups) command += " --as-group=" + ShellQuote(group);
  if (options.insecure) command += " --insecure-skip-tls-verify";
  if (options.request_timeout > 0s)
    command += fmt::format(" --request-timeout={}ms", options.request_timeout.count());
  return command;
}

}  // namespace podstall::cmd
