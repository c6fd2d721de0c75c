#pragma once

#include "revisions/steps.h"

namespace podstall::revisions {

struct StepTime {
  Step step;
  Duration median{};  // Of an even number of Pods, the lower of the two in the middle.
  Duration longest{};
  int pods = 0;  // Those that the times are from. With none, they are unknown.
};

// How the Pods of one revision of a workload started.
struct Profile {
  std::string revision;  // The hash in its Pods' labels. Empty for a kind without revisions.
  int64_t number = 0;    // As `kubectl rollout history` has it; 0 if unknown.
  WallTime first_pod, newest_pod;
  int pods = 0;  // Those that got through every step.
  std::vector<StepTime> steps;

  // The sums of the medians: of all steps, and of the init containers' pulls and runs.
  [[nodiscard]] Duration Total() const;
  [[nodiscard]] Duration InitTime() const;
  // "revision 7", or with the hash where the number is unknown.
  [[nodiscard]] std::string Title() const;
};

// Two revisions side by side. What a revision does not decide is no difference between them: scheduling, a
// cold pull, and the period of a readiness probe.
struct Comparison {
  Duration before{}, after{};  // The whole start-up, on those terms.
  Step step;                   // The one that grew most.
  Duration step_before{}, step_after{};
  bool step_is_new = false;

  // Whether the start-up takes more than `factor` times as long. A few seconds more never do.
  [[nodiscard]] bool Exceeds(double factor) const;
  // Whether it is slower by enough to tell the team unasked.
  [[nodiscard]] bool IsMarkedlySlower() const;
  // "init container migrate takes 30s, up from 3s".
  [[nodiscard]] std::string StepText() const;
};

[[nodiscard]] Comparison Compare(const Profile& before, const Profile& after);

}  // namespace podstall::revisions
