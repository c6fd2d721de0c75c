#pragma once

#include "diagnosis/finding.h"
#include "diagnosis/position.h"

// A Pod that is meant to end, and whose work is done while a helper runs on.
namespace podstall::diagnosis {

// Some of its app containers have completed, and all the others still run.
[[nodiscard]] bool IsPartlyDone(const model::Pod& pod);

struct FinishedWork {
  ContainerView worker;  // The last to complete.
  std::vector<ContainerView> helpers;
};

// Empty unless the Pod is partly done, and only helpers still run. A container is a helper if its name or
// image says so, or if something has added it to its Job's template.
[[nodiscard]] std::optional<FinishedWork> FindFinishedWork(const PodInput& c);

[[nodiscard]] Finding FinishingCause(const FinishedWork& work);

}  // namespace podstall::diagnosis
