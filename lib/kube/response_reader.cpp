#include "kube/response_reader.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <ctime>
#include <utility>

namespace podstall::kube {
namespace {

// The API server asks for seconds. A proxy that asks for a day must not blind us for one.
constexpr std::chrono::seconds kLongestRetryAfter = 2min;

// It holds seconds or a date. `written` is the answer's own date, or not above 0 if it has none.
Duration ParseRetryAfter(std::string_view text, time_t written) {
  uint32_t seconds = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), seconds).ec == std::errc{})
    return std::min(std::chrono::seconds(seconds), kLongestRetryAfter);
  const time_t due = curl_getdate(std::string(text).c_str(), nullptr);
  const std::chrono::seconds left(due - (written > 0 ? written : std::time(nullptr)));
  return std::clamp(left, 0s, kLongestRetryAfter);
}

}  // namespace

ResponseReader::ResponseReader(const Request& request, const StreamSink* sink)
    : sink_(sink), timeout_(request.timeout), deadline_(Instant::clock::now() + timeout_) {}

// No exception may cross the HTTP library's frames. Time spent in the sink is not the server's.
template <class Callback, class... Args>
void ResponseReader::Call(const Callback& callback, Args... args) {
  try {
    if (callback) callback(args...);
  } catch (...) {
    thrown_ = std::current_exception();
    done_ = true;
  }
  const auto now = Instant::clock::now();
  deadline_ = now + timeout_;
  if (settles_at_) settles_at_ = now + sink_->settle_after;
}

void ResponseReader::OnHead(int status, std::string_view retry_after, const std::string& date) {
  const time_t stamp = curl_getdate(date.c_str(), nullptr);
  if (stamp > 0) {
    // It was written after the request was sent, and rounded down.
    const WallTime written{std::chrono::seconds(stamp)};
    NoteServerTime(written, written + 1s + std::chrono::ceil<Duration>(Instant::clock::now() - sent_));
  }
  response_.status = status;
  response_.retry_after = ParseRetryAfter(retry_after, stamp);
  if (!streaming()) return;
  if (sink_->on_settled) settles_at_.emplace();
  Call(sink_->on_open);
}

void ResponseReader::OnBody(std::string_view bytes) {
  if (done_) return;
  if (streaming()) {
    Call(sink_->on_bytes, bytes);
  } else if (response_.body.size() + bytes.size() > kMaxResponseBytes) {
    Fail(fmt::format("the answer is larger than the limit of {} MiB", kMaxResponseBytes >> 20));
  } else {
    response_.body += bytes;
  }
}

void ResponseReader::OnSilence(Instant time) {
  if (done_ || time < due()) return;
  timed_out_ = time >= deadline_;
  if (timed_out_) return Fail(fmt::format("no answer for {}", FormatDuration(timeout_)));
  settles_at_.reset();
  Call(sink_->on_settled);
  deadline_ -= sink_->settle_after;  // The silence goes on.
}

void ResponseReader::Fail(std::string why) {
  if (!std::exchange(done_, true)) response_.error = std::move(why);
}

Response ResponseReader::Finish() && {
  if (thrown_) std::rethrow_exception(thrown_);
  if (!response_.error.empty()) return {.error = std::move(response_.error)};
  if (response_.status == 0) return {.error = "the connection closed without an answer"};
  return std::move(response_);
}

}  // namespace podstall::kube
