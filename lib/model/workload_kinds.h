#pragma once

#include <span>

#include "model/kinds.h"
#include "model/rollout_status.h"

// How the kinds of workload differ. Code asks a row for a trait, and does not test a kind's name.
namespace podstall::model {

struct WorkloadKind {
  Kind kind = Kind::kPod;
  // What it creates, which in turn creates the Pods. Empty if it creates them itself.
  std::optional<Kind> child;
  std::string_view pod_spec_path = "spec.template.spec";
  std::string_view pod_selector;  // For a kind without a selector: one that its Pods match, among others.

  std::optional<Kind> revisions_in;    // The kind of the objects that keep its Pod templates.
  std::string_view hash_label;         // On its Pods: the hash of their template.
  std::string_view number_annotation;  // On its ReplicaSets and itself: the number of the revision.
  // For a kind whose status lacks the newest hash: a count of its templates, on its Pods and on itself.
  std::string_view generation_label, generation_annotation;

  // Null for a kind that does not roll out by itself. It is asked only about a status that IsObserved.
  RolloutStatus (*rollout_status)(const Workload&) = nullptr;

  bool runs_to_completion = false;  // Its Pods are meant to end.
  bool ordinals = false;            // Its Pods keep their names and claims, and are replaced in order.
  bool per_node = false;            // It has one Pod on each node.
  bool surges = false;              // It may create a new Pod before it deletes an old one.
  bool tells_refusals = false;      // A condition says when its Pods are refused.

  [[nodiscard]] bool HasReplicaSets() const { return child == Kind::kReplicaSet; }
  [[nodiscard]] bool HasControllerRevisions() const { return revisions_in == Kind::kControllerRevision; }
};

[[nodiscard]] std::span<const WorkloadKind> WorkloadKinds();

// The kinds whose Pods keep running. Those with ordinals come first, and those that are children last.
[[nodiscard]] std::vector<Kind> ServingKinds();

// Any kind that is no workload, or is unknown, gets a row without traits.
[[nodiscard]] const WorkloadKind& TraitsOf(Kind kind);
[[nodiscard]] const WorkloadKind& TraitsOf(std::string_view kind);

// Whether some kind of workload creates objects of this kind, as Deployments create ReplicaSets.
[[nodiscard]] bool IsChildKind(Kind kind);

// The path from an object to its Pod spec, such as spec.template.spec. The kind may be Pod.
[[nodiscard]] std::string_view PodSpecPath(std::string_view kind);

}  // namespace podstall::model
