#pragma once

#include <span>

#include "model/workload.h"

namespace podstall::model {

// A label selector. The default one matches everything.
class Selector {
 public:
  Selector() = default;
  // Reads kubectl's -l syntax: "a=b,c!=d,e in (f,g),h notin (i),j,!k". Throws Error if it is malformed.
  explicit Selector(std::string_view text);
  // The selector of a workload's Pods.
  explicit Selector(const Workload& workload);
  explicit Selector(const LabelSelector& selector);

  [[nodiscard]] bool Matches(const StringMap& labels) const;
  [[nodiscard]] std::span<const SelectorExpression> expressions() const { return expressions_; }
  bool operator==(const Selector&) const = default;

 private:
  std::vector<SelectorExpression> expressions_;
};

}  // namespace podstall::model
