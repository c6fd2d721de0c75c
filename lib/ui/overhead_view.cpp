#include <algorithm>

#include "base/text.h"
#include "report/formats.h"
#include "ui/sort.h"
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

// For a survey of one workload.
struct Advice {
  std::string why_no_patch;  // Empty if there is one.
  std::vector<sizing::Recommendation> containers;
};

Advice AdviceFrom(const sizing::Survey& survey) {
  if (survey.groups.empty())
    return {"It has no unfinished Pod with an init container that runs to completion."};
  const auto& costliest = survey.groups.front();
  if (costliest.Overhead().IsZero())
    return {"Its init containers reserve nothing beyond what its Pods run on."};
  if (costliest.wants_no_patch)
    return {"The webhook sizes its Pods, or they opt out with podstall.io/right-size."};
  if (survey.edits.empty() || survey.edits.front().saving_per_pod.IsZero()) {
    if (costliest.Saving().IsZero())
      return {"No request can be lowered to free any of it.", costliest.recommendations};
    return {
        "Its template has nothing left to lower. Older Pods keep their requests until they are replaced, "
        "and an injected container gets its own from the injector."};
  }
  const auto& edit = survey.edits.front();
  if (!edit.api_version.empty()) return {"", edit.recommendations};
  const auto* why = OneOf(edit.workload.kind, {"Pod", "Job"}) ? "Its requests are fixed once it exists."
                                                              : "Its template is out of podstall's reach.";
  return {std::string(why) + " Change what it is made from:", edit.recommendations};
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
  std::vector<const Entry*> rows;
  rows.reserve(matched.size());
  for (const auto& [weight, entry] : matched) rows.push_back(entry);
  SortRows(rows, query,
           Column("overhead", [](const Entry* row) { return sizing::Weight(row->second.overhead); }),
           Column("cpu", [](const Entry* row) { return row->second.overhead.cpu_millis; }),
           Column("memory", [](const Entry* row) { return row->second.overhead.memory_bytes; }),
           Column("pods", [](const Entry* row) { return row->second.unfinished; }),
           Column("name", [](const Entry* row) { return std::tie(row->first.name, row->first.ns); }));
  rows.resize(std::min(rows.size(), query.limit.value_or(kUsualLimit)));
  auto items = ArrayOf(rows, [](const Entry* row) { return WorkloadOverheadJson(row->first, row->second); });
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
  const auto advice = AdviceFrom(survey);
  if (!advice.why_no_patch.empty()) survey.edits.clear();
  auto containers = Json::array();
  for (const auto& one : advice.containers)
    containers.emplace_back(JsonOf(one))["text"] = report::RecommendationText(one);
  int64_t pods = 0;
  for (const auto& group : survey.groups) pods += group.pods;
  const auto saving =
      survey.edits.empty() ? sizing::Amount{} : survey.edits.front().saving_per_pod.Times(pods);
  auto json = report::WithPrintableText({{"containers", std::move(containers)},
                                         {"saving", JsonOf(saving)},
                                         {"reason", advice.why_no_patch},
                                         {"notes", notes}});
  json["patch"] = report::OverheadPatches(survey.edits);
  std::erase_if(survey.edits, [](const sizing::Edit& edit) { return !edit.AppliesLive(); });
  json["command"] = report::OverheadCommands(survey.edits, kubectl);
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace podstall::ui
