#include "sizing/survey.h"

#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "sizing/requests.h"
#include "specs.h"

using namespace podstall;
using namespace podstall::sizing;
using namespace podstall::test;
using model::Kind;

namespace {

model::PodSpec Migrating(const std::string& cpu) {
  return Spec({Init("migrate", {cpu, ""})}, {App({"250m", ""})});
}

model::Owner OwnedBy(const std::string& kind, const std::string& name) {
  return {.kind = kind, .name = name, .controller = true};
}

model::Pod Live(const model::Owner& owner, model::PodSpec spec, const std::string& phase = "Running") {
  return {
      {.name = "pod", .ns = "shop", .uid = "u", .labels = {{"pod-template-hash", "abc"}}, .owners = {owner}},
      std::move(spec),
      {.phase = phase}};
}

model::Workload Manifest(Kind kind, const std::string& name, model::PodSpec spec, int wanted = 1) {
  return {
      .kind = kind, .meta = {.name = name, .ns = "shop"}, .template_spec = std::move(spec), .wanted = wanted};
}

model::Workload Stored(model::Workload workload) {
  workload.meta.uid = "u";
  return workload;
}

using Lines = std::vector<std::string>;

Lines Rows(const model::Snapshot& snapshot, const SurveyFilter& scope = {}) {
  Lines rows;
  for (const auto& group : TakeSurvey(snapshot, scope).groups) {
    rows.push_back(fmt::format("{}/{} {}x{}", group.workload.kind, group.workload.name, group.pods,
                               FormatCpu(group.overhead_per_pod.cpu_millis)));
  }
  return rows;
}

}  // namespace

TEST_CASE("a workload that has opted out is counted, and gets no patch") {
  auto web = Manifest(Kind::kDeployment, "web", Migrating("2"));
  CHECK(TakeSurvey({.workloads = {web}}).edits.size() == 1);
  web.template_meta.annotations = {{"podstall.io/right-size", "false"}};
  CHECK(Rows({.workloads = {web}}) == Lines{"Deployment/web 1x1750m"});
  CHECK(TakeSurvey({.workloads = {web}}).edits.empty());
}

TEST_CASE("a workload whose Pods the webhook sizes gets no patch") {
  const auto web = Stored(Manifest(Kind::kStatefulSet, "db", Migrating("2")));
  auto pod = Live(OwnedBy("StatefulSet", "db"), Migrating("2"));
  CHECK(TakeSurvey({.pods = {pod}, .workloads = {web}}).edits.size() == 1);
  pod.meta.annotations = {{"podstall.io/declared-requests", "{}"}};
  CHECK(TakeSurvey({.pods = {pod}, .workloads = {web}}).edits.empty());
}

TEST_CASE("a manifest gets the API server's defaults") {
  auto spec = Spec({Init("limited", {}, {"2", ""}), Init("bare", {})}, {App({"100m", ""})});
  const std::vector<model::LimitRule> rules{
      {.type = "Pod", .max = Pair{"9", "9Gi"}.Map()},
      {.type = "Container", .max = Pair{"4", "1Gi"}.Map(), .default_requests = Pair{"500m", ""}.Map()}};
  ApplyDefaults(spec, rules);
  CHECK((spec.init_containers[0] == Init("limited", {"2", "1Gi"}, {"2", "1Gi"})));
  CHECK((spec.init_containers[1] == Init("bare", {"500m", "1Gi"}, {"4", "1Gi"})));
  CHECK((spec.containers[0] == App({"100m", "1Gi"}, {"4", "1Gi"})));
}

TEST_CASE("a Pod-level limit becomes the request only where no container has one") {
  auto spec = Migrating("2");
  spec.resources.limits = Pair{"4", "1Gi"}.Map();
  ApplyDefaults(spec, {});
  CHECK(EffectiveRequest(spec, Resource::kCpu).Millis() == 2000);
  CHECK(EffectiveRequest(spec, Resource::kMemory).Units() == 1 << 30);
}

TEST_CASE("a bad quantity in a manifest is named") {
  const model::Snapshot snapshot{
      .workloads = {Manifest(Kind::kJob, "etl", Spec({Init("fetch", {}, {"", "512MB"})}, {App({})}))}};
  CHECK_THROWS_WITH(
      TakeSurvey(snapshot),
      "Job shop/etl: the memory limit of container fetch is \"512MB\"; write a quantity such as 512Mi or 1G");
  auto spec = Migrating("2");
  const std::vector<model::LimitRule> rules{{.type = "Container", .min = Pair{"1 core", ""}.Map()}};
  CHECK_THROWS_WITH(ApplyDefaults(spec, rules), Catch::StartsWith("the cpu in a LimitRange"));
}

TEST_CASE("Pods are grouped by workload and revision, and ranked by waste") {
  const auto web = OwnedBy("ReplicaSet", "web-abc");
  auto run = Stored(Manifest(Kind::kJob, "nightly-1", Migrating("4")));
  run.meta.owners = {OwnedBy("CronJob", "nightly")};
  const model::Snapshot snapshot{
      .pods = {Live(web, Migrating("1")), Live(web, Migrating("2")), Live(web, Migrating("2000m"), "Pending"),
               Live(web, Migrating("2"), "Failed"), Live(OwnedBy("Job", "done"), Migrating("9"), "Succeeded"),
               Live(OwnedBy("Job", "nightly-1"), Migrating("4")),
               Live(OwnedBy("StatefulSet", "db"), Spec({Init("load", {"", "8Gi"})}, {App({})})),
               Live(OwnedBy("DaemonSet", "mesh"), Spec({Sidecar("proxy", {"1", ""})}, {App({})}))},
      .workloads = {run, Stored(Manifest(Kind::kDeployment, "idle", Migrating("8"), 0))}};
  CHECK(Rows(snapshot) == Lines{"CronJob/nightly 1x3750m", "Deployment/web 2x1750m", "StatefulSet/db 1x0",
                                "Deployment/web 1x750m"});
  CHECK(Rows(snapshot, {.ns = "other"}).empty());
  CHECK(Rows(snapshot, {.selector = model::Selector("app=x")}).empty());
}

TEST_CASE("without Pods, templates count by their replicas") {
  auto job = Manifest(Kind::kJob, "etl", Migrating("2"), 5);
  job.completions = 2;
  auto ended = Stored(Manifest(Kind::kJob, "ended", Migrating("2")));
  ended.conditions = {{.type = "Complete", .status = "True"}};
  auto replicas = Stored(Manifest(Kind::kReplicaSet, "web-abc", Migrating("2"), 3));
  replicas.meta.owners = {OwnedBy("Deployment", "web")};
  const model::Snapshot snapshot{.workloads = {job, ended, replicas,
                                               Stored(Manifest(Kind::kDeployment, "web", Migrating("2"), 3)),
                                               Manifest(Kind::kDaemonSet, "agent", Migrating("2"), 0)}};
  CHECK(Rows(snapshot) == Lines{"Deployment/web 3x1750m", "Job/etl 2x1750m", "DaemonSet/agent 1x1750m"});
}

TEST_CASE("an edit is for the current template, in the light of injected containers") {
  const auto web = OwnedBy("ReplicaSet", "web-abc");
  auto injected = Migrating("2");
  injected.init_containers.push_back(Init("mesh-init", {"1", ""}));
  injected.containers.push_back(Init("mesh", {"100m", ""}));
  const auto old = Live(web, Spec({Init("retired", {"9", ""})}, {App({"1", ""})}));
  model::Snapshot snapshot{.pods = {old, Live(web, injected)},
                           .workloads = {Stored(Manifest(Kind::kDeployment, "web", Migrating("2")))}};

  const auto edits = TakeSurvey(snapshot).edits;
  REQUIRE(edits.size() == 1);
  CHECK(edits[0].init_containers == Lines{"migrate"});
  REQUIRE(edits[0].recommendations.size() == 1);
  CHECK(edits[0].recommendations[0].cpu.recommended.Millis() == 350);

  snapshot.pods.Erase(1);
  CHECK(TakeSurvey(snapshot).edits.at(0).recommendations.at(0).cpu.recommended.Millis() == 250);
  snapshot.workloads.clear();
  CHECK(TakeSurvey(snapshot).edits.at(0).api_version.empty());
}
