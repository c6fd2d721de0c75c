#include "engine/resting_pod.h"

#include "base/archive.h"
#include "model/decode.h"

namespace podstall {

namespace diagnosis {
// Found by argument-dependent lookup, as are the others.
void Archive(auto& archive, CrashSeries& series) {
  auto& [container, exits, first, last, last_length, restarts_of_all] = series;
  archive(container, exits, first, last, last_length, restarts_of_all);
}
}  // namespace diagnosis

namespace revisions {
void Archive(auto& archive, Step& step) {
  auto& [kind, container] = step;
  archive(kind, container);
}
}  // namespace revisions

namespace engine {

void Archive(auto& archive, SettledPod& settled) {
  auto& [newest_stamp, ever_ready] = settled;
  archive(newest_stamp, ever_ready);
}

// All but the episode.
class MachineArchive {
 public:
  static std::optional<Episode>& EpisodeOf(PodMachine& machine) { return machine.episode_; }

  static void Pass(auto& archive, PodMachine& machine) {
    auto& [settled, skew, crashes, sandbox, clock, ready_since, unready_since, episode, ended_since,
           first_ready, new_sandbox, history] = machine;
    archive(first_ready, new_sandbox, history, skew, ended_since, settled, crashes, sandbox, clock,
            ready_since, unready_since);
  }
};

void Archive(auto& archive, StepClock& clock) {
  auto& [stage, step, since, stage_since] = clock;
  archive(stage, step, since, stage_since);
}

void Archive(auto& archive, OpenPod& open) {
  auto& [machine, pod, asked, startup, warned] = open;
  auto& [held, counted_exits] = startup;
  MachineArchive::Pass(archive, machine);
  archive(asked, held, counted_exits, warned);
}

RestingPod::RestingPod(OpenPod&& open, Siblings& siblings, StallPool& stalls)
    : since_(open.machine.since().value_or(WallTime::max())),
      stage_(open.machine.stage()),
      has_crashed_(open.machine.has_crashed()) {
  thread_local ByteWriter writer;  // Its buffer grows to the largest Pod, once.
  writer.Clear();
  writer(open);
  if (!open.pod) {
    bytes_ = Delta(writer.bytes());
    return;
  }
  const auto& pod = *open.pod;
  details_ = siblings.Share(pod.details);
  if (auto& episode = MachineArchive::EpisodeOf(open.machine)) {
    episode->since = {};
    const auto revision = revisions::RevisionStore::RefOf(pod.meta);
    const size_t hash = absl::HashOf(revision.workload, revision.revision, episode->stage, episode->announced,
                                     episode->recurrence, episode->message, episode->finding.message,
                                     episode->finding.source);
    stall_ = stalls.Share(hash, {*std::move(episode), revision});
  }
  writer.Append(model::Pack(pod));
  bytes_ = Delta(pod.meta.name + ' ' + pod.spec.node, writer.bytes(), siblings.base);
}

OpenPod RestingPod::Open(bool with_pod) const {
  OpenPod open;
  const auto bytes = bytes_.Bytes();
  ByteReader reader(bytes);
  reader(open);
  if (stall_) MachineArchive::EpisodeOf(open.machine).emplace(stall_->episode).since = since_;
  if (with_pod && has_pod())
    open.pod = std::make_shared<const model::Pod>(model::Unpack(reader.rest(), details_));
  return open;
}

}  // namespace engine
}  // namespace podstall
