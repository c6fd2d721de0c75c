#include "inspector/mends.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "diagnosis/catalogue.h"
#include "model/quantity.h"

namespace podstall::inspector {
namespace {

using diagnosis::Cause;
using diagnosis::Subcause;
using diagnosis::SubcauseNamed;
using model::Quantity;
using nlohmann::json;
using Mend = std::optional<std::string>;

constexpr size_t kMostRefusals = 50;  // Each takes a request or two.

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
  Obstacle(Cluster& cluster, std::string ns, const diagnosis::Finding& finding, std::stop_token stop)
      : cluster_(cluster),
        ns_(std::move(ns)),
        finding_(finding),
        refusal_(*finding.facts.refusal),
        stop_(std::move(stop)) {}

  [[nodiscard]] Mend Check() const {
    if (finding_.cause == Cause::kWebhookFailed) return Webhook();
    if (finding_.cause == Cause::kQuotaExceeded) return Quota();
    const auto subcause = finding_.subcause;
    if (subcause == SubcauseNamed("WebhookDenied")) return Webhook();
    if (subcause == SubcauseNamed("PolicyDenied")) return Policy();
    if (subcause == SubcauseNamed("OutsideLimitRange")) return LimitRange();
    if (subcause == SubcauseNamed("SecurityLevel")) return SecurityLevel();
    if (subcause == SubcauseNamed("ServiceAccountMissing"))
      return Created("ServiceAccount", {.plural = "serviceaccounts", .ns = ns_});
    if (subcause == SubcauseNamed("PriorityClassMissing"))
      return Created("PriorityClass", {.group = "scheduling.k8s.io", .plural = "priorityclasses"});
    if (subcause == SubcauseNamed("RuntimeClassMissing"))
      return Created("RuntimeClass", {.group = "node.k8s.io", .plural = "runtimeclasses"});
    return std::nullopt;
  }

 private:
  // A user's pattern can give any subject, or none.
  [[nodiscard]] static bool IsName(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_';
    });
  }

  // Null for an object that does not exist, and empty if it cannot be read.
  [[nodiscard]] std::optional<json> Read(const std::string& path) const {
    const auto response = cluster_.Send({.path = path}, stop_);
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

  [[nodiscard]] Mend Created(std::string_view kind, const kube::Resource& resource) const {
    const auto& name = finding_.subject;
    if (!IsName(name)) return std::nullopt;
    const auto object = Read(resource.Path(name));
    return object && !object->is_null() ? Mend(fmt::format("{} {} exists now", kind, name)) : std::nullopt;
  }

  [[nodiscard]] Mend Quota() const {
    const kube::Resource quotas{.plural = "resourcequotas", .ns = ns_};
    if (finding_.subcause == SubcauseNamed("QuotaScope")) {
      const auto& name = finding_.facts.detail;
      const auto list = Read(quotas.ListPath());
      const bool covered =
          list && AnyAt(*list, "/items", [&](const json& quota) {
            return AnyAt(quota, "/spec/scopeSelector/matchExpressions",
                         [&](const json& scope) { return TextOf(scope, "scopeName") == name; });
          });
      return covered ? Mend("A ResourceQuota covers scope " + name + " now") : std::nullopt;
    }
    const auto& name = finding_.subject;
    if (!IsName(name)) return std::nullopt;
    const auto quota = Read(quotas.Path(name));
    if (!quota) return std::nullopt;
    if (quota->is_null()) return "ResourceQuota " + name + " is gone";
    if (!refusal_.resource.empty()) return Unspecified(*quota, refusal_.resource);
    const auto& shortages = refusal_.shortages;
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
    const auto& bound = refusal_.bound;
    const auto& resource = refusal_.resource;
    const auto& amount = refusal_.amount;
    if (bound.empty()) return std::nullopt;
    const bool lifted = NoneOf({.plural = "limitranges", .ns = ns_}, [&](const json& range) {
      return AnyAt(range, "/spec/limits", [&](const json& rule) {
        return TextOf(rule, "type") == finding_.facts.detail &&
               Quantity::Parse(TextOf(Part(rule, "/" + bound), resource)) == Quantity::Parse(amount);
      });
    });
    return lifted ? Mend(fmt::format("No LimitRange has a {}imum of {} for {} now", bound, amount, resource))
                  : std::nullopt;
  }

  [[nodiscard]] Mend SecurityLevel() const {
    const auto& level = finding_.facts.detail;
    const auto space = Read(kube::Resource{.plural = "namespaces"}.Path(ns_));
    if (!space) return std::nullopt;
    const auto enforced = TextOf(Part(*space, "/metadata/labels"), "pod-security.kubernetes.io/enforce");
    if (enforced == level || enforced == "restricted") return std::nullopt;
    return fmt::format("The namespace's labels do not enforce level {} now", level);
  }

  [[nodiscard]] Mend Policy() const {
    const auto& name = finding_.facts.detail;
    if (name.empty()) return std::nullopt;
    const auto binding = Read(
        kube::Resource{.group = kAdmissionGroup, .plural = "validatingadmissionpolicybindings"}.Path(name));
    if (!binding ||
        AnyAt(*binding, "/spec/validationActions", [](const json& action) { return action == "Deny"; }))
      return std::nullopt;
    return "ValidatingAdmissionPolicyBinding " + name + " denies nothing now";
  }

  [[nodiscard]] Mend Webhook() const {
    const auto& service = refusal_.service;
    const auto& service_ns = refusal_.service_ns;
    if (refusal_.no_endpoints) {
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
    const auto& name = finding_.subject;
    if (!IsName(name)) return std::nullopt;
    const bool failed = finding_.cause == Cause::kWebhookFailed;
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

  Cluster& cluster_;
  std::string ns_;
  const diagnosis::Finding& finding_;
  const diagnosis::Refusal& refusal_;
  std::stop_token stop_;
};

// A security level, a policy or a webhook may also be set in the API server's own files, where no object
// shows it. Only the next attempt proves that one of those is gone.
bool ShowsInObjects(const diagnosis::Finding& finding) {
  const auto is = [&](Subcause subcause) { return finding.subcause == subcause; };
  return finding.cause == Cause::kQuotaExceeded || is(SubcauseNamed("OutsideLimitRange")) ||
         is(SubcauseNamed("ServiceAccountMissing")) || is(SubcauseNamed("PriorityClassMissing")) ||
         is(SubcauseNamed("RuntimeClassMissing"));
}

void Reword(engine::Report& report, const Mended& mended) {
  const auto is_refused = [&](const Shared<roots::Link>& link) {
    return link->ns == mended.ns && model::WorkloadName{link->kind, link->name} == mended.workload;
  };
  auto& chain = report.chain;
  const bool own = IsRefused(report) && report.ns == mended.ns && report.workload == mended.workload;
  const auto refused = std::ranges::find_if(chain.links, is_refused);
  if (!own && refused == chain.links.end()) return;

  const auto sentence = mended.what + ". Its Pods were refused before that, and the retry is due.";
  if (own) std::tie(report.finding.message, report.finding.full_message) = std::pair(sentence, Untrusted());
  for (auto& shared : std::span(refused, chain.links.end())) {  // Only the quota can follow the workload.
    auto& link = Edit(shared);
    link.message = is_refused(shared) ? sentence : mended.what + ", and the retry is due.";
    link.full_message = {};
  }
  chain.fix = "Wait for the controller's next attempt, which can take 17 minutes.";
  chain.owner.clear();
}

}  // namespace

bool IsRefused(const engine::Report& report) {
  return report.stage == diagnosis::Stage::kNotCreated && !report.finished &&
         report.finding.facts.refusal != nullptr;
}

std::optional<std::string> WhatIsMended(const engine::Report& refused, Cluster& cluster,
                                        const std::stop_token& stop) {
  return Obstacle(cluster, refused.ns, refused.finding, stop).Check();
}

std::vector<Mended> FindMends(std::span<const engine::Report> reports, Cluster& cluster,
                              const std::stop_token& stop) {
  std::vector<Mended> mends;
  size_t asked = 0;
  for (const auto& report : reports) {
    if (!IsRefused(report) || !ShowsInObjects(report.finding) || ++asked > kMostRefusals) continue;
    if (const auto what = WhatIsMended(report, cluster, stop))
      mends.push_back({report.ns, report.workload, Printable(*what)});
  }
  return mends;
}

void AddMends(std::span<Item> items, std::span<const Mended> mends) {
  for (const auto& mended : mends) {
    for (auto& item : items) Reword(item.report, mended);
  }
}

}  // namespace podstall::inspector
