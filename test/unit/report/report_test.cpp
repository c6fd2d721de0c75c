#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "base/error.h"
#include "base/text.h"
#include "inspector/inspector.h"
#include "report/formats.h"

namespace podstall::report {
namespace {

using Lines = std::vector<std::string>;
using inspector::Scope;
using inspector::Step;
using inspector::Target;
using inspector::TimelineSteps;

const WallTime kCreated = ParseTime("2026-01-01T00:00:00Z").value();

// In `yaml`, @N stands for N seconds after creation.
model::Snapshot Read(std::string yaml) {
  for (size_t at = yaml.find('@'); at != std::string::npos; at = yaml.find('@')) {
    size_t digits = 0;
    const auto seconds = std::chrono::seconds{std::stoi(yaml.substr(at + 1), &digits)};
    yaml.replace(at, digits + 1, '"' + FormatTime(kCreated + seconds) + '"');
  }
  return files::ReadBytes(yaml).snapshot;
}

// A Pod of Deployment `app` that is Ready, or else held by a scheduling gate.
std::string Replica(std::string_view app, int number, bool ready, std::string_view ns = "shop") {
  return fmt::format(R"(---
kind: Pod
metadata:
  {{name: {0}-abc-{1}, namespace: {2}, uid: {2}-{0}-{1}, creationTimestamp: @0, labels: {{app: {0}, pod-template-hash: abc}},
   ownerReferences: [{{kind: ReplicaSet, name: {0}-abc, uid: {0}, controller: true}}]}}
)",
                     app, number, ns) +
         (ready ? R"(spec: {nodeName: n1, containers: [{name: app}]}
status:
  phase: Running
  conditions: [{type: Ready, status: "True", lastTransitionTime: @2}]
  containerStatuses: [{name: app, ready: true, started: true, state: {running: {startedAt: @2}}}]
)"
                : "spec: {schedulingGates: [{name: queue}], containers: [{name: app}]}\nstatus: {phase: "
                  "Pending}\n");
}

Explanation Explain(const model::Snapshot& snapshot, const Scope& scope, const engine::Policy& policy,
                    WallTime now) {
  return inspector::Inspector(std::make_shared<inspector::Feed>(snapshot), scope, policy, now).Explain(scope);
}

Lines NamesOf(const Explanation& explanation) {
  Lines names;
  for (const auto& item : explanation.items) names.push_back(item.report.name);
  return names;
}

Lines Steps(const model::Snapshot& snapshot, Duration age) {
  Lines lines;
  for (const auto& step : TimelineSteps(snapshot.pods.at(0), snapshot.events, kCreated + age)) {
    const auto* state = step.state == Step::State::kDone      ? "done"
                        : step.state == Step::State::kCurrent ? "waiting"
                                                              : "-";
    lines.push_back(fmt::format("{} {}{}", step.name.substr(step.name.find_first_not_of(' ')), state,
                                step.took ? " " + FormatDuration(*step.took) : ""));
  }
  return lines;
}

TEST_CASE("an app container that has completed for good is not waiting") {
  const auto [policy, line] =
      GENERATE(table<std::string, std::string>({{"Never", "container app done"},
                                                {"OnFailure", "container app done"},
                                                {"Always", "container app waiting"}}));
  model::Pod pod{
      .spec = {.containers = {{.name = "app"}, {.name = "proxy"}}, .node = "n", .restart_policy = policy}};
  pod.status.conditions = {{.type = std::string(model::kInitialized), .status = "True"}};
  pod.status.containers = {{.name = "app", .terminated = model::Terminated{}},
                           {.name = "proxy", .running = model::Running{}}};
  CHECK_THAT(Steps({.pods = {pod}}, 1min), Catch::VectorContains(line));
}

TEST_CASE("the overhead of Pods without a node is told apart") {
  const sizing::Group group{
      .pods = 3, .unscheduled = GENERATE(0, 2), .overhead_per_pod = {.cpu_millis = 250}};
  const auto text = OverheadTable({&group, 1}, {}, /*wide=*/false);
  CHECK(podstall::Contains(text, "Of the total, 500m CPU") == (group.unscheduled == 2));
}

TEST_CASE("a table aligns by characters, and keeps escapes out") {
  Table table({"NAME", "NOTE"});
  table.Add({"größer", "a\x1B[2Jb\nc"});
  table.AddRemark({"a remark that is longer than any cell"});
  table.AddStyled({{"x", Style::kRed}, {""}});
  CHECK(table.Render() == "NAME     NOTE\ngrößer   ab c\n  a remark that is longer than any cell\nx\n");
  CHECK_THAT(table.Render({.colour = true}), Catch::EndsWith("\x1B[1;31mx\x1B[0m\n"));
}

TEST_CASE("a paragraph is folded on a terminal only, and never inside a word") {
  const auto text = "one two three four five six seven eight " + std::string(40, 'x') + " end";
  CHECK(Paragraph(text, {}) == text + "\n");
  CHECK(Paragraph(text, {.columns = 32}, 2) ==
        "  one two three four five six\n  seven eight\n  " + std::string(40, 'x') + "\n  end\n");
}

TEST_CASE("the workload that has lost most comes first, and like Pods share a row") {
  const auto snapshot = Read(Replica("api", 1, false) + Replica("api", 2, true) + Replica("web", 1, false) +
                             Replica("web", 2, false) + Replica("fine", 1, true));
  const Scope scope{.ns = "shop"};
  const auto explanation = Explain(snapshot, scope, {}, kCreated + 2h);
  CHECK(NamesOf(explanation) == Lines{"web-abc-1", "web-abc-2", "api-abc-1"});
  const auto text = Overview(explanation, scope, {});
  CHECK_THAT(
      text,
      Catch::Matches(
          R"(WORKLOAD .*\ndeployment/web +2/2 .* 2h +yes +gate +SchedulingGated\n  web-abc-1: .*queue.*\n)"
          R"(deployment/api +1/2 .*\n.*\n\nStalled: 3 of 5 Pods.*\n)"));

  const auto early = Explain(snapshot, scope, {}, kCreated + 10min);
  CHECK_FALSE(early.AnyStalled());
  CHECK_THAT(Overview(early, scope, {}), Catch::Contains("in 50m"));
}

TEST_CASE("a note tells of stalls that the controller reports under shorter limits") {
  auto snapshot = Read(Replica("web", 1, false) + Replica("web", 2, false));
  CHECK(Explain(snapshot, {}, {}, kCreated + 10min).notes.empty());
  snapshot.pods[0].meta.annotations = {{"podstall.io/stage", "Pending"},
                                       {"podstall.io/cause", "SchedulingGated"},
                                       {"podstall.io/since", FormatTime(kCreated)}};
  const auto early = Explain(snapshot, {}, {}, kCreated + 10min);
  REQUIRE(early.notes.size() == 1);
  CHECK_THAT(early.notes[0], Catch::StartsWith("The controller already reports 1 Pod as stalled."));
  CHECK(Explain(snapshot, {}, {}, kCreated + 2h).notes.empty());
}

TEST_CASE("namespace, selector and target narrow what is explained") {
  const auto snapshot =
      Read(Replica("api", 1, false) + Replica("web", 1, false) + Replica("web", 2, false, "test"));
  const auto names = [&](const Scope& scope) { return NamesOf(Explain(snapshot, scope, {}, kCreated + 2h)); };
  CHECK(names({}).size() == 3);
  CHECK(names({.ns = "test"}) == Lines{"web-abc-2"});
  CHECK(names({.selector = "app notin (web)"}) == Lines{"api-abc-1"});
  CHECK(names({.ns = "shop", .target = Target{"Deployment", "web"}}) == Lines{"web-abc-1"});
  CHECK(names({.target = Target{"ReplicaSet", "api-abc"}}) == Lines{"api-abc-1"});
  CHECK_THROWS_WITH(names({.target = Target{"Pod", "api"}}),
                    "pod/api not found; did you mean deployment/api?");
  CHECK_THROWS_WITH(names({.ns = "test", .target = Target{"Deployment", "api"}}),
                    Catch::EndsWith("deployment/api -n shop?"));
}

TEST_CASE("a Pod that is named gets an item even when healthy or ignored") {
  auto snapshot = Read(Replica("web", 1, true) + Replica("web", 2, false));
  snapshot.pods[1].meta.annotations = {{"podstall.io/ignore", "true"}};
  const auto json = [&](std::string name) {
    return ToJson(Explain(snapshot, {.target = Target{"Pod", std::move(name)}}, {}, kCreated + 2h));
  };
  for (const auto* field :
       {R"("stalled": false)", R"("stage": "")", R"("cause": "")", R"("holder": "")", R"("since": "")",
        R"("workload": "web")", R"("status": "Running")", R"("next": [])"}) {
    CHECK_THAT(json("web-abc-1"), Catch::Contains(field));
  }
  CHECK_THAT(json("web-abc-2"), Catch::Contains(R"("stalled": false)") &&
                                    Catch::Contains("SchedulingGated") &&
                                    Catch::Contains("never counts as stalled"));
}

TEST_CASE("a timeline gives each step the time since the one before") {
  auto snapshot = Read(R"(
kind: Pod
metadata: {name: a, uid: a, creationTimestamp: @0}
spec:
  nodeName: n1
  initContainers: [{name: proxy, restartPolicy: Always}, {name: migrate}]
  containers: [{name: app}]
status:
  phase: Running
  conditions:
  - {type: PodScheduled, status: "True", lastTransitionTime: @1}
  - {type: PodReadyToStartContainers, status: "True", lastTransitionTime: @24}
  - {type: Initialized, status: "True", lastTransitionTime: @64}
  - {type: ContainersReady, status: "True", lastTransitionTime: @70}
  - {type: Ready, status: "True", lastTransitionTime: @70}
  initContainerStatuses:
  - {name: proxy, started: true, ready: true, state: {running: {startedAt: @23}}}
  - {name: migrate, state: {terminated: {exitCode: 0, startedAt: @24, finishedAt: @63}}}
  containerStatuses: [{name: app, ready: true, started: true, state: {running: {startedAt: @65}}}]
---
kind: Event
involvedObject: {kind: Pod, name: a, uid: a, fieldPath: "spec.initContainers{proxy}"}
reason: Pulling
firstTimestamp: @3
---
kind: Event
involvedObject: {kind: Pod, name: a, uid: a, fieldPath: "spec.initContainers{proxy}"}
reason: Pulled
message: 'Successfully pulled image "p" in 2.1s (19.5s including waiting). Image size: 1 bytes.'
firstTimestamp: @22
)");
  CHECK(Steps(snapshot, 1h) == Lines{"PodScheduled done 1s", "PodReadyToStartContainers done 2s",
                                     "sidecar proxy done 20s", "init migrate done 40s", "Initialized done 1s",
                                     "container app done 1s", "ContainersReady done 5s", "Ready done 0s"});
  const auto detail = [&] {
    const inspector::Inspector inspector(std::make_shared<inspector::Feed>(snapshot), {}, {}, kCreated + 1h);
    auto item = inspector.Find({.target = Target{"Pod", "a"}}).items.at(0);
    inspector.AddDetails(item);
    return Detail(item, kCreated + 1h, {});
  };
  CHECK_THAT(detail(),
             Catch::Contains("Ready 1m10s after creation; the longest step was init migrate (40s).") &&
                 Catch::Contains("image pulled in 19s"));

  snapshot.pods[0].status.containers[0].restarts = 1;
  CHECK(Steps(snapshot, 1h).back() == "Ready done");
  CHECK_THAT(detail(), Catch::Contains("A restart has overwritten"));
}

TEST_CASE("a timeline does not blame an init container for a missing sandbox") {
  const auto snapshot = Read(R"(
kind: Pod
metadata: {name: a, creationTimestamp: @0}
spec: {nodeName: n1, initContainers: [{name: prepare}], containers: [{name: app}]}
status:
  phase: Pending
  conditions: [{type: PodScheduled, status: "True", lastTransitionTime: @10}]
  initContainerStatuses: [{name: prepare, state: {waiting: {reason: PodInitializing}}}]
)");
  CHECK(Steps(snapshot, 70s) == Lines{"PodScheduled done 10s", "PodReadyToStartContainers waiting 1m",
                                      "init prepare -", "Initialized -", "container app -",
                                      "ContainersReady -", "Ready -"});
}

}  // namespace
}  // namespace podstall::report
