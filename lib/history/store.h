#pragma once

#include <memory>
#include <span>

#include "config/config.h"
#include "history/episode.h"
#include "history/exits.h"
#include "history/retention.h"

namespace podstall::history {

class File;

// The episodes that each limit has deleted.
struct Deleted {
  int64_t by_age = 0, by_size = 0;
};

// Writes episodes to the file, each once, however many processes see it and however often they restart.
// Each method throws Error, and then has changed nothing.
class Store {
 public:
  // Makes the file, or checks the whole of it. The limits that `settings` has become the file's.
  explicit Store(const config::History& settings);
  ~Store();

  // Adds or updates the episodes, adds the exits that are new, and keeps the file within its limits.
  Deleted Write(std::span<const Sighting> sightings, WallTime now, std::span<const Exit> exits = {});
  // What is ongoing in these namespaces (or in all, without any) and was last seen before `started` has ended
  // unseen.
  void CloseUnseen(std::span<const std::string> namespaces, WallTime started);

  // The file's, as of the last write. Another process may set others.
  [[nodiscard]] const Limits& limits() const { return limits_; }

 private:
  std::unique_ptr<File> file_;
  Limits limits_;
  std::optional<Limits> exits_kept_to_;
};

}  // namespace podstall::history
