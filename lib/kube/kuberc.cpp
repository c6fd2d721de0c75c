// The rules are those of kubectl's pkg/kuberc/kuberc.go and client-go's plugin/pkg/client/auth/exec/exec.go.
#include "kube/kuberc.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "kube/kubeconfig_entries.h"

namespace podstall::kube {
namespace {

constexpr const char* kPolicyKey = "credentialPluginPolicy";
constexpr const char* kAllowlistKey = "credentialPluginAllowlist";

// Empty if there is no kuberc to read.
std::string FindKuberc(const std::string& flag, const Environment& environment) {
  std::string variable = environment.variable("KUBERC");
  if (absl::AsciiStrToLower(environment.variable("KUBECTL_KUBERC")) == "false" || variable == "off") {
    if (flag.empty()) return "";
    throw Error("--kuberc is given, but KUBERC=off or KUBECTL_KUBERC=false turns kuberc off; remove one");
  }
  if (!flag.empty()) return flag;
  if (!variable.empty()) return variable;
  const std::string home = environment.variable("HOME");
  const std::string usual = home + "/.kube/kuberc";
  return !home.empty() && access(usual.c_str(), F_OK) == 0 ? usual : "";
}

// The path of the program that `command` runs, or `command` if PATH has none. Links are not followed.
std::string FindProgram(const std::string& command, const Environment& environment) {
  if (Contains(command, "/")) return std::filesystem::path(command).lexically_normal();
  const std::vector<std::string> folders = absl::StrSplit(environment.variable("PATH"), ':');
  for (const auto& folder : folders) {
    const auto path = (std::filesystem::path(folder) / command).lexically_normal();
    std::error_code unreadable;
    if (path.is_absolute() && is_regular_file(path, unreadable) && access(path.c_str(), X_OK) == 0)
      return path;
  }
  return command;
}

std::vector<std::string> ReadAllowlist(const yaml::Node& list) {
  std::vector<std::string> commands;
  for (const auto& entry : list.Items()) {
    const std::string command = entry["command"].Text();
    const std::string name = entry["name"].Text();  // As kubectl 1.35 calls it.
    if (command.empty() && name.empty()) entry.Fail("an entry names no plugin; add command: PROGRAM");
    if (!command.empty() && !name.empty() && command != name)
      entry.Fail("an entry has both a command and a name; remove the name");
    commands.push_back(command.empty() ? name : command);
  }
  if (commands.empty())
    list.Fail(fmt::format("{} is empty; add a plugin to it, or choose DenyAll", kAllowlistKey));
  return commands;
}

void ObeyPolicy(const yaml::Node& preference, const Environment& environment,
                std::optional<ExecConfig>& plugin) {
  const yaml::Node policy = preference[kPolicyKey];
  const yaml::Node list = preference[kAllowlistKey];
  if (!OneOf(policy.Text(), {"", "AllowAll", "DenyAll", "Allowlist"})) {
    policy.Fail(
        fmt::format("{} is \"{}\"; choose AllowAll, DenyAll or Allowlist", kPolicyKey, policy.Text()));
  }
  if (policy.Text() != "Allowlist") {
    if (list.present()) list.Fail(fmt::format("{} needs {}: Allowlist", kAllowlistKey, kPolicyKey));
    if (!plugin || policy.Text() != "DenyAll") return;
    policy.Fail(
        fmt::format("the credential plugin {} is not allowed: {} is DenyAll; allow it, or pass --token",
                    plugin->command, kPolicyKey));
  }

  const auto allowed = ReadAllowlist(list);
  if (!plugin) return;
  plugin->command = FindProgram(plugin->command, environment);
  const auto matches = [&](const std::string& entry) {
    return FindProgram(entry, environment) == plugin->command;
  };
  if (std::ranges::none_of(allowed, matches)) {
    list.Fail(fmt::format("the credential plugin {} is not allowed; if you trust it, add it to {}",
                          plugin->command, kAllowlistKey));
  }
}

}  // namespace

void ObeyKuberc(const std::string& flag, const Environment& environment, std::optional<ExecConfig>& plugin) {
  if (!plugin && flag.empty()) return;
  const std::string path = FindKuberc(flag, environment);
  if (path.empty()) return;
  // A kuberc may hold a document for each version of kubectl, the newest first.
  for (const auto& document : LoadDocuments(path, "kuberc", /*first_only=*/false)) {
    if (document[kPolicyKey].present() || document[kAllowlistKey].present())
      return ObeyPolicy(document, environment, plugin);
  }
}

}  // namespace podstall::kube
