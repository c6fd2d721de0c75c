#include "controller/write_queue.h"

namespace podstall::controller {
namespace {

using state::Key;
using std::chrono::microseconds;

constexpr Duration kEventWindow = 10min;
constexpr size_t kMaxPendingEvents = 10'000;
// Beyond this many, Events about Pods that are gone would delay those about live ones.
constexpr size_t kEventBacklog = 200;
constexpr size_t kMaxEventsOfObject = 4;
constexpr Duration kEventLifetime = 1h;  // As on the server.
constexpr Duration kFirstRetry = 1s;
constexpr int kMostDoublings = 4;

microseconds IntervalOf(const config::Writes& limits) {
  return microseconds{static_cast<int64_t>(1e6 / limits.per_second)};
}

}  // namespace

WriteQueue::Job& WriteQueue::JobOf(const engine::Report& report, Key key) {
  const auto [job, added] = jobs_.try_emplace(key);
  if (added) {
    job->second = {report.api_version, report.kind,
                   report.ns,          report.name,
                   report.uid,         state::KeyOf(report.ns, report.workload.kind, report.workload.name)};
  }
  return job->second;
}

bool WriteQueue::Admit(Key cap, WallTime now) {
  const auto expired = [&](WallTime time) { return time + kEventWindow <= now; };
  if (now >= next_pruning_) {
    absl::erase_if(recent_events_,
                   [&](const auto& entry) { return entry.second.empty() || expired(entry.second.back()); });
    next_pruning_ = now + 1min;
  }
  auto& times = recent_events_[cap];
  std::erase_if(times, expired);
  if (std::ssize(times) >= limits_.events_per_workload) return false;
  times.push_back(now);
  return true;
}

bool WriteQueue::AddEvent(const engine::Report& report, EventDraft event) {
  const Key key = state::UidKey(report.kind, report.ns, report.uid);
  const auto known = jobs_.find(key);
  if (pending_events_ >= kMaxPendingEvents ||
      (known != jobs_.end() && known->second.events.size() >= kMaxEventsOfObject) ||
      !Admit(absl::HashOf(report.ns, report.workload.kind, report.workload.name, report.finding.cause,
                          event.reason),
             event.time)) {
    return false;
  }
  JobOf(report, key).events.push_back(std::move(event));
  ++pending_events_;
  Place(key, latest_);
  return true;
}

void WriteQueue::Annotate(const engine::Report& pod, engine::StallAnnotations annotations) {
  const Key key = state::UidKey(pod.kind, pod.ns, pod.uid);
  JobOf(pod, key).annotations = std::move(annotations);
  Place(key, latest_);
}

size_t WriteQueue::Gone(const std::string& ns, const std::string& uid) {
  const auto job = jobs_.find(state::UidKey("Pod", ns, uid));
  if (job == jobs_.end()) return 0;
  job->second.annotations.reset();
  size_t dropped = 0;
  if (pending_events_ > kEventBacklog) dropped = std::exchange(job->second.events, {}).size();
  pending_events_ -= dropped;
  if (job->second.in_line && job->second.events.empty()) {
    job->second.in_line = false;  // Take passes over what is left of it in the line.
  }
  Place(job->first, latest_);
  return dropped;
}

void WriteQueue::Clear() {
  jobs_.clear();
  lines_.clear();
  turns_.clear();
  parked_.clear();
  pending_events_ = 0;
}

void WriteQueue::Place(Key key, WallTime now, bool first) {
  auto& job = jobs_.at(key);
  if (job.in_flight || job.in_line) return;
  if (job.parked_until) parked_.erase({*std::exchange(job.parked_until, std::nullopt), key});
  if (job.events.empty() && !job.annotations) {
    jobs_.erase(key);
    return;
  }
  const WallTime due = std::min(job.events.empty() ? WallTime::max() : job.event_retry.not_before,
                                job.annotations ? job.annotations_retry.not_before : WallTime::max());
  if (due > now) {
    job.parked_until = due;
    parked_.insert({due, key});
    return;
  }
  job.in_line = true;
  auto& line = lines_[job.workload];
  if (line.empty()) turns_.push_back(job.workload);
  line.insert(first ? line.begin() : line.end(), key);
}

MaybeTime WriteQueue::NextTime() const {
  if (turns_.empty() && parked_.empty()) return std::nullopt;
  return turns_.empty() ? std::max(Affordable(), parked_.begin()->first) : Affordable();
}

WallTime WriteQueue::Affordable() const {
  return std::chrono::ceil<Duration>(paid_until_ - IntervalOf(limits_) * (limits_.burst - 1));
}

WallTime WriteQueue::Reserve(WallTime now) {
  // A clock that was set back must not stop all writes for as long.
  paid_until_ =
      std::clamp<decltype(paid_until_)>(paid_until_, now, now + IntervalOf(limits_) * (limits_.burst + 1));
  const WallTime turn = std::max(now, Affordable());
  paid_until_ += IntervalOf(limits_);
  return turn;
}

std::optional<Write> WriteQueue::Take(WallTime now) {
  latest_ = now;
  // A clock that was set back must not stop all writes for as long.
  paid_until_ = std::min<decltype(paid_until_)>(paid_until_, now + IntervalOf(limits_) * (limits_.burst + 1));
  while (!parked_.empty() && parked_.begin()->first <= now) Place(parked_.begin()->second, now);
  while (!turns_.empty() && NextTime() <= now) {
    const auto line = lines_.find(turns_.front());
    const Key key = line->second.front();
    line->second.pop_front();
    if (line->second.empty()) {
      lines_.erase(line);
      turns_.pop_front();
    } else {
      turns_.splice(turns_.end(), turns_, turns_.begin());
    }
    const auto found = jobs_.find(key);
    if (found == jobs_.end() || !std::exchange(found->second.in_line, false)) continue;

    auto& job = found->second;
    Write write{key, job.api_version, job.kind, job.ns, job.name, job.uid};
    // The Event goes first: whoever finds the annotations after a crash takes it to have been sent.
    if (!job.events.empty() && (job.event_retry.not_before <= now || !job.annotations)) {
      write.event = std::move(job.events.front());
      job.events.erase(job.events.begin());
      --pending_events_;
    } else {
      write.annotations = *std::exchange(job.annotations, std::nullopt);
    }
    job.in_flight = true;
    paid_until_ = std::max<decltype(paid_until_)>(paid_until_, now) + IntervalOf(limits_);
    return write;
  }
  return std::nullopt;
}

void WriteQueue::Finish(Write write, std::optional<Duration> retry_after, WallTime now) {
  const auto found = jobs_.find(write.key);
  if (found == jobs_.end() || !std::exchange(found->second.in_flight, false)) return;  // Cleared meanwhile.
  auto& job = found->second;
  auto& retry = write.event ? job.event_retry : job.annotations_retry;
  if (retry_after) {
    // However many writes fail, their retries take at most half of the rate.
    const auto crowd = std::chrono::ceil<Duration>(IntervalOf(limits_) * 2 * std::ssize(parked_));
    retry.not_before =
        now +
        std::max({*retry_after, kFirstRetry * (1 << std::min(retry.failures++, kMostDoublings)), crowd});
    if (!write.event && !job.annotations) job.annotations = std::move(write.annotations);
    if (write.event && now < write.event->time + kEventLifetime) {
      job.events.insert(job.events.begin(), *std::move(write.event));
      ++pending_events_;
    }
  } else {
    retry = {};
  }
  Place(write.key, now, /*first=*/true);
}

}  // namespace podstall::controller
