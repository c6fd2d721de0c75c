#pragma once

#include <array>
#include <span>

#include "model/limit_range.h"
#include "model/pod.h"
#include "model/quantity.h"

// What a Pod asks of the scheduler. Everything in this layer is pure and safe from any thread.
// It expects a spec as the API server stores it, with its defaults filled in.
namespace podstall::sizing {

using model::Quantity;

enum class Resource : uint8_t { kCpu, kMemory };
inline constexpr std::array kResources{Resource::kCpu, Resource::kMemory};

[[nodiscard]] std::string_view Name(Resource resource);  // "cpu"

// Exact text for a manifest.
[[nodiscard]] std::string Format(Resource resource, Quantity quantity);

// The entry for `resource`. Empty if there is none, or one that the API server would refuse.
[[nodiscard]] std::optional<Quantity> Find(const model::StringMap& quantities, Resource resource);
void Set(model::StringMap& quantities, Resource resource, std::string text);

// The containers' requests, or their limits, added up. Missing ones count as zero.
struct Totals {
  Quantity running;    // App containers and sidecars.
  Quantity init_peak;  // The highest of an ordinary init container plus the sidecars before it.

  [[nodiscard]] Quantity Highest() const { return running < init_peak ? init_peak : running; }
};
[[nodiscard]] Totals AddUp(const model::PodSpec& spec, Resource resource,
                           model::StringMap model::Resources::*field = &model::Resources::requests);

// What the scheduler reserves and a quota charges, for the Pod's whole life.
[[nodiscard]] Quantity EffectiveRequest(const model::PodSpec& spec, Resource resource);
// The same for any resource, such as "nvidia.com/gpu".
[[nodiscard]] Quantity EffectiveRequest(const model::PodSpec& spec, std::string_view resource);

enum class QosClass : uint8_t { kBestEffort, kBurstable, kGuaranteed };
[[nodiscard]] QosClass Qos(const model::PodSpec& spec);

// Gives a manifest's spec the CPU and memory values that the API server would: a missing request
// becomes the limit, and then the namespace's LimitRanges fill what is still missing.
// Throws Error, naming the container, for a quantity that the API server would refuse.
void ApplyDefaults(model::PodSpec& spec, std::span<const model::LimitRule> rules);

}  // namespace podstall::sizing
