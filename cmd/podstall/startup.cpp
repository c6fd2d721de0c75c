#include "report/startup.h"

#include "commands.h"
#include "report/formats.h"
#include "shared.h"
#include "snapshot/files.h"

namespace podstall::cmd {

int Startup(const ClusterFlags& cluster, const StartupFlags& given) {
  auto flags = given;
  SeparateTarget(flags.files, flags.target);
  snapshot::Scope scope{.ns = cluster.all_namespaces ? "" : cluster.ns,
                        .selector = cluster.selector,
                        .target = snapshot::ParseTarget(flags.target)};
  snapshot::Seen seen;
  if (flags.files.empty()) {
    kube::Client client(cluster.connection);
    client.CheckCredentials();
    if (scope.ns.empty() && !cluster.all_namespaces) scope.ns = client.default_namespace();
    seen = snapshot::FetchStartups(client, scope);
  } else {
    auto saved = snapshot::ReadFiles(flags.files, scope.ns.empty() ? "default" : scope.ns);
    seen = {std::move(saved.snapshot), std::move(saved.notes)};
  }

  const auto items = report::Startups(seen.snapshot, scope);
  if (flags.output == "json") {
    Print(report::StartupJson(items, seen.notes));
  } else {
    const auto terminal = report::Terminal::Detect();
    Print(report::StartupText(items, scope, terminal) + report::Notes(seen.notes, terminal));
  }
  return 0;
}

}  // namespace podstall::cmd
