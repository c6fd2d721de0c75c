#include <catch2/catch.hpp>

#include "builders.h"

namespace podstall::test::evictions {
namespace {

using Story = std::vector<std::string>;
using model::Kind;

const std::string kLoop = "Evicted node EvictionLoop";
const std::string kOverLimit = R"(Usage of EmptyDir volume "tmp" exceeds the limit "1Gi". )";

// An owner that replaces its evicted Pods.
class Replicas {
 public:
  Replicas(World& world, Kind kind) : owner(OwnerOf(kind, "web", 1, 1)), world_(world) { world.Put(owner); }

  PodBuilder Create() {
    const auto suffix = owner.kind == Kind::kStatefulSet ? "0" : "x" + std::to_string(1000 + ++created_);
    PodBuilder pod("web-" + suffix, {}, {"app"}, world_.now);
    pod.OwnedBy(std::string(Name(owner.kind)), "web").pod.meta.annotations = annotations;
    world_.Put(pod.Start("app", world_.now));
    return pod;
  }

  // A Pod that exits with code 0 ends as Succeeded.
  void Evict(PodBuilder& pod, int code = 137) {
    world_.Put(pod.Event("Evicted", reason, world_.now));
    auto& status = pod.Exit("app", world_.now, code).pod.status;
    status.phase = code == 0 ? "Succeeded" : "Failed";
    if (code != 0) std::tie(status.reason, status.message) = std::pair("Evicted", reason);
    world_.Put(pod);
    if (owner.kind == Kind::kStatefulSet) world_.Delete(Kind::kPod, pod.pod.meta);
  }

  // Leaves a Ready Pod.
  void Loop(int evictions, Duration life, int code = 137) {
    for (auto pod = Create(); evictions-- > 0; pod = Create()) {
      world_.Run(life);
      Evict(pod, code);
    }
  }

  model::Workload owner;
  model::StringMap annotations;
  std::string reason = kOverLimit;

 private:
  World& world_;
  int created_ = 0;
};

size_t StallCount(World& world) { return world.engine().Metrics().stalls.size(); }

TEST_CASE("the third eviction in a row is a stall, which ends after twice a Pod's life without one") {
  const auto kind = GENERATE(Kind::kReplicaSet, Kind::kStatefulSet);
  const int code = GENERATE(0, 137);
  CAPTURE(kind, code);
  Cluster world;
  Replicas(world, kind).Loop(3, 4min, code);
  REQUIRE(world.Story() == Story{kLoop});
  const auto report = world.notices[0].report;
  CHECK(world.notices[0].time == kStart + 12min);
  CHECK(std::tie(report.kind, report.name) == std::tuple(Name(kind), "web"));
  CHECK(report.since == kStart + 4min);
  CHECK_THAT(report.finding.message, Catch::Contains("EmptyDir"));
  CHECK(StallIn(world.Snapshot(), world.now + 1min) == kLoop);

  world.Run(8min - 1s);
  world.Restart();
  CHECK(StallCount(world) == 1);
  world.Run(1s);
  CHECK(world.Story() == Story{kLoop, "Recovered"});
  CHECK(StallIn(world.Snapshot(), world.now) == "well");
  world.Run(2h);
  CHECK_FALSE(world.engine().NextDeadline());
}

TEST_CASE("a node is the source of a loop only if it is itself short of something") {
  const bool pressure = GENERATE(false, true);
  Cluster world;
  Replicas web(world, Kind::kReplicaSet);
  if (pressure) web.reason = "The node was low on resource: ephemeral-storage. ";
  web.Loop(3, 4min);
  CHECK(world.engine().Metrics().stalls.at(0).source == (pressure ? "node-1" : ""));
}

TEST_CASE("few evictions, rare ones and bursts are no loop") {
  Cluster world;
  Replicas web(world, Kind::kReplicaSet);
  SECTION("two") { web.Loop(2, 4min); }
  SECTION("one an hour") { web.Loop(6, 1h); }
  SECTION("a quick burst of replacements") { web.Loop(100, 1s); }
  SECTION("a burst, and one more much later") {
    web.Loop(4, 20s);
    web.Loop(1, 25min);
  }
  SECTION("old Pods, one after another") {
    std::vector<PodBuilder> pods{web.Create(), web.Create(), web.Create(), web.Create(), web.Create()};
    world.Run(1h);
    for (auto& pod : pods) {
      world.Run(1min);
      web.Evict(pod);
      web.Create();
    }
  }
  CHECK(StallIn(world.Snapshot(), world.now) == "well");
  world.Run(1h);
  CHECK(world.Story().empty());
}

TEST_CASE("a slow loop is a stall too") {
  Cluster world;
  Replicas(world, Kind::kReplicaSet).Loop(5, 25min);
  REQUIRE(world.Story() == Story{kLoop});
  CHECK(world.notices[0].time == kStart + 75min);
}

TEST_CASE("a fast loop is one stall, however many Pods it takes") {
  Cluster world;
  Replicas(world, Kind::kReplicaSet).Loop(200, 2s);
  world.Restart();
  REQUIRE(world.Story() == Story{kLoop});
  CHECK(world.notices[0].report.since == kStart + 2s);
  CHECK(StallCount(world) == 1);
}

TEST_CASE("an eviction loop ends without a recovery once its Pods are not wanted") {
  Cluster world;
  Replicas web(world, GENERATE(Kind::kReplicaSet, Kind::kStatefulSet));
  web.Loop(3, 4min);
  SECTION("scaled to zero") {
    web.owner.wanted = web.owner.current = 0;
    world.Put(web.owner);
  }
  SECTION("deleted") { world.Delete(web.owner.kind, web.owner.meta); }
  CHECK(StallCount(world) == 0);
  world.Run(1h);
  CHECK(world.Story() == Story{kLoop});
}

TEST_CASE("an eviction loop obeys its Pods' annotations") {
  Cluster world;
  Replicas web(world, Kind::kStatefulSet);
  SECTION("ignore") { web.annotations = {{"podstall.io/ignore", "true"}}; }
  SECTION("stall-after") { web.annotations = {{"podstall.io/stall-after", "1h"}}; }
  web.Loop(5, 4min);
  world.Restart();
  CHECK(world.Story().empty());
}

TEST_CASE("an autoscaler's evictions are no loop") {
  Cluster world;
  Replicas db(world, Kind::kStatefulSet);
  for (int i = 0; i < 5; ++i) {
    const auto pod = db.Create();
    world.Run(4min);
    auto event = pod.Event("Evicted", "Evicted pod: Underutilized", world.now);
    event.type = "Normal";
    world.Put(event);
    world.Delete(Kind::kPod, pod.pod.meta);
  }
  CHECK(world.Story().empty());
}

}  // namespace
}  // namespace podstall::test::evictions
