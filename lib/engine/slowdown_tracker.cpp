#include "engine/slowdown_tracker.h"

#include <fmt/core.h>

#include "model/revision.h"

namespace podstall::engine {
namespace {

// The median of this many Pods is not one outlier's.
constexpr int kEnoughPods = 3;
// A rollout's next Pod has started after the time of two start-ups and this, if there is to be one.
constexpr Duration kTurnover = 30s;

}  // namespace

void SlowdownTracker::Note(const TopOwner& workload, const model::Meta& pod, WallTime now) {
  const auto revision = RevisionOf(pod).hash;
  if (revision.empty() || workload.judged == state::KeyOf(revision)) return;
  const auto profiles = workload.history.Profiles();
  const auto& newest = profiles.front();
  const auto* earlier = revisions::Predecessor(profiles, newest);
  if (newest.revision != revision || earlier == nullptr) return;
  const int enough = std::min(kEnoughPods, earlier->pods);
  if (newest.pods > enough) return;  // It is due already, or was before podstall started.

  auto& pending = pending_[workload.key];
  if (pending.revision != revision) pending = {std::string(revision)};
  if (pending.changes.empty())
    pending.changes = rollouts_.ChangedFields(revisions::RevisionStore::RefOf(pod));
  pending.due = newest.pods == enough ? now : now + 2 * newest.Total() + kTurnover;
  next_ = std::min(next_.value_or(pending.due), pending.due);
}

void SlowdownTracker::Advance(WallTime now) {
  if (!next_ || now < *next_) return;
  next_.reset();
  for (auto entry = pending_.begin(); entry != pending_.end();) {
    const auto& [key, pending] = *entry;
    if (pending.due > now) {
      next_ = std::min(next_.value_or(pending.due), pending.due);
      ++entry;
      continue;
    }
    if (auto* workload = groups_.FindWorkload(key)) Judge(*workload, pending);
    entry = pending_.erase(entry);
  }
}

void SlowdownTracker::Judge(TopOwner& workload, const Pending& pending) {
  const auto profiles = workload.history.Profiles();
  if (profiles.empty() || profiles.front().revision != pending.revision) return;
  workload.judged = state::KeyOf(pending.revision);
  const auto* earlier = revisions::Predecessor(profiles, profiles.front());
  if (earlier == nullptr) return;
  const auto comparison = revisions::Compare(*earlier, profiles.front());
  if (!comparison.IsMarkedlySlower()) return;

  const auto& ref = workload.ref;
  // Without the right to see ReplicaSets, a Deployment is known by its name alone.
  output_.Slower(
      {.api_version = ref.api_version.empty() ? "apps/v1" : ref.api_version,
       .kind = ref.kind,
       .ns = workload.ns,
       .name = ref.name,
       .uid = ref.uid,
       .workload = workload.name()},
      {pending.revision,
       fmt::format("The new revision starts in {}, and the one before in {}: {}.{}",
                   FormatDuration(comparison.after), FormatDuration(comparison.before), comparison.StepText(),
                   pending.changes.empty() ? "" : " It " + pending.changes + ".")});
}

}  // namespace podstall::engine
