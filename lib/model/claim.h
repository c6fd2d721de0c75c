#pragma once

#include "model/meta.h"

namespace podstall::model {

// Set by the scheduler when it has picked a node and waits for a volume to be provisioned there.
inline constexpr std::string_view kSelectedNodeAnnotation = "volume.kubernetes.io/selected-node";

struct PersistentVolumeClaim {
  Meta meta;  // Without labels, owners and finalizers.
  std::string storage_class, phase;

  // A manifest has no phase, and so says nothing either way.
  [[nodiscard]] bool IsUnbound() const { return !phase.empty() && phase != "Bound"; }
  bool operator==(const PersistentVolumeClaim&) const = default;
};

namespace schema {

void Describe(auto& f, PersistentVolumeClaim& r) {
  f.Nested(1, "metadata", [&](auto& meta) {
    meta(1, "name", r.meta.name);
    meta(3, "namespace", r.meta.ns);
    meta(5, "uid", r.meta.uid);
    meta(8, "creationTimestamp", r.meta.created);
    meta.Map(12, "annotations", r.meta.annotations,
             [](std::string_view key) { return key == kSelectedNodeAnnotation; });
  });
  f.Nested(2, "spec", [&](auto& spec) { spec(5, "storageClassName", r.storage_class); });
  f.Nested(3, "status", [&](auto& status) { status(1, "phase", r.phase); });
}

}  // namespace schema
}  // namespace podstall::model
