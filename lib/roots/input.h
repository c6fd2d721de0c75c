#pragma once

#include <functional>
#include <map>
#include <span>
#include <typeindex>
#include <unordered_map>

#include "custom/row.h"
#include "roots/by_label.h"
#include "roots/progress.h"
#include "state/cluster_view.h"

namespace podstall::roots {

// A workload that exists, whether or not it has Pods.
struct KnownWorkload {
  model::WorkloadName name;
  const state::WorkloadState* state;
};

// All that roots are looked for in, at one moment. Asking is recorded in the view, and answers are
// remembered, so nothing may change while a RootInput lives.
class RootInput {
 public:
  // `all_pods` is false if only the Pods with certain labels are watched.
  RootInput(const state::ClusterView& view, std::vector<const Stall*> stalls,
            std::function<std::vector<Occupant>()> occupants, bool all_pods, WallTime now,
            std::function<std::vector<Witness>()> witnesses);

  [[nodiscard]] const state::ClusterView& view() const { return view_; }
  [[nodiscard]] WallTime now() const { return now_; }
  // Whether this time has come. If not, the answer is due to change then.
  [[nodiscard]] bool HasCome(WallTime time) {
    if (time > now_) changes_at_ = std::min(changes_at_.value_or(time), time);
    return time <= now_;
  }
  [[nodiscard]] MaybeTime changes_at() const { return changes_at_; }

  // An index of a rule's own, which `fill` makes once for each `scope`, such as a namespace.
  template <class Item, class Fill>
  [[nodiscard]] const ByKey<Item>& Index(std::string_view scope, Fill fill) {
    auto& index = indexes_[{typeid(Fill), state::KeyOf(scope)}];
    if (!index) {
      const auto made = std::make_shared<ByKey<Item>>();
      fill(*made);
      index = made;
    }
    return *static_cast<const ByKey<Item>*>(index.get());
  }

  // The namespaces that have a Service of this name.
  [[nodiscard]] std::span<const std::string_view> NamespacesOfService(std::string_view service);
  // Whether a Pod that is not known does not exist.
  bool KnowsPods(const std::string& ns);
  // The likeliest to be at fault first. Pods that are being deleted are left out.
  [[nodiscard]] std::span<const Stall* const> StallsIn(const std::string& ns);
  // The Stalls whose Pods have all these labels.
  [[nodiscard]] std::vector<const Stall*> StallsWith(const std::string& ns, const model::StringMap& labels);
  [[nodiscard]] std::vector<const Stall*> StallsMatching(const std::string& ns,
                                                         const model::Selector& selector,
                                                         size_t most = SIZE_MAX);
  // The Stalls of a workload, or of a direct owner.
  [[nodiscard]] std::vector<const Stall*> StallsOf(const std::string& ns,
                                                   const model::WorkloadName& workload);
  // Those of DaemonSets, in every namespace.
  [[nodiscard]] std::span<const Stall* const> Agents() {
    scanned_ += agents_.size();
    saw_agents_ = true;
    return agents_;
  }
  [[nodiscard]] const std::vector<Occupant>& Occupants();
  [[nodiscard]] std::span<const Occupant> OccupantsIn(const std::string& ns);
  // Those of the workloads that have this name, whatever their kind.
  [[nodiscard]] std::span<const Occupant> OccupantsOf(const std::string& ns, const std::string& workload);
  [[nodiscard]] std::vector<const Occupant*> OccupantsWith(const std::string& ns,
                                                           const model::StringMap& labels);
  [[nodiscard]] std::vector<const Occupant*> OccupantsMatching(const std::string& ns,
                                                               const model::Selector& selector);
  // As in ByLabel::Near.
  [[nodiscard]] std::vector<const Occupant*> OccupantsNear(const std::string& ns,
                                                           const model::StringMap& labels);
  // Those that have a Passage.
  [[nodiscard]] std::span<const Witness> PassagesIn(const std::string& ns);
  [[nodiscard]] std::span<const Witness> WitnessesOf(const std::string& ns,
                                                     const model::WorkloadName& workload);
  // Those that keep Pods running. A ReplicaSet goes by the name of its owner, such as a Rollout.
  [[nodiscard]] const std::vector<KnownWorkload>& WorkloadsIn(const std::string& ns);
  [[nodiscard]] std::vector<const KnownWorkload*> WorkloadsWith(const std::string& ns,
                                                                const model::StringMap& labels);
  [[nodiscard]] std::vector<const KnownWorkload*> WorkloadsMatching(const std::string& ns,
                                                                    const model::Selector& selector);
  [[nodiscard]] std::vector<const KnownWorkload*> WorkloadsNear(const std::string& ns,
                                                                const model::StringMap& labels);
  // Whether it wants no Pods. One such as a Rollout is a KnownWorkload once for each of its ReplicaSets.
  [[nodiscard]] bool IsIdle(const std::string& ns, const model::WorkloadName& workload);
  // The Deployments in any namespace that are named like the row's operator.
  [[nodiscard]] const state::Listing<state::WorkloadState>& OperatorsOf(const custom::Row& row);
  // The custom resources at hand that have `key` among their `keys_of`, in order of kind, namespace and name.
  // An empty `ns` stands for all. No further kind is asked for.
  using Resources = std::vector<const model::CustomResource*>;
  using KeysOf = std::vector<std::string> (*)(const model::CustomResource&);
  [[nodiscard]] const Resources& ResourcesUnder(const std::string& ns, KeysOf keys_of,
                                                const std::string& key);
  [[nodiscard]] Resources ResourcesUnderEither(const std::string& ns, KeysOf keys_of, const std::string& key,
                                               const std::string& other);
  // Those whose rows say that they make this Secret or ConfigMap.
  [[nodiscard]] std::span<const model::CustomResource* const> MakersOf(const model::ObjectRef& object);
  // Null unless the resource is held up, and no Pod tells of that.
  [[nodiscard]] const Stall* StallOf(const model::CustomResource& resource) const;
  // The slices of a Service as one. Empty if they cannot be seen.
  [[nodiscard]] std::optional<state::EndpointsState> EndpointsOf(const std::string& ns,
                                                                 const std::string& service);

  // How much has been searched so far. A unit is about one comparison of two names.
  [[nodiscard]] size_t work() const { return view_.listed() + searched_ + scanned_ / kScansPerUnit; }
  // The namespaces whose Stalls were asked for.
  [[nodiscard]] const std::set<std::string>& visited() const { return visited_; }
  // Otherwise no answer has depended on which Pods are held up.
  [[nodiscard]] bool HasSeenPods() const { return saw_agents_ || !visited_.empty(); }

 private:
  using KindAndName = std::pair<std::string_view, std::string_view>;
  struct Workloads {
    std::vector<KnownWorkload> all;
    ByLabel<KnownWorkload> by_label;
    std::set<KindAndName> busy;
  };
  struct Witnesses {
    std::map<std::pair<std::string, std::string>, std::vector<Witness>> by_workload;
    std::vector<Witness> with_passage;
  };

  static constexpr size_t kScansPerUnit = 32;

  Workloads& WorkloadsOf(const std::string& ns);
  const std::vector<Occupant>& SortedOccupants();
  ByLabel<Stall>& StallsByLabel(const std::string& ns);
  ByLabel<Occupant>& OccupantsByLabel(const std::string& ns);
  const Witnesses& WitnessesIn(const std::string& ns);

  const state::ClusterView& view_;
  std::map<std::string_view, std::vector<const Stall*>> stalls_;                       // These by namespace.
  std::optional<std::map<std::string_view, std::vector<std::string_view>>> services_;  // By name.
  std::map<std::string, ByLabel<Stall>> stalls_by_label_;
  std::map<std::string, std::map<KindAndName, std::vector<const Stall*>>> stalls_by_workload_;
  std::map<std::string, ByLabel<Occupant>> occupants_by_label_;
  std::map<std::string, Workloads> workloads_;
  std::map<std::string, std::multimap<std::string_view, const state::EndpointsState*>> slices_;
  std::map<std::vector<std::string>, state::Listing<state::WorkloadState>> operators_;
  std::map<std::string, std::unordered_map<KeysOf, std::unordered_map<std::string, Resources>>> resources_;
  std::map<std::pair<model::Kind, std::string>, std::map<std::string, Resources>> makers_;
  std::map<std::tuple<model::Kind, std::string_view, std::string_view>, const Stall*> of_resources_;
  std::vector<const Stall*> agents_;
  std::map<std::pair<std::type_index, state::Key>, std::shared_ptr<const void>> indexes_;
  std::function<std::vector<Occupant>()> list_occupants_;
  std::optional<std::vector<Occupant>> occupants_;
  std::function<std::vector<Witness>()> list_witnesses_;
  std::optional<std::map<std::string_view, Witnesses>> witnesses_;  // By namespace.
  std::set<std::string> visited_;
  size_t searched_ = 0, scanned_ = 0;  // Most items of a scan are passed over at a glance.
  bool saw_agents_ = false;
  bool all_pods_;
  WallTime now_;
  MaybeTime changes_at_;
};

}  // namespace podstall::roots
