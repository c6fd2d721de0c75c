#include "controller/write_queue.h"

#include "base/archive.h"

namespace podstall::controller {
namespace {

using state::Key;
using std::chrono::microseconds;

constexpr Duration kEventWindow = 10min;
constexpr size_t kMaxPendingEvents = 10'000;
constexpr size_t kLeastShare = 20;
// Beyond this many in a namespace, Events about Pods that are gone would delay those about live ones.
constexpr size_t kEventBacklog = 200;
constexpr size_t kMaxEventsOfObject = 4;
constexpr Duration kEventLifetime = 1h;  // As on the server.
constexpr Duration kFirstRetry = 1s;
constexpr int kMostDoublings = 4;

microseconds IntervalOf(const config::Writes& limits) {
  return microseconds{static_cast<int64_t>(1e6 / limits.per_second)};
}

void ArchiveWrite(auto& archive, auto& write) {
  archive(write.api_version, write.kind, write.ns, write.name, write.uid);
  for (const auto& [key, field] : engine::kAnnotationKeys) archive(write.annotations.*field);
}

Delta Pack(const Write& write, Delta::Base& base) {
  ByteWriter writer;
  ArchiveWrite(writer, write);
  return {"", writer.bytes(), base};
}

Write Unpack(Key key, const Delta& packed) {
  Write write{key};
  const auto bytes = packed.Bytes();
  ByteReader reader(bytes);
  ArchiveWrite(reader, write);
  return write;
}

Write WriteTo(const engine::Report& report, engine::StallAnnotations annotations = {}) {
  return {0, report.api_version, report.kind, report.ns, report.name, report.uid, {}, std::move(annotations)};
}

}  // namespace

WriteQueue::Extras& WriteQueue::Job::MakeExtras() {
  if (!extras) extras = std::make_unique<Extras>();
  return *extras;
}

WallTime WriteQueue::Job::Due() const {
  if (!extras) return {};
  return std::min(HasEvents() ? extras->event_retry.not_before : WallTime::max(),
                  annotate ? extras->annotations_retry.not_before : WallTime::max());
}

WriteQueue::Job& WriteQueue::JobOf(const engine::Report& report, Key key) {
  auto& job = jobs_[key];
  if (job.line != nullptr) return job;
  const Key workload = state::KeyOf(report.ns, report.workload.kind, report.workload.name);
  job.line = &lines_.try_emplace(workload, Line{workload, state::KeyOf(report.ns)}).first->second;
  if (job.line->jobs++ == 0) ++tenants_[job.line->tenant].lines;
  return job;
}

void WriteQueue::Drop(Key key) {
  auto& line = *jobs_.extract(key).mapped().line;
  if (--line.jobs > 0) return;
  if (--tenants_.at(line.tenant).lines == 0) tenants_.erase(line.tenant);
  lines_.erase(Key{line.key});
}

void WriteQueue::CountEvents(const Job& job, ptrdiff_t more) {
  pending_events_ += static_cast<size_t>(more);
  TenantOf(job).events += static_cast<size_t>(more);
}

// A namespace keeps its share of the cap, however many Events the others have.
bool WriteQueue::HasRoomForEvent(std::string_view ns) const {
  const auto tenant = tenants_.find(state::KeyOf(ns));
  return pending_events_ < kMaxPendingEvents || tenant == tenants_.end() ||
         tenant->second.events < std::max(kLeastShare, kMaxPendingEvents / tenants_.size());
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
  if (!HasRoomForEvent(report.ns) ||
      (known != jobs_.end() && known->second.HasEvents() &&
       known->second.extras->events.size() >= kMaxEventsOfObject) ||
      !Admit(absl::HashOf(report.ns, report.workload.kind, report.workload.name, report.finding.cause,
                          event.reason),
             event.time)) {
    return false;
  }
  auto& job = JobOf(report, key);
  if (!job.write) job.write = Pack(WriteTo(report), job.line->base);
  job.MakeExtras().events.push_back(std::move(event));
  CountEvents(job, 1);
  Place(key, latest_);
  return true;
}

void WriteQueue::Annotate(const engine::Report& pod, engine::StallAnnotations annotations) {
  const Key key = state::UidKey(pod.kind, pod.ns, pod.uid);
  auto& job = JobOf(pod, key);
  job.write = Pack(WriteTo(pod, std::move(annotations)), job.line->base);
  job.annotate = true;
  Place(key, latest_);
}

size_t WriteQueue::Gone(const std::string& ns, const std::string& uid) {
  const auto found = jobs_.find(state::UidKey("Pod", ns, uid));
  if (found == jobs_.end()) return 0;
  auto& job = found->second;
  job.annotate = false;
  size_t dropped = 0;
  if (job.HasEvents() && TenantOf(job).events > kEventBacklog)
    dropped = std::exchange(job.extras->events, {}).size();
  CountEvents(job, -static_cast<ptrdiff_t>(dropped));
  if (job.in_line && !job.HasEvents()) Leave(job);
  Place(found->first, latest_);
  return dropped;
}

void WriteQueue::Clear() {
  jobs_.clear();
  lines_.clear();
  tenants_.clear();
  turns_.clear();
  parked_.clear();
  pending_events_ = 0;
}

void WriteQueue::Place(Key key, WallTime now, bool first) {
  auto& job = jobs_.at(key);
  if (job.in_flight || job.in_line) return;
  auto& tenant = TenantOf(job);
  if (job.extras && job.extras->parked_until) {
    parked_.erase({*std::exchange(job.extras->parked_until, std::nullopt), key});
    --tenant.parked;
  }
  if (!job.HasEvents() && !job.annotate) return Drop(key);
  if (const WallTime due = job.Due(); due > now) {
    job.extras->parked_until = due;
    parked_.insert({due, key});
    ++tenant.parked;
    return;
  }
  job.in_line = true;
  auto& line = *job.line;
  if (tenant.turns.empty()) tenant.place = turns_.insert(turns_.end(), line.tenant);
  if (line.waiting.empty()) line.place = tenant.turns.insert(tenant.turns.end(), line.key);
  job.place = line.waiting.insert(first ? line.waiting.begin() : line.waiting.end(), key);
}

void WriteQueue::Leave(Job& job) {
  auto& line = *job.line;
  auto& tenant = TenantOf(job);
  job.in_line = false;
  line.waiting.erase(job.place);
  if (line.waiting.empty()) tenant.turns.erase(line.place);
  if (tenant.turns.empty()) turns_.erase(tenant.place);
}

Key WriteQueue::NextTurn() {
  auto& workloads = tenants_.at(turns_.front()).turns;
  const Key key = lines_.at(workloads.front()).waiting.front();
  turns_.splice(turns_.end(), turns_, turns_.begin());
  workloads.splice(workloads.end(), workloads, workloads.begin());
  return key;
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
  if (turns_.empty() || NextTime() > now) return std::nullopt;

  const Key key = NextTurn();
  auto& job = jobs_.at(key);
  Leave(job);
  auto write = Unpack(key, job.write);
  // The Event goes first: whoever finds the annotations after a crash takes it to have been sent.
  if (job.HasEvents() && (job.extras->event_retry.not_before <= now || !job.annotate)) {
    auto& events = job.extras->events;
    write.event = std::move(events.front());
    write.annotations = {};
    events.erase(events.begin());
    CountEvents(job, -1);
  } else {
    job.annotate = false;
  }
  job.in_flight = true;
  paid_until_ = std::max<decltype(paid_until_)>(paid_until_, now) + IntervalOf(limits_);
  return write;
}

void WriteQueue::Finish(Write write, std::optional<Duration> retry_after, WallTime now) {
  const auto found = jobs_.find(write.key);
  if (found == jobs_.end() || !std::exchange(found->second.in_flight, false)) return;  // Cleared meanwhile.
  auto& job = found->second;
  auto& extras = job.MakeExtras();
  auto& retry = write.event ? extras.event_retry : extras.annotations_retry;
  if (retry_after) {
    // However many of a namespace's writes fail, their retries take at most half of the rate.
    const auto crowd =
        std::chrono::ceil<Duration>(IntervalOf(limits_) * 2 * static_cast<int64_t>(TenantOf(job).parked));
    retry.not_before =
        now +
        std::max({*retry_after, kFirstRetry * (1 << std::min(retry.failures++, kMostDoublings)), crowd});
    if (!write.event) job.annotate = true;  // With the newest annotations.
    if (write.event && now < write.event->time + kEventLifetime) {
      extras.events.insert(extras.events.begin(), *std::move(write.event));
      CountEvents(job, 1);
    }
  } else {
    retry = {};
  }
  Place(write.key, now, /*first=*/true);
}

}  // namespace podstall::controller
