#pragma once

#include "model/pod.h"

namespace podstall::model {

inline constexpr std::string_view kServiceNameLabel = "kubernetes.io/service-name";

// Cilium, Linkerd, Istio and Skupper mark a Service that Pods in other clusters may serve with these.
inline bool IsMultiClusterKey(std::string_view key) {
  constexpr std::string_view kKeys[] = {"service.cilium.io/global",
                                        "io.cilium/global-service",
                                        "mirror.linkerd.io/mirrored-service",
                                        "multicluster.linkerd.io/remote-discovery",
                                        "istio.io/global",
                                        "internal.skupper.io/controlled",
                                        "multicluster.kubernetes.io/service-name"};
  return std::ranges::count(kKeys, key) > 0;
}

struct ServicePort {
  std::string name, protocol;
  int32_t port = 0;
  Port target;
  bool operator==(const ServicePort&) const = default;
};

struct Service {
  Meta meta;  // Of its labels and annotations, only those that name an owner or other clusters.
  std::vector<ServicePort> ports;
  StringMap selector;
  std::string cluster_ip, external_name;
  bool publishes_unready = false;

  [[nodiscard]] bool IsHeadless() const { return cluster_ip == "None"; }
  [[nodiscard]] bool IsMultiCluster() const {
    const auto says_so = [](const auto& entry) {
      return IsMultiClusterKey(entry.first) && entry.second != "false";
    };
    return std::ranges::any_of(meta.labels, says_so) || std::ranges::any_of(meta.annotations, says_so);
  }
  bool operator==(const Service&) const = default;
};

struct Endpoint {
  std::optional<bool> ready, serving;  // Unset means true, and the same as `ready`.
  std::string hostname;
  bool operator==(const Endpoint&) const = default;
};

struct EndpointSlice {
  Meta meta;  // With the label that names its Service.
  std::vector<Endpoint> endpoints;
  std::vector<ServicePort> ports;  // The Pods' own numbers, under the names of the Service's ports.
  bool operator==(const EndpointSlice&) const = default;
};

namespace schema {

void Describe(auto& f, ServicePort& r) {
  f(1, "name", r.name);
  f(2, "protocol", r.protocol);
  f(3, "port", r.port);
}

void Describe(auto& f, Service& r) {
  f.Nested(1, "metadata", [&](auto& meta) {
    const auto keep = [](std::string_view key) { return IsOwnerKey(key) || IsMultiClusterKey(key); };
    DescribeName(meta, r.meta);
    meta.Map(11, "labels", r.meta.labels, keep);
    meta.Map(12, "annotations", r.meta.annotations, keep);
  });
  f.Nested(2, "spec", [&](auto& spec) {
    spec.Each(1, "ports", r.ports, [](auto& fields, ServicePort& port) {
      Describe(fields, port);
      fields(4, "targetPort", port.target);
    });
    spec(2, "selector", r.selector);
    spec(3, "clusterIP", r.cluster_ip);
    spec(10, "externalName", r.external_name);
    spec(13, "publishNotReadyAddresses", r.publishes_unready);
  });
}

void Describe(auto& f, Endpoint& r) {
  f.Nested(2, "conditions", [&](auto& conditions) {
    conditions(1, "ready", r.ready);
    conditions(2, "serving", r.serving);
  });
  f(3, "hostname", r.hostname);
}

void Describe(auto& f, EndpointSlice& r) {
  f.Nested(1, "metadata", [&](auto& meta) {
    DescribeName(meta, r.meta);
    meta.Map(11, "labels", r.meta.labels, [](std::string_view key) { return key == kServiceNameLabel; });
  });
  f(2, "endpoints", r.endpoints);
  f(3, "ports", r.ports);
}

}  // namespace schema
}  // namespace podstall::model
