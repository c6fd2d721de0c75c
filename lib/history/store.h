#pragma once

#include <memory>
#include <span>

#include "config/config.h"
#include "history/episode.h"

namespace podstall::history {

class File;

// Writes episodes to the file, each once, however many processes see it and however often they restart.
// Each method throws Error, and then has changed nothing.
class Store {
 public:
  // Makes the file, or checks the whole of it.
  explicit Store(config::History settings);
  ~Store();

  // Adds or updates the episodes, and keeps the file within its limits.
  void Write(std::span<const Sighting> sightings, WallTime now);
  // What is ongoing in these namespaces (or in all, without any) and was last seen before `started` has ended
  // unseen.
  void CloseUnseen(std::span<const std::string> namespaces, WallTime started);

 private:
  const config::History settings_;
  std::unique_ptr<File> file_;
};

}  // namespace podstall::history
