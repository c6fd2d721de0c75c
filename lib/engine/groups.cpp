#include "engine/groups.h"

#include "base/text.h"

namespace podstall::engine {
namespace {

// Some operators give each Pod's init containers new names.
constexpr size_t kMaxInitContainers = 32;
constexpr size_t kMaxName = 253;

}  // namespace

InitRuns* TopOwner::RunsOf(const std::string& container) {
  const auto known = std::ranges::find(inits, container, &InitRuns::container);
  if (known != inits.end()) return &*known;
  if (inits.size() == kMaxInitContainers) return nullptr;
  inits.push_back({container});
  return &inits.back();
}

Group& Groups::OfPod(const model::Meta& pod) {
  const auto* owner = pod.Controller();
  const bool own = owner == nullptr || owner->kind == "Node";
  const Key key =
      own ? state::UidKey("Pod", pod.ns, pod.uid) : state::UidKey(owner->kind, pod.ns, owner->uid);
  auto& group = groups_[key];
  if (group.workload == nullptr) {
    group.key = key;
    auto [kind, name] = model::ApparentWorkload(pod);
    Point(group, pod.ns,
          !own && kind == owner->kind ? *owner
                                      : model::Owner{.kind = std::move(kind), .name = std::move(name)});
  }
  return group;
}

Group& Groups::OfOwner(std::string_view kind, const model::Meta& owner, const model::Owner& top) {
  const Key key = state::UidKey(kind, owner.ns, owner.uid);
  auto& group = groups_[key];
  group.key = key;
  Point(group, owner.ns, top);
  return group;
}

Group* Groups::Find(Key key) {
  const auto group = groups_.find(key);
  return group == groups_.end() ? nullptr : &group->second;
}

void Groups::Point(Group& group, const std::string& ns, const model::Owner& top) {
  const Key key = state::KeyOf(ns, top.kind, top.name);
  auto& workload = workloads_[key];
  if (workload.groups == 0 || !top.uid.empty()) {
    workload.key = key;
    workload.ns = ns;
    // The API server does not check what an owner reference holds.
    workload.ref = {Printable(top.api_version, kMaxName), Printable(top.kind, kMaxName),
                    Printable(top.name, kMaxName), Printable(top.uid, kMaxName)};
  }
  if (group.workload == &workload) return;
  ++workload.groups;
  if (const auto* former = group.workload) {
    workload.newest_admitted = std::max(workload.newest_admitted, former->newest_admitted);
    workload.newest_initialized = std::max(workload.newest_initialized, former->newest_initialized);
  }
  Leave(group);
  group.workload = &workload;
}

void Groups::Leave(Group& group) {
  if (group.workload != nullptr && --group.workload->groups == 0) workloads_.erase(Key{group.workload->key});
}

void Groups::Release(Group& group) {
  if (group.pods > 0 || group.owner_kind || group.pinned) return;
  Leave(group);
  groups_.erase(Key{group.key});
}

}  // namespace podstall::engine
