#include "revisions/store.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "model/revision.h"

namespace podstall::revisions {
namespace {

using model::Kind;
using state::KeyOf;

constexpr size_t kMostRevisions = 4;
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

void RevisionStore::Seen::Note(int32_t wanted, int32_t ready, WallTime now) {
  wants_pods = wanted > 0;
  all_ready = wants_pods && ready >= wanted;
  const bool was_serving = health == Health::kServing;
  if (!wants_pods) {
    if (was_serving) health = Health::kWorked;
  } else if (ready > 0) {
    if (!was_serving) working_since = health == Health::kUnknown ? started : now;
    health = Health::kServing;
  } else if (health != Health::kBroke) {
    health = was_serving && now - working_since >= kProven ? Health::kBroke : Health::kFailed;
  }
}

void RevisionStore::Workload::Review(bool old_pods, WallTime now) {
  const auto& newest = revisions.front();
  old_pods = old_pods || std::any_of(revisions.begin() + 1, revisions.end(), std::mem_fn(&Seen::wants_pods));
  if (old_pods) {
    progress.completed.reset();
  } else if (newest.all_ready && !progress.completed) {
    progress.completed = now;
  }
  progress.under_way = old_pods || (witnessed && !progress.completed);

  // Nothing is needed beyond a revision that worked.
  bool enough =
      progress.completed && newest.health == Health::kServing && now - newest.working_since >= kProven;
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

const RevisionStore::Seen* RevisionStore::Workload::LastWorking() const {
  std::vector<Revision> healths;
  healths.reserve(revisions.size());
  for (const auto& seen : revisions) healths.push_back({seen.started, seen.health});
  const auto index = LastThatWorked(healths);
  return index ? &revisions[*index] : nullptr;
}

void RevisionStore::Put(const model::Workload& owner, uint32_t list_number, WallTime now) {
  const auto number = NumberOf(owner);
  auto ref = RefOf(Name(owner.kind), owner.meta.ns, owner.meta.name);
  const bool is_set = owner.kind == Kind::kReplicaSet;
  if (const auto known = workloads_.find(ref.workload); !is_set && known != workloads_.end()) {
    for (auto& revision : known->second.revisions) revision.list_number = list_number;
  }
  if (number == 0) return;
  ref.revision = KeyOf(RevisionOf(owner).id);
  auto& workload = workloads_[ref.workload];
  workload.ns = KeyOf(owner.meta.ns);
  workload.kind = owner.kind;
  auto& revisions = workload.revisions;
  const state::Key newest_before = revisions.empty() ? 0 : revisions.front().id;
  auto seen = std::ranges::find(revisions, ref.revision, &Seen::id);
  if (seen == revisions.end()) {
    // Nothing says when a StatefulSet or a DaemonSet got the template that it is first seen with.
    const bool watched = !is_set && newest_before != 0;
    seen = revisions.insert(seen, {ref.revision, number, watched ? now : owner.meta.created.value_or(now)});
  } else if (seen != revisions.begin() && number > seen->number) {  // A rollback.
    seen->started = now;
  }
  seen->number = number;
  seen->list_number = list_number;
  const int32_t old_pods = is_set ? 0 : std::max(owner.current, owner.updated) - std::max(owner.updated, 0);
  seen->Note(owner.wanted, std::max(owner.ready, 0) - std::max(old_pods, 0), now);

  std::ranges::sort(revisions, std::ranges::greater{}, &Seen::number);
  if (revisions.front().id != newest_before) {
    workload.progress = {};
    workload.witnessed = now - revisions.front().started < kFresh;
    if (!is_set && revisions.size() > 1) revisions[1].Note(0, 0, now);
  }
  workload.Review(old_pods > 0, now);
  seen = std::ranges::find(revisions, ref.revision, &Seen::id);
  if (seen != revisions.end() && seen->digest.empty()) seen->digest = Digest(owner.encoded_template.bytes);
}

void RevisionStore::RemoveIf(state::Key key, auto test) {
  const auto workload = workloads_.find(key);
  if (workload == workloads_.end()) return;
  std::erase_if(workload->second.revisions, test);
  if (workload->second.revisions.empty()) workloads_.erase(workload);
}

void RevisionStore::Remove(Kind kind, const model::Meta& meta) {
  const auto ref = RefOf(Name(kind), meta.ns, meta.name);
  RemoveIf(ref.workload, [&](const Seen& seen) { return ref.revision == 0 || seen.id == ref.revision; });
}

void RevisionStore::EndList(Kind kind, const std::string& ns, uint32_t list_number) {
  std::vector<state::Key> listed;
  for (const auto& [key, workload] : workloads_) {
    if (workload.kind == kind && (ns.empty() || workload.ns == KeyOf(ns))) listed.push_back(key);
  }
  for (const auto key : listed)
    RemoveIf(key, [&](const Seen& seen) { return seen.list_number < list_number; });
}

bool RevisionStore::MayBlame(Ref ref, const Attempt& attempt) const {
  const auto found = workloads_.find(ref.workload);
  if (found == workloads_.end() || found->second.revisions.size() == 1) return false;
  const auto& newest = found->second.revisions.front();
  return (ref.revision == 0 || ref.revision == newest.id) &&
         BeganWithRollout(attempt, {newest.started, newest.health}, found->second.progress);
}

std::string RevisionStore::Describe(Ref ref, const diagnosis::Finding& finding) const {
  const auto& workload = workloads_.at(ref.workload);
  const auto& newest = workload.revisions.front();
  const auto* base = workload.LastWorking();
  if (base == nullptr) return "";
  const auto what =
      base->digest.Describe(newest.digest, finding, FitNeeded({newest.started, newest.health}, finding));
  if (what.empty()) return "";
  const auto who =
      workload.kind == Kind::kReplicaSet ? fmt::format("revision {}", newest.number) : "the newest revision";
  return Printable(who + " " + what, kMaxLine);
}

std::string RevisionStore::ChangedFields(Ref ref) const {
  const auto workload = workloads_.find(ref.workload);
  if (workload == workloads_.end()) return "";
  const auto& newest = workload->second.revisions.front();
  const auto* base = workload->second.LastWorking();
  if (base == nullptr || newest.id != ref.revision) return "";
  return Printable(base->digest.FieldNames(newest.digest), kMaxLine);
}

size_t RevisionStore::size() const {
  size_t revisions = 0;
  for (const auto& [key, workload] : workloads_) revisions += workload.revisions.size();
  return revisions;
}

}  // namespace podstall::revisions
