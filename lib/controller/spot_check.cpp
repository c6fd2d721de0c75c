#include "controller/spot_check.h"

#include "base/error.h"
#include "model/decode.h"

namespace podstall::controller {
namespace {

// How long the cache is trusted after the server has answered.
constexpr Duration kTrust = 2s;
constexpr Duration kSlowAnswer = 10s;  // One that took longer is out of date.
constexpr Duration kRetry = 2s;
constexpr size_t kMostPods = 20;
constexpr size_t kMostThreads = 8;

bool IsWithin(Duration span, WallTime then, WallTime now) { return std::chrono::abs(now - then) < span; }

}  // namespace

bool SpotCheck::Trusts(const std::string& scope, const watch::Watches& watches, WallTime now) const {
  const auto found = scopes_.find(scope);
  return IsWithin(kTrust, watches.LastContact(scope), now) ||
         (found != scopes_.end() && IsWithin(kTrust, found->second.confirmed, now));
}

std::set<std::string> SpotCheck::Waiting(const watch::Watches& watches, WallTime now) const {
  std::set<std::string> waiting;
  for (const auto& [name, scope] : scopes_) {
    const bool open = scope.thread.joinable() || !scope.due.empty() || IsWithin(kRetry, scope.failed, now);
    if (open && !Trusts(name, watches, now)) waiting.insert(name);
  }
  return waiting;
}

bool SpotCheck::Begin(const engine::Engine& engine, size_t decisions, const watch::Watches& watches,
                      WallTime now) {
  bool began = false;
  for (const auto& [key, ns] : engine.Overdue(now, decisions)) {
    const auto name = watches.ScopeOf(std::string(ns));
    if (Trusts(name, watches, now)) continue;
    auto& due = scopes_[name].due;
    if (due.size() < kMostPods) due.push_back(engine.VersionOf(key));
    began = true;
  }
  if (began) StartThreads();
  return began;
}

void SpotCheck::StartThreads() {
  for (auto& [name, scope] : scopes_) {
    if (threads_ == kMostThreads) return;
    if (scope.due.empty() || scope.thread.joinable()) continue;
    ++threads_;
    scope.thread = std::jthread([this, &scope = scope,
                                 pods = std::exchange(scope.due, {})](const std::stop_token& stop) {
      WallTime asked;
      const bool current = std::ranges::all_of(pods, [&](const auto& pod) {
        asked = Now();
        return IsCurrent(pod, stop);
      });
      inbox_.Post([this, &scope, current, asked] {
        scope.thread.join();
        --threads_;
        (current ? scope.confirmed : scope.failed) = current ? std::min(Now(), asked + kSlowAnswer) : Now();
        StartThreads();
      });
    });
  }
}

bool SpotCheck::IsCurrent(const engine::PodVersion& cached, const std::stop_token& stop) {
  // A list by name takes no right beyond the watch's. For an owner, any answer will do.
  const auto resource = watch::Selection{model::Kind::kPod, cached.ns, "",
                                         "metadata.name=" + (cached.name.empty() ? "-" : cached.name)}
                            .Resource();
  model::Pod found;
  try {
    const auto failure = client_.List(
        resource, [&](std::string_view bytes) { found = model::FromProtobuf<model::Pod>(bytes); }, stop);
    if (failure && !stop.stop_requested()) instruments_.ApiError(failure->verb, "pods", failure->status);
    return !failure && found.meta.resource_version == cached.resource_version;
  } catch (const Error&) {
    return true;  // The watch skips a version that cannot be read, so the cache is as current as it can be.
  }
}

}  // namespace podstall::controller
