#pragma once

#include <set>

#include "state/cluster_state.h"

namespace podstall::state {

// The answer about one object. Absent takes a store that is current: what cannot be seen is never missing.
enum class Presence : uint8_t { kPresent, kAbsent, kUnknown };

template <class Value>
struct Lookup {
  Presence presence = Presence::kUnknown;
  const Value* value = nullptr;  // Set if it is present.

  [[nodiscard]] bool absent() const { return presence == Presence::kAbsent; }
  explicit operator bool() const { return value != nullptr; }
  const Value* operator->() const { return value; }
};

// Kinds, each with a namespace, that a rule asked about and got no answer on.
using Unanswered = std::set<std::pair<model::Kind, std::string>>;

// What rules read the cluster through, for one decision. It records each question, so that a change to the
// answer can wake the object that asked. Answers are valid until the state changes.
class ClusterView {
 public:
  explicit ClusterView(const ClusterState& state) : state_(state) {}

  template <class Record>
  [[nodiscard]] Lookup<Stored<Record>> Get(std::string_view ns, std::string_view name) const {
    constexpr auto kKind = model::kKindOf<Record>;
    dependencies_.push_back(NameKey(Name(kKind), ns, name));
    const auto sync = Consult(kKind, ns);
    const auto* value = sync >= SyncStatus::kPartial ? state_.LastSeen<Record>(ns, name) : nullptr;
    if (value != nullptr) return {Presence::kPresent, value};
    if (sync == SyncStatus::kCurrent) return {Presence::kAbsent};
    unanswered_.emplace(kKind, ns);
    return {};
  }

  // What Events told about one object. With a `uid`, those about another object of its name are left out.
  [[nodiscard]] std::vector<EventFact> EventsOf(std::string_view kind, std::string_view ns,
                                                std::string_view name, std::string_view uid) const {
    std::vector<EventFact> facts;
    for (const auto& fact : state_.facts().Of(dependencies_.emplace_back(EventsKey(kind, ns, name, uid)))) {
      if (uid.empty() || fact.about_uid == 0 || fact.about_uid == KeyOf(uid)) facts.push_back(fact);
    }
    return facts;
  }

  // Empty unless the Nodes are known.
  [[nodiscard]] std::optional<NodeMatchCounts> CountNodes(const model::PodSpec& spec) const {
    dependencies_.push_back(AllNodesKey());
    if (Consult(model::Kind::kNode, "") < SyncStatus::kPartial) return std::nullopt;
    return state_.node_pool().CountMatches(spec);
  }

  [[nodiscard]] bool IsCurrent(model::Kind kind, std::string_view ns) const {
    return state_.Sync(kind, ns) == SyncStatus::kCurrent;
  }

  [[nodiscard]] const std::vector<Key>& dependencies() const { return dependencies_; }
  [[nodiscard]] const Unanswered& unanswered() const { return unanswered_; }
  // An answer was Unknown only because a watch is behind.
  [[nodiscard]] bool behind() const { return behind_; }

 private:
  SyncStatus Consult(model::Kind kind, std::string_view ns) const {
    const auto sync = state_.Sync(kind, ns);
    behind_ = behind_ || sync == SyncStatus::kBehind;
    return sync;
  }

  const ClusterState& state_;
  mutable std::vector<Key> dependencies_;
  mutable Unanswered unanswered_;
  mutable bool behind_ = false;
};

}  // namespace podstall::state
