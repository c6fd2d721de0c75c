#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"
#include "model/owner_keys.h"

// Records hold the few fields of an API object that podstall uses. A timestamp that is unset, or
// in 1970 as some runtimes write it, is absent.
namespace podstall::model {

using StringMap = std::vector<std::pair<std::string, std::string>>;

// The value under `key`, or "" if there is none.
[[nodiscard]] inline std::string_view Get(const StringMap& map, std::string_view key) {
  const auto entry = std::ranges::find(map, key, &StringMap::value_type::first);
  return entry == map.end() ? std::string_view{} : entry->second;
}
[[nodiscard]] inline bool Has(const StringMap& map, std::string_view key) {
  return std::ranges::find(map, key, &StringMap::value_type::first) != map.end();
}

inline constexpr std::string_view kAnnotationPrefix = "podstall.io/";
inline constexpr std::string_view kMirrorAnnotation = "kubernetes.io/config.mirror";
inline constexpr std::string_view kRevisionAnnotation = "deployment.kubernetes.io/revision";
inline constexpr std::string_view kArgoTrackingAnnotation = "argocd.argoproj.io/tracking-id";
inline constexpr std::string_view kHelmHookAnnotation = "helm.sh/hook";
inline constexpr std::string_view kHelmReleaseAnnotation = "meta.helm.sh/release-name";
inline constexpr std::string_view kHelmNamespaceAnnotation = "meta.helm.sh/release-namespace";
inline constexpr std::string_view kTemplateGenerationAnnotation = "deprecated.daemonset.template.generation";
// Labels.
inline constexpr std::string_view kArgoInstanceLabel = "argocd.argoproj.io/instance";
inline constexpr std::string_view kFluxKustomizationLabel = "kustomize.toolkit.fluxcd.io/name";
inline constexpr std::string_view kFluxKustomizationNamespaceLabel = "kustomize.toolkit.fluxcd.io/namespace";
inline constexpr std::string_view kFluxReleaseLabel = "helm.toolkit.fluxcd.io/name";
inline constexpr std::string_view kFluxReleaseNamespaceLabel = "helm.toolkit.fluxcd.io/namespace";

// The group of an apiVersion such as "apps/v1".
[[nodiscard]] inline std::string_view ApiGroup(std::string_view api_version) {
  const auto slash = api_version.find('/');
  return api_version.substr(0, slash == std::string_view::npos ? 0 : slash);
}

// Whether it has a character that no namespace's name can have.
[[nodiscard]] inline bool IsNoNamespace(std::string_view name) {
  return !std::ranges::all_of(
      name, [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-'; });
}

struct Owner {
  std::string api_version, kind, name, uid;
  bool controller = false;
  bool operator==(const Owner&) const = default;
};

struct Meta {
  std::string name, generate_name, ns, uid, resource_version;
  int64_t generation = 0, grace_seconds = 0;
  MaybeTime created;
  MaybeTime deleted;  // The end of the grace period, not the time of the request.
  StringMap labels;
  StringMap annotations;  // Only podstall's own and those named above.
  std::vector<Owner> owners;
  std::vector<std::string> finalizers;
  bool trimmed = false;  // The record lacks part of the object. See Trim.

  // The owner that manages this object, or null.
  [[nodiscard]] const Owner* Controller() const {
    const auto owner = std::ranges::find(owners, true, &Owner::controller);
    return owner == owners.end() ? nullptr : &*owner;
  }
  // No cluster has stored it. The reader of files gives such an object a UID with slashes.
  [[nodiscard]] bool IsManifest() const {
    return !created && (uid.empty() || uid.find('/') != std::string::npos);
  }
  [[nodiscard]] MaybeTime DeletionRequested() const {
    return deleted ? MaybeTime{*deleted - 1s * std::clamp<int64_t>(grace_seconds, 0, INT32_MAX)} : deleted;
  }
  bool operator==(const Meta&) const = default;
};

// For the records that keep no more of an object's metadata than this. `f` is a reader, as in schema.h.
void DescribeName(auto& f, Meta& r) {
  f(1, "name", r.name);
  f(3, "namespace", r.ns);
  f(5, "uid", r.uid);
  f(8, "creationTimestamp", r.created);
}

// For those of them that can be a root, and so need an owner.
void DescribeNameAndOwner(auto& f, Meta& r) {
  DescribeName(f, r);
  f.Map(11, "labels", r.labels, IsOwnerKey);
  f.Map(12, "annotations", r.annotations, IsOwnerKey);
}

struct Condition {
  std::string type, status, reason, message;
  MaybeTime changed;

  [[nodiscard]] bool IsTrue() const { return status == "True"; }
  // Of a ReplicaSet or a Deployment. Its message then has admission's answer.
  [[nodiscard]] bool IsRefusal() const {
    return reason == "FailedCreate" || reason == "ReplicaSetCreateError";
  }
  bool operator==(const Condition&) const = default;
};

[[nodiscard]] inline const Condition* Find(const std::vector<Condition>& conditions, std::string_view type) {
  const auto condition = std::ranges::find(conditions, type, &Condition::type);
  return condition == conditions.end() ? nullptr : &*condition;
}
[[nodiscard]] inline bool IsTrue(const std::vector<Condition>& conditions, std::string_view type) {
  const auto* condition = Find(conditions, type);
  return condition != nullptr && condition->IsTrue();
}

struct SelectorExpression {
  std::string key, op;
  std::vector<std::string> values;
  bool operator==(const SelectorExpression&) const = default;
};

struct LabelSelector {
  StringMap labels;
  std::vector<SelectorExpression> expressions;
  bool operator==(const LabelSelector&) const = default;
};

struct Namespace {
  Meta meta;
  bool operator==(const Namespace&) const = default;
};

struct Taint {
  std::string key, effect, value;
  auto operator<=>(const Taint&) const = default;
};

struct Node {
  Meta meta;
  bool cordoned = false;
  std::vector<Taint> taints;
  std::vector<Condition> conditions;
  StringMap allocatable;
  bool operator==(const Node&) const = default;
};

// Karpenter's order for a node. As a custom resource it comes only as JSON, so it is never listed or watched.
struct NodeClaim {
  Meta meta;
  std::vector<Condition> conditions;
  bool operator==(const NodeClaim&) const = default;
};

}  // namespace podstall::model
