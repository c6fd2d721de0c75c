#include "engine/owner_labels.h"

#include <algorithm>
#include <memory>

#include "base/text.h"

namespace podstall::engine {
namespace {

// A label has at most 63 bytes. An annotation may have any number.
constexpr size_t kMaxOwnerValue = 128;

void FillFrom(OwnerValues& values, const OwnerValues& other) {
  values.resize(std::max(values.size(), other.size()));
  for (size_t i = 0; i < other.size(); ++i) {
    if (values[i].empty()) values[i] = other[i];
  }
}

void SetOwner(Group& group, OwnerValues values) {
  group.owner = values.empty() ? nullptr : std::make_unique<const OwnerValues>(std::move(values));
}

}  // namespace

void OwnerLabels::Fill(OwnerValues& values, const model::Meta& meta) const {
  for (size_t i = 0; i < keys_.size(); ++i) {
    auto value = model::Get(meta.labels, keys_[i]);
    if (value.empty()) value = model::Get(meta.annotations, keys_[i]);
    if (value.empty()) continue;
    values.resize(keys_.size());
    if (values[i].empty()) values[i] = Printable(value, kMaxOwnerValue);
  }
}

void OwnerLabels::PutPod(const model::Meta& pod, Groups& groups) const {
  if (keys_.empty()) return;
  OwnerValues values;
  Fill(values, pod);
  if (auto& group = groups.OfPod(pod); !group.owner_kind) SetOwner(group, std::move(values));
}

void OwnerLabels::PutWorkload(const model::Workload& workload, Groups& groups) {
  if (keys_.empty()) return;
  const auto& [kind, meta] = std::tie(workload.kind, workload.meta);
  OwnerValues values;
  Fill(values, meta);
  Fill(values, workload.template_meta);
  // A ReplicaSet has its Deployment's annotations, so they are known even where Deployments are not.
  if (model::WorkloadAbove(workload) != nullptr) {
    if (auto* group = groups.Find(state::UidKey(Name(kind), meta.ns, meta.uid))) SetOwner(*group, values);
    if (kind == model::Kind::kReplicaSet) return;
  }
  Keep(kind, meta, std::move(values));
}

void OwnerLabels::Put(model::Kind kind, const model::Meta& meta) {
  if (kind == model::Kind::kEvent || !Info(kind).namespaced) return;
  OwnerValues values;
  Fill(values, meta);
  Keep(kind, meta, std::move(values));
}

void OwnerLabels::Keep(model::Kind kind, const model::Meta& meta, OwnerValues values) {
  if (values.empty()) return Remove(kind, meta);
  objects_.insert_or_assign(state::NameKey(Name(kind), meta.ns, meta.name), std::move(values));
}

void OwnerLabels::Remove(model::Kind kind, const model::Meta& meta) {
  if (!objects_.empty()) objects_.erase(state::NameKey(Name(kind), meta.ns, meta.name));
}

OwnerValues OwnerLabels::Of(std::string_view kind, std::string_view ns, std::string_view name,
                            const Group* pods, const state::ClusterState& state) const {
  const auto object = objects_.find(state::NameKey(kind, ns, name));
  OwnerValues values = object != objects_.end() ? object->second : OwnerValues{};
  if (pods != nullptr) FillFrom(values, *pods->owner);
  if (const auto* home = state.LastSeen<model::Namespace>("", ns)) Fill(values, home->meta);
  return values;
}

void OwnerLabels::AddTo(MetricsSnapshot& metrics, const Groups& groups,
                        const state::ClusterState& state) const {
  if (keys_.empty()) return;
  metrics.owner_keys = keys_;
  // Revisions can name different owners. The one with the newest Pod counts.
  absl::flat_hash_map<Key, const Group*> newest;
  for (const auto& [key, group] : groups.all()) {
    if (!group.owner) continue;
    const auto*& best = newest[group.workload->key];
    if (best == nullptr ||
        std::tie(best->newest_pod, *best->owner) < std::tie(group.newest_pod, *group.owner))
      best = &group;
  }
  const auto owner_of = [&](std::string_view kind, std::string_view ns, std::string_view name) {
    const auto pods = newest.find(state::KeyOf(ns, kind, name));
    return Of(kind, ns, name, pods == newest.end() ? nullptr : pods->second, state);
  };
  for (auto& workload : metrics.workloads) {
    workload.owner = owner_of(workload.name.kind, workload.ns, workload.name.name);
    const auto* root = workload.chain ? workload.chain->root() : nullptr;
    // What does not exist has no owner, so the fault is left with whoever names it.
    if (root != nullptr && !root->IsAbsent())
      workload.root_owner = owner_of(root->kind, root->ns, root->name);
  }
}

}  // namespace podstall::engine
