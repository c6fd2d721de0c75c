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

// The objects of one kind that can be seen, in order of namespace and name.
template <class Value>
struct Listing {
  struct Item {
    std::string_view ns, name;
    const Value* value;
  };
  std::vector<Item> items;
  bool complete = false;  // There are no others.

  [[nodiscard]] std::vector<std::string> Names() const {
    std::vector<std::string> names;
    names.reserve(items.size());
    for (const auto& item : items) names.emplace_back(item.name);
    return names;
  }
};

// Kinds, each with a namespace, that a rule asked about and got no answer on.
using Unanswered = std::set<std::pair<model::Kind, std::string>>;
// Each is a namespace and a name.
using SecretNames = std::set<std::pair<std::string, std::string>>;

// What rules read the cluster through, for one decision. It records each question, so that a change to the
// answer can wake the object that asked. Answers are valid until the state changes.
class ClusterView {
 public:
  // With `last_known`, a store that has fallen behind answers from what it had. That is for a reader who is
  // told that the answer is old, and never for a decision.
  explicit ClusterView(const ClusterState& state, bool last_known = false)
      : state_(state), last_known_(last_known) {}

  template <class Record>
  [[nodiscard]] Lookup<Stored<Record>> Get(std::string_view ns, std::string_view name,
                                           model::Kind kind = model::kKindOf<Record>) const {
    dependencies_.push_back(NameKey(Name(kind), ns, name));
    const auto sync = Consult(kind, ns);
    const auto* value = sync >= SyncStatus::kPartial ? state_.LastSeen<Record>(ns, name, kind) : nullptr;
    if (value != nullptr) return {Presence::kPresent, value};
    if (sync == SyncStatus::kSynced && !state_.IsTooLarge(kind, ns, name)) return {Presence::kAbsent};
    unanswered_.emplace(kind, ns);
    return {};
  }

  // Null unless the object is at hand. For a kind that is never listed, so that no command tries to.
  template <class Record>
  [[nodiscard]] const Stored<Record>* Peek(std::string_view ns, std::string_view name,
                                           model::Kind kind = model::kKindOf<Record>) const {
    return state_.LastSeen<Record>(ns, name, kind);
  }

  // Null unless it is at hand. A command then reads this one Secret's metadata, and nothing watches it.
  [[nodiscard]] const model::Secret* SecretMetadata(std::string_view ns, std::string_view name) const {
    const auto* secret = Peek<model::Secret>(ns, name);
    if (secret == nullptr && !IsCurrent(model::Kind::kSecret, ns)) wanted_secrets_.emplace(ns, name);
    return secret;
  }

  // An empty `ns` stands for all.
  template <class Record>
  [[nodiscard]] Listing<Stored<Record>> List(std::string_view ns,
                                             model::Kind kind = model::kKindOf<Record>) const {
    dependencies_.push_back(ListKey(kind, ns));
    Listing<Stored<Record>> listing{.complete = Require(kind, ns)};
    state_.ForEach<Record>(
        kind, ns, [&](const std::string& its_ns, const std::string& name, const Stored<Record>& value) {
          if (Sync(kind, its_ns) >= SyncStatus::kPartial) listing.items.push_back({its_ns, name, &value});
        });
    listed_ += listing.items.size();
    return listing;
  }

  // What `build` makes of that Listing, for a rule that would otherwise search it for each stall. It is built
  // once for all views, until the Listing changes. So it may depend on nothing else but its `variant`.
  template <class Record, class Build>
  requires std::is_class_v<Build>
  [[nodiscard]] auto Index(std::string_view ns, Build build, model::Kind kind = model::kKindOf<Record>,
                           Key variant = 0) const {
    using Built = const std::invoke_result_t<Build, const Listing<Stored<Record>>&>;
    const ClusterState::IndexName name{typeid(Build), variant, last_known_};
    if (const auto known = state_.FindIndex(kind, ns, name)) {
      dependencies_.push_back(ListKey(kind, ns));
      Require(kind, ns);
      return std::static_pointer_cast<Built>(known);
    }
    const auto listing = List<Record>(ns, kind);
    auto built = std::make_shared<Built>(build(listing));
    // A Pod can name any namespace, and no change would ever drop the index of one that does not exist.
    if (!listing.items.empty()) state_.KeepIndex(kind, ns, name, built);
    return built;
  }
  // Counts the items that a rule took from an Index.
  void CountListed(size_t items) const { listed_ += items; }

  // Whether all objects of a kind are known. If not, a command then lists them.
  bool Require(model::Kind kind, std::string_view ns) const {
    const bool current = Consult(kind, ns) == SyncStatus::kSynced && !state_.IsTooLarge(kind, ns);
    if (!current) unanswered_.emplace(kind, ns);
    return current;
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

  // What a container's log says, as far as it or that of an alike Pod has been read.
  [[nodiscard]] LogStore::Answer Log(LogRequest request) const {
    if (!reads_logs()) return {};
    dependencies_.push_back(request.alike);
    const auto answer = state_.logs().Find(request);
    request.answered = answer.fresh;
    if (!answer.own) log_requests_.push_back(std::move(request));
    return answer;
  }
  [[nodiscard]] bool reads_logs() const { return state_.logs().enabled; }
  [[nodiscard]] bool for_user() const { return state_.logs().for_user; }

  // Empty unless the Nodes are known.
  [[nodiscard]] std::optional<NodeMatchCounts> CountNodes(const model::PodSpec& spec) const {
    dependencies_.push_back(AllNodesKey());
    if (Consult(model::Kind::kNode, "") < SyncStatus::kPartial) return std::nullopt;
    return state_.node_pool().CountMatches(spec);
  }

  // The largest of one of VolumePool's groups.
  [[nodiscard]] std::vector<const model::PersistentVolume*> Volumes(Key group) const {
    dependencies_.push_back(group);
    Require(model::Kind::kPersistentVolume, "");
    if (Sync(model::Kind::kPersistentVolume, "") < SyncStatus::kPartial) return {};
    auto volumes = state_.volume_pool().Largest(group);
    listed_ += volumes.size();
    return volumes;
  }

  [[nodiscard]] std::vector<model::Kind> CustomKinds() const { return state_.CustomKinds(); }
  [[nodiscard]] SyncStatus Sync(model::Kind kind, std::string_view ns) const {
    return last_known_ ? state_.LastKnownSync(kind, ns) : state_.Sync(kind, ns);
  }
  [[nodiscard]] bool IsCurrent(model::Kind kind, std::string_view ns) const {
    return Sync(kind, ns) == SyncStatus::kSynced;
  }

  [[nodiscard]] const std::vector<Key>& dependencies() const { return dependencies_; }
  [[nodiscard]] const Unanswered& unanswered() const { return unanswered_; }
  [[nodiscard]] const SecretNames& wanted_secrets() const { return wanted_secrets_; }
  // The logs that were asked for, and have not been read themselves.
  [[nodiscard]] const std::vector<LogRequest>& log_requests() const { return log_requests_; }
  // The items of all its Listings.
  [[nodiscard]] size_t listed() const { return listed_; }
  // An answer was Unknown only because a watch is behind.
  [[nodiscard]] bool behind() const { return behind_; }

 private:
  SyncStatus Consult(model::Kind kind, std::string_view ns) const {
    const auto sync = Sync(kind, ns);
    behind_ = behind_ || sync == SyncStatus::kBehind;
    return sync;
  }

  const ClusterState& state_;
  const bool last_known_;
  mutable std::vector<Key> dependencies_;
  mutable Unanswered unanswered_;
  mutable SecretNames wanted_secrets_;
  mutable std::vector<LogRequest> log_requests_;
  mutable size_t listed_ = 0;
  mutable bool behind_ = false;
};

}  // namespace podstall::state
