#include "history/reader.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "history/file.h"

namespace podstall::history {
namespace {

constexpr size_t kEpisodesAtOnce = 1000;

constexpr const char* kSearchedText =
    "lower(namespace || '/' || workload_kind || '/' || workload || ' ' || stage || ' ' || cause || ' ' || "
    "outcome || ' ' || message || ' ' || root_namespace || '/' || root_kind || '/' || root_name || ' ' || "
    "root_cause || ' ' || subcause || ' ' || root_subcause)";

// Calls `take` for each row of `head` FROM episodes WHERE the filter holds, followed by `tail`. With `ids`,
// it looks only at those rows.
void Select(const std::string& path, std::string_view head, const Filter& filter, std::string_view tail,
            WallTime now, const std::function<void(const SQLite::Statement&)>& take,
            std::span<const int64_t> ids = {}) {
  std::string conditions = "until >= ? AND (until >= ? OR outcome = 'ongoing')";
  std::vector<std::string> values;
  const auto add = [&](const std::string& condition, const std::string& value) {
    if (value.empty()) return;
    conditions += " AND " + condition;
    values.push_back(value);
  };
  add("namespace = ?", filter.ns);
  add("workload_kind = ?", filter.kind);
  add("workload = ?", filter.name);
  for (const auto& word : filter.words) add(fmt::format("instr({}, ?) > 0", kSearchedText), word);
  if (!ids.empty()) conditions += fmt::format(" AND id IN ({})", absl::StrJoin(ids, ","));

  // To save a sort, SQLite would rather read every row.
  const auto* index = !ids.empty()        ? "NOT INDEXED"
                      : filter.ns.empty() ? "INDEXED BY episodes_by_end"
                                          : "INDEXED BY episodes_by_workload";
  File(path, File::Access::kRead).Transact([&](SQLite::Database& database) {
    SQLite::Statement select(database, fmt::format("SELECT {} FROM episodes {}{} WHERE {} {}", head, index,
                                                   MissingColumns(database), conditions, tail));
    const WallTime from = filter.from.value_or(WallTime{});
    int place = 0;
    select.bind(++place, Millis(std::min(from, now - kStaleAfter)));
    select.bind(++place, Millis(from));
    for (const auto& value : values) select.bind(++place, value);
    while (select.executeStep()) take(select);
  });
}

std::string OrderBy(Order order, WallTime now) {
  // Both as a reader sees them: see EpisodeAt.
  const auto lasts = fmt::format("outcome = 'ongoing' AND until >= {}", Millis(now - kStaleAfter));
  const std::array<std::string, 4> keys{
      "since", fmt::format("iif({}, {}, until) - since", lasts, Millis(now)), "workload",
      fmt::format("iif(outcome = 'ongoing' AND NOT ({}), 'unknown', outcome)", lasts)};
  return fmt::format("ORDER BY {} {}, since DESC, namespace, workload_kind, workload, id DESC",
                     keys.at(static_cast<size_t>(order.by)), order.descending ? "DESC" : "ASC");
}

Episode EpisodeAt(const SQLite::Statement& row, WallTime now) {
  auto episode = EpisodeOf(row);
  if (episode.outcome == Outcome::kOngoing && episode.until < now - kStaleAfter)
    episode.outcome = Outcome::kUnknown;
  return episode;
}

}  // namespace

std::vector<Episode> ReadEpisodes(const std::string& path, const Filter& filter, WallTime now,
                                  std::optional<size_t> most, Order order) {
  std::vector<Episode> episodes;
  Select(path, kEpisodeColumns, filter,
         fmt::format("{} LIMIT {}", OrderBy(order, now), most ? std::to_string(*most) : "-1"), now,
         [&](const SQLite::Statement& row) { episodes.push_back(EpisodeAt(row, now)); });
  return episodes;
}

void ForEachEpisode(const std::string& path, const Filter& filter, WallTime now,
                    const std::function<void(const Episode&)>& take) {
  const auto order = OrderBy({}, now);
  std::vector<int64_t> ids;
  Select(path, "id", filter, order, now,
         [&](const SQLite::Statement& row) { ids.push_back(row.getColumn(0).getInt64()); });
  for (size_t first = 0; first < ids.size(); first += kEpisodesAtOnce) {
    std::vector<Episode> episodes;
    Select(
        path, kEpisodeColumns, filter, order, now,
        [&](const SQLite::Statement& row) { episodes.push_back(EpisodeAt(row, now)); },
        std::span(ids).subspan(first, std::min(kEpisodesAtOnce, ids.size() - first)));
    for (const auto& episode : episodes) take(episode);
  }
}

Recurrences ReadRecurring(const std::string& path, const Filter& filter, WallTime now, size_t most) {
  Recurrences found;
  Select(path,
         "namespace, workload_kind, workload, group_concat(DISTINCT cause), count(*), total(until - since), "
         "max(since), count(*) OVER ()",
         filter, fmt::format("GROUP BY 1, 2, 3 HAVING count(*) > 1 ORDER BY 5 DESC, 7 DESC LIMIT {}", most),
         now, [&](const SQLite::Statement& row) {
           int column = 0;
           const auto next = [&] { return row.getColumn(column++); };
           found.workloads.push_back({next().getString(), next().getString(), next().getString(),
                                      absl::StrSplit(next().getString(), ','), next().getInt(),
                                      Duration{next().getInt64()}, TimeOf(next())});
           std::ranges::sort(found.workloads.back().causes);
           found.matched = next().getUInt();
         });
  return found;
}

void ReadExits(const std::string& path, ExitTally& tally) {
  File(path, File::Access::kRead).Transact([&](SQLite::Database& database) {
    if (!database.tableExists("exits")) return;
    SQLite::Statement select(database,
                             "SELECT namespace, workload_kind, workload, container, code, at, cut FROM exits "
                             "WHERE at >= ?1 AND ?2 IN ('', namespace) AND (cut OR ?3 IN ('', workload))");
    SQLite::bind(select, Millis(tally.from), tally.ns, tally.name);
    while (select.executeStep()) {
      int column = 0;
      const auto next = [&] { return select.getColumn(column++); };
      tally.Add({next().getString(), next().getString(), next().getString(), next().getString(),
                 next().getInt(), TimeOf(next()), next().getInt() != 0});
    }
  });
}

}  // namespace podstall::history
