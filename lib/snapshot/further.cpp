#include "snapshot/further.h"

#include <algorithm>

#include "engine/load.h"

namespace podstall::snapshot {
namespace {

using model::Kind;

// Up to this many Nodes are asked for by name, which spares a large cluster the list of all.
constexpr size_t kFewNodes = 10;
// Enough to follow chains through a dozen namespaces.
constexpr size_t kMostLists = 150;

// A Pod that has completed, or is Ready without a restart or a stall behind it, gets no diagnosis.
bool MayNeedItsNode(const model::Pod& pod) {
  const auto restarted = [](const model::ContainerStatus& status) { return status.restarts > 0; };
  const auto is_podstalls = [](const auto& entry) {
    return entry.first.starts_with(model::kAnnotationPrefix);
  };
  if (pod.spec.node.empty()) return false;
  if (pod.meta.deleted) return true;
  return pod.status.phase != "Succeeded" &&
         (!pod.IsReady() || std::ranges::any_of(pod.status.init_containers, restarted) ||
          std::ranges::any_of(pod.status.containers, restarted) ||
          std::ranges::any_of(pod.meta.annotations, is_podstalls));
}

class Fetcher {
 public:
  Fetcher(Lister& lister, const std::string& ns) : lister_(lister), ns_(ns) {}

  void Run() {
    for (bool more = true; more;) {
      FetchNodes();
      state::Unanswered asked;
      const auto reports = engine::Load(lister_.snapshot(), {}, Now())->List({ns_}, Now(), &asked);
      more = FetchAgents(reports);
      for (const auto& [kind, ns] : asked) {
        // All of a cluster's ConfigMaps or Secrets would be too much to read.
        const bool bulky = kind == Kind::kConfigMap || kind == Kind::kSecret;
        more = Fetch(kind, ns_.empty() && !bulky ? "" : ns) || more;
      }
    }
  }

 private:
  // These return whether they have listed anything.

  bool Fetch(Kind kind, const std::string& ns) {
    if (tried_.size() >= kMostLists || !tried_.emplace(kind, ns).second) return false;
    if (kind == Kind::kOtherPolicy) return lister_.ListOtherPolicies();
    // What is hidden elsewhere is told with the chain that it hides.
    if (!lister_.ListMore({kind, ns}, /*worth_a_note=*/ns == ns_)) return false;
    if (kind != Kind::kPod || ns.empty()) return true;
    // Those that were read with one Pod or workload pass for all.
    for (const Kind with_pods : {Kind::kEvent, Kind::kReplicaSet}) Fetch(with_pods, ns);
    return true;
  }

  // The Pods of DaemonSets, on the nodes where a plugin fails.
  bool FetchAgents(const std::vector<engine::Report>& reports) {
    if (lister_.snapshot().HasAll(Kind::kPod, "")) return false;
    std::set<std::string> nodes;
    for (const auto& report : reports) {
      if (roots::MayBeHeldByAgent(report.finding)) nodes.insert(report.node);
    }
    if (nodes.empty() || std::exchange(has_agents_, true)) return false;
    if (nodes.size() > kFewNodes || nodes.contains("")) nodes = {""};
    return std::ranges::all_of(nodes, [&](const std::string& node) {
      const auto list = [&](const std::string& ns) {
        return lister_.ListMore(
            {Kind::kPod, ns, "pod-template-generation", node.empty() ? "" : FieldIs("spec.nodeName", node)},
            /*worth_a_note=*/false);
      };
      return list("") || list("kube-system");
    });
  }

  void FetchNodes() {
    if (tried_.contains({Kind::kNode, ""})) return;
    auto& snapshot = lister_.snapshot();
    auto names = nodes_;
    bool all = false;
    snapshot.ForEachWholePod([&](const model::Pod& pod) {
      if (MayNeedItsNode(pod)) names.insert(pod.spec.node);
      all = all || diagnosis::DependsOnAllNodes(pod);
    });
    all = all || names.size() > kFewNodes;
    const auto list = [&](const std::string& fields) {
      return lister_.ListMore({Kind::kNode, "", "", fields}, /*worth_a_note=*/true);
    };
    const bool allowed = all ? list("") : std::ranges::all_of(names, [&](const std::string& name) {
      return nodes_.contains(name) || list(FieldIs("metadata.name", name));
    });
    if (allowed) snapshot.complete.emplace(Kind::kNode, "");
    if (!allowed) snapshot.complete.erase({Kind::kNode, ""});
    nodes_ = std::move(names);
    if (all || !allowed) tried_.emplace(Kind::kNode, "");
  }

  Lister& lister_;
  const std::string& ns_;
  state::Unanswered tried_;
  std::set<std::string> nodes_;  // Those that were asked for.
  bool has_agents_ = false;
};

}  // namespace

void FetchWhatRulesAsk(Lister& lister, const std::string& ns) { Fetcher(lister, ns).Run(); }

}  // namespace podstall::snapshot
