#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>

#include "base/time.h"

namespace podstall::kube {

// Waits for `duration`. Returns false, at once, on a stop request.
inline bool Sleep(Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

// Requests a stop after a time, or never; and as soon as `sooner` does.
class Deadline {
 public:
  explicit Deadline(std::optional<Duration> after, const std::stop_token& sooner = {})
      : on_sooner_(sooner, [this] { passed_.request_stop(); }),
        timer_([this, after](const std::stop_token& abandoned) {
          if (after && Sleep(*after, abandoned)) passed_.request_stop();
        }) {}

  [[nodiscard]] std::stop_token token() const { return passed_.get_token(); }

 private:
  std::stop_source passed_;
  std::stop_callback<std::function<void()>> on_sooner_;
  std::jthread timer_;  // Last, so that it ends before what it uses.
};

}  // namespace podstall::kube
