#pragma once

#include <functional>
#include <span>

#include "inspector/explanation.h"
#include "report/table.h"

namespace podstall::report {

using inspector::Item;

// The section of the detail view: the changes, and the way back. Empty without a rollout.
[[nodiscard]] std::string ChangesSection(const Item& item, const Terminal& terminal);

}  // namespace podstall::report
