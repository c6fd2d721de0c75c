#include "engine/core.h"

#include <utility>

namespace podstall::engine {
namespace {

// Whether there is news, or the root is a new one. After a restart, the first root counts as told.
bool TakeAnnouncement(Track& track, const roots::Chain& chain) {
  const auto root = roots::TenantRoot(chain);
  const size_t named = absl::HashOf(root.kind, root.ns, root.name, root.cause);
  const bool is_new = !root.kind.empty() && track.told_root != 0 && track.told_root != named;
  const bool announce = std::exchange(track.news, false) || is_new;
  if (announce || track.told_root == 0) track.told_root = named;
  return announce;
}

}  // namespace

Core::Core(Policy its_policy, const EngineOptions& its_options)
    : policy(std::move(its_policy)),
      options(its_options),
      state(
          options.max_evidence_bytes, [this](Key key) { return queue.HasDependents(key); },
          [this](Key key) { queue.WakeDependents(key); }) {}

void Core::Publish(Key key, Track& track, const std::optional<Episode>& episode, const Decision& decision,
                   absl::FunctionRef<Report(const Episode&)> identify, WallTime now) const {
  track.proven = track.proven || decision.was_overdue.value_or(false);
  if (episode) {
    auto report = Describe(identify(*episode), *episode);
    const auto& chain = roots.ChainOf(track.member);
    if (chain) report.chain = *chain;
    track.news = track.news || decision.announce;
    const bool announce = chain && TakeAnnouncement(track, *chain);
    const bool traced = chain && chain->unseen.empty();
    Emit(Stalled{key, report, track.ticket, now, announce, decision.created, decision.failed, traced});
    track.lingers = false;
    track.ticket.open = true;
    return;
  }
  if (const auto& recovered = decision.recovered) {
    const auto report = Describe(identify(*recovered), *recovered);
    const bool refuted = decision.was_overdue.has_value() && !track.proven;
    track.lingers = decision.starting && track.ticket.open && !refuted;
    const auto outcome = track.lingers                               ? StallOutcome::kOngoing
                         : decision.outcome == StallOutcome::kFailed ? StallOutcome::kFailed
                                                                     : StallOutcome::kRecovered;
    Emit(Ended{track.ticket, outcome, std::max(report.until, decision.ended), &report, refuted});
  } else if (track.ticket.open && !(track.lingers && decision.starting)) {
    track.lingers = false;
    Emit(Ended{track.ticket, decision.outcome, decision.ended.value_or(now)});
  }
  track = track.lingers
              ? Track{.member = track.member, .ticket = track.ticket, .proven = true, .lingers = true}
              : Track{track.member};
}

void Core::Await(Key key, const Track& track, std::vector<Key> dependencies, MaybeTime recheck_at) {
  if (track.member.stall != 0) dependencies.push_back(track.member.stall);
  queue.DependOn(key, std::move(dependencies));
  queue.Schedule(key, recheck_at);
}

void Core::Forget(Key key, Track& track, StallOutcome outcome, MaybeTime at) {
  queue.Remove(key);
  roots.Note(track.member, std::nullopt);
  if (track.ticket.open) Emit(Ended{track.ticket, outcome, at});
}

Report Identify(const TopOwner& workload, const model::Owner& object) {
  return {.api_version = object.api_version,
          .kind = object.kind,
          .ns = workload.ns,
          .name = object.name,
          .uid = object.uid,
          .workload = workload.name()};
}

}  // namespace podstall::engine
