#include "revisions/listed.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "custom/row.h"
#include "model/revision.h"
#include "model/workload_kinds.h"
#include "revisions/way_back.h"
#include "state/event_fact.h"

namespace podstall::revisions {
namespace {

using model::Kind;
using state::EventFact;
using state::FactKind;

// The API server cuts a generateName to this length.
constexpr size_t kMaxNamePrefix = 58;
// A failure that goes on leaves an Event at least this often, even after the kubelet has begun to drop some.
constexpr Duration kLongestSilence = 6min;
constexpr int32_t kEventsBeforeDrops = 20;

// A container without a readiness probe is Ready between its crashes.
bool IsServing(const model::Pod& pod, WallTime now) {
  return pod.IsReady() &&
         std::ranges::none_of(pod.status.containers, [&](const model::ContainerStatus& status) {
           return status.restarts > 1 && status.last && status.last->finished > now - kLongestSilence &&
                  AttemptOf(pod, now).from_start;
         });
}

// Whether the Pod was still failing in this way when the next revision came.
bool FailedToTheEnd(const EventFact& fact, WallTime replaced) {
  switch (fact.kind) {
    case FactKind::kRestartBackOff:
    case FactKind::kStartupKill:
    case FactKind::kLivenessKill:
    case FactKind::kHookFailed:
      return !fact.init && fact.last + kLongestSilence >= replaced;
    case FactKind::kStartupFailed:
    case FactKind::kReadinessFailed: {
      // A healthy Pod fails a few probes as it starts and as it stops.
      if (fact.count < 3 || fact.first >= replaced) return false;
      const Duration period = (fact.last - fact.first) / (fact.count - 1);
      return fact.last + (fact.count < kEventsBeforeDrops ? 2 * period : kLongestSilence) >= replaced;
    }
    default:
      return false;
  }
}

bool ShowsNoStart(const EventFact& fact) {
  constexpr std::array kKinds{FactKind::kUnschedulable, FactKind::kAttachFailed,   FactKind::kMountFailed,
                              FactKind::kSandboxFailed, FactKind::kPullFailed,     FactKind::kCreateFailed,
                              FactKind::kPodRefused,    FactKind::kNetworkNotReady};
  return fact.init || std::ranges::find(kKinds, fact.kind) != kKinds.end();
}

Health HealthOfPod(std::span<const EventFact> facts, WallTime replaced) {
  const auto any = [&](auto test) { return std::ranges::any_of(facts, test); };
  const auto started = [&](const EventFact& fact) { return fact.kind == FactKind::kStarted && !fact.init; };
  // One container can start while another cannot.
  const auto never_started = [&](const EventFact& failure) {
    return ShowsNoStart(failure) && !any([&](const EventFact& start) {
             return started(start) &&
                    (failure.init || failure.container.empty() || failure.container == start.container);
           });
  };
  if (any([&](const EventFact& fact) { return FailedToTheEnd(fact, replaced) || never_started(fact); }))
    return Health::kFailed;
  return any(started) ? Health::kWorked : Health::kUnknown;
}

// The word in the keys under which a template names what this finding misses, as in secretKeyRef. Empty if
// the finding is about no name.
std::string_view KeyOfSubject(const diagnosis::Finding& finding) {
  using enum diagnosis::Cause;
  if (finding.cause == kImageNotFound || finding.cause == kInvalidImageName) return "image";
  return finding.cause == kMissingSecret ? "secret" : finding.cause == kMissingConfigMap ? "configMap" : "";
}

// Whether `fields` has `name` under a key that begins with `key`. A label or a container of that name is not
// it.
bool HasName(const nlohmann::json& fields, std::string_view key, std::string_view name,
             bool under_key = false) {
  if (fields.is_string()) return under_key && fields.get_ref<const std::string&>() == name;
  if (!fields.is_structured()) return false;
  for (const auto& field : fields.items()) {
    if (HasName(field.value(), key, name, under_key || field.key().starts_with(key))) return true;
  }
  return false;
}

}  // namespace

std::optional<Kind> KindWithRevisions(std::string_view name) {
  if (const auto& traits = model::TraitsOf(name); traits.revisions_in) return traits.kind;
  const auto* row = custom::RowOfWorkload(name);
  return row == nullptr ? std::nullopt : std::optional(row->kind);
}

ListedRevisions::ListedRevisions(std::string ns, model::WorkloadName workload,
                                 const model::SnapshotIndex& revisions, const model::SnapshotIndex& pods,
                                 WallTime now)
    : ns_(std::move(ns)), name_(std::move(workload)), seen_(revisions), now_(now) {
  FindSources();
  if (sources_.size() < 2) return;
  for (auto source = sources_.begin(); source != sources_.end(); ++source) {
    const auto created = source->meta->created;
    const bool reused = std::any_of(source + 1, sources_.end(),
                                    [&](const Source& older) { return older.meta->created > created; });
    auto& revision = history_.revisions.emplace_back(Revision{source->number, reused ? std::nullopt : created,
                                                              PodTemplate(*source->content),
                                                              HealthOfLivePods(*source, pods)});
    if (source == sources_.begin()) continue;
    if (revision.health == Health::kUnknown) {
      revision.health = HealthOfLostPods(history_.revisions.size() - 1, pods);
    } else {
      history_.under_way = true;
    }
  }
  if (workload_ != nullptr) JudgeByStatus();
}

void ListedRevisions::FindSources() {
  workload_ = seen_.owners().Find(ns_, name_.kind, name_.name);
  for (const auto* object : seen_.OthersNamed(ns_, name_.name)) {
    const auto* resource = std::get_if<model::CustomResource>(object);
    if (resource != nullptr && resource->workload && Name(resource->kind) == name_.kind &&
        resource->meta.name == name_.name)
      workload_ = &*resource->workload;
  }
  const auto is_own = [&](const model::Meta& meta, const model::Encoded& content) {
    const auto* owner = meta.Controller();
    return owner != nullptr && content.IsJson() && owner->kind == name_.kind && owner->name == name_.name &&
           (workload_ == nullptr || owner->uid == workload_->meta.uid);
  };
  for (const auto* set : seen_.WorkloadsUnder(ns_, name_.name)) {
    if (set->kind != Kind::kReplicaSet || !is_own(set->meta, set->encoded_template)) continue;
    if (const auto number = RevisionNumber(set->meta))
      sources_.push_back({&set->meta, *number, &set->encoded_template, set});
  }
  for (const auto* object : seen_.OthersUnder(ns_, name_.name)) {
    const auto* revision = std::get_if<model::ControllerRevision>(object);
    if (revision != nullptr && is_own(revision->meta, revision->patch))
      sources_.push_back({&revision->meta, revision->number, &revision->patch});
  }
  std::ranges::sort(sources_, std::ranges::greater{}, &Source::number);
}

bool ListedRevisions::Source::Made(const model::Pod& pod) const {
  return IsOfRevision(pod.meta, replica_set != nullptr ? Kind::kReplicaSet : Kind::kControllerRevision,
                      *meta);
}

// Pods that are being deleted, or have finished, say nothing.
Health ListedRevisions::HealthOfLivePods(Source& source, const model::SnapshotIndex& pods) const {
  const auto* set = source.replica_set;
  const auto& creator = set != nullptr ? set->meta.name : name_.name;
  auto health = Health::kUnknown;
  for (const auto& shared : pods.PodsUnder(ns_, creator)) {
    const auto& pod = *shared;
    if (!source.Made(pod) || pod.meta.deleted || pod.IsFinished()) continue;
    if (IsServing(pod, now_)) {
      health = Health::kServing;
      source.newest_serving = std::max(source.newest_serving, pod.meta.created);
    } else if (health == Health::kUnknown || health == Health::kFailed) {
      health = AttemptOf(pod, now_).from_start ? Health::kFailed : Health::kBroke;
    }
  }
  if (health != Health::kUnknown || set == nullptr || set->wanted <= 0) return health;
  return set->ready > 0 ? Health::kServing : Health::kFailed;  // Its Pods were not saved, or are refused.
}

// By the Events of the Pods that are gone.
Health ListedRevisions::HealthOfLostPods(size_t index, const model::SnapshotIndex& pods) const {
  const auto& source = sources_[index];
  const bool own_names = source.replica_set != nullptr;
  const auto started = history_.revisions[index].started;
  const auto replaced = history_.revisions[index - 1].started;
  // Where every revision names its Pods alike, only the time tells whose a Pod was.
  if (!own_names && (!started || !replaced)) return Health::kUnknown;

  const auto& creator = own_names ? source.meta->name : name_.name;
  const auto prefix = (creator + "-").substr(0, kMaxNamePrefix);
  std::map<std::string, std::vector<EventFact>, std::less<>> by_uid;
  for (const auto* event : pods.EventsAbout(ns_, creator.substr(0, kMaxNamePrefix))) {
    const auto& about = event->about;
    const bool ours = about.kind == "Pod" ? about.name.starts_with(prefix) &&
                                                about.name.find('-', prefix.size()) == std::string::npos
                                          : about.kind == "ReplicaSet" && about.name == source.meta->name;
    if (!ours) continue;
    if (auto fact = state::ToFact(*event)) by_uid[about.uid].push_back(*std::move(fact));
  }
  std::erase_if(by_uid, [&](const auto& pod) {
    if (const auto live = pods.PodWithUid(pod.first); live && !source.Made(*live)) return true;
    const auto first = std::ranges::min_element(pod.second, {}, &EventFact::first)->first;
    return !own_names && (first < started || first > replaced);
  });
  WallTime last_heard;
  for (const auto& [uid, facts] : by_uid)
    last_heard = std::max(last_heard, std::ranges::max_element(facts, {}, &EventFact::last)->last);
  auto health = Health::kUnknown;
  for (const auto& [uid, facts] : by_uid) {
    const auto of_pod = HealthOfPod(facts, replaced.value_or(last_heard));
    if (of_pod == Health::kWorked) return of_pod;
    if (of_pod == Health::kFailed) health = of_pod;
  }
  return health;
}

void ListedRevisions::JudgeByStatus() {
  if (const auto* progressing = model::Find(workload_->conditions, "Progressing")) {
    if (progressing->reason == "NewReplicaSetAvailable") {
      history_.completed = workload_->progressed ? workload_->progressed : progressing->changed;
    } else if (!workload_->paused) {
      history_.under_way = true;
    }
  }
  // A StatefulSet's current revision is its first, or the last with which every Pod was Ready. Under OnDelete
  // it is not kept up to date.
  if (!TraitsOf(workload_->kind).ordinals || workload_->update_strategy == "OnDelete") return;
  const auto current =
      std::ranges::find(sources_, workload_->current_revision, [](const Source& s) { return s.meta->name; });
  if (current == sources_.end()) return;
  const auto index = static_cast<size_t>(current - sources_.begin());
  auto& revisions = history_.revisions;
  if (index == 0) {
    history_.completed = revisions[0].started.value_or(WallTime{}) + kRolloutWindow;
    return;
  }
  history_.under_way = true;
  for (size_t i = 1; i <= index; ++i) {
    if (revisions[i].health != Health::kUnknown) continue;
    if (i < index) revisions[i].health = Health::kFailed;
    if (i == index && current->number > 1) revisions[i].health = Health::kWorked;
  }
}

std::optional<Rollout> ListedRevisions::Blame(const Stalled& stall, Values values) const {
  if (!history_.BeganWithRollout(stall.pod != nullptr ? AttemptOf(*stall.pod, now_) : Attempt{stall.since}))
    return std::nullopt;
  const auto& newest = sources_.front();
  // A custom workload that has given its newest revision up may have no Pod of it left.
  const bool gave_up = stall.finding.cause == diagnosis::Cause::kResourceFailing;
  const bool of_newest =
      stall.pod != nullptr ? newest.Made(*stall.pod)
                           : gave_up || newest.replica_set == nullptr || newest.meta->uid == stall.owner_uid;
  if (!of_newest) return std::nullopt;

  // Going back to a revision that names the same missing thing mends nothing, unless its Pods still run.
  auto history = history_;
  const auto key = KeyOfSubject(stall.finding);
  for (size_t i = 1; !key.empty() && i < history.revisions.size(); ++i) {
    auto& older = history.revisions[i];
    if (older.health != Health::kServing && HasName(older.pod_template.Fields(), key, stall.finding.subject))
      older.health = older.health == Health::kWorked ? Health::kBroke : Health::kFailed;
  }
  auto rollout = history.Blame(stall.finding, values, stall.has_root, stall.clues);
  if (!rollout) return std::nullopt;
  const auto base = std::ranges::find(sources_, rollout->from, &Source::number);
  const auto started = history_.revisions[static_cast<size_t>(base - sources_.begin())].started;
  const auto proven = base->newest_serving ? base->newest_serving : started;
  const model::ObjectRef workload{KindWithRevisions(name_.kind).value(), ns_, name_.name};
  const bool withdrawn = newest.replica_set != nullptr && newest.replica_set->wanted == 0;
  rollout->back =
      FindWayBack(*rollout, {workload, workload_, stall.pod, base->meta->created, proven, withdrawn}, seen_);
  return rollout;
}

}  // namespace podstall::revisions
