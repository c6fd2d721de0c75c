#pragma once

#include "ui/query.h"

namespace podstall::ui {

// How the words of a search fit a row of the overview.
enum class Fit : uint8_t {
  kNone,
  kByRoot,  // Only with what its root is called or says.
  kOwn,
  kNamed,  // A word is the very name of its workload or of one of its Pods.
};

struct Found {
  Fit fit = Fit::kNone;
  size_t pods = 0;       // Those that fit.
  std::string_view pod;  // The best of them, if the words single out any. It points into the row.
};

// Looks for a query's words in the rows under one root. An object is found as NAME, KIND/NAME, NAMESPACE/NAME
// and NAMESPACE/KIND/NAME. The query and the overview must outlive it.
class RowSearch {
 public:
  RowSearch(const Query& query, const Overview& overview, const roots::Link& root);

  [[nodiscard]] Found In(const inspector::Item& row) const;

 private:
  const Query& query_;
  const Overview& overview_;
  std::string root_text_;
};

[[nodiscard]] size_t PodsOf(const inspector::Item& row);
// The links between a row's workload and its root.
[[nodiscard]] std::span<const Shared<roots::Link>> WayOf(const inspector::Item& row);

}  // namespace podstall::ui
