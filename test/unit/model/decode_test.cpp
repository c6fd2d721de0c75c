#include "model/decode.h"

#include <catch2/catch.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <protozero/pbf_reader.hpp>
#include <set>

#include "base/error.h"
#include "base/file.h"
#include "model/event.h"
#include "model/limit_range.h"
#include "model/selector.h"

using namespace podstall;
using namespace podstall::model;
using namespace std::string_literals;
using nlohmann::json;
using Names = std::vector<std::string>;

namespace {

// test/data/objects holds what a real API server sent, as KIND-NAME.json, .pb and .status.
std::string Saved(const std::string& file) { return ReadFile("test/data/objects/" + file, 1 << 20); }

Names Stems(std::string_view extension) {
  Names stems;
  for (const auto& entry : std::filesystem::directory_iterator("test/data/objects")) {
    if (entry.path().extension() == extension) stems.push_back(entry.path().stem());
  }
  return stems;
}

std::string Bare(const std::string& stem) {
  const std::string envelope = Saved(stem + ".pb").substr(4);
  protozero::pbf_reader reader(envelope);
  REQUIRE(reader.next(2));
  return reader.get_string();
}

template <class Record>
Record Decoded(const std::string& text, Kind kind = kKindOf<Record>) {
  return FromJson<Record>(json::parse(text), kind);
}

// The saved object, on which both readers must agree.
template <class Record>
Record Read(const std::string& stem, Kind kind = kKindOf<Record>) {
  const auto from_json = Decoded<Record>(Saved(stem + ".json"), kind);
  auto record = FromProtobuf<Record>(Bare(stem), kind);
  INFO(stem);
  CHECK((record == from_json));
  CHECK(record.meta.uid.size() == 36);
  CHECK(record.meta.created.has_value());
  return record;
}

Workload ReadWorkload(const std::string& stem, Kind kind) { return Read<Workload>(stem, kind); }

ContainerStatus Exited(int code, const std::string& reason) {
  return {.terminated = Terminated{.exit_code = code, .reason = reason}};
}

}  // namespace

TEST_CASE("protobuf and JSON give equal records for every saved object") {
  const Names stems = Stems(".pb");
  REQUIRE(stems.size() > 50);
  for (const std::string& stem : stems) {
    const Kind kind = ParseKind(json::parse(Saved(stem + ".json")).at("kind").get<std::string>()).value();
    std::visit([&]<class Record>(const Record&) { Read<Record>(stem, kind); }, BlankObject(kind));
  }
}

TEST_CASE("every kind that the controller watches has a saved object") {
  std::set<std::string> saved;
  for (const std::string& stem : Stems(".pb"))
    saved.insert(json::parse(Saved(stem + ".json")).at("kind").get<std::string>());
  for (const auto& info : kKinds) {
    INFO(info.name);
    CHECK((info.evidence.empty() || saved.contains(std::string(info.name))));
  }
}

TEST_CASE("an object's identity can be read although the rest cannot") {
  const std::string broken = Bare("pod-healthy") + "\x1A\x02\x0A\x7F";
  CHECK_THROWS_AS(FromProtobuf<Pod>(broken), Error);
  CHECK(IdentityFromProtobuf(broken).uid == Read<Pod>("pod-healthy").meta.uid);
}

TEST_CASE("a Pod's metadata and spec are filled") {
  const Pod pod = Read<Pod>("pod-everything");
  CHECK(pod.meta.name == "everything");
  CHECK(pod.meta.ns == "shop");
  CHECK(pod.meta.labels == StringMap{{"app", "everything"}, {"app.kubernetes.io/version", "1.4.2"}});
  CHECK(pod.meta.annotations ==
        StringMap{{"podstall.io/ignore", "false"}, {"podstall.io/stall-after", "20m"}});
  CHECK(pod.meta.finalizers == Names{"example.com/backup", "example.com/audit"});

  const PodSpec& spec = pod.spec;
  CHECK(Names{spec.service_account, spec.runtime_class, spec.scheduler, spec.restart_policy} ==
        Names{"api", "heavy", "batch-scheduler", "OnFailure"});
  CHECK(spec.scheduling_gates == Names{"example.com/queue", "example.com/quota"});
  CHECK(spec.readiness_gates == Names{"example.com/load-balancer"});
  CHECK(spec.pull_secrets == Names{"registry", "mirror"});
  CHECK(spec.overhead == StringMap{{"cpu", "250m"}, {"memory", "120Mi"}});
  CHECK(spec.resources.limits == StringMap{{"cpu", "4"}, {"memory", "4Gi"}});
  CHECK(pod.Claims() == Names{"orders", "everything-scratch"});

  REQUIRE(spec.init_containers.size() == 3);
  const Container& proxy = spec.init_containers[0];
  CHECK(proxy.IsSidecar());
  CHECK_FALSE(proxy.post_start);
  CHECK(
      proxy.startup ==
      Probe{.http = true, .port = {"15021"}, .path = "/ready", .period_seconds = 2, .failure_threshold = 30});
  CHECK(proxy.readiness == Probe{.grpc = true, .port = {"15022"}, .initial_delay_seconds = 3});
  CHECK_FALSE(spec.init_containers[1].IsSidecar());
  CHECK(spec.init_containers[1].resources.requests == StringMap{{"cpu", "2"}, {"memory", "1536Mi"}});

  const Container& app = spec.containers.at(0);
  CHECK(app.image == "registry.example.com/shop/api:1.4.2");
  CHECK(app.post_start);
  CHECK(app.liveness == Probe{.exec = true, .initial_delay_seconds = 13, .failure_threshold = 6});
  CHECK(app.startup.value().tcp);
  CHECK(app.startup.value().port.text == "http");
  CHECK(Get(app.resources.limits, "example.com/fpga") == "1");
}

TEST_CASE("details are read for a Pod that may be held up") {
  CHECK(Read<Pod>("pod-healthy").details == nullptr);
  CHECK(Read<Pod>("pod-completed").details == nullptr);
  const Pod pod = Read<Pod>("pod-init-hangs");
  REQUIRE(pod.details != nullptr);
  CHECK(pod.details->UsesClusterDns());
  CHECK_FALSE(pod.details->containers.back().command.empty());

  CHECK((Unpack(Pack(pod), pod.details) == Read<Pod>("pod-init-hangs")));
  CHECK(Decoded<Pod>(R"({"spec": {"containers": [{"name": "app", "env": "REDACTED"}]}})")
            .spec.containers.size() == 1);
}

TEST_CASE("Pods share their details only if those are equal, and they are of one namespace") {
  const std::string bytes = Bare("pod-init-hangs");
  const auto pod = FromProtobuf<Pod>(bytes);
  const auto details_with_other = [&](const std::string& text) {
    std::string changed = bytes;
    for (size_t at = 0; (at = changed.find(text, at)) != std::string::npos;) changed[at] = '_';
    REQUIRE(changed != bytes);
    return FromProtobuf<Pod>(changed).details;
  };
  CHECK(details_with_other(pod.spec.node).get() == pod.details.get());
  CHECK(details_with_other("kube-api-access-").get() == pod.details.get());
  CHECK(details_with_other(pod.meta.ns).get() != pod.details.get());
  CHECK((*details_with_other(pod.details->containers.back().command.For(Audience::kRules).back()) !=
         *pod.details));
}

TEST_CASE("Services, their endpoints, policies and classes are filled") {
  const auto service = Read<Service>("service-ledger");
  CHECK((service.IsHeadless() && service.publishes_unready));
  CHECK(service.selector == StringMap{{"app", "ledger"}});
  CHECK((service.ports.at(0) == ServicePort{"sql", "TCP", 5432, {"postgres"}}));

  const auto slice = Read<EndpointSlice>("endpointslice-ledger-1");
  CHECK(slice.meta.labels == StringMap{{"kubernetes.io/service-name", "ledger"}});
  CHECK((slice.endpoints.at(0) == Endpoint{true, false, "ledger-0"}));
  CHECK(slice.ports.at(0).port == 15432);

  const auto policy = Read<NetworkPolicy>("networkpolicy-ledger");
  CHECK(policy.types == Names{"Ingress", "Egress"});
  const auto& rule = policy.ingress.at(0);
  CHECK((rule.peers.at(0).namespaces == LabelSelector{}));
  CHECK(rule.peers.at(0).pods.value().expressions.at(0).values == Names{"api"});
  CHECK(rule.peers.at(1).ip_block);
  CHECK((rule.ports.at(1) == PolicyPort{"UDP", {"7000"}, 8000}));
  CHECK(policy.egress.size() == 2);

  const auto storage = Read<StorageClass>("storageclass-fast");
  CHECK(Names{storage.provisioner, storage.binding_mode} ==
        Names{"disk.csi.example.com", "WaitForFirstConsumer"});
  CHECK_FALSE(storage.IsDefault());
}

TEST_CASE("a PersistentVolume is filled") {
  const auto volume = Read<PersistentVolume>("persistentvolume-archive");
  CHECK(volume.meta.labels == StringMap{{"tier", "cold"}});
  CHECK(volume.Size().AsBytes() == "20Gi");
  CHECK(volume.access_modes == Names{"ReadWriteOnce", "ReadOnlyMany"});
  CHECK(Names{volume.storage_class, volume.volume_mode, volume.reclaim_policy, volume.claim_ns, volume.claim,
              volume.driver, volume.handle} ==
        Names{"cold", "Block", "Retain", "shop", "archive", "disk.csi.example.com", "vol-0a1b2c"});
  CHECK(volume.node_terms.at(0).labels.at(0).values == Names{"a"});
}

TEST_CASE("a Pod's status is filled") {
  const Pod healthy = Read<Pod>("pod-healthy");
  CHECK(healthy.spec.node == "node-1");
  CHECK(healthy.status.phase == "Running");
  CHECK_FALSE(healthy.status.pod_ip.empty());
  CHECK(healthy.IsReady());
  CHECK(Find(healthy.status.conditions, kReady)->changed >= healthy.status.accepted.value());
  const ContainerStatus& app = healthy.status.containers.at(0);
  CHECK((app.ready && app.started && app.running.value().started >= healthy.meta.created));

  const Terminated exit =
      Read<Pod>("pod-init-fails-for-good").status.init_containers.at(0).terminated.value();
  CHECK(exit.exit_code == 3);
  CHECK(exit.reason == "Error");
  CHECK(exit.finished >= exit.started.value());

  const ContainerStatus crashing = Read<Pod>("pod-no-such-command").status.containers.at(0);
  CHECK(crashing.restarts >= 3);
  CHECK(crashing.last.value().reason == "StartError");
  CHECK_THAT(crashing.last->message.For(Audience::kRules), Catch::Contains("/srv/start"));
  CHECK_FALSE(crashing.last->started.has_value());  // The runtime writes 1970.

  const Waiting waiting = Read<Pod>("pod-missing-secret-env").status.containers.at(0).waiting.value();
  CHECK(waiting.reason == "CreateContainerConfigError");
  CHECK_THAT(waiting.message, Catch::EndsWith("not found"));
  CHECK(Read<Pod>("pod-finalizer-pending").meta.deleted.has_value());
  CHECK_THAT(Read<Pod>("pod-rejected-by-kubelet").status.message, Catch::StartsWith("Pod was rejected"));
  CHECK_THAT(Find(Read<Pod>("pod-too-big").status.conditions, kScheduled)->message,
             Catch::Contains("Insufficient cpu"));
}

TEST_CASE("Events of both kinds and both APIs are filled") {
  const Event counted = Read<Event>("event-back-off");
  CHECK(Names{counted.type, counted.reason, counted.about.kind, counted.about.name} ==
        Names{"Warning", "BackOff", "Pod", "init-fails"});
  CHECK(counted.about.Container() == "waitfor");
  CHECK(counted.about.uid == Read<Pod>("pod-init-fails").meta.uid);
  CHECK(counted.Count() > 1);
  CHECK(counted.Last() > counted.First());

  const Event series = Read<Event>("event-series");
  CHECK(series.series_count > 1);
  CHECK(series.Last() > series.event_time.value());
  CHECK_THAT(series.message, Catch::Contains("nodes are available"));
  CHECK((Decoded<Event>(Saved("event-series.events-v1.json")) == series));
}

TEST_CASE("Nodes, Namespaces and workloads are filled") {
  CHECK(IsTrue(Read<Node>("node-node-1").conditions, "Ready"));
  CHECK((Read<Node>("node-node-gone").taints ==
         std::vector<Taint>{{"node.kubernetes.io/unreachable", "NoSchedule"},
                            {"node.kubernetes.io/unreachable", "NoExecute"}}));
  CHECK(Get(Read<Namespace>("namespace-shop").meta.annotations, "podstall.io/stall-after") == "20m");

  const auto counts = [](const Workload& w) {
    return std::vector{w.wanted, w.current, w.updated, w.ready, w.available};
  };
  const Workload web = ReadWorkload("deployment-web", Kind::kDeployment);
  CHECK(counts(web) == std::vector{2, 2, 2, 2, 2});
  CHECK(web.observed_generation == 1);
  CHECK(web.match_labels == StringMap{{"app", "web"}});
  CHECK(web.template_spec.init_containers.at(0).name == "migrate");
  CHECK(Find(web.conditions, "Progressing")->reason == "NewReplicaSetAvailable");

  const Workload replicas = ReadWorkload("replicaset-web", Kind::kReplicaSet);
  CHECK(counts(replicas) == std::vector{2, 2, 0, 2, 2});
  CHECK(replicas.meta.owners == std::vector<Owner>{{"apps/v1", "Deployment", "web", web.meta.uid, true}});
  CHECK(Get(replicas.meta.annotations, kRevisionAnnotation) == "1");
  CHECK(replicas.template_spec == PodSpec{});
  CHECK(TemplateSpecOf(replicas) == web.template_spec);
  CHECK(ReadWorkload("replicaset-never-created", Kind::kReplicaSet).conditions.at(0).reason ==
        "FailedCreate");

  const Workload db = ReadWorkload("statefulset-db", Kind::kStatefulSet);
  CHECK(counts(db) == std::vector{1, 1, 1, 1, 1});
  CHECK(db.update_strategy == "RollingUpdate");
  CHECK((db.current_revision.starts_with("db-") && db.update_revision == db.current_revision));
  CHECK(counts(ReadWorkload("daemonset-agent", Kind::kDaemonSet)) == std::vector{1, 1, 1, 1, 1});

  const Workload job = ReadWorkload("job-job-backoff-limit", Kind::kJob);
  CHECK(job.completions == 1);
  CHECK(job.failed >= 1);
  CHECK(Find(job.conditions, "Failed")->reason == "BackoffLimitExceeded");
  CHECK(ReadWorkload("cronjob-report", Kind::kCronJob).template_spec.restart_policy == "Never");

  CHECK(ApparentWorkload(Read<Pod>("pod-of-replicaset").meta) == WorkloadName{"Deployment", "web"});
  CHECK(ApparentWorkload(Read<Pod>("pod-of-statefulset").meta) == WorkloadName{"StatefulSet", "db"});
  CHECK(ApparentWorkload(Read<Pod>("pod-healthy").meta) == WorkloadName{"Pod", "healthy"});
}

TEST_CASE("the status text is the API server's own") {
  const Names stems = Stems(".status");
  REQUIRE(stems.size() > 40);
  for (const std::string& stem : stems) {
    INFO(stem);
    CHECK(StatusText(Read<Pod>(stem), 34) + "\n" == Saved(stem + ".status"));
  }
}

TEST_CASE("from 1.35 a failed container shows through a completed one") {
  Pod pod{.status = {.phase = "Failed",
                     .containers = {Exited(0, "Completed"), Exited(137, "OOMKilled"), Exited(1, "Error")}}};
  CHECK(StatusText(pod, 34) == "Completed");
  CHECK(StatusText(pod, 35) == "OOMKilled");

  pod.status.containers.push_back({.running = Running{}, .ready = true});
  CHECK(StatusText(pod, 34) == "NotReady");
  CHECK(StatusText(pod, 35) == "OOMKilled");
  pod.status.conditions.push_back({.type = "Ready", .status = "True"});
  CHECK(StatusText(pod, 35) == "Running");
}

TEST_CASE("the status text covers states that the lab cannot produce") {
  Pod pod{.status = {.phase = "Pending", .init_containers = {Exited(2, "")}}};
  CHECK(StatusText(pod) == "Init:ExitCode:2");
  pod.status.init_containers[0].terminated->signal = 9;
  CHECK(StatusText(pod) == "Init:Signal:9");
  pod.meta.deleted = WallTime{1000h};
  CHECK(StatusText(pod) == "Terminating");
  pod.status.reason = "NodeLost";
  CHECK(StatusText(pod) == "Unknown");
  CHECK(StatusText({.status = {.phase = "Failed", .reason = "Evicted"}}) == "Evicted");
}

TEST_CASE("malformed JSON objects name the field") {
  const std::pair<std::string, std::string> rows[] = {
      {"[]", "the object should be an object"},
      {R"({"spec": {"containers": {}}})", "spec.containers should be a list"},
      {R"({"spec": {"containers": [{}, {"name": []}]}})", "spec.containers.1.name should be a string"},
      {R"({"metadata": {"labels": ["a"]}})", "metadata.labels should be an object"},
      {R"({"metadata": {"creationTimestamp": "today"}})", "metadata.creationTimestamp should be a time"},
      {R"({"status": {"containerStatuses": [{"ready": "yes"}]}})",
       "status.containerStatuses.0.ready should be true"},
      {R"({"status": {"containerStatuses": [{"restartCount": 1.5}]}})",
       "restartCount should be a whole number"},
      {R"({"status": {"containerStatuses": [{"restartCount": 4294967296}]}})", "should be a 32-bit number"},
  };
  for (const auto& [text, want] : rows) CHECK_THROWS_WITH(Decoded<Pod>(text), Catch::Contains(want));
  CHECK((Decoded<Pod>(R"({"metadata": {"creationTimestamp": null}, "spec": null, "new": [1]})") == Pod()));
}

TEST_CASE("malformed protobuf is an error, and unknown fields are not") {
  const auto decode = [](const std::string& bytes) { return FromProtobuf<Pod>(bytes); };
  const std::string bytes = Bare("pod-everything");
  CHECK_THROWS_WITH(decode(bytes.substr(0, bytes.size() - 1)), Catch::StartsWith("malformed protobuf"));
  CHECK_THROWS_WITH(decode("\x08\x01"), "protobuf field 1 has the wrong wire type");
  CHECK_THROWS_AS(decode("<html>"), Error);
  CHECK((decode(bytes + "\x78\x01" + "\x7A\x02hi" + "\x7D\0\0\0\0"s) == decode(bytes)));
}

TEST_CASE("selectors match as kubectl's do") {
  const StringMap labels{{"app", "web"}, {"example.com/tier", ""}, {"in", "in"}, {"size", "10"}};
  for (const char* text : {"", " ", "app=web", " app == web , size ", "app!=db", "absent!=x",
                           "absent!=", "!absent", "example.com/tier=", "app in (db,web)", "app notin(db)",
                           "absent notin (x)", "example.com/tier in ()", "in in (in)", "size>9,size<11"}) {
    INFO(text);
    CHECK(Selector(text).Matches(labels));
  }
  for (const char* text : {"app=db", "App=web", "app=web,absent", "!app", "absent=", "absent in ()",
                           "app notin (web)", "size>10", "app>1", "absent<1"}) {
    INFO(text);
    CHECK_FALSE(Selector(text).Matches(labels));
  }
  for (const std::string& text :
       Names{"app=web,", ",", "=web", "app web", "app: web", "app=a b", "app in web", "app in (a", "!app=web",
             "app=web*", "a/b/c", "Example.com/a", "size>x", std::string(64, 'a')}) {
    INFO(text);
    CHECK_THROWS_WITH(Selector(text), Catch::StartsWith("bad label selector"));
  }
}
