#pragma once

#include "model/pod.h"

namespace podstall::model {

enum class Kind : uint16_t;  // In model/kinds.h.

// A part of an object as it arrived, in JSON or protobuf, for those who need all its fields. It holds the
// values of variables, so nothing that stays in the controller keeps it.
struct Encoded {
  std::string bytes;

  [[nodiscard]] bool IsJson() const { return bytes.starts_with('{'); }
  // A record is the same in either encoding.
  bool operator==(const Encoded& /*other*/) const { return true; }
};

// An object that owns Pods, or their owners. A field that its kind lacks keeps its default.
struct Workload {
  Kind kind{};
  Meta meta;

  Meta template_meta;
  PodSpec template_spec;     // Empty if IsOfDeployment. See TemplateSpecOf.
  Encoded encoded_template;  // Of a ReplicaSet, StatefulSet or DaemonSet.
  SharedDetails details;     // Of the template. Null unless its Pods may be refused.
  StringMap match_labels;
  std::vector<SelectorExpression> match_expressions;
  int32_t wanted = 1;   // Replicas; a DaemonSet's desiredNumberScheduled; a Job's parallelism.
  bool paused = false;  // A Deployment's paused; a Job's or CronJob's suspend.
  std::string update_strategy, pod_management;
  int32_t partition = 0, first_ordinal = 0;
  std::optional<int32_t> completions;

  int64_t observed_generation = 0;
  int32_t current = 0;  // Pods that exist; a Job's active ones.
  int32_t updated = 0, ready = 0, available = 0, succeeded = 0, failed = 0;
  std::string current_revision, update_revision;
  std::vector<Condition> conditions;
  MaybeTime progressed;      // When a Deployment's Progressing condition was last updated.
  MaybeTime last_scheduled;  // When the newest Job that a CronJob created was due.

  bool operator==(const Workload&) const = default;
};

// Whether it is one of a Deployment's ReplicaSets. Those are many, and their Pods tell what their spec does.
[[nodiscard]] bool IsOfDeployment(const Workload& workload);
// For any workload. Throws Error if it is malformed.
[[nodiscard]] PodSpec TemplateSpecOf(const Workload& workload);

// One Pod template that a StatefulSet or a DaemonSet has had.
struct ControllerRevision {
  Meta meta;
  Encoded patch;  // In JSON, whatever the object's encoding: {"spec": {"template": ...}}.
  int64_t number = 0;
  bool operator==(const ControllerRevision&) const = default;
};

// The top owner of a Pod: a Deployment rather than its ReplicaSet. It may be of any kind.
struct WorkloadName {
  std::string kind, name;
  bool operator==(const WorkloadName&) const = default;
};

// The workload of an owner's Pods, if that is not the owner itself; else null. Only ReplicaSets and Jobs
// stand for another: what an operator runs as a StatefulSet is known by that, as a Deployment is.
[[nodiscard]] const Owner* WorkloadAbove(const Workload& owner);

// The workload of a Pod as far as the Pod alone tells. A ReplicaSet that is named after the Pod's
// template hash stands for its Deployment; a static Pod or one without an owner is its own. Where
// the owner itself is at hand, WorkloadAbove knows better.
[[nodiscard]] WorkloadName ApparentWorkload(const Meta& pod);

}  // namespace podstall::model
