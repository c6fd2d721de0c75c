#include "controller/spot_check.h"

#include "base/error.h"
#include "model/decode.h"

namespace podstall::controller {
namespace {

// How long the cache is trusted after the server has answered.
constexpr Duration kTrust = 2s;
constexpr Duration kRetry = 2s;
constexpr size_t kMostPods = 20;

}  // namespace

bool SpotCheck::Allows(const engine::Engine& engine, WallTime last_contact, WallTime now) {
  if (now < std::max(last_contact, confirmed_) + kTrust) return true;
  auto due = engine.Overdue(now, running_ || now < failed_ + kRetry ? 1 : kMostPods);
  if (due.empty()) return true;
  if (running_ || now < failed_ + kRetry) return false;
  running_ = true;
  thread_ = std::jthread([this, pods = std::move(due)](const std::stop_token& stop) {
    const bool current = AreCurrent(pods, stop);
    inbox_.Post([this, current, at = Now()] {
      running_ = false;
      (current ? confirmed_ : failed_) = at;
    });
  });
  return false;
}

bool SpotCheck::AreCurrent(const std::vector<engine::PodVersion>& pods, const std::stop_token& stop) {
  for (const auto& cached : pods) {
    // A list by name takes no right beyond the watch's. For an owner, any answer will do.
    const auto resource = watch::Selection{model::Kind::kPod, cached.ns, "",
                                           "metadata.name=" + (cached.name.empty() ? "-" : cached.name)}
                              .Resource();
    model::Pod found;
    try {
      const auto failure = client_.List(
          resource, [&](std::string_view bytes) { found = model::FromProtobuf<model::Pod>(bytes); }, stop);
      if (failure && !stop.stop_requested()) instruments_.ApiError(failure->verb, "pods", failure->status);
      if (failure || found.meta.resource_version != cached.resource_version) return false;
    } catch (const Error&) {
      // The watch skips a version that cannot be read, so the cache is as current as it can be.
    }
  }
  return true;
}

}  // namespace podstall::controller
