#include <absl/strings/str_split.h>

#include "base/text.h"
#include "diagnosis/plugins.h"
#include "roots/edges.h"
#include "roots/finder.h"

// Nothing in the API ties a plugin to the DaemonSet that runs it. An agent is known by its name, its images
// and the folders of the node that it mounts.
namespace podstall::roots {
namespace {

using diagnosis::Cause;
using diagnosis::kNetworkPlugins;
using diagnosis::Plugin;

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

bool IsNetworkAgent(const Stall& from, const std::string& agent) {
  const auto runs = [&](const diagnosis::NetworkPlugin& plugin) {
    return std::ranges::any_of(plugin.agents,
                               [&](auto name) { return !name.empty() && Contains(agent, name); });
  };
  const auto& named = from.finding.facts.drivers;
  if (!named.empty()) {
    return std::ranges::any_of(named, [&](const std::string& name) {
      const auto* known = std::ranges::find(kNetworkPlugins, name, &diagnosis::NetworkPlugin::name);
      return known != kNetworkPlugins.end() ? runs(*known) : Contains(agent, name);
    });
  }
  // Without any plugin's configuration, the error names none.
  if (from.finding.cause == Cause::kNoPodAddress || Contains(agent, "istio") || Contains(agent, "linkerd"))
    return false;
  return Contains(agent, "cni") || std::ranges::any_of(kNetworkPlugins, runs);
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

bool IsStorageAgent(RootInput& input, const Stall& from, const std::string& agent) {
  auto drivers = from.finding.facts.drivers;
  for (const auto& name : drivers.empty() ? from.footprint.claims : std::vector<std::string>{}) {
    const auto claim = input.view().Get<model::PersistentVolumeClaim>(from.ns, name);
    if (!claim || claim->volume != from.finding.subject) continue;
    if (const auto storage = input.view().Get<model::StorageClass>("", claim->Class().value_or("")))
      drivers.push_back(storage->provisioner);
  }
  return std::ranges::any_of(drivers, [&](const std::string& driver) {
    return Contains(agent, driver) || (Contains(agent, "csi") && HasNameOf(driver, agent));
  });
}

bool IsDeviceAgent(const Stall& from, const std::string& agent) {
  const auto& drivers = from.finding.facts.drivers;
  if (std::ranges::count(drivers, diagnosis::kNvidiaRuntime) > 0) {
    return Contains(agent, "nvidia") && (Contains(agent, "driver") || Contains(agent, "toolkit"));
  }
  const bool serves_devices = Contains(agent, "device-plugin") || Contains(agent, "dra-") ||
                              Contains(agent, "kubelet-plugin") || Contains(agent, "/kubelet/plugins");
  return serves_devices &&
         std::ranges::any_of(drivers, [&](const std::string& driver) { return HasNameOf(driver, agent); });
}

}  // namespace

bool MayBeHeldByAgent(const diagnosis::Finding& finding) { return finding.facts.plugin != Plugin::kNone; }

std::string RunningAgent(RootInput& input, std::initializer_list<std::string_view> names) {
  // A tenant that may not list them everywhere may still see those of the system.
  for (const char* ns : {"kube-system", ""}) {
    for (const auto& item : input.view().List<model::Workload>(ns, model::Kind::kDaemonSet).items) {
      const bool trusted = item.ns == "kube-system" || item.value->host_network;
      if (trusted && item.value->wanted > 0 && OneOf(item.name, names)) return std::string(item.name);
    }
  }
  return "";
}

void FollowAgents(RootInput& input, const Stall& from, Edges& edges) {
  const Plugin plugin = from.finding.facts.plugin;
  if (plugin == Plugin::kNone) return;
  const auto& by_node = input.Index<Stall>("", [&](auto& index) {
    std::set<std::tuple<std::string_view, std::string_view, std::string_view, Plugin>> sorts;
    for (const auto* agent : input.Agents()) {
      if (agent->footprint.node.empty()) continue;
      index.Add(state::KeyOf(agent->footprint.node), *agent);
      // For a Pod without a node, the agents on all nodes count, and one of each sort stands for them.
      if (sorts.emplace(agent->ns, agent->workload.name, agent->images, agent->finding.facts.plugin).second)
        index.Add(state::KeyOf(""), *agent);
    }
  });
  for (const auto* agent : by_node.Under(state::KeyOf(from.footprint.node))) {
    // One that is held by the same kind of error is another victim.
    if (!IsTrusted(*agent, from) || agent->finding.facts.plugin == plugin) continue;
    const auto description = DescriptionOf(*agent);
    const bool is_it = plugin == Plugin::kNetwork   ? IsNetworkAgent(from, description)
                       : plugin == Plugin::kStorage ? IsStorageAgent(input, from, description)
                                                    : IsDeviceAgent(from, description);
    if (!is_it) continue;
    (void)input.StallsIn(agent->ns);  // So that a command reads its Events.
    return edges.list.push_back({.to = agent});
  }
}

}  // namespace podstall::roots
