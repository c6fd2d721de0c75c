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
      recorder_ = std::make_shared<history::Recorder>(config.history, config.watch_namespaces);
  }

  [[nodiscard]] engine::Journal* journal() const { return recorder_.get(); }

  [[nodiscard]] ui::HistoryFile ForPage() const {
    if (!recorder_) return {};
    return {path_, [this] { return recorder_->Problem(); }};
  }

  // Keeps the hooks that are there.
  void AddTo(controller::Hooks& hooks) const {
    if (!recorder_) return;
    hooks.metrics.push_back(recorder_);
    hooks.on_turn = [this, other = std::move(hooks.on_turn)](const controller::Turn& turn) {
      if (turn.current_at == turn.now) recorder_->Confirm(turn.now, turn.everywhere);
      if (other) other(turn);
    };
  }

 private:
  std::string path_;
  std::shared_ptr<history::Recorder> recorder_;
};

}  // namespace podstall::cmd
