#include "files/shapes.h"

#include <algorithm>
#include <array>

namespace podstall::files {
namespace {

using model::Json;

// A field of an object, or of its `part`.
struct Field {
  const char* part;
  const char* name;

  [[nodiscard]] bool In(const Json& object) const {
    return !Member(part == nullptr ? object : Member(object, part), name).is_null();
  }
};

struct Sign {
  Field field;
  std::string_view kind;
};

// The first that fits decides, so a field that several kinds share comes after those that tell them apart.
constexpr auto kSigns = std::to_array<Sign>({
    {{"spec", "containers"}, "Pod"},
    {{"status", "containerStatuses"}, "Pod"},
    {{"status", "initContainerStatuses"}, "Pod"},
    {{"status", "qosClass"}, "Pod"},
    {{nullptr, "involvedObject"}, "Event"},
    {{nullptr, "regarding"}, "Event"},
    {{"status", "nodeInfo"}, "Node"},
    {{"status", "allocatable"}, "Node"},
    {{"spec", "finalizers"}, "Namespace"},
    {{"spec", "jobTemplate"}, "CronJob"},
    {{"spec", "backoffLimit"}, "Job"},
    {{"spec", "podManagementPolicy"}, "StatefulSet"},
    {{"spec", "serviceName"}, "StatefulSet"},
    {{"status", "desiredNumberScheduled"}, "DaemonSet"},
    {{"spec", "progressDeadlineSeconds"}, "Deployment"},
    {{"status", "fullyLabeledReplicas"}, "ReplicaSet"},
    {{"spec", "accessModes"}, "PersistentVolumeClaim"},
    {{"spec", "clusterIP"}, "Service"},
    {{nullptr, "addressType"}, "EndpointSlice"},
    {{"spec", "policyTypes"}, "NetworkPolicy"},
    {{nullptr, "provisioner"}, "StorageClass"},
});

constexpr auto kSnakeCase = std::to_array<Field>({
    {nullptr, "api_version"},
    {nullptr, "involved_object"},
    {"metadata", "creation_timestamp"},
    {"metadata", "resource_version"},
    {"metadata", "owner_references"},
    {"spec", "node_name"},
    {"spec", "init_containers"},
    {"status", "container_statuses"},
    {"status", "init_container_statuses"},
});

}  // namespace

std::string_view ApparentKind(const Json& object) {
  const auto& meta = Member(object, "metadata");
  if (!meta.is_object()) return {};
  const auto& spec = Member(object, "spec");
  if (spec.contains("accessModes") && spec.contains("capacity")) return "PersistentVolume";
  const auto* sign = std::ranges::find_if(kSigns, [&](const Sign& each) { return each.field.In(object); });
  if (sign != kSigns.end()) return sign->kind;
  return spec.contains("template") && Member(meta, "labels").contains("pod-template-hash") ? "ReplicaSet"
                                                                                           : "";
}

std::string_view SnakeCaseField(const Json& object) {
  if (!Member(object, "metadata").is_object()) return {};
  const auto* field = std::ranges::find_if(kSnakeCase, [&](const Field& each) { return each.In(object); });
  return field == kSnakeCase.end() ? "" : field->name;
}

}  // namespace podstall::files
