#pragma once

#include "model/workload.h"

// Which revision a Pod is of. A Pod's creator is the object that owns it: a ReplicaSet, not its Deployment.
namespace podstall::model {

// It points into the object that it was read from.
struct RevisionMark {
  // Equal for a Pod and its creator while the creator has the Pod's template. It is a ReplicaSet's name, a
  // StatefulSet's updateRevision or a DaemonSet's template generation. Empty for a kind without revisions.
  std::string_view id;
  // As the Pod's label has it. A rollback brings the same hash back.
  std::string_view hash;
};

[[nodiscard]] RevisionMark RevisionOf(const Meta& pod);
[[nodiscard]] RevisionMark RevisionOf(std::string_view creator_kind, std::string_view creator_name,
                                      const StringMap& pod_labels);
// That of the Pods which it now creates.
[[nodiscard]] RevisionMark RevisionOf(const Workload& creator);

// Whether a Pod of this creator has its present template.
[[nodiscard]] bool IsUpToDate(const Meta& pod, const Workload& creator);

// Whether a Pod was made from the template that a ReplicaSet or a ControllerRevision keeps.
[[nodiscard]] bool IsOfRevision(const Meta& pod, Kind kind, const Meta& revision);

// The number that `kubectl rollout history` shows for a ReplicaSet, or for the newest of a Deployment.
[[nodiscard]] std::optional<int64_t> RevisionNumber(const Meta& meta);

// Whether a controller adds this label or annotation to mark a revision.
[[nodiscard]] bool IsRevisionLabel(std::string_view key);
[[nodiscard]] bool IsRevisionAnnotation(std::string_view key);

}  // namespace podstall::model
