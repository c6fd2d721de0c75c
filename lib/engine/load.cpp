#include "engine/load.h"

#include <set>

#include "engine/inferred_slices.h"
#include "model/workload_kinds.h"

namespace podstall::engine {
namespace {

// Files that were trimmed or written by hand may lack UIDs. Names stand in for them.
class Uids {
 public:
  // Remembering every Pod's name would cost more than the Pods do, and is seldom of use.
  explicit Uids(const model::Snapshot& snapshot) {
    const auto note = [&](const auto& reference) {
      by_name_ |= reference.kind == "Pod" && reference.uid.empty();
    };
    for (const auto& event : snapshot.events) note(event.about);
    for (size_t i = 0; i < snapshot.pods.size(); ++i) {
      const auto pod = snapshot.pods.Tag(i);
      by_name_ |= pod.uid.empty();
      for (const auto& owner : pod.owners) note(owner);
    }
  }

  // Whether a Pod, or a reference to one, lacks a UID.
  [[nodiscard]] bool pods_go_by_name() const { return by_name_; }

  model::Object Complete(model::Object object) {
    const auto kind = Name(KindOf(object));
    auto& meta = MetaOf(object);
    if (meta.uid.empty()) {
      meta.uid = Made(kind, meta.name);
      made_.insert(meta.ns + meta.uid);
    }
    if (by_name_ || KindOf(object) != model::Kind::kPod) known_[meta.ns + Made(kind, meta.name)] = meta.uid;
    for (auto& owner : meta.owners) owner.uid = Of(meta.ns, owner.kind, owner.name, owner.uid);
    return object;
  }

  [[nodiscard]] std::string Of(const std::string& ns, std::string_view kind, std::string_view name,
                               const std::string& uid) const {
    if (!uid.empty() && made_.empty()) return uid;
    const auto made = Made(kind, name);
    if (!uid.empty() && !made_.contains(ns + made)) return uid;
    const auto known = known_.find(ns + made);
    return known == known_.end() ? made : known->second;
  }

 private:
  static std::string Made(std::string_view kind, std::string_view name) {
    return std::string("/").append(kind).append("/").append(name);
  }

  std::map<std::string, std::string> known_;
  std::set<std::string> made_;
  bool by_name_ = false;
};

// A Deployment repeats its ReplicaSet's refusal, so it is judged in place of one that was not saved.
bool IsJudgedByDeployment(const model::Event& event, const model::Snapshot& snapshot) {
  if (event.reason != state::kRefusedReason || event.about.kind != "ReplicaSet") return false;
  const auto is = [&](model::Kind kind, std::string_view name) {
    return std::ranges::any_of(snapshot.workloads, [&](const model::Workload& workload) {
      return workload.kind == kind && workload.meta.name == name && workload.meta.ns == event.Namespace();
    });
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
  const auto set_sync = [&] {
    for (const auto& info : model::kKinds) engine->SetSync(info.kind, "", state::SyncStatus::kPartial);
    for (const auto& [kind, ns] : snapshot.complete) set_current(kind, ns);
  };
  set_sync();

  Uids uids(snapshot);
  const auto put = [&](model::Object object) { engine->Put(std::move(object), /*live=*/false, now); };
  for (const auto& node : snapshot.nodes) put(node);
  for (const auto& ns : snapshot.namespaces) put(ns);
  for (const auto& object : snapshot.others) put(uids.Complete(object));

  std::set<std::string> with_children;
  for (const auto& workload : snapshot.workloads) {
    if (const auto* parent = workload.meta.Controller()) with_children.insert(parent->uid);
    // Beside owners of its kind, a refusal whose own owner is absent is stale, or was not asked about.
    set_current(workload.kind, "");
  }
  for (const auto& workload : snapshot.workloads) {
    auto complete = uids.Complete(workload);
    if (TraitsOf(workload.kind).HasReplicaSets() && !with_children.contains(workload.meta.uid)) {
      engine->StandIn(std::get<model::Workload>(complete), now);
    }
    put(std::move(complete));
  }

  // Events go in before their Pods, because a Pod's exits are judged with its Events.
  if (uids.pods_go_by_name())
    snapshot.pods.ForEach([&](const model::Pod& pod) { uids.Complete(model::Pod{pod.meta}); });
  for (auto event : snapshot.events) {
    if (IsJudgedByDeployment(event, snapshot)) continue;
    event.about.uid = uids.Of(event.Namespace(), event.about.kind, event.about.name, event.about.uid);
    put(std::move(event));
  }
  snapshot.pods.ForEach([&](const model::Pod& pod) { put(uids.Complete(pod)); });
  for (auto& slice : InferSlices(snapshot)) put(std::move(slice));
  set_sync();
  // A Deployment's ReplicaSets are read together, so one that is absent beside another is gone.
  for (const auto& workload : snapshot.workloads) {
    if (workload.kind == model::Kind::kReplicaSet) set_current(workload.kind, workload.meta.ns);
  }
  return engine;
}

}  // namespace podstall::engine
