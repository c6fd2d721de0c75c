#pragma once

#include "diagnosis/finding.h"

namespace podstall::diagnosis {

// The object that a finding is about.
struct Target {
  std::string kind, ns, name;
  std::string node;  // May be empty.
};

struct Advice {
  std::vector<std::string> next;  // Commands to paste, shell-quoted.
  std::string fix;                // The usual fix.
  std::string prevention;
};

[[nodiscard]] Advice Advise(const Finding& finding, const Target& target);

}  // namespace podstall::diagnosis
