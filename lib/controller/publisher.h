#pragma once

#include <spdlog/spdlog.h>

#include "controller/logging.h"
#include "controller/writer.h"
#include "engine/report.h"

namespace podstall::controller {

// Passes the engine's conclusions on to the log, the writer and the histograms, as far as this
// replica's role and the configuration allow. For the controller's thread.
class Publisher : public engine::Output {
 public:
  struct Mode {
    bool leading = false;
    bool events = false, annotations = false;
    bool operator==(const Mode&) const = default;
  };

  Publisher(Writer& writer, Instruments& instruments) : writer_(writer), instruments_(instruments) {}

  // If the mode is a new one, drops the writes that wait and returns true.
  bool SetMode(Mode mode) {
    if (std::exchange(mode_, mode) == mode) return false;
    writer_.Clear();
    return true;
  }

  void Stalled(const engine::Report& report) override {
    if (!mode_.leading) return;
    LogStall(report, fmt::format("{} {}/{} is stalled by {}", report.kind, report.ns, report.name,
                                 StallText(report)));
    if (mode_.events) writer_.Stalled(report);
  }
  void Recovered(const engine::Report& report) override {
    if (!mode_.leading) return;
    LogStall(report, fmt::format("{} {}/{} has recovered from {}", report.kind, report.ns, report.name,
                                 Name(report.finding.cause)));
    if (mode_.events) writer_.Recovered(report);
  }
  void Slower(const engine::Report& workload, const engine::Slowdown& slowdown) override {
    if (!mode_.leading) return;
    spdlog::info("{} {}/{} starts slower. {}", workload.kind, workload.ns, workload.name, slowdown.message);
    if (mode_.events) writer_.Slower(workload, slowdown);
  }
  void Annotate(const engine::Report& pod, const engine::StallAnnotations& annotations) override {
    if (mode_.leading && mode_.annotations) writer_.Annotate(pod, annotations);
  }
  void Gone(const std::string& ns, const std::string& uid) override { writer_.Gone(ns, uid); }
  void StageLeft(diagnosis::Stage stage, Duration spent) override {
    if (mode_.leading) instruments_.StageLeft(stage, spent);
  }
  void FirstReady(Duration since_creation) override {
    if (mode_.leading) instruments_.startup.Observe(Seconds(since_creation));
  }
  void Problem(const std::string& what) override { spdlog::warn("{}", what); }

 private:
  Writer& writer_;
  Instruments& instruments_;
  Mode mode_;
};

}  // namespace podstall::controller
