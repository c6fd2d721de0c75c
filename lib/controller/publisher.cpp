#include "controller/publisher.h"

#include <spdlog/spdlog.h>

namespace podstall::controller {

bool Publisher::SetMode(Mode mode) {
  if (std::exchange(mode_, mode) == mode) return false;
  writer_.Clear();
  return true;
}

void Publisher::Stalled(const engine::Report& report) {
  if (!mode_.leading) return;
  spdlog::info("{} {}/{} is stalled by {}", report.kind, report.ns, report.name, StallText(report));
  if (mode_.events) writer_.Stalled(report);
}

void Publisher::Recovered(const engine::Report& report) {
  if (!mode_.leading) return;
  spdlog::info("{} {}/{} has recovered from {}", report.kind, report.ns, report.name,
               Name(report.finding.cause));
  if (mode_.events) writer_.Recovered(report);
}

void Publisher::Annotate(const engine::Report& pod, const engine::StallAnnotations& annotations) {
  if (mode_.leading && mode_.annotations) writer_.Annotate(pod, annotations);
}

void Publisher::Gone(const std::string& ns, const std::string& uid) { writer_.Gone(ns, uid); }

void Publisher::StageLeft(diagnosis::Stage stage, Duration spent) {
  if (mode_.leading) instruments_.StageLeft(stage, spent);
}

void Publisher::FirstReady(Duration since_creation) {
  if (mode_.leading) instruments_.FirstReady(since_creation);
}

void Publisher::Problem(const std::string& what) { spdlog::warn("{}", what); }

}  // namespace podstall::controller
