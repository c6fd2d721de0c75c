#include <nlohmann/json.hpp>

#include "base/text.h"
#include "ui/views.h"

namespace podstall::ui {
namespace {

Json RevisionJson(const revisions::Profile& profile) {
  auto steps = Json::array();
  for (const auto& time : profile.steps) {
    const auto if_known = [&](Duration length) { return time.pods > 0 ? Json(Seconds(length)) : Json(); };
    steps.push_back({{"kind", Name(time.step.kind)},
                     {"container", Printable(time.step.container)},
                     {"title", Printable(time.step.Title())},
                     {"median", if_known(time.median)},
                     {"longest", if_known(time.longest)},
                     {"pods", time.pods}});
  }
  return {{"title", profile.revision.empty() ? "its Pods" : Printable(profile.Title())},
          {"firstPod", FormatTime(profile.first_pod)},
          {"pods", profile.pods},
          {"total", Seconds(profile.Total())},
          {"init", Seconds(profile.InitTime())},
          {"steps", std::move(steps)}};
}

}  // namespace

Json StartupView(Source& source, const Query& query) {
  const auto workloads = source.Startups();
  auto items = Json::array();
  size_t matched = 0;
  Facets namespaces;
  for (const auto& workload : *workloads) {
    ++namespaces[workload.ns];
    const WorkloadId id{workload.ns, workload.name.kind, workload.name.name};
    if (!query.Takes(id) || ++matched > query.limit.value_or(kUsualLimit)) continue;
    auto revisions = Json::array();
    for (const auto& profile : workload.revisions) revisions.push_back(RevisionJson(profile));
    const auto compared = CompareRevisions(workload);
    const bool slower = compared.problem.empty() && compared.comparison.IsMarkedlySlower();
    items.push_back(About(id, {{"replicas", workload.replicas},
                               {"revisions", std::move(revisions)},
                               {"slower", slower ? Printable(compared.Text()) : ""}}));
  }
  return {{"at", FormatTime(source.Describe().at)},
          {"items", std::move(items)},
          {"matched", matched},
          {"namespaces", FacetsJson(namespaces)}};
}

}  // namespace podstall::ui
