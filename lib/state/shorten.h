#pragma once

#include <string>
#include <string_view>

namespace podstall::state {

// A message from the cluster without the parts that are long and never hold its cause, such as the
// constraints that OpenShift did not try, or the configuration that Multus prints after its error.
[[nodiscard]] std::string WithoutPadding(std::string text);

// Registry and CNI errors have up to a kilobyte of names around their cause.
inline constexpr size_t kMaxClusterText = 1500;

// A message from the cluster, printable and within `max_bytes`. One that is too long loses its padding, and
// then the clauses that are furthest from its start, its end and any that states a fault. "..." marks each
// cut.
[[nodiscard]] std::string Shortened(std::string_view text, size_t max_bytes = kMaxClusterText);

}  // namespace podstall::state
