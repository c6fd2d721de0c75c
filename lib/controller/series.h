#pragma once

#include <prometheus/metric_family.h>

#include <functional>

#include "engine/metrics_snapshot.h"

namespace podstall::controller {

// Takes one family, and the number of its series that the cap dropped. A sample takes a kilobyte, so a large
// family comes in parts, and only the first has `help` and counts any as dropped.
using FamilySink = std::function<void(prometheus::MetricFamily family, size_t dropped)>;

// Adds a family, or a part of one, to the text of a scrape.
void AppendText(prometheus::MetricFamily family, std::string& text);

// The metrics of stalls and workloads, a family at a time. They are made anew for each scrape, so that
// a series goes when its object does.
void MakeSeries(const engine::MetricsSnapshot& metrics, size_t cap, const FamilySink& sink);

[[nodiscard]] prometheus::MetricFamily Gauge(std::string name, std::string help, double value,
                                             std::vector<prometheus::ClientMetric::Label> labels = {});
[[nodiscard]] prometheus::MetricFamily Counter(std::string name, std::string help, double value);

// process_cpu_seconds_total and its kin, as Prometheus' own clients name them.
[[nodiscard]] std::vector<prometheus::MetricFamily> ProcessSeries(WallTime started);

}  // namespace podstall::controller
