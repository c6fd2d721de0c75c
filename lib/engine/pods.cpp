#include <fmt/core.h>

#include "engine/state.h"

namespace podstall::engine {
namespace {

constexpr size_t kMaxExitCodes = 16;

PodCounts ShareOf(const TrackerState::Entry& entry) {
  if (!entry.unfinished) return {};
  return {1, entry.ready ? 1 : 0, entry.has_init ? 1 : 0, entry.overhead.cpu_millis,
          entry.overhead.memory_bytes};
}

size_t HashOf(const StallAnnotations& m) {
  return absl::HashOf(m.stage, m.holder, m.cause, m.container, m.since, m.message);
}

std::vector<Key> FactKeys(const model::Pod& pod) {
  std::vector<Key> keys{ObjectKey(pod.meta.ns, pod.EventUid())};
  for (const auto& claim : pod.Claims()) keys.push_back(ClaimKey(pod.meta.ns, claim));
  return keys;
}

std::vector<Key> TopicsOf(const model::Pod& pod, const TopOwner& workload) {
  auto topics = FactKeys(pod);
  if (!pod.spec.node.empty()) topics.push_back(NodeKey(pod.spec.node));
  if (diagnosis::DependsOnAllNodes(pod)) topics.push_back(AllNodesKey());
  if (pod.status.phase == "Failed") topics.push_back(workload.key);  // For news of a replacement.
  return topics;
}

bool HasFailedInInit(const model::Pod& pod) {
  return pod.status.phase == "Failed" && !pod.meta.deleted &&
         std::ranges::any_of(pod.status.init_containers, [](const model::ContainerStatus& init) {
           return init.terminated && init.terminated->exit_code != 0;
         });
}

// The kubelet makes up an exit for a container that it finds never to have run.
bool HasRun(const model::ContainerStatus& status) {
  const auto* exit = status.LatestExit();
  return status.running || (exit != nullptr && exit->started);
}

bool Raise(MaybeTime& newest, MaybeTime time) { return std::exchange(newest, std::max(newest, time)) < time; }

// From the Pod's creation until the condition came true.
Duration TimeUntil(const model::Pod& pod, std::string_view type) {
  const auto* condition = model::Find(pod.status.conditions, type);
  if (condition == nullptr || !condition->changed || !pod.meta.created) return 0s;
  return std::max<Duration>(*condition->changed - *pod.meta.created, 0s);
}

Report Identify(const model::Pod& pod, const TopOwner& workload) {
  const auto* owner = pod.meta.Controller();
  return {.api_version = "v1",
          .kind = "Pod",
          .ns = pod.meta.ns,
          .name = pod.meta.name,
          .uid = pod.meta.uid,
          .workload = workload.name(),
          .owner_uid = owner != nullptr ? owner->uid : "",
          .node = pod.spec.node};
}

}  // namespace

diagnosis::Evidence TrackerState::EvidenceOf(const model::Pod& pod) const {
  diagnosis::Evidence evidence{.has_events = sight.events};
  for (const Key key : FactKeys(pod)) facts.AppendTo(evidence.facts, key);
  if (!sight.nodes && !options.explain) return evidence;  // What is known of them is out of date.
  if (diagnosis::DependsOnAllNodes(pod)) evidence.counts = pool.CountMatches(pod.spec);
  if (pod.spec.node.empty()) return evidence;
  if (const auto node = nodes.find(NodeKey(pod.spec.node)); node != nodes.end()) {
    evidence.node = node->second.value;
  } else if (sight.nodes) {
    evidence.node = {diagnosis::NodeState::Health::kMissing};
  }
  return evidence;
}

void TrackerState::Leave(Entry& entry) {
  auto& group = *entry.group;
  group.counts.Add(ShareOf(entry), -1);
  --group.members;
  if (entry.failed_in_init) --group.failed_in_init;
  if (group.pinned) queue.Wake(group.key);
}

// Counts the Pod, as it now is, in its group. That is a new one if the Pod was adopted or orphaned.
void TrackerState::Join(Entry& entry, const model::Pod& pod) {
  Group* former = entry.group;
  if (former != nullptr) Leave(entry);
  auto& group = groups.OfPod(pod.meta);
  entry.group = &group;
  entry.unfinished = !pod.IsFinished();
  entry.ready = pod.IsReady() && !pod.meta.deleted;
  entry.has_init = !pod.spec.init_containers.empty();
  entry.failed_in_init = HasFailedInInit(pod);
  entry.overhead = entry.has_init ? sizing::InitOverhead(pod.spec) : sizing::Amount{};
  group.counts.Add(ShareOf(entry));
  ++group.members;
  if (entry.failed_in_init) ++group.failed_in_init;
  if (former != nullptr) groups.Release(*former);

  Raise(group.newest_pod, pod.meta.created);
  group.app_ran = group.app_ran || std::ranges::any_of(pod.status.containers, HasRun);
  if (group.pinned) queue.Wake(group.key);

  auto& workload = *group.workload;
  const bool admitted = !pod.status.containers.empty() && pod.status.phase != "Failed";
  const bool initialized = model::IsTrue(pod.status.conditions, model::kInitialized);
  if (admitted && Raise(workload.newest_admitted, pod.meta.created)) queue.WakeFollowers(workload.key);
  if (initialized && Raise(workload.newest_initialized, pod.meta.created)) queue.WakeFollowers(workload.key);
}

void TrackerState::CountExits(Active& active, TopOwner& workload, const model::Pod& pod,
                              MaybeTime counted_until) const {
  for (const auto& container : diagnosis::ContainerViews(pod)) {
    if (!container.init) break;
    auto* runs = container.sidecar() ? nullptr : workload.RunsOf(container.name());
    if (runs == nullptr) continue;
    for (const auto* run : {&container.status->last, &container.status->terminated}) {
      if (!*run || !(*run)->finished) continue;
      const auto& exit = **run;
      auto code = std::ranges::find(runs->exits, exit.exit_code, &std::pair<int32_t, uint64_t>::first);
      if (code == runs->exits.end()) {
        if (runs->exits.size() == kMaxExitCodes) continue;
        code = runs->exits.insert(code, {exit.exit_code, 0});
      }
      auto counted =
          std::ranges::find(active.counted_exits, container.name(), &std::pair<std::string, WallTime>::first);
      if (counted == active.counted_exits.end()) {
        counted =
            active.counted_exits.insert(counted, {container.name(), counted_until.value_or(WallTime{})});
      }
      if (*exit.finished <= counted->second) continue;
      counted->second = *exit.finished;
      ++code->second;
      ++runs->runs;
      runs->time += diagnosis::Length(exit);
    }
  }
}

TrackerState::Active* TrackerState::ApplyPod(const model::Pod& pod, Arrival arrival, WallTime now) {
  const Key key = ObjectKey(pod.meta.ns, pod.meta.uid);
  const auto [slot, is_new] = pods.try_emplace(key);
  Entry& entry = slot->second;
  entry.list_number = list_number;
  const bool is_news = !is_new || pod.meta.created > options.started;
  if (!entry.bound && !pod.spec.node.empty()) {
    entry.bound = true;
    // Scheduling is often over before a decision sees it, so its time is taken from the Pod.
    if (is_news) output.StageLeft(diagnosis::Stage::kPending, TimeUntil(pod, model::kScheduled));
  }
  Join(entry, pod);
  auto& workload = *entry.group->workload;

  // Most Pods are settled before and after, and never get to the heap.
  Active passing{PodMachine(is_new ? std::nullopt : std::optional(entry.settled))};
  Active& active = entry.active ? *entry.active : passing;
  if (entry.has_init) {
    // Exits that came before podstall started, or before the Pod last settled, are not news.
    const WallTime settled{1s * entry.settled.newest_stamp};
    CountExits(active, workload, pod,
               entry.active ? std::nullopt : MaybeTime{is_new ? options.started : settled});
  }
  const bool was_ready = active.machine.settled().ever_ready;
  const auto evidence = EvidenceOf(pod);
  active.machine.Observe(pod, evidence, arrival, now);
  entry.settled = active.machine.settled();
  if (pod.IsReady() && !was_ready && is_news) output.FirstReady(TimeUntil(pod, model::kReady));
  if (!entry.active && active.machine.IsSettled(pod, evidence, now)) return nullptr;

  if (!entry.active) {
    passing.name = pod.meta.name;
    passing.uid = pod.meta.uid;
    entry.active = std::make_unique<Active>(std::move(passing));
  }
  entry.active->unpacked.reset();
  entry.active->pod.Pack(pod);
  entry.active->node = pod.spec.node;
  queue.Follow(key, TopicsOf(pod, workload));
  queue.Wake(key);
  return entry.active.get();
}

void TrackerState::RemovePod(Key key) {
  auto removed = pods.extract(key);
  if (removed.empty()) return;
  auto& entry = removed.mapped();
  if (entry.active) {
    if (entry.active->asked) output.Gone(entry.group->workload->ns, entry.active->uid);
    queue.Remove(key);
  }
  // What a Job's lost Pods went through may yet explain the Job.
  if (entry.group->owner_kind != model::WorkloadKind::kJob) facts.Forget(key);
  Leave(entry);
  groups.Release(*entry.group);
}

void TrackerState::Publish(Entry& entry, const model::Pod& pod, const PodDecision& decision) {
  auto& active = *entry.active;
  const auto& episode = active.machine.episode();
  const auto report = [&](const Episode& of) {
    auto result = Identify(pod, *entry.group->workload);
    result.event_uid = pod.EventUid();
    return Describe(std::move(result), of);
  };
  if (decision.recovered) output.Recovered(report(*decision.recovered));
  if (decision.announce) output.Stalled(report(*episode));

  const StallAnnotations wanted = episode ? episode->ToAnnotations() : StallAnnotations{};
  const StallAnnotations present = StallAnnotations::Of(pod.meta);
  const std::pair request{HashOf(wanted), HashOf(present)};
  // An earlier request may still be on its way, even if the Pod now has what is wanted.
  const bool overtaken = active.asked && active.asked->first != request.first;
  if (overtaken || (wanted != present && active.asked != request))
    output.Annotate(Identify(pod, *entry.group->workload), wanted);
  if (active.asked || wanted != present) active.asked = request;

  if (!options.explain || active.ignored || (!episode && !decision.position)) return;
  auto judged = Identify(pod, *entry.group->workload);
  judged.status = model::StatusText(pod, options.server_minor);
  if (episode) return output.Judged(Describe(std::move(judged), *episode));
  judged.stage = decision.position->stage;
  judged.since = decision.position->since;
  judged.finished = decision.position->finished;
  judged.stalls_at = judged.finished ? std::nullopt : decision.stalls_at;
  judged.finding = decision.finding;
  output.Judged(judged);
}

void TrackerState::DecidePod(Key key, Entry& entry, WallTime now) {
  auto& active = *entry.active;
  auto& group = *entry.group;
  auto unpacked = std::exchange(active.unpacked, {}).lock();
  if (!unpacked) unpacked = std::make_shared<const model::Pod>(active.pod.Unpack());
  const auto& pod = *unpacked;
  const auto evidence = EvidenceOf(pod);
  const auto limits = LimitsOf(pod.meta);
  active.ignored = limits.ignored();
  if (const auto problem = ReadOverrides(pod.meta).problem;
      !problem.empty() && !std::exchange(active.warned, true)) {
    output.Problem(fmt::format("Pod {}/{}: {}", pod.meta.ns, pod.meta.name, problem));
  }

  const Context context{evidence,
                        limits,
                        policy.patterns,
                        group.workload->newest_admitted,
                        group.workload->newest_initialized,
                        now,
                        options.explain};
  auto decision = active.machine.Decide(pod, context);
  if (options.explain) active.machine.PreferRecentCrash(pod, context, decision);
  Publish(entry, pod, decision);
  if (decision.stage_left && decision.stage_left->first != diagnosis::Stage::kPending)
    output.StageLeft(decision.stage_left->first, decision.stage_left->second);

  const auto& position = decision.position;
  const auto* owner = pod.meta.Controller();
  if (owner != nullptr && owner->kind == "Job" && position && position->step < diagnosis::kRunningStep &&
      (decision.finding.cause != diagnosis::Cause::kUnknown || !group.last_hold)) {
    group.last_hold = std::make_unique<diagnosis::OwnerStall>(
        diagnosis::OwnerStall{position->stage, position->since, decision.finding});
  }

  // A failure that no longer counts never will again.
  const bool spent = position && position->finished && !active.machine.episode() && !active.ignored &&
                     StallAnnotations::Of(pod.meta).empty();
  if (spent || ((!position || decision.recovered) && active.machine.IsSettled(pod, evidence, now))) {
    entry.active.reset();
    queue.Remove(key);
  } else {
    // Its owner, and so its workload, may have become known since it was applied.
    if (pod.IsFinished()) queue.Follow(key, TopicsOf(pod, *group.workload));
    queue.Schedule(key, decision.recheck_at);
  }
}

}  // namespace podstall::engine
