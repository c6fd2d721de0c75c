#include "ui/views.h"

#include "base/error.h"
#include "history/format.h"
#include "history/reader.h"

namespace podstall::ui {
namespace {

constexpr Duration kUsualSpan = 24h;
constexpr size_t kUsualEpisodes = 500;
constexpr size_t kMostRecurring = 20;

std::string ProblemOf(const HistoryFile& file) { return file.problem ? file.problem() : ""; }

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
  auto problem = ProblemOf(file);
  std::vector<history::Episode> episodes;
  auto recurring = Json::array();
  try {
    if (!file.path.empty()) {
      episodes = history::ReadEpisodes(file.path, filter, now, limit + 1);
      recurring = ArrayOf(history::ReadRecurring(file.path, filter, now, kMostRecurring), [](const auto& it) {
        return About({it.ns, it.kind, it.name}, {{"cause", it.cause},
                                                 {"count", it.count},
                                                 {"seconds", it.length / 1s},
                                                 {"last", JsonOf(it.last)}});
      });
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
          {"recurring", std::move(recurring)}};
}

}  // namespace podstall::ui
