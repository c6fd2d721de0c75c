#include "inspector/named.h"

#include <fmt/core.h>

#include "base/mask.h"
#include "base/text.h"
#include "custom/judge.h"
#include "inspector/target.h"
#include "roots/edges.h"

namespace podstall::inspector {
namespace {

std::string_view StateText(custom::State state) {
  using enum custom::State;
  switch (state) {
    case kHealthy:
      return "is healthy";
    case kDone:
      return "has finished";
    case kPaused:
      return "is paused";
    case kProgressing:
      return "is making progress";
    case kQueued:
      return "waits for capacity";
    case kUnanswered:
      return "waits for its controller";
    case kNeverAdmitted:
      return "cannot be admitted";
    case kFailing:
      return "is failing";
    case kNoOpinion:
      break;
  }
  return "reports no failure";
}

void SayState(const model::CustomResource& resource, const Inspector& inspector, Item& item) {
  auto& finding = item.report.finding;
  const auto title = item.report.kind + " " + item.report.name;
  if (!resource.has_status && resource.meta.IsManifest()) {
    finding.message = Printable(title + " is only a manifest, without a status.");
    return;
  }
  const auto verdict = custom::Judge(resource, inspector.engine().View());
  auto sign = verdict.Grounds();
  if (!sign.empty()) sign = " (" + sign + ")";
  finding.message = Printable(fmt::format("{} {}{}.", title, StateText(verdict.state), sign));
  finding.quote = Masked(verdict.Quote().For(Audience::kStore));
  item.failed = verdict.state == custom::State::kFailing || verdict.state == custom::State::kNeverAdmitted;
}

// The root that a Pod would have if it needed this claim, or this Service, which has no Pods.
std::optional<roots::Edge> FaultOf(const model::Object& object, const Inspector& inspector) {
  const auto view = inspector.engine().View();
  roots::RootInput input(
      view, {}, [] { return std::vector<roots::Occupant>(); }, inspector.scope().selector.empty(),
      inspector.at(), [] { return std::vector<roots::Witness>(); });
  const auto& meta = MetaOf(object);
  roots::Stall user{.ns = meta.ns,
                    .finding = {.cause = diagnosis::Cause::kUnboundClaim, .subject = meta.name}};
  roots::Edges edges;
  if (KindOf(object) == model::Kind::kPersistentVolumeClaim) {
    user.footprint.claims = {meta.name};
    FollowClaims(input, user, edges);
  } else if (const auto* service = std::get_if<model::Service>(&object)) {
    const auto endpoints = input.EndpointsOf(meta.ns, meta.name);
    if (!endpoints || endpoints->any || !service->external_name.empty() || service->IsMultiCluster())
      return {};
    FollowBackends(input, user, *service, *endpoints, "",
                   roots::Extended({}, "ServiceNotReady", {"Service", meta.ns, meta.name}), edges);
  }
  return edges.list.empty() ? std::nullopt : std::optional(edges.list.front());
}

Item ItemOf(const model::Object& object, const Inspector& inspector, bool has_pods) {
  const auto& meta = MetaOf(object);
  const std::string kind(Name(KindOf(object)));
  Item item{.report = {.kind = kind, .ns = meta.ns, .name = meta.name, .workload = {kind, meta.name}},
            .diagnosed = false};
  auto& report = item.report;
  report.finding.message = Printable(fmt::format("{} {} holds nothing up.", kind, meta.name));
  const auto* node = std::get_if<model::Node>(&object);
  const auto* ready = node == nullptr ? nullptr : model::Find(node->conditions, model::kReady);
  const auto* resource = std::get_if<model::CustomResource>(&object);
  if (resource != nullptr && kind != "ResourceQuota") {
    SayState(*resource, inspector, item);
  } else if (ready != nullptr && !ready->IsTrue()) {
    report.finding.message =
        Printable(fmt::format("Node {} is not Ready: {}", meta.name, Masked(ready->message)));
    item.failed = true;
  } else if (auto fault = has_pods ? std::nullopt : FaultOf(object, inspector)) {
    report.finding.message = fault->links.front().message;
    report.chain = {.links = SharedLinks(fault->links), .next = fault->next, .fix = fault->fix};
    item.failed = true;
  }
  return item;
}

}  // namespace

bool HoldsUp(const Target& target, const std::string& ns, const engine::Report& report) {
  using diagnosis::Cause;
  using diagnosis::Holder;
  if (target.IsPodOrWorkload()) {  // One that exists has Pods of its own to show.
    const auto* root = report.chain.root();
    return root != nullptr && root->IsAbsent() && root->name == target.name && target.IsOfKind(root->kind) &&
           (ns.empty() || root->ns.empty() || root->ns == ns);
  }
  const auto is_target = [&](const Shared<roots::Link>& link) {
    return link->name == target.name && target.IsOfKind(link->kind) && (ns.empty() || link->ns == ns) &&
           (!target.resolved || Info(*target.resolved).namespaced != link->ns.empty());
  };
  if (std::ranges::any_of(report.chain.links, is_target)) return true;

  const auto& finding = report.finding;
  if (target.kind == "Node") {
    return report.node == target.name &&
           (finding.holder == Holder::kNode || finding.holder == Holder::kNetwork ||
            finding.holder == Holder::kRuntime);
  }
  if (finding.cause == Cause::kMissingKey) return finding.subject == target.Text();
  return finding.subject == target.name &&
         ((finding.cause == Cause::kMissingSecret && target.kind == "Secret") ||
          (finding.cause == Cause::kMissingConfigMap && target.kind == "ConfigMap") ||
          (finding.cause == Cause::kPodCreationRefused && target.kind == "ServiceAccount") ||
          (finding.cause == Cause::kQuotaExceeded && target.kind == "ResourceQuota") ||
          (finding.holder == Holder::kStorage && target.kind == "PersistentVolume"));
}

bool KeepsSuspended(const engine::Report& report, const Scope& scope, const model::Owners& owners) {
  const auto* workload =
      scope.target ? owners.Find(report.ns, scope.target->kind, scope.target->name) : nullptr;
  if (workload == nullptr || !workload->paused || (!scope.ns.empty() && report.ns != scope.ns)) return false;
  return std::ranges::any_of(owners.Above(report.ns, workload->meta.owners), [&](const model::Owner* owner) {
    return owner->kind == report.kind && owner->name == report.name;
  });
}

void AddNamedObject(Explanation& explanation, const Inspector& inspector, const Scope& scope) {
  if (!scope.target || scope.target->IsPodOrWorkload()) return;
  auto& items = explanation.items;
  const auto objects = NamedObjects(inspector.snapshot(), scope);
  if (objects.empty() && !explanation.AnyStalled())
    explanation.AddNotes({fmt::format("Only its Pods were judged: {} was not read.", scope.target->Text())});
  for (const auto& object : objects) {
    auto item = ItemOf(object, inspector, /*has_pods=*/!explanation.phases.empty() || !items.empty());
    const auto own = std::ranges::find_if(items, [&](const Item& it) {
      return it.report.kind == item.report.kind && it.report.ns == item.report.ns &&
             it.report.name == item.report.name;
    });
    if (own != items.end()) {
      own->report.stalled = own->report.stalled || item.failed;
      // The first is shown in full.
      const auto* root = own->report.chain.root();
      auto first = std::ranges::find_if(items, [&](const Item& it) {
        const auto& report = it.report;
        if (!report.stalled || HoldsUp(*scope.target, scope.ns, report)) return false;
        return root == nullptr ? it.pod != nullptr
                               : std::tie(root->ns, root->kind, root->name) ==
                                     std::tie(report.ns, report.workload.kind, report.workload.name);
      });
      if (first == items.end()) first = own;
      std::rotate(items.begin(), first, first + 1);
    } else if (item.failed ? !explanation.AnyStalled() : items.empty() && !explanation.named) {
      explanation.named = std::move(item);
    }
  }
}

void AddTopOwners(std::span<Item> items, const model::Owners& owners) {
  for (auto& item : items) {
    const auto& report = item.report;
    const model::Owner self{report.api_version, report.kind, report.name};
    item.manager =
        item.pod ? ManagerOf(item.pod->meta, owners) : ManagerOf({.ns = report.ns, .owners = {self}}, owners);
    const bool is_custom = !model::ParseKind(report.workload.kind);
    const auto direct = item.pod ? std::span(item.pod->meta.owners) : std::span(&self, 1);
    for (const auto* owner : owners.Above(report.ns, direct)) {
      // An operator's own Deployment may belong to an installer, by which nobody knows it.
      const auto group = model::ApiGroup(owner->api_version);
      if (owner->controller && Contains(group, ".") && (is_custom || custom::RowOf(group, owner->kind)))
        item.owner = *owner;
    }
  }
}

}  // namespace podstall::inspector
