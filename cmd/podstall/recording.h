#pragma once

#include <memory>

#include "controller/controller.h"
#include "history/recorder.h"
#include "ui/server.h"

namespace podstall::cmd {

// Joins a controller and its page to the history, if the configuration asks for one. It must outlive them.
class Recording {
 public:
  explicit Recording(const config::Config& config) : path_(config.history.file) {
    if (!path_.empty())
      recorder_ = std::make_unique<history::Recorder>(config.history, config.watch_namespaces);
  }

  [[nodiscard]] controller::Subscriber* subscriber() const { return recorder_.get(); }

  [[nodiscard]] ui::HistoryFile ForPage() const {
    if (!recorder_) return {};
    return {path_, [this] { return recorder_->Problem(); }};
  }

 private:
  std::string path_;
  std::unique_ptr<history::Recorder> recorder_;
};

}  // namespace podstall::cmd
