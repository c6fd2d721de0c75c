#pragma once

#include <span>

#include "model/limit_range.h"
#include "sizing/requests.h"

namespace podstall::sizing {

// Why a request is left as declared although it is not the highest one that costs the Pod nothing.
enum class Obstacle : uint8_t { kNone, kQosClass, kLimitRange, kZero, kPodLevel, kRaiseOff };

[[nodiscard]] std::string_view Name(Obstacle obstacle);     // "QoSClass"
[[nodiscard]] std::string_view Explain(Obstacle obstacle);  // "the QoS class would change"

struct RequestAdvice {
  Quantity declared, recommended;  // Zero stands for none.
  Obstacle obstacle = Obstacle::kNone;

  [[nodiscard]] bool Changes() const { return recommended != declared; }
  bool operator==(const RequestAdvice&) const = default;
};

// For one ordinary init container.
struct Recommendation {
  size_t index = 0;  // In the Pod's init containers, sidecars included.
  std::string container;
  RequestAdvice cpu, memory;

  [[nodiscard]] const RequestAdvice& For(Resource resource) const {
    return resource == Resource::kCpu ? cpu : memory;
  }
  [[nodiscard]] RequestAdvice& For(Resource resource) { return resource == Resource::kCpu ? cpu : memory; }
  [[nodiscard]] bool Changes() const { return cpu.Changes() || memory.Changes(); }
  bool operator==(const Recommendation&) const = default;
};

// Recommends the highest request that costs the Pod nothing: the running total less the sidecars that
// start earlier, and at most the container's limit. `rules` are those of the namespace's LimitRanges.
// Containers named in `exempt` get no recommendation, and count as declared. Without `raise`, a
// request that is missing or below that amount stays.
//
// Applying the result never raises the effective request, changes the QoS class or breaks a rule that
// the Pod kept, and leaves nothing more to recommend.
[[nodiscard]] std::vector<Recommendation> Recommend(const model::PodSpec& spec,
                                                    std::span<const model::LimitRule> rules,
                                                    std::span<const std::string> exempt = {},
                                                    bool raise = true);

// `spec` must be the one that the recommendations were made for.
void Apply(std::span<const Recommendation> recommendations, model::PodSpec& spec);

}  // namespace podstall::sizing
