#include "sizing/recommend.h"

#include <algorithm>

namespace podstall::sizing {
namespace {

using Rules = std::span<const model::LimitRule>;

struct Wording {
  std::string_view name, explanation;
};
constexpr std::array<Wording, 6> kObstacles{{
    {"", ""},
    {"QoSClass", "the QoS class would change"},
    {"LimitRange", "a LimitRange would refuse the Pod"},
    {"Zero", "the request would come to zero"},
    {"PodLevelRequest", "the Pod-level request decides what is reserved"},
    {"RaiseOff", "initRequests.raise is false"},
}};

bool Breaks(const model::LimitRule& rule, Resource resource, Quantity request, Quantity limit) {
  if (const auto min = Find(rule.min, resource); min && request < *min) return true;
  if (const auto max = Find(rule.max, resource); max && request > *max) return true;
  const auto ratio = Find(rule.max_ratio, resource);
  if (!ratio || ratio->IsZero() || limit.IsZero()) return false;
  // The API server divides in floating point, and so refuses 2007m / 1000m at a ratio of 2.007.
  const auto least = limit.DividedBy(*ratio);
  return ratio->IsWhole() ? request < least : request <= least;
}

bool BreaksAny(Rules rules, std::string_view type, Resource resource, Quantity request, Quantity limit) {
  return std::any_of(rules.begin(), rules.end(), [&](const auto& rule) {
    return rule.type == type && Breaks(rule, resource, request, limit);
  });
}

// Fills in one resource of every recommendation, with no regard to the QoS class.
void Propose(const model::PodSpec& spec, Rules rules, Resource resource, bool raise,
             std::vector<Recommendation>& all) {
  const auto running = AddUp(spec, resource).running;
  const auto pod_limit = Find(spec.resources.limits, resource)
                             .value_or(AddUp(spec, resource, &model::Resources::limits).Highest());
  const bool pod_may_shrink = !BreaksAny(rules, "Pod", resource, running, pod_limit);
  const bool pod_level = Find(spec.resources.requests, resource).has_value();

  Quantity sidecars;
  auto next = all.begin();
  for (size_t i = 0; next != all.end(); ++i) {
    const auto& container = spec.init_containers[i];
    const auto declared = Find(container.resources.requests, resource).value_or(Quantity{});
    if (container.IsSidecar()) sidecars += declared;
    if (i != next->index) continue;

    const auto limit = Find(container.resources.limits, resource);
    const auto best = std::min(running - sidecars, limit.value_or(running));
    auto& request = (next++)->For(resource) = {.declared = declared, .recommended = declared};
    if (best == declared) continue;
    if (pod_level) {
      request.obstacle = Obstacle::kPodLevel;
    } else if (best > declared && !raise) {
      request.obstacle = Obstacle::kRaiseOff;
    } else if (best.IsZero()) {
      request.obstacle = Obstacle::kZero;
    } else if (BreaksAny(rules, "Container", resource, best, limit.value_or(Quantity{})) ||
               (best < declared && !pod_may_shrink)) {
      request.obstacle = Obstacle::kLimitRange;
    } else {
      request.recommended = best;
    }
  }
}

QosClass QosAfter(model::PodSpec spec, std::span<const Recommendation> recommendations) {
  Apply(recommendations, spec);
  return Qos(spec);
}

void Withdraw(RequestAdvice& request) {
  request.recommended = request.declared;
  request.obstacle = Obstacle::kQosClass;
}

// A Guaranteed Pod loses its class by any change. A Burstable one turns Guaranteed only if every
// request reaches its limit, so it is enough to hold back one.
void KeepQos(const model::PodSpec& spec, std::vector<Recommendation>& all) {
  const auto before = Qos(spec);
  for (auto one = all.rbegin(); one != all.rend(); ++one) {
    for (const auto resource : {Resource::kMemory, Resource::kCpu}) {
      if (!one->For(resource).Changes()) continue;
      if (before != QosClass::kGuaranteed && QosAfter(spec, all) == before) return;
      Withdraw(one->For(resource));
    }
  }
}

}  // namespace

std::string_view Name(Obstacle obstacle) { return kObstacles.at(static_cast<size_t>(obstacle)).name; }
std::string_view Explain(Obstacle obstacle) {
  return kObstacles.at(static_cast<size_t>(obstacle)).explanation;
}

std::vector<Recommendation> Recommend(const model::PodSpec& spec, Rules rules,
                                      std::span<const std::string> exempt, bool raise) {
  std::vector<Recommendation> all;
  for (size_t i = 0; i < spec.init_containers.size(); ++i) {
    const auto& container = spec.init_containers[i];
    if (container.IsSidecar() || std::find(exempt.begin(), exempt.end(), container.name) != exempt.end())
      continue;
    all.push_back({.index = i, .container = container.name});
  }
  if (all.empty()) return all;
  for (const auto resource : kResources) Propose(spec, rules, resource, raise, all);
  KeepQos(spec, all);
  return all;
}

void Apply(std::span<const Recommendation> recommendations, model::PodSpec& spec) {
  for (const auto& one : recommendations) {
    for (const auto resource : kResources) {
      if (!one.For(resource).Changes()) continue;
      Set(spec.init_containers.at(one.index).resources.requests, resource,
          Format(resource, one.For(resource).recommended));
    }
  }
}

}  // namespace podstall::sizing
