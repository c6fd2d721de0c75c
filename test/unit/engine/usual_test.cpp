#include "starts.h"
#include "town.h"

namespace podstall::test {
namespace {

using diagnosis::Cause;
using diagnosis::Stage;
using model::Kind;

void PutEarlier(World& world, const std::vector<Times>& pods) {
  int number = 0;
  for (const auto times : pods) world.Put(Started("old", std::to_string(++number), kStart - 9h, times));
}

PodBuilder Loading() { return WebPod("new", "1", kStart).Start("load", kStart, false); }

// When the controller first reports `pod`. A command must agree with it.
std::string StallsAfter(const std::vector<Times>& earlier, const model::Pod& pod,
                        const engine::Policy& policy = {}, const std::vector<model::Event>& events = {}) {
  Cluster cluster(policy);
  PutEarlier(cluster, earlier);
  for (const auto& event : events) cluster.Put(event);
  cluster.Put(pod);
  const auto snapshot = cluster.Snapshot();
  cluster.Run(3h);
  const WallTime time = cluster.notices.at(0).time;
  CHECK_FALSE(Judge(snapshot, policy, time - 1s).at(0).stalled);
  CHECK(Judge(snapshot, policy, time).at(0).stalled);
  return FormatDuration(time - kStart);
}

PodBuilder Annotated(PodBuilder builder, const std::string& key, const std::string& value) {
  builder.pod.meta.annotations.emplace_back("podstall.io/" + key, value);
  return builder;
}

// Each Pod of a new revision gets through its start-up after the one before it.
void RollOut(World& world, const std::string& revision, const std::vector<Times>& pods) {
  for (const auto times : pods) {
    const auto suffix = FormatDuration(world.now - kStart);
    const auto started = Started(revision, suffix, world.now, times);
    world.Put(WebPod(revision, suffix, world.now));
    world.Run(times.pull + times.init + times.readiness);
    world.Put(started);
    world.Run(1s);
  }
}

TEST_CASE("a wait gets one and a half times its usual time") {
  CHECK(StallsAfter({}, Loading()) == "4m");
  CHECK(StallsAfter({{10min}}, Loading()) == "15m");
  CHECK(StallsAfter({{9min}, {10min}, {30min}}, Loading()) == "15m");
  CHECK(StallsAfter({{3s}}, Loading()) == "4m");
  CHECK(StallsAfter({{2h}}, Loading()) == "1h");
  CHECK(StallsAfter({{3s}, {40min}}, Loading()) == "4m");
  CHECK(StallsAfter({{.readiness = 10min}}, Loading()) == "4m");
  CHECK(StallsAfter({{.pull = 30min}}, Loading()) == "4m");

  auto unready = Loading().Exit("load", kStart, 0).Start("app", kStart, false);
  CHECK(StallsAfter({{.readiness = 10min}}, unready) == "15m");
  const auto pulling = WebPod("new", "1", kStart).Sandbox(kStart);
  const auto pull = pulling.Event("Pulling", "Pulling image \"registry.example.com/load:1\"", kStart, "load");
  CHECK(StallsAfter({{.pull = 10min}}, pulling, {}, {pull}) == "15m");
  CHECK(StallsAfter({{.init = 10min}}, pulling, {}, {pull}) == "4m");
}

TEST_CASE("errors, crash loops and a lapse in readiness get no more time") {
  const std::vector<Times> slow{{20min, 20min, 20min}};
  const auto no_image =
      WebPod("new", "1", kStart).Sandbox(kStart).Wait("load", "ErrImagePull", "x: not found");
  const auto offline = WebPod("new", "1", kStart).Sandbox(kStart).Wait("load", "ErrImagePull", "i/o timeout");
  const auto loop = Loading().Exit("load", kStart, 1).Start("load", kStart).Exit("load", kStart, 1);
  const auto lapsed = Started("new", "1", kStart - 3h, {}).SetReady("app", kStart, false);
  const auto unplaced =
      WebPod("new", "1", kStart).Unscheduled("0/3 nodes are available: 3 Insufficient cpu.");
  for (const auto& pod : {no_image, offline, loop, lapsed, unplaced})
    CHECK(StallsAfter(slow, Annotated(pod, "slow-start", "45m")) == StallsAfter({}, pod));
}

TEST_CASE("a limit that a user has set wins over the usual time") {
  const std::vector<Times> slow{{10min}};
  CHECK(StallsAfter(slow, Loading(), {.learn = false}) == "4m");
  CHECK(StallsAfter(slow, Loading(), {.stall_after = 2min}) == "2m");
  CHECK(StallsAfter(slow, Loading(), {.limits = {.stages = {{Stage::kInit, 5min}}}}) == "5m");
  CHECK(StallsAfter(slow, Loading(), {.limits = {.causes = {{Cause::kInitNotFinishing, 6min}}}}) == "6m");
  CHECK(StallsAfter(slow, Loading(), {.rules = {{.stall_after = 7min}}}) == "7m");
  CHECK(StallsAfter(slow, Annotated(Loading(), "stall-after", "8m")) == "8m");
  CHECK(StallsAfter(slow, Loading(), {.limits = {.stages = {{Stage::kNotReady, 5min}}}}) == "15m");
}

TEST_CASE("slow-start gives a wait more time") {
  const auto pod = Annotated(Loading(), "slow-start", "45m");
  CHECK(StallsAfter({}, pod) == "45m");
  CHECK(StallsAfter({}, pod, {.learn = false}) == "45m");
  CHECK(StallsAfter({}, pod, {.allow_overrides = false}) == "4m");
  CHECK(StallsAfter({}, Annotated(Loading(), "slow-start", "1m")) == "4m");

  Cluster cluster;
  cluster.Put(Annotated(Loading(), "slow-start", "soon"));
  CHECK_THAT(cluster.problems.at(0), Catch::Contains("slow-start is \"soon\"; write a duration"));
  cluster.Run(5min);
  CHECK(cluster.AnnotationsOf("web-new-1").cause == "InitNotFinishing");
  cluster.Put(model::Namespace{{.name = "shop", .annotations = {{"podstall.io/slow-start", "20m"}}}});
  CHECK(cluster.AnnotationsOf("web-new-1").empty());
}

TEST_CASE("the usual time outlives a restart, and the Pods that taught it") {
  Cluster cluster;
  const auto earlier = Started("old", "1", kStart - 9h, {10min});
  cluster.Put(earlier);
  cluster.Restart();
  cluster.Delete(Kind::kPod, earlier.pod.meta);
  cluster.Put(Loading());
  cluster.Run(1h);
  REQUIRE(cluster.notices.size() == 1);
  CHECK_THAT(cluster.AnnotationsOf("web-new-1").message,
             Catch::EndsWith("has run for 15m; it usually takes 10m."));
}

TEST_CASE("the Jobs of a CronJob teach each other, though they are seen after their Pods") {
  Cluster cluster;
  const auto of_job = [&](PodBuilder builder, const std::string& name) {
    builder.OwnedBy("Job", name).pod.meta.labels.clear();
    cluster.Put(builder);
    auto job = OwnerOf(Kind::kJob, name, 1, 1);
    job.meta.owners = {{"batch/v1", "CronJob", "nightly", "uid-nightly", true}};
    cluster.Put(job);
  };
  of_job(Started("old", "1", kStart - 9h, {10min}), "nightly-1");
  of_job(Loading(), "nightly-2");
  cluster.Run(1h);
  CHECK(cluster.notices.at(0).time == kStart + 15min);
}

TEST_CASE("what is learnt later does not end a stall") {
  Cluster cluster;
  cluster.Put(Loading());
  cluster.Run(10min);
  cluster.Put(Started("new", "2", kStart, {10min}));
  cluster.Run(2min);
  CHECK(cluster.AnnotationsOf("web-new-1").cause == "InitNotFinishing");
}

TEST_CASE("a step that was held by a root teaches nothing") {
  Town town;
  std::vector<PodBuilder> held;
  for (int i = 0; i < 20; ++i) town.Put(held.emplace_back(Waiter("web", Until("db"), std::to_string(i))));
  REQUIRE(town.RootOf("web") == "Service shop/db ServiceMissing");
  town.Serve("db", true);
  for (auto& pod : held) town.Put(pod.Exit("wait", town.now, 0).Start("app", town.now));

  auto next = PodOf("web", {"wait"}, "5d4f7c9b8d", "next").Start("wait", town.now, false);
  town.Put(next);
  town.Run(4min);
  CHECK(town.AnnotationsOf(next.pod.meta.name).cause == "InitNotFinishing");

  // A command knows it from the Event.
  model::Snapshot snapshot{.pods = {held.front(), next}};
  CHECK(StallIn(snapshot, town.now) == "well");
  snapshot.events = {
      held.front().Event("PodStalled", "InitNotFinishing: ... Root: Service/db: ...", kStart + 4min)};
  CHECK(StallIn(snapshot, town.now) == "Init init-container InitNotFinishing wait");
}

TEST_CASE("a wait for something that is visibly broken gets no usual time") {
  Town town;
  auto earlier = PodOf("web", {"wait"}, "old")
                     .Start("wait", kStart - 40min)
                     .Exit("wait", kStart, 0)
                     .Start("app", kStart);
  town.Put(earlier);
  town.Serve("db", true);
  town.Put(Waiter("web", Until("db")));
  town.Run(10min);
  CHECK(town.notices.empty());
  CHECK(StallIn(town.Snapshot(), town.now) == "well");

  auto snapshot = town.Snapshot();
  town.Delete(Kind::kService, Named("db"));
  snapshot.others = town.Snapshot().others;
  CHECK(StallIn(snapshot, town.now) == "Init init-container InitNotFinishing wait");
  CHECK(town.RootOf("web") == "Service shop/db ServiceMissing");
  REQUIRE(town.notices.size() == 1);
  CHECK(town.notices.front().time == kStart + 10min);
}

TEST_CASE("a markedly slower revision is told once") {
  Cluster cluster;
  PutEarlier(cluster, {{3s}, {3s}, {3s}});
  SECTION("after three Pods") {
    RollOut(cluster, "new", {{30s}, {30s}});
    CHECK(cluster.slowdowns.empty());
    RollOut(cluster, "new", {{30s}, {30s}});
    cluster.Restart();
    RollOut(cluster, "new", {{30s}});
  }
  SECTION("or after its only Pod") {
    RollOut(cluster, "new", {{30s}});
    cluster.Run(2min);
    RollOut(cluster, "new", {{30s}, {30s}});
  }
  cluster.Run(1h);
  CHECK(cluster.slowdowns ==
        std::vector<std::string>{"Deployment web: The new revision starts in 30s, and the one before in 3s: "
                                 "init container load takes 30s, up from 3s."});
}

TEST_CASE("a revision that is replaced before its judgement hides no slowdown") {
  Cluster cluster;
  PutEarlier(cluster, {{3s}, {3s}, {3s}});
  cluster.Run(1s);
  RollOut(cluster, "new", {{30s}});
  RollOut(cluster, "restarted", {{30s}, {30s}, {30s}});
  RollOut(cluster, "again", {{30s}, {30s}, {30s}});
  cluster.Run(1h);
  CHECK(cluster.slowdowns ==
        std::vector<std::string>{"Deployment web: The new revision starts in 30s, and an earlier one in 3s: "
                                 "init container load takes 30s, up from 3s."});
}

TEST_CASE("a few seconds, an outlier and a cold pull are no news") {
  Cluster cluster;
  PutEarlier(cluster, {{3s}, {3s}, {3s}});
  RollOut(cluster, "a", {{9s}, {9s}, {9s}});
  RollOut(cluster, "b", {{2min}, {9s}, {9s}});
  RollOut(cluster, "c", {{9s, 2min}});
  cluster.Run(1h);
  CHECK(cluster.slowdowns.empty());
}

}  // namespace
}  // namespace podstall::test
