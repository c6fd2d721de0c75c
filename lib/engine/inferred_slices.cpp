#include "engine/inferred_slices.h"

#include <map>

#include "base/text.h"
#include "roots/scene.h"

namespace podstall::engine {
namespace {

model::EndpointSlice SliceOf(const model::Service& service, const std::vector<const model::Pod*>& pods) {
  model::EndpointSlice slice{
      .meta = {.name = service.meta.name,
               .ns = service.meta.ns,
               .labels = {{std::string(model::kServiceNameLabel), service.meta.name}}}};
  for (const auto& port : service.ports) {  // The number behind a port's name stays unknown.
    const auto& target = port.target.text;
    slice.ports.push_back(
        {port.name, port.protocol, target.empty() ? port.port : ParseNumber<int32_t>(target).value_or(0)});
  }
  for (const auto* pod : pods) {
    if (pod->IsFinished() || !roots::HasAll(pod->meta.labels, service.selector)) continue;
    const bool published =
        service.publishes_unready ? !pod->spec.node.empty() : pod->IsReady() && !pod->meta.deleted;
    slice.endpoints.push_back({published, pod->IsReady(), service.IsHeadless() ? pod->meta.name : ""});
  }
  return slice;
}

}  // namespace

std::vector<model::EndpointSlice> InferSlices(const model::Snapshot& snapshot) {
  std::vector<model::EndpointSlice> slices;
  std::map<std::string_view, std::vector<const model::Pod*>> pods;
  for (const auto& object : snapshot.others) {
    const auto* service = std::get_if<model::Service>(&object);
    if (service == nullptr || service->selector.empty() ||
        !snapshot.HasAll(model::Kind::kPod, service->meta.ns) ||
        snapshot.HasAll(model::Kind::kEndpointSlice, service->meta.ns)) {
      continue;
    }
    if (pods.empty()) {
      for (const auto& pod : snapshot.pods) pods[pod.meta.ns].push_back(&pod);
    }
    slices.push_back(SliceOf(*service, pods[service->meta.ns]));
  }
  return slices;
}

}  // namespace podstall::engine
