#include "history/retention.h"

#include <fmt/core.h>

#include "history/file.h"

namespace podstall::history {
namespace {

constexpr int64_t kRoomForOne = int64_t{64} << 10;  // With the pages that it may split.
// Deleting reads the whole table, so it makes room for many.
constexpr double kKeptShare = 0.9;

// About what a row takes. The workload's name is in an index too.
constexpr const char* kRowBytes =
    "(120 + 2 * length(CAST(namespace || workload_kind || workload AS BLOB)) + "
    "length(CAST(message || root_kind || root_namespace || root_name || root_message AS BLOB)))";

constexpr const char* kExitBytes =
    "(50 + 3 * length(CAST(namespace || workload_kind || workload || container AS BLOB)) / 2)";
constexpr int64_t kMostForExits = int64_t{8} << 20;
constexpr int64_t kPartForExits = 8;

int64_t Pragma(SQLite::Database& database, const char* name) {
  return database.execAndGet(fmt::format("PRAGMA {}", name)).getInt64();
}

int64_t UsedBytes(SQLite::Database& database) {
  return (Pragma(database, "page_count") - Pragma(database, "freelist_count")) *
         Pragma(database, "page_size");
}

// Returns the number of episodes.
int DeleteShare(SQLite::Database& database, double share, WallTime now) {
  // This is SortForEviction, in SQL. Each row is weighed with those of its namespace that are to be kept
  // longer. The heaviest go, and no more of them than must, even where every namespace has a single one.
  SQLite::Statement remove(database, fmt::format(R"(
      WITH sized AS MATERIALIZED (
        SELECT id, namespace, until, outcome = 'ongoing' AND last_seen >= ?1 AS ongoing, {} AS bytes FROM episodes),
      weighed AS (
        SELECT id, until, bytes,
          sum(bytes) OVER (PARTITION BY namespace ORDER BY ongoing DESC, until DESC, id DESC) AS weight
        FROM sized),
      queued AS (
        SELECT id, sum(bytes) OVER (ORDER BY weight DESC, until, id) - bytes AS gone FROM weighed)
      DELETE FROM episodes WHERE id IN (SELECT id FROM queued WHERE gone <= ?2 * (SELECT sum(bytes) FROM sized)))",
                                                 kRowBytes));
  SQLite::bind(remove, Millis(now - kStaleAfter), share);
  return remove.exec();
}

}  // namespace

Limits ReadLimits(SQLite::Database& database) {
  Limits limits;
  SQLite::Statement select(database, "SELECT max_age, max_bytes FROM limits");
  if (!select.executeStep()) return limits;
  if (!select.isColumnNull(0)) limits.max_age = Duration{select.getColumn(0).getInt64()};
  if (!select.isColumnNull(1)) limits.max_bytes = select.getColumn(1).getInt64();
  return limits;
}

void SetLimits(SQLite::Database& database, const Limits& limits) {
  const auto own = ReadLimits(database);
  const Limits next{limits.max_age ? limits.max_age : own.max_age,
                    limits.max_bytes ? limits.max_bytes : own.max_bytes};
  if (next == own) return;
  SQLite::Statement replace(database, "REPLACE INTO limits (rowid, max_age, max_bytes) VALUES (1, ?, ?)");
  if (next.max_age) replace.bind(1, int64_t{next.max_age->count()});
  if (next.max_bytes) replace.bind(2, *next.max_bytes);
  replace.exec();
}

int DeleteOlder(SQLite::Database& database, WallTime time) {
  database.exec(fmt::format("DELETE FROM exits WHERE at < {}", Millis(time)));
  // An ongoing episode is as old as its last confirmation, and must outlast the wait for the next.
  SQLite::Statement remove(database,
                           "DELETE FROM episodes WHERE until < ?1 AND (outcome != 'ongoing' OR until < ?2)");
  SQLite::bind(remove, Millis(time), Millis(time - kStaleAfter));
  return remove.exec();
}

int KeepWithin(SQLite::Database& database, int64_t max_bytes, WallTime now) {
  const int64_t most = max_bytes - kRoomForOne;
  int deleted = 0;
  for (int64_t used = UsedBytes(database); used > most; used = UsedBytes(database)) {
    const int more =
        DeleteShare(database, 1 - kKeptShare * static_cast<double>(most) / static_cast<double>(used), now);
    if (more == 0) break;
    deleted += more;
  }
  return deleted;
}

void KeepExitsWithin(SQLite::Database& database, std::optional<int64_t> max_bytes) {
  const int64_t most = max_bytes ? std::min(*max_bytes / kPartForExits, kMostForExits) : kMostForExits;
  if (database.execAndGet(fmt::format("SELECT total({}) FROM exits", kExitBytes)).getInt64() <= most) return;
  // As in DeleteShare. The oldest that stays of each namespace then tells that there were more.
  database.exec(fmt::format(R"(
      CREATE TEMP TABLE gone AS
        WITH weighed AS (
          SELECT id, namespace, at, {0} AS bytes, sum({0}) OVER (PARTITION BY namespace ORDER BY at DESC, id) AS weight
          FROM exits),
        queued AS (SELECT id, namespace, sum(bytes) OVER (ORDER BY weight, at DESC, id) AS kept FROM weighed)
        SELECT id, namespace FROM queued WHERE kept > {1};
      DELETE FROM exits WHERE id IN (SELECT id FROM gone);
      UPDATE exits SET cut = 1 WHERE id IN (SELECT id FROM (
        SELECT id, min(at) FROM exits WHERE namespace IN (SELECT namespace FROM gone) GROUP BY namespace));
      DROP TABLE gone)",
                            kExitBytes, kKeptShare * static_cast<double>(most)));
}

int64_t FileBytes(SQLite::Database& database) {
  return Pragma(database, "page_count") * Pragma(database, "page_size");
}

}  // namespace podstall::history
