#include "ui/views.h"

#include "base/error.h"
#include "history/format.h"
#include "history/reader.h"

namespace podstall::ui {
namespace {

constexpr Duration kUsualSpan = 24h;
constexpr size_t kUsualEpisodes = 500;
constexpr size_t kMostRecurring = 200;
constexpr size_t kMostExitRows = 8;

std::string ProblemOf(const HistoryFile& file) { return file.problem ? file.problem() : ""; }

history::Order OrderOf(const Query& query) {
  const std::vector<std::string_view> columns{"since", "length", "workload", "outcome"};  // As in Order::By.
  const auto [column, descending] = query.OrderAmong(columns);
  if (column.empty()) return {};
  return {static_cast<history::Order::By>(std::ranges::find(columns, column) - columns.begin()), descending};
}

Json RecurringJson(const history::Recurring& it) {
  return About(
      {it.ns, it.kind, it.name},
      {{"causes", it.causes}, {"count", it.count}, {"seconds", it.length / 1s}, {"last", JsonOf(it.last)}});
}

Json TallyJson(const history::ExitTally& tally) {
  const auto row_json = [](const history::ExitTally::Row& row) {
    return Json{
        {"container", row.container}, {"code", row.code}, {"count", row.count}, {"counts", row.counts}};
  };
  return {{"from", JsonOf(tally.from)},
          {"stepSeconds", tally.step / 1s},
          {"completeFrom", JsonOf(tally.complete_from)},
          {"rows", ArrayOf(tally.Rows(kMostExitRows), row_json)},
          {"matched", tally.size()}};
}

}  // namespace

Json FacetsJson(const Facets& facets) {
  return ArrayOf(facets, [](const auto& it) { return Json{{"value", it.first}, {"count", it.second}}; });
}

Json About(const WorkloadId& id, const Json& rest) { return report::About(id.ns, {id.kind, id.name}, rest); }

Json StatusView(Source& source, const ServerOptions& options) {
  const auto status = source.Describe();
  const auto right_json = [](const Status::Missing& right) {
    return Json{{"resource", right.resource}, {"namespace", right.ns}, {"message", right.message}};
  };
  return {{"version", options.version},
          {"source", status.source},
          {"name", status.name},
          {"namespaces", status.namespaces},
          {"selector", status.selector},
          {"at", JsonOf(status.at)},
          {"state", status.state},
          {"since", JsonOf(status.since)},
          {"problem", status.problem},
          {"missing", ArrayOf(status.missing, right_json)},
          {"notes", status.notes},
          {"history", {{"enabled", !options.history.path.empty()}, {"problem", ProblemOf(options.history)}}}};
}

Json HistoryView(const HistoryFile& file, const Query& query) {
  const WallTime now = Now();
  const WallTime from = now - query.since.value_or(kUsualSpan);
  const history::Filter filter{query.id.ns, query.id.kind, query.id.name, query.words, from};
  const size_t limit = query.limit.value_or(kUsualEpisodes);
  const auto order = OrderOf(query);
  auto problem = ProblemOf(file);
  std::vector<history::Episode> episodes;
  history::Recurrences recurring;
  history::ExitTally exits(query.id.ns, query.id.kind, query.id.name, from, now);
  try {
    if (!file.path.empty()) {
      episodes = history::ReadEpisodes(file.path, filter, now, limit + 1, order);
      recurring = history::ReadRecurring(file.path, filter, now, kMostRecurring);
      history::ReadExits(file.path, exits);
    } else if (file.exits != nullptr) {
      file.exits->AddTo(exits);
    }
  } catch (const Error& error) {
    if (problem.empty()) problem = error.what();
  }
  const bool more = episodes.size() > limit;
  if (more) episodes.pop_back();
  return {{"at", JsonOf(now)},
          {"from", JsonOf(from)},
          {"enabled", !file.path.empty()},
          {"problem", problem},
          {"items", ArrayOf(episodes)},
          {"more", more},
          {"recurring", ArrayOf(recurring.workloads, RecurringJson)},
          {"recurringMatched", recurring.matched},
          {"exits", TallyJson(exits)}};
}

}  // namespace podstall::ui
