#pragma once

#include <span>
#include <vector>

#include "inspector/explanation.h"

namespace podstall::inspector {

// A root and all that it holds up; or one workload that neither has a root nor is one.
struct RootGroup {
  const roots::Link* root = nullptr;
  std::vector<const Item*> own;   // The items of the root itself, or of the lone workload.
  std::vector<const Item*> held;  // Those of other workloads.

  [[nodiscard]] size_t HeldWorkloads() const;
};

// The group with the most stalled workloads comes first. Otherwise `items`, which the groups point into,
// keep their order.
[[nodiscard]] std::vector<RootGroup> GroupByRoot(std::span<const Item> items);

// Whether both chains end at the same object, or both are empty.
[[nodiscard]] bool SameRoot(const roots::Chain& a, const roots::Chain& b);

}  // namespace podstall::inspector
