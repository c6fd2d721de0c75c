#include <catch2/catch.hpp>

#include "builders.h"

namespace podstall::test::jobs {
namespace {

using Story = std::vector<std::string>;
using model::Kind;

// Its container "work" completes a minute after the start.
PodBuilder WorkDoneBeside(const std::string& other) {
  PodBuilder pod("report-x7k2p", {}, {"work", other});
  pod.OwnedBy("Job", "report").pod.spec.restart_policy = "Never";
  return pod.Start("work", kStart).Start(other, kStart).Exit("work", kStart + 1min, 0);
}

model::Workload JobWith(const std::vector<std::string>& containers) {
  auto job = OwnerOf(Kind::kJob, "report", 1, 1);
  for (const auto& name : containers) job.template_spec.containers.push_back({name});
  return job;
}

model::Event JobRefusal(const model::Workload& cron_job, WallTime due, WallTime at) {
  auto event = Refusal(cron_job, "", at);
  event.first_timestamp = due;
  event.message = "Error creating job: jobs.batch \"nightly-" +
                  std::to_string(due.time_since_epoch() / 1min) +
                  "\" is forbidden: exceeded quota: team, requested: count/jobs.batch=1";
  return event;
}

model::Workload JobOfCronJob(WallTime created) {
  auto job = OwnerOf(Kind::kJob, "nightly-1", 1, 1);
  job.meta.created = created;
  job.meta.owners = {{"batch/v1", "CronJob", "nightly", "uid-nightly", true}};
  return job;
}

TEST_CASE("a helper is known by its name or its image") {
  const auto [name, image, helper] = GENERATE(table<std::string, std::string, bool>({
      {"linkerd-proxy", "x", true},
      {"vault-agent", "hashicorp/vault:1.17", true},
      {"db", "gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.11", true},
      {"logs", "registry.example:5000/fluent/fluent-bit@sha256:0a", true},
      {"metrics-sidecar", "x", true},
      {"backup", "hashicorp/vault:1.17", false},
      {"proxy-test", "x", false},
      {"data-exporter", "registry.example/envoy/loader:1", false},
  }));
  auto pod = WorkDoneBeside(name);
  pod.Spec(name).image = image;
  CHECK(StallIn({.pods = {pod}}, kStart + 1h) ==
        (helper ? "Finishing app-container SidecarNotExiting " + name : "well"));
}

TEST_CASE("a Pod is not finishing while any work runs") {
  PodBuilder pod("report", {}, {"first", "second", "istio-proxy"});
  pod.pod.spec.restart_policy = "OnFailure";
  pod.Start("first", kStart)
      .Start("second", kStart)
      .Start("istio-proxy", kStart)
      .Exit("first", kStart + 1s, 0);
  CHECK(Judge({.pods = {pod}}, {}, kStart + 1h).empty());
  pod.Exit("second", kStart + 1h, 0);
  CHECK(StallIn({.pods = {pod}}, kStart + 1h + 4min) == "well");
  CHECK(StallIn({.pods = {pod}}, kStart + 1h + 5min) ==
        "Finishing app-container SidecarNotExiting istio-proxy");
}

TEST_CASE("a container that is not in its Job's template is a helper, whenever the Job is seen") {
  Cluster world;
  world.Run(1min);
  auto pod = WorkDoneBeside("acme");
  world.Put(pod);
  world.Run(1min);
  SECTION("a second worker") {
    world.Put(JobWith({"work", "acme"}));
    world.Run(1h);
    CHECK(world.Story().empty());
  }
  SECTION("injected") {
    world.Put(JobWith({"work"}));
    world.Run(4min);
    const auto annotations = world.AnnotationsOf("report-x7k2p");
    CHECK(annotations == engine::StallAnnotations{
                             "Finishing", "app-container", "SidecarNotExiting", "acme",
                             FormatTime(kStart + 1min),
                             "Container work has completed, but acme runs on, so the Pod cannot finish."});
    world.Restart();
    CHECK(world.AnnotationsOf("report-x7k2p") == annotations);
    pod.Exit("acme", world.now, 0).pod.status.phase = "Succeeded";
    world.Put(pod);
    CHECK(world.Story() == Story{"Finishing app-container SidecarNotExiting acme", "Recovered"});
    CHECK(world.AnnotationsOf("report-x7k2p").empty());
  }
}

TEST_CASE("a CronJob's refusal is known from its Events, and lasts until a Job appears") {
  const auto nightly = OwnerOf(Kind::kCronJob, "nightly", 1, 0);
  Story story{"NotCreated admission QuotaExceeded"};
  Cluster world;
  world.Put(JobOfCronJob(kStart - 24h));
  world.Put(JobRefusal(nightly, kStart, kStart));
  SECTION("a retry gets through") {
    world.Put(JobOfCronJob(kStart));
    story.clear();
  }
  SECTION("mended later") {
    world.Run(1min);
    world.Restart();
    CHECK(world.engine().Metrics().stalls.size() == 1);
    world.Put(JobOfCronJob(world.now));
    story.emplace_back("Recovered");
  }
  SECTION("the retries stop") { world.Run(20min); }
  world.Run(2min);
  world.Restart();
  CHECK(world.Story() == story);
  CHECK(world.engine().Metrics().stalls.empty());
}

TEST_CASE("a CronJob's own status shows whether its refusal stands") {
  auto nightly = OwnerOf(Kind::kCronJob, "nightly", 1, 0);
  nightly.last_scheduled = kStart - 24h;
  const auto look = [&] {
    return StallIn({.events = {JobRefusal(nightly, kStart, kStart + 10min)}, .workloads = {nightly}},
                   kStart + 45min);
  };
  CHECK(look() == "NotCreated admission QuotaExceeded");
  SECTION("suspended") { nightly.paused = true; }
  SECTION("its Job has come and gone") { nightly.last_scheduled = kStart; }
  CHECK(look() == "well");
}

}  // namespace
}  // namespace podstall::test::jobs
