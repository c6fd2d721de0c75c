#include "ui/detail.h"

#include <fmt/core.h>

#include <algorithm>

#include "inspector/named.h"
#include "inspector/target.h"
#include "inspector/untraced.h"

namespace podstall::ui {
namespace {

inspector::Explanation ExplainOrRefuse(const inspector::Inspector& inspector, const inspector::Scope& scope) {
  try {
    return inspector.Explain(scope);
  } catch (const Error& error) {
    const auto& target = scope.target.value();
    const auto kind = target.resolved ? target.resolved : model::ParseKind(target.kind);
    if (!kind || (!target.IsPod() && !inspector.feed().WhyForbidden(*kind).empty()) ||
        !Untraced(inspector.snapshot(), inspector.owners(), scope).empty())
      throw Refusal(400, error.what());
    throw Refusal(404, fmt::format("{} not found{}{}", target.Text(),
                                   scope.ns.empty() ? "" : " in namespace " + scope.ns,
                                   scope.selector.empty() ? "" : " with the labels " + scope.selector));
  }
}

// One that was evicted long ago says less about a workload that is well.
std::optional<inspector::Item> NewestPod(const inspector::Inspector& inspector,
                                         const inspector::Scope& scope) {
  const auto rank = [](const model::Pod& pod) {
    return std::pair(pod.status.phase != "Failed", pod.meta.created);
  };
  model::SharedPod newest;
  inspector.ForEachPod(scope, [&](const model::SharedPod& pod) {
    if (!newest || rank(*pod) > rank(*newest)) newest = pod;
  });
  if (!newest) return std::nullopt;
  auto item = inspector::Undiagnosed(newest, inspector.owners(), inspector.snapshot().server_minor);
  inspector::AddTopOwners({&item, 1}, inspector.owners());
  return item;
}

}  // namespace

bool Names(const WorkloadId& typed, const WorkloadId& object) {
  return typed.ns == object.ns && typed.name == object.name &&
         inspector::Target{typed.kind, typed.name}.IsOfKind(object.kind);
}

bool IsAbout(const inspector::Item& item, const WorkloadId& id) {
  const auto& report = item.report;
  return Names(id, WorkloadId::Of(report)) || Names(id, {report.ns, report.kind, report.name});
}

inspector::Scope ScopeOf(const WorkloadId& id,
                         const std::function<inspector::Target(const inspector::Scope&)>& resolve) {
  auto scope = id.Scope();
  if (id.kind == "Pod") return scope;
  try {
    scope.target = resolve(scope);
  } catch (const Error& error) {
    throw Refusal(400, error.what());
  }
  const auto kind = scope.target->resolved;
  if (kind && !Info(*kind).namespaced) {
    scope.ns.clear();
  } else if (kind && scope.ns.empty()) {
    throw Refusal(400, fmt::format("give the namespace of {}", scope.target->Text()));
  }
  return scope;
}

Detail DetailOf(const inspector::Inspector& inspector, const inspector::Scope& scope,
                const std::string& pod) {
  auto explanation = ExplainOrRefuse(inspector, scope);
  const auto& target = scope.target.value();
  Detail detail{.id = {scope.ns, target.kind, target.name},
                .at = explanation.at,
                .pods = explanation.PodCount(),
                .notes = explanation.notes,
                .exists = target.IsPodOrWorkload() || !NamedObjects(inspector.snapshot(), scope).empty(),
                .untraced = !explanation.untraced.empty()};
  if (detail.untraced) detail.notes.push_back(explanation.untraced);

  auto& items = explanation.items;
  const auto chosen = std::ranges::find(items, pod, [](const inspector::Item& it) { return it.report.name; });
  if (chosen != items.end()) {
    detail.item = *chosen;
  } else if (explanation.named) {
    detail.item = explanation.named;
  } else {
    detail.item = items.empty() ? NewestPod(inspector, scope) : items.front();
  }
  if (auto& item = detail.item; item && item->pod)
    item->timeline = inspector::TimelineSteps(*item->pod, inspector.snapshot().events, detail.at);
  std::erase_if(items, [](const inspector::Item& item) { return !item.diagnosed; });
  detail.rows = MergeAlike(std::move(items));
  return detail;
}

void AddLogAndChanges(Detail& detail, const inspector::Inspector& inspector, std::optional<size_t> tail,
                      revisions::Values values) {
  if (!detail.item) return;
  inspector.AddDetails(*detail.item, tail);
  const auto unseen = inspector.AddChanges({&*detail.item, 1}, values);
  detail.notes.insert(detail.notes.end(), unseen.begin(), unseen.end());
}

}  // namespace podstall::ui
