#include "engine/resting_pod.h"

#include "base/archive.h"
#include "model/decode.h"

namespace podstall {

namespace diagnosis {
// Found by argument-dependent lookup, as are the others.
void PassFields(auto& archive, CrashSeries& series) {
  auto& [container, exits, first, last, last_length, restarts_of_all] = series;
  archive(container, exits, first, last, last_length, restarts_of_all);
}
}  // namespace diagnosis

namespace revisions {
void PassFields(auto& archive, Step& step) {
  auto& [kind, container] = step;
  archive(kind, container);
}
}  // namespace revisions

namespace engine {

void PassFields(auto& archive, SettledPod& settled) {
  auto& [newest_stamp, ever_ready] = settled;
  archive(newest_stamp, ever_ready);
}

void PassFields(auto& archive, StepClock& clock) {
  auto& [stage, step, since, stage_since] = clock;
  archive(stage, step, since, stage_since);
}

// All but the episode.
void PassFields(Archive& archive, PodMachine& machine) {
  auto& [settled, skew, crashes, sandbox, clock, ready_since, unready_since, episode, ended_since,
         first_ready, new_sandbox, history] = machine;
  archive(first_ready, new_sandbox, history, skew, ended_since, settled, crashes, sandbox, clock, ready_since,
          unready_since);
}

void PassFields(auto& archive, OpenPod& open) {
  auto& [machine, pod, asked, startup, warned] = open;
  auto& [held, counted_exits] = startup;
  archive(machine, asked, held, counted_exits, warned);
}

RestingPod::RestingPod(OpenPod&& open, Siblings& siblings, StallPool& stalls)
    : since_(open.machine.since().value_or(WallTime::max())),
      stage_(open.machine.stage()),
      has_crashed_(open.machine.has_crashed()) {
  thread_local std::string bytes;  // It grows to the largest Pod, once.
  bytes.clear();
  Archive{&bytes}(open);
  if (!open.pod) {
    bytes_ = Delta(bytes);
    return;
  }
  const auto& pod = *open.pod;
  details_ = siblings.Share(pod.details);
  if (auto& episode = open.machine.episode_) {
    episode->since = {};
    const auto revision = revisions::RevisionStore::RefOf(pod.meta);
    const size_t hash = absl::HashOf(revision.workload, revision.revision, episode->stage, episode->announced,
                                     episode->recurrence, episode->message, episode->finding.message,
                                     episode->finding.source);
    stall_ = stalls.Share(hash, {*std::move(episode), revision});
  }
  bytes += model::Pack(pod);
  bytes_ = Delta(pod.meta.name + ' ' + pod.spec.node, bytes, siblings.base);
}

OpenPod RestingPod::Open(bool with_pod) const {
  OpenPod open;
  const auto bytes = bytes_.Bytes();
  Archive reader(bytes);
  reader(open);
  if (stall_) open.machine.episode_.emplace(stall_->episode).since = since_;
  if (with_pod && has_pod())
    open.pod = std::make_shared<const model::Pod>(model::Unpack(reader.unread(), details_));
  return open;
}

}  // namespace engine
}  // namespace podstall
