#include "revisions/history.h"

#include <map>
#include <nlohmann/json.hpp>

namespace podstall::revisions {

bool RevisionHistory::BeganWithRollout(const Attempt& attempt) const {
  if (revisions.size() < 2 || !attempt.from_start) return false;
  if (under_way) return true;
  // A Pod without a readiness probe completes a rollout in the second before it crashes.
  if (completed) return attempt.has_run && attempt.created <= *completed;
  const auto started = revisions.front().started;
  return started && attempt.created <= *started + kRolloutWindow;
}

const Revision* RevisionHistory::LastThatWorked() const {
  // A revision that was left in place this long has most likely worked at some time.
  constexpr Duration kLongStanding = 1h;
  for (size_t i = 1; i < revisions.size(); ++i) {
    if (revisions[i].health == Health::kServing) return &revisions[i];
  }
  // One that was soon replaced may have been an earlier try, so it counts only for want of a better one.
  const Revision* doubtful = nullptr;
  for (size_t i = 1; i < revisions.size(); ++i) {
    const auto& revision = revisions[i];
    const auto replaced = revisions[i - 1].started;
    const auto stood = revision.started && replaced ? *replaced - *revision.started : Duration{};
    if (revision.health == Health::kBroke || (revision.health == Health::kFailed && stood > kLongStanding))
      return nullptr;
    if (revision.health == Health::kFailed) continue;
    if (revision.health == Health::kWorked || stood >= kRolloutWindow) return &revision;
    if (doubtful == nullptr) doubtful = &revision;
  }
  return doubtful;
}

std::optional<Rollout> RevisionHistory::Blame(const diagnosis::Finding& finding, Values values, bool has_root,
                                              std::string_view clues) const {
  const auto* base = LastThatWorked();
  if (base == nullptr) return std::nullopt;
  const auto& newest = revisions.front();
  auto [from, to] = std::pair(base->pod_template.Fields(), newest.pod_template.Fields());
  if (!from.contains("spec") || !to.contains("spec")) return std::nullopt;

  auto needed = Fit::kNone;
  // A custom workload may reject a revision whose Pods are Ready, as by an analysis.
  const bool rejected = under_way && finding.cause == diagnosis::Cause::kResourceFailing;
  if ((newest.health == Health::kServing && !rejected) || finding.holder == diagnosis::Holder::kNode)
    needed = Fit::kField;
  // If what it depends on has failed since the rollout completed, the rollout is not to blame.
  if (has_root && !under_way) needed = Fit::kNamed;
  auto [changes, restarted] = Diff(from, to, Values::kAll);
  if (SortLikeliestFirst(changes, finding, clues) < needed || (changes.empty() && !restarted))
    return std::nullopt;

  // They were ranked by their whole values, which the reader may not see.
  std::map<std::string, Change> shown;
  for (auto& change : Diff(std::move(from), std::move(to), values).changes)
    shown.emplace(change.field, change);
  for (auto& change : changes) change = shown[change.field];
  return Rollout{base->number,       newest.number, base->health, std::prev(base)->started,
                 std::move(changes), values};
}

}  // namespace podstall::revisions
