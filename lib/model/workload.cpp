#include "model/workload.h"

#include "model/kinds.h"

namespace podstall::model {

const Owner* WorkloadAbove(const Workload& owner) {
  const bool stands_in = owner.kind == Kind::kReplicaSet || owner.kind == Kind::kJob;
  return stands_in ? owner.meta.Controller() : nullptr;
}

WorkloadName ApparentWorkload(const Meta& pod) {
  const auto* owner = pod.Controller();
  if (owner == nullptr || owner->kind == "Node") return {"Pod", pod.name};
  if (owner->kind == "ReplicaSet") {
    const auto suffix = std::string("-").append(Get(pod.labels, "pod-template-hash"));
    if (suffix.size() > 1 && owner->name.size() > suffix.size() && owner->name.ends_with(suffix)) {
      return {"Deployment", owner->name.substr(0, owner->name.size() - suffix.size())};
    }
  }
  return {owner->kind, owner->name};
}

}  // namespace podstall::model
