#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/shared.h"
#include "base/time.h"

namespace podstall::diagnosis {

// One resource of which a quota has too little left. The amounts are as the refusal writes them.
struct QuotaShortage {
  std::string resource, asked, used, allowed;
  bool operator==(const QuotaShortage&) const = default;
};

// The figures of a refusal to create an object. The subcause tells what refuses, and the subject its name.
struct Refusal {
  std::string resource;       // That a quota counts and the Pod omits, or that a LimitRange bounds.
  std::string bound, amount;  // A LimitRange's "max" or "min" of `resource`.
  std::vector<QuotaShortage> shortages;
  std::string service, service_ns;  // Of a webhook that fails. `port` is 0 if the refusal has none.
  int port = 0;
  bool no_endpoints = false;
  MaybeTime last_attempt;  // Empty if no Event tells.
  int attempts = 0;

  bool operator==(const Refusal&) const = default;
};

// The exit codes of a process that SIGKILL and SIGTERM end.
inline constexpr int kKilled = 137, kTerminated = 143;

enum class Plugin : uint8_t { kNone, kNetwork, kStorage, kDevice };

// What other code may want to know of a finding. Kubernetes' text is read for these once, by the rule.
struct Facts {
  // The subcause's own value: the missing key, the memory limit, the taint, or what its pattern captured.
  std::string detail;
  std::string target;                 // The custom resource at fault, as kubectl takes it.
  std::string near_miss;              // A name that exists, and is close to the one that is missing.
  std::vector<std::string> short_of;  // The resources that the scheduler finds too little of.
  std::vector<std::string> drivers;   // What the error calls `plugin`. May be empty.
  // Null unless Pod affinity keeps it off some node: what the scheduler has against the other nodes.
  Shared<std::vector<std::string>> beside_affinity;
  Shared<Refusal> refusal;        // Null unless admission holds it.
  std::optional<int> exit_code;   // Of a container that crashes or has failed.
  Plugin plugin = Plugin::kNone;  // The kind of plugin on the node that may be at fault.
  bool anti_affinity = false;     // It keeps the Pod off some node.
  bool image_volume = false;      // The image at fault is a volume's.
  bool old_revision = false;      // The Pod is of a StatefulSet's old revision, and has to be deleted.

  bool operator==(const Facts&) const = default;
};

}  // namespace podstall::diagnosis
