#include "engine/load.h"

#include <set>

#include "engine/inferred_slices.h"
#include "model/owners.h"
#include "model/workload_kinds.h"

namespace podstall::engine {
namespace {

// A Deployment repeats its ReplicaSet's refusal, so it is judged in place of one that was not saved.
bool IsJudgedByDeployment(const model::Event& event, const model::Owners& owners) {
  if (event.reason != state::kRefusedReason || event.about.kind != "ReplicaSet") return false;
  const auto is = [&](model::Kind kind, std::string_view name) {
    return owners.Find(event.Namespace(), Name(kind), name) != nullptr;
  };
  const auto& name = event.about.name;
  return !is(model::Kind::kReplicaSet, name) &&
         std::ranges::any_of(model::WorkloadKinds(), [&](const auto& row) {
           return row.HasReplicaSets() && is(row.kind, name.substr(0, name.rfind('-')));
         });
}

}  // namespace

std::unique_ptr<Engine> Load(const model::Snapshot& snapshot, const Policy& policy, WallTime now) {
  auto engine = std::make_unique<Engine>(
      policy, EngineOptions{.max_evidence_bytes = SIZE_MAX, .keep_labels = true, .publishes = false});

  const auto set_current = [&](model::Kind kind, const std::string& ns) {
    if (!snapshot.partial.contains(kind)) engine->SetSync(kind, ns, state::SyncStatus::kSynced);
  };
  std::set<model::Kind> kinds;
  for (const auto& info : model::kKinds) kinds.insert(info.kind);
  for (const auto& object : snapshot.others) kinds.insert(KindOf(object));
  const auto set_sync = [&] {
    for (const auto kind : kinds) engine->SetSync(kind, "", state::SyncStatus::kPartial);
    for (const auto& [kind, ns] : snapshot.complete) set_current(kind, ns);
  };
  set_sync();

  const auto put = [&](const model::Object& object) { engine->Put(object, /*live=*/false, now); };
  for (const auto& node : snapshot.nodes) put(node);
  for (const auto& ns : snapshot.namespaces) put(ns);
  for (const auto& object : snapshot.others) {
    // No operator has had the chance to answer a manifest.
    const auto* resource = std::get_if<model::CustomResource>(&object);
    if (resource == nullptr || resource->has_status || !resource->meta.IsManifest()) put(object);
  }

  absl::flat_hash_set<std::string_view> with_children;
  for (const auto& workload : snapshot.workloads) {
    if (const auto* parent = workload.meta.Controller()) with_children.insert(parent->uid);
    // Beside owners of its kind, a refusal whose own owner is absent is stale, or was not asked about.
    set_current(workload.kind, "");
  }
  for (const auto& workload : snapshot.workloads) {
    if (TraitsOf(workload.kind).HasReplicaSets() && !with_children.contains(workload.meta.uid))
      engine->StandIn(workload, now);
    engine->PutWorkload(workload, now);
  }

  // Events go in before their Pods, because a Pod's exits are judged with its Events.
  const model::Owners owners(snapshot.workloads);
  for (const auto& event : snapshot.events) {
    if (!IsJudgedByDeployment(event, owners)) put(event);
  }
  const auto& pods = snapshot.pods;
  for (size_t i = 0; i < pods.size(); ++i) {
    if (pods.Tag(i).healthy) {
      engine->Put(std::make_shared<const model::Object>(pods.Copy(i)), /*live=*/false, now);
    } else {
      engine->PutHeldPod(pods.Share(i), now);
    }
  }
  for (auto& slice : InferSlices(snapshot)) put(std::move(slice));
  set_sync();
  // A Deployment's ReplicaSets are read together, so one that is absent beside another is gone.
  for (const auto& workload : snapshot.workloads) {
    if (workload.kind == model::Kind::kReplicaSet) set_current(workload.kind, workload.meta.ns);
  }
  return engine;
}

}  // namespace podstall::engine
