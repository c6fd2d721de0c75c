#pragma once

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>

#include <functional>
#include <optional>
#include <string>

#include "history/episode.h"

// The SQLite file and its schema, for the reader and the store.
namespace podstall::history {

inline constexpr int kSchemaVersion = 4;

// In the order that EpisodeOf reads them.
inline constexpr const char* kEpisodeColumns =
    "namespace, workload_kind, workload, pods, stage, holder, cause, message, "
    "root_kind, root_namespace, root_name, root_cause, root_message, since, until, outcome, "
    "subcause, root_subcause, past";

[[nodiscard]] inline int64_t Millis(WallTime time) { return time.time_since_epoch().count(); }
[[nodiscard]] WallTime TimeOf(const SQLite::Column& column);
// What to add to a query's FROM so that a file of an earlier version has all of those columns.
[[nodiscard]] const char* MissingColumns(SQLite::Database& database);
[[nodiscard]] Episode EpisodeOf(const SQLite::Statement& row);

// Each method throws Error with the path, what is wrong and the fix.
class File {
 public:
  enum class Access : bool { kRead, kWrite };

  // To write, it is made if it does not exist. A writer keeps it and its journal to their owner.
  File(const std::string& path, Access access);

  // Calls `work` in one transaction, once the file has proved to be a history. A writer first brings it to
  // this version. An empty file has nothing to read, so `work` is called only to write.
  void Transact(const std::function<void(SQLite::Database&)>& work);
  // Reads every page, and throws if one is damaged.
  void Check();
  // Gives unused pages back to the file system.
  void Shrink();

 private:
  void Explained(const std::function<void()>& work) const;
  // Returns the schema's version.
  int RequireOurs();
  void MakePrivate();

  const std::string path_;
  const Access access_;
  std::optional<SQLite::Database> database_;
  bool told_of_mode_ = false;
};

}  // namespace podstall::history
