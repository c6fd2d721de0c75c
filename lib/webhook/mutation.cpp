#include "webhook/mutation.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "healing/request_changes.h"

namespace podstall::webhook {
namespace {

using nlohmann::json;
using Pointer = json::json_pointer;

constexpr size_t kMaxBytesOfAllAnnotations = 256 << 10;  // The API server's limit.

// Collects operations on one object, and adds the parents that a new value lacks.
class Patch {
 public:
  explicit Patch(const json& object) : object_(object) {}

  [[nodiscard]] bool Has(const Pointer& path) const {
    return object_.contains(path) && !object_.at(path).is_null();
  }

  void Set(const Pointer& path, const json& value) {
    const auto parent = path.parent_pointer();
    if (!Has(parent) && std::find(added_.begin(), added_.end(), parent) == added_.end()) {
      Set(parent, json::object());
      added_.push_back(parent);
    }
    operations_.push_back({{"op", "add"}, {"path", path.to_string()}, {"value", value}});
  }

  void Remove(const Pointer& path) { operations_.push_back({{"op", "remove"}, {"path", path.to_string()}}); }

  [[nodiscard]] json operations() && { return std::move(operations_); }

 private:
  const json& object_;
  std::vector<Pointer> added_;
  json operations_ = json::array();
};

healing::RequestChange Unchanged(const model::Container& container) {
  const auto requests = healing::Requests::Of(container);
  return {.declared = requests, .applied = requests, .revision = healing::Revision(container)};
}

void CheckRoom(const json& annotations, const std::string& value) {
  size_t bytes = healing::kDeclaredAnnotation.size() + value.size();
  for (const auto& entry : annotations.items()) {
    if (entry.key() == healing::kDeclaredAnnotation) continue;
    bytes += entry.key().size() + entry.value().get_ref<const std::string&>().size();
  }
  if (bytes > kMaxBytesOfAllAnnotations || value.size() > healing::kMaxAnnotationBytes) {
    throw Error("the Pod's annotations have no room to record its declared requests");
  }
}

}  // namespace

Mutation Mutate(const model::Pod& pod, std::span<const model::LimitRule> rules,
                const healing::Decisions& decisions, bool raise) {
  auto changes = healing::ReadRequestChanges(pod);
  const auto workload = healing::WorkloadAtAdmission(pod.meta);
  std::vector<std::string> held;
  for (const auto& container : pod.spec.init_containers) {
    if (container.IsSidecar()) continue;
    const auto decided = [&](const std::string& revision) {
      return decisions.Find({pod.meta.ns, workload, container.name, revision}) != nullptr;
    };
    const auto fresh = Unchanged(container);
    const auto known = changes.find(container.name);
    if (!decided(fresh.revision) && (known == changes.end() || !decided(known->second.revision))) continue;
    held.push_back(container.name);
    changes.try_emplace(container.name, fresh);  // So that a second call holds it under another image too.
  }

  Mutation mutation{.recommendations = sizing::Recommend(pod.spec, rules, held, raise)};
  for (const auto& one : mutation.recommendations) {
    if (!one.Changes()) continue;
    auto& change =
        changes.try_emplace(one.container, Unchanged(pod.spec.init_containers[one.index])).first->second;
    change.applied = {one.cpu.recommended, one.memory.recommended};
  }
  if (!changes.empty()) mutation.annotation = healing::WriteRequestChanges(changes);
  return mutation;
}

json JsonPatch(const Mutation& mutation, const json& pod) {
  Patch patch(pod);
  for (const auto& one : mutation.recommendations) {
    for (const auto resource : sizing::kResources) {
      if (!one.For(resource).Changes()) continue;
      patch.Set(Pointer("/spec/initContainers") / one.index / "resources" / "requests" /
                    std::string(Name(resource)),
                Format(resource, one.For(resource).recommended));
    }
  }
  const Pointer annotations("/metadata/annotations");
  const auto own = annotations / std::string(healing::kDeclaredAnnotation);
  if (mutation.annotation.empty()) {
    if (patch.Has(own)) patch.Remove(own);
  } else if (!patch.Has(own) || pod.at(own) != mutation.annotation) {
    CheckRoom(patch.Has(annotations) ? pod.at(annotations) : json::object(), mutation.annotation);
    patch.Set(own, mutation.annotation);
  }
  return std::move(patch).operations();
}

}  // namespace podstall::webhook
