#pragma once

#include <functional>
#include <string>
#include <vector>

#include "history/episode.h"
#include "history/exits.h"

// Questions to a history, which may be written meanwhile. Each throws Error if the file cannot be read.
namespace podstall::history {

// An empty field asks for nothing.
struct Filter {
  std::string ns, kind, name;
  std::vector<std::string> words;  // In lower case. Each must be in a name, a cause or a sentence.
  MaybeTime from;                  // Leaves out what ended before.
};

// A workload that had several episodes.
struct Recurring {
  std::string ns, kind, name;
  std::vector<std::string> causes;  // In alphabetical order.
  int count = 0;
  Duration length{};  // Of them all.
  WallTime last;      // When the latest began.
};

struct Order {
  enum class By : uint8_t { kSince, kLength, kWorkload, kOutcome };
  By by = By::kSince;
  bool descending = true;
};

// Up to `most` episodes. One that nobody has confirmed lately is not ongoing, but
// of unknown outcome.
[[nodiscard]] std::vector<Episode> ReadEpisodes(const std::string& path, const Filter& filter, WallTime now,
                                                std::optional<size_t> most = std::nullopt, Order order = {});

// The same, one at a time. It holds only a few in memory, and no lock on the file while `take` runs.
void ForEachEpisode(const std::string& path, const Filter& filter, WallTime now,
                    const std::function<void(const Episode&)>& take);

struct Recurrences {
  std::vector<Recurring> workloads;  // The most frequent first.
  size_t matched = 0;
};

[[nodiscard]] Recurrences ReadRecurring(const std::string& path, const Filter& filter, WallTime now,
                                        size_t most);

void ReadExits(const std::string& path, ExitTally& tally);

}  // namespace podstall::history
