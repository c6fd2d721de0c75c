#pragma once

#include "model/pod.h"

namespace podstall::state {

inline constexpr std::string_view kCordonTaint = "node.kubernetes.io/unschedulable";

// What a taint is for.
enum class TaintClass : uint8_t {
  kCordoned,
  kStarting,   // An agent takes it off when it has made the node ready for Pods.
  kUnhealthy,  // Kubernetes' own, for a node that is down, starting or under pressure.
  kLeaving,    // An autoscaler or the cloud is removing the node.
  kDedicated,  // Someone's own.
  kReserved,   // The control plane's, which repels every ordinary Pod and says nothing about this one.
};

[[nodiscard]] TaintClass ClassOfTaint(std::string_view taint_key);

// The taint tells of the node's state, so a toleration is no cure.
[[nodiscard]] inline bool IsPassing(std::string_view taint_key) {
  return ClassOfTaint(taint_key) < TaintClass::kDedicated;
}

// Of the taints that the Pod does not tolerate, the one with the last TaintClass, or null.
[[nodiscard]] const model::Taint* WorstTaint(const model::PodSpec& spec,
                                             const std::vector<model::Taint>& taints);

// Applies the operator Gt or Lt. False for any other, and unless both sides are whole numbers.
[[nodiscard]] bool Compares(std::string_view left, std::string_view op, std::string_view right);

}  // namespace podstall::state
