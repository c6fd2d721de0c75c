#pragma once

#include <thread>

#include "controller/inbox.h"
#include "controller/instruments.h"
#include "engine/engine.h"
#include "kube/client.h"

namespace podstall::controller {

// A stalled Pod sends nothing, and neither does a watch whose connection has died unnoticed. So when
// a deadline passes while the watch is quiet, this asks the server whether the Pods that are due are
// still as cached. For the controller's thread.
class SpotCheck {
 public:
  SpotCheck(kube::Client& client, Inbox& inbox, Instruments& instruments)
      : client_(client), inbox_(inbox), instruments_(instruments) {}

  // Whether decisions may be made now. If not, a check is under way or due, and ends with a Task.
  [[nodiscard]] bool Allows(const engine::Engine& engine, WallTime last_contact, WallTime now);

 private:
  [[nodiscard]] bool AreCurrent(const std::vector<engine::PodVersion>& pods, const std::stop_token& stop);

  kube::Client& client_;
  Inbox& inbox_;
  Instruments& instruments_;
  WallTime confirmed_, failed_;
  bool running_ = false;
  std::jthread thread_;
};

}  // namespace podstall::controller
