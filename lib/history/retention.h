#pragma once

#include <SQLiteCpp/Database.h>

#include "base/time.h"

// The limits on a history's age and size. These work inside the caller's transaction.
namespace podstall::history {

// Deletes what ended before `time`.
void DeleteOlder(SQLite::Database& database, WallTime time);

// If one more episode might not fit in `max_bytes`, deletes some of the namespaces that take the most room:
// the oldest first, and the ongoing last.
void KeepWithin(SQLite::Database& database, int64_t max_bytes, WallTime now);

// With the pages that are unused.
[[nodiscard]] int64_t FileBytes(SQLite::Database& database);

}  // namespace podstall::history
