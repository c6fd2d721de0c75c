#pragma once

#include "model/pod.h"

namespace podstall::model {

inline constexpr std::string_view kServiceNameLabel = "kubernetes.io/service-name";

struct ServicePort {
  std::string name, protocol;
  int32_t port = 0;
  Port target;
  bool operator==(const ServicePort&) const = default;
};

struct Service {
  Meta meta;  // Only what DescribeNameAndOwner reads.
  std::vector<ServicePort> ports;
  StringMap selector;
  std::string cluster_ip, external_name;
  bool publishes_unready = false;

  [[nodiscard]] bool IsHeadless() const { return cluster_ip == "None"; }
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
  f.Nested(1, "metadata", [&](auto& meta) { DescribeNameAndOwner(meta, r.meta); });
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
