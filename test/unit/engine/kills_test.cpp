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
