#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "commands.h"
#include "config/config.h"
#include "connection_flags.h"
#include "files/files.h"
#include "inspector/list_feed.h"
#include "model/workload_kinds.h"
#include "report/formats.h"
#include "shared.h"

namespace podstall::cmd {
namespace {

using model::Kind;

void Tell(const std::vector<std::string>& notes) {
  for (const auto& note : notes) fmt::print(stderr, "podstall: {}\n", Printable(note));
}

sizing::Survey SurveyFiles(const ClusterFlags& cluster, const OverheadFlags& flags, bool raise) {
  // A patch must name a namespace only if its manifest does, so none is filled in here.
  const auto saved = files::ReadFiles(flags.files, "");
  Tell(saved.notes);
  // A total or a patch that leaves out a workload or a LimitRange would mislead.
  if (saved.loss == files::Saved::Loss::kObjects) throw Error("part of the input could not be read");
  return sizing::TakeSurvey(saved.snapshot, {.ns = cluster.all_namespaces ? "" : cluster.ns,
                                             .selector = model::Selector(cluster.selector),
                                             .default_ns = cluster.ns.empty() ? "default" : cluster.ns,
                                             .raise = raise});
}

sizing::Survey SurveyCluster(const ClusterFlags& cluster, bool with_templates, bool raise) {
  kube::Client client(cluster.connection);
  std::string ns;
  if (!cluster.all_namespaces) ns = cluster.ns.empty() ? client.default_namespace() : cluster.ns;

  inspector::LiveCluster live(client);
  inspector::ListFeed feed(live, {ns});
  feed.List({Kind::kPod, ns, cluster.selector, "status.phase!=Succeeded,status.phase!=Failed"},
            inspector::ListFeed::IfForbidden::kThrow);
  feed.List({Kind::kLimitRange, ns});
  for (const auto& row : model::WorkloadKinds()) {
    if (IsChildKind(row.kind)) feed.List({row.kind, ns});  // These tell a Pod's top owner.
  }
  for (const auto& row : model::WorkloadKinds()) {
    if (with_templates && !IsChildKind(row.kind)) feed.List({row.kind, ns});
  }
  Tell(feed.Notes(/*has_items=*/true));
  if (!ns.empty() && feed.snapshot().pods.empty()) feed.RequireNamespace();
  return sizing::TakeSurvey(feed.snapshot(), {.live = true, .raise = raise});
}

}  // namespace

int Overhead(const ClusterFlags& cluster, const OverheadFlags& flags) {
  const bool patches = OneOf(flags.output, {"patch", "commands"});
  const bool raise = flags.config.empty() || config::Load(flags.config).init_requests.raise;
  auto survey =
      flags.files.empty() ? SurveyCluster(cluster, patches, raise) : SurveyFiles(cluster, flags, raise);
  if (patches && survey.edits.empty()) Tell({"There is nothing to change."});

  if (flags.output == "json") {
    Print(report::OverheadJson(survey.groups));
  } else if (flags.output == "patch") {
    Print(report::OverheadPatches(survey.edits));
  } else if (flags.output == "commands") {
    for (auto& edit : survey.edits) {
      if (edit.ns.empty()) edit.ns = cluster.ns;
    }
    if (!cluster.connection.token.empty()) Tell({"The commands take your token from the variable TOKEN."});
    Print(report::OverheadCommands(survey.edits, KubectlCommand(cluster.connection)));
  } else {
    Print(report::OverheadTable(survey.groups, report::Terminal::Detect(), flags.output == "wide"));
  }
  return 0;
}

}  // namespace podstall::cmd
