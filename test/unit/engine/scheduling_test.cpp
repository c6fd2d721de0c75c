// What autoscalers, sizes, devices and groups add to the scheduler's verdict on a Pending Pod.
#include <catch2/catch.hpp>

#include "builders.h"
#include "diagnosis/catalogue.h"

using namespace podstall;
using namespace podstall::test;
using Catch::Contains;
using Catch::EndsWith;

namespace {

constexpr const char* kGpu = "nvidia.com/gpu";

PodBuilder ShortOf(const std::string& reasons, const model::StringMap& requests = {}) {
  auto pod = PodBuilder("web", {}, {"app"}).Unscheduled("0/2 nodes are available: " + reasons + ".");
  pod.Spec("app").resources.requests = requests;
  return pod;
}

model::Node Sized(const std::string& name, const model::StringMap& allocatable) {
  return {.meta = {.name = name}, .allocatable = allocatable};
}

// "Cause message", as of 20 minutes after the start.
std::string Said(const model::Snapshot& snapshot) {
  const auto finding = Judge(snapshot, {}, kStart + 20min).at(0).finding;
  return std::string(Name(finding.cause)) + " " + finding.message;
}

bool HasMoreTime(const model::Snapshot& snapshot) { return StallIn(snapshot, kStart + 6min) == "well"; }

model::Event LaunchError(const std::string& claim, const std::string& ns = "default") {
  return {.meta = {.name = claim, .ns = ns, .uid = "event-" + claim},
          .about = {.kind = "NodeClaim", .name = claim, .uid = "uid-" + claim},
          .reason = "InsufficientCapacityError",
          .message = "NodeClaim " + claim + " event: creating instance, no g5.xlarge in this zone",
          .last_timestamp = kStart + 10s};
}

}  // namespace

TEST_CASE("an autoscaler's refusal or failure is quoted, and ends the time for scaling up") {
  const auto [reason, text, expected] = GENERATE(table<std::string, std::string, std::string>({
      {"NotTriggerScaleUp", "pod didn't trigger scale-up: 1 max node group size reached",
       "; the autoscaler will add no node: 1 max node group size reached."},
      {"NotTriggerScaleUp", "pod didn't trigger scale-up (it wouldn't fit if a new node is added): ",
       "; the autoscaler will add no node."},
      {"FailedScaleUp", "Node scale up in zones b associated with this pod failed: GCE quota exceeded.",
       "; the autoscaler failed to add a node: Node scale up in zones b associated with this pod failed: GCE "
       "quota exceeded."},
      {"FailedScheduling",
       R"(Failed to schedule pod, incompatible with nodepool "a", daemonset overhead={"cpu":"1"}, did not tolerate x=y:NoSchedule; )"
       R"(incompatible with nodepool "b", daemonset overhead={"cpu":"1"}, no instance type satisfied resources {"cpu":"9"} )"
       R"(and requirements arch In [amd64], os In [linux] (no instance type has enough resources))",
       R"(no node: incompatible with nodepool "b", no instance type satisfied resources {"cpu":"9"} (no instance type has enough resources); )"
       R"(incompatible with nodepool "a", did not tolerate x=y:NoSchedule.)"},
      {"FailedScheduling",
       R"(Failed to schedule pod, no instance type has enough resources, requirements=arch In [amd64], os In [linux], resources={"cpu":"9"})",
       R"(no node: no instance type has enough resources, resources={"cpu":"9"}.)"},
  }));
  const auto web = ShortOf("2 Insufficient cpu");
  model::Snapshot snapshot{.pods = {web},
                           .events = {web.Event("TriggeredScaleUp", "pod triggered scale-up", kStart)}};
  CHECK(HasMoreTime(snapshot));
  snapshot.events.push_back(web.Event(reason, text, kStart + 1min));
  CHECK(!HasMoreTime(snapshot));
  CHECK_THAT(Said(snapshot), Contains("InsufficientResources") && EndsWith(expected));

  snapshot.events.push_back(web.Event("Nominated", "Pod should schedule on: node/b", kStart + 2min));
  CHECK(HasMoreTime(snapshot));
}

TEST_CASE(
    "a long verdict of the scheduler leaves room for the autoscaler's, and a back-off keeps its cause") {
  std::string reasons = "1 Insufficient cpu";
  for (int i = 0; i < 30; ++i)
    reasons += ", 1 node(s) had untolerated taint {team-" + std::to_string(i) + ": true}";
  const auto web = ShortOf(reasons);
  CHECK_THAT(Said({.pods = {web},
                   .events = {web.Event("FailedScaleUp", std::string(200, 'x') + " out of quota", kStart),
                              web.Event("NotTriggerScaleUp", "pod didn't trigger scale-up: 1 in backoff",
                                        kStart + 1min)}}),
             Contains("no node: 1 in backoff; an earlier launch failed: xx") && EndsWith("out of quota."));
}

TEST_CASE("the NodeClaim that a Pod is promised decides whether a node is coming") {
  const auto web = ShortOf("2 Insufficient cpu");
  const auto promise = [&](const std::string& claim, WallTime at) {
    return web.Event("Nominated", "Pod should schedule on: nodeclaim/" + claim, at);
  };
  const auto claim = [](model::Condition condition) {
    return model::NodeClaim{.meta = {.name = "gpu-1"}, .conditions = {std::move(condition)}};
  };
  model::Snapshot snapshot{.pods = {web}, .events = {promise("gpu-1", kStart)}};

  SECTION("failures of other claims, and Events that a tenant wrote, do not count") {
    snapshot.events.insert(snapshot.events.end(), {LaunchError("gpu-2"), LaunchError("gpu-1", "tenant")});
    snapshot.Add(
        claim({"Launched", "Unknown", "AwaitingReconciliation", "object is awaiting reconciliation"}));
    CHECK(HasMoreTime(snapshot));
    CHECK_THAT(Said(snapshot), EndsWith("an autoscaler is adding a node, NodeClaim gpu-1."));
  }
  SECTION("its condition") {
    snapshot.Add(claim({"Launched", "Unknown", "LaunchFailed", "not authorized"}));
    CHECK(!HasMoreTime(snapshot));
    CHECK_THAT(Said(snapshot), EndsWith("failed to launch NodeClaim gpu-1: not authorized."));
  }
  SECTION("a machine that has not joined") {
    snapshot.Add(claim({"Registered", "Unknown", "NodeNotFound", "Node not registered with cluster"}));
    CHECK(HasMoreTime(snapshot));
    CHECK_THAT(Said(snapshot), EndsWith("NodeClaim gpu-1: Node not registered with cluster."));
  }
  SECTION("its Event, and then another claim") {
    snapshot.events.push_back(LaunchError("gpu-1"));
    CHECK(!HasMoreTime(snapshot));
    snapshot.events.push_back(promise("gpu-2", kStart + 1min));
    CHECK(HasMoreTime(snapshot));
    CHECK_THAT(Said(snapshot), EndsWith("gpu-2, in place of gpu-1; an earlier launch failed: creating "
                                        "instance, no g5.xlarge in this zone."));
  }
  SECTION("many promises push nothing else out") {
    snapshot.events.push_back(web.Event("FailedScaleUp", "out of quota", kStart));
    for (int i = 2; i < 100; ++i)
      snapshot.events.push_back(promise("gpu-" + std::to_string(i), kStart + i * 1s));
    CHECK_THAT(Said(snapshot),
               EndsWith("gpu-99, in place of gpu-98; an earlier launch failed: out of quota."));
  }
  SECTION("its Event wakes a Pod that is being watched") {
    World world;
    world.Put(web);
    world.Put(promise("gpu-1", kStart));
    world.Run(6min);
    CHECK(world.Story().empty());
    world.Put(LaunchError("gpu-1"));
    world.Run(1s);
    CHECK(world.Story() == std::vector<std::string>{"Pending scheduler InsufficientResources"});
  }
}

TEST_CASE("a Pod that is short of room is told what it asks for and what nodes offer") {
  std::vector nodes{Sized("a", {{"cpu", "3920m"}, {"memory", "15Gi"}, {kGpu, "0"}}),
                    Sized("b", {{"cpu", "2"}, {"memory", "31Gi"}})};
  const auto said = [&](const std::string& reasons, const model::StringMap& requests) {
    return Said({.pods = {ShortOf(reasons, requests)}, .nodes = nodes});
  };
  const auto for_gpu = [&] { return said("1 Insufficient nvidia.com/gpu", {{kGpu, "1"}}); };

  CHECK_THAT(said("2 Insufficient cpu, 1 Insufficient memory", {{"cpu", "6"}, {"memory", "1Gi"}}),
             EndsWith("memory); it asks for 6 of CPU, and no node that it may use offers more than 3920m."));
  CHECK_THAT(said("1 Insufficient cpu, 1 Insufficient memory", {{"cpu", "1"}, {"memory", "1Gi"}}),
             EndsWith("; it asks for 1 of CPU and 1Gi of memory, and the nodes that it may use offer up to "
                      "3920m and 31Gi, less what other Pods have requested."));
  CHECK_THAT(for_gpu(), EndsWith("1 of nvidia.com/gpu, and no node has that resource at all."));

  nodes[1].allocatable.emplace_back(kGpu, "4");
  CHECK_THAT(said("2 Insufficient nvidia.com/gpus", {{"nvidia.com/gpus", "1"}}),
             EndsWith("at all (nvidia.com/gpu exists)."));
  nodes[1].taints = {{"gpu", "NoSchedule", "true"}};
  CHECK_THAT(for_gpu(), EndsWith("has taint gpu=true:NoSchedule, which it does not tolerate."));
  nodes[1].taints = {{"node.kubernetes.io/unreachable", "NoSchedule"}};
  CHECK_THAT(for_gpu(), EndsWith("the largest is down, starting or ill."));

  // A file that was trimmed proves nothing about the nodes.
  nodes[0].allocatable.clear();
  CHECK_THAT(for_gpu(), EndsWith("; it asks for 1 of nvidia.com/gpu."));
  nodes = {Sized("a", {{"cpu", "2"}})};
  CHECK_THAT(for_gpu(), EndsWith("; it asks for 1 of nvidia.com/gpu."));
}

TEST_CASE("a scheduler that waits for a device or a group is not called silent") {
  auto web = ShortOf("");
  web.pod.status.conditions.clear();
  const auto said = [&](std::vector<model::Event> events = {}) {
    return Said({.pods = {web}, .events = std::move(events)});
  };
  CHECK_THAT(said(), Contains("SchedulerSilent"));

  SECTION("a group") {
    web.pod.spec.group = "train";
    CHECK_THAT(said(), Contains("Unschedulable") && Contains("until PodGroup train exists"));
    web.pod.spec.scheduler = "other";
    CHECK_THAT(said(), Contains("SchedulerSilent"));
  }
  SECTION("a claim") {
    web.pod.spec.device_claims = {"", "gpu"};
    CHECK_THAT(said(), Contains("DeviceClaimPending") && Contains("ResourceClaim gpu is missing"));
    CHECK_THAT(said({web.Event("FailedResourceClaimCreation", R"(template "big" not found)", kStart)}),
               Contains("DeviceClaimPending") && Contains(R"(template "big" not found)"));
  }
  SECTION("a device that is being bound after an earlier refusal") {
    web.Unscheduled("0/2 nodes are available: 2 Insufficient cpu.");
    const auto binding = web.Event("BindingConditionsPending", "waiting for device on node a", kStart + 1min);
    CHECK_THAT(said({binding}), Contains("InsufficientResources"));
    web.pod.status.nominated_node = "a";
    CHECK_THAT(said({binding}), Contains("DeviceClaimPending") && EndsWith("on node a."));
  }
}

TEST_CASE("advice blames the autoscaler only where the Pod is not at fault") {
  using diagnosis::SubcauseNamed;
  const auto [pool, reason, text, special] =
      GENERATE(table<std::string, std::string, std::string, diagnosis::Subcause>({
          {"gpu", "TriggeredScaleUp", "pod triggered scale-up", SubcauseNamed("NodeComing")},
          {"gpu", "FailedScaleUp", "out of quota", SubcauseNamed("LaunchFailed")},
          {"gpu", "NotTriggerScaleUp", "1 max node group size reached", SubcauseNamed("AutoscalerLimit")},
          {"gpu", "NotTriggerScaleUp", "1 node(s) didn't match Pod's node affinity/selector",
           diagnosis::Subcause::kNone},
          {"genreal", "NotTriggerScaleUp", "1 max node group size reached", SubcauseNamed("LabelNearMiss")},
          {"general-xl", "TriggeredScaleUp", "pod triggered scale-up", SubcauseNamed("NodeComing")},
      }));
  CAPTURE(pool, text);
  auto web = ShortOf("2 node(s) didn't match Pod's node affinity/selector");
  web.pod.spec.node_selector = {{"pool", pool}};
  model::Snapshot snapshot{.pods = {web}, .events = {web.Event(reason, text, kStart)}};
  for (const char* name : {"a", "b"})
    snapshot.nodes.push_back({.meta = {.name = name, .labels = {{"pool", "general"}}}});
  const auto subcause = Judge(snapshot, {}, kStart + 20min).at(0).finding.subcause;
  CHECK((IsSpecial(subcause) ? subcause : diagnosis::Subcause::kNone) == special);
}

TEST_CASE("a reason has the same subcause alone as among others") {
  const auto [reason, subcause] = GENERATE(table<std::string, std::string>({
      {"Too many pods", "TooManyPods"},
      {"Insufficient nvidia.com/gpu", "DeviceShort"},
      {"node(s) exceed max volume count", "TooManyVolumes"},
      {"node(s) didn't match pod anti-affinity rules", "AntiAffinity"},
  }));
  const std::string others = GENERATE("", ", 1 node(s) had untolerated taint {gpu: true}");
  const auto finding = Judge({.pods = {ShortOf("1 " + reason + others)}}, {}, kStart + 20min).at(0).finding;
  CHECK(RowOf(finding.subcause).name == subcause);
}
