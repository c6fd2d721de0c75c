#include "revisions/store.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "model/revision.h"

namespace podstall::revisions {
namespace {

using model::Kind;
using state::KeyOf;

constexpr size_t kMostRevisions = 4;
constexpr size_t kMostNamed = 4;
constexpr size_t kMaxLine = 400;
// Pods that stay Ready this long are not merely between two crashes.
constexpr Duration kProven = 10min;
// A revision that is first seen this young has been watched from its start.
constexpr Duration kFresh = 1min;

// 0 for an owner without revisions, and while its status is still about the template before.
int64_t NumberOf(const model::Workload& owner) {
  if (owner.encoded_template.IsJson() || owner.encoded_template.bytes.empty()) return 0;
  if (owner.kind != Kind::kReplicaSet)
    return owner.observed_generation == owner.meta.generation ? owner.meta.generation : 0;
  return RevisionNumber(owner.meta).value_or(0);
}

void NoteCounts(Revision& revision, int32_t wanted, int32_t ready, WallTime now) {
  revision.wants_pods = wanted > 0;
  revision.all_ready = revision.wants_pods && ready >= wanted;
  const bool was_serving = revision.health == Health::kServing;
  if (!revision.wants_pods) {
    if (was_serving) revision.health = Health::kWorked;
  } else if (ready > 0) {
    if (!was_serving)
      revision.working_since = revision.health == Health::kUnknown ? revision.started.value_or(now) : now;
    revision.health = Health::kServing;
  } else if (revision.health != Health::kBroke) {
    revision.health =
        was_serving && now - revision.working_since >= kProven ? Health::kBroke : Health::kFailed;
  }
}

// Such as "env DB_HOST of api". The container is named only if the Pod has `several`.
std::string Phrase(const Change& change, bool several, bool with_images) {
  static const LazyRE2 kInContainer{R"(\w+ontainers\[([^\]]*)\]\.?([^\[]*)(?:\[(.*)\])?)"};
  std::string container;
  std::string field;
  std::string key;
  if (!RE2::FullMatch(change.field, *kInContainer, &container, &field, &key)) {
    field = change.field.substr(0, change.field.find('['));
    return field.substr(field.find('.') + 1);  // "labels" says as much as "metadata.labels".
  }
  if (field.empty())
    return fmt::format("container {} ({})", container, change.from.empty() ? "added" : "removed");
  if (with_images && field == "image" && !change.from.empty() && !change.to.empty())
    return fmt::format("the image of {} from {} to {}", container, change.from, change.to);
  if (!key.empty()) field += " " + key;
  return several ? fmt::format("{} of {}", field, container) : field;
}

std::string Summary(std::span<const Change> changes, const Revision& newest, bool with_images) {
  auto spec = newest.pod_template.Fields()["spec"];
  const bool several = spec["containers"].size() + spec["initContainers"].size() > 1;
  std::vector<std::string> phrases;
  for (size_t i = 0; i < std::min(changes.size(), kMostNamed); ++i)
    phrases.push_back(Phrase(changes[i], several, with_images));
  if (changes.size() > kMostNamed) phrases.push_back(fmt::format("{} more", changes.size() - kMostNamed));
  if (phrases.size() > 1) phrases.back().insert(0, "and ");
  return "changed " + Join(phrases, ", ");
}

}  // namespace

RevisionStore::Ref RevisionStore::RefOf(std::string_view kind, std::string_view ns, std::string_view name) {
  if (kind != "ReplicaSet") return {KeyOf(kind, ns, name)};
  // A Deployment's ReplicaSets differ in their last word. A deletion gives no more than the name.
  return {KeyOf(kind, ns, name.substr(0, name.rfind('-'))), KeyOf(name)};
}

RevisionStore::Ref RevisionStore::RefOf(const model::Meta& pod) {
  const auto* owner = pod.Controller();
  if (owner == nullptr) return {};
  return {RefOf(owner->kind, pod.ns, owner->name).workload, KeyOf(RevisionOf(pod).id)};
}

void RevisionStore::Workload::Review(bool old_pods, WallTime now) {
  auto& [revisions, completed, under_way] = history;
  const auto& newest = revisions.front();
  old_pods =
      old_pods || std::any_of(revisions.begin() + 1, revisions.end(), std::mem_fn(&Revision::wants_pods));
  if (old_pods) {
    completed.reset();
  } else if (newest.all_ready && !completed) {
    completed = now;
  }
  under_way = old_pods || (witnessed && !completed);

  // Nothing is needed beyond a revision that worked.
  bool enough = completed && newest.health == Health::kServing && now - newest.working_since >= kProven;
  size_t kept = 1;
  for (auto older = revisions.begin() + 1; older != revisions.end();) {
    const bool keep = older->health == Health::kServing ||
                      (!enough && (kept < kMostRevisions || older->health == Health::kWorked));
    enough = enough || older->health == Health::kWorked;
    kept += keep ? 1 : 0;
    older = keep ? older + 1 : revisions.erase(older);
  }
  revisions.shrink_to_fit();
}

void RevisionStore::Put(const model::Workload& owner, WallTime now) {
  const auto number = NumberOf(owner);
  auto ref = RefOf(Name(owner.kind), owner.meta.ns, owner.meta.name);
  const bool is_set = owner.kind == Kind::kReplicaSet;
  if (number == 0) return;
  ref.revision = KeyOf(RevisionOf(owner).id);
  auto& workload = workloads_[ref.workload];
  workload.kind = owner.kind;
  auto& revisions = workload.history.revisions;
  const state::Key newest_before = revisions.empty() ? 0 : revisions.front().id;
  auto seen = std::ranges::find(revisions, ref.revision, &Revision::id);
  if (seen == revisions.end()) {
    // Nothing says when a StatefulSet or a DaemonSet got the template that it is first seen with.
    const bool watched = !is_set && newest_before != 0;
    seen = revisions.insert(
        seen, {.started = watched ? now : owner.meta.created.value_or(now), .id = ref.revision});
  } else if (seen != revisions.begin() && number > seen->number) {  // A rollback.
    seen->started = now;
  }
  seen->number = number;
  const int32_t old_pods = is_set ? 0 : std::max(owner.current, owner.updated) - std::max(owner.updated, 0);
  NoteCounts(*seen, owner.wanted, std::max(owner.ready, 0) - std::max(old_pods, 0), now);

  std::ranges::sort(revisions, std::ranges::greater{}, &Revision::number);
  if (revisions.front().id != newest_before) {
    workload.history.completed.reset();
    workload.witnessed = revisions.front().started > now - kFresh;
    if (!is_set && revisions.size() > 1) NoteCounts(revisions[1], 0, 0, now);
  }
  workload.Review(old_pods > 0, now);
  seen = std::ranges::find(revisions, ref.revision, &Revision::id);
  if (seen != revisions.end() && seen->pod_template.empty())
    seen->pod_template = PodTemplate(owner.encoded_template);
}

void RevisionStore::RemoveIf(state::Key key, auto test) {
  const auto workload = workloads_.find(key);
  if (workload == workloads_.end()) return;
  std::erase_if(workload->second.history.revisions, test);
  if (workload->second.history.revisions.empty()) workloads_.erase(workload);
}

void RevisionStore::Remove(Kind kind, const model::Meta& meta) {
  const auto ref = RefOf(Name(kind), meta.ns, meta.name);
  RemoveIf(ref.workload, [&](const Revision& seen) { return ref.revision == 0 || seen.id == ref.revision; });
}

bool RevisionStore::MayBlame(Ref ref, const Attempt& attempt) const {
  const auto found = workloads_.find(ref.workload);
  if (found == workloads_.end()) return false;
  const auto& history = found->second.history;
  return (ref.revision == 0 || ref.revision == history.revisions.front().id) &&
         history.BeganWithRollout(attempt);
}

std::string RevisionStore::Describe(Ref ref, const diagnosis::Finding& finding) const {
  const auto& workload = workloads_.at(ref.workload);
  const auto rollout = workload.history.Blame(finding, Values::kImages);
  if (!rollout) return "";
  const auto who =
      workload.kind == Kind::kReplicaSet ? fmt::format("revision {}", rollout->to) : "the newest revision";
  if (rollout->changes.empty()) return who + " only restarted the Pods";
  return Printable(who + " " + Summary(rollout->changes, workload.history.revisions.front(), true), kMaxLine);
}

std::string RevisionStore::ChangedFields(Ref ref) const {
  const auto workload = workloads_.find(ref.workload);
  if (workload == workloads_.end()) return "";
  const auto& newest = workload->second.history.revisions.front();
  const auto* base = workload->second.history.LastThatWorked();
  if (base == nullptr || newest.id != ref.revision || base->pod_template.empty() ||
      newest.pod_template.empty())
    return "";
  const auto changes =
      Diff(base->pod_template.Fields(), newest.pod_template.Fields(), Values::kImages).changes;
  return changes.empty() ? "" : Printable(Summary(changes, newest, false), kMaxLine);
}

size_t RevisionStore::size() const {
  size_t revisions = 0;
  for (const auto& [key, workload] : workloads_) revisions += workload.history.revisions.size();
  return revisions;
}

}  // namespace podstall::revisions
