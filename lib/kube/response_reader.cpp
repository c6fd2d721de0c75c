#include "kube/response_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace podstall::kube {
namespace {

// The API server asks for seconds. A proxy that asks for a day must not blind us for one.
constexpr std::chrono::seconds kLongestRetryAfter = 2min;

Duration ParseRetryAfter(std::string_view text) {
  uint32_t seconds = 0;
  std::from_chars(text.data(), text.data() + text.size(), seconds);
  return std::min(std::chrono::seconds(seconds), kLongestRetryAfter);
}

}  // namespace

ResponseReader::ResponseReader(const Request& request, const StreamSink* sink)
    : sink_(sink), timeout_(request.timeout), deadline_(Clock::now() + timeout_) {}

void ResponseReader::OnHead(int status, std::string_view retry_after) {
  response_.status = status;
  response_.retry_after = ParseRetryAfter(retry_after);
  if (!streaming()) return;
  if (sink_->on_open) sink_->on_open();
  if (sink_->on_settled) settles_at_ = Clock::now() + sink_->settle_after;
  deadline_ = Clock::now() + timeout_;
}

void ResponseReader::OnBody(std::string_view bytes) {
  if (streaming()) {
    if (sink_->on_bytes) sink_->on_bytes(bytes);
    const auto now = Clock::now();
    deadline_ = now + timeout_;
    if (settles_at_) settles_at_ = now + sink_->settle_after;
  } else if (response_.body.size() + bytes.size() > kMaxResponseBytes) {
    Fail(fmt::format("the answer is larger than the limit of {} MiB", kMaxResponseBytes >> 20));
  } else {
    response_.body += bytes;
  }
}

std::optional<Duration> ResponseReader::Poll() {
  auto now = Clock::now();
  if (now >= deadline_) Fail(fmt::format("no answer for {}", FormatDuration(timeout_)));
  if (!response_.error.empty()) return std::nullopt;
  if (settles_at_ && now >= *settles_at_) {
    settles_at_.reset();
    const auto left = deadline_ - now;
    sink_->on_settled();
    now = Clock::now();
    deadline_ = now + left;
  }
  return std::chrono::ceil<Duration>(std::min(deadline_, settles_at_.value_or(deadline_)) - now);
}

void ResponseReader::Fail(std::string why) {
  if (response_.error.empty()) response_.error = std::move(why);
}

Response ResponseReader::Finish() && {
  if (response_.status == 0) Fail("the connection closed without an answer");
  if (!response_.error.empty()) return {.error = std::move(response_.error)};
  return std::move(response_);
}

}  // namespace podstall::kube
