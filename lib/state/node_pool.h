#pragma once

#include <map>
#include <unordered_map>

#include "base/near_miss.h"
#include "model/pod.h"
#include "model/quantity.h"
#include "state/pair_table.h"
#include "state/taints.h"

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
  std::string arch;

  explicit NodeState(const model::Node& node);
  bool operator==(const NodeState&) const = default;
};

// The most of one resource that is allocatable on any one of the Nodes that a Pod selects.
struct Offer {
  model::Quantity open;    // Among those that are open to the Pod.
  model::Quantity barred;  // Among the others.
  model::Taint taint;      // What bars the one with the most.
};

// Something that a Pod requires of a label, and that no Node has.
struct UnmetLabel {
  model::SelectorExpression wanted;
  std::string near_miss;            // Such as "pool=web". May be empty.
  std::vector<std::string> values;  // The first few that Nodes have under that key.
};

// The Nodes that one Pod selects. Each is counted once: as open to the Pod, or under the last TaintClass
// among the taints that the Pod does not tolerate there.
struct NodeMatchCounts {
  struct Barred {
    int nodes = 0;
    model::Taint taint;  // The commonest on them.
    int tainted = 0;     // How many have it.
  };

  int known = 0;  // All nodes, selected or not.
  int selected = 0, open = 0;
  std::map<TaintClass, Barred> barred;
  // There are workers, but it selects only closed nodes of the control plane, and does not ask for those.
  bool only_control_plane = false;
  std::optional<UnmetLabel> unmet;  // Sought only if none is selected.

  bool sized = true;  // Each open one says what is allocatable.
  std::map<std::string, Offer, std::less<>> offers;
  std::vector<std::string> resources;  // Those of which any Node, selected or not, has some.

  [[nodiscard]] Barred By(TaintClass purpose) const {
    const auto found = barred.find(purpose);
    return found == barred.end() ? Barred{} : found->second;
  }
};

// The Nodes that every term of the required node affinity is confined to, as a DaemonSet's Pod is to one.
// Empty if a term may select any.
[[nodiscard]] std::vector<std::string> NamedNodes(const model::PodSpec& spec);

// Those of its containers and sidecars, each with a protocol.
[[nodiscard]] std::vector<model::ContainerPort> HostPortsOf(const model::PodSpec& spec);
// "443" or "53/UDP"
[[nodiscard]] std::string PortText(const model::ContainerPort& port);

// The taints, labels and sizes of a cluster's Nodes.
class NodePool {
 public:
  // True if that changed anything.
  bool Put(const model::Node& node);
  void Remove(const std::string& name);

  // Empty if no Node is known.
  [[nodiscard]] std::optional<NodeMatchCounts> CountMatches(const model::PodSpec& spec) const;

 private:
  struct Traits {
    std::vector<const PairTable::Pair*> labels, allocatable;  // Sorted by address.
    std::vector<model::Taint> taints;
    bool control_plane = false;
    bool operator==(const Traits&) const = default;
  };

  using Nodes = std::unordered_map<std::string, Traits>;
  using Members = std::vector<const Nodes::value_type*>;
  // The Nodes that have a label of one key.
  struct Labelled {
    std::map<std::string_view, Members> by_value;
    std::optional<NameIndex> values;  // Made when a near miss is first sought.
  };

  void Release(const Traits& traits);
  void ForgetAnswers();
  // Null if no Node has it.
  [[nodiscard]] Labelled* WithKey(const std::string& key) const;
  [[nodiscard]] const Members& WithLabel(const std::string& key, const std::string& value) const;
  // At least those that the labels in `spec` select.
  [[nodiscard]] Members Candidates(const model::PodSpec& spec) const;
  [[nodiscard]] std::string CloseLabel(const model::SelectorExpression& test) const;
  [[nodiscard]] std::optional<UnmetLabel> FindUnmet(const model::PodSpec& spec) const;
  [[nodiscard]] NodeMatchCounts Count(const model::PodSpec& spec) const;

  PairTable labels_, allocatable_;
  Nodes nodes_;
  mutable std::map<std::string, Labelled> by_key_;  // Those that were asked about.
  // The Pods of a workload all ask the same, and there may be thousands of them and of Nodes.
  mutable std::unordered_map<std::string, NodeMatchCounts> answers_;
};

}  // namespace podstall::state
