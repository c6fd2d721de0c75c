#include "report/startup.h"

#include "commands.h"
#include "inspector/list_feed.h"
#include "report/formats.h"
#include "shared.h"

namespace podstall::cmd {

int Startup(const ClusterFlags& cluster, const StartupFlags& flags) {
  Input input(cluster, flags.files, flags.target);
  const auto& scope = input.scope();
  std::vector<inspector::StartupItem> items;
  std::vector<std::string> notes;
  if (input.cluster() != nullptr) {
    inspector::ListFeed feed(*input.cluster(), scope);
    feed.ListForStartups();
    items = Startups(feed.snapshot(), scope);
    notes = feed.Notes(!items.empty());
  } else {
    const auto saved = input.ReadFiles();
    items = Startups(saved.snapshot, scope);
    notes = saved.notes;
  }

  if (flags.output == "json") {
    Print(report::StartupJson(items, notes));
  } else {
    const auto terminal = report::Terminal::Detect();
    Print(report::StartupText(items, scope, terminal) + report::Notes(notes, terminal));
  }
  return 0;
}

}  // namespace podstall::cmd
