#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "builders.h"

namespace podstall::test {
namespace {

const std::string kKilledByProbe = "Crashing probe KilledByLivenessProbe app";
const std::string kCrashingByItself = "Crashing app-container ContainerCrashing app";

// A container with a liveness probe, each of whose runs lasts 70 s.
class ProbedApp : public Cluster {
 public:
  ProbedApp() { web.Spec("app").liveness = model::Probe{.tcp = true}; }

  void RunOnce(int code = 137, bool kill_is_told = false) {
    Put(web.Start("app", now, false));
    Put(web.Event("Started", "Started container app", now, "app", ++runs_));
    Run(70s);
    if (kill_is_told) TellKill(now);
    Put(web.Exit("app", now, code));
  }

  void BeKilled() { RunOnce(137, /*kill_is_told=*/true); }

  void TellKill(WallTime exit) {
    Put(web.Event("Killing", "Container app failed liveness probe, will be restarted", exit - 1s, "app",
                  ++kills_));
  }

  PodBuilder web{"web", {}, {"app"}};

 private:
  int runs_ = 0, kills_ = 0;
};

TEST_CASE("a kill whose Event comes after the Pod's status keeps its cause") {
  engine::Policy policy;
  policy.stall_after = 1s;
  Cluster world(policy);
  PodBuilder web("web", {}, {"app"});
  web.Spec("app").liveness = model::Probe{.tcp = true, .period_seconds = 2, .failure_threshold = 2};
  for (int run = 1; run <= 3; ++run) {
    world.Put(web.Start("app", world.now));
    world.Put(web.Event("Started", "Started container app", world.now, "app", run));
    world.Run(5s);
    const auto kill = web.Event("Killing", "Container app failed liveness probe, will be restarted",
                                world.now - 1s, "app", run);
    if (run == 1) world.Put(kill);
    world.Put(web.Exit("app", world.now, 137));
    world.Run(2s);
    world.Put(kill);
    CHECK(world.AnnotationsOf("web").cause == "KilledByLivenessProbe");
  }
  CHECK(world.Story() == std::vector{kKilledByProbe});
}

TEST_CASE("one look finds a crash loop as well while its container runs as during the back-off before") {
  const Duration run = GENERATE(Duration{2s}, Duration{15s}, Duration{45s});
  const auto [is_init, gets_ready] =
      GENERATE(table<bool, bool>({{false, true}, {false, false}, {true, false}}));
  PodBuilder web = is_init ? PodBuilder("web", {"main"}, {"app"}) : PodBuilder("web", {}, {"main"});
  if (!is_init && !gets_ready)
    web.Spec("main").readiness = model::Probe{.tcp = true, .initial_delay_seconds = 90};
  const auto look = [&](WallTime now) {
    model::Snapshot snapshot;
    snapshot.Add(web.pod);
    return StallIn(snapshot, now);
  };
  WallTime now = kStart;
  std::string before = "well";
  for (const Duration back_off : {0s, 10s, 20s, 40s, 80s, 160s, 300s}) {
    CAPTURE(run, back_off, is_init, gets_ready);
    web.Start("main", now, gets_ready);
    if (before != "well") CHECK((look(now) == before && look(now + run) == before));
    web.Exit("main", now + run, 1);
    if (back_off > 0s)
      web.Wait("main", "CrashLoopBackOff", fmt::format("back-off {}s restarting", back_off / 1s));
    now += run + back_off;
    before = look(now - 1s);
  }
  CHECK(before == (is_init ? "InitError init-container ContainerCrashing main"
                           : "Crashing app-container ContainerCrashing main"));
}

TEST_CASE("the Event of a kill corrects the cause at once, however late it is") {
  ProbedApp app;
  app.RunOnce(1);
  app.BeKilled();
  REQUIRE(app.AnnotationsOf("web").cause == "KilledByLivenessProbe");
  app.RunOnce();
  app.Run(2min);
  REQUIRE(app.AnnotationsOf("web").cause == "ContainerCrashing");
  app.TellKill(app.now - 2min);
  CHECK(app.AnnotationsOf("web").cause == "KilledByLivenessProbe");
  CHECK(StallIn(app.Snapshot(), app.now) == kKilledByProbe);
}

TEST_CASE("an exit that no kill explains changes the cause at once") {
  ProbedApp app;
  app.BeKilled();
  app.BeKilled();
  app.RunOnce(1);
  CHECK(app.Story().back() == kCrashingByItself);
}

TEST_CASE("a start that gets past the kubelet's spam filter does not show that a kill would have") {
  ProbedApp app;
  app.BeKilled();
  app.Put(app.web.Event("Unhealthy", "Readiness probe failed: timeout", app.now, "app", 25));
  app.RunOnce();
  app.Run(2min);
  CHECK(app.Story() == std::vector{kKilledByProbe});
  CHECK(StallIn(app.Snapshot(), app.now) == kKilledByProbe);
}

}  // namespace
}  // namespace podstall::test
