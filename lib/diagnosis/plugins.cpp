#include "diagnosis/plugins.h"

#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include "base/text.h"
#include "diagnosis/patterns.h"

namespace podstall::diagnosis {
namespace {

std::vector<std::string> NetworkPluginsIn(std::string error, const model::Pod* pod) {
  static const LazyRE2 kType{R"re(type="([a-z0-9-]+?)(?:-cni|-shim|-net)?")re"};
  // The error may name the Pod, which may be called anything.
  if (pod != nullptr)
    absl::StrReplaceAll({{pod->meta.ns + "/", ""}, {pod->meta.name, ""}, {pod->spec.node, ""}}, &error);
  std::vector<std::string> names;
  for (const auto& plugin : kNetworkPlugins) {
    if (Contains(error, plugin.name)) names.emplace_back(plugin.name);
  }
  if (!names.empty()) return names;  // It may be wrapped in another, such as Multus, which is not at fault.
  names = Captures(error, *kType);
  std::erase_if(names, [](const std::string& name) {
    return OneOf(name, {"bridge", "ptp", "host-local", "portmap", "loopback"});
  });
  return names;
}

Plugin PluginOf(const Finding& finding, std::string_view error) {
  if (finding.holder == Holder::kNetwork) return Plugin::kNetwork;
  switch (finding.cause) {
    case Cause::kNodeNotReady:
      return Contains(error, "network plugin") || Contains(error, "Network plugin") || Contains(error, "cni ")
                 ? Plugin::kNetwork
                 : Plugin::kNone;
    case Cause::kVolumeMountFailed:
    case Cause::kVolumeAttachFailed:
      return Plugin::kStorage;
    case Cause::kDevicePrepareFailed:
    case Cause::kRejectedByKubelet:
      return Plugin::kDevice;
    case Cause::kInsufficientResources:
      return Contains(Join(finding.facts.short_of, " "), "/") ? Plugin::kDevice : Plugin::kNone;
    default:
      return finding.holder == Holder::kRuntime && Contains(error, kNvidiaRuntime) ? Plugin::kDevice
                                                                                   : Plugin::kNone;
  }
}

}  // namespace

void NotePlugin(Finding& finding, const model::Pod* pod) {
  static const LazyRE2 kDriver{R"re((?:driver name |driver |/plugins/)"?([a-z0-9-]+(?:\.[a-z0-9-]+)+))re"};
  static const LazyRE2 kDevice{
      R"re((?:driver |Insufficient |unhealthy devices |unregistered device |resource )"?([a-z0-9-]+(?:\.[a-z0-9-]+)+))re"};
  std::string error;
  for (const auto& phrase : finding.phrases) {
    for (const auto& value : phrase.values) {
      if (value.quoted) error.append(value.text).append(" ");
    }
  }
  auto& facts = finding.facts;
  facts.plugin = PluginOf(finding, error);
  if (facts.plugin == Plugin::kNetwork) {
    facts.drivers = NetworkPluginsIn(std::move(error), pod);
  } else if (facts.plugin == Plugin::kStorage) {
    facts.drivers = Captures(error, *kDriver);
  } else if (finding.holder == Holder::kRuntime && Contains(error, kNvidiaRuntime)) {
    facts.drivers = {std::string(kNvidiaRuntime)};
  } else if (facts.plugin == Plugin::kDevice) {
    facts.drivers = Captures(error, *kDevice);
  }
}

}  // namespace podstall::diagnosis
