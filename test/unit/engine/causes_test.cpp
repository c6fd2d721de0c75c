#include <catch2/catch.hpp>

#include "builders.h"

using namespace podstall;
using namespace podstall::test;
using Catch::Contains;

namespace {

constexpr WallTime kLater = kStart + 20min;

struct Verdict {
  std::string answer;  // "stage holder Cause container", or "well".
  diagnosis::Finding finding;
};

Verdict Look(const PodBuilder& pod, std::vector<model::Event> events = {}, const std::string& node = "True",
             WallTime now = kLater) {
  const model::Snapshot snapshot{.pods = {pod.pod},
                                 .events = std::move(events),
                                 .nodes = {NodeThatIs(node, kStart)},
                                 .complete = {{model::Kind::kEvent, ""}}};
  const auto reports = Judge(snapshot, {}, now);
  if (reports.empty() || !reports[0].stalled) return {"well"};
  const auto& finding = reports[0].finding;
  std::string answer(Name(reports[0].stage));
  for (const auto part : {Name(finding.holder), Name(finding.cause), std::string_view{finding.container}}) {
    if (!part.empty()) answer.append(" ").append(part);
  }
  return {answer, finding};
}

PodBuilder Web(const std::vector<std::string>& apps = {"app"}) { return {"web", {}, apps}; }

// In back-off after its fifth run, which lasted `length`.
PodBuilder& Looping(PodBuilder& pod, const std::string& container, Duration length, int code,
                    const std::string& reason = "") {
  pod.Sandbox(kStart).Start(container, kLater - 1min - length).Exit(container, kLater - 1min, code, reason);
  pod.Wait(container, "CrashLoopBackOff", "back-off 1m20s restarting failed container=" + container)
      .Status(container)
      .restarts = 4;
  return pod;
}

}  // namespace

TEST_CASE("an Event names what holds a Pod that has no sandbox") {
  const auto [reason, message, answer] = GENERATE(table<std::string, std::string, std::string>({
      {"FailedAttachVolume",
       R"(AttachVolume.Attach failed for volume "pv" : rpc error: code = Internal desc = out of slots)",
       "storage VolumeAttachFailed"},
      {"FailedAttachVolume",
       R"(Multi-Attach error for volume "pv" Volume is already exclusively attached to one node)",
       "storage VolumeMultiAttach"},
      {"FailedMount", R"(MountVolume.SetUp failed for volume "nfs" : mount failed: exit status 32)",
       "storage VolumeMountFailed"},
      {"FailedMount",
       R"(MountVolume.SetUp failed for volume "conf" : configmap references non-existent config key: app.yaml)",
       "config MissingKey"},
      {"VolumePermissionChangeInProgress", "Setting volume ownership is taking longer than expected",
       "storage VolumePermissionChange"},
      {"FailedPrepareDynamicResources", "Failed to prepare dynamic resources: no driver",
       "runtime DevicePrepareFailed"},
      {"NetworkNotReady", "network is not ready: cni plugin not initialized", "network NetworkSetupFailed"},
      {"FailedCreatePodSandBox",
       R"(Failed to create pod sandbox: failed to setup network for sandbox "1a": failed to allocate for range 0: no IP addresses available in range set)",
       "network NoPodAddress"},
      {"FailedCreatePodSandBox", "Failed to create pod sandbox: gremlins", "runtime SandboxFailed"},
      {"Gremlins", "secret \"x\" not found", "unknown Unknown"},
  }));
  const PodBuilder web("web", {"migrate"}, {"app"});
  CHECK(Look(web, {web.Event(reason, message, kStart)}).answer == "Preparing " + answer);
}

TEST_CASE("a waiting container's status names its cause") {
  const auto [reason, message, answer] = GENERATE(table<std::string, std::string, std::string>({
      {"ErrImagePull", "no match for platform in manifest: not found", "registry ImagePlatformMismatch"},
      {"ErrImagePull", "toomanyrequests: You have reached your pull rate limit",
       "registry RegistryRateLimited"},
      {"ErrImagePull", "x509: certificate signed by unknown authority", "registry RegistryCertificate"},
      {"ErrImagePull", "gremlins", "registry ImagePullFailed"},
      {"ImagePullBackOff", R"(Back-off pulling image "not-found/denied:404": ErrImagePull: gremlins)",
       "registry ImagePullFailed"},
      {"CreateContainerConfigError", "gremlins", "config InvalidContainerConfig"},
      {"CreateContainerError", "gremlins", "runtime ContainerCreateFailed"},
      {"SomethingNew", "gremlins", "unknown Unknown"},
  }));
  const auto verdict = Look(Web().Sandbox(kStart).Wait("app", reason, message));
  CHECK(verdict.answer == "PodInitializing " + answer + " app");
  CHECK_THAT(verdict.finding.message, Contains(message.substr(message.size() - 8)));
}

TEST_CASE("the scheduler's message names the cause") {
  const auto [reason, answer] = GENERATE(table<std::string, std::string>({
      {"3 node(s) had untolerated taint {gpu: true}", "scheduler UntoleratedTaint"},
      {"3 node(s) didn't match pod anti-affinity rules", "scheduler PlacementRulesUnmet"},
      {"3 node(s) didn't have free ports for the requested pod ports", "scheduler HostPortConflict"},
      {"3 cannot allocate all claims", "scheduler DeviceClaimPending"},
      {"3 node(s) were unschedulable", "scheduler NoUsableNodes"},
      {"3 node(s) had volume node affinity conflict", "storage VolumeNodeConflict"},
      {"3 node(s) had gremlins", "scheduler Unschedulable"},
  }));
  const auto verdict = Look(Web().Unscheduled("0/3 nodes are available: " + reason +
                                              ". preemption: 0/3 nodes are available: 3 Insufficient cpu."));
  CHECK(verdict.answer == "Pending " + answer);
  CHECK_THAT(verdict.finding.message,
             Contains("0/3 nodes are available: " + reason) && !Contains("preemption"));
}

TEST_CASE("an unschedulable Pod is told of its init overhead, and waits longer for an autoscaler") {
  auto web =
      PodBuilder("web", {"migrate"}, {"app"}).Unscheduled("0/1 nodes are available: 1 Insufficient cpu.");
  web.Spec("migrate").resources.requests = {{"cpu", "2"}, {"memory", "1Gi"}};
  web.Spec("app").resources.requests = {{"cpu", "250m"}};
  CHECK_THAT(Look(web).finding.message, Catch::EndsWith("init containers add 1750m of CPU to its request."));

  const auto coming = web.Event("TriggeredScaleUp", "pod triggered scale-up", kStart);
  CHECK(Look(web, {coming}, "True", kStart + 14min).answer == "well");
  CHECK(Look(web, {coming}, "True", kStart + 15min).answer != "well");
  CHECK(Look(web, {coming, web.Event("FailedScaleUp", "out of quota", kStart + 1min)}, "True", kStart + 5min)
            .answer != "well");
}

TEST_CASE("Events that are stale or of another Pod explain nothing") {
  const auto web = Web();
  const auto mount = web.Event(
      "FailedMount", R"(MountVolume.SetUp failed for volume "tls" : secret "tls" not found)", kStart);
  const auto pulling =
      web.Event("Pulling", R"(Pulling image "registry.example.com/app:1")", kStart + 1min, "app");
  CHECK(Look(web, {mount, pulling}).answer == "PodInitializing registry ImagePullSlow app");

  const PodBuilder older("web", {}, {"app"}, kStart - 1h);
  CHECK(Look(web, {older.Event(mount.reason, mount.message, kStart)}).answer == "Preparing unknown Unknown");

  const auto attach =
      web.Event("FailedAttachVolume", R"(Multi-Attach error for volume "pv" Volume is already used)", kStart);
  const auto attached =
      web.Event("SuccessfulAttachVolume", R"(AttachVolume.Attach succeeded for volume "pv")", kStart + 6min);
  CHECK(Look(web, {attach, attached}).answer == "Preparing unknown Unknown");

  const auto other = web.Event("FailedMount", R"(MountVolume.SetUp failed for volume "nfs" : exit status 32)",
                               kStart + 10min);
  CHECK(Look(web, {mount, other}).answer == "Preparing storage VolumeMountFailed");

  const auto old_image = web.Event(
      "Failed", R"(Failed to pull image "registry.example.com/app:0": manifest unknown)", kStart, "app");
  CHECK(Look(Web().Sandbox(kStart).Wait("app", "ImagePullBackOff"), {old_image}).answer ==
        "PodInitializing registry ImagePullFailed app");
}

TEST_CASE("a volume's finding names its claim, or the object that lacks the key") {
  auto web = Web();
  web.pod.spec.volumes = {{.name = "conf", .config_map = "settings"}, {.name = "data", .claim = "db-data"}};
  const auto mount = web.Event(
      "FailedMount",
      R"(MountVolume.SetUp failed for volume "conf" : configmap references non-existent config key: app.yaml)",
      kStart + 1min);
  CHECK(Look(web, {mount}).finding.message ==
        "Volume conf needs key app.yaml of configmap/settings, which has no such key.");
  const auto attach = web.Event("FailedAttachVolume",
                                R"(Multi-Attach error for volume "pv-1" Volume is already used)", kStart);
  CHECK_THAT(Look(web, {attach}).finding.message, Catch::EndsWith("the Pod's claim is db-data."));
  CHECK(Look(web.Sandbox(kStart), {mount}).answer == "PodInitializing config MissingKey");
}

TEST_CASE("a recent crash is explained, although it is no stall") {
  auto web = Web();
  web.Spec("app").resources.limits = {{"memory", "1Gi"}};
  web.Start("app", kStart).Exit("app", kStart + 5h, 137, "OOMKilled").Start("app", kStart + 5h);
  const auto reports = Judge({.pods = {web.pod}}, {}, kStart + 5h + 9min);
  REQUIRE(reports.size() == 1);
  CHECK_FALSE(reports[0].stalled);
  CHECK(reports[0].finding.message ==
        "Container app was killed at its memory limit of 1Gi after 5h, which suggests a leak. It is running "
        "again.");
  CHECK(Judge({.pods = {web.pod}}, {}, kStart + 5h + 10min).empty());
}

TEST_CASE("a refused pull names the pull secret that is not there") {
  auto web = Web().Sandbox(kStart).Wait("app", "ErrImagePull", "401 Unauthorized");
  web.pod.spec.pull_secrets = {"regcred"};
  const auto missing = web.Event(
      "FailedToRetrieveImagePullSecret",
      "Unable to retrieve some image pull secrets (regcred); attempting to pull the image may not succeed.",
      kStart);
  CHECK_THAT(Look(web, {missing}).finding.message, Catch::EndsWith("did not find pull secret regcred."));
  const auto later = web.Event(
      "Failed", R"(Failed to pull image "registry.example.com/app:1": 401 Unauthorized)", kLater, "app");
  CHECK_THAT(Look(web, {missing, later}).finding.message,
             Catch::EndsWith("its imagePullSecrets are regcred."));
}

TEST_CASE("nothing is blamed within a grace period") {
  auto web = Web().Start("app", kStart);
  web.pod.meta.deleted = kLater + 1s;
  const auto reports = Judge({.pods = {web.pod}}, {}, kLater);
  REQUIRE(reports.size() == 1);
  CHECK(reports[0].finding.holder == diagnosis::Holder::kUnknown);
  CHECK_THAT(reports[0].finding.message, Contains("shutting down"));
}

TEST_CASE("two volumes that fail in turn give one steady cause") {
  const auto web = Web();
  const Duration lead = GENERATE(Duration{-2s}, Duration{2s});
  const auto verdict = Look(
      web, {web.Event("FailedMount", R"(MountVolume.SetUp failed for volume "a" : secret "s" not found)",
                      kStart + 1min + lead),
            web.Event("FailedMount", R"(MountVolume.SetUp failed for volume "b" : configmap "c" not found)",
                      kStart + 1min)});
  CHECK(verdict.answer == "Preparing config MissingSecret");
  CHECK_THAT(verdict.finding.message, Catch::EndsWith("; volume b has failed too."));
  REQUIRE(verdict.finding.evidence.size() == 2);
  CHECK_THAT(verdict.finding.evidence[1].For(Audience::kUser), Contains(R"(configmap "c" not found)"));
}

TEST_CASE("exit 137 is out of memory only when Kubernetes says so") {
  auto web = Web();
  web.Spec("app").resources.limits = {{"memory", "128Mi"}};
  SECTION("not said") {
    CHECK(Look(Looping(web, "app", 4s, 137)).answer == "Crashing app-container ContainerCrashing app");
  }
  SECTION("at the start") {
    const auto verdict = Look(Looping(web, "app", 4s, 137, "OOMKilled"));
    CHECK(verdict.answer == "Crashing app-container OOMKilled app");
    CHECK_THAT(verdict.finding.message, Contains("128Mi after 4s") && Contains("too low"));
  }
  SECTION("after hours") {
    Looping(web, "app", 3h, 137, "OOMKilled");
    CHECK_THAT(Look(web).finding.message, Contains("128Mi after 3h") && Contains("leak"));
  }
}

TEST_CASE("a probe's kill is known by its Event, whatever the exit code") {
  auto web = Web();
  web.Spec("app").liveness = model::Probe{.http = true, .port = {"8080"}, .path = "/healthz"};
  const auto killing = [&](WallTime at, int count) {
    return web.Event("Killing", "Container app failed liveness probe, will be restarted", at, "app", count);
  };
  const std::string killed = "Crashing probe KilledByLivenessProbe app";
  const std::string general = "Crashing app-container ContainerCrashing app";
  const int code = GENERATE(0, 137, 143);
  SECTION("in this run") {
    CHECK(Look(Looping(web, "app", 30s, code), {killing(kLater - 1min, 1)}).answer == killed);
  }
  SECTION("suppressed since") {
    CHECK(Look(Looping(web, "app", 30s, code), {killing(kStart + 3min, 4)}).answer == killed);
  }
  SECTION("in an earlier series of crashes") {
    Looping(web, "app", 30s, code).Status("app").restarts = 9;
    CHECK(Look(web, {killing(kStart - GENERATE(1h, 168h), 2)}).answer == general);
  }
  SECTION("suppressed for hours of one loop") {
    Looping(web, "app", 30s, code)
        .Wait("app", "CrashLoopBackOff", "back-off 5m0s restarting failed container");
    web.Status("app").restarts = 40;
    CHECK(Look(web, {killing(kStart - 2h, 9)}).answer == killed);
  }
  SECTION("no Event: no guess") { CHECK(Look(Looping(web, "app", 30s, code)).answer == general); }
  SECTION("an earlier kill does not explain a quick failure") {
    CHECK(Look(Looping(web, "app", 2s, 1), {killing(kStart + 3min, 4)}).answer == general);
  }
}

TEST_CASE("a dead node is to blame for whatever its Pods show") {
  auto web = Web();
  CHECK(Look(web, {}, "Unknown").answer == "Preparing node NodeNotReady");
  CHECK(Look(web, {}, "Unknown").finding.source == "node-1");
  web.Start("app", kStart).Condition(model::kReady, false, kStart + 1min);
  CHECK(Look(web, {}, "Unknown").answer == "NotReady node NodeNotReady");
  web.pod.meta.deleted = kStart + 6min;
  CHECK(Look(web, {}, "Unknown").answer == "Terminating node NodeNotReady");
  CHECK(Look(web, {web.Event("FailedKillPod", "error killing pod: timeout", kLater)}).answer ==
        "Terminating runtime KillFailed");

  auto unseen = Web();
  unseen.pod.status = {.phase = "Pending"};
  CHECK(Look(unseen).answer == "Preparing node KubeletSilent");
}

TEST_CASE("of several containers, the one that blocks the others is named") {
  SECTION("the one that cannot be pulled") {
    auto web = Web({"app", "cache"});
    Looping(web, "app", 1s, 1).Wait("cache", "ErrImagePull", "manifest unknown");
    CHECK(Look(web).answer == "PodInitializing registry ImageNotFound cache");
  }
  SECTION("the one whose hook holds the kubelet") {
    auto web = Web({"proxy", "app"});
    web.Spec("proxy").post_start = true;
    CHECK(Look(web, {web.Event("Started", "", kStart, "proxy")}).answer ==
          "PodInitializing app-container PostStartHookBlocked proxy");
    const auto pulling =
        web.Event("Pulling", R"(Pulling image "registry.example.com/app:1")", kStart + 5s, "app");
    CHECK(Look(web, {web.Event("Started", "", kStart, "proxy"), pulling}).answer ==
          "PodInitializing registry ImagePullSlow app");
  }
  SECTION("the sidecar that an init container waits for") {
    PodBuilder web("web", {"sidecar", "migrate"}, {"app"});
    Looping(web.Start("migrate", kStart, false), "sidecar", 5s, 1);
    CHECK(Look(web).answer == "Crashing init-container ContainerCrashing sidecar");
  }
}

TEST_CASE("a container that ended for good is a fault only if it failed") {
  auto job = Web({"app", "upload"});
  job.pod.spec.restart_policy = "Never";
  job.Start("app", kStart).Start("upload", kStart);
  SECTION("completed") { CHECK(Look(job.Exit("app", kStart + 1min, 0)).answer == "well"); }
  SECTION("failed") {
    CHECK(Look(job.Exit("app", kStart + 1min, 2)).answer == "NotReady app-container ContainerFailed app");
  }
}

TEST_CASE("an evicted Pod did not fail in init") {
  PodBuilder web("web", {"migrate"}, {"app"});
  web.Start("migrate", kStart, false).Exit("migrate", kLater, 137);
  web.pod.status.phase = "Failed";
  web.pod.status.reason = "Evicted";
  CHECK(Look(web).answer == "well");
}

TEST_CASE("a sandbox that keeps dying is a stall, although each restarts the clocks") {
  auto web = Web();
  web.Start("app", kLater - 20s).Exit("app", kLater - 10s, 143);
  auto changed = web.Event("SandboxChanged", "Pod sandbox changed, it will be killed and re-created.",
                           kLater - 10s, "", 9);
  changed.first_timestamp = kStart;
  CHECK(Look(web, {changed}).answer == "Preparing runtime SandboxFailed");
}

TEST_CASE("what a container wrote is evidence, and never part of the message") {
  auto web = Web();
  web.Spec("app").readiness = model::Probe{.exec = true};
  web.Spec("app").post_start = true;
  std::vector<model::Event> events;
  SECTION("termination message") { Looping(web, "app", 1s, 1).Status("app").last->message = "hunter2"; }
  SECTION("probe output") {
    events = {
        web.Start("app", kStart, false).Event("Unhealthy", "Readiness probe failed: hunter2", kLater, "app")};
  }
  SECTION("hook output") {
    events = {
        Looping(web, "app", 1s, 137).Event("FailedPostStartHook", "hook failed: hunter2", kLater, "app")};
  }
  const auto finding = Look(web, events).finding;
  CHECK_THAT(finding.message, Contains("Container app") && !Contains("hunter2"));
  CHECK(std::ranges::any_of(LinesFor(Audience::kUser, finding.evidence),
                            [](const std::string& line) { return line.ends_with("hunter2"); }));
}

TEST_CASE("a message is bounded, printable, and keeps the end of a long error") {
  const auto error = "\x1b[2J\xff" + std::string(5000, 'x') + " so the cause is gremlins";
  const auto message = Look(Web().Sandbox(kStart).Wait("app", "CreateContainerError", error)).finding.message;
  CHECK(message.size() <= 900);
  CHECK_THAT(message, Catch::EndsWith("gremlins.") && !Contains("\x1b") && !Contains("\xff"));
}
