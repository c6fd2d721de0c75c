#pragma once

#include <optional>

#include "model/meta.h"
#include "model/pod_details.h"

namespace podstall::model {

inline constexpr std::string_view kScheduled = "PodScheduled";
inline constexpr std::string_view kSandboxReady = "PodReadyToStartContainers";
inline constexpr std::string_view kInitialized = "Initialized";
inline constexpr std::string_view kContainersReady = "ContainersReady";
inline constexpr std::string_view kReady = "Ready";
inline constexpr std::string_view kRestartingAll = "AllContainersRestarting";

// A port's number or name.
struct Port {
  std::string text;
  bool operator==(const Port&) const = default;
};

struct Probe {
  bool exec = false, http = false, tcp = false, grpc = false;
  Port port;
  std::string path;
  int32_t initial_delay_seconds = 0, period_seconds = 10, failure_threshold = 3;
  bool operator==(const Probe&) const = default;
};

// Quantities by resource name, as written.
struct Resources {
  StringMap limits, requests;
  bool operator==(const Resources&) const = default;
};

// One of a container's restartPolicyRules.
struct RestartRule {
  std::string action, op;
  std::vector<int32_t> exit_codes;
  bool operator==(const RestartRule&) const = default;
};

// A port that a container declares.
struct ContainerPort {
  int32_t host_port = 0;  // The port of the node that it takes, or 0.
  std::string protocol, name;
  int32_t container_port = 0;
  bool operator==(const ContainerPort&) const = default;
};

// How an init container of a Pod with a node is started. A Ready Pod has no details, and this tells what it
// has waited for. It is never published.
struct InitCommand {
  UntrustedList command, args;
  UntrustedAs<StringMap> env;  // Read only if its script uses a variable.

  [[nodiscard]] bool UsesVariables() const {
    // It is asked at each field that is read, so it looks only at a script, which comes last.
    constexpr size_t kMostSearched = 1024;
    const auto& words = (args.empty() ? command : args).For(Audience::kStore);
    return !words.empty() &&
           std::string_view(words.back()).substr(0, kMostSearched).find('$') != std::string_view::npos;
  }
  bool operator==(const InitCommand&) const = default;
};

struct Container {
  std::string name, image, restart_policy;
  Resources resources;
  std::optional<Probe> liveness, readiness, startup;
  std::vector<ContainerPort> ports;
  bool post_start = false, pre_stop = false;
  std::vector<RestartRule> restart_rules;
  InitCommand start;

  // Meaningful for init containers only.
  [[nodiscard]] bool IsSidecar() const { return restart_policy == "Always"; }
  // 0 for a name that none of its ports has.
  [[nodiscard]] int NumberOf(const Port& port) const;
  // The ports that it declares, and then those that only its probes ask.
  [[nodiscard]] std::vector<int> KnownPorts() const;
  bool operator==(const Container&) const = default;
};

inline constexpr std::string_view kProviderClassAttribute = "secretProviderClass";

struct Volume {
  std::string name;
  std::string claim;               // Set for a persistentVolumeClaim volume.
  std::string secret, config_map;  // Likewise, for those kinds.
  bool ephemeral = false;          // Its claim is named after the Pod and the volume.
  bool nfs = false, csi = false;
  std::string image;         // The reference of an image volume.
  StringMap csi_attributes;  // Only the one named above.
  bool operator==(const Volume&) const = default;
};

struct Toleration {
  std::string key, op, value, effect;
  bool operator==(const Toleration&) const = default;
};

// One of the alternatives of a required node affinity.
struct NodeTerm {
  std::vector<SelectorExpression> labels, fields;
  bool operator==(const NodeTerm&) const = default;
};

struct PodSpec {
  std::vector<Container> init_containers, containers;
  std::vector<Volume> volumes;
  std::string node, scheduler, restart_policy, service_account, runtime_class;
  std::vector<std::string> scheduling_gates, readiness_gates, pull_secrets;
  StringMap overhead;   // From the RuntimeClass.
  Resources resources;  // Pod-level.
  StringMap node_selector;
  bool host_network = false;
  // These are read only while the Pod has no node.
  std::vector<NodeTerm> node_terms;
  std::vector<Toleration> tolerations;
  std::vector<std::string> device_claims;  // ResourceClaims. One that comes from a template has no name here.
  std::string group;                       // The PodGroup that it is scheduled with.
  bool operator==(const PodSpec&) const = default;
};

struct Waiting {
  std::string reason, message;
  bool operator==(const Waiting&) const = default;
};

struct Running {
  MaybeTime started;
  bool operator==(const Running&) const = default;
};

struct Terminated {
  int32_t exit_code = 0, signal = 0;
  std::string reason;
  Untrusted message;  // The container may have written this.
  MaybeTime started, finished;

  [[nodiscard]] bool NeverStarted() const { return reason == "StartError" || reason == "ContainerCannotRun"; }
  // The message, if it is the runtime's. The readers have taken the spec's text out of that.
  [[nodiscard]] std::string_view StartError() const {
    return NeverStarted() ? std::string_view(message.For(Audience::kRules)) : std::string_view();
  }
  bool operator==(const Terminated&) const = default;
};

struct ContainerStatus {
  std::string name;
  std::optional<Waiting> waiting;
  std::optional<Running> running;
  std::optional<Terminated> terminated;
  std::optional<Terminated> last;  // The run before the one above.
  bool ready = false, started = false;
  int32_t restarts = 0;

  // The newest run that has ended, or null.
  [[nodiscard]] const Terminated* LatestExit() const {
    return terminated ? &*terminated : last ? &*last : nullptr;
  }
  // When the present run began, whether or not it has ended.
  [[nodiscard]] MaybeTime Started() const {
    return running ? running->started : terminated ? terminated->started : std::nullopt;
  }
  bool operator==(const ContainerStatus&) const = default;
};

struct PodStatus {
  std::string phase, reason, message, pod_ip, nominated_node;
  MaybeTime accepted;  // startTime: when the kubelet took the Pod on.
  std::vector<Condition> conditions;
  std::vector<ContainerStatus> init_containers, containers;
  bool operator==(const PodStatus&) const = default;
};

struct Pod {
  Meta meta;
  PodSpec spec;
  PodStatus status;
  SharedDetails details;  // Null for a Pod that has completed, or is Ready without a restart.

  [[nodiscard]] bool IsFinished() const { return status.phase == "Succeeded" || status.phase == "Failed"; }
  [[nodiscard]] bool IsReady() const { return IsTrue(status.conditions, kReady); }
  [[nodiscard]] bool IsOfJob() const {
    return meta.Controller() != nullptr && meta.Controller()->kind == "Job";
  }
  // The UID that Events about this Pod carry. A static Pod's differs from its mirror's.
  [[nodiscard]] std::string_view EventUid() const;
  // The names of its PersistentVolumeClaims.
  [[nodiscard]] std::vector<std::string> Claims() const;
  // Both look among init and app containers, and give null for an unknown name.
  [[nodiscard]] const Container* FindContainer(std::string_view name) const;
  [[nodiscard]] const ContainerStatus* FindStatus(std::string_view name) const;
  [[nodiscard]] bool IsInitContainer(std::string_view name) const;
  bool operator==(const Pod&) const = default;
};

// The STATUS cell of `kubectl get pods`. Servers from 1.35 on show a failed container's reason where
// earlier ones show another container's "Completed"; `server_minor` picks the rule.
[[nodiscard]] std::string StatusText(const Pod& pod, int server_minor = 35);

}  // namespace podstall::model
