#pragma once

#include <span>

#include "history/episode.h"
#include "mcp/server.h"

// The commands' JSON for an agent: by root, a page at a time, and with all text that is not podstall's own
// under the key "untrusted". No answer takes more than 16 KB of a message.
namespace podstall::mcp {

// Which part of a long answer is wanted.
struct Part {
  std::string group;  // If set, the members of this group, and otherwise the groups.
  size_t offset = 0;
};

// How far an answer without a stall can be relied on.
enum class Sight : uint8_t {
  kWhole,
  kPartial,  // Something could not be seen, and a note says what.
  kFailed,   // `explain` would end with an error.
};

// These throw Error for a group that is not there.
[[nodiscard]] Answer StallsAnswer(const inspector::Explanation& explanation, Sight sight, bool with_evidence,
                                  const Part& part);
// `is_cut`: there are older episodes than these.
[[nodiscard]] Answer HistoryAnswer(std::span<const history::Episode> episodes, bool is_cut, const Part& part);

[[nodiscard]] Answer StartupAnswer(std::span<const inspector::StartupItem> items,
                                   const std::vector<std::string>& notes, size_t offset);

[[nodiscard]] Answer Failure(std::string_view message);

}  // namespace podstall::mcp
