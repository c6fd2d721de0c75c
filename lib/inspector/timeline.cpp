#include "inspector/timeline.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "diagnosis/containers.h"
#include "diagnosis/timeline.h"

namespace podstall::inspector {
namespace {

using model::ContainerStatus;
using model::Pod;
using revisions::StepKind;
using State = Step::State;

// What a step shows by itself, before the steps are put in relation.
struct StepRow {
  Step step;
  bool rewritten = false;  // `reached` is that of a restart.
  bool parallel = false;   // It may be current together with the step before.
};

StepRow ConditionRow(const Pod& pod, const diagnosis::Timeline& timeline, std::string_view type,
                     bool implied) {
  StepRow row{.step = {.name = std::string(type)}};
  const auto* condition = Find(pod.status.conditions, type);
  if (condition != nullptr && condition->IsTrue()) {
    row.step.state = State::kDone;
    row.step.reached = timeline.Became(type);
  } else if (implied) {
    row.step.state = State::kDone;
  } else if (condition != nullptr && type == model::kScheduled) {
    row.step.detail = condition->reason;
  }
  return row;
}

std::string DescribeExit(const model::Terminated& exit) {
  auto text = fmt::format("exited {}", exit.exit_code);
  if (!OneOf(exit.reason, {"", "Error", "Completed"})) text += fmt::format(" ({})", exit.reason);
  if (exit.started && exit.finished) text += " after " + FormatDuration(*exit.finished - *exit.started);
  return text;
}

// The kubelet writes: Successfully pulled image "i" in 2.1s (3.4s including waiting).
std::optional<Duration> PullTime(const Pod& pod, std::string_view container,
                                 std::span<const model::Event> events) {
  const model::Event* first = nullptr;
  for (const auto& event : events) {
    if (event.reason != "Pulled" || event.about.uid != pod.EventUid() || event.about.name != pod.meta.name ||
        event.about.Container() != container || !Contains(event.message, " including waiting)")) {
      continue;
    }
    if (first == nullptr || event.First() < first->First()) first = &event;
  }
  if (first == nullptr) return std::nullopt;
  const auto text = std::string_view{first->message}.substr(0, first->message.rfind(" including waiting)"));
  return ParseDuration(text.substr(text.rfind('(') + 1));
}

std::string DescribeContainer(const ContainerStatus& status, std::optional<Duration> pull, WallTime now) {
  std::vector<std::string> parts;
  if (pull) parts.push_back("image pulled in " + FormatDuration(*pull));
  if (status.terminated) {
    parts.push_back(DescribeExit(*status.terminated));
  } else if (status.running) {
    const auto started = status.running->started;
    parts.push_back(started ? "running for " + FormatDuration(now - *started) : "running");
    if (!status.ready) parts.emplace_back(status.started ? "not ready" : "not yet started up");
  } else if (status.waiting && !OneOf(status.waiting->reason, {"", "PodInitializing"})) {
    parts.push_back(status.waiting->reason);
  }
  if (status.last && !status.terminated) parts.push_back("last " + DescribeExit(*status.last));
  if (status.restarts > 0) parts.push_back(Counted(static_cast<size_t>(status.restarts), "restart"));
  return Join(parts, ", ");
}

enum class Role { kInit, kSidecar, kApp };

// An init container is done when it completes, a sidecar when it has started up, an app when it runs.
StepRow ContainerRow(const Pod& pod, const diagnosis::Timeline& timeline, const model::Container& container,
                     Role role, std::span<const model::Event> events, WallTime now) {
  const auto* label = role == Role::kInit ? "init" : role == Role::kSidecar ? "sidecar" : "container";
  StepRow row{.step = {.name = fmt::format("  {} {}", label, container.name)}};
  const auto* status = pod.FindStatus(container.name);
  if (status == nullptr) return row;
  row.step.detail = DescribeContainer(*status, PullTime(pod, container.name, events), now);
  row.rewritten = status->restarts > 0;

  const auto& exit = status->terminated;
  if (role == Role::kInit) {
    if (!exit || !diagnosis::HasSucceeded(pod, {&container, status, /*init=*/true})) return row;
    row.step.reached = timeline.Passed(container);
    // Retries on the way to the first start are part of it.
    row.rewritten = row.rewritten && !status->last;
    if (!status->running) row.step.state = State::kDone;
    return row;
  }
  const bool stays_ended =
      pod.IsFinished() ||
      (role == Role::kApp && diagnosis::HasEndedForGood(pod, {&container, status, /*init=*/false}));
  const bool ran_to_end = exit && stays_ended && (exit->exit_code == 0 || role == Role::kSidecar);
  if (ran_to_end || (status->running && (role == Role::kApp || status->started))) {
    row.step.state = State::kDone;
    row.step.reached = timeline.Passed(container);
  }
  return row;
}

bool HasRun(const ContainerStatus& status) { return status.running || status.terminated || status.last; }

diagnosis::Evidence EventsOf(const Pod& pod, std::span<const model::Event> events) {
  diagnosis::Evidence evidence;
  for (const auto& event : events) {
    if (event.about.uid != pod.EventUid() || event.about.name != pod.meta.name) continue;
    if (auto fact = state::ToFact(event)) evidence.facts.push_back(*std::move(fact));
  }
  return evidence;
}

std::vector<StepRow> Rows(const Pod& pod, const diagnosis::Evidence& evidence,
                          std::span<const model::Event> events, WallTime now) {
  const diagnosis::Timeline timeline(pod, evidence);
  // Conditions lag behind the containers, and the sandbox's turns False again when the Pod ends.
  const bool has_sandbox = timeline.SandboxReady() || !pod.status.pod_ip.empty() ||
                           std::ranges::any_of(pod.status.init_containers, HasRun) ||
                           std::ranges::any_of(pod.status.containers, HasRun);
  std::vector<StepRow> rows{ConditionRow(pod, timeline, model::kScheduled, !pod.spec.node.empty()),
                            ConditionRow(pod, timeline, model::kSandboxReady, has_sandbox)};
  rows.front().step.parts = {{StepKind::kScheduling}};
  rows.back().step.parts = {{StepKind::kPreparing}};
  rows.back().step.reached = timeline.SandboxReady();
  if (!pod.spec.node.empty()) rows.front().step.detail = "on node " + pod.spec.node;
  for (const auto& container : pod.spec.init_containers) {
    rows.push_back(ContainerRow(pod, timeline, container,
                                container.IsSidecar() ? Role::kSidecar : Role::kInit, events, now));
    rows.back().step.parts = {{StepKind::kPull, container.name}, {StepKind::kInit, container.name}};
  }
  rows.push_back(ConditionRow(pod, timeline, model::kInitialized, false));
  // Without init containers it is True from the start, and marks no progress.
  if (pod.spec.init_containers.empty()) {
    const auto& sandbox = rows[1].step;
    rows.back().step = {.name = std::string(model::kInitialized),
                        .state = sandbox.state,
                        .reached = sandbox.reached,
                        .detail = "no init containers"};
  }
  for (const auto& container : pod.spec.containers) {
    rows.push_back(ContainerRow(pod, timeline, container, Role::kApp, events, now));
    rows.back().parallel = &container != &pod.spec.containers.front();
    if (!rows.back().parallel) rows.back().step.parts = {{StepKind::kPull}};
  }
  for (const auto type : {model::kContainersReady, model::kReady}) {
    rows.push_back(ConditionRow(pod, timeline, type, false));
    if (type == model::kContainersReady) rows.back().step.parts = {{StepKind::kReadiness}};
    if (pod.status.phase == "Succeeded") rows.back().step.detail = "the Pod has completed";
  }
  return rows;
}

std::vector<Step> Relate(const Pod& pod, std::vector<StepRow> rows, WallTime now) {
  std::vector<Step> steps;
  MaybeTime before = pod.meta.created;  // The latest moment so far.
  bool held = pod.status.phase == "Succeeded";
  bool open = true;  // No step before this one, or before those that run beside it, is unfinished.
  for (auto& [step, rewritten, parallel] : rows) {
    if (!parallel) open = !held;
    if (step.state == State::kDone) {
      if (rewritten) before.reset();
      if (step.reached && before) {
        step.took = std::max(*step.reached - *before, Duration{});
        before = std::max(before, step.reached);
      }
    } else if (open) {
      step.state = State::kCurrent;
      if (before && !pod.IsFinished()) step.took = std::max(now - *before, Duration{});
      held = true;
    }
    steps.push_back(std::move(step));
  }
  return steps;
}

}  // namespace

std::vector<Step> TimelineSteps(const Pod& pod, std::span<const model::Event> events, WallTime now) {
  return Relate(pod, Rows(pod, EventsOf(pod, events), events, now), now);
}

std::vector<Step> TimelineSteps(const Pod& pod, const diagnosis::Evidence& evidence, WallTime now) {
  return Relate(pod, Rows(pod, evidence, {}, now), now);
}

}  // namespace podstall::inspector
