#include "history/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "history/retention.h"

namespace podstall::history {
namespace {

constexpr int kApplicationId = 0x706f6473;  // "pods"
constexpr int kBusyTimeoutMillis = 5000;
constexpr int64_t kLastMillis = 253'402'300'799'000;  // The end of the year 9999.

// Times are milliseconds since 1970. docs/history.md describes the columns.
constexpr const char* kVersion1 = R"(
CREATE TABLE episodes (
  id INTEGER PRIMARY KEY,
  namespace TEXT NOT NULL, workload_kind TEXT NOT NULL, workload TEXT NOT NULL, pods INTEGER NOT NULL,
  stage TEXT NOT NULL, holder TEXT NOT NULL, cause TEXT NOT NULL, message TEXT NOT NULL,
  root_kind TEXT NOT NULL, root_namespace TEXT NOT NULL, root_name TEXT NOT NULL,
  root_cause TEXT NOT NULL, root_message TEXT NOT NULL,
  since INTEGER NOT NULL, until INTEGER NOT NULL,
  outcome TEXT NOT NULL CHECK (outcome IN ('ongoing', 'recovered', 'deleted', 'failed', 'unknown')),
  first_seen INTEGER NOT NULL, last_seen INTEGER NOT NULL
) STRICT;
CREATE INDEX episodes_by_workload ON episodes (namespace, workload_kind, workload, last_seen);
CREATE INDEX episodes_by_end ON episodes (until);
)";
// Nothing tells which limits a file of version 1 was kept under, so it starts with none.
constexpr const char* kVersion2 = R"(
CREATE TABLE limits (max_age INTEGER CHECK (max_age > 0), max_bytes INTEGER CHECK (max_bytes > 0)) STRICT;
INSERT INTO limits VALUES (NULL, NULL);
PRAGMA user_version = 2;
)";
constexpr const char* kVersion3 = R"(
ALTER TABLE episodes ADD COLUMN subcause TEXT NOT NULL DEFAULT '';
ALTER TABLE episodes ADD COLUMN root_subcause TEXT NOT NULL DEFAULT '';
PRAGMA user_version = 3;
)";
constexpr const char* kVersion4 = R"(
ALTER TABLE episodes ADD COLUMN past INTEGER NOT NULL DEFAULT 0;
CREATE TABLE exits (
  id INTEGER PRIMARY KEY,
  namespace TEXT NOT NULL, workload_kind TEXT NOT NULL, workload TEXT NOT NULL, container TEXT NOT NULL,
  code INTEGER NOT NULL, at INTEGER NOT NULL, cut INTEGER NOT NULL
) STRICT;
PRAGMA user_version = 4;
)";

constexpr const char* kLeftAlone = "it is left as it is: move it away, or name another file";

Error Damaged(const std::string& path, std::string_view how) {
  return Error{fmt::format("the history {} is damaged ({}); {}", path, how, kLeftAlone)};
}

Error Foreign(const std::string& path) {
  return Error{fmt::format("{} is not a podstall history; {}", path, kLeftAlone)};
}

void RequirePlace(const std::string& path, File::Access access) {
  namespace fs = std::filesystem;
  std::error_code error;
  const auto status = fs::status(path, error);
  if (fs::is_regular_file(status)) return;
  if (fs::exists(status)) throw Error(fmt::format("the history {} is not a regular file; name one", path));
  if (status.type() != fs::file_type::not_found)
    throw Error(fmt::format("the history {} cannot be opened: {}", path, error.message()));
  if (access == File::Access::kRead) {
    throw Error(fmt::format(
        "there is no history at {}; give --history the file that podstall run or podstall ui records in",
        path));
  }
  if (!fs::is_directory(fs::absolute(path, error).parent_path(), error))
    throw Error(fmt::format("the history {} cannot be made: its folder does not exist", path));
  // SQLite would make it readable by all, and whoever opened it then could read on. It reports a failure.
  const int made = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (made >= 0) close(made);
}

}  // namespace

WallTime TimeOf(const SQLite::Column& column) {
  return WallTime{Duration{std::clamp<int64_t>(column.getInt64(), 0, kLastMillis)}};
}

const char* MissingColumns(SQLite::Database& database) {
  const int version = database.execAndGet("PRAGMA user_version").getInt();
  if (version < 3) return ", (SELECT '' AS subcause, '' AS root_subcause, 0 AS past)";
  return version < 4 ? ", (SELECT 0 AS past)" : "";
}

Episode EpisodeOf(const SQLite::Statement& row) {
  int column = 0;
  const auto next = [&] { return row.getColumn(column++); };
  const auto text = [&] { return next().getString(); };
  Episode episode{text(),
                  text(),
                  text(),
                  next().getInt(),
                  {text(), text(), text(), text(), roots::Link{text(), text(), text(), text(), text()}},
                  TimeOf(next()),
                  TimeOf(next()),
                  Outcome::kUnknown};
  const auto& names = engine::kStallOutcomeNames;
  const auto* known = std::ranges::find(names, text());
  if (known != names.end()) episode.outcome = static_cast<Outcome>(known - names.begin());
  auto& diagnosis = episode.diagnosis;
  diagnosis.subcause = text();
  diagnosis.root->subcause = text();
  episode.past = next().getInt() != 0;
  if (diagnosis.root->kind.empty()) diagnosis.root.reset();
  return episode;
}

File::File(const std::string& path, Access access) : path_(path), access_(access) {
  RequirePlace(path, access);
  Explained([&] {
    // A reader too may have to roll back what a killed writer left. SQLite opens the file read-only if it
    // must, and takes no absolute path for ":memory:" or a URI.
    database_.emplace(std::filesystem::absolute(path).string(),
                      SQLite::OPEN_READWRITE | (access == Access::kWrite ? SQLite::OPEN_CREATE : 0),
                      kBusyTimeoutMillis);
    // Closing must not change another program's database.
    sqlite3_db_config(database_->getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    database_->exec("PRAGMA temp_store = MEMORY");  // The container has no folder for temporary files.
  });
}

void File::Explained(const std::function<void()>& work) const {
  const auto failure = [&](std::string_view why) {
    return Error(fmt::format("the history {} cannot be {}: {}", path_,
                             access_ == Access::kRead ? "read" : "written", why));
  };
  try {
    work();
  } catch (const std::filesystem::filesystem_error& error) {
    throw failure(error.code().message());
  } catch (const SQLite::Exception& error) {
    switch (error.getErrorCode()) {
      case SQLITE_NOTADB:
        throw Foreign(path_);
      case SQLITE_CORRUPT:
      case SQLITE_ERROR:  // A table or column is missing.
        throw Damaged(path_, error.what());
      case SQLITE_FULL:
        throw failure("the disk is full; free some space, and set history.maxSize to what fits");
      case SQLITE_IOERR:
        throw failure("disk I/O error; check the disk, its quota and the limit on the size of files");
      case SQLITE_BUSY:
        throw failure("another program keeps it locked");
      case SQLITE_CANTOPEN:
      case SQLITE_READONLY:
        throw failure(fmt::format("{}; check the permissions of the file and its folder", error.what()));
      default:
        throw failure(error.what());
    }
  }
}

int File::RequireOurs() {
  if (database_->execAndGet("PRAGMA application_id").getInt() != kApplicationId) throw Foreign(path_);
  const int version = database_->execAndGet("PRAGMA user_version").getInt();
  if (version < 1) throw Damaged(path_, "it has no schema version");
  if (version > kSchemaVersion) {
    throw Error(
        fmt::format("the history {} is from a newer podstall: its schema is version {}, and this one knows "
                    "{}; it is left "
                    "as it is: upgrade podstall, or name another file",
                    path_, version, kSchemaVersion));
  }
  return version;
}

// SQLite gives a new journal the file's mode. The kubelet adds the group's rights whenever it mounts a volume
// with an fsGroup.
void File::MakePrivate() {
  namespace fs = std::filesystem;
  constexpr auto kOthers = fs::perms::group_all | fs::perms::others_all;
  const char* name = sqlite3_db_filename(database_->getHandle(), "main");
  for (const char* path : {name, sqlite3_filename_journal(name)}) {
    std::error_code error;
    const auto status = fs::status(path, error);
    if (error || (status.permissions() & kOthers) == fs::perms::none) continue;
    fs::permissions(path, kOthers, fs::perm_options::remove, error);
    if (error && !std::exchange(told_of_mode_, true))
      spdlog::warn("others may read the history {}: its mode cannot be set to 0600: {}", path,
                   error.message());
  }
}

void File::Transact(const std::function<void(SQLite::Database&)>& work) {
  Explained([&] {
    auto& database = *database_;
    const bool writes = access_ == Access::kWrite;
    SQLite::Transaction transaction(
        database, writes ? SQLite::TransactionBehavior::IMMEDIATE : SQLite::TransactionBehavior::DEFERRED);
    database.exec("PRAGMA schema_version");  // Takes a reader's lock.
    const bool is_new = std::filesystem::file_size(path_) == 0;
    if (is_new && !writes) return;
    const int version = is_new ? 0 : RequireOurs();
    if (writes) {
      MakePrivate();
      if (version < 1)
        database.exec(fmt::format("PRAGMA application_id = {}; {}", kApplicationId, kVersion1));
      if (version < 2) database.exec(kVersion2);
      if (version < 3) database.exec(kVersion3);
      if (version < 4) {
        database.exec(kVersion4);
        database.exec(fmt::format("SELECT {} FROM episodes LIMIT 0", kEpisodeColumns));  // Or it is damaged.
      }
      if (is_new) SetLimits(database, kLimitsOfNewFile);
    }
    work(database);
    transaction.commit();
  });
}

void File::Check() {
  Transact([&](SQLite::Database& database) {
    if (database.execAndGet("PRAGMA quick_check(1)").getString() != "ok")
      throw Damaged(path_, "it fails SQLite's quick_check");
  });
}

void File::Shrink() {
  Explained([&] { database_->exec("VACUUM"); });
}

}  // namespace podstall::history
