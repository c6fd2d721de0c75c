#include "roots/progress.h"

#include <absl/hash/hash.h>

#include "diagnosis/waited.h"
#include "model/revision.h"

namespace podstall::roots {
namespace {

uint64_t TemplateOfPod(const model::Pod& pod) {
  const auto* owner = pod.meta.Controller();
  return owner != nullptr ? TemplateOf(owner->kind, owner->name, pod.meta.labels)
                          : TemplateOf("", "", pod.meta.labels);
}

bool NotePassage(const model::Pod& pod, std::unique_ptr<Progress::Passage>& passage) {
  // No policy holds for a Pod in its node's network, and it has another resolver.
  if (pod.spec.init_containers.empty() || pod.spec.host_network) return false;
  const auto at = diagnosis::Became(pod, model::kInitialized);
  if (!at || (passage && passage->at >= *at)) return false;
  if (passage && passage->pod_template == TemplateOfPod(pod)) {
    passage->at = *at;
    return true;
  }
  std::vector<dependencies::Wait> hosts;
  for (const auto& container : pod.spec.init_containers) {
    if (container.IsSidecar() || (container.start.command.empty() && container.start.args.empty())) continue;
    std::ranges::copy_if(*diagnosis::WaitsOfInit(container, pod.meta.ns), std::back_inserter(hosts),
                         [](const dependencies::Wait& wait) {
                           return wait.called && !wait.proxied &&
                                  wait.kind == dependencies::Wait::Kind::kHost;
                         });
  }
  if (hosts.empty()) return false;
  passage = std::make_unique<Progress::Passage>(
      Progress::Passage{TemplateOfPod(pod), pod.meta.labels, std::move(hosts), *at});
  return true;
}

}  // namespace

uint64_t TemplateOf(std::string_view kind, std::string_view owner, const model::StringMap& labels) {
  return absl::HashOf(owner, model::RevisionOf(kind, owner, labels).hash);
}

bool Progress::Note(uint64_t key, const model::Pod& pod) {
  const bool passed = NotePassage(pod, passage);
  const bool sound = !pod.meta.deleted && std::ranges::all_of(pod.status.containers, [](const auto& status) {
    return status.restarts == 0;
  });
  const auto since = sound ? diagnosis::Became(pod, model::kReady) : std::nullopt;
  if (key == ready_pod ? since == ready : since <= ready) return passed;
  ready_pod = key;
  ready_template = TemplateOfPod(pod);
  ready = since;
  return true;
}

}  // namespace podstall::roots
