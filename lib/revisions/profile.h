#pragma once

#include "revisions/steps.h"

namespace podstall::revisions {

struct StepTime {
  Step step;
  Duration median{};  // Of an even number of Pods, the lower of the two in the middle.
  Duration longest{};
  int pods = 0;              // Those that the times are from. With none, they are unknown.
  bool unexplained = false;  // A pull that no Event shows, and that may have been a wait.

  [[nodiscard]] std::string Title() const { return step.Title(unexplained); }
};

// How the Pods of one revision of a workload started.
struct Profile {
  std::string revision;  // The hash in its Pods' labels. Empty for a kind without revisions.
  int64_t number = 0;    // As `kubectl rollout history` has it; 0 if unknown.
  WallTime first_pod, newest_pod;
  int pods = 0;  // Those that got through every step.
  std::vector<StepTime> steps;
  // What the median Pod lost besides, to an error, to failed attempts or to a root. It teaches no usual time.
  Duration held{};
  bool at_least = false;  // Restarts have replaced some times of every Pod.

  // The sums of the medians: of all steps, and of the init containers' pulls and runs.
  [[nodiscard]] Duration Total() const;
  [[nodiscard]] Duration InitTime() const;
  [[nodiscard]] Duration ToReady() const { return Total() + held; }
  // "1m7s", or "at least 8s".
  [[nodiscard]] std::string ToReadyText() const;
  // A sentence for each thing that the steps do not tell.
  [[nodiscard]] std::vector<std::string> Remarks() const;
  // "revision 7", or with the hash where the number is unknown.
  [[nodiscard]] std::string Title() const;
};

// Two revisions side by side. What a revision does not decide is no difference between them: scheduling, a
// cold pull, being held up, and the period of a readiness probe.
struct Comparison {
  Duration before{}, after{};  // The whole start-up, on those terms.
  Step step;                   // The one that grew most.
  Duration step_before{}, step_after{};
  bool step_is_new = false;
  std::string step_title;
  Duration real_before{}, real_after{};  // Until Ready, with everything.

  // Whether the start-up takes more than `factor` times as long. A few seconds more never do.
  [[nodiscard]] bool Exceeds(double factor) const;
  // Whether it is slower by enough to tell the team unasked.
  [[nodiscard]] bool IsMarkedlySlower() const;
  // Whether that holds for its one step, even if the others dwarf it.
  [[nodiscard]] bool HasMarkedlySlowerStep() const;
  // "NEWER starts in 32s, and OLDER in 5s", with the times that were compared if those are others.
  [[nodiscard]] std::string TotalsText(std::string_view newer, std::string_view older) const;
  // "init container migrate takes 30s, up from 3s".
  [[nodiscard]] std::string StepText() const;
};

[[nodiscard]] Comparison Compare(const Profile& before, const Profile& after);

}  // namespace podstall::revisions
