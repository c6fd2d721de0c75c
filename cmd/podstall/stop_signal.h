#pragma once

#include <unistd.h>

#include <csignal>
#include <thread>

namespace podstall::cmd {

// Turns SIGTERM and SIGINT into a stop request. Make it before any other thread, since those inherit
// the signal mask.
class StopSignal {
 public:
  StopSignal() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    sigaddset(&signals_, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    waiter_ = std::jthread([this] {
      int signal = 0;
      sigwait(&signals_, &signal);
      source_.request_stop();
    });
  }
  ~StopSignal() {
    if (!source_.stop_requested()) kill(getpid(), SIGTERM);
  }

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }
  void Wait() { waiter_.join(); }

 private:
  sigset_t signals_{};
  std::stop_source source_;
  std::jthread waiter_;
};

}  // namespace podstall::cmd
