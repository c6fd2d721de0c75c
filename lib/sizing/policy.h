#pragma once

#include "model/selector.h"

namespace podstall::sizing {

// A Pod whose annotation reads "false" keeps the requests that it declares.
inline constexpr std::string_view kRightSizeAnnotation = "podstall.io/right-size";
[[nodiscard]] bool OptsOut(const model::Meta& pod);

// What the webhook writes on a Pod that it has changed, or spared after a failure.
inline constexpr std::string_view kDeclaredAnnotation = "podstall.io/declared-requests";

// The `initRequests` section of the configuration.
struct Policy {
  bool apply = true;
  bool raise = true;                         // False: requests are only ever lowered.
  std::vector<std::string> namespaces;       // Globs. Empty matches all.
  std::vector<std::string> skip_namespaces;  // Globs.
  model::Selector selector;
  bool replace_stuck_pods = false;
  Duration replacement_interval = 10s;  // The least time between two evictions.

  // Whether a Pod is one that right-sizing and healing may touch. It does not look at `apply`, so
  // that Pods which were changed earlier still heal once that is off.
  [[nodiscard]] bool Covers(const model::Meta& pod) const;
  bool operator==(const Policy&) const = default;
};

}  // namespace podstall::sizing
