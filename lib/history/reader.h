#pragma once

#include <functional>
#include <string>
#include <vector>

#include "history/episode.h"

// Questions to a history, which may be written meanwhile. Each throws Error if the file cannot be read.
namespace podstall::history {

// An empty field asks for nothing.
struct Filter {
  std::string ns, kind, name;
  std::vector<std::string> words;  // In lower case. Each must be in a name, a cause or a sentence.
  MaybeTime from;                  // Leaves out what ended before.
};

// A workload that had several episodes with one cause.
struct Recurring {
  std::string ns, kind, name, cause;
  int count = 0;
  Duration length{};  // Of them all.
  WallTime last;      // When the latest began.
};

// Up to `most` episodes, the latest to begin first. One that nobody has confirmed lately is not ongoing, but
// of unknown outcome.
[[nodiscard]] std::vector<Episode> ReadEpisodes(const std::string& path, const Filter& filter, WallTime now,
                                                std::optional<size_t> most = std::nullopt);

// Up to `most`, the most frequent first.
[[nodiscard]] std::vector<Recurring> ReadRecurring(const std::string& path, const Filter& filter,
                                                   WallTime now, size_t most);

}  // namespace podstall::history
