#include "model/pod.h"

#include <algorithm>

namespace podstall::model {
namespace {

template <class Named>
const Named* FindNamed(const std::vector<Named>& items, std::string_view name) {
  const auto item = std::ranges::find(items, name, &Named::name);
  return item == items.end() ? nullptr : &*item;
}

}  // namespace

std::string_view Pod::EventUid() const {
  const auto original = Get(meta.annotations, kMirrorAnnotation);
  return original.empty() ? meta.uid : original;
}

std::vector<std::string> Pod::Claims() const {
  std::vector<std::string> claims;
  for (const auto& volume : spec.volumes) {
    if (volume.ephemeral) claims.push_back(meta.name + "-" + volume.name);
    if (!volume.claim.empty()) claims.push_back(volume.claim);
  }
  return claims;
}

const Container* Pod::FindContainer(std::string_view name) const {
  const auto* init = FindNamed(spec.init_containers, name);
  return init != nullptr ? init : FindNamed(spec.containers, name);
}

const ContainerStatus* Pod::FindStatus(std::string_view name) const {
  const auto* init = FindNamed(status.init_containers, name);
  return init != nullptr ? init : FindNamed(status.containers, name);
}

bool Pod::IsInitContainer(std::string_view name) const {
  return FindNamed(spec.init_containers, name) != nullptr;
}

}  // namespace podstall::model
