#pragma once

#include "model/kinds.h"
#include "model/owner_keys.h"
#include "model/revision.h"
#include "model/workload_kinds.h"

// Each field that podstall reads, once: its protobuf number, its JSON name and its place in a record.
// The readers call Describe(reader, record), and offer:
//   f(number, name, value)            a scalar, string, time or map, a record, or an optional or list of them
//   f.Nested(number, name, describe)  a message whose fields go into the same record
//   f.Each(number, name, list, describe)  a list of messages, each of which `describe` reads into one item
//   f.Present(number, name, flag)     whether the field is there
//   f.Optional(number, name, flag, describe)  both Present and Nested
//   f.Map(number, name, map, keep)    the entries of a map whose keys pass `keep`
//   f.Quantities(number, name, map)   a map of resource names to quantities
// kInlined as a name is for a message that JSON merges into its parent.
namespace podstall::model::schema {

inline constexpr const char* kInlined = nullptr;
inline constexpr uint32_t kJsonOnly = 0;

inline bool IsKeptAnnotation(std::string_view key) {
  return IsOwnerKey(key) || key.starts_with(kAnnotationPrefix) || key == kMirrorAnnotation ||
         IsRevisionAnnotation(key) || key == kHelmHookAnnotation || key == kHelmReleaseAnnotation ||
         key == kHelmNamespaceAnnotation || key == kArgoTrackingAnnotation ||
         key == "argocd.argoproj.io/hook" || key == "rollout.argoproj.io/revision" ||
         key.ends_with("/paused");
}

void Describe(auto& f, Owner& r) {
  f(1, "kind", r.kind);
  f(3, "name", r.name);
  f(4, "uid", r.uid);
  f(5, "apiVersion", r.api_version);
  f(6, "controller", r.controller);
}

void Describe(auto& f, Meta& r) {
  DescribeName(f, r);
  f(2, "generateName", r.generate_name);
  f(6, "resourceVersion", r.resource_version);
  f(7, "generation", r.generation);
  f(9, "deletionTimestamp", r.deleted);
  f(10, "deletionGracePeriodSeconds", r.grace_seconds);
  f(11, "labels", r.labels);
  f.Map(12, "annotations", r.annotations, IsKeptAnnotation);
  f(13, "ownerReferences", r.owners);
  f(14, "finalizers", r.finalizers);
}

// Conditions share their JSON form, but not their numbers.
void DescribeCondition(auto& f, Condition& r, uint32_t changed, uint32_t reason) {
  f(1, "type", r.type);
  f(2, "status", r.status);
  f(changed, "lastTransitionTime", r.changed);
  f(reason, "reason", r.reason);
  f(reason + 1, "message", r.message);
}

void Describe(auto& f, Condition& r) {  // Of a Pod, Node or Job.
  DescribeCondition(f, r, 4, 5);
}

void Describe(auto& f, Namespace& r) { f(1, "metadata", r.meta); }

void Describe(auto& f, Taint& r) {
  f(1, "key", r.key);
  f(2, "value", r.value);
  f(3, "effect", r.effect);
}

void Describe(auto& f, Node& r) {
  f(1, "metadata", r.meta);
  f.Nested(2, "spec", [&](auto& spec) {
    spec(4, "unschedulable", r.cordoned);
    spec(5, "taints", r.taints);
  });
  f.Nested(3, "status", [&](auto& status) {
    status.Quantities(2, "allocatable", r.allocatable);
    status(4, "conditions", r.conditions);
  });
}

void Describe(auto& f, NodeClaim& r) {
  f.Nested(1, "metadata", [&](auto& meta) { DescribeName(meta, r.meta); });
  f.Nested(3, "status", [&](auto& status) { status(1, "conditions", r.conditions); });
}

void Describe(auto& f, ConfigMap& r) {
  f(1, "metadata", r.meta);
  f.Nested(1, "metadata", [&](auto& meta) { meta(17, "managedFields", r.edits); });
  f(2, "data", r.data);
}

void Describe(auto& f, LimitRule& r) {
  f(1, "type", r.type);
  f.Quantities(2, "max", r.max);
  f.Quantities(3, "min", r.min);
  f.Quantities(4, "default", r.default_limits);
  f.Quantities(5, "defaultRequest", r.default_requests);
  f.Quantities(6, "maxLimitRequestRatio", r.max_ratio);
}

void Describe(auto& f, LimitRange& r) {
  f(1, "metadata", r.meta);
  f.Nested(2, "spec", [&](auto& spec) { spec(1, "limits", r.rules); });
}

void Describe(auto& f, Probe& r) {
  f.Nested(1, kInlined, [&](auto& handler) {
    handler.Present(1, "exec", r.exec);
    handler.Optional(2, "httpGet", r.http, [&](auto& http) {
      http(1, "path", r.path);
      http(2, "port", r.port);
    });
    handler.Optional(3, "tcpSocket", r.tcp, [&](auto& tcp) { tcp(1, "port", r.port); });
    handler.Optional(4, "grpc", r.grpc, [&](auto& grpc) { grpc(1, "port", r.port); });
  });
  f(2, "initialDelaySeconds", r.initial_delay_seconds);
  f(4, "periodSeconds", r.period_seconds);
  f(6, "failureThreshold", r.failure_threshold);
}

void Describe(auto& f, Resources& r) {
  f.Quantities(1, "limits", r.limits);
  f.Quantities(2, "requests", r.requests);
}

void Describe(auto& f, RestartRule& r) {
  f(1, "action", r.action);
  f.Nested(2, "exitCodes", [&](auto& codes) {
    codes(1, "operator", r.op);
    codes(2, "values", r.exit_codes);
  });
}

void Describe(auto& f, Container& r) {
  f(1, "name", r.name);
  f(2, "image", r.image);
  f.Each(6, "ports", r.ports, [](auto& fields, ContainerPort& port) {
    fields(1, "name", port.name);
    fields(2, "hostPort", port.host_port);
    fields(3, "containerPort", port.container_port);
    fields(4, "protocol", port.protocol);
  });
  f(8, "resources", r.resources);
  f(10, "livenessProbe", r.liveness);
  f(11, "readinessProbe", r.readiness);
  f.Nested(12, "lifecycle", [&](auto& lifecycle) {
    lifecycle.Present(1, "postStart", r.post_start);
    lifecycle.Present(2, "preStop", r.pre_stop);
  });
  f(22, "startupProbe", r.startup);
  f(24, "restartPolicy", r.restart_policy);
  f(25, "restartPolicyRules", r.restart_rules);
}

void Describe(auto& f, InitCommand& r) {
  f(3, "command", r.command.For(Audience::kStore));
  f(4, "args", r.args.For(Audience::kStore));
  if (!r.UsesVariables()) return;  // Those come before this on the wire.
  f.Each(7, "env", r.env.For(Audience::kStore), [](auto& variable, StringMap::value_type& entry) {
    variable(1, "name", entry.first);
    variable(2, "value", entry.second);
  });
}

void Describe(auto& f, Volume& r) {
  f(1, "name", r.name);
  f.Nested(2, kInlined, [&](auto& source) {
    source.Nested(6, "secret", [&](auto& secret) { secret(1, "secretName", r.secret); });
    source.Present(7, "nfs", r.nfs);
    source.Nested(10, "persistentVolumeClaim", [&](auto& claim) { claim(1, "claimName", r.claim); });
    source.Nested(19, "configMap", [&](auto& map) {
      map.Nested(1, kInlined, [&](auto& object) { object(1, "name", r.config_map); });
    });
    source.Optional(28, "csi", r.csi, [&](auto& csi) {
      csi.Map(4, "volumeAttributes", r.csi_attributes,
              [](std::string_view key) { return key == kProviderClassAttribute; });
    });
    source.Present(29, "ephemeral", r.ephemeral);
    source.Nested(30, "image", [&](auto& image) { image(1, "reference", r.image); });
  });
}

void Describe(auto& f, SelectorExpression& r) {
  f(1, "key", r.key);
  f(2, "operator", r.op);
  f(3, "values", r.values);
}

void Describe(auto& f, LabelSelector& r) {
  f(1, "matchLabels", r.labels);
  f(2, "matchExpressions", r.expressions);
}

void Describe(auto& f, NodeTerm& r) {
  f(1, "matchExpressions", r.labels);
  f(2, "matchFields", r.fields);
}

void Describe(auto& f, Toleration& r) {
  f(1, "key", r.key);
  f(2, "operator", r.op);
  f(3, "value", r.value);
  f(4, "effect", r.effect);
}

void Describe(auto& f, PodSpec& r) {
  const auto name = [](auto& item, std::string& text) { item(1, "name", text); };
  f(1, "volumes", r.volumes);
  f(2, "containers", r.containers);
  f(3, "restartPolicy", r.restart_policy);
  f(7, "nodeSelector", r.node_selector);
  f(8, "serviceAccountName", r.service_account);
  f(10, "nodeName", r.node);
  f(11, "hostNetwork", r.host_network);
  f.Each(15, "imagePullSecrets", r.pull_secrets, name);
  f(19, "schedulerName", r.scheduler);
  f.Each(20, "initContainers", r.init_containers, [&](auto& fields, Container& container) {
    Describe(fields, container);
    if (r.node.empty()) return;
    if constexpr (requires { fields.ReadIfSound(container.start); }) {
      fields.ReadIfSound(container.start);
    } else {
      Describe(fields, container.start);
    }
  });
  f.Each(28, "readinessGates", r.readiness_gates,
         [](auto& gate, std::string& type) { gate(1, "conditionType", type); });
  f(29, "runtimeClassName", r.runtime_class);
  f.Quantities(32, "overhead", r.overhead);
  f.Each(38, "schedulingGates", r.scheduling_gates, name);
  f(40, "resources", r.resources);
  if (!r.node.empty()) return;  // It comes before these on the wire.
  f.Nested(18, "affinity", [&](auto& affinity) {
    affinity.Nested(1, "nodeAffinity", [&](auto& node) {
      node.Nested(1, "requiredDuringSchedulingIgnoredDuringExecution",
                  [&](auto& required) { required(1, "nodeSelectorTerms", r.node_terms); });
    });
  });
  f(22, "tolerations", r.tolerations);
  f.Each(39, "resourceClaims", r.device_claims,
         [](auto& claim, std::string& text) { claim(3, "resourceClaimName", text); });
  f.Nested(43, "schedulingGroup", [&](auto& group) { group(1, "podGroupName", r.group); });
}

void Describe(auto& f, Waiting& r) {
  f(1, "reason", r.reason);
  f(2, "message", r.message);
}

void Describe(auto& f, Running& r) { f(1, "startedAt", r.started); }

void Describe(auto& f, Terminated& r) {
  f(1, "exitCode", r.exit_code);
  f(2, "signal", r.signal);
  f(3, "reason", r.reason);
  f(4, "message", r.message.For(Audience::kStore));
  f(5, "startedAt", r.started);
  f(6, "finishedAt", r.finished);
}

void Describe(auto& f, ContainerStatus& r) {
  f(1, "name", r.name);
  f.Nested(2, "state", [&](auto& state) {
    state(1, "waiting", r.waiting);
    state(2, "running", r.running);
    state(3, "terminated", r.terminated);
  });
  f.Nested(3, "lastState", [&](auto& state) { state(3, "terminated", r.last); });
  f(4, "ready", r.ready);
  f(5, "restartCount", r.restarts);
  f(9, "started", r.started);
}

void Describe(auto& f, PodStatus& r) {
  f(1, "phase", r.phase);
  f(2, "conditions", r.conditions);
  f(3, "message", r.message);
  f(4, "reason", r.reason);
  f(6, "podIP", r.pod_ip);
  f(7, "startTime", r.accepted);
  f(8, "containerStatuses", r.containers);
  f(10, "initContainerStatuses", r.init_containers);
  f(11, "nominatedNodeName", r.nominated_node);
}

void Describe(auto& f, Pod& r) {
  f(1, "metadata", r.meta);
  f(2, "spec", r.spec);
  f(3, "status", r.status);
}

void Describe(auto& f, Reference& r) {
  f(1, "kind", r.kind);
  f(2, "namespace", r.ns);
  f(3, "name", r.name);
  f(4, "uid", r.uid);
  f(5, "apiVersion", r.api_version);
  f(7, "fieldPath", r.field_path);
}

void Describe(auto& f, Event& r) {
  f(1, "metadata", r.meta);
  f(2, "involvedObject", r.about);
  f(3, "reason", r.reason);
  f(4, "message", r.message);
  f(6, "firstTimestamp", r.first_timestamp);
  f(7, "lastTimestamp", r.last_timestamp);
  f(8, "count", r.count);
  f(9, "type", r.type);
  f(10, "eventTime", r.event_time);
  f.Nested(11, "series", [&](auto& series) {
    series(1, "count", r.series_count);
    series(2, "lastObservedTime", r.series_time);
  });
  // The names in events.k8s.io/v1, which only files hold.
  f(kJsonOnly, "regarding", r.about);
  f(kJsonOnly, "note", r.message);
  f(kJsonOnly, "deprecatedFirstTimestamp", r.first_timestamp);
  f(kJsonOnly, "deprecatedLastTimestamp", r.last_timestamp);
  f(kJsonOnly, "deprecatedCount", r.count);
}

void DescribePods(auto& spec, Workload& r, uint32_t selector_number, uint32_t template_number) {
  spec.Nested(selector_number, "selector", [&](auto& selector) {
    selector(1, "matchLabels", r.match_labels);
    selector(2, "matchExpressions", r.match_expressions);
  });
  spec.Nested(template_number, "template", [&](auto& pod) {
    pod(1, "metadata", r.template_meta);
    if (!IsOfDeployment(r)) pod(2, "spec", r.template_spec);  // The metadata comes first on the wire.
  });
  if (r.kind == Kind::kReplicaSet || TraitsOf(r.kind).HasControllerRevisions())
    spec(template_number, "template", r.encoded_template);
}

void DescribeJobSpec(auto& spec, Workload& r) {
  spec(1, "parallelism", r.wanted);
  spec(2, "completions", r.completions);
  DescribePods(spec, r, 4, 6);
}

// A kind without a case here, or in DescribeStatus, has a Deployment's fields.
void DescribeSpec(auto& spec, Workload& r) {
  switch (r.kind) {
    default:
      spec(7, "paused", r.paused);
      break;
    case Kind::kStatefulSet:
      spec(6, "podManagementPolicy", r.pod_management);
      spec.Nested(7, "updateStrategy", [&](auto& strategy) {
        strategy(1, "type", r.update_strategy);
        strategy.Nested(2, "rollingUpdate", [&](auto& rolling) { rolling(1, "partition", r.partition); });
      });
      spec.Nested(11, "ordinals", [&](auto& ordinals) { ordinals(1, "start", r.first_ordinal); });
      break;
    case Kind::kDaemonSet:
      spec.Nested(3, "updateStrategy", [&](auto& strategy) { strategy(1, "type", r.update_strategy); });
      return DescribePods(spec, r, 1, 2);
    case Kind::kJob:
      spec(10, "suspend", r.paused);
      return DescribeJobSpec(spec, r);
    case Kind::kCronJob:
      spec(4, "suspend", r.paused);
      return spec.Nested(5, "jobTemplate", [&](auto& job) {
        job.Nested(2, "spec", [&](auto& job_spec) { DescribeJobSpec(job_spec, r); });
      });
  }
  spec(1, "replicas", r.wanted);
  DescribePods(spec, r, 2, 3);
}

void DescribeStatus(auto& status, Workload& r) {
  switch (r.kind) {
    default:
      status(1, "observedGeneration", r.observed_generation);
      status(2, "replicas", r.current);
      status(3, "updatedReplicas", r.updated);
      status(4, "availableReplicas", r.available);
      status.Each(6, "conditions", r.conditions, [&](auto& f, Condition& c) {
        DescribeCondition(f, c, 7, 4);
        if (c.type == "Progressing") f(6, "lastUpdateTime", r.progressed);
      });
      status(7, "readyReplicas", r.ready);
      break;
    case Kind::kReplicaSet:
      status(1, "replicas", r.current);
      status(3, "observedGeneration", r.observed_generation);
      status(4, "readyReplicas", r.ready);
      status(5, "availableReplicas", r.available);
      status.Each(6, "conditions", r.conditions,
                  [](auto& f, Condition& c) { DescribeCondition(f, c, 3, 4); });
      break;
    case Kind::kStatefulSet:
      status(1, "observedGeneration", r.observed_generation);
      status(2, "replicas", r.current);
      status(3, "readyReplicas", r.ready);
      status(5, "updatedReplicas", r.updated);
      status(6, "currentRevision", r.current_revision);
      status(7, "updateRevision", r.update_revision);
      status(11, "availableReplicas", r.available);
      break;
    case Kind::kDaemonSet:
      status(1, "currentNumberScheduled", r.current);
      status(3, "desiredNumberScheduled", r.wanted);
      status(4, "numberReady", r.ready);
      status(5, "observedGeneration", r.observed_generation);
      status(6, "updatedNumberScheduled", r.updated);
      status(7, "numberAvailable", r.available);
      break;
    case Kind::kJob:
      status(1, "conditions", r.conditions);
      status(4, "active", r.current);
      status(5, "succeeded", r.succeeded);
      status(6, "failed", r.failed);
      break;
    case Kind::kCronJob:
      status(4, "lastScheduleTime", r.last_scheduled);
      break;
  }
}

void Describe(auto& f, Workload& r) {
  f(1, "metadata", r.meta);
  f.Nested(2, "spec", [&](auto& spec) { DescribeSpec(spec, r); });
  f.Nested(3, "status", [&](auto& status) { DescribeStatus(status, r); });
}

void Describe(auto& f, ControllerRevision& r) {
  f(1, "metadata", r.meta);
  f.Nested(2, kInlined, [&](auto& extension) { extension(1, "data", r.patch); });
  f(3, "revision", r.number);
}

// A timestamp that is set and believable. Runtimes write 1970 for "never".
inline MaybeTime Believable(WallTime time) {
  constexpr WallTime kEarliest{24h * 365};
  constexpr WallTime kLatest = std::chrono::sys_days{std::chrono::year{10000} / 1 / 1};
  return time >= kEarliest && time < kLatest ? MaybeTime{time} : std::nullopt;
}

}  // namespace podstall::model::schema
