#include "rollout/destination.h"

#include <filesystem>

#include "base/text.h"

namespace podstall::rollout {
namespace {

// Sets `value` from the last use of a flag: "--flag x", "--flag=x", and for a short one also "-nx".
void ReadFlag(std::span<const std::string> words, std::initializer_list<std::string_view> names,
              std::string& value) {
  for (size_t i = 0; i < words.size() && words[i] != "--"; ++i) {
    for (const auto name : names) {
      if (!words[i].starts_with(name)) continue;
      const auto rest = words[i].substr(name.size());
      if (rest.empty()) {
        if (i + 1 < words.size()) value = words[++i];
      } else if (rest.front() == '=') {
        value = rest.substr(1);
      } else if (!name.starts_with("--")) {
        value = rest;
      }
      break;
    }
  }
}

}  // namespace

Destination DestinationOf(std::span<const std::string> argv, const kube::Environment& environment) {
  Destination destination;
  const auto program = argv.empty() ? "" : std::filesystem::path(argv.front()).filename().string();
  const bool helm = OneOf(program, {"helm", "helm3", "helm4", "helmfile"});
  if (!helm && !OneOf(program, {"kubectl", "oc"})) return destination;
  if (helm) destination = {environment.variable("HELM_NAMESPACE"), environment.variable("HELM_KUBECONTEXT")};
  ReadFlag(argv, {"-n", "--namespace"}, destination.ns);
  ReadFlag(argv, {helm ? "--kube-context" : "--context"}, destination.context);
  ReadFlag(argv, {"--kubeconfig"}, destination.kubeconfig);
  return destination;
}

}  // namespace podstall::rollout
