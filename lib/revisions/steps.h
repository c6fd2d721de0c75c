#pragma once

#include "diagnosis/evidence.h"
#include "model/pod.h"

// The steps of a start-up, and how long one Pod took over each.
namespace podstall::revisions {

enum class StepKind : uint8_t {
  kScheduling,
  kPreparing,  // Volumes, network and sandbox. Before Kubernetes 1.36 it can include the first pull.
  kPull,       // From a container's turn until it runs, which is mostly its image.
  kInit,       // The run of an init container, or a sidecar's until its startup probe passes.
  kReadiness,  // From the start of the last app container until the Pod is Ready.
};

// "scheduling", "preparing", "pull", "init" or "readiness".
[[nodiscard]] std::string_view Name(StepKind kind);

struct Step {
  StepKind kind = StepKind::kScheduling;
  std::string container;  // An init container, or empty.

  // For a table or a sentence, such as "init container migrate" or "image pull for the app".
  // `unexplained` is for a pull that may have been a wait.
  [[nodiscard]] std::string Title(bool unexplained = false) const;
  bool operator==(const Step&) const = default;
};

// The steps of a Pod with these init containers, in order.
[[nodiscard]] std::vector<Step> StepsOf(std::span<const std::string> inits);

// The time of each of the Pod's steps, in the same order. It is empty for a step that the Pod has not passed,
// whose timestamps a restart has replaced, or that Events show to have been held by an error or a root.
[[nodiscard]] std::vector<std::optional<Duration>> Measure(const model::Pod& pod,
                                                           const diagnosis::Evidence& evidence);

// From the Pod's creation until it was Ready, or until its app started if it has completed, whatever held it.
// Empty if it has not got there, or a restart has replaced the timestamps.
[[nodiscard]] std::optional<Duration> TimeToReady(const model::Pod& pod);

// A container can take this long to start although its image is on the node.
inline constexpr Duration kLongestSetup = 10s;

// Whether the status alone shows a longer time than that for volumes or for a pull, which Events may explain.
[[nodiscard]] bool HasLongSetup(const model::Pod& pod);

// Whether a container took longer than that, and no Event shows a pull or an error. The status looks the same
// after a pull as after a wait for a Secret.
[[nodiscard]] bool HasUnexplainedSetup(const model::Pod& pod, const diagnosis::Evidence& evidence);

}  // namespace podstall::revisions
