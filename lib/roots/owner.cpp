// The custom resource above a workload, whose operator would undo a change to the workload itself.
#include "base/text.h"
#include "roots/edges.h"
#include "roots/finder.h"

namespace podstall::roots {
namespace {

using diagnosis::Cause;
using diagnosis::Holder;

// Null unless it is at hand. Nothing is asked for, as the owner's reference is enough to name it.
const model::Owner* OwnerAbove(const state::ClusterView& view, const std::string& ns,
                               const model::Owner& it) {
  for (const auto kind : view.CustomKinds()) {
    if (Name(kind) != it.kind ||
        (!it.api_version.empty() && Info(kind).group != model::ApiGroup(it.api_version)))
      continue;
    const auto* resource = view.Peek<model::CustomResource>(ns, it.name, kind);
    if (resource != nullptr && !resource->meta.owners.empty()) return ParentOf(resource->meta);
  }
  return nullptr;
}

}  // namespace

const model::Owner* ParentOf(const model::Meta& meta) {
  return meta.Controller() != nullptr || meta.owners.empty() ? meta.Controller() : &meta.owners.front();
}

bool IsMendedInTemplate(const diagnosis::Finding& finding) {
  constexpr std::array kOthers{Cause::kNoUsableNodes,       Cause::kSchedulerSilent,
                               Cause::kRegistryUnreachable, Cause::kRegistryRateLimited,
                               Cause::kRegistryCertificate, Cause::kImagePullSlow};
  constexpr std::array kMissing{Cause::kMissingSecret, Cause::kMissingConfigMap, Cause::kMissingKey};
  constexpr std::array kHolders{Holder::kScheduler,     Holder::kRegistry,     Holder::kConfig,
                                Holder::kInitContainer, Holder::kAppContainer, Holder::kProbe};
  if (finding.facts.old_revision || std::ranges::count(kOthers, finding.cause) > 0) return false;
  if (std::ranges::count(kMissing, finding.cause) > 0) return !finding.facts.near_miss.empty();
  return std::ranges::count(kHolders, finding.holder) > 0 || finding.cause == Cause::kPodSecurityDenied ||
         finding.cause == Cause::kEvictionLoop;
}

std::string TopOwnerOf(const state::ClusterView& view, const std::string& ns,
                       const model::WorkloadName& workload) {
  constexpr int kHighest = 16;
  if (OneOf(workload.kind, {"Pod", "ReplicationController"})) return "";
  const model::Owner itself{.kind = workload.kind, .name = workload.name};
  const auto* top = &itself;
  if (const auto kind = model::ParseWorkloadKind(workload.kind)) {
    const auto* known = view.Peek<model::Workload>(ns, workload.name, *kind);
    if (known == nullptr || !known->controller ||
        !Contains(model::ApiGroup(known->controller->api_version), "."))
      return "";
    top = &*known->controller;
  }
  for (int level = 0; level < kHighest; ++level) {
    const auto* above = OwnerAbove(view, ns, *top);
    if (above == nullptr || !Contains(model::ApiGroup(above->api_version), ".")) break;
    top = above;
  }
  // One such as a Rollout has the Pod template itself.
  if (top == &itself && custom::RowOfWorkload(top->kind) != nullptr) return "";
  constexpr size_t kLongest = 320;
  return Printable(top->kind + " " + top->name, kLongest);
}

}  // namespace podstall::roots
