#include "engine/inferred_slices.h"

#include <map>

#include "base/text.h"
#include "model/workload_kinds.h"
#include "roots/input.h"

namespace podstall::engine {
namespace {

model::EndpointSlice SliceOf(const model::Service& service) {
  model::EndpointSlice slice{
      .meta = {.name = service.meta.name,
               .ns = service.meta.ns,
               .labels = {{std::string(model::kServiceNameLabel), service.meta.name}}}};
  for (const auto& port : service.ports) {  // The number behind a port's name stays unknown.
    const auto& target = port.target.text;
    slice.ports.push_back(
        {port.name, port.protocol, target.empty() ? port.port : ParseNumber<int32_t>(target).value_or(0)});
  }
  return slice;
}

void AddEndpoint(const model::Service& service, const model::Pod& pod, model::EndpointSlice& slice) {
  if (pod.IsFinished() || !roots::HasAll(pod.meta.labels, service.selector)) return;
  const bool published =
      service.publishes_unready ? !pod.spec.node.empty() : pod.IsReady() && !pod.meta.deleted;
  const bool named = service.IsHeadless() || model::TraitsOf(model::ApparentWorkload(pod.meta).kind).ordinals;
  slice.endpoints.push_back({published, pod.IsReady(), named ? pod.meta.name : ""});
}

}  // namespace

std::vector<model::EndpointSlice> InferSlices(const model::Snapshot& snapshot) {
  std::vector<model::EndpointSlice> slices;
  // By namespace, each with the place of its slice.
  std::map<std::string_view, std::vector<std::pair<const model::Service*, size_t>>> services;
  for (const auto& object : snapshot.others) {
    const auto* service = std::get_if<model::Service>(&object);
    if (service == nullptr || service->selector.empty() ||
        !snapshot.HasAll(model::Kind::kPod, service->meta.ns) ||
        snapshot.HasAll(model::Kind::kEndpointSlice, service->meta.ns)) {
      continue;
    }
    services[service->meta.ns].emplace_back(service, slices.size());
    slices.push_back(SliceOf(*service));
  }
  snapshot.pods.ForEach([&](const model::PodTag& pod) { return services.contains(pod.ns); },
                        [&](const model::Pod& pod) {
                          for (const auto& [service, place] : services.at(pod.meta.ns))
                            AddEndpoint(*service, pod, slices[place]);
                        });
  return slices;
}

}  // namespace podstall::engine
