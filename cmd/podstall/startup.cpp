#include "report/startup.h"

#include "commands.h"
#include "inspector/list_feed.h"
#include "report/formats.h"
#include "shared.h"

namespace podstall::cmd {

StartupTimes ReadStartups(Input& input) {
  const auto& scope = input.scope();
  if (input.cluster() == nullptr) {
    const auto saved = input.ReadFiles();
    return {Startups(saved.snapshot, scope), saved.notes};
  }
  inspector::ListFeed feed(*input.cluster(), scope);
  feed.ListForStartups();
  auto items = Startups(feed.snapshot(), scope);
  auto notes = feed.Notes(!items.empty());
  return {std::move(items), std::move(notes)};
}

int Startup(const ClusterFlags& cluster, const StartupFlags& flags) {
  Input input(cluster, flags.files, flags.target);
  const auto [items, notes] = ReadStartups(input);
  if (flags.output == "json") {
    Print(report::StartupJson(items, notes));
  } else {
    const auto terminal = report::Terminal::Detect();
    Print(report::StartupText(items, input.scope(), terminal) + report::Notes(notes, terminal));
  }
  return 0;
}

}  // namespace podstall::cmd
