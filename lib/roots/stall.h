#pragma once

#include "diagnosis/finding.h"
#include "model/kinds.h"
#include "model/quantity.h"
#include "roots/reprieve.h"

namespace podstall::roots {

// What a Pod takes, or asks for, that another may need.
struct Footprint {
  std::string pod, node;      // The name is empty for a workload that lacks Pods, and once the Pod is gone.
  model::WorkloadName owner;  // The direct one, such as a ReplicaSet.
  MaybeTime created;
  model::StringMap labels;
  std::vector<model::ContainerPort> host_ports;
  std::vector<std::string> claims;
  std::vector<std::string> providers;  // The custom resources that the CSI volumes which it mounts name.
  std::vector<std::pair<std::string, model::Quantity>> requests;
  bool host_network = false;

  bool operator==(const Footprint&) const = default;
};

// Without labels and requests, which few callers need.
[[nodiscard]] Footprint FootprintOf(const model::Pod& pod);
[[nodiscard]] std::vector<std::pair<std::string, model::Quantity>> RequestsOf(const model::PodSpec& spec);

// The Pods of one direct owner that have a node, with one of them as their example.
struct Occupant {
  const std::string* ns;
  model::WorkloadName workload;
  const Footprint* example;
  int pods = 0;
};

// A Pod that is held up, or a workload that lacks Pods. It stands for all Pods with the same KeyOf.
struct Stall {
  std::string ns;
  model::WorkloadName workload;
  diagnosis::Stage stage = diagnosis::Stage::kPending;
  diagnosis::Finding finding;  // Its sentence is made, so it keeps only the phrase of its subcause.
  bool overdue = false;        // It is past its limit.
  bool reported = false;       // And is not ignored.
  bool extended = false;       // Only its usual time keeps it from being overdue, and a root would end that.
  bool finished = false;       // It has failed for good.
  MaybeTime starting_until;    // Set while it is only starting: when it will be overdue.
  std::optional<CrashLoop> loop;  // Set if a dependency may yet excuse its crashes.
  Footprint footprint;
  std::optional<model::ObjectRef> resource;  // The custom resource that says what holds it.
  model::SharedDetails details;
  bool repels_siblings = false;  // Its anti-affinity keeps it away from Pods with its own labels.
  std::string images;            // Of a DaemonSet's Pod, to tell which plugin's agent it is.
};

// Adds what the Pod tells to a Stall that has its finding.
void DescribePod(const model::Pod& pod, Stall& stall);

// Equal for Pods that have the same root, and are alike as the root of others.
[[nodiscard]] uint64_t KeyOf(const Stall& stall);

}  // namespace podstall::roots
