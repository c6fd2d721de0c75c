#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/error.h"
#include "commands.h"
#include "controller/controller.h"
#include "recording.h"
#include "stop_signal.h"
#include "ui/live_page.h"
#include "webhook/right_sizer.h"

namespace podstall::cmd {
namespace {

// A Pod's name is unique and steady. Outside a Pod, several replicas may share a host.
std::string Identity() {
  if (const char* pod = std::getenv("POD_NAME"); pod != nullptr && *pod != 0) return pod;
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}_{}", host.data(), getpid());
}

void ApplyFlags(const ClusterFlags& cluster, const RunFlags& flags, config::Config& config) {
  config.policy.stall_after = flags.stall_after;
  if (!cluster.ns.empty()) config.watch_namespaces = {cluster.ns};
  if (cluster.all_namespaces) config.watch_namespaces.clear();
  if (!cluster.selector.empty()) config.selector = cluster.selector;
  if (!flags.log_format.empty()) config.log.format = flags.log_format;
  if (!flags.log_level.empty()) config.log.level = flags.log_level;
  if (!flags.history.empty()) config.history.file = flags.history;
}

// Null unless the flags ask for the webhook.
std::shared_ptr<webhook::RightSizer> StartWebhook(kube::Client& client, controller::Writer& writer,
                                                  const RunFlags& flags) {
  if (flags.webhook_listen.empty()) return nullptr;
  if (flags.webhook_cert_file.empty() || flags.webhook_key_file.empty() || flags.healing_configmap.empty()) {
    throw Error("--webhook-cert-file, --webhook-key-file and --healing-configmap cannot be empty");
  }
  const auto& ns = flags.healing_namespace.empty() ? client.default_namespace() : flags.healing_namespace;
  return webhook::RightSizer::Start(client, writer,
                                    {.listen = flags.webhook_listen,
                                     .cert_file = flags.webhook_cert_file,
                                     .key_file = flags.webhook_key_file,
                                     .record = {ns, flags.healing_configmap},
                                     .dry_run = flags.dry_run});
}

}  // namespace

int Run(const ClusterFlags& cluster, const RunFlags& flags) {
  if (flags.check_config && flags.config.empty())
    throw Error("--check-config needs a file; add --config FILE");
  controller::ConfigSource config(flags.config,
                                  [&](config::Config& loaded) { ApplyFlags(cluster, flags, loaded); });
  if (flags.check_config) {
    fmt::print("The configuration is valid.\n");
    return 0;
  }

  const StopSignal stop;
  controller::StartLogging(config.current().log);
  kube::Client client(cluster.connection);
  client.CheckCredentials(stop.token());

  const auto settings = config.current();
  const Recording recording(settings);
  controller::Controller controller(
      client, std::move(config),
      {.listen = flags.listen,
       .version = PODSTALL_VERSION,
       .identity = Identity(),
       .dry_run = flags.dry_run,
       .leader_elect = flags.leader_elect,
       .lease_namespace = flags.lease_namespace.empty() ? client.default_namespace() : flags.lease_namespace,
       .lease_name = flags.lease_name});
  const auto sizer = StartWebhook(client, controller.writer(), flags);
  const auto healing = sizer ? sizer->StartHealing([&] { return controller.IsLeader(); }) : std::jthread();
  std::optional<ui::LivePage> page;
  if (const auto& wanted = settings.ui; wanted.enabled) {
    page.emplace(controller, client, settings, ui::LiveSource::Options{.in_cluster = true},
                 ui::ServerOptions{wanted.listen, wanted.allowed_hosts, wanted.token_file, PODSTALL_VERSION,
                                   recording.ForPage(), wanted.auth == "none"});
    // At any log level, since nothing else tells a random token.
    spdlog::log(std::max(spdlog::level::info, spdlog::get_level()), "serving the page on {}", page->Url());
  }
  controller.Run(stop.token(), {sizer.get(), recording.subscriber(), page ? page->subscriber() : nullptr});
  return 0;
}

}  // namespace podstall::cmd
