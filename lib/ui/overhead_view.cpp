#include <algorithm>
#include <set>

#include "report/formats.h"
#include "ui/views.h"

namespace podstall::ui {
namespace {

using Entry = std::pair<const WorkloadId, WorkloadFigures>;

Json WorkloadOverheadJson(const WorkloadId& id, const WorkloadFigures& figures) {
  auto exits = Json::array();
  for (const auto& runs : figures.inits) {
    for (const auto& [code, count] : runs.exits) {
      if (count > 0) exits.push_back({{"container", runs.container}, {"code", code}, {"count", count}});
    }
  }
  return About(
      id,
      {{"pods", figures.unfinished}, {"overhead", JsonOf(figures.overhead)}, {"exits", std::move(exits)}});
}

Json SeriesJson(const OverheadSeries& series) {
  auto array = Json::array();
  for (const auto& [at, amount] : series) array.emplace_back(JsonOf(amount))["at"] = FormatTime(at);
  return array;
}

Json ExitsJson(const std::map<int32_t, uint64_t>& exits) {
  auto array = Json::array();
  for (const auto& [code, count] : exits) {
    if (count > 0) array.push_back({{"code", code}, {"count", count}});
  }
  return array;
}

}  // namespace

Json OverheadView(Source& source, const Query& query) {
  const auto overview = source.CurrentOverview();
  Facets namespaces;
  sizing::Amount total;
  std::map<int32_t, uint64_t> exits;
  std::multimap<sizing::Quantity, const Entry*, std::greater<>> matched;
  for (const auto& entry : overview->workloads) {
    const auto& [id, figures] = entry;
    if (!figures.has_init) continue;
    ++namespaces[id.ns];
    if (!query.id.ns.empty() && id.ns != query.id.ns) continue;
    total += figures.overhead;
    for (const auto& runs : figures.inits) {
      for (const auto& [code, count] : runs.exits) exits[code] += count;
    }
    if (query.Takes(id)) matched.emplace(sizing::Weight(figures.overhead), &entry);
  }
  auto items = Json::array();
  for (const auto& [weight, entry] : matched) {
    if (items.size() == query.limit.value_or(kUsualLimit)) break;
    items.push_back(WorkloadOverheadJson(entry->first, entry->second));
  }
  auto series = source.PastOverhead(query.id.ns);
  std::erase_if(series, [&](const auto& point) { return point.first + 1s > overview->at; });
  series.emplace_back(overview->at, total);
  return {{"at", FormatTime(overview->at)},      {"total", JsonOf(total)},    {"matched", matched.size()},
          {"series", SeriesJson(series)},        {"exits", ExitsJson(exits)}, {"items", std::move(items)},
          {"namespaces", FacetsJson(namespaces)}};
}

std::string PatchView(Source& source, const Query& query) {
  const auto& id = query.Named();
  auto [survey, notes, kubectl] = source.Size(id);
  const auto is_other = [&](const auto& part) {
    return WorkloadId{part.ns, part.workload.kind, part.workload.name} != id;
  };
  std::erase_if(survey.groups, is_other);
  std::erase_if(survey.edits, is_other);
  if (survey.groups.empty())
    throw Refusal(404, id.Text() + " has no unfinished Pod with an init container that runs to completion");
  auto containers = Json::array();
  std::set<std::string> told;  // In a rollout, two revisions may get the same advice.
  sizing::Amount saving;
  for (const auto& group : survey.groups) {
    saving += group.Saving();
    for (const auto& one : group.recommendations) {
      const auto text = report::RecommendationText(one);
      if (!told.insert(text).second) continue;
      containers.emplace_back(JsonOf(one))["text"] = text;
    }
  }
  auto json = report::WithPrintableText(
      {{"containers", std::move(containers)}, {"saving", JsonOf(saving)}, {"notes", notes}});
  json["patch"] = report::OverheadPatches(survey.edits);
  json["command"] = report::OverheadCommands(survey.edits, kubectl);
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace podstall::ui
