#pragma once

#include "inspector/inspector.h"
#include "model/workload_kinds.h"

namespace podstall::wait {

// Where a rollout stands at one moment.
struct Verdict {
  model::RolloutStatus progress;
  // The newest revision's Pods that are starting or stalled, and refusals to create them; worst first.
  std::vector<inspector::Item> items;

  size_t leaving = 0;  // Pods that are being deleted while their successors wait to be created.

  // Set if the rollout is stalled, or has failed and a Pod or Job shows why.
  std::optional<inspector::Item> culprit;
  bool old_revision = false;  // The culprit is an old Pod that keeps the new ones from coming.

  bool to_be_replaced = false;  // Its controller should replace that old Pod all the same.
  bool unsteady = false;        // A new Pod has lately crashed or been evicted, so the rollout is not done.

  bool is_routine = false;  // Its progress tells nothing that a healthy rollout would not.
  bool is_hook = false;
  bool has_ready_pod = false;  // Of any revision.
  bool may_be_stale = false;   // Nothing shows that a resource's operator has acted on its newest spec.
  bool unstamped = false;      // Its spec has changed, and its status does not say which spec it is about.
  std::string version;         // A resource's resourceVersion.
  std::string doubt;           // What to warn of if it is done, as a phrase that follows its name.

  // It has stalled in a crash loop that has no root.
  [[nodiscard]] bool IsUnexplainedCrashLoop() const;
  // It has stalled for want of a Secret or ConfigMap, which an operator may make.
  [[nodiscard]] bool LacksConfiguration() const;
  // It serves nothing yet, and its Pods are on their way, within their limits.
  [[nodiscard]] bool IsStarting() const;
  [[nodiscard]] bool IsStalled() const {
    return culprit && progress.state == model::RolloutStatus::State::kUnderWay;
  }
};

// Judges the rollout of a Pod, a workload or any other kind that has ListsFor. Empty if the inspector lacks
// it. The inspector's policy must have `rollout_began`. It is done only once each container without a probe
// has run for `first_seconds`.
[[nodiscard]] std::optional<Verdict> Assess(const inspector::Inspector& inspector,
                                            const model::ObjectRef& object, WallTime now,
                                            Duration first_seconds = {});

// Whether the workload's Pods have yet to try again since `mended_at`, when what they need may have been
// mended.
[[nodiscard]] bool HasAnotherTry(const Verdict& verdict, WallTime mended_at, WallTime now);

// One line on what the rollout waits for. It holds no times, so it changes only when something happens.
[[nodiscard]] std::string Describe(const Verdict& verdict);

// What in that line a healthy rollout would not show. It is for comparing, and empty if there is nothing.
[[nodiscard]] std::string NewsOf(const Verdict& verdict);

// One line that names the root of what holds the rollout up, with its sentence. Empty if there is none.
[[nodiscard]] std::string DescribeRoot(const Verdict& verdict);

}  // namespace podstall::wait
