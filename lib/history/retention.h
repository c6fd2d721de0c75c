#pragma once

#include <optional>

#include "base/time.h"

namespace SQLite {
class Database;
}

// The limits on a history's age and size. These work inside the caller's transaction.
namespace podstall::history {

// They are kept in the file, so that whoever opens it keeps to them. An empty one does not limit.
struct Limits {
  std::optional<Duration> max_age;
  std::optional<int64_t> max_bytes;
  bool operator==(const Limits&) const = default;
};

inline constexpr Limits kLimitsOfNewFile{720h, int64_t{16} << 20};

[[nodiscard]] Limits ReadLimits(SQLite::Database& database);
// Leaves a limit as it is where `limits` has none.
void SetLimits(SQLite::Database& database, const Limits& limits);

// Deletes what ended before `time`. Returns the number of episodes.
int DeleteOlder(SQLite::Database& database, WallTime time);

// If one more episode might not fit in `max_bytes`, deletes some of the namespaces that take the most room:
// the oldest first, and the ongoing last. Returns their number.
int KeepWithin(SQLite::Database& database, int64_t max_bytes, WallTime now);

// Exits get an eighth of `max_bytes`, and at most 8 MiB. Beyond that, the namespaces that take the most room
// lose their oldest.
void KeepExitsWithin(SQLite::Database& database, std::optional<int64_t> max_bytes);

// With the pages that are unused.
[[nodiscard]] int64_t FileBytes(SQLite::Database& database);

}  // namespace podstall::history
