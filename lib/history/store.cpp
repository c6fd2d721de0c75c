#include "history/store.h"

#include <fmt/core.h>

#include <algorithm>

#include "history/file.h"

namespace podstall::history {
namespace {

// A new process may date a stall later than the last one did, because the Events of its start have expired
// or a container's status shows only its last exit.
constexpr Duration kLongestRedating = 15min;

struct Row {
  std::optional<int64_t> id;
  Episode episode;
  WallTime first_seen, last_seen;
};

bool IsSame(const Row& row, const Sighting& sighting) {
  const auto& [old, fresh] = std::tie(row.episode, sighting.episode);
  if (sighting.first_seen <= row.last_seen && row.first_seen <= sighting.last_seen) return true;
  if (fresh.until < old.since) return false;
  // A Pod may begin to wait before the last episode ends, and stall only afterwards.
  if (IsKnown(old.outcome))
    return fresh.since == old.since || (fresh.outcome == Outcome::kFailed && fresh.since <= old.until);
  return fresh.since <= old.until ||
         (fresh.since <= old.until + kLongestRedating && sighting.oldest_created <= old.until &&
          fresh.diagnosis.stage == old.diagnosis.stage);
}

// Whether the sighting knows better than the row how the episode stands. Another process may lag, or be
// out of contact.
bool Supersedes(const Sighting& sighting, const Row& row) {
  const auto& [old, fresh] = std::tie(row.episode, sighting.episode);
  if (!IsKnown(old.outcome)) {
    // The other one may have seen it last for a moment longer.
    return sighting.last_seen + (IsKnown(fresh.outcome) ? kConfirmEvery : 0s) >= row.last_seen;
  }
  if (!IsKnown(fresh.outcome)) return sighting.ongoing_from >= row.last_seen;
  // A Job that gives up deletes its Pods.
  return fresh.until > old.until || (fresh.outcome == Outcome::kFailed && old.outcome == Outcome::kDeleted);
}

Row Merged(Row row, const Sighting& sighting) {
  auto& old = row.episode;
  const auto& fresh = sighting.episode;
  if (Supersedes(sighting, row)) {
    if (!old.diagnosis.Outlasts(fresh.diagnosis)) old.diagnosis = fresh.diagnosis;
    // The root may be one that only an earlier process has seen.
    const bool inherited = old.diagnosis.root && !fresh.diagnosis.root;
    old.past = !IsKnown(fresh.outcome) && (inherited ? old.past || sighting.rootless : fresh.past);
    old.until = fresh.until;
    old.outcome = fresh.outcome;
    row.last_seen = std::max(row.last_seen, sighting.last_seen);
  }
  old.pods = std::max(old.pods, fresh.pods);
  old.since = std::min(old.since, fresh.since);
  row.first_seen = std::min(row.first_seen, sighting.first_seen);
  return row;
}

// The statements of one transaction.
class Rows {
 public:
  explicit Rows(SQLite::Database& database)
      : select_(database, fmt::format("SELECT {}, id, first_seen, last_seen FROM episodes "
                                      "WHERE namespace = ? AND workload_kind = ? AND workload = ? "
                                      "AND last_seen >= ? ORDER BY last_seen DESC",
                                      kEpisodeColumns)),
        replace_(database,
                 fmt::format("REPLACE INTO episodes ({}, first_seen, last_seen, id) "
                             "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                             kEpisodeColumns)),
        remove_(database, "DELETE FROM episodes WHERE id = ?") {}

  void Record(const Sighting& sighting) {
    const auto known = Find(sighting);
    if (!known) {
      if (!sighting.refuted) Put({std::nullopt, sighting.episode, sighting.first_seen, sighting.last_seen});
    } else if (!sighting.refuted) {
      Put(Merged(*known, sighting));
    } else if (!IsKnown(known->episode.outcome)) {
      // What began earlier is more than has been refuted.
      if (known->episode.since < sighting.episode.since) return Put(Merged(*known, sighting));
      remove_.reset();
      remove_.bind(1, *known->id);
      remove_.exec();
    }
  }

 private:
  // Of the rows that may be the same episode, the latest; for one that has ended, one with its start.
  std::optional<Row> Find(const Sighting& sighting) {
    const auto& episode = sighting.episode;
    select_.reset();
    SQLite::bind(select_, episode.ns, episode.kind, episode.name,
                 Millis(std::min(episode.since, sighting.first_seen) - kLongestRedating));
    std::optional<Row> found;
    while (select_.executeStep()) {
      Row row{select_.getColumn("id").getInt64(), EpisodeOf(select_), TimeOf(select_.getColumn("first_seen")),
              TimeOf(select_.getColumn("last_seen"))};
      const bool better =
          !found || (episode.outcome != Outcome::kOngoing && row.episode.since == episode.since);
      if (better && IsSame(row, sighting)) found = std::move(row);
    }
    return found;
  }

  void Put(const Row& row) {
    const auto& episode = row.episode;
    const auto& diagnosis = episode.diagnosis;
    const auto root = diagnosis.root.value_or(roots::Link{});
    replace_.reset();
    replace_.clearBindings();
    SQLite::bind(replace_, episode.ns, episode.kind, episode.name, episode.pods, diagnosis.stage,
                 diagnosis.holder, diagnosis.cause, diagnosis.message, root.kind, root.ns, root.name,
                 root.cause, root.message, Millis(episode.since), Millis(episode.until),
                 Name(episode.outcome), diagnosis.subcause, root.subcause, episode.past ? 1 : 0,
                 Millis(row.first_seen), Millis(row.last_seen));
    if (row.id) replace_.bind(replace_.getBindParameterCount(), *row.id);
    replace_.exec();
  }

  SQLite::Statement select_, replace_, remove_;
};

void AddExits(SQLite::Database& database, std::span<const Exit> exits) {
  SQLite::Statement insert(database,
                           "INSERT INTO exits VALUES (?, ?, ?, ?, ?, ?, ?, ?) "
                           "ON CONFLICT DO UPDATE SET cut = 1 WHERE excluded.cut");
  for (const auto& exit : exits) {
    insert.reset();
    SQLite::bind(insert, exit.id, exit.ns, exit.kind, exit.name, exit.container, exit.code, Millis(exit.at),
                 exit.cut ? 1 : 0);
    insert.exec();
  }
}

}  // namespace

Store::Store(const config::History& settings)
    : file_(std::make_unique<File>(settings.file, File::Access::kWrite)) {
  file_->Check();
  file_->Transact([&](SQLite::Database& database) {
    SetLimits(database, {settings.max_age, settings.max_bytes});
    limits_ = ReadLimits(database);
  });
}

Store::~Store() = default;

Deleted Store::Write(std::span<const Sighting> sightings, WallTime now, std::span<const Exit> exits) {
  Deleted deleted;
  bool too_large = false;
  file_->Transact([&](SQLite::Database& database) {
    limits_ = ReadLimits(database);
    const auto make_room = [&] {
      if (limits_.max_bytes) deleted.by_size += KeepWithin(database, *limits_.max_bytes, now);
    };
    AddExits(database, exits);
    if (!exits.empty() || exits_kept_to_ != limits_) KeepExitsWithin(database, limits_.max_bytes);
    if (limits_.max_age) deleted.by_age = DeleteOlder(database, now - *limits_.max_age);
    make_room();
    Rows rows(database);
    for (const auto& sighting : sightings) {
      rows.Record(sighting);
      make_room();
    }
    too_large = limits_.max_bytes && FileBytes(database) > *limits_.max_bytes;
  });
  exits_kept_to_ = limits_;
  if (too_large) file_->Shrink();  // The limit was lowered.
  return deleted;
}

void Store::CloseUnseen(std::span<const std::string> namespaces, WallTime started) {
  file_->Transact([&](SQLite::Database& database) {
    SQLite::Statement close(database, fmt::format("UPDATE episodes SET outcome = 'unknown' "
                                                  "WHERE outcome = 'ongoing' AND last_seen < ?{}",
                                                  namespaces.empty() ? "" : " AND namespace = ?"));
    close.bind(1, Millis(started));
    if (namespaces.empty()) close.exec();
    for (const auto& ns : namespaces) {
      close.reset();
      close.bind(2, ns);
      close.exec();
    }
  });
}

}  // namespace podstall::history
