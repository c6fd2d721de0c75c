#pragma once

#include <span>

#include "inspector/startups.h"
#include "report/table.h"

// What `podstall startup` prints.
namespace podstall::report {

using inspector::StartupItem;

// A row for each workload; or, if the scope names one, a row for each step of each revision.
[[nodiscard]] std::string StartupText(std::span<const StartupItem> items, const inspector::Scope& scope,
                                      const Terminal& terminal);

// The output of `startup -o json`, with a final newline. Every item has every field.
[[nodiscard]] std::string StartupJson(std::span<const StartupItem> items, std::span<const std::string> notes);

}  // namespace podstall::report
