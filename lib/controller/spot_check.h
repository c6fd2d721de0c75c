#pragma once

#include <map>
#include <set>
#include <thread>

#include "controller/inbox.h"
#include "controller/instruments.h"
#include "engine/engine.h"
#include "kube/client.h"

namespace podstall::controller {

// A stalled Pod sends nothing, and neither does a watch whose connection has died unnoticed. So when
// a deadline passes while the watch is quiet, this asks the server whether the Pods that are due are
// still as cached. Each of the watches' scopes has checks of its own. For the controller's thread.
class SpotCheck {
 public:
  SpotCheck(kube::Client& client, Inbox& inbox, Instruments& instruments)
      : client_(client), inbox_(inbox), instruments_(instruments) {}

  // The scopes that wait for a check, which ends with a Task, or for the retry of one that failed.
  [[nodiscard]] std::set<std::string> Waiting(const watch::Watches& watches, WallTime now) const;
  // Begins the checks that the engine's next `decisions` need. Returns whether more scopes now wait.
  bool Begin(const engine::Engine& engine, size_t decisions, const watch::Watches& watches, WallTime now);

 private:
  struct Scope {
    WallTime confirmed, failed;
    std::vector<engine::PodVersion> due;  // Until there is a thread for them.
    std::jthread thread;
  };

  [[nodiscard]] bool Trusts(const std::string& scope, const watch::Watches& watches, WallTime now) const;
  void StartThreads();
  [[nodiscard]] bool IsCurrent(const engine::PodVersion& cached, const std::stop_token& stop);

  kube::Client& client_;
  Inbox& inbox_;
  Instruments& instruments_;
  std::map<std::string, Scope> scopes_;
  size_t threads_ = 0;
};

}  // namespace podstall::controller
