#pragma once

#include <chrono>
#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "kube/request.h"

namespace podstall::kube {

using Instant = std::chrono::steady_clock::time_point;

// The largest answer that is not streamed. Objects have at most 3 MiB.
inline constexpr size_t kMaxResponseBytes = size_t{64} << 20;

// Reads one answer: it passes the body on, and knows when the server is overdue. Every transport feeds
// one, so they agree on both. What the sink throws ends the answer, and comes out of Finish.
class ResponseReader {
 public:
  // Without a sink, the body goes into the Response.
  ResponseReader(const Request& request, const StreamSink* sink);

  // Takes the headers Retry-After and Date.
  void OnHead(int status, std::string_view retry_after, const std::string& date);
  void OnBody(std::string_view bytes);
  void OnEnd() { done_ = true; }
  // Ends the request without an answer. The first reason is kept.
  void Fail(std::string why);
  // Nothing more had arrived by `time`. From due() on, that settles or fails the answer.
  void OnSilence(Instant time);

  [[nodiscard]] Instant due() const { return std::min(deadline_, settles_at_.value_or(deadline_)); }
  [[nodiscard]] bool done() const { return done_; }
  // It failed because the server said nothing for too long.
  [[nodiscard]] bool timed_out() const { return timed_out_; }
  [[nodiscard]] Response Finish() &&;

 private:
  [[nodiscard]] bool streaming() const { return sink_ != nullptr && response_.ok(); }
  template <class Callback, class... Args>
  void Call(const Callback& callback, Args... args);

  const StreamSink* sink_;
  Duration timeout_;
  Instant sent_ = Instant::clock::now();
  Instant deadline_;
  std::optional<Instant> settles_at_;
  Response response_;
  std::exception_ptr thrown_;
  bool done_ = false, timed_out_ = false;
};

}  // namespace podstall::kube
