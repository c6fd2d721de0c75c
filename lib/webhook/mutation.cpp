#include "webhook/mutation.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "healing/request_changes.h"

namespace podstall::webhook {
namespace {

using nlohmann::json;

constexpr size_t kMaxBytesOfAllAnnotations = 256 << 10;  // The API server's limit.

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
  auto wanted = pod;
  for (const auto& one : mutation.recommendations) {
    for (const auto resource : sizing::kResources) {
      if (!one.For(resource).Changes()) continue;
      wanted["spec"]["initContainers"][one.index]["resources"]["requests"][std::string(Name(resource))] =
          Format(resource, one.For(resource).recommended);
    }
  }
  const auto own = "/metadata/annotations"_json_pointer / std::string(healing::kDeclaredAnnotation);
  if (mutation.annotation.empty()) {
    if (pod.contains(own)) wanted[own.parent_pointer()].erase(own.back());
  } else if (wanted[own] != mutation.annotation) {
    CheckRoom(wanted[own.parent_pointer()], mutation.annotation);
    wanted[own] = mutation.annotation;
  }
  return json::diff(pod, wanted);
}

}  // namespace podstall::webhook
