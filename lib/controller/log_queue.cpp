#include "controller/log_queue.h"

namespace podstall::controller {
namespace {

constexpr Duration kReadInterval = 200ms;
constexpr int kReadBurst = 10;
constexpr Duration kFirstPause = 1min, kLongestPause = 8min;
constexpr Duration kRemembered = state::LogStore::kStandsFor;
constexpr size_t kPodsOfGroup = 3;
// The pauses between failures are 5 s, 20 s, 80 s and so on.
constexpr Duration kFirstLogRetry = 5s;
constexpr int kRetryGrowth = 4;
constexpr int kFailuresForGood = 4, kMostFailures = 6;

// Without the text, which differs from run to run.
size_t GistOf(const logs::Reading& reading) {
  const auto& error = reading.error;
  if (!error) return 0;
  return absl::HashOf(error->fault, error->variant, error->address.host, error->address.port,
                      error->variable);
}

Duration Doubled(Duration pause) { return std::clamp(2 * pause, kFirstPause, kLongestPause); }

}  // namespace

void LogQueue::Unplace(Key key, const Group& group) {
  timers_.erase({group.due, key});
  turns_.erase(group.ns, group.workload, std::pair(group.due, key));
}

void LogQueue::Place(Key key, Group& group) {
  const WallTime due = group.tried + (group.wanted ? group.pause : kRemembered);
  if (group.reading) return;
  Unplace(key, group);
  group.due = due;
  timers_.insert({due, key});
}

void LogQueue::Erase(Key key) {
  const auto erased = groups_.extract(key);
  const auto& group = erased.mapped();
  Unplace(key, group);
  shares_.erase(group.ns, key);
  if (shares_.CountOf(group.ns) == 0) refusals_.erase(group.ns);
}

void LogQueue::Want(const state::LogRequest& request, WallTime now) {
  const Key key = request.alike;
  if (!groups_.contains(key)) {
    if (groups_.size() >= capacity_) {
      const auto evicted = shares_.ToEvictFor(request.ns);
      if (!evicted) return;  // It asks again at its next decision.
      Erase(*evicted);
    }
    groups_[key] = {.ns = request.ns,
                    .workload = state::KeyOf(request.workload.kind, request.workload.name),
                    .tried = now};
    shares_.insert(request.ns, key);
  }
  auto& group = groups_.at(key);
  auto& pods = group.pods;
  const bool was_wanted = std::exchange(group.wanted, true);
  std::erase_if(pods, [&](const auto& pod) { return !was_wanted || pod.uid == request.uid; });
  pods.insert(std::ranges::find_if(pods, [&](const auto& pod) { return pod.since <= request.since; }),
              request);
  if (pods.size() > kPodsOfGroup) pods.pop_back();

  // A new run may be on another node, so it need not wait out a long pause after a failure.
  const bool sooner = group.failures > 0 && group.pause > kFirstPause;
  if (sooner) group.pause = kFirstPause;
  if (sooner || !was_wanted) Place(key, group);
}

void LogQueue::Refresh(std::span<const state::LogRequest> requests, WallTime now) {
  int room = HasDue() ? 0 : kReadBurst;
  for (const auto& request : requests) {
    const auto found = room > 0 && !request.ended ? groups_.find(request.alike) : groups_.end();
    if (found == groups_.end()) continue;
    auto& group = found->second;
    if (group.reading || group.failures > 0 || now < group.tried + kFirstPause) continue;
    --room;
    group.wanted = false;
    group.pause = kFirstPause;
    Want(request, now);
  }
}

void LogQueue::WantAllAgain() {
  for (auto& [key, group] : groups_) {
    group.wanted = !group.pods.empty();
    group.pause = 0s;
    group.failures = 0;
    Place(key, group);
  }
}

std::optional<state::LogRequest> LogQueue::Take(WallTime now) {
  while (!timers_.empty() && timers_.begin()->first <= now) {
    const auto timer = timers_.extract(timers_.begin()).value();
    const auto& group = groups_.at(timer.second);
    group.wanted ? turns_.insert(group.ns, group.workload, timer) : Erase(timer.second);
  }
  // The upper bound is for a clock that was set back.
  paid_until_ = std::clamp(paid_until_, now - kReadInterval * (kReadBurst - 1), now + kReadInterval);
  while (!turns_.empty() && paid_until_ <= now) {
    const Key key = turns_.Take().second;
    auto& group = groups_.at(key);
    auto request = group.pods[static_cast<size_t>(group.failures) % group.pods.size()];
    group.tried = now;
    if (const auto found = refusals_.find(group.ns); found != refusals_.end()) {
      auto& [until, pause] = found->second;
      if (now < until) {
        NoteFailure(request, group, now);
        continue;
      }
      pause = Doubled(pause);
      until = now + pause;
    }
    group.reading = true;
    paid_until_ += kReadInterval;
    return request;
  }
  return std::nullopt;
}

void LogQueue::NoteFailure(const state::LogRequest& request, Group& group, WallTime now) {
  group.pause = ++group.failures == 1 ? kFirstLogRetry : std::min(kRetryGrowth * group.pause, kLongestPause);
  if (group.failures >= kFailuresForGood && now >= group.read + kRemembered) answer_(request, {}, now);
  group.wanted = !group.pods.empty() && group.failures < kMostFailures;
  Place(request.alike, group);
}

void LogQueue::Finish(const state::LogRequest& request, Result result, logs::Reading reading, WallTime now) {
  const auto found = groups_.find(request.alike);
  if (found == groups_.end() || !std::exchange(found->second.reading, false)) return;  // It was evicted.
  auto& group = found->second;
  if (result == Result::kForbidden) refusals_.try_emplace(group.ns, Refusal{now + kFirstPause, kFirstPause});
  if (result == Result::kGone)
    std::erase_if(group.pods, [&](const auto& pod) { return pod.uid == request.uid; });
  if (result != Result::kOk) return NoteFailure(request, group, now);

  refusals_.erase(group.ns);
  const size_t before = std::exchange(group.said, GistOf(reading));
  const bool had_failed = std::exchange(group.failures, 0) > 0;
  group.pause = before == group.said && !had_failed ? Doubled(group.pause) : kFirstPause;
  // The reading is as old as its request. A run that has failed since is still to be read.
  group.read = group.tried;
  group.wanted = group.pods.front().since > group.read;
  Place(request.alike, group);
  answer_(request, std::move(reading), group.read);
}

}  // namespace podstall::controller
