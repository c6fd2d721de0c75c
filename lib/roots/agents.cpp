#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include "base/text.h"
#include "roots/edges.h"
#include "roots/finder.h"

// Nothing in the API ties a plugin to the DaemonSet that runs it. An agent is known by its name, its images
// and the folders of the node that it mounts.
namespace podstall::roots {
namespace {

using diagnosis::Cause;
using diagnosis::Holder;

// What a network plugin is called in an error, and what its agent is called.
constexpr auto kNetworkPlugins = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"calico", "calico"},
    {"calico", "canal"},
    {"cilium", "cilium"},
    {"cilium", "anetd"},
    {"aws-cni", "aws-node"},
    {"flannel", "flannel"},
    {"flannel", "canal"},
    {"weave", "weave"},
    {"antrea", "antrea"},
    {"ovn", "ovn"},
    {"azure-vnet", "azure-cns"},
    {"kindnet", "kindnet"},
    {"kube-router", "kube-router"},
});

std::string DescriptionOf(const Stall& agent) {
  std::string text = agent.workload.name + " " + agent.images;
  if (agent.details == nullptr) return text;
  for (const auto& volume : agent.details->volumes) text += volume.host_path + " ";
  return text;
}

// A tenant can name a DaemonSet after any plugin, but cannot give it the run of the node.
bool IsTrusted(const Stall& agent, const Stall& from) {
  if (agent.ns == from.ns || agent.ns == "kube-system") return true;
  return agent.details != nullptr &&
         (agent.details->host_network || std::ranges::any_of(agent.details->volumes, [](const auto& volume) {
            return !volume.host_path.empty();
          }));
}

std::vector<std::string> Captures(const std::string& text, const RE2& pattern) {
  std::vector<std::string> found;
  re2::StringPiece rest(text);
  for (std::string one; RE2::FindAndConsume(&rest, pattern, &one);) found.push_back(one);
  return found;
}

bool IsNetworkAgent(const Stall& from, const std::string& agent) {
  static const RE2 kPlugin(R"re(type="([a-z0-9-]+?)(?:-cni|-shim|-net)?")re");
  // The error may name the Pod, which may be called anything.
  const auto error = absl::StrReplaceAll(
      from.finding.message, {{from.ns + "/", ""}, {from.footprint.pod, ""}, {from.footprint.node, ""}});
  bool named = false;
  for (const auto& [plugin, its_agent] : kNetworkPlugins) {
    if (!Contains(error, plugin)) continue;
    if (Contains(agent, its_agent)) return true;
    named = true;
  }
  if (named) return false;  // It may be wrapped in another, such as Multus, which then is not at fault.
  for (const auto& plugin : Captures(error, kPlugin)) {
    if (OneOf(plugin, {"bridge", "ptp", "host-local", "portmap", "loopback"})) continue;
    if (Contains(agent, plugin)) return true;
    named = true;
  }
  // Without any plugin's configuration, the error names none.
  if (named || from.finding.cause == Cause::kNoPodAddress || Contains(agent, "istio") ||
      Contains(agent, "linkerd"))
    return false;
  return Contains(agent, "cni") ||
         std::ranges::any_of(kNetworkPlugins, [&](const auto& row) { return Contains(agent, row.second); });
}

// Whether `agent` has the word that tells a driver or a resource from others: "ebs" in ebs.csi.aws.com.
bool HasNameOf(const std::string& driver, const std::string& agent) {
  if (Contains(agent, driver)) return true;
  const std::vector<std::string> words = absl::StrSplit(driver, absl::ByAnyChar("./"));
  const auto word = std::ranges::find_if(words, [](const std::string& it) {
    return !OneOf(it, {"csi", "driver", "gpu", "k8s", "io", "com", "org"});
  });
  return word != words.end() && word->size() > 1 && Contains(agent, *word);
}

bool IsStorageAgent(Scene& scene, const Stall& from, const std::string& agent) {
  static const RE2 kDriver(R"re((?:driver name |driver |/plugins/)"?([a-z0-9-]+(?:\.[a-z0-9-]+)+))re");
  auto drivers = Captures(from.finding.message, kDriver);
  for (const auto& name : drivers.empty() ? from.footprint.claims : std::vector<std::string>{}) {
    const auto claim = scene.view().Get<model::PersistentVolumeClaim>(from.ns, name);
    if (!claim || claim->volume != from.finding.subject) continue;
    if (const auto storage = scene.view().Get<model::StorageClass>("", claim->Class().value_or("")))
      drivers.push_back(storage->provisioner);
  }
  return std::ranges::any_of(drivers, [&](const std::string& driver) {
    return Contains(agent, driver) || (Contains(agent, "csi") && HasNameOf(driver, agent));
  });
}

bool IsDeviceAgent(const Stall& from, const std::string& agent) {
  static const RE2 kDevice(
      R"re((?:driver |Insufficient |unhealthy devices |unregistered device |resource )"?([a-z0-9-]+(?:\.[a-z0-9-]+)+))re");
  const auto& error = from.finding.message;
  if (from.finding.holder == Holder::kRuntime && Contains(error, "nvidia")) {
    return Contains(agent, "nvidia") && (Contains(agent, "driver") || Contains(agent, "toolkit"));
  }
  const bool serves_devices = Contains(agent, "device-plugin") || Contains(agent, "dra-") ||
                              Contains(agent, "kubelet-plugin") || Contains(agent, "/kubelet/plugins");
  return serves_devices && std::ranges::any_of(Captures(error, kDevice), [&](const std::string& driver) {
           return HasNameOf(driver, agent);
         });
}

enum class Plugin : uint8_t { kNone, kNetwork, kStorage, kDevice };

Plugin PluginOf(const diagnosis::Finding& finding) {
  static const RE2 kExtendedResource(R"(Insufficient [a-z0-9.-]+/)");
  const auto says = [&](std::string_view phrase) { return Contains(finding.message, phrase); };
  if (finding.holder == Holder::kNetwork) return Plugin::kNetwork;
  switch (finding.cause) {
    case Cause::kNodeNotReady:
      return says("network plugin") || says("Network plugin") || says("cni ") ? Plugin::kNetwork
                                                                              : Plugin::kNone;
    case Cause::kVolumeMountFailed:
    case Cause::kVolumeAttachFailed:
      return Plugin::kStorage;
    case Cause::kDevicePrepareFailed:
    case Cause::kRejectedByKubelet:
      return Plugin::kDevice;
    case Cause::kInsufficientResources:
      return RE2::PartialMatch(finding.message, kExtendedResource) ? Plugin::kDevice : Plugin::kNone;
    default:
      return finding.holder == Holder::kRuntime && says("nvidia") ? Plugin::kDevice : Plugin::kNone;
  }
}

}  // namespace

bool MayBeHeldByAgent(const diagnosis::Finding& finding) { return PluginOf(finding) != Plugin::kNone; }

std::string RunningAgent(Scene& scene, std::initializer_list<std::string_view> names) {
  // A tenant that may not list them everywhere may still see those of the system.
  for (const char* ns : {"kube-system", ""}) {
    for (const auto& item : scene.view().List<model::Workload>(ns, model::Kind::kDaemonSet).items) {
      const bool trusted = item.ns == "kube-system" || item.value->host_network;
      if (trusted && item.value->wanted > 0 && OneOf(item.name, names)) return std::string(item.name);
    }
  }
  return "";
}

void FollowAgents(Scene& scene, const Stall& from, Edges& edges) {
  const Plugin plugin = PluginOf(from.finding);
  if (plugin == Plugin::kNone) return;
  for (const auto* agent : scene.Agents()) {
    const bool there = from.footprint.node.empty() ? !agent->footprint.node.empty()
                                                   : agent->footprint.node == from.footprint.node;
    // One that is held by the same kind of error is another victim.
    if (!there || !IsTrusted(*agent, from) || PluginOf(agent->finding) == plugin) continue;
    const auto description = DescriptionOf(*agent);
    const bool is_it = plugin == Plugin::kNetwork   ? IsNetworkAgent(from, description)
                       : plugin == Plugin::kStorage ? IsStorageAgent(scene, from, description)
                                                    : IsDeviceAgent(from, description);
    if (!is_it) continue;
    (void)scene.StallsIn(agent->ns);  // So that a command reads its Events.
    return edges.list.push_back({.to = agent});
  }
}

}  // namespace podstall::roots
