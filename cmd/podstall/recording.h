#pragma once

#include <memory>

#include "controller/controller.h"
#include "history/recorder.h"
#include "ui/server.h"

namespace podstall::cmd {

// Joins a controller and its page to the history, if the configuration asks for one. Without one, a page
// gets the exit codes from memory. It must outlive them.
class Recording {
 public:
  explicit Recording(const config::Config& config) : path_(config.history.file) {
    if (!path_.empty())
      recorder_ = std::make_unique<history::Recorder>(config.history, config.watch_namespaces);
    else if (config.ui.enabled)
      exits_ = std::make_unique<history::ExitLog>();
  }

  [[nodiscard]] controller::Subscriber* subscriber() const {
    if (recorder_) return recorder_.get();
    return exits_.get();
  }

  [[nodiscard]] ui::HistoryFile ForPage() const {
    if (!recorder_) return {.exits = exits_.get()};
    return {path_, [this] { return recorder_->Problem(); }};
  }

 private:
  std::string path_;
  std::unique_ptr<history::Recorder> recorder_;
  std::unique_ptr<history::ExitLog> exits_;
};

}  // namespace podstall::cmd
