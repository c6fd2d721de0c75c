#include "rollout/refusal_check.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "diagnosis/refusal.h"
#include "model/quantity.h"

namespace podstall::rollout {
namespace {

using model::Quantity;
using nlohmann::json;
using Mend = std::optional<std::string>;

constexpr Duration kLongestRetry = 20min;

// What is at `pointer`, or null. Like the next two, it takes JSON of any shape.
const json& Part(const json& object, const std::string& pointer) {
  static const json kNull;
  const json::json_pointer path(pointer);
  return object.contains(path) ? object[path] : kNull;
}

std::string TextOf(const json& object, const std::string& key) {
  const auto value = object.find(key);
  return value != object.end() && value->is_string() ? value->get<std::string>() : "";
}

bool AnyAt(const json& object, const std::string& pointer, auto test) {
  const auto& list = Part(object, pointer);
  return std::any_of(list.begin(), list.end(), test);
}

// One refusal, and one method for each kind of object that it may blame.
class Obstacle {
 public:
  Obstacle(kube::Client& client, std::string ns, std::string refusal, std::stop_token stop)
      : client_(client), ns_(std::move(ns)), refusal_(std::move(refusal)), stop_(std::move(stop)) {}

  [[nodiscard]] Mend Mended() const {
    // A webhook's answer may quote any of the others.
    if (Contains(refusal_, "webhook \"")) return Webhook();
    for (const auto check : {&Obstacle::MissingObject, &Obstacle::Quota, &Obstacle::LimitRange,
                             &Obstacle::SecurityLevel, &Obstacle::Policy}) {
      if (auto mend = (this->*check)()) return mend;
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] bool Says(const char* expression, auto*... groups) const {
    return RE2::PartialMatch(refusal_, expression, groups...);
  }

  // Null for an object that does not exist, and empty if it cannot be read.
  [[nodiscard]] std::optional<json> Read(const std::string& path) const {
    const auto response = client_.Send({.path = path}, stop_);
    if (response.status == 404) return json();
    auto body = json::parse(response.body, nullptr, /*allow_exceptions=*/false);
    return response.ok() && body.is_object() ? std::optional<json>(std::in_place, std::move(body))
                                             : std::nullopt;
  }

  // The objects can be listed, and none passes `test`.
  [[nodiscard]] bool NoneOf(const kube::Resource& resource, auto test) const {
    const auto list = Read(resource.ListPath());
    return list && !list->is_null() && !AnyAt(*list, "/items", test);
  }

  [[nodiscard]] Mend Created(std::string_view kind, const kube::Resource& resource,
                             const std::string& name) const {
    const auto object = Read(resource.Path(name));
    return object && !object->is_null() ? Mend(fmt::format("{} {} exists now", kind, name)) : std::nullopt;
  }

  [[nodiscard]] Mend MissingObject() const {
    std::string name;
    if (Says(R"re(serviceaccount "([\w.-]+)" not found)re", &name))
      return Created("ServiceAccount", {.plural = "serviceaccounts", .ns = ns_}, name);
    if (Says(R"(no PriorityClass with name ([\w.-]+) was found)", &name))
      return Created("PriorityClass", {.group = "scheduling.k8s.io", .plural = "priorityclasses"}, name);
    if (Says(R"re(RuntimeClass "([\w.-]+)" not found)re", &name))
      return Created("RuntimeClass", {.group = "node.k8s.io", .plural = "runtimeclasses"}, name);
    return std::nullopt;
  }

  [[nodiscard]] Mend Quota() const {
    const kube::Resource quotas{.plural = "resourcequotas", .ns = ns_};
    std::string name;
    if (Says(R"(insufficient quota to match these scopes: \[\{(\w+))", &name)) {
      const auto list = Read(quotas.ListPath());
      const bool covered =
          list && AnyAt(*list, "/items", [&](const json& quota) {
            return AnyAt(quota, "/spec/scopeSelector/matchExpressions",
                         [&](const json& scope) { return TextOf(scope, "scopeName") == name; });
          });
      return covered ? Mend("A ResourceQuota covers scope " + name + " now") : std::nullopt;
    }
    if (!Says(R"((?:exceeded|failed) quota: ([\w.-]+))", &name)) return std::nullopt;
    const auto quota = Read(quotas.Path(name));
    if (!quota) return std::nullopt;
    if (quota->is_null()) return "ResourceQuota " + name + " is gone";
    if (std::string resource; Says(R"(must specify ([\w./-]+))", &resource))
      return Unspecified(*quota, resource);
    const auto shortages = diagnosis::QuotaShortages(refusal_);
    const bool room = !shortages.empty() && std::ranges::all_of(shortages, [&](const auto& shortage) {
      const auto allowed = Quantity::Parse(TextOf(Part(*quota, "/spec/hard"), shortage.resource));
      const auto used = Quantity::Parse(TextOf(Part(*quota, "/status/used"), shortage.resource));
      const auto asked = Quantity::Parse(shortage.asked);
      return !allowed || (used && asked && *used + *asked <= *allowed);
    });
    return room ? Mend("ResourceQuota " + name + " has room now") : std::nullopt;
  }

  // The Pod omits `resource`, such as "limits.cpu", which the quota counted.
  [[nodiscard]] Mend Unspecified(const json& quota, const std::string& resource) const {
    if (!Part(quota, "/spec/hard").contains(resource))
      return "The ResourceQuota no longer counts " + resource;
    const auto ranges = Read(kube::Resource{.plural = "limitranges", .ns = ns_}.ListPath());
    const bool filled =
        ranges && AnyAt(*ranges, "/items", [&](const json& range) {
          return AnyAt(range, "/spec/limits", [&](const json& rule) {
            return Part(rule, resource.starts_with("limits.") ? "/default" : "/defaultRequest")
                .contains(resource.substr(resource.find('.') + 1));
          });
        });
    return filled ? Mend("A LimitRange gives a default for " + resource + " now") : std::nullopt;
  }

  [[nodiscard]] Mend LimitRange() const {
    std::string bound;
    std::string resource;
    std::string type;
    std::string amount;
    if (!Says(R"((max|min)imum (\S+) usage per (\w+) is ([\w.]*\w))", &bound, &resource, &type, &amount))
      return std::nullopt;
    const bool lifted = NoneOf({.plural = "limitranges", .ns = ns_}, [&](const json& range) {
      return AnyAt(range, "/spec/limits", [&](const json& rule) {
        return TextOf(rule, "type") == type &&
               Quantity::Parse(TextOf(Part(rule, "/" + bound), resource)) == Quantity::Parse(amount);
      });
    });
    return lifted ? Mend(fmt::format("No LimitRange has a {}imum of {} for {} now", bound, amount, resource))
                  : std::nullopt;
  }

  [[nodiscard]] Mend SecurityLevel() const {
    std::string level;
    if (!Says(R"(violates PodSecurity "(\w+):)", &level)) return std::nullopt;
    const auto space = Read(kube::Resource{.plural = "namespaces"}.Path(ns_));
    if (!space) return std::nullopt;
    const auto enforced = TextOf(Part(*space, "/metadata/labels"), "pod-security.kubernetes.io/enforce");
    if (enforced == level || enforced == "restricted") return std::nullopt;
    return fmt::format("The namespace's labels do not enforce level {} now", level);
  }

  [[nodiscard]] Mend Policy() const {
    std::string name;
    if (!Says(R"(ValidatingAdmissionPolicy '[^']+' with binding '([\w.-]+)')", &name)) return std::nullopt;
    const auto binding = Read(
        kube::Resource{.group = kAdmissionGroup, .plural = "validatingadmissionpolicybindings"}.Path(name));
    if (!binding ||
        AnyAt(*binding, "/spec/validationActions", [](const json& action) { return action == "Deny"; }))
      return std::nullopt;
    return "ValidatingAdmissionPolicyBinding " + name + " denies nothing now";
  }

  [[nodiscard]] Mend Webhook() const {
    std::string service;
    std::string service_ns;
    if (Says(
            R"(failed calling .*https://([\w-]+)\.([\w-]+)\.svc\b.*(?:no endpoints available|service "\S+ not found))",
            &service, &service_ns)) {
      const kube::Resource resource{.group = "discovery.k8s.io",
                                    .plural = "endpointslices",
                                    .ns = service_ns,
                                    .label_selector = "kubernetes.io/service-name=" + service};
      const auto slices = Read(resource.ListPath());
      const bool serving = slices && AnyAt(*slices, "/items", [](const json& slice) {
                             return AnyAt(slice, "/endpoints", [](const json& endpoint) {
                               return Part(endpoint, "/conditions/ready") != false;
                             });
                           });
      if (serving) return fmt::format("The webhook's Service {}/{} has endpoints now", service_ns, service);
    }
    std::string name;
    if (!Says(R"re(webhook "([\w.-]+)")re", &name)) return std::nullopt;
    const bool failed = !Contains(refusal_, "denied the request");
    const auto in_force = [&](const json& configuration) {
      return AnyAt(configuration, "/webhooks", [&](const json& hook) {
        return TextOf(hook, "name") == name && !(failed && TextOf(hook, "failurePolicy") == "Ignore");
      });
    };
    const bool lifted =
        NoneOf({.group = kAdmissionGroup, .plural = "mutatingwebhookconfigurations"}, in_force) &&
        NoneOf({.group = kAdmissionGroup, .plural = "validatingwebhookconfigurations"}, in_force);
    return lifted ? Mend("Webhook " + name + " is no longer in force") : std::nullopt;
  }

  static constexpr const char* kAdmissionGroup = "admissionregistration.k8s.io";

  kube::Client& client_;
  std::string ns_, refusal_;
  std::stop_token stop_;
};

}  // namespace

std::optional<std::string> RefusalCheck::Mended(const engine::Report& report, const std::stop_token& stop) {
  const auto& evidence = report.finding.evidence;
  if (report.stage != diagnosis::Stage::kNotCreated || report.finished || evidence.empty())
    return std::nullopt;
  auto mend = Obstacle(client_, report.ns, evidence.front(), stop).Mended();
  if (mend != mended_) {
    mended_ = mend;
    refusal_ = evidence.front();
    mended_at_ = Now();
  }
  const bool refused_again = evidence.front() != refusal_ || Now() > mended_at_ + kLongestRetry;
  return refused_again ? std::nullopt : mend;
}

}  // namespace podstall::rollout
