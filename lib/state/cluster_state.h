#pragma once

#include <map>

#include "state/fact_store.h"
#include "state/node_pool.h"
#include "state/sink.h"

namespace podstall::state {

// What is stored of a record: the record itself, but for Nodes, which are large and many.
template <class Record>
using Stored = std::conditional_t<std::is_same_v<Record, model::Node>, NodeState, Record>;

// The key under which the Events about an object are filed. The engine knows Pods and their owners by UID.
// A Pod's spec knows every other object by name, so their Events are filed by name.
[[nodiscard]] Key EventsKey(std::string_view kind, std::string_view ns, std::string_view name,
                            std::string_view uid);
// Stands for the taints and labels of all Nodes.
[[nodiscard]] inline Key AllNodesKey() { return NameKey("Node", "", ""); }

// What rules may ask about: a store for each kind, and how current it is. Events are stored as facts. Pods
// and their owners have no store here, because the engine keeps less of them than a record.
class ClusterState {
 public:
  // `is_needed` is FactStore's. `on_change` gets the key of whatever a view would now answer otherwise.
  ClusterState(size_t max_fact_bytes, std::function<bool(Key)> is_needed, std::function<void(Key)> on_change)
      : facts_(max_fact_bytes, std::move(is_needed)), on_change_(std::move(on_change)) {}

  // These are Sink's. SetSync returns whether the status is a new one.
  void Put(const model::Object& object);
  void Remove(model::Kind kind, const model::Meta& meta);
  [[nodiscard]] uint32_t BeginList() { return ++list_number_; }
  void EndList(model::Kind kind, const std::string& ns, uint32_t list_number);
  bool SetSync(model::Kind kind, const std::string& ns, SyncStatus status);

  [[nodiscard]] SyncStatus Sync(model::Kind kind, std::string_view ns) const;
  [[nodiscard]] uint32_t list_number() const { return list_number_; }
  [[nodiscard]] FactStore& facts() { return facts_; }
  [[nodiscard]] const FactStore& facts() const { return facts_; }
  [[nodiscard]] const NodePool& node_pool() const { return node_pool_; }

  // The object as it was last seen, however long ago, or null. Rules ask a ClusterView instead.
  template <class Record>
  [[nodiscard]] const Stored<Record>* LastSeen(std::string_view ns, std::string_view name) const {
    const auto& store = std::get<model::kRecord<Record>>(stores_);
    const auto entry = store.find(Name{ns, name});
    return entry == store.end() ? nullptr : &entry->second.value;
  }

 private:
  using Name = std::pair<std::string_view, std::string_view>;  // Namespace and name.
  struct ByName {
    using is_transparent = void;
    bool operator()(Name a, Name b) const { return a < b; }
  };
  template <class Record>
  struct Entry {
    Stored<Record> value;
    uint32_t list_number = 0;
  };
  template <class Record>
  using Store = std::map<std::pair<std::string, std::string>, Entry<Record>, ByName>;
  template <class... Records>
  static std::tuple<Store<Records>...> StoresFor(std::variant<Records...>);

  void VisitStore(model::Kind kind, auto visit);
  void Removed(model::Kind kind, Name name);

  decltype(StoresFor(model::Object{})) stores_;
  FactStore facts_;
  NodePool node_pool_;
  std::array<std::map<std::string, SyncStatus, std::less<>>, model::kKinds.size()> sync_;  // By namespace.
  uint32_t list_number_ = 0;
  std::function<void(Key)> on_change_;
};

}  // namespace podstall::state
