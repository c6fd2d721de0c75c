#include "wait/release.h"

#include <absl/strings/str_split.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <thread>

#include "wait/invocation.h"
#include "wait/result.h"

namespace podstall::wait {
namespace {

model::Workload JobNamed(const std::string& name, const std::string& cron_job = "") {
  model::Workload job{.kind = model::Kind::kJob,
                      .meta = {.name = name, .ns = "shop", .uid = name},
                      .match_labels = {{"job", name}}};
  if (!cron_job.empty()) job.meta.owners = {{"batch/v1", "CronJob", cron_job, cron_job, true}};
  return job;
}

model::Pod PodOfJob(const std::string& name, const std::string& job) {
  return {.meta = {.name = name,
                   .ns = "shop",
                   .uid = name,
                   .labels = {{"job", job}},
                   .owners = {{"batch/v1", "Job", job, job, true}}}};
}

bool Deployed(const model::Object& object) { return IsDeployed(KindOf(object), MetaOf(object)); }

bool Matches(const model::Selector& selector, const model::Workload& workload) {
  return DeployablesIn({.workloads = {workload}}).at(0).Matches(selector);
}

TEST_CASE("what a schedule or an owner makes is not deployed") {
  CHECK(Deployed(JobNamed("migrate-20260101")));
  CHECK(Deployed(JobNamed("backup-manual", "backup")));
  CHECK(Deployed(JobNamed("backup-manual-20260101", "backup")));
  CHECK_FALSE(Deployed(JobNamed("backup-29000000", "backup")));
  CHECK(Deployed(model::Pod{}));
  CHECK_FALSE(Deployed(PodOfJob("migrate-x", "migrate")));
  CHECK_FALSE(Deployed(model::Workload{.kind = model::Kind::kReplicaSet}));
}

TEST_CASE("a selector reads a workload's own labels before those of its Pods") {
  auto job = JobNamed("migrate");
  job.meta.labels = {{"tier", "db"}};
  job.template_meta.labels = {{"tier", "batch"}, {"app", "shop"}};
  CHECK(Matches(model::Selector("tier=db,app=shop"), job));
  CHECK_FALSE(Matches(model::Selector("tier!=db"), job));
  CHECK_FALSE(Matches(model::Selector("!app"), job));
}

TEST_CASE("a test hook runs on no other occasion") {
  const auto is_test = [](const char* hook) { return IsTestHook({.annotations = {{"helm.sh/hook", hook}}}); };
  CHECK(is_test("test"));
  CHECK(is_test("test-success, test"));
  CHECK_FALSE(is_test("post-upgrade,test"));
  CHECK_FALSE(IsTestHook({}));
}

Invocation Call(const std::string& line) {
  const std::vector<std::string> argv = absl::StrSplit(line, ' ');
  return ReadInvocation(
      Unwrapped(argv), {.variable = [](std::string_view name) {
        return name == "HELM_NAMESPACE" ? "env" : name == "HELM_KUBEAPISERVER" ? "https://env" : "";
      }});
}

TEST_CASE("the destination is read from the flags of Helm and kubectl alone") {
  const auto of = [](const std::string& line) {
    const auto call = Call(line);
    return call.ns + "," + call.cluster.context + "," + call.cluster.kubeconfig + "," + call.cluster.server;
  };
  CHECK(of("helm upgrade --kube-context=prod --kubeconfig k") == "env,prod,k,https://env");
  CHECK(of("/bin/helm -n a --namespace b --no-hooks --kube-apiserver https://b") == "b,,,https://b");
  CHECK(of("helm-v3.19 upgrade -in a shop .") == "a,,,https://env");
  CHECK(of("kubectl -nshop --context prod --namespaced=true -s=https://b") == "shop,prod,,https://b");
  CHECK(of("kubectl run x -- head -n 1") == ",,,");
  CHECK(of("kubectl -n") == ",,,");
  CHECK(of("env A=/bin/helm nice -n 5 kubectl -n a") == "a,,,");
  CHECK(of("nice -n 5 make") == ",,,");
  CHECK(of("make -n deploy") == ",,,");
}

TEST_CASE("a release's name is found among Helm's flags") {
  CHECK(Call(GENERATE("helm upgrade shop .", "helm -n a upgrade --install --set a=b -f v.yaml shop .",
                      "helm upgrade -if v.yaml --wait --timeout 5m --server-side false shop .",
                      "helm install --server-side shop .", "helm rollback shop 3"))
            .release == "shop");
  CHECK(Call("helm install -g ./chart").release.empty());
}

TEST_CASE("a Helm that rolls back, or may, is never interrupted") {
  for (const auto* line :
       {"helm rollback shop", "helm3 -n a rollback shop 1", "helm upgrade shop . --atomic", "helm del shop",
        "helm upgrade --atomic=True shop .", "helm install shop . --rollback-on-failure=1",
        "helm upgrade shop . --atomic=false --rollback-on-failure",
        "helm upgrade shop . --atomic --dry-run=none"}) {
    CAPTURE(line);
    CHECK(Call(line).MustEndByItself());
  }
  for (const auto* line : {"helm upgrade rollback .", "helm upgrade shop . --atomic --atomic=false",
                           "helm template . --atomic", "helm upgrade shop . --description --atomic",
                           "helm upgrade shop . --atomic --dry-run", "helmet rollback"}) {
    CAPTURE(line);
    CHECK_FALSE(Call(line).MustEndByItself());
  }
}

TEST_CASE("not even the last signal reaches a command while its Helm rolls back") {
  const auto ready = std::filesystem::temp_directory_path() / ("podstall-helm-" + std::to_string(getpid()));
  // A shell under Helm's name and words stands in for it, and writes the file again as it ends.
  const auto* script =
      R"(trap '' INT TERM; (trap - INT TERM; exec -a helm sh -us - rollback "$0" <<<': >"$2"; sleep 1; : >"$2"'); sleep 100)";
  Command command({"bash", "-c", script, ready}, false);
  while (!std::filesystem::remove(ready) && !command.Poll()) std::this_thread::sleep_for(5ms);
  CHECK(command.Interrupt({.after_interrupt = 50ms, .after_terminate = 50ms}).signal == SIGKILL);
  CHECK(std::filesystem::remove(ready));
}

TEST_CASE("a command that ignores the interrupt is terminated, and then killed") {
  const auto [ignored, signal] =
      GENERATE(std::pair{"HUP", SIGINT}, std::pair{"INT", SIGTERM}, std::pair{"INT TERM", SIGKILL});
  const auto ready =
      std::filesystem::temp_directory_path() / ("podstall-command-" + std::to_string(getpid()));
  Command command({"sh", "-c", "trap '' $1; : >\"$0\"; exec sleep 100", ready, ignored}, false);
  while (!std::filesystem::remove(ready) && !command.Poll()) std::this_thread::sleep_for(5ms);
  const auto end = command.Interrupt({.after_interrupt = signal == SIGINT ? 1min : 50ms,
                                      .after_terminate = signal == SIGKILL ? 50ms : 1min});
  CHECK(end.signal == signal);
  CHECK(end.interrupted);
}

TEST_CASE("text from the cluster stays text in a report") {
  const Result result{.outcome = WaitOutcome::kStalled,
                      .message = "# <b>@all</b>",
                      .workloads = {{.object = {model::Kind::kJob, "shop", "migrate"},
                                     .name = "job/migrate",
                                     .state = RolloutState::kFailed,
                                     .message = "a|b \\| `c`\n\x1b[31m[d](e) \xff"}},
                      .warnings = {"see https://example.com", "Plain, as in: this."}};
  const auto markdown = ToMarkdown(result);
  CHECK_THAT(markdown, Catch::Contains("\n` # <b>@all</b> `\n"));
  CHECK_THAT(markdown, Catch::Contains("| job/migrate | **failed** | `` a\\|b \\| `c` [d](e) \uFFFD `` |\n"));
  CHECK_THAT(markdown, Catch::Contains("**Warning:** ` see https://example.com `\n"));
  CHECK_THAT(markdown, Catch::Contains("**Warning:** Plain, as in: this.\n"));
  CHECK(nlohmann::json::parse(ToJson(result))["workloads"][0]["message"] == "a|b \\| `c` [d](e) \uFFFD");
}

}  // namespace
}  // namespace podstall::wait
