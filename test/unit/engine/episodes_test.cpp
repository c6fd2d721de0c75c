#include <catch2/catch.hpp>

#include "builders.h"
#include "engine/policy.h"
#include "model/decode.h"
#include "state/inventory.h"

using namespace podstall;
using namespace podstall::test;
using diagnosis::Cause;
using diagnosis::Stage;
using Story = std::vector<std::string>;
using Kind = model::Kind;

namespace {

const std::string kHangs = "Init init-container InitNotFinishing migrate";
const std::string kLoops = "InitError init-container ContainerCrashing migrate";
const std::string kCrashes = "Crashing app-container ContainerCrashing app";

PodBuilder Hanging(WallTime at = kStart) {
  return PodBuilder("web", {"migrate"}, {"app"}, at).Start("migrate", at, false);
}

PodBuilder Serving() {
  PodBuilder web("web", {}, {"app"});
  web.Spec("app").readiness = model::Probe{.tcp = true};
  return web.Start("app", kStart);
}

// Lets the container run for `length`, fail, and start again at once.
void Crash(World& world, PodBuilder& pod, const std::string& container, Duration length, Duration skew = 0s) {
  world.Run(length);
  world.Put(pod.Exit(container, world.now + skew, 1));
  world.Put(pod.Start(container, world.now + skew, !pod.pod.IsInitContainer(container)));
}

size_t Stalls(World& world) { return world.engine().Metrics().stalls.size(); }

}  // namespace

TEST_CASE("a silent Pod stalls exactly at its limit") {
  Cluster world;
  world.Put(Hanging());
  CHECK(world.engine().NextDeadline() == kStart + 4min);
  world.Run(4min - 1ms);
  CHECK(Stalls(world) == 0);
  world.Run(1ms);
  CHECK(world.Story() == Story{kHangs});
  CHECK(world.AnnotationsOf("web") ==
        engine::StallAnnotations{"Init", "init-container", "InitNotFinishing", "migrate",
                                 "2026-01-01T00:00:00Z",
                                 "Init container migrate (1 of 1) is running and has not finished."});
  CHECK_FALSE(world.engine().NextDeadline());
}

TEST_CASE("each init container has a clock of its own") {
  Cluster world;
  PodBuilder web("web", {"fetch", "migrate"}, {"app"});
  world.Put(web.Start("fetch", kStart, false));
  world.Run(3min);
  world.Put(web.Exit("fetch", world.now, 0).Start("migrate", world.now, false));
  world.Run(4min - 1s);
  CHECK(world.Story().empty());
  world.Run(1s);
  CHECK(world.Story() == Story{kHangs});
}

TEST_CASE("a kubelet that reports late does not move a clock") {
  Cluster world;
  PodBuilder web("web", {"fetch", "migrate"}, {"app"});
  world.Put(web);
  world.Run(50s);
  web.Start("fetch", kStart + 1s, false).Exit("fetch", kStart + 2s, 0).Start("migrate", kStart + 5s, false);
  web.Sandbox(kStart + 15s, false).Sandbox(kStart + 15s);
  world.Put(web);
  world.RunTo(kStart + 4min + 1s);
  CHECK(world.Story().empty());
  world.Run(1s);
  CHECK(world.Story() == Story{kHangs});
  CHECK(world.AnnotationsOf("web").since == FormatTime(kStart + 2s));
}

TEST_CASE("a clock that is half a minute slow shows in the Pod's start time") {
  Cluster world;
  PodBuilder web("web", {"fetch", "migrate"}, {"app"});
  web.pod.status.accepted = kStart - 30s;
  web.Start("fetch", kStart - 30s, false);
  world.Run(2min);
  world.Put(web.Exit("fetch", world.now - 30s, 0).Start("migrate", world.now - 30s, false));
  world.Run(4min - 1s);
  CHECK(world.Story().empty());
  world.Run(1s);
  CHECK(world.Story() == Story{kHangs});
}

TEST_CASE("the container after a slow sidecar gets its whole limit") {
  Cluster world;
  PodBuilder web("web", {"sidecar", "migrate"}, {"app"});
  web.Spec("sidecar").startup = model::Probe{.tcp = true, .period_seconds = 10, .failure_threshold = 60};
  world.Put(web.Start("sidecar", kStart, false));
  world.Run(9min);
  world.Put(web.SetReady("sidecar", world.now, true).Start("migrate", world.now, false));
  world.Run(1min);
  world.Restart();
  world.Run(2min);
  CHECK(world.Story().empty());
  world.Run(1min);
  CHECK(world.Story() == Story{kHangs});
}

TEST_CASE("an init stall lasts until the container completes") {
  Cluster world;
  auto web = Hanging();
  Crash(world, web, "migrate", 1s);
  Crash(world, web, "migrate", 1s);
  world.Run(3min);
  CHECK(world.Story() == Story{kLoops});
  world.Put(web.Exit("migrate", world.now, 0));
  CHECK(world.Story() == Story{kLoops, "Recovered"});
  CHECK(world.AnnotationsOf("web").empty());
}

TEST_CASE("a mended image keeps its cause until the container itself is overdue") {
  Cluster world;
  PodBuilder web("web", {"migrate"}, {"app"});
  world.Put(web.Sandbox(kStart).Wait("migrate", "ErrImagePull", "manifest unknown"));
  world.Run(10min);
  world.Put(
      web.Wait("migrate", "ImagePullBackOff", "Back-off pulling image \"registry.example.com/migrate:1\""));
  world.Restart();
  world.Put(web.Start("migrate", world.now, false));
  world.Run(4min - 1s);
  CHECK(world.Story() == Story{"Init registry ImageNotFound migrate"});
  world.Run(1s);
  CHECK(world.Story() == Story{"Init registry ImageNotFound migrate", kHangs});
  CHECK(world.AnnotationsOf("web").since == FormatTime(kStart));
}

TEST_CASE("a crash stall ends after Ready for twice the last run, between 1 and 10 minutes") {
  const auto [length, hold] = GENERATE(table<Duration, Duration>({{25s, 1min}, {75s, 150s}, {7min, 10min}}));
  Cluster world;
  auto web = Serving();
  world.Put(web);
  for (int i = 0; i < 5; ++i) Crash(world, web, "app", length);
  world.Run(hold - 1s);
  CHECK(world.Story() == Story{kCrashes});
  world.Run(1s);
  CHECK(world.Story() == Story{kCrashes, "Recovered"});
}

TEST_CASE("a container that ends in two ways by turns does not swing between causes") {
  Cluster world;
  auto web = Serving();
  const auto exit = [&](int code) {
    world.Run(30s);
    world.Put(web.Exit("app", world.now, code));
    world.Put(web.Start("app", world.now));
  };
  world.Put(web);
  for (int i = 1; i <= 40; ++i) exit(i % 2);
  CHECK(world.patches == 2);
  CHECK(world.AnnotationsOf("web").cause == "ExitsImmediately");
  for (int i = 0; i < 21; ++i) exit(1);
  CHECK(world.AnnotationsOf("web").cause == "ContainerCrashing");
}

TEST_CASE("crashes more than 10 minutes apart are no run") {
  Cluster world;
  auto web = Serving();
  world.Put(web);
  for (int i = 0; i < 5; ++i) {
    Crash(world, web, "app", 11min);
    world.Restart();
  }
  CHECK(world.Story().empty());
}

TEST_CASE("a Pod that crashes again after recovering begins a new episode") {
  Cluster world;
  auto web = Serving();
  world.Put(web);
  for (int i = 0; i < 4; ++i) Crash(world, web, "app", 25s);
  Crash(world, web, "app", 3min);
  CHECK(world.Story() == Story{kCrashes, "Recovered"});
  Crash(world, web, "app", 70s);
  REQUIRE(world.Story() == Story{kCrashes, "Recovered", kCrashes});
  CHECK(world.notices[2].report.since > world.notices[0].report.since);
}

TEST_CASE("a first Ready ends a stall at once, and a later one after a minute") {
  Cluster world;
  PodBuilder web("web", {}, {"app"});
  web.Spec("app").readiness = model::Probe{.tcp = true};
  world.Put(web.Start("app", kStart, false));
  world.Run(6min);
  world.Put(web.SetReady("app", world.now, true));
  CHECK(world.Story().back() == "Recovered");

  world.Run(10s);
  world.Put(web.SetReady("app", world.now, false));
  world.Run(5min - 1s);
  CHECK(Stalls(world) == 0);
  world.Run(1s);
  world.Put(web.SetReady("app", world.now, true));
  world.Run(59s);
  CHECK(Stalls(world) == 1);
  world.Run(1s);
  CHECK(world.Story().size() == 4);
  CHECK(Stalls(world) == 0);
}

TEST_CASE("a moment of readiness does not start the clock again, and a minute of it does") {
  const auto [ready_for, stalls] = GENERATE(table<Duration, int>({{59s, 1}, {61s, 0}}));
  Cluster world;
  PodBuilder web("web", {}, {"app"});
  web.Spec("app").readiness = model::Probe{.tcp = true};
  world.Put(web.Start("app", kStart));
  world.Run(1h);
  world.Put(web.SetReady("app", world.now, false));
  world.Run(3min);
  world.Put(web.SetReady("app", world.now, true));
  world.Run(ready_for);
  world.Put(web.SetReady("app", world.now, false));
  world.Run(3min);
  CHECK(static_cast<int>(Stalls(world)) == stalls);
}

TEST_CASE("declared probe time is a floor under any setting, up to an hour") {
  const auto [threshold, floor] = GENERATE(table<int, Duration>({{60, 10min}, {9999, 1h}}));
  Cluster world({.stall_after = 5s});
  PodBuilder web("web", {}, {"app"});
  web.Spec("app").startup = model::Probe{.tcp = true, .period_seconds = 10, .failure_threshold = threshold};
  world.Put(web.Start("app", kStart, false));
  world.Run(floor - 1s);
  CHECK(world.Story().empty());
  world.Run(1s);
  CHECK(world.Story() == Story{"NotReady probe StartupProbeFailing app"});
}

TEST_CASE("a reboot restarts the clocks, and its exits are no crashes") {
  Cluster world;
  auto web = Hanging();
  world.Put(web.Exit("migrate", kStart, 0).Start("app", kStart));
  for (int reboot = 0; reboot < 3; ++reboot) {
    world.Run(6min);
    world.Put(web.Exit("app", world.now, 255, "Unknown").Sandbox(world.now, false));
    world.Run(3min);
    world.Put(web.Start("migrate", world.now, false));
    world.Run(3min);
    world.Restart();
    world.Put(web.Exit("migrate", world.now, 0).Start("app", world.now));
  }
  CHECK(world.Story().empty());
}

TEST_CASE("deleting a Pod is not recovery") {
  Cluster world;
  auto web = Hanging();
  world.Put(web);
  world.Run(5min);
  web.pod.meta.deleted = world.now + 30s;
  world.Put(web);
  CHECK(Stalls(world) == 0);
  SECTION("it goes") {
    world.Delete(Kind::kPod, web.pod.meta);
    CHECK(world.Story() == Story{kHangs});
    CHECK(world.engine().Metrics().workloads.empty());
  }
  SECTION("it stays") {
    world.Run(5min + 30s);
    CHECK(world.Story() == Story{kHangs, "Terminating node KubeletSilent"});
  }
}

TEST_CASE("a failure for good counts for 15 minutes, or until a replacement passes") {
  Cluster world;
  auto first = Hanging().OwnedBy("Job", "report");
  first.pod.spec.restart_policy = "Never";
  world.Run(5s);
  first.Exit("migrate", world.now, 3).pod.status.phase = "Failed";
  world.Put(first);
  REQUIRE(world.Story() == Story{"InitError init-container ContainerFailed migrate"});
  SECTION("time") {
    world.Run(15min - 1s);
    world.Restart();
    CHECK(Stalls(world) == 1);
    world.Run(1s);
  }
  SECTION("replacement") {
    world.Run(10s);
    auto second = PodBuilder("next", {"migrate"}, {"app"}, world.now).OwnedBy("Job", "report");
    world.Put(second.Start("migrate", world.now, false));
    CHECK(Stalls(world) == 1);
    world.Put(second.Exit("migrate", world.now, 0));
  }
  CHECK(Stalls(world) == 0);
  CHECK(world.AnnotationsOf("web").empty());
  world.Restart();
  CHECK(world.Story().size() == 1);
}

TEST_CASE("nothing begins or ends while sight is lost") {
  Cluster world;
  auto web = Hanging();
  world.Put(web);
  world.blind = true;
  world.Run(10min);
  world.Put(web.Exit("migrate", kStart + 1min, 0).Start("app", kStart + 1min));
  world.blind = false;
  world.Run(10min);
  CHECK(world.Story().empty());
}

TEST_CASE("a list shows what was deleted or made again in a gap") {
  Cluster world;
  world.Put(Hanging());
  auto elsewhere = Hanging();
  elsewhere.pod.meta.ns = elsewhere.pod.meta.uid = "other";
  world.Put(elsewhere);
  world.Run(5min);
  state::Inventory shop(Kind::kPod);
  shop.Add(Hanging().pod.meta, world.engine());
  shop.BeginList();
  const auto successor = Hanging(world.now);
  shop.Add(successor.pod.meta, world.engine());
  world.Put(successor);
  shop.EndList(world.engine());
  const auto metrics = world.engine().Metrics();
  CHECK(metrics.watched_pods == 2);
  REQUIRE(metrics.stalls.size() == 1);
  CHECK(metrics.workloads[metrics.stalls[0].workload].ns == "other");
  CHECK(world.Story() == Story{kHangs, kHangs});
}

TEST_CASE("a node's clock may be minutes off") {
  const Duration skew = GENERATE(Duration{-12min}, Duration{12min});
  Cluster world;
  SECTION("readiness") {
    auto web = Serving();
    world.Put(web);
    world.Run(2h);
    world.Put(web.SetReady("app", world.now + skew, false));
    world.Run(5min - 1s);
    CHECK(world.Story().empty());
    world.Run(1s);
    CHECK(Stalls(world) == 1);
  }
  SECTION("crashes") {
    auto web = Serving();
    world.Put(web);
    world.Run(2h);
    for (int i = 0; i < 4; ++i) Crash(world, web, "app", 75s, skew);
    world.Run(149s);
    CHECK(world.Story() == Story{kCrashes});
    world.Run(1s);
    CHECK(world.Story() == Story{kCrashes, "Recovered"});
  }
}

TEST_CASE("a cause outlives its Events and a restart") {
  Cluster world;
  const PodBuilder web("web", {}, {"app"});
  world.Put(web);
  world.Put(web.Event("FailedAttachVolume",
                      "Multi-Attach error for volume \"pv-1\" Volume is already used by pod(s) old", kStart));
  world.Run(2h);
  const auto annotations = world.AnnotationsOf("web");
  world.ExpireEvents();
  world.Restart();
  world.Run(1h);
  CHECK(world.Story() == Story{"Preparing storage VolumeMultiAttach"});
  CHECK(world.AnnotationsOf("web") == annotations);
}

TEST_CASE("annotations that do not fit the Pod are removed, not believed") {
  const auto [stage, cause, since] = GENERATE(table<std::string, std::string, WallTime>({
      {"InitError", "ContainerCrashing", kStart},
      {"Crashing", "OOMKilled", kStart},
      {"Init", "InitNotFinishing", kStart - 1h},
      {"Init", "Gremlins", kStart},
  }));
  Cluster world;
  world.Run(2min);
  auto web = Hanging();
  web.pod.meta.annotations = {{"podstall.io/stage", stage},
                              {"podstall.io/cause", cause},
                              {"podstall.io/container", "migrate"},
                              {"podstall.io/since", FormatTime(since)}};
  world.Put(web);
  CHECK(world.Story().empty());
  CHECK(Stalls(world) == 0);
  CHECK(world.AnnotationsOf("web").empty());
}

TEST_CASE("limits follow their precedence") {
  engine::Policy policy{
      .rules = {{.namespaces = {"sh*"}, .selector = model::Selector("tier=batch"), .stall_after = 20min}},
      .limits = {.stages = {{Stage::kInit, 10min}}, .causes = {{Cause::kImagePullSlow, 30min}}}};
  model::Meta pod{.ns = "shop"};
  model::Namespace ns;
  const auto limit = [&](Cause cause = Cause::kInitNotFinishing, Stage stage = Stage::kInit,
                         bool scaling_up = false) {
    return engine::ObjectLimits(policy, pod, &ns).For(stage, cause, scaling_up);
  };
  CHECK(limit() == 10min);
  CHECK(limit(Cause::kImagePullSlow) == 30min);
  CHECK(limit(Cause::kMissingSecret) == 1min);
  CHECK(limit(Cause::kSchedulingGated, Stage::kPending) == 1h);
  CHECK(limit(Cause::kInsufficientResources, Stage::kPending, true) == 15min);
  pod.labels = {{"tier", "batch"}};
  CHECK(limit() == 20min);
  policy.stall_after = 30s;
  CHECK(limit(Cause::kSchedulingGated, Stage::kPending) == 30s);
  ns.meta.annotations = {{"podstall.io/stall-after", "2m"}};
  CHECK(limit() == 2min);
  pod.annotations = {{"podstall.io/stall-after", "3m"}};
  CHECK(limit() == 3min);
  policy.allow_overrides = false;
  CHECK(limit() == 30s);
}

TEST_CASE("ignoring a stall or raising its limit withdraws it without a recovery") {
  Cluster world;
  world.Put(Hanging());
  world.Run(5min);
  SECTION("by the Namespace") {
    world.Put(model::Namespace{{.name = "shop", .annotations = {{"podstall.io/ignore", "true"}}}});
  }
  SECTION("by the configuration") { world.engine().SetPolicy({.stall_after = 1h}); }
  SECTION("by the Pod") {
    auto web = Hanging();
    web.pod.meta.annotations = {{"podstall.io/stall-after", "1h"}};
    world.Put(web);
  }
  world.Run(1s);
  CHECK(world.Story() == Story{kHangs});
  CHECK(Stalls(world) == 0);
  CHECK(world.AnnotationsOf("web").empty());
}

TEST_CASE("a malformed override is named once and passed over") {
  Cluster world;
  auto web = Hanging();
  web.pod.meta.annotations = {{"podstall.io/stall-after", "soon"}};
  world.Put(web);
  world.Run(4min);
  CHECK(world.problems ==
        Story{R"(Pod shop/web: podstall.io/stall-after is "soon"; write a duration such as 20m)"});
  CHECK(world.Story() == Story{kHangs});
}

TEST_CASE("a refusal lasts until a Pod appears or none is wanted") {
  Cluster world;
  auto db = OwnerOf(model::Kind::kStatefulSet, "db", 1, 0);
  world.Put(db);
  world.Put(Refusal(db, R"(pods "db-0" is forbidden: exceeded quota: cpu, requested: cpu=1)", kStart));
  world.Run(1min);
  world.Put(Refusal(db, R"(pods "db-0" is forbidden: violates PodSecurity "restricted:latest": privileged)",
                    world.now));
  world.Restart();
  Story story{"NotCreated admission QuotaExceeded", "NotCreated admission PodSecurityDenied"};
  world.Run(10s);
  SECTION("a Pod") {
    world.Put(PodBuilder("db-0", {}, {"app"}, world.now).OwnedBy("StatefulSet", "db"));
    story.emplace_back("Recovered");
  }
  SECTION("scaled to zero, and up again") {
    db.wanted = 0;
    world.Put(db);
    db.wanted = 1;
    world.Put(db);
  }
  SECTION("deleted") { world.Delete(db.kind, db.meta); }
  CHECK(world.Story() == story);
  CHECK(Stalls(world) == 0);
}

TEST_CASE("a CronJob whose Jobs are refused stalls once and recovers once") {
  Cluster world;
  for (const char* name : {"report-1", "report-2"}) {
    auto job = OwnerOf(model::Kind::kJob, name, 1, 0);
    job.meta.owners = {{"batch/v1", "CronJob", "report", "uid-report", true}};
    world.Put(job);
    world.Put(Refusal(job, name, world.now));
    world.Run(2min);
  }
  for (const char* name : {"report-1", "report-2"})
    world.Put(PodBuilder(name, {}, {"app"}, world.now).OwnedBy("Job", name));
  CHECK(world.Story() == Story{"NotCreated admission PodCreationRefused", "Recovered"});
}

TEST_CASE("a policy's answer is not published for an owner whose template is unknown") {
  Cluster world;
  world.Put(Refusal(OwnerOf(model::Kind::kCronJob, "report", 1, 0),
                    R"(admission webhook "policy" denied the request: letmein is plain text)", world.now));
  world.Run(2min);
  const auto reports = world.engine().List({}, world.now);
  CHECK(reports.at(0).finding.message ==
        R"(Its Jobs cannot be created: admission webhook "policy" denied the request: ***.)");
}

TEST_CASE("a CronJob's next run replaces a failed Pod, although Pods are listed before Jobs") {
  Cluster world;
  const auto run = [&](const std::string& name) {
    auto job = OwnerOf(model::Kind::kJob, name, 1, 1);
    job.meta.owners = {{"batch/v1", "CronJob", "report", "uid-report", true}};
    world.Put(job);
    auto pod = PodBuilder(name, {"migrate"}, {"app"}, world.now).OwnedBy("Job", name);
    pod.pod.spec.restart_policy = "Never";
    return pod.Start("migrate", world.now, false);
  };
  auto failed = run("first").Exit("migrate", world.now, 1);
  failed.pod.status.phase = "Failed";
  world.Put(failed);
  world.Run(1min);
  world.Restart();
  CHECK(Stalls(world) == 1);
  world.Put(run("second").Exit("migrate", world.now, 0));
  CHECK(Stalls(world) == 0);
  world.Restart();
  CHECK(Stalls(world) == 0);
}

TEST_CASE("a deleted Pod's evidence goes with it") {
  Cluster world;
  const auto web = Hanging();
  world.Put(web);
  world.Put(web.Event("Started", "", kStart, "migrate"));
  CHECK(world.engine().Metrics().evidence_bytes > 0);
  world.Delete(Kind::kPod, web.pod.meta);
  CHECK(world.engine().Metrics().evidence_bytes == 0);
}

TEST_CASE("a Pod counts towards its top owner, whenever that is seen") {
  Cluster world;
  auto pod = Hanging().OwnedBy("Job", "report-1");
  pod.Spec("migrate").resources.requests = {{"cpu", "2"}};
  pod.Spec("app").resources.requests = {{"cpu", "250m"}};
  world.Put(pod);
  auto job = OwnerOf(model::Kind::kJob, "report-1", 1, 1);
  job.meta.owners = {{"batch/v1", "CronJob", "report", "uid-report", true}};
  world.Put(job);
  const auto workloads = world.engine().Metrics().workloads;
  REQUIRE(workloads.size() == 1);
  CHECK(workloads[0].name == model::WorkloadName{"CronJob", "report"});
  CHECK(workloads[0].counts.pods == 1);
  CHECK(static_cast<int64_t>(workloads[0].counts.overhead_cpu_millis) == 1750);
}

TEST_CASE("a Pod whose requests differ from its siblings' counts with its own") {
  Cluster world;
  const auto replica = [](const std::string& name, const std::string& cpu) {
    auto pod = PodBuilder(name, {"migrate"}, {"app"}).OwnedBy("StatefulSet", "db");
    pod.Spec("migrate").resources.requests = {{"cpu", cpu}};
    return pod.pod;
  };
  const auto overhead = [&] {
    return static_cast<int64_t>(world.engine().Metrics().workloads.at(0).counts.overhead_cpu_millis);
  };
  world.Put(replica("db-0", "2"));
  world.Put(replica("db-1", "500m"));
  CHECK(overhead() == 2500);
  world.Put(replica("db-0", "1"));
  CHECK(overhead() == 1500);
  world.Delete(Kind::kPod, replica("db-1", "").meta);
  CHECK(overhead() == 1000);
}

TEST_CASE("evidence stays within its budget, and what a stall hangs on goes last") {
  engine::Engine engine({}, {.started = kStart, .max_evidence_bytes = 50'000});
  const auto tell = [&](const model::Event& event) { engine.Put(event, true, kStart); };
  const PodBuilder web("web", {}, {"app"});
  engine.Put(web.pod, true, kStart);
  tell(web.Event("FailedMount", R"(MountVolume.SetUp failed for volume "tls" : secret "tls" not found)",
                 kStart));
  for (int i = 0; i < 2000; ++i)
    tell(PodBuilder(std::to_string(i), {}, {"app"}).Event("Started", "", kStart, "app"));
  engine.Advance(kStart + 1min);
  const auto metrics = engine.Metrics();
  CHECK(metrics.evidence_bytes <= 50'000);
  REQUIRE(metrics.stalls.size() == 1);
  CHECK(metrics.stalls[0].cause == Cause::kMissingSecret);
}

TEST_CASE("a packed Pod is the same Pod") {
  for (const char* name : {"never-ready", "killed-by-liveness", "init-fails", "post-start-hangs", "gated",
                           "unbound-claim", "finalizer-pending", "too-big"}) {
    INFO(name);
    auto pod = Replay(name)->Snapshot().pods.at(0);
    for (const size_t length : {0, 100, 20'000}) {  // Lengths of one, two and three bytes.
      pod.status.message.assign(length, 'x');
      CHECK(model::Unpack(model::Pack(pod), pod.details) == pod);
    }
  }
}
