#pragma once

#include <span>

#include "diagnosis/finding.h"

namespace podstall::diagnosis {

// What to do in one sort of case of a cause.
struct FixRow {
  Cause cause;
  // RE2, blind to case, sought in the finding's message. Empty for any.
  std::string_view when;
  // With <placeholders> that fixes.cpp fills. <found> is what the first group of `when` matched.
  std::string_view fix;
};

// The first row that fits a finding, and has all its values, gives the fix.
[[nodiscard]] std::span<const FixRow> FixRows();

// The fix for this case, with its own values. Where no row fits, it is the cause's usual fix.
[[nodiscard]] std::string FixFor(const Finding& finding, const Target& target);

}  // namespace podstall::diagnosis
