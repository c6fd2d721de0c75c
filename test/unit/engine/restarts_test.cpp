#include <catch2/catch.hpp>

#include "builders.h"

namespace podstall::test::restarts {
namespace {

using Story = std::vector<std::string>;

const std::string kAppLoop = "Crashing app-container ContainerCrashing app";
const std::string kInitLoop = "InitError init-container ContainerCrashing setup";
const std::string kInitOom = "InitError init-container OOMKilled setup";

PodBuilder WithRule(const std::string& container, model::RestartRule rule,
                    const std::vector<std::string>& inits = {}) {
  PodBuilder pod("train", inits, {"app", "logs"});
  pod.pod.spec.restart_policy = "Never";
  pod.Spec(container).restart_rules = {std::move(rule)};
  return pod;
}

// The kubelet's answer to an exit that restarts all containers. It takes 4 s.
void RestartAll(World& world, PodBuilder& pod, const std::string& trigger) {
  world.Put(pod.Exit(trigger, world.now, 88));
  world.Run(1s);
  pod.Condition(model::kRestartingAll, true, world.now);
  for (const auto& container : diagnosis::ContainerViews(pod.pod)) {
    if (container.status->running) pod.Exit(container.name(), world.now, 137);
  }
  world.Put(pod);
  world.Run(2s);
  for (const auto& container : diagnosis::ContainerViews(pod.pod)) {
    auto& status = pod.Status(container.name());
    if (!status.terminated) continue;
    pod.Wait(status.name, "RestartingAllContainers");
    status.last = {.exit_code = 137, .reason = "RestartingAllContainers"};
    ++status.restarts;
  }
  world.Put(pod);
  world.Run(1s);
  world.Put(pod.Condition(model::kRestartingAll, false, world.now));
}

// After a restart of all containers the count has already grown.
void StartAgain(World& world, PodBuilder& pod, const std::string& container) {
  const int restarts = pod.Status(container).restarts;
  pod.Start(container, world.now, !pod.pod.IsInitContainer(container)).Status(container).restarts = restarts;
  world.Put(pod);
}

void RunUpToApp(World& world, PodBuilder& pod) {
  StartAgain(world, pod, "setup");
  world.Run(10s);
  world.Put(pod.Exit("setup", world.now, 0));
  StartAgain(world, pod, "app");
  StartAgain(world, pod, "logs");
}

TEST_CASE("the first restart rule that matches decides, and then the container's policy") {
  const auto [op, code, restarted] = GENERATE(table<std::string, int, bool>(
      {{"In", 42, true}, {"In", 1, false}, {"NotIn", 42, false}, {"NotIn", 1, true}, {"NotIn", 0, true}}));
  auto pod = WithRule("app", {"Restart", op, {42}});
  pod.Start("app", kStart).Start("logs", kStart).Exit("app", kStart + 1s, code);
  const auto* failed = "NotReady app-container ContainerFailed app";
  const auto again = code == 0 ? "Crashing app-container ExitsImmediately app" : kAppLoop;
  CHECK(StallIn({.pods = {pod}}, kStart + 6min) == (restarted ? again : failed));
}

TEST_CASE("a restart of all containers now and then is no stall, and starts the clocks again") {
  Cluster world;
  auto pod = WithRule("app", {"RestartAllContainers", "In", {88}}, {"setup"});
  for (int i = 0; i < 3; ++i) {
    RunUpToApp(world, pod);
    world.Run(30min);
    RestartAll(world, pod, "app");
    CHECK(StallIn(world.Snapshot(), world.now) == "well");
    if (i == 1) world.Restart();
  }
  StartAgain(world, pod, "setup");
  world.Run(4min - 5s);
  CHECK(world.Story().empty());
  world.Run(5s);
  CHECK(world.Story() == Story{"Init init-container InitNotFinishing setup"});
}

TEST_CASE("a container that keeps restarting them all is one stall, at any moment of its round") {
  Cluster world;
  auto pod = WithRule("app", {"RestartAllContainers", "In", {88}}, {"setup"});
  for (int i = 0; i < 10; ++i) {
    RunUpToApp(world, pod);
    world.Run(15s);
    if (i > 5) CHECK(StallIn(world.Snapshot(), world.now) == kAppLoop);
    RestartAll(world, pod, "app");
    if (i > 5) CHECK(StallIn(world.Snapshot(), world.now) == kAppLoop);
    if (i == 7) world.Restart();
  }
  CHECK(world.Story() == Story{kAppLoop});
  CHECK_THAT(world.AnnotationsOf("train").message, Catch::Contains("code 88") && !Catch::Contains("137"));
  RunUpToApp(world, pod);
  world.Run(2min);
  CHECK(world.Story() == Story{kAppLoop, "Recovered"});
}

TEST_CASE("in an old Pod, only an Event shows that restarts of all containers are a loop") {
  Cluster world;
  auto pod = WithRule("app", {"RestartAllContainers", "NotIn", {0, 1}}, {"setup"});
  RunUpToApp(world, pod);
  world.Run(240h);
  pod.Status("app").restarts = 19;
  RestartAll(world, pod, "app");
  RunUpToApp(world, pod);
  CHECK(StallIn(world.Snapshot(), world.now) == "well");
  auto starts = pod.Event("Started", "Container started", world.now, "app", 20);
  starts.first_timestamp = world.now - 10min;
  const auto reports = Judge({.pods = {pod}, .events = {starts}}, {}, world.now);
  REQUIRE(reports.size() == 1);
  CHECK(reports[0].stalled);
  CHECK_THAT(reports[0].finding.message, Catch::Contains("with a code other than 0 or 1"));
}

TEST_CASE("an init container that keeps restarting them all is at fault, not the one before it") {
  Cluster world;
  auto pod = WithRule("setup", {"RestartAllContainers", "In", {88}}, {"fetch", "setup"});
  for (int i = 0; i < 10; ++i) {
    StartAgain(world, pod, "fetch");
    if (i > 5) CHECK(StallIn(world.Snapshot(), world.now) == kInitLoop);
    world.Run(10s);
    world.Put(pod.Exit("fetch", world.now, 0));
    StartAgain(world, pod, "setup");
    world.Run(5s);
    RestartAll(world, pod, "setup");
  }
  CHECK(world.Story() == Story{kInitLoop});
}

TEST_CASE("a shortened back-off dates a loop by its own pace") {
  const auto [container, back_off, restarts, age, stalled] =
      GENERATE(table<std::string, std::string, int, Duration, bool>({
          {"setup", "1s", 8, 20min, false},
          {"setup", "1s", 200, 20min, true},
          {"setup", "16s", 5, 20min, false},
          {"setup", "1m20s", 4, 20min, true},
          {"app", "2s", 9, 20min, false},
          {"app", "10s", 60, 20min, true},
          {"app", "30s", 60, 240h, true},
          {"app", "10s", 60, 240h, false},  // The default's second exit, after a long life.
      }));
  CAPTURE(container, back_off, restarts);
  const WallTime now = kStart + age;
  PodBuilder pod("web", container == "app" ? Story{} : Story{"setup"}, {"app"});
  pod.Sandbox(kStart).Start(container, now - 1s, false).Exit(container, now, 1);
  pod.Wait(container, "CrashLoopBackOff", "back-off " + back_off + " restarting failed container");
  pod.Status(container).restarts = restarts;
  CHECK((StallIn({.pods = {pod}}, now) != "well") == stalled);
}

TEST_CASE("a loop is seen while its container happens to be running") {
  const Duration age = GENERATE(Duration{30min}, Duration{240h});
  const bool ready = GENERATE(true, false);
  const WallTime now = kStart + age;
  PodBuilder web("web", {}, {"app"});
  web.Spec("app").liveness = model::Probe{.tcp = true};
  web.Spec("app").readiness = model::Probe{.tcp = true, .initial_delay_seconds = 120};
  web.Sandbox(kStart)
      .Start("app", now - 45s, ready)
      .Exit("app", now - 10s, 137)
      .Start("app", now - 10s, ready);
  auto kills =
      web.Event("Killing", "Container app failed liveness probe, will be restarted", now - 12s, "app", 9);
  kills.first_timestamp = now - 25min;
  SECTION("by the kills that an Event counts") {
    web.Status("app").restarts = 9;
    CHECK(StallIn({.pods = {web}, .events = {kills}}, now) == "Crashing probe KilledByLivenessProbe app");
  }
  SECTION("by its restart count, unless that may be old") {
    web.Status("app").restarts = 9;
    CHECK(StallIn({.pods = {web}}, now) == (age < 1h ? kAppLoop : "well"));
  }
  SECTION("two kills are no loop yet") {
    web.Status("app").restarts = kills.count = 2;
    kills.first_timestamp = now - 47s;
    CHECK(StallIn({.pods = {web}, .events = {kills}}, now) == "well");
  }
  SECTION("nor is one that is over") {
    web.Status("app").restarts = 9;
    web.SetReady("app", now, true);
    CHECK(StallIn({.pods = {web}, .events = {kills}}, now + 2min) == "well");
  }
}

TEST_CASE("an OOM kill fails an init container even with exit code 0") {
  PodBuilder web("web", {"setup"}, {"app"});
  web.Start("setup", kStart, false).Exit("setup", kStart + 5s, 0, "OOMKilled");
  const WallTime later = kStart + 5min;
  SECTION("in back-off") {
    web.Wait("setup", "CrashLoopBackOff", "back-off 40s restarting failed container")
        .Status("setup")
        .restarts = 3;
    CHECK(StallIn({.pods = {web}}, later) == kInitOom);
  }
  SECTION("left Pending for hours") {
    web.pod.spec.restart_policy = GENERATE("Never", "OnFailure", "Always");
    CHECK(StallIn({.pods = {web}}, later) == kInitOom);
    CHECK(StallIn({.pods = {web}}, later + 5h) == kInitOom);
  }
  SECTION("failed for good") {
    web.pod.spec.restart_policy = "Never";
    web.pod.status.phase = "Failed";
    CHECK(StallIn({.pods = {web}}, later) == "InitError init-container ContainerFailed setup");
  }
  SECTION("unless the kubelet went on") {
    CHECK(Judge({.pods = {web.Start("app", kStart + 6s)}}, {}, later).empty());
  }
}

TEST_CASE("an init container that hangs after two failures is no longer said to crash") {
  const std::string hangs = "InitError init-container InitNotFinishing setup";
  Cluster world;
  PodBuilder web("web", {"setup"}, {"app"});
  world.Put(web.Start("setup", kStart, false));
  for (int i = 0; i < 2; ++i) {
    world.Run(5s);
    world.Put(web.Exit("setup", world.now, 1));
    world.Put(web.Start("setup", world.now, false));
  }
  world.Run(4min - 1s);
  CHECK(world.Story() == Story{kInitLoop});
  world.Run(1s);
  CHECK(StallIn(world.Snapshot(), world.now) == hangs);
  world.Restart();
  CHECK(world.Story() == Story{kInitLoop, hangs});
  CHECK(world.AnnotationsOf("web").since == FormatTime(kStart + 5s));
  CHECK_THAT(world.AnnotationsOf("web").message, Catch::Contains("its last attempt exited with code 1"));
}

TEST_CASE("one look corrects a node's slow clock by the Pod's start time") {
  PodBuilder web("web", {"first", "second"}, {"app"}, kStart - 10min);
  web.pod.meta.created = kStart;
  web.Start("first", kStart - 10min, false)
      .Exit("first", kStart - 7min, 0)
      .Start("second", kStart - 7min, false);
  CHECK(StallIn({.pods = {web}}, kStart + 6min) == "well");
  CHECK(StallIn({.pods = {web}}, kStart + 8min) == "Init init-container InitNotFinishing second");
}

}  // namespace
}  // namespace podstall::test::restarts
