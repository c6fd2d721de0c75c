#include "ui/history_view.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "history/format.h"
#include "history/reader.h"

namespace podstall::ui {
namespace {

constexpr Duration kUsualSpan = 24h;
constexpr size_t kUsualEpisodes = 500;
constexpr size_t kMostRecurring = 20;

void AddPast(Json& json, const std::string& path, const history::Filter& filter, size_t limit, WallTime now) {
  auto episodes = history::ReadEpisodes(path, filter, now, limit + 1);
  json["more"] = episodes.size() > limit;
  if (episodes.size() > limit) episodes.pop_back();
  for (const auto& episode : episodes) json["items"].push_back(history::EpisodeJson(episode));
  for (const auto& each : history::ReadRecurring(path, filter, now, kMostRecurring)) {
    json["recurring"].push_back(About({each.ns, each.kind, each.name}, {{"cause", Printable(each.cause)},
                                                                        {"count", each.count},
                                                                        {"seconds", each.length / 1s},
                                                                        {"last", FormatTime(each.last)}}));
  }
}

}  // namespace

Json HistoryStatus(const HistoryFile& file) {
  return {{"enabled", !file.path.empty()}, {"problem", file.problem ? file.problem() : ""}};
}

Json HistoryView(const HistoryFile& file, const Query& query) {
  const WallTime now = Now();
  const WallTime from = now - query.since.value_or(kUsualSpan);
  Json json{{"at", FormatTime(now)}, {"from", FormatTime(from)}};
  json.update(HistoryStatus(file));
  json.update({{"items", Json::array()}, {"more", false}, {"recurring", Json::array()}});
  if (file.path.empty()) return json;
  try {
    AddPast(json, file.path, {query.id.ns, query.id.kind, query.id.name, query.words, from},
            query.limit.value_or(kUsualEpisodes), now);
  } catch (const Error& error) {
    if (json["problem"].get<std::string>().empty()) json["problem"] = Printable(error.what());
  }
  return json;
}

}  // namespace podstall::ui
