#include <unistd.h>

#include "base/text.h"
#include "commands.h"
#include "connection_flags.h"
#include "model/owner_keys.h"
#include "recording.h"
#include "serve/socket.h"
#include "shared.h"
#include "stop_signal.h"
#include "ui/dump_source.h"
#include "ui/live_page.h"

namespace podstall::cmd {
namespace {

// The same port each time keeps bookmarks good, but a second page must start too.
std::string UsualAddress() {
  try {
    const auto socket = serve::Listen(config::Ui{}.listen);
    close(socket.fd);
    return socket.address;
  } catch (const Error&) {
    return "127.0.0.1:0";
  }
}

ui::ServerOptions ServerOptionsOf(const UiFlags& flags, ui::HistoryFile history) {
  return {flags.listen.empty() ? UsualAddress() : flags.listen, flags.allowed_hosts, flags.token_file,
          PODSTALL_VERSION, std::move(history)};
}

void ServeFiles(const ClusterFlags& cluster, const UiFlags& flags) {
  const auto& given = flags.explain;
  auto config = given.config.empty() ? config::Config{} : config::Load(given.config);
  config.policy.stall_after = given.stall_after;
  config.policy.reads_logs = config.policy.for_user = true;
  model::SetOwnerKeys(config.policy.owner_labels);
  custom::UseRows(config.policy.custom_resources);
  Input input(cluster, given.files, {});
  const auto inspector = input.Inspect(config.policy, given.at);
  ui::DumpSource source(inspector, {Join(given.files, ", "), config.init_requests.raise, given.values()});

  StopSignal stop;
  controller::StartLogging({.level = "warn"});
  const ui::Server server(source, ServerOptionsOf(flags, {flags.history}));
  Print(server.Url() + "\n");
  stop.Wait();
}

// As for `explain`, the configuration says how to judge, and the flags what.
void ServeCluster(const ClusterFlags& cluster, const UiFlags& flags) {
  if (flags.explain.at) throw Error("--at is for saved files; a cluster is shown as it is now");
  const StopSignal stop;
  controller::StartLogging({.level = "warn"});
  kube::Client client(cluster.connection);
  client.CheckCredentials(stop.token());
  controller::ConfigSource config(flags.explain.config, [&](config::Config& loaded) {
    loaded = {.policy = loaded.policy,
              .selector = cluster.selector,
              .reads_logs = true,
              .log_patterns = loaded.log_patterns,
              .log = {.level = "warn"},
              .history = loaded.history,
              .init_requests = loaded.init_requests};
    loaded.history.file = flags.history;
    loaded.ui.enabled = true;
    auto& rows = loaded.policy.custom_resources;
    for (const auto* row : custom::Rows()) {
      if (std::ranges::count(rows, row->kind, &custom::Row::kind) == 0) rows.push_back(*row);
    }
    loaded.policy.stall_after = flags.explain.stall_after;
    loaded.policy.for_user = true;
    if (!cluster.all_namespaces)
      loaded.watch_namespaces = {cluster.ns.empty() ? client.default_namespace() : cluster.ns};
  });
  const auto settings = config.current();
  const Recording recording(settings);
  controller::Controller controller(client, std::move(config),
                                    {.dry_run = true, .count_past_exits = true, .keeps_log_text = true});
  ui::LivePage page(controller, client, settings,
                    {.kubectl = KubectlCommand(cluster.connection), .values = flags.explain.values()},
                    ServerOptionsOf(flags, recording.ForPage()));
  Print(page.Url() + "\n");
  controller.Run(stop.token(), {recording.subscriber(), page.subscriber()});
}

}  // namespace

int Ui(const ClusterFlags& cluster, const UiFlags& flags) {
  if (flags.explain.files.empty()) {
    ServeCluster(cluster, flags);
  } else {
    ServeFiles(cluster, flags);
  }
  return 0;
}

}  // namespace podstall::cmd
