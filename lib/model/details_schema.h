#pragma once

#include <functional>

#include "model/pod.h"

// The fields of PodDetails, as schema.h has those of the other records.
namespace podstall::model::schema {

void DescribeReference(auto& f, std::string& name) {
  f.Nested(1, nullptr, [&](auto& object) { object(1, "name", name); });
}

void Describe(auto& f, EnvVarSource& r) {
  f.Nested(1, "fieldRef", [&](auto& field) { field(2, "fieldPath", r.field); });
  f.Nested(3, "configMapKeyRef", [&](auto& map) {
    DescribeReference(map, r.config_map);
    map(2, "key", r.key);
  });
}

void Describe(auto& f, EnvVar& r) {
  f(1, "name", r.name);
  f(2, "value", r.value);
  f(3, "valueFrom", r.from);
}

void Describe(auto& f, EnvSource& r) {
  f(1, "prefix", r.prefix);
  f.Nested(2, "configMapRef", [&](auto& map) { DescribeReference(map, r.config_map); });
}

void Describe(auto& f, VolumeMount& r) {
  f(1, "name", r.volume);
  f(3, "mountPath", r.path);
  f(4, "subPath", r.sub_path);
}

void Describe(auto& f, ContainerDetails& r) {
  const auto probe = [&](uint32_t number, const char* name, std::vector<std::string>& command) {
    f.Nested(number, name, [&](auto& fields) {
      fields.Nested(1, nullptr, [&](auto& handler) {
        handler.Nested(1, "exec", [&](auto& exec) { exec(1, "command", command); });
      });
    });
  };
  f(1, "name", r.name);
  f(3, "command", r.command);
  f(4, "args", r.args);
  f(7, "env", r.env);
  f(9, "volumeMounts", r.mounts);
  probe(11, "readinessProbe", r.readiness_command);
  f(19, "envFrom", r.env_from);
  probe(22, "startupProbe", r.startup_command);
}

void Describe(auto& f, VolumeDetails& r) {
  f(1, "name", r.name);
  f.Nested(2, nullptr, [&](auto& source) {
    source.Nested(1, "hostPath", [&](auto& host) { host(1, "path", r.host_path); });
    source.Nested(19, "configMap", [&](auto& map) {
      DescribeReference(map, r.config_map);
      map.Each(2, "items", r.items, [](auto& item, StringMap::value_type& entry) {
        item(1, "key", entry.first);
        item(2, "path", entry.second);
      });
    });
  });
}

// `f` stands at the whole Pod.
void Describe(auto& f, PodDetails& r) {
  f.Nested(2, "spec", [&](auto& spec) {
    spec(1, "volumes", r.volumes);
    spec(2, "containers", r.containers);
    spec(6, "dnsPolicy", r.dns_policy);
    spec(11, "hostNetwork", r.host_network);
    spec.Nested(18, "affinity", [&](auto& affinity) {
      affinity.Nested(3, "podAntiAffinity", [&](auto& anti) {
        anti.Each(1, "requiredDuringSchedulingIgnoredDuringExecution", r.repelled,
                  [](auto& term, LabelSelector& selector) { term(1, "labelSelector", selector); });
      });
    });
    spec(20, "initContainers", r.containers);
    spec.Each(23, "hostAliases", r.host_aliases,
              [](auto& alias, std::vector<std::string>& names) { alias(2, "hostnames", names); });
    spec.Nested(26, "dnsConfig", [&](auto& dns) { dns(2, "searches", r.dns_searches); });
  });
}

// False for a Pod that has completed, or is Ready without a restart.
inline bool NeedsDetails(const Pod& pod) {
  const auto restarted = [](const ContainerStatus& status) { return status.restarts > 0; };
  const auto& status = pod.status;
  const bool sound = pod.IsReady() && std::ranges::none_of(status.containers, restarted) &&
                     std::ranges::none_of(status.init_containers, restarted);
  return !sound && status.phase != "Succeeded";
}

inline bool IsKept(const VolumeDetails& volume) {
  return !volume.host_path.empty() || !volume.config_map.empty();
}

// What is kept of the details that `read` fills in.
SharedDetails ReadDetails(auto read) {
  PodDetails details;
  read(details);
  if (details.containers.empty()) return {};
  std::erase_if(details.volumes, std::not_fn(IsKept));
  for (auto& container : details.containers) {
    std::erase_if(container.mounts, [&](const VolumeMount& mount) {
      return std::ranges::count(details.volumes, mount.volume, &VolumeDetails::name) == 0;
    });
  }
  return {std::make_shared<const PodDetails>(details)};  // A copy has no room to spare in its lists.
}

}  // namespace podstall::model::schema
