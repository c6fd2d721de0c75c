#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "commands.h"
#include "history/format.h"
#include "history/reader.h"
#include "report/json.h"
#include "shared.h"

namespace podstall::cmd {

int History(const ClusterFlags& cluster, const HistoryFlags& flags) {
  if (!cluster.selector.empty())
    throw Error("a history holds no labels, so -l cannot choose from it; use -n");
  if (flags.file.empty())
    throw Error("--history is empty; name the file that podstall run or podstall ui records in");
  const WallTime now = Now();
  history::Filter filter{.ns = cluster.all_namespaces ? "" : cluster.ns};
  if (flags.since) filter.from = now - *flags.since;

  if (flags.output == "json") {
    report::ItemLines lines;
    history::ForEachEpisode(flags.file, filter, now, [&](const history::Episode& episode) {
      lines.Add(history::JsonOf(episode));
      Print(lines.Take());
    });
    Print(std::move(lines).Finish());
    return 0;
  }
  const history::Columns columns{.ns = filter.ns.empty(), .message = flags.output == "wide"};
  std::optional<report::Table> table;
  history::ForEachEpisode(flags.file, filter, now, [&](const history::Episode& episode) {
    if (!table) table = EpisodesTable(columns);
    table->AddStyled(RowOf(episode, columns, now));
  });
  if (table) {
    table->Write(Print, report::Terminal::Detect());
  } else {
    Print(fmt::format("No stall is recorded{}{}.\n",
                      filter.ns.empty() ? "" : " in namespace " + Printable(filter.ns),
                      flags.since ? " for the last " + FormatDuration(*flags.since) : ""));
  }
  return 0;
}

}  // namespace podstall::cmd
