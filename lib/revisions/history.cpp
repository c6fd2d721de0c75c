#include "revisions/history.h"

#include <map>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "model/revision.h"
#include "model/workload_kinds.h"
#include "revisions/health.h"

namespace podstall::revisions {
namespace {

using model::Kind;

// The API server cuts a generateName to this length.
constexpr size_t kMaxNamePrefix = 58;
// As for a Pod of any other revision, a rollout has this long to create the Pods that complete it.
constexpr Duration kLongestCompletion = 10min;

// Whether the object that is missing, or the image that cannot be pulled, is named in the template.
bool NamesSubject(const nlohmann::json& value, std::string_view subject) {
  if (value.is_string()) return value.get_ref<const std::string&>() == subject;
  return value.is_structured() && std::any_of(value.begin(), value.end(), [&](const auto& child) {
           return NamesSubject(child, subject);
         });
}

bool IsAboutAName(const diagnosis::Finding& finding) {
  using enum diagnosis::Cause;
  constexpr std::array kCauses{kImageNotFound, kInvalidImageName, kMissingSecret, kMissingConfigMap};
  return std::ranges::find(kCauses, finding.cause) != kCauses.end();
}

}  // namespace

History::History(std::string ns, model::WorkloadName workload, const model::Snapshot& revisions,
                 const model::Snapshot& pods, WallTime now)
    : ns_(std::move(ns)), name_(std::move(workload)), seen_(revisions), now_(now) {
  FindRevisions(revisions);
  if (stored_.size() < 2) return;
  for (auto revision = stored_.begin(); revision != stored_.end(); ++revision) {
    const auto created = revision->meta->created;
    const bool reused = std::any_of(revision + 1, stored_.end(),
                                    [&](const Stored& older) { return older.meta->created > created; });
    revisions_.push_back({reused ? std::nullopt : created});
  }
  for (size_t i = 0; i < stored_.size(); ++i) revisions_[i].health = HealthOf(i, pods);
  if (workload_ != nullptr) JudgeByStatus();
}

void History::FindRevisions(const model::Snapshot& snapshot) {
  for (const auto& workload : snapshot.workloads) {
    if (Name(workload.kind) == name_.kind && workload.meta.name == name_.name && workload.meta.ns == ns_)
      workload_ = &workload;
  }
  const auto is_own = [&](const model::Meta& meta, const model::Encoded& content) {
    const auto* owner = meta.Controller();
    return owner != nullptr && content.IsJson() && meta.ns == ns_ && owner->kind == name_.kind &&
           owner->name == name_.name &&
           (workload_ == nullptr || workload_->meta.uid.empty() || owner->uid == workload_->meta.uid);
  };
  for (const auto& set : snapshot.workloads) {
    if (set.kind != Kind::kReplicaSet || !is_own(set.meta, set.encoded_template)) continue;
    if (const auto number = RevisionNumber(set.meta))
      stored_.push_back({&set.meta, *number, &set.encoded_template, &set});
  }
  for (const auto& object : snapshot.others) {
    const auto* revision = std::get_if<model::ControllerRevision>(&object);
    if (revision != nullptr && is_own(revision->meta, revision->patch))
      stored_.push_back({&revision->meta, revision->number, &revision->patch});
  }
  std::ranges::sort(stored_, std::ranges::greater{}, &Stored::number);
}

bool History::MayBeOf(const Stored& revision, const model::PodTag& pod) const {
  const auto& owner = revision.replica_set != nullptr ? revision.meta->name : name_.name;
  return pod.ns == ns_ && std::ranges::count(pod.owners, owner, &model::Owner::name) > 0;
}

bool History::IsOf(const Stored& revision, const model::Pod& pod) const {
  return IsOfRevision(pod.meta,
                      revision.replica_set != nullptr ? Kind::kReplicaSet : Kind::kControllerRevision,
                      *revision.meta);
}

Health History::HealthOf(size_t index, const model::Snapshot& snapshot) {
  const auto& revision = stored_[index];
  std::vector<const model::Pod*> pods;
  model::HeldPods held;
  snapshot.ForEachPod([&](const model::PodTag& pod) { return MayBeOf(revision, pod); },
                      [&]<class Pod>(Pod&& pod) {
                        if (IsOf(revision, pod)) pods.push_back(held.Hold(std::forward<Pod>(pod)));
                      });
  auto health = HealthOfPods(pods, now_);
  const auto* set = revision.replica_set;
  if (health == Health::kUnknown && set != nullptr &&
      set->wanted > 0)  // Its Pods were not saved, or are refused.
    health = set->ready > 0 ? Health::kServing : Health::kFailed;
  if (index == 0) return health;
  if (health == Health::kUnknown) return HealthOfLostPods(index, snapshot);
  progress_.under_way = true;
  return health;
}

Health History::HealthOfLostPods(size_t index, const model::Snapshot& snapshot) const {
  const auto& revision = stored_[index];
  const bool own_names = revision.replica_set != nullptr;
  const auto prefix = ((own_names ? revision.meta->name : name_.name) + "-").substr(0, kMaxNamePrefix);
  std::map<std::string, std::vector<state::EventFact>, std::less<>> by_uid;
  for (const auto& event : snapshot.events) {
    const auto& about = event.about;
    const bool ours = about.kind == "Pod" ? about.name.starts_with(prefix) &&
                                                about.name.find('-', prefix.size()) == std::string::npos
                                          : about.kind == "ReplicaSet" && about.name == revision.meta->name;
    if (!ours || event.Namespace() != ns_) continue;
    if (auto fact = state::ToFact(event)) by_uid[about.uid].push_back(*std::move(fact));
  }
  snapshot.ForEachPod([&](const model::PodTag& pod) { return by_uid.contains(pod.uid); },
                      [&](const model::Pod& pod) {
                        if (!IsOf(revision, pod)) by_uid.erase(pod.meta.uid);
                      });
  const auto started = revisions_[index].started;
  const auto replaced = revisions_[index - 1].started;
  // Where every revision names its Pods alike, only the time tells whose a Pod was.
  if (!own_names && (!started || !replaced)) return Health::kUnknown;
  std::vector<std::vector<state::EventFact>> pods;
  WallTime last_heard;
  for (auto& [uid, facts] : by_uid) {
    const auto first = std::ranges::min_element(facts, {}, &state::EventFact::first)->first;
    if (!own_names && (first < started || first > replaced)) continue;
    last_heard = std::max(last_heard, std::ranges::max_element(facts, {}, &state::EventFact::last)->last);
    pods.push_back(std::move(facts));
  }
  return HealthOfEvents(pods, replaced.value_or(last_heard));
}

void History::JudgeByStatus() {
  if (const auto* progressing = model::Find(workload_->conditions, "Progressing")) {
    if (progressing->reason == "NewReplicaSetAvailable") {
      progress_.completed = workload_->progressed ? workload_->progressed : progressing->changed;
    } else if (!workload_->paused) {
      progress_.under_way = true;
    }
  }
  // A StatefulSet's current revision is its first, or the last with which every Pod was Ready. Under OnDelete
  // it is not kept up to date.
  if (!TraitsOf(workload_->kind).ordinals || workload_->update_strategy == "OnDelete") return;
  const auto current =
      std::ranges::find(stored_, workload_->current_revision, [](const Stored& s) { return s.meta->name; });
  if (current == stored_.end()) return;
  const auto index = static_cast<size_t>(current - stored_.begin());
  if (index == 0) {
    progress_.completed = revisions_[0].started.value_or(WallTime{}) + kLongestCompletion;
    return;
  }
  progress_.under_way = true;
  for (size_t i = 1; i <= index; ++i) {
    if (revisions_[i].health != Health::kUnknown) continue;
    if (i < index) revisions_[i].health = Health::kFailed;
    if (i == index && current->number > 1) revisions_[i].health = Health::kWorked;
  }
}

nlohmann::json History::TemplateOf(size_t index) const {
  const auto& revision = stored_[index];
  auto content = nlohmann::json::parse(revision.content->bytes, nullptr, /*allow_exceptions=*/false);
  if (revision.replica_set != nullptr) return content;
  const auto path = "/spec/template"_json_pointer;
  return content.contains(path) ? std::move(content[path]) : nlohmann::json();
}

std::optional<Rollout> History::Blame(const Stall& stall, Values values) const {
  if (revisions_.empty()) return std::nullopt;
  const auto& newest = stored_.front();
  const bool of_newest = stall.pod != nullptr
                             ? IsOf(newest, *stall.pod)
                             : newest.replica_set == nullptr || newest.meta->uid == stall.owner_uid;
  const auto attempt = stall.pod != nullptr ? AttemptOf(*stall.pod, now_) : Attempt{stall.since};
  if (!of_newest || !BeganWithRollout(attempt, revisions_.front(), progress_)) return std::nullopt;

  // Going back to a revision that names the same missing thing mends nothing, unless its Pods still run.
  auto revisions = revisions_;
  for (size_t i = 1; IsAboutAName(stall.finding) && i < revisions.size(); ++i) {
    if (revisions[i].health != Health::kServing && NamesSubject(TemplateOf(i), stall.finding.subject))
      revisions[i].health = revisions[i].health == Health::kWorked ? Health::kBroke : Health::kFailed;
  }
  const auto base = LastThatWorked(revisions);
  if (!base) return std::nullopt;
  auto [from, to] = std::pair(TemplateOf(*base), TemplateOf(0));
  if (!from.contains("spec") || !to.contains("spec")) return std::nullopt;

  auto [changes, restarted] = Diff(from, to, Values::kAll);
  // If what it depends on has failed since the rollout completed, the rollout is not to blame.
  const auto needed =
      stall.has_root && !progress_.under_way ? Fit::kNamed : FitNeeded(revisions.front(), stall.finding);
  if (SortLikeliestFirst(changes, stall.finding, stall.clues) < needed || (changes.empty() && !restarted))
    return std::nullopt;
  // They were ranked by their whole values, which the reader may not see.
  std::map<std::string, Change> shown;
  for (auto& change : Diff(std::move(from), std::move(to), values).changes)
    shown.emplace(change.field, change);
  for (auto& change : changes) change = shown[change.field];
  Rollout rollout{stored_[*base].number, newest.number, revisions[*base].health, std::move(changes), values};
  rollout.back = FindWayBack({.workload = {model::ParseKind(name_.kind).value(), ns_, name_.name},
                              .object = workload_,
                              .pod = stall.pod,
                              .revision = rollout.from,
                              .created = stored_[*base].meta->created,
                              .replaced = revisions_[*base - 1].started},
                             rollout.changes, seen_);
  return rollout;
}

}  // namespace podstall::revisions
