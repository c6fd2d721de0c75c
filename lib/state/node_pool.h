#pragma once

#include <unordered_map>

#include "model/pod.h"

// The scheduler counts a node at the first filter that it fails, and taints come before labels. So a pool
// that is down, a forgotten toleration and a misspelt selector can all give the same message, and newer
// schedulers name no taint either. The Nodes themselves tell these apart.
namespace podstall::state {

// What is kept of a Node's health.
struct NodeState {
  enum class Health : uint8_t { kReady, kNotReady, kSilent };
  Health health = Health::kReady;
  MaybeTime changed;
  std::string text;  // Why it is not ready.

  explicit NodeState(const model::Node& node);
  bool operator==(const NodeState&) const = default;
};

// What a taint is for.
enum class TaintClass : uint8_t {
  kCordoned,
  kUnhealthy,  // Kubernetes' own, for a node that is down, starting or under pressure.
  kDedicated,  // Someone's own.
  kReserved,   // The control plane's, which repels every ordinary Pod and says nothing about this one.
};

[[nodiscard]] TaintClass ClassOfTaint(std::string_view taint_key);

// The Nodes that one Pod selects. Each is counted once: as open to the Pod, or under the last TaintClass
// among the taints that the Pod does not tolerate there.
struct NodeMatchCounts {
  int known = 0;  // All nodes, selected or not.
  int open = 0, cordoned = 0, unhealthy = 0, dedicated = 0, reserved = 0;
  model::Taint taint;  // The commonest on the dedicated nodes, or else on the reserved ones.
  int tainted = 0;     // How many of those have it.

  [[nodiscard]] int Selected() const { return open + cordoned + unhealthy + dedicated + reserved; }
};

// The taints and labels of a cluster's Nodes.
class NodePool {
 public:
  // True if that changed anything. `key` is the caller's name for the Node.
  bool Put(size_t key, const model::Node& node);
  void Remove(size_t key);

  // Empty if no Node is known, or if the Pod selects by a Node's name or by comparing numbers.
  [[nodiscard]] std::optional<NodeMatchCounts> CountMatches(const model::PodSpec& spec) const;

 private:
  struct Traits {
    std::vector<size_t> labels;  // Sorted hashes of each "key" and "key=value", to save memory.
    std::vector<model::Taint> taints;
    bool operator==(const Traits&) const = default;
  };

  std::unordered_map<size_t, Traits> nodes_;
  // The Pods of a workload all ask the same, and there may be thousands of them and of Nodes.
  mutable std::unordered_map<std::string, NodeMatchCounts> answers_;
};

}  // namespace podstall::state
