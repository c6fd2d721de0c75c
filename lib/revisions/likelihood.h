#pragma once

#include "diagnosis/finding.h"
#include "revisions/diff.h"

namespace podstall::revisions {

// How well a change accounts for a finding.
enum class Fit : uint8_t {
  kNone,
  kField,  // Fields of its kind can have this cause, as resources can have OOMKilled.
  kNamed,  // Its new value, or the variable's name, is in the diagnosis.
};

// Puts the likeliest cause of `finding` first, and returns how well that fits. `clues` is further text about
// the stall, such as the container's log.
Fit SortLikeliestFirst(std::vector<Change>& changes, const diagnosis::Finding& finding,
                       std::string_view clues = {});

}  // namespace podstall::revisions
