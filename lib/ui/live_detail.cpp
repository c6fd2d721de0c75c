// What LiveSource says about one object.

#include <fmt/core.h>

#include <set>

#include "ui/detail.h"
#include "ui/live_source.h"

namespace podstall::ui {

using controller::Turn;

// The client may have rights beyond what is watched.
void LiveSource::RequireInScope(const WorkloadId& id) const {
  if (!namespaces_.empty() && std::ranges::count(namespaces_, id.ns) == 0)
    throw Refusal(403, fmt::format("namespace {} is not watched", id.ns));
}

bool LiveSource::HasLedTo(const std::string& ns, const Overview& overview) {
  const std::lock_guard lock(mutex_);
  for (const auto& row : overview.rows) {
    if (std::ranges::count(row.report.chain.links, ns, &roots::Link::ns) > 0) led_to_.insert(ns);
  }
  return led_to_.contains(ns);
}

engine::Policy LiveSource::CurrentPolicy() {
  return Ask<engine::Policy>([](const Turn& turn) { return turn.engine.policy(); });
}

void LiveSource::AddFromEngine(Detail& detail) {
  if (!detail.item) return;
  detail = Ask<Detail>([found = detail, in_cluster = options_.in_cluster](const Turn& turn) mutable {
    auto& item = found.item.value();
    const auto& report = item.report;
    found.history = turn.engine.HistoryOf(report.ns, report.workload);
    if (auto pod = item.pod ? nullptr : turn.engine.PodOf(report)) {
      item.timeline = inspector::TimelineSteps(*pod, turn.engine.EvidenceOf(*pod), found.at);
      item.pod = std::move(pod);
    }
    if (in_cluster && item.pod && report.stalled)
      found.changed = turn.engine.DescribeRollout(*item.pod, report.finding, found.at);
    return found;
  });
}

Detail LiveSource::FromEngine(const Focus& focus, const Overview& overview) {
  Detail detail{.id = focus.id, .at = overview.at};
  for (const auto& row : overview.rows) {
    if (!IsAbout(row, focus.id)) continue;
    detail.rows.push_back(row);
    if (!detail.item || row.report.name == focus.pod) detail.item = row;
    detail.pods = row.workload_pods;
  }
  AddFromEngine(detail);
  return detail;
}

Detail LiveSource::FromCluster(const Focus& focus) {
  Detail detail;
  inspections_.Run(focus.id, CurrentPolicy(), focus.tail.value_or(0),
                   [&](const inspector::Inspector& inspector) {
                     detail = DetailOf(inspector, inspector.scope(), focus.pod);
                     if (!options_.in_cluster)
                       return AddLogAndChanges(detail, inspector, focus.tail, options_.values);
                     // The status tells which rights the controller lacks.
                     for (const auto& note : inspector.feed().Notes(/*has_items=*/true))
                       std::erase(detail.notes, note);
                     for (auto& row : detail.rows) row.DropUntrusted();
                     if (detail.item) detail.item->DropUntrusted();
                   });
  AddFromEngine(detail);
  return detail;
}

// The engine's rows stand in while the cluster does not answer. They also count where it has seen a stall
// that one look can miss, as between two crashes. The controller has no more to show of a Pod that it
// follows.
Detail LiveSource::Inspect(const Focus& focus, const Overview& overview) {
  if (!focus.id.ns.empty() && (options_.in_cluster || !HasLedTo(focus.id.ns, overview)))
    RequireInScope(focus.id);
  const auto row = std::ranges::find_if(overview.rows, [&](const auto& it) { return IsAbout(it, focus.id); });
  const bool has_row = row != overview.rows.end();
  const auto status = Describe();
  // A row holds only one of its Pods.
  const bool has_pod = focus.pod.empty() || std::ranges::any_of(overview.rows, [&](const auto& it) {
                         return it.report.name == focus.pod && IsAbout(it, focus.id);
                       });
  if (has_row && (status.state != "live" || (options_.in_cluster && has_pod && !row->report.finished)))
    return FromEngine(focus, overview);
  if (status.state != "live") throw Refusal(503, status.problem);

  std::shared_ptr<const Detail> read;
  try {
    read = details_.Get(fmt::format("{}/{}/{}", focus.id.Text(), focus.pod, focus.tail.value_or(0)),
                        [this, focus] { return FromCluster(focus); });
  } catch (const Refusal&) {
    if (!has_row) throw;
    return FromEngine(focus, overview);
  }
  if (read && (!has_row || !IsBad(*row) || std::ranges::any_of(read->rows, IsBad))) return *read;
  auto detail = FromEngine(focus, overview);
  detail.pending = !read;
  return detail;
}

void LiveSource::AddFailedJobs(std::vector<inspector::Item>& rows) {
  using Items = std::vector<inspector::Item>;
  const auto read = [this](const WorkloadId& id) {
    if (const auto status = Describe(); status.state != "live") throw Refusal(503, status.problem);
    Items items;
    inspections_.Run(id, CurrentPolicy(), 0, [&](const inspector::Inspector& inspector) {
      items = inspector.Explain({id.ns, selector_}).items;
    });
    std::erase_if(items, [&](const inspector::Item& item) { return !item.failed || !IsAbout(item, id); });
    for (auto& item : items) {
      if (options_.in_cluster) item.DropUntrusted();
    }
    return items;
  };
  const auto runs = Ask<FailedJobs::Runs>([this](const Turn& turn) {
    return FailedJobs::RunsIn(turn.engine.View(), only_ns_, turn.current_at.value_or(turn.now));
  });
  if (runs.empty()) return;
  const auto readings = failures_.Get("", [this, runs, read] { return failed_jobs_.Update(runs, read); });
  FailedJobs::AddTo(rows, runs, readings.get());
}

Sizing LiveSource::Size(const WorkloadId& id) {
  RequireInScope(id);
  inspector::ListFeed feed(cluster_, id.Scope(), closed_.get_token());
  try {
    feed.ListPods();
    feed.List({model::Kind::kLimitRange, id.ns});
  } catch (const Error& error) {
    throw Refusal(503, error.what());
  }
  return {sizing::TakeSurvey(feed.snapshot(), {.live = true, .raise = raise_}),
          feed.Notes(/*has_items=*/true), options_.kubectl};
}

}  // namespace podstall::ui
