#include "controller/instruments.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

namespace podstall::controller {
namespace {

using Counters = prometheus::Family<prometheus::Counter>;
using Histograms = prometheus::Family<prometheus::Histogram>;

// In seconds. The default limits (1, 4, 5 and 15 minutes, and an hour) are among the bounds.
prometheus::Histogram::BucketBoundaries Buckets() {
  return {1, 2, 5, 10, 20, 30, 60, 120, 240, 300, 600, 900, 1800, 3600};
}

}  // namespace

struct Instruments::Families {
  Counters& Counter(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(own);
  }
  Histograms& Histogram(const char* name, const char* help) {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(of_pods);
  }

  prometheus::Registry own, of_pods;
  Counters& api_errors =
      Counter("podstall_api_errors_total", "Failed requests to the API server. Code 0 is no answer.");
  Counters& writes =
      Counter("podstall_writes_total", "Attempts to write an annotation, an Event or a step of healing.");
  Counters& lists =
      Counter("podstall_lists_total", "Complete lists. More than one means that a watch lost its place.");
  Counters& bad_objects =
      Counter("podstall_bad_objects_total", "Objects that could not be read and were skipped.");
  Counters& dropped =
      Counter("podstall_dropped_series_total", "Series left out of a scrape by the cap on their family.");
  prometheus::Counter& suppressed =
      Counter("podstall_suppressed_events_total", "Events not written because of a cap or a backlog.")
          .Add({});
  prometheus::Histogram& startup =
      Histogram("podstall_startup_duration_seconds", "Time from a Pod's creation to its first Ready.")
          .Add({}, Buckets());
  std::vector<prometheus::Histogram*> stages;
};

// Series start at zero where their labels are known, so that rate() sees the first increase.
Instruments::Instruments() : families_(std::make_unique<Families>()) {
  for (const char* kind : {"annotation", "event"}) {
    for (const char* result : {"ok", "gone", "duplicate", "error"})
      families_->writes.Add({{"kind", kind}, {"result", result}});
  }
  families_->bad_objects.Add({{"resource", "pods"}});
  families_->api_errors.Add({{"verb", "watch"}, {"resource", "pods"}, {"code", "0"}});
  DroppedSeries("podstall_stalled_pods", 0);
  auto& stages = families_->Histogram("podstall_stage_duration_seconds",
                                      "Time that a Pod spent in a stage, counted on leaving it.");
  for (size_t stage = 0; stage < diagnosis::kStageCount; ++stage) {
    const auto name = Name(static_cast<diagnosis::Stage>(stage));
    const bool of_pod = static_cast<diagnosis::Stage>(stage) != diagnosis::Stage::kNotCreated;
    families_->stages.push_back(of_pod ? &stages.Add({{"stage", std::string(name)}}, Buckets()) : nullptr);
  }
}

Instruments::~Instruments() = default;

void Instruments::ApiError(const std::string& verb, const std::string& resource, int status) {
  families_->api_errors.Add({{"verb", verb}, {"resource", resource}, {"code", std::to_string(status)}})
      .Increment();
}

void Instruments::Wrote(const std::string& kind, const std::string& result) {
  families_->writes.Add({{"kind", kind}, {"result", result}}).Increment();
}

void Instruments::Listed(const std::string& resource) {
  families_->lists.Add({{"resource", resource}}).Increment();
}

void Instruments::BadObject(const std::string& resource) {
  families_->bad_objects.Add({{"resource", resource}}).Increment();
}

void Instruments::DroppedSeries(const std::string& family, size_t count) {
  families_->dropped.Add({{"family", family}}).Increment(static_cast<double>(count));
}

void Instruments::SuppressedEvent() { families_->suppressed.Increment(); }

void Instruments::StageLeft(diagnosis::Stage stage, Duration spent) {
  if (auto* histogram = families_->stages.at(static_cast<size_t>(stage))) histogram->Observe(Seconds(spent));
}

void Instruments::FirstReady(Duration since_creation) { families_->startup.Observe(Seconds(since_creation)); }

std::vector<prometheus::MetricFamily> Instruments::Own() const { return families_->own.Collect(); }

std::vector<prometheus::MetricFamily> Instruments::OfPods() const { return families_->of_pods.Collect(); }

}  // namespace podstall::controller
