#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "kube/request.h"

namespace podstall::kube {

// The most that is held of an answer that is not streamed. Objects have at most 3 MiB.
inline constexpr size_t kMaxResponseBytes = size_t{64} << 20;

// One answer on its way in: where its body goes and when it is overdue. Every transport feeds one, so
// they agree on both. Methods pass on what the sink throws.
class ResponseReader {
 public:
  ResponseReader(const Request& request, const StreamSink* sink);

  void OnHead(int status, std::string_view retry_after);
  void OnBody(std::string_view bytes);

  // Does what is due, and says how long to wait for the server before calling again. Empty if the exchange
  // has failed and must end.
  [[nodiscard]] std::optional<Duration> Poll();

  // Ends the exchange without an answer. The first reason stands.
  void Fail(std::string why);

  [[nodiscard]] Response Finish() &&;

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool streaming() const { return sink_ != nullptr && response_.ok(); }

  const StreamSink* sink_;
  Duration timeout_;
  Clock::time_point deadline_;
  std::optional<Clock::time_point> settles_at_;
  Response response_;
};

}  // namespace podstall::kube
