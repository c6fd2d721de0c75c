#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "inspector/inspector.h"
#include "report/formats.h"

namespace podstall::report {
namespace {

using Catch::Contains;

WallTime Minute(int minute) { return ParseTime("2026-01-01T00:00:00Z").value() + 1min * minute; }

std::string OwnedBy(std::string_view kind, std::string_view name) {
  return kind.empty()
             ? ""
             : fmt::format(", ownerReferences: [{{kind: {0}, name: {1}, uid: {1}, controller: true}}]", kind,
                           name);
}

std::string Object(std::string_view kind, std::string_view name, int created, std::string_view owner,
                   std::string_view rest = "") {
  return fmt::format(
      "---\nkind: {0}\nmetadata: {{name: {1}, namespace: shop, uid: {1}, creationTimestamp: "
      "'{2}'{3}}}\n{4}\n",
      kind, name, FormatTime(Minute(created)), owner, rest);
}

// It ended a minute after its creation. Without a `reason`, it completed.
std::string FinishedJob(std::string_view name, int created, std::string_view reason,
                        std::string_view owner = "") {
  return Object(
      "Job", name, created, owner,
      fmt::format(
          "spec: {{template: {{spec: {{containers: [{{name: app}}]}}}}}}\n"
          "status: {{conditions: [{{type: {}, status: 'True', reason: '{}', lastTransitionTime: '{}'}}]}}",
          reason.empty() ? "Complete" : "Failed", reason, FormatTime(Minute(created + 1))));
}

std::string FailedPod(std::string_view job, std::string_view suffix, int created, int code,
                      bool init = false) {
  const auto exit = fmt::format(
      "[{{name: {}, state: {{terminated: {{exitCode: {}, startedAt: '{}', finishedAt: '{}'}}}}}}]",
      init ? "check" : "app", code, FormatTime(Minute(created)), FormatTime(Minute(created) + 2s));
  return Object("Pod", fmt::format("{}-{}", job, suffix), created, OwnedBy("Job", job),
                fmt::format("spec: {{nodeName: n1, restartPolicy: Never, containers: [{{name: app}}]{}}}\n"
                            "status: {{phase: Failed, {}: {}}}",
                            init ? ", initContainers: [{name: check}]" : "",
                            init ? "initContainerStatuses" : "containerStatuses", exit));
}

std::string RunningPod(std::string_view name, std::string_view owner, bool ready) {
  return Object("Pod", name, 0, owner,
                fmt::format("spec: {{nodeName: n1, containers: [{{name: app}}]}}\n"
                            "status: {{phase: Running, conditions: [{{type: Ready, status: '{}'}}]}}",
                            ready ? "True" : "False"));
}

// What `explain` makes of saved objects.
struct Look {
  Look(const std::string& yaml, const std::string& target, int minute) {
    if (!target.empty()) scope.target = inspector::ParseTarget(std::vector{target});
    const auto feed = std::make_shared<inspector::Feed>(files::ReadBytes(yaml).snapshot);
    explanation = inspector::Inspector(feed, scope, {}, Minute(minute)).Explain(scope);
  }

  [[nodiscard]] bool failed() const { return explanation.AnyStalled(); }
  [[nodiscard]] const Item& first() const { return explanation.items.at(0); }
  [[nodiscard]] std::string table() const { return Overview(explanation, scope, {}); }

  inspector::Scope scope;
  Explanation explanation;
};

TEST_CASE("a failed Job is explained by its last Pod, however old") {
  const bool init = GENERATE(false, true);
  const Look look(FinishedJob("load", 2, "BackoffLimitExceeded") + FailedPod("load", "first", 1, 1, init) +
                      FailedPod("load", "final", 2, 7, init),
                  "job/load", GENERATE(5, 5000));
  CHECK(look.failed());
  const auto& report = look.first().report;
  CHECK(report.name == "load-final");
  CHECK(report.finding.cause == diagnosis::Cause::kContainerFailed);
  CHECK(report.finding.has_log);
  CHECK_THAT(report.finding.message,
             Contains("Job load has failed (BackoffLimitExceeded)") && Contains("code 7"));
  CHECK_THAT(look.first().Advise().fix, Contains("A failed Job never runs again"));
  CHECK_THAT(look.table(), Contains("Failed: 1 Job.") && !Contains("Nothing"));
}

TEST_CASE("a failed Job whose Pods are gone is explained without them") {
  const auto event = [](std::string_view reason, std::string_view message) {
    return Object(
        "Event", reason, 0, "",
        fmt::format(
            "involvedObject: {{kind: Pod, name: load-x2kzq, uid: x, fieldPath: 'spec.containers{{app}}'}}\n"
            "reason: {}\nmessage: '{}'\nlastTimestamp: '{}'",
            reason, message, FormatTime(Minute(0) + 30s)));
  };
  const auto finding = [](const std::string& yaml) {
    const Look look(yaml, "job/load", 30);
    CHECK(look.failed());
    return fmt::format("{}: {}", Name(look.first().report.finding.cause),
                       look.first().report.finding.message);
  };
  CHECK_THAT(finding(FinishedJob("load", 0, "DeadlineExceeded")),
             Contains("JobFailed: ") && Contains("activeDeadlineSeconds") &&
                 Contains("The input has none of its Pods"));
  CHECK_THAT(finding(FinishedJob("load", 0, "DeadlineExceeded") + RunningPod("other", "", true)),
             Contains("None of its Pods is left"));
  CHECK_THAT(
      finding(FinishedJob("load", 0, "BackoffLimitExceeded") + event("Started", "Started container app") +
              event("BackOff", "Back-off restarting failed container app")),
      Contains("Container app kept failing"));
  CHECK_THAT(finding(FinishedJob("load", 0, "DeadlineExceeded") +
                     event("Failed", "Failed to pull image \"r.io/app:9\": r.io/app:9: not found")),
             Contains("ImageNotFound: "));
}

TEST_CASE("the table lists a Job for an hour after it failed") {
  const auto yaml = FinishedJob("load", 0, "BackoffLimitExceeded") + FailedPod("load", "x2kzq", 0, 7);
  CHECK_THAT(Look(yaml, "", 60).table(), Contains("job/load") && Contains("failed"));
  CHECK(Look(yaml, "", 60).failed());
  CHECK_FALSE(Look(yaml, "", 60).first().report.stalled);
  CHECK(Look(yaml, "job/load", 60).first().report.stalled);
  CHECK_FALSE(Look(yaml, "", 62).failed());
}

TEST_CASE("of a CronJob's runs, the last that finished counts") {
  const std::string target = GENERATE(as<std::string>{}, "", "cronjob/sync");
  const auto cron = OwnedBy("CronJob", "sync");
  auto yaml = FinishedJob("sync-1", 0, "DeadlineExceeded", cron) +
              FinishedJob("sync-2", 10, "DeadlineExceeded", cron);
  bool failed = false;
  int scheduled = 20;
  SECTION("while the next runs") {
    yaml += Object("Job", "sync-3", 20, cron, "spec: {parallelism: 0}");
    failed = true;
  }
  SECTION("not after a success") { yaml += FinishedJob("sync-3", 20, "", cron); }
  SECTION("nor after one that was deleted") { yaml += RunningPod("other", "", true); }
  SECTION("if it is the last") {
    scheduled = 10;
    failed = true;
  }
  yaml += Object("CronJob", "sync", 0, "",
                 fmt::format("status: {{lastScheduleTime: '{}'}}", FormatTime(Minute(scheduled))));
  const Look look(yaml, target, 25);
  CHECK(look.failed() == failed);
  REQUIRE(look.explanation.items.size() == (failed ? 1 : 0));
  if (failed) CHECK(look.first().report.name == "sync-2");
  CHECK(Look(yaml, "job/sync-1", 25).failed());
}

TEST_CASE("a failed Pod is no all-clear, whatever its Job does") {
  const auto pod = FailedPod("load", "x2kzq", 0, 7);
  CHECK(Look(pod + FinishedJob("load", 0, ""), "load-x2kzq", 5).failed());
  CHECK(Look(pod, "job/load", 5).failed());
  CHECK_FALSE(Look(pod + FinishedJob("load", 0, ""), "job/load", 5).failed());
  const Look retrying(pod + Object("Job", "load", 0, "", "status: {failed: 1}"), "job/load", 1);
  CHECK_FALSE(retrying.failed());
  CHECK_THAT(retrying.table(), Contains("code 7"));
}

TEST_CASE("the table lists a failed Job of which only the Pods can be seen") {
  const auto pods = FailedPod("load", "first", 0, 1) + FailedPod("load", "final", 1, 7);
  CHECK(Look(pods, "", 5).failed());
  CHECK_THAT(Look(pods, "", 5).table(), Contains("load-final") && Contains("Failed: 1 Job."));
  CHECK_FALSE(Look(pods, "", 62).failed());
  CHECK_FALSE(Look(pods + Object("Job", "other", 0, "", "spec: {parallelism: 0}"), "", 5).failed());
}

TEST_CASE("an owner of any kind whose Pods have all failed is explained by the newest") {
  auto pods = FailedPod("load", "first", 0, 1) + FailedPod("load", "final", 1, 7);
  for (auto at = pods.find("kind: Job"); at != std::string::npos; at = pods.find("kind: Job"))
    pods.replace(at, 9, "kind: TaskRun");
  const Look look(pods, "taskrun/load", 500);
  CHECK(look.failed());
  CHECK_THAT(look.table(), Contains("load-final") && Contains("code 7") && Contains("Failed: 1 Pod."));
  CHECK_FALSE(
      Look(pods + RunningPod("again", OwnedBy("TaskRun", "load"), true), "taskrun/load", 500).failed());
}

TEST_CASE("an owner whose Pods cannot all be traced is never said to be well") {
  const auto run = OwnedBy("PipelineRun", "build");
  const auto helper = Object("StatefulSet", "helper", 0, run) +
                      RunningPod("helper-0", OwnedBy("StatefulSet", "helper"), true);
  const auto task = [](bool ready) {
    return RunningPod("compile-pod", OwnedBy("TaskRun", "compile"), ready);
  };
  CHECK_THAT(Look(helper + task(false), "pipelinerun/build", 1).table(),
             Contains("compile-pod") && Contains("taskrun/compile") && !Contains("Nothing"));
  CHECK_THROWS_WITH(Look(task(false), "pipelinerun/build", 1), Contains("taskrun/compile"));
  CHECK(Look(helper + task(true), "pipelinerun/build", 1).explanation.untraced.empty());
  CHECK(Look(helper + task(false), "statefulset/helper", 1).explanation.untraced.empty());
  CHECK(Look(helper + RunningPod("other", OwnedBy("PipelineRun", "other"), false), "pipelinerun/build", 1)
            .explanation.untraced.empty());

  const auto untraced = [](const std::string& yaml, const std::string& target) {
    return Look(yaml, target, 1).explanation.untraced;
  };
  CHECK_THAT(untraced(Object("StatefulSet", "helper", 0, run), "pipelinerun/build"),
             Contains("no Pod leads"));
  CHECK_THAT(untraced(Object("CronJob", "sync", 0, "") + FailedPod("sync-1", "x2kzq", 0, 1), "cronjob/sync"),
             Contains("job/sync-1"));
  CHECK_THAT(untraced(Object("DaemonSet", "agent", 0, "", "status: {currentNumberScheduled: 2}"), "ds/agent"),
             Contains("its status counts Pods"));
}

TEST_CASE("Pods are traced to a custom owner through any number of workloads") {
  const Look look(Object("CronJob", "sync", 0, OwnedBy("Backup", "nightly")) +
                      FinishedJob("sync-1", 0, "BackoffLimitExceeded", OwnedBy("CronJob", "sync")) +
                      FailedPod("sync-1", "x2kzq", 0, 7),
                  "backup/nightly", 5);
  CHECK(look.failed());
  CHECK(look.first().report.name == "sync-1-x2kzq");
}

}  // namespace
}  // namespace podstall::report
