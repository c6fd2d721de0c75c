#include "engine/engine.h"

#include <fmt/core.h>

#include "engine/state.h"

namespace podstall::engine {
namespace {

template <class Map, class IsStale>
auto KeysWhere(const Map& map, IsStale is_stale) {
  std::vector<typename Map::key_type> keys;
  for (const auto& [key, value] : map) {
    if (is_stale(value)) keys.push_back(key);
  }
  return keys;
}

}  // namespace

TrackerState::TrackerState(Policy initial_policy, Output& sink, EngineOptions tracker_options)
    : policy(std::move(initial_policy)),
      output(sink),
      options(tracker_options),
      facts(options.max_evidence_bytes, [this](Key key) { return queue.HasFollowers(key); }) {}

ObjectLimits TrackerState::LimitsOf(const model::Meta& meta) const {
  const auto ns = namespaces.find(meta.ns);
  return {policy, meta, ns == namespaces.end() ? Overrides{} : ns->second.value};
}

void TrackerState::RemoveNode(Key key) {
  if (nodes.erase(key) == 0) return;
  pool.Remove(key);
  queue.WakeFollowers(AllNodesKey());
  queue.WakeFollowers(key);
}

void TrackerState::WakeAll() {
  for (const auto& [key, entry] : pods) {
    if (entry.active) queue.Wake(key);
  }
  for (const auto& [key, machine] : owners) queue.Wake(key);
}

Engine::Engine(Policy policy, Output& output, EngineOptions options)
    : state_(std::make_unique<TrackerState>(std::move(policy), output, options)) {}

Engine::~Engine() = default;

void Engine::Apply(const model::Pod& pod, bool live, WallTime now) {
  state_->ApplyPod(pod, live ? Arrival::kLive : Arrival::kListed, now);
}

void Engine::Apply(const std::shared_ptr<const model::Pod>& pod, bool live, WallTime now) {
  if (auto* active = state_->ApplyPod(*pod, live ? Arrival::kLive : Arrival::kListed, now))
    active->unpacked = pod;
}

void Engine::Apply(const model::Reference& about, diagnosis::EventFact fact) {
  if (fact.kind == diagnosis::FactKind::kPodRefused && !state_->sight.owners) state_->ApplyUnseenOwner(about);
  state_->queue.WakeFollowers(state_->facts.Add(about, std::move(fact)));
}

void Engine::Apply(const model::Node& node) {
  const Key key = NodeKey(node.meta.name);
  auto state = diagnosis::StateOf(node);
  const auto [known, added] = state_->nodes.try_emplace(key);
  if (added || known->second.value != state) state_->queue.WakeFollowers(key);
  if (state_->pool.Put(key, node)) state_->queue.WakeFollowers(AllNodesKey());
  known->second = {std::move(state), state_->list_number};
}

void Engine::Apply(const model::Namespace& ns) {
  auto overrides = ReadOverrides(ns.meta);
  if (overrides == Overrides{}) return Remove(Scope::Kind::kNamespaces, ns.meta);
  auto& known = state_->namespaces[ns.meta.name];
  if (known.value != overrides) {
    if (!overrides.problem.empty())
      state_->output.Problem(fmt::format("Namespace {}: {}", ns.meta.name, overrides.problem));
    state_->WakeAll();
  }
  known = {std::move(overrides), state_->list_number};
}

void Engine::Apply(const model::Workload& owner, WallTime now) { state_->ApplyOwner(owner, now); }

void Engine::Remove(Scope::Kind kind, const model::Meta& meta) {
  switch (kind) {
    case Scope::Kind::kPods:
      return state_->RemovePod(ObjectKey(meta.ns, meta.uid));
    case Scope::Kind::kOwners:
      return state_->RemoveOwner(ObjectKey(meta.ns, meta.uid));
    case Scope::Kind::kNodes:
      return state_->RemoveNode(NodeKey(meta.name));
    case Scope::Kind::kNamespaces:
      if (state_->namespaces.erase(meta.name) > 0) state_->WakeAll();
      return;
    case Scope::Kind::kEvents:  // An Event's expiry changes nothing.
      return;
  }
}

uint32_t Engine::BeginList() { return ++state_->list_number; }

void Engine::EndList(const Scope& scope, uint32_t list_number) {
  const auto is_stale = [&](const auto& listed) { return listed.list_number < list_number; };
  const auto in_scope = [&](const Group& group) {
    return scope.ns.empty() || group.workload->ns == scope.ns;
  };
  switch (scope.kind) {
    case Scope::Kind::kPods:
      for (const Key key :
           KeysWhere(state_->pods, [&](const auto& pod) { return is_stale(pod) && in_scope(*pod.group); })) {
        state_->RemovePod(key);
      }
      return;
    case Scope::Kind::kOwners:
      for (const Key key : KeysWhere(state_->groups.all(), [&](const Group& group) {
             return group.owner_kind == scope.owner_kind && is_stale(group) && in_scope(group);
           })) {
        state_->RemoveOwner(key);
      }
      return;
    case Scope::Kind::kNodes:
      for (const Key key : KeysWhere(state_->nodes, is_stale)) state_->RemoveNode(key);
      return;
    case Scope::Kind::kNamespaces:
      for (auto& name : KeysWhere(state_->namespaces, is_stale))
        Remove(scope.kind, {.name = std::move(name)});
      return;
    case Scope::Kind::kEvents:
      return;
  }
}

void Engine::SetSight(const Sight& sight) {
  if (std::exchange(state_->sight, sight) != sight) state_->WakeAll();
}

void Engine::SetPolicy(Policy policy) {
  state_->policy = std::move(policy);
  state_->WakeAll();
}

void Engine::Resume() {
  for (auto& [key, entry] : state_->pods) {
    if (!entry.active) continue;
    entry.active->machine.Resume();
    entry.active->asked.reset();
  }
  for (auto& [key, machine] : state_->owners) machine.Resume();
  state_->WakeAll();
}

void Engine::Advance(WallTime now, size_t most) {
  for (; most > 0; --most) {
    const auto key = state_->queue.Take(now);
    if (!key) return;
    if (const auto pod = state_->pods.find(*key); pod != state_->pods.end()) {
      if (pod->second.active && state_->sight.Sees(pod->second.group->workload->ns))
        state_->DecidePod(*key, pod->second, now);
    } else if (const auto owner = state_->owners.find(*key); owner != state_->owners.end()) {
      if (state_->sight.Sees(owner->second.meta().ns)) state_->DecideOwner(*key, owner->second, now);
    }
  }
}

MaybeTime Engine::NextDeadline() const { return state_->queue.Next(); }

std::vector<PodVersion> Engine::Overdue(WallTime now, size_t most) const {
  std::vector<PodVersion> versions;
  for (const Key key : state_->queue.Overdue(now, most)) {
    const auto entry = state_->pods.find(key);
    if (entry == state_->pods.end()) {
      versions.push_back({state_->owners.at(key).meta().ns});
      continue;
    }
    const auto meta = entry->second.active->pod.Unpack().meta;
    versions.push_back({meta.ns, meta.name, meta.uid, meta.resource_version});
  }
  std::erase_if(versions, [&](const PodVersion& version) { return !state_->sight.Sees(version.ns); });
  return versions;
}

MetricsSnapshot Engine::Metrics() const { return state_->Metrics(); }

}  // namespace podstall::engine
