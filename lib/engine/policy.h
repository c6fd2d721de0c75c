#pragma once

#include <map>

#include "custom/row.h"
#include "diagnosis/patterns.h"
#include "model/selector.h"

namespace podstall::engine {

inline constexpr std::string_view kIgnoreAnnotation = "podstall.io/ignore";
inline constexpr std::string_view kStallAfterAnnotation = "podstall.io/stall-after";
inline constexpr std::string_view kSlowStartAnnotation = "podstall.io/slow-start";

struct Limits {
  std::map<diagnosis::Stage, Duration> stages;
  std::map<diagnosis::Cause, Duration> causes;
};

struct Rule {
  std::vector<std::string> namespaces;  // Globs. Empty matches all.
  model::Selector selector;
  std::optional<Duration> stall_after;  // For whatever `limits` does not name.
  Limits limits;
};

// What counts as a stall. A limit comes from the first of: the Pod's annotation, its Namespace's,
// `stall_after`, the first rule that matches, `limits`, the defaults.
struct Policy {
  std::vector<std::string> skip_namespaces;  // Globs.
  model::Selector selector;                  // The watch's, for the owners of Pods that do not exist.
  bool allow_overrides = true;
  std::optional<Duration> stall_after;  // The --stall-after flag.
  std::vector<Rule> rules;
  Limits limits;
  Duration while_scaling_up = 15min;
  bool learn = true;  // A wait with a default limit gets the time that its workload usually needs.
  // Set to judge a rollout that began then, in which only the newest revision counts. Each ReplicaSet's
  // refusals and each Deployment's own then get a report apart.
  MaybeTime rollout_began;
  diagnosis::Patterns patterns;
  bool reads_logs = false;                    // Something answers the rules' requests for logs.
  bool for_user = false;                      // Only someone who may see the logs reads the findings.
  std::vector<std::string> owner_labels;      // Keys of labels or annotations. An Engine keeps its first.
  std::vector<custom::Row> custom_resources;  // The rows that the configuration enables or gives.
};

// What the annotations of a Pod or a Namespace ask for.
struct Overrides {
  std::optional<bool> ignore;
  std::optional<Duration> stall_after, slow_start;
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
  // Whether For gives a limit that a user has set, and not a default.
  [[nodiscard]] bool IsSet(diagnosis::Stage stage, diagnosis::Cause cause) const;
  // The least time that a wait gets.
  [[nodiscard]] Duration slow_start() const { return slow_start_; }

 private:
  const Policy& policy_;
  const Rule* rule_ = nullptr;
  std::optional<Duration> forced_;
  Duration slow_start_{};
  bool ignored_ = false;
};

[[nodiscard]] bool Skips(const Policy& policy, std::string_view ns);

}  // namespace podstall::engine
