// What LiveSource says about one workload.

#include <fmt/core.h>

#include "inspector/details.h"
#include "inspector/log_tail.h"
#include "ui/live_source.h"

namespace podstall::ui {

using controller::Turn;

void LiveSource::AddFromCluster(Detail& detail, WallTime at) {
  auto& item = detail.item.value();
  const auto& report = item.report;
  const auto key =
      fmt::format("{}/{}/{}/{}/{}", report.uid, Name(report.finding.cause), report.finding.container,
                  report.stalled, report.finding.quote.For(Audience::kStore));
  detail.pending = true;
  const auto log = logs_.Get(key, [this, item]() -> std::optional<inspector::LogTail> {
    const auto query = LogQueryFor(item);
    if (!query) return std::nullopt;
    return TailOf(item, *query, FetchLog(cluster_, *query, closed_.get_token()), log_reader_);
  });
  if (!log) return;
  item.log = *log;
  const auto with_rollout = rollouts_.Get(key, [this, at, copy = Detail{item}]() mutable {
    copy.notes = inspector::AddChanges({&copy.item.value(), 1}, {&cluster_}, at, options_.values);
    return copy;
  });
  if (!with_rollout) return;
  item.rollout = with_rollout->item.value().rollout;
  detail.notes = with_rollout->notes;
  detail.pending = false;
}

Detail LiveSource::Inspect(const inspector::Item& row, WallTime at) {
  auto detail = Ask<Detail>([row, at, in_cluster = options_.in_cluster](const Turn& turn) {
    Detail found{.item = row, .history = turn.engine.HistoryOf(row.report.ns, row.report.workload)};
    if (const auto pod = turn.engine.PodOf(row.report)) {
      found.item->pod = pod;
      found.item->timeline = inspector::TimelineSteps(*pod, turn.engine.EvidenceOf(*pod), at);
      if (in_cluster && row.report.stalled)
        found.changed = turn.engine.DescribeRollout(*pod, row.report.finding, at);
    }
    return found;
  });
  if (!options_.in_cluster && Describe().state == "live") AddFromCluster(detail, at);
  return detail;
}

// The client may have rights beyond what is watched.
void LiveSource::RequireInScope(const WorkloadId& id) const {
  if (!namespaces_.empty() && std::ranges::count(namespaces_, id.ns) == 0)
    throw Refusal(404, fmt::format("namespace {} is not watched", id.ns));
}

std::unique_ptr<inspector::ListFeed> LiveSource::ListWorkload(const WorkloadId& id, bool limit_ranges) try {
  auto feed = std::make_unique<inspector::ListFeed>(cluster_, id.Scope(), closed_.get_token());
  feed->ListPods();
  if (limit_ranges) feed->List({model::Kind::kLimitRange, id.ns});
  return feed;
} catch (const Error& error) {
  throw Refusal(503, error.what());
}

Detail LiveSource::InspectHealthy(const WorkloadId& id, WallTime /*at*/) {
  RequireInScope(id);
  const auto detail = healthy_.Get(id.Text(), [this, id] {
    const auto feed = ListWorkload(id, /*limit_ranges=*/false);
    auto newest = NewestPod(feed->snapshot(), id, Now());
    newest.notes = feed->Notes(/*has_items=*/true);
    newest.history = Ask<revisions::StartTimes>([id](const Turn& turn) {
      return turn.engine.HistoryOf(id.ns, {id.kind, id.name});
    });
    return newest;
  });
  return detail ? *detail : Detail{.pending = true};
}

Sizing LiveSource::Size(const WorkloadId& id) {
  RequireInScope(id);
  const auto feed = ListWorkload(id, /*limit_ranges=*/true);
  return {sizing::TakeSurvey(feed->snapshot(), {.live = true, .raise = raise_}),
          feed->Notes(/*has_items=*/true), options_.kubectl};
}

}  // namespace podstall::ui
