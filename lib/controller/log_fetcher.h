#pragma once

#include <list>
#include <thread>

#include "config/config.h"
#include "controller/inbox.h"
#include "controller/instruments.h"
#include "controller/log_queue.h"
#include "kube/pod_log.h"

namespace podstall::controller {

// Reads the logs that the rules ask for. Each read has a thread of its own, so one that hangs holds up no
// other, and ends with a Task. The text never leaves that thread, but for what a Reading quotes.
// For the controller's thread.
class LogFetcher {
 public:
  LogFetcher(kube::SendRequest send, Inbox& inbox, Instruments& instruments, LogQueue::Answer answer)
      : send_(std::move(send)), inbox_(inbox), instruments_(instruments), answer_(std::move(answer)) {}

  void Configure(const config::Config& config);
  void Want(const state::LogRequest& request, WallTime now) { queue_.Want(request, now); }
  void Refresh(std::span<const state::LogRequest> requests, WallTime now) { queue_.Refresh(requests, now); }
  // Begins the reads that are due. Call it at least once a second, and not from a subscriber of the engine.
  void Advance(WallTime now);
  [[nodiscard]] bool IsBusy() const { return !threads_.empty() || queue_.HasDue(); }

 private:
  void Start(state::LogRequest request);
  void Count(LogQueue::Result result, const kube::PodLog& log);

  kube::SendRequest send_;
  Inbox& inbox_;
  Instruments& instruments_;
  LogQueue::Answer answer_;
  LogQueue queue_{answer_};
  std::vector<logs::UserWording> patterns_;
  logs::Reader reader_;
  bool told_of_refusal_ = false;
  std::list<std::jthread> threads_;
};

}  // namespace podstall::controller
