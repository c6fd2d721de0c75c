#pragma once

#include "diagnosis/finding.h"
#include "diagnosis/position.h"

// What the container that holds a Pod waits for.
namespace podstall::diagnosis {

// A host name, as the name of a Service.
struct ServiceName {
  std::string ns, service;
  std::string pod;  // One of its Pods, by its host name.
  // The name's form leaves no doubt, as that of "db" or "db.infra.svc". "db.infra" may be an outside domain.
  bool certain = false;
};

// The Services that `host` may name for a Pod in `ns`, in the order in which its resolver tries them.
[[nodiscard]] std::vector<ServiceName> ServiceNamesOf(std::string_view host, const std::string& ns);

// What an init container waited for, as far as the record of a Pod without its details tells.
[[nodiscard]] std::shared_ptr<const std::vector<dependencies::Wait>> WaitsOfInit(
    const model::Container& container, const std::string& ns);

// If `finding` is of a container that has run and may be waiting, adds its waits, and names them in its
// message.
void AddWaits(const PodInput& c, Finding& finding);

}  // namespace podstall::diagnosis
