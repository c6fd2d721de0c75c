#include "sizing/requests.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace podstall::sizing {
namespace {

std::optional<Quantity> FindNamed(const model::StringMap& quantities, std::string_view resource) {
  const auto text = model::Get(quantities, resource);
  const auto quantity = text.empty() ? std::nullopt : Quantity::Parse(text);
  return quantity && *quantity >= Quantity{} ? quantity : std::nullopt;
}

Quantity OrZero(const model::StringMap& quantities, Resource resource) {
  return Find(quantities, resource).value_or(Quantity{});
}

Totals AddUpNamed(const model::PodSpec& spec, std::string_view resource,
                  model::StringMap model::Resources::*field) {
  const auto of = [&](const model::Container& container) {
    return FindNamed(container.resources.*field, resource).value_or(Quantity{});
  };
  Totals totals;
  for (const auto& container : spec.init_containers) {
    if (container.IsSidecar()) {
      totals.running += of(container);
    } else {
      totals.init_peak = std::max(totals.init_peak, totals.running + of(container));
    }
  }
  for (const auto& container : spec.containers) totals.running += of(container);
  return totals;
}

Quantity PodRequest(const model::PodSpec& spec, std::string_view resource) {
  const auto pod_level = FindNamed(spec.resources.requests, resource);
  return pod_level ? *pod_level : AddUpNamed(spec, resource, &model::Resources::requests).Highest();
}

}  // namespace

std::string_view Name(Resource resource) { return resource == Resource::kCpu ? "cpu" : "memory"; }

std::string Format(Resource resource, Quantity quantity) {
  return resource == Resource::kCpu ? quantity.AsCores() : quantity.AsBytes();
}

std::optional<Quantity> Find(const model::StringMap& quantities, Resource resource) {
  return FindNamed(quantities, Name(resource));
}

void Set(model::StringMap& quantities, Resource resource, std::string text) {
  std::erase_if(quantities, [&](const auto& entry) { return entry.first == Name(resource); });
  quantities.emplace_back(Name(resource), std::move(text));
}

Totals AddUp(const model::PodSpec& spec, Resource resource, model::StringMap model::Resources::*field) {
  return AddUpNamed(spec, Name(resource), field);
}

Quantity EffectiveRequest(const model::PodSpec& spec, Resource resource) {
  return EffectiveRequest(spec, Name(resource));
}

Quantity EffectiveRequest(const model::PodSpec& spec, std::string_view resource) {
  return PodRequest(spec, resource) + FindNamed(spec.overhead, resource).value_or(Quantity{});
}

// Zero counts as unset.
QosClass Qos(const model::PodSpec& spec) {
  const bool pod_level = !spec.resources.requests.empty() || !spec.resources.limits.empty();
  bool any = false;
  bool pinned = true;
  const auto add = [&](Quantity request, Quantity limit) {
    any = any || !request.IsZero() || !limit.IsZero();
    pinned = pinned && !limit.IsZero() && request == limit;
  };
  for (const auto resource : kResources) {
    if (pod_level) {
      add(PodRequest(spec, Name(resource)), OrZero(spec.resources.limits, resource));
      continue;
    }
    for (const auto* containers : {&spec.init_containers, &spec.containers}) {
      for (const auto& container : *containers)
        add(OrZero(container.resources.requests, resource), OrZero(container.resources.limits, resource));
    }
  }
  if (!any) return QosClass::kBestEffort;
  return pinned ? QosClass::kGuaranteed : QosClass::kBurstable;
}

namespace {

void Check(const model::StringMap& quantities, Resource resource, std::string_view what) {
  if (!model::Has(quantities, Name(resource)) || Find(quantities, resource)) return;
  throw Error(fmt::format("the {} {} is \"{}\"; write a quantity such as {}", Name(resource),
                          Printable(what, 100), Printable(model::Get(quantities, Name(resource)), 40),
                          resource == Resource::kCpu ? "250m or 2" : "512Mi or 1G"));
}

void Check(const model::Resources& resources, Resource resource, const std::string& whose) {
  Check(resources.requests, resource, "request of " + whose);
  Check(resources.limits, resource, "limit of " + whose);
}

void Check(const model::LimitRule& rule, Resource resource) {
  for (const auto* quantities :
       {&rule.max, &rule.min, &rule.default_limits, &rule.default_requests, &rule.max_ratio}) {
    Check(*quantities, resource, "in a LimitRange of its namespace");
  }
}

// Takes the value from the first of `sources` that has one, unless `target` has its own.
void Fill(model::StringMap& target, Resource resource,
          std::initializer_list<const model::StringMap*> sources) {
  for (const auto* source : sources) {
    if (Find(target, resource)) return;
    if (Find(*source, resource)) Set(target, resource, std::string(model::Get(*source, Name(resource))));
  }
}

void ApplyDefaultsOf(model::PodSpec& spec, Resource resource, std::span<const model::LimitRule> rules) {
  for (const auto& rule : rules) Check(rule, resource);
  bool any_request = false;
  for (auto* containers : {&spec.init_containers, &spec.containers}) {
    for (auto& container : *containers) {
      auto& [limits, requests] = container.resources;
      Check(container.resources, resource, "container " + container.name);
      Fill(requests, resource, {&limits});
      any_request = any_request || Find(requests, resource);
      for (const auto& rule : rules) {
        if (rule.type != "Container") continue;
        // A stored LimitRange has these fallbacks filled in. One from a manifest does not.
        Fill(limits, resource, {&rule.default_limits, &rule.max});
        Fill(requests, resource, {&rule.default_requests, &rule.default_limits, &rule.max, &rule.min});
      }
    }
  }
  // Where containers have requests, the Pod-level one defaults to their total. Leaving it out says
  // the same, and keeps visible that it follows the init containers.
  Check(spec.resources, resource, "the Pod");
  if (!any_request) Fill(spec.resources.requests, resource, {&spec.resources.limits});
}

}  // namespace

void ApplyDefaults(model::PodSpec& spec, std::span<const model::LimitRule> rules) {
  for (const auto resource : kResources) ApplyDefaultsOf(spec, resource, rules);
}

}  // namespace podstall::sizing
