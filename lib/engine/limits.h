#pragma once

#include "engine/policy.h"

namespace podstall::engine {

// What the annotations of a Pod or a Namespace ask for.
struct Overrides {
  std::optional<bool> ignore;
  std::optional<Duration> stall_after;
  std::string problem;  // Set if an annotation could not be read; it is then passed over.
  bool operator==(const Overrides&) const = default;
};

[[nodiscard]] Overrides ReadOverrides(const model::Meta& meta);

// The limits that hold for one object. It refers to `policy`, which must outlive it. `ns` may be null.
class ObjectLimits {
 public:
  ObjectLimits(const Policy& policy, const model::Meta& meta, const model::Namespace* ns);

  [[nodiscard]] bool ignored() const { return ignored_; }
  [[nodiscard]] Duration For(diagnosis::Stage stage, diagnosis::Cause cause, bool scaling_up = false) const;

 private:
  const Policy& policy_;
  const Rule* rule_ = nullptr;
  std::optional<Duration> forced_;
  bool ignored_ = false;
};

[[nodiscard]] bool Skips(const Policy& policy, std::string_view ns);

}  // namespace podstall::engine
