#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <set>

#include "inspector/root_groups.h"
#include "ui/row_search.h"
#include "ui/sort.h"
#include "ui/views.h"

namespace podstall::ui {
namespace {

constexpr size_t kRowsOfAnIncident = 20;
constexpr size_t kRowsOfAnOpenIncident = 1000;

// The filters that offer choices. The arrays below are in this order.
constexpr std::array kChoices{"namespaces", "causes", "owners"};
using Values = std::array<std::set<std::string_view>, kChoices.size()>;
using Counts = std::array<Facets, kChoices.size()>;

Values ValuesOf(std::string_view ns, std::string_view cause, std::string_view subcause,
                const WorkloadFigures& figures) {
  Values values{std::set{ns}, std::set{cause, subcause},
                std::set<std::string_view>(figures.owners.begin(), figures.owners.end())};
  for (auto& each : values) each.erase("");
  return values;
}

// Whether `values` has what the query has chosen, leaving out the filter `but`.
bool HasChosen(const Values& values, const Query& query, size_t but = kChoices.size()) {
  const std::array<std::string_view, kChoices.size()> chosen{query.id.ns, query.cause, query.owner};
  for (size_t i = 0; i < chosen.size(); ++i) {
    if (i != but && !chosen.at(i).empty() && !values.at(i).contains(chosen.at(i))) return false;
  }
  return true;
}

bool NeedsAFix(const inspector::Item& row) { return row.report.stalled || row.failed; }

roots::Link OwnRoot(const engine::Report& report) {
  const auto& finding = report.finding;
  return {report.workload.kind,
          report.ns,
          report.workload.name,
          std::string(Name(finding.cause)),
          finding.message,
          "",
          std::string(PublicName(finding.subcause)),
          finding.quote,
          finding.full_message};
}

// A root and what it holds.
struct Incident {
  struct Row {
    const inspector::Item* item = nullptr;
    Found found;  // Empty if the filters do not take it.
  };

  Incident(const inspector::RootGroup& group, WallTime at) : since(at) {
    for (const auto* items : {&group.own, &group.held}) {
      for (const auto* item : *items) rows.push_back({item});
    }
    root = group.root != nullptr ? *group.root : OwnRoot(rows.front().item->report);
    stalled = std::ranges::any_of(rows, [](const Row& row) { return NeedsAFix(*row.item); });
    for (const auto& row : rows) {
      pods += PodsOf(*row.item);
      if (NeedsAFix(*row.item) == stalled) since = std::min(since, row.item->report.since);
    }
  }

  [[nodiscard]] WorkloadId Id() const { return {root.ns, root.kind, root.name}; }

  // Puts the rows that the filters take first, and returns whether there is one. What holds for the root
  // holds for every row, unless some fit by themselves. Counts the incident for each choice that would show
  // it.
  bool Filter(const Query& query, const Overview& overview, Counts& counts) {
    const RowSearch search(query, overview, root);
    const auto of_root = ValuesOf(root.ns, root.cause, root.subcause, overview.FiguresOf(Id()));
    Values offered;
    for (auto& [item, found] : rows) {
      found = search.In(*item);
      if (found.fit == Fit::kNone) continue;
      const auto& report = item->report;
      auto values = ValuesOf(report.ns, Name(report.finding.cause), PublicName(report.finding.subcause),
                             overview.FiguresOf(WorkloadId::Of(report)));
      if (!HasChosen(values, query)) found.fit = Fit::kByRoot;
      for (size_t i = 0; i < values.size(); ++i)
        values.at(i).insert(of_root.at(i).begin(), of_root.at(i).end());
      for (size_t i = 0; i < values.size(); ++i) {
        if (HasChosen(values, query, i)) offered.at(i).insert(values.at(i).begin(), values.at(i).end());
      }
      if (!HasChosen(values, query)) found = {};
    }
    for (size_t i = 0; i < offered.size(); ++i) {
      for (const auto value : offered.at(i)) ++counts.at(i)[std::string(value)];
    }
    std::stable_sort(rows.begin(), rows.end(),
                     [](const Row& a, const Row& b) { return a.found.fit > b.found.fit; });
    const Fit best = rows.front().found.fit;
    for (auto& row : rows) {
      if (row.found.fit == Fit::kByRoot && best > Fit::kByRoot) row.found = {};
    }
    return best != Fit::kNone;
  }

  [[nodiscard]] Json ToJson(const Overview& overview, size_t most_rows) const {
    const auto short_name = [](const roots::Link& link) {
      return absl::AsciiStrToLower(link.kind) + "/" + link.name;
    };
    std::set<WorkloadId> workloads;
    auto shown = Json::array();
    for (const auto& [item, found] : rows) {
      workloads.insert(WorkloadId::Of(item->report));
      if (shown.size() == most_rows) continue;
      auto& json = shown.emplace_back(RowJson(*item, overview));
      json["singledOut"] = found.fit != Fit::kNone && rows.back().found.fit == Fit::kNone;
      json["foundPod"] = found.pod;
      json["foundPods"] = found.pods;
      json["via"] = ArrayOf(WayOf(*item), [&](const auto& link) { return short_name(*link); });
    }
    return {{"id", Id().Text()},
            {"root", JsonOf(root)},
            {"stalled", stalled},
            {"since", FormatTime(since)},
            {"workloads", workloads.size()},
            {"pods", pods},
            {"moreRows", rows.size() - shown.size()},
            {"rows", std::move(shown)}};
  }

  std::vector<Row> rows;
  roots::Link root;
  bool stalled = false;
  WallTime since;
  size_t pods = 0;
};

Json TotalsJson(const std::vector<const Incident*>& incidents, size_t pods) {
  std::set<WorkloadId> workloads;
  std::set<WorkloadId> failed;
  size_t stalled = 0;
  size_t starting = 0;
  for (const auto* incident : incidents) {
    for (const auto& [item, found] : incident->rows) {
      if (found.fit == Fit::kNone) continue;
      if (item->report.stalled) {
        workloads.insert(WorkloadId::Of(item->report));
        stalled += found.pods;
      } else if (item->failed) {
        failed.insert(WorkloadId::Of(item->report));
      } else {
        starting += found.pods;
      }
    }
  }
  return {{"incidents", std::ranges::count_if(incidents, &Incident::stalled)},
          {"stalledWorkloads", workloads.size()},
          {"failedWorkloads", failed.size()},
          {"stalledPods", stalled},
          {"startingPods", starting},
          {"pods", pods}};
}

// `incidents` point into one list, which has the worst first.
void SortIncidents(std::vector<const Incident*>& incidents, const Query& query) {
  using It = const Incident*;
  const It worst = incidents.empty() ? nullptr : incidents.front();
  SortRows(incidents, query, Column("severity", [&](It it) { return worst - it; }),
           Column("age", [](It it) { return -it->since.time_since_epoch(); }),
           Column("pods", [](It it) { return it->pods; }),
           Column("name", [](It it) { return std::tie(it->root.name, it->root.ns); }),
           Column("namespace", [](It it) { return std::tie(it->root.ns, it->root.name); }));
  std::stable_partition(incidents.begin(), incidents.end(), [](It it) { return it->stalled; });
}

}  // namespace

Json RowJson(const inspector::Item& row, const Overview& overview) {
  auto json = report::SummaryJson(row);
  json["pod"] = row.report.kind == "Pod" ? row.report.name : "";
  json["pods"] = PodsOf(row);
  json["of"] = row.workload_pods;
  json["owners"] = overview.FiguresOf(WorkloadId::Of(row.report)).owners;
  return json;
}

Json IncidentsView(Source& source, const Query& query) {
  const auto overview = source.CurrentOverview();
  std::vector<Incident> all;
  for (const auto& group : inspector::GroupByRoot(overview->rows)) all.emplace_back(group, overview->at);
  Counts counts;
  std::vector<const Incident*> matched;
  for (auto& incident : all) {
    if (incident.Filter(query, *overview, counts)) matched.push_back(&incident);
  }
  SortIncidents(matched, query);

  const auto shown = std::span(matched).first(std::min(matched.size(), query.limit.value_or(kUsualLimit)));
  const auto incident_json = [&](const Incident* it) {
    return it->ToJson(*overview,
                      it->Id().Text() == query.id.name ? kRowsOfAnOpenIncident : kRowsOfAnIncident);
  };
  Json facets;
  for (size_t i = 0; i < kChoices.size(); ++i) facets[kChoices.at(i)] = FacetsJson(counts.at(i));
  return {{"at", FormatTime(overview->at)},
          {"incidents", ArrayOf(shown, incident_json)},
          {"matched", matched.size()},
          {"filtered", !query.words.empty() || !HasChosen({}, query)},
          {"allIncidents", std::ranges::count_if(all, &Incident::stalled)},
          {"totals", TotalsJson(matched, overview->pods)},
          {"facets", std::move(facets)},
          {"pending", source.HasNewer(*overview)}};
}

}  // namespace podstall::ui
