#include "state/taints.h"

#include <algorithm>

#include "base/text.h"

namespace podstall::state {
namespace {

struct TaintRow {
  std::string_view key;  // * stands for any text.
  TaintClass purpose;
};

constexpr TaintRow kTaintRows[] = {
    {kCordonTaint, TaintClass::kCordoned},

    {"node.kubernetes.io/not-ready", TaintClass::kUnhealthy},
    {"node.kubernetes.io/unreachable", TaintClass::kUnhealthy},
    {"node.kubernetes.io/*-pressure", TaintClass::kUnhealthy},
    {"node.kubernetes.io/network-unavailable", TaintClass::kUnhealthy},
    {"node.kubernetes.io/out-of-service", TaintClass::kUnhealthy},
    {"node.cloudprovider.kubernetes.io/uninitialized", TaintClass::kUnhealthy},
    {"node.cloudprovider.kubernetes.io/shutdown", TaintClass::kUnhealthy},

    {"karpenter.sh/unregistered", TaintClass::kStarting},
    {"readiness.k8s.io/*", TaintClass::kStarting},
    {"*/agent-not-ready", TaintClass::kStarting},  // Cilium and the CSI drivers of AWS and Azure.
    {"cni.istio.io/not-ready", TaintClass::kStarting},
    {"node.cluster.x-k8s.io/uninitialized", TaintClass::kStarting},
    {"startup-taint.cluster-autoscaler.kubernetes.io/*", TaintClass::kStarting},
    {"ignore-taint.cluster-autoscaler.kubernetes.io/*", TaintClass::kStarting},

    {"ToBeDeletedByClusterAutoscaler", TaintClass::kLeaving},
    {"karpenter.sh/disrupted", TaintClass::kLeaving},
    {"karpenter.sh/disruption", TaintClass::kLeaving},  // Before Karpenter 1.0.
    {"aws-node-termination-handler/*", TaintClass::kLeaving},
    {"cloud.google.com/impending-node-termination", TaintClass::kLeaving},

    {"node-role.kubernetes.io/control-plane", TaintClass::kReserved},
    {"node-role.kubernetes.io/master", TaintClass::kReserved},
    {"node-role.kubernetes.io/controlplane", TaintClass::kReserved},
    {"node-role.kubernetes.io/etcd", TaintClass::kReserved},
    {"CriticalAddonsOnly", TaintClass::kReserved},
};

bool Tolerates(const model::Toleration& it, const model::Taint& taint) {
  if ((!it.effect.empty() && it.effect != taint.effect) || (!it.key.empty() && it.key != taint.key))
    return false;
  if (OneOf(it.op, {"", "Equal"})) return it.value == taint.value;
  return it.op == "Exists" || Compares(taint.value, it.op, it.value);
}

}  // namespace

TaintClass ClassOfTaint(std::string_view taint_key) {
  for (const auto& [key, purpose] : kTaintRows) {
    if (GlobMatch(key, taint_key)) return purpose;
  }
  return TaintClass::kDedicated;
}

const model::Taint* WorstTaint(const model::PodSpec& spec, const std::vector<model::Taint>& taints) {
  const model::Taint* worst = nullptr;
  for (const auto& taint : taints) {
    if (std::ranges::any_of(spec.tolerations, [&](const auto& it) { return Tolerates(it, taint); })) continue;
    if (worst == nullptr || ClassOfTaint(taint.key) > ClassOfTaint(worst->key)) worst = &taint;
  }
  return worst;
}

bool Compares(std::string_view left, std::string_view op, std::string_view right) {
  const auto a = ParseNumber<int64_t>(left);
  const auto b = ParseNumber<int64_t>(right);
  return a && b && ((op == "Gt" && *a > *b) || (op == "Lt" && *a < *b));
}

}  // namespace podstall::state
