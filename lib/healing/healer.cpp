#include "healing/healer.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/text.h"

namespace podstall::healing {
namespace {

// A Pod that finds no room comes back with its next failure.
constexpr size_t kMaxTracked = 2000;
constexpr size_t kMaxTrackedPerNamespace = 200;

// A failing container is restarted at least every 5 minutes, so a Pod that is silent for longer is gone.
constexpr Duration kForgetAfter = 15min;

constexpr size_t kDecisionsPerStep = 10;  // Bounds the rate of Events.
constexpr Duration kRetryDecision = 5s;
constexpr Duration kRetryEviction = 1min;

// A Pod admitted just after a decision was written can have missed it. Timestamps have whole seconds.
constexpr Duration kInFlight = 2s;
static_assert(kInFlight + 1s < Healer::kSettle, "a replacement must be too young to be replaced");

bool MayEvict(const FailedInit& failure, const Decision& decision, const sizing::Policy& policy) {
  const auto& pod = failure.pod;
  const bool predates_decision = pod.created && *pod.created <= decision.time + kInFlight;
  return policy.replace_stuck_pods && policy.Covers(pod) && failure.replaceable && predates_decision;
}

std::string Describe(const FailedInit& failure) {
  const auto& subject = failure.subject;
  return Printable(fmt::format("init container {} of {} {}/{}", subject.container, subject.workload.kind,
                               subject.ns, subject.workload.name));
}

// Up to `most` of `waiting`, which is in order of namespace. Those take turns, beginning after `last`, and
// each sends the one that has waited longest.
template <class Tracked>
std::vector<Tracked*> InTurn(std::vector<Tracked*> waiting, size_t most, std::string& last) {
  std::stable_partition(waiting.begin(), waiting.end(),
                        [&](const Tracked* entry) { return entry->failure.pod.ns > last; });
  Turns<std::string, absl::btree_set<std::pair<Healer::Instant, size_t>>> turns;
  for (size_t i = 0; i < waiting.size(); ++i)
    turns.insert(waiting[i]->failure.pod.ns, std::pair(waiting[i]->next_try, i));
  std::vector<Tracked*> chosen;
  while (chosen.size() < most && !turns.empty())
    last = chosen.emplace_back(waiting[turns.Take().second])->failure.pod.ns;
  return chosen;
}

}  // namespace

void Healer::Observe(const model::Pod& pod, Instant instant) {
  if (pod.spec.init_containers.empty()) return;
  auto failures = FindFailedInits(pod);
  const std::scoped_lock lock(mutex_);
  // An earlier failure still earns a decision, but only the newest state can justify an eviction.
  CancelEvictionLocked(pod.meta);
  for (auto& failure : failures) {
    const Key key{pod.meta.ns, pod.meta.uid, failure.subject.container};
    if (!tracked_.contains(key) && !MakeRoom(pod.meta.ns)) {
      ++counts_.dropped;
      continue;
    }
    shares_.insert(pod.meta.ns, key);
    auto& entry = tracked_[key];
    entry.failure = std::move(failure);
    entry.seen = instant;
  }
}

void Healer::CancelEviction(const model::Meta& pod) {
  const std::scoped_lock lock(mutex_);
  CancelEvictionLocked(pod);
}

void Healer::CancelEvictionLocked(const model::Meta& pod) {
  for (auto known = tracked_.lower_bound({pod.ns, pod.uid, ""});
       known != tracked_.end() && known->second.failure.pod.uid == pod.uid; ++known) {
    known->second.failure.replaceable = false;
  }
}

size_t Healer::open_failures() const {
  const std::scoped_lock lock(mutex_);
  return std::count_if(tracked_.begin(), tracked_.end(),
                       [](const auto& entry) { return !entry.second.closed; });
}

void Healer::Forget(const Key& key) {
  shares_.erase(std::get<0>(key), key);
  tracked_.erase(tracked_.find(key));
}

bool Healer::MakeRoom(const std::string& ns) {
  if (shares_.CountOf(ns) >= kMaxTrackedPerNamespace) return false;
  if (tracked_.size() < kMaxTracked) return true;
  const auto evicted = shares_.ToEvictFor(ns);
  if (!evicted) return false;
  Forget(*evicted);
  ++counts_.dropped;
  return true;
}

void Healer::Step(const Round& round, const std::stop_token& stop) {
  const auto due = TakeDue(round);
  if (!due.decisions.empty()) Decide(round, due.decisions, stop);
  if (due.eviction) Replace(round, *due.eviction, stop);
}

Healer::Due Healer::TakeDue(const Round& round) {
  const std::scoped_lock lock(mutex_);
  std::vector<TrackedFailure*> to_decide, to_evict;
  for (auto place = tracked_.begin(); place != tracked_.end();) {
    auto& [key, entry] = *place++;
    const auto* decision =
        round.decisions != nullptr ? round.decisions->Find(entry.failure.subject) : nullptr;
    const bool done =
        decision != nullptr && !entry.closed && !MayEvict(entry.failure, *decision, round.policy);
    if (done || round.instant - entry.seen > kForgetAfter) {
      Forget(key);
      continue;
    }
    if (round.decisions == nullptr) continue;
    if (decision != nullptr && !entry.decided) entry.next_try = round.instant + kSettle;
    entry.decided = decision != nullptr;
    if (entry.closed || entry.next_try > round.instant) continue;
    (entry.decided ? to_evict : to_decide).push_back(&entry);
  }
  Due due;
  for (auto* entry : InTurn(std::move(to_decide), kDecisionsPerStep, last_decided_in_)) {
    entry->next_try = round.instant + kRetryDecision;
    due.decisions.push_back(entry->failure);
  }
  if (last_eviction_ && round.instant - *last_eviction_ < round.policy.replacement_interval) return due;
  for (auto* entry : InTurn(std::move(to_evict), 1, last_evicted_in_)) {
    entry->next_try = round.instant + kRetryEviction;
    due.eviction = entry->failure;
  }
  return due;
}

void Healer::Decide(const Round& round, std::span<const FailedInit> failures, const std::stop_token& stop) {
  std::vector<Decision> wanted;
  for (const auto& failure : failures) {
    // Were this clock behind the API server's, the Pod would otherwise seem younger than its own decision.
    wanted.push_back(
        {failure.subject, failure.reason, std::max(round.now, failure.pod.created.value_or(round.now))});
    if (round.dry_run) {
      spdlog::info("healing: dry run: would stop lowering {}", Describe(failure));
      Close(failure);
    }
  }
  if (round.dry_run) return;
  const auto added = cluster_.Record(wanted, stop);
  if (!added) {
    ++counts_.failed;
    return;
  }
  for (const auto& decision : *added) {
    const auto& failure = *std::find_if(failures.begin(), failures.end(),
                                        [&](const auto& one) { return one.subject == decision.subject; });
    ++counts_.decided;
    spdlog::info("healing: {} {}, and keeps its declared requests from now on", Describe(failure),
                 failure.reason);
    if (round.events) cluster_.AnnounceDecision(failure);
  }
}

void Healer::Replace(const Round& round, const FailedInit& failure, const std::stop_token& stop) {
  if (round.dry_run) {
    spdlog::info("healing: dry run: would evict Pod {}/{}", failure.pod.ns, failure.pod.name);
    return Close(failure);
  }
  const auto result = cluster_.Replace(failure, stop);
  // An eviction whose answer was lost may have happened, so a failure uses up the interval too.
  if (result != Replacement::kNeedless) last_eviction_ = round.instant;
  if (result == Replacement::kFailed) {
    ++counts_.failed;
    return;
  }
  Close(failure);
  if (result != Replacement::kEvicted) return;
  ++counts_.replaced;
  spdlog::info("healing: evicted Pod {}/{}, for {}", failure.pod.ns, failure.pod.name, Describe(failure));
  if (round.events) cluster_.AnnounceReplacement(failure);
}

void Healer::Close(const FailedInit& failure) {
  const std::scoped_lock lock(mutex_);
  const auto entry = tracked_.find({failure.pod.ns, failure.pod.uid, failure.subject.container});
  if (entry != tracked_.end()) entry->second.closed = true;
}

}  // namespace podstall::healing
