#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <typeindex>

#include "state/fact_store.h"
#include "state/log_store.h"
#include "state/node_pool.h"
#include "state/sink.h"
#include "state/summaries.h"
#include "state/volume_pool.h"

namespace podstall::state {

// What is stored of a record: the record itself, or a summary of one that is large or changes often.
template <class Record>
Record SummaryOf(const Record&);
NodeState SummaryOf(const model::Node&);
EndpointsState SummaryOf(const model::EndpointSlice&);
WorkloadState SummaryOf(const model::Workload&);
template <class Record>
using Stored = decltype(SummaryOf(std::declval<Record>()));

// The key under which the Events about an object are filed. The engine knows Pods and their owners by UID.
// A Pod's spec knows every other object by name, so their Events are filed by name.
[[nodiscard]] Key EventsKey(std::string_view kind, std::string_view ns, std::string_view name,
                            std::string_view uid);
// Stands for the taints, labels and sizes of all Nodes.
[[nodiscard]] inline Key AllNodesKey() { return NameKey("Node", "", ""); }

// Stands for all objects of a kind in a namespace, or in all if that is empty.
[[nodiscard]] inline Key ListKey(model::Kind kind, std::string_view ns) { return KeyOf(ns, Name(kind), "*"); }

// What rules may ask about: a store for each kind, and how current it is. Events are stored as facts. Pods
// have no store here, because the engine keeps less of them than a record.
class ClusterState {
 public:
  // `is_needed` is FactStore's and LogStore's. `on_change` gets the key of whatever a view would now answer
  // otherwise.
  ClusterState(size_t max_fact_bytes, std::function<bool(Key)> is_needed, std::function<void(Key)> on_change);

  // These are Sink's. SetSync returns whether the status is a new one.
  void Put(const model::Object& object);
  void PutWorkload(const model::Workload& workload);
  void Remove(model::Kind kind, const model::Meta& meta);
  bool SetSync(model::Kind kind, const std::string& ns, SyncStatus status);

  // Those of which it has, or has had, objects or a status.
  [[nodiscard]] std::vector<model::Kind> CustomKinds() const;
  [[nodiscard]] SyncStatus Sync(model::Kind kind, std::string_view ns) const;
  // The same, but a store that has fallen behind counts as it did before.
  [[nodiscard]] SyncStatus LastKnownSync(model::Kind kind, std::string_view ns) const;
  // Whether an object exists that was too large to store. An empty `name` stands for any in the namespace.
  [[nodiscard]] bool IsTooLarge(model::Kind kind, std::string_view ns, std::string_view name = {}) const;
  [[nodiscard]] FactStore& facts() { return facts_; }
  [[nodiscard]] const FactStore& facts() const { return facts_; }
  [[nodiscard]] LogStore& logs() { return logs_; }
  [[nodiscard]] const LogStore& logs() const { return logs_; }
  [[nodiscard]] const NodePool& node_pool() const { return node_pool_; }
  [[nodiscard]] const VolumePool& volume_pool() const { return volume_pool_; }

  // The object as it was last seen, however long ago, or null. Rules ask a ClusterView instead.
  template <class Record>
  [[nodiscard]] const Stored<Record>* LastSeen(std::string_view ns, std::string_view name,
                                               model::Kind kind = model::kKindOf<Record>) const {
    const auto& store = StoreOf<Record>(kind);
    const auto entry = store.find(Name{ns, name});
    return entry == store.end() ? nullptr : &entry->second;
  }

  // Calls visit(ns, name, object) for each one in `ns`, or in all if that is empty, in order of name.
  template <class Record>
  void ForEach(model::Kind kind, std::string_view ns, auto visit) const {
    const auto& store = StoreOf<Record>(kind);
    for (auto entry = store.lower_bound(Name{ns, ""});
         entry != store.end() && (ns.empty() || entry->first.first == ns); ++entry) {
      visit(entry->first.first, entry->first.second, entry->second);
    }
  }

  // What makes an index, the variant that it makes, and whether it was made from what was last known.
  using IndexName = std::tuple<std::type_index, Key, bool>;
  // For ClusterView::Index. One is dropped as soon as an object of its kind and namespace changes.
  [[nodiscard]] std::shared_ptr<const void> FindIndex(model::Kind kind, std::string_view ns,
                                                      const IndexName& name) const;
  void KeepIndex(model::Kind kind, std::string_view ns, const IndexName& name,
                 std::shared_ptr<const void> index) const;

 private:
  using Name = std::pair<std::string_view, std::string_view>;  // Namespace and name.
  struct ByName {
    using is_transparent = void;
    bool operator()(Name a, Name b) const { return a < b; }
  };
  template <class Record>
  using Store = std::map<std::pair<std::string, std::string>, Stored<Record>, ByName>;
  template <class... Records>
  static std::variant<Store<Records>...> StoreFor(std::variant<Records...>);

  struct Statuses {
    SyncStatus now = SyncStatus::kUnwatched;
    SyncStatus last_known = SyncStatus::kUnwatched;
  };
  struct OfKind {
    decltype(StoreFor(model::Object{})) store;
    std::set<std::pair<std::string, std::string>, ByName> too_large;
    absl::flat_hash_map<Key, Statuses> sync;  // By namespace.
  };

  // A custom kind has no place until it is first written to.
  OfKind& Of(model::Kind kind);
  [[nodiscard]] const OfKind& Of(model::Kind kind) const;
  template <class Record>
  [[nodiscard]] const Store<Record>& StoreOf(model::Kind kind) const {
    return std::get<model::kRecord<Record>>(Of(kind).store);
  }
  template <class Record>
  void Keep(model::Kind kind, const Record& record);
  [[nodiscard]] Statuses StatusesOf(model::Kind kind, std::string_view ns) const;
  void Changed(model::Kind kind, Name name);
  void LeaveVolumePool(std::string_view name);

  std::deque<OfKind> kinds_;
  mutable std::map<Key, std::map<IndexName, std::shared_ptr<const void>>> indexes_;  // By ListKey.
  LogStore logs_;
  FactStore facts_;
  NodePool node_pool_;
  VolumePool volume_pool_;
  std::function<void(Key)> on_change_;
};

}  // namespace podstall::state
