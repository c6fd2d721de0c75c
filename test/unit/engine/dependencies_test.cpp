#include <list>
#include <set>

#include "diagnosis/back_off.h"
#include "town.h"

namespace podstall::test {
namespace {

using Catch::Contains;
using model::Kind;
using Names = std::set<std::string>;

model::SharedDetails Running(const std::string& container, const std::string& script) {
  return {std::make_shared<const model::PodDetails>(
      model::PodDetails{.containers = {{.name = container, .command = {"sh", "-c", script}}}})};
}

// A Pod whose first container exits after a second, until it is told otherwise.
struct Client {
  PodBuilder pod;
  std::string container;
  int code = 1;
  std::string reason;
  int exits = 0;
  MaybeTime next_run = kStart;
};

// Workloads that are installed together, with the kubelet's restarts.
class Release : public Town {
 public:
  Client& Calling(const std::string& app, const std::string& script, bool init = true) {
    auto pod = init ? PodOf(app, {"migrate"}) : PodOf(app);
    const std::string container = init ? "migrate" : "app";
    pod.pod.details = Running(container, script);
    Declare(app);
    return clients_.emplace_back(Client{pod, container});
  }

  // Its Deployment and Service, without a Pod.
  void Declare(const std::string& app, Kind kind = Kind::kDeployment, int replicas = 1) {
    auto workload = OwnerOf(kind, Named(app).name, replicas, replicas);
    workload.meta.ns = Named(app).ns;
    workload.template_meta.labels = {{"app", Named(app).name}};
    Put(workload);
    Serve(app, std::nullopt);
  }

  // A server that runs from now on, and is not ready.
  PodBuilder Starting(const std::string& app, const std::string& replica = "x2kzq",
                      const std::string& revision = "5d4f7c9b8d") {
    auto pod = PodOf(app, {}, revision, replica);
    pod.pod.meta.created = pod.pod.status.accepted = now;
    for (auto& condition : pod.pod.status.conditions) condition.changed = now;
    pod.Spec("app").readiness = model::Probe{.tcp = true};
    Declare(app);
    Put(pod.Start("app", now, false));
    Serve(app, false);
    return pod;
  }

  // A server whose claim is not bound. The only StorageClass is ssd.
  void AwaitingVolume(const std::string& app, const std::string& storage_class) {
    Add(Kind::kStorageClass, "ssd", R"({"provisioner": "csi.example.com"})");
    PutOther(model::FromJson(
        Kind::kPersistentVolumeClaim,
        nlohmann::json{
            {"metadata", {{"name", "data"}, {"namespace", "shop"}, {"creationTimestamp", FormatTime(now)}}},
            {"spec", {{"storageClassName", storage_class}}},
            {"status", {{"phase", "Pending"}}}}));
    auto pod = PodOf(app);
    pod.pod.meta.created = now;
    pod.pod.spec.volumes = {{.name = "data", .claim = "data"}};
    Put(pod.Unscheduled("0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims."));
  }

  void MakeReady(const std::string& app, PodBuilder& pod) {
    Put(pod.SetReady("app", now, true));
    Serve(app, true);
  }

  // Its next run succeeds.
  static void Mend(Client& client) { client.code = 0; }

  // Up to `time` after the start, the controller and a single look must both find just these stalled.
  void ExpectUntil(Duration time, const Names& stalled = {}) {
    while (now < kStart + time) {
      Step();
      INFO(FormatDuration(now - kStart));
      REQUIRE(Reported() == stalled);
      REQUIRE(Seen() == stalled);
    }
  }

  void ExpectAt(Duration time, const Names& stalled) {
    while (now + 5s < kStart + time) Step();
    ExpectUntil(time, stalled);
  }

  engine::Report ReportOf(const std::string& app) {
    const auto reports = Judge(Snapshot(), {}, now);
    const auto report = std::ranges::find(reports, app, [](const auto& it) { return it.workload.name; });
    REQUIRE(report != reports.end());
    return *report;
  }

 private:
  void Step() {
    Run(4s);
    std::vector<Client*> started;
    for (auto& client : clients_) {
      if (!client.next_run || now < *client.next_run) continue;
      Put(client.pod.Start(client.container, now, client.container == "app"));
      started.push_back(&client);
    }
    Run(1s);
    for (auto* client : started) End(*client);
  }

  void End(Client& client) {
    client.next_run.reset();
    if (client.code == 0) {
      if (client.container != "app") Put(client.pod.Exit(client.container, now, 0).Start("app", now));
      return Serve(client.pod.pod.meta.ns + "/" + std::string(model::Get(client.pod.pod.meta.labels, "app")),
                   true);
    }
    const auto back_off = diagnosis::BackOff(++client.exits);
    client.next_run = now + back_off;
    Put(client.pod.Exit(client.container, now, client.code, client.reason));
    if (client.exits > 1) {
      Put(client.pod.Wait(client.container, "CrashLoopBackOff",
                          "back-off " + FormatDuration(back_off) + " restarting failed container"));
    }
  }

  Names Reported() {
    Names names;
    for (const auto& report : engine().List({.only_stalled = true}, now)) names.insert(report.workload.name);
    Names announced;
    for (const auto& notice : notices) announced.insert(notice.report.workload.name);
    CHECK(names == announced);
    return names;
  }

  Names Seen() {
    Names names;
    for (const auto& report : Judge(Snapshot(), {}, now)) {
      if (report.stalled) names.insert(report.workload.name);
    }
    return names;
  }

  std::list<Client> clients_;
};

// A Client runs at 4s, 9s, 24s, 49s, 1m34s, 2m59s, 5m44s, 10m49s and so on.

TEST_CASE("a crash loop on a dependency that is starting is no stall, and gets one more restart") {
  Release release;
  const std::string db = GENERATE("db", "infra/db");
  const std::string host = db == "db" ? "db" : "db.infra";
  auto server = release.Starting(db);
  auto& api = release.Calling("api", "nc -z " + host + " 80", /*init=*/GENERATE(true, false));
  if (GENERATE(false, true)) {
    api.pod.pod.details = {std::make_shared<const model::PodDetails>(
        model::PodDetails{.containers = {{.name = api.container,
                                          .env = {{"DATABASE_URL", "postgres://" + host + ":80/shop"}}}}})};
  }
  release.ExpectUntil(3min + 10s);
  CHECK_THAT(release.ReportOf("api").finding.message,
             Contains("It is waiting for Service " + db + ", which is still starting."));
  CHECK(release.ReportOf("api").stalls_at == kStart + 5min);

  release.MakeReady(db, server);
  release.Restart();
  release.ExpectUntil(5min + 40s);
  CHECK_THAT(release.ReportOf("api").finding.message, Contains("so it gets one more attempt"));
  SECTION("which mends it") {
    Release::Mend(api);
    release.ExpectUntil(20min);
  }
  SECTION("which fails too") { release.ExpectUntil(7min, {"api"}); }
  SECTION("which never comes") {
    api.next_run.reset();
    release.ExpectUntil(9min);
    release.ExpectAt(9min + 20s, {"api"});
  }
  SECTION("which hangs") {
    api.next_run.reset();
    release.Put(api.pod.Start(api.container, release.now, false));
    release.ExpectUntil(9min + 30s);
    release.ExpectAt(11min, {"api"});
  }
}

TEST_CASE("every replica gets the reprieve, and its end") {
  Release release;
  release.Starting("db");
  release.Calling("api", "nc -z db 80");
  auto& late = release.Calling("api", "nc -z db 80");
  late.pod.pod.meta.name = late.pod.pod.meta.uid = "api-5d4f7c9b8d-later";
  late.next_run = kStart + 30s;
  release.ExpectUntil(4min + 55s);
  release.ExpectUntil(5min, {"api", "db"});
  CHECK(release.AnnotationsOf("api-5d4f7c9b8d-later").root == "Deployment/db");
}

TEST_CASE("endpoints that are ahead of their Pod end no reprieve") {
  Release release;
  auto db = release.Starting("db");
  release.Calling("api", "nc -z db 80");
  release.ExpectUntil(2min);
  release.Serve("db", true);
  release.ExpectUntil(2min + 10s);
  release.MakeReady("db", db);
  release.ExpectUntil(2min + 55s);
}

TEST_CASE("a reprieve passes along a chain") {
  Release release;
  auto db = release.Starting("db");
  auto& api = release.Calling("api", "nc -z db 80");
  auto& web = release.Calling("web", "nc -z api 80");
  release.ExpectUntil(4min);
  SECTION("and each gets its restart in turn") {
    release.MakeReady("db", db);
    Release::Mend(api);
    release.ExpectUntil(6min);
    Release::Mend(web);
    release.ExpectUntil(15min);
  }
  SECTION("and ends for all when its end stalls") { release.ExpectAt(5min, {"api", "db", "web"}); }
  SECTION("and ends for all when its middle fails by itself") {
    release.MakeReady("db", db);
    release.ExpectAt(5min + 45s, {"api", "web"});
  }
}

TEST_CASE("a dependency counts as starting before it has a Pod or a volume") {
  Release release;
  release.Calling("api", "nc -z db 80");
  release.Declare("db");
  release.ExpectUntil(2min);
  CHECK_THAT(release.ReportOf("api").finding.message, Contains("Service db, which has no Pod yet"));
  SECTION("but not for ever") { release.ExpectAt(6min, {"api"}); }
  SECTION("while its claim is provisioned") {
    release.AwaitingVolume("db", "ssd");
    release.ExpectUntil(4min);
  }
}

TEST_CASE("a Job that is waited for counts while it runs") {
  Release release;
  auto job = OwnerOf(Kind::kJob, "schema", 1, 1);
  release.Put(job);
  auto& api = release.Calling("api", "kubectl wait --for=condition=complete job/schema --timeout=1s");
  release.ExpectUntil(4min);
  CHECK_THAT(release.ReportOf("api").finding.message, Contains("Job schema, which is still running"));
  SECTION("and for one more restart") {
    job.conditions = {{"Complete", "True", "", "", release.now}};
    release.Put(job);
    release.ExpectUntil(5min + 40s);
    Release::Mend(api);
    release.ExpectUntil(8min);
  }
  SECTION("until it fails") {
    job.conditions = {{"Failed", "True", "PodFailurePolicy", "", release.now}};
    release.Put(job);
    release.ExpectUntil(5min, {"api"});
  }
  SECTION("but not for ever") { release.ExpectAt(15min, {"api"}); }
}

TEST_CASE("a Job's Pods that fail in init on a dependency are no stall while it may try again") {
  Release release;
  auto db = release.Starting("db");
  auto job = OwnerOf(Kind::kJob, "seed", 1, 1);
  release.Put(job);
  const auto attempt = [&](const std::string& name) {
    PodBuilder pod(name, {"check"}, {"app"}, release.now);
    pod.OwnedBy("Job", "seed").pod.spec.restart_policy = "Never";
    pod.pod.details = Running("check", "nc -z db 80");
    pod.Start("check", release.now, false).Exit("check", release.now, 1).pod.status.phase = "Failed";
    release.Put(pod);
  };
  attempt("seed-aaaaa");
  release.ExpectUntil(1min);
  attempt("seed-bbbbb");
  release.ExpectUntil(2min);
  SECTION("until it gives up") {
    job.conditions = {{"Failed", "True", "BackoffLimitExceeded", "", release.now}};
    release.Put(job);
    release.ExpectUntil(3min, {"seed"});
  }
  SECTION("until one fails with the dependency ready") {
    release.MakeReady("db", db);
    release.ExpectUntil(4min);
    attempt("seed-ccccc");
    release.ExpectUntil(5min, {"seed"});
    CHECK(release.AnnotationsOf("seed-aaaaa").cause == "ContainerFailed");
  }
}

TEST_CASE("the Pod of a StatefulSet that is waited for by name counts, and so do those before it") {
  Release release;
  release.Declare("zk", Kind::kStatefulSet, 2);
  release.PutOther(model::Service{Named("zk"), {{.port = 80}}, {{"app", "zk"}}, "None"});
  const auto member = [&](const std::string& name) {
    PodBuilder pod(name, {}, {"app"}, release.now);
    pod.OwnedBy("StatefulSet", "zk").pod.meta.labels = {{"app", "zk"}};
    pod.Spec("app").readiness = model::Probe{.tcp = true};
    release.Put(pod.Start("app", release.now, false));
    return pod;
  };
  auto first = member("zk-0");
  release.Calling("api", "nc -z zk-1.zk 80");
  release.ExpectUntil(4min);
  release.Put(first.SetReady("app", release.now, true));
  auto second = member("zk-1");
  release.ExpectUntil(8min);
  release.Put(second.SetReady("app", release.now, true));
  release.ExpectUntil(10min + 45s);
  release.ExpectAt(11min, {"api"});
}

TEST_CASE("a reprieve hides no stall") {
  Release release;
  auto& api = release.Calling("api", "nc -z db 80");
  Names stalled{"api"};
  SECTION("of a dependency with a definite error") {
    release.Declare("db");
    release.Put(WithoutImage(PodOf("db")));
    stalled.insert("db");
  }
  SECTION("of a dependency whose claim can never be bound") {
    release.Declare("db");
    release.AwaitingVolume("db", "sdd");
  }
  SECTION("in a cycle") {
    release.Calling("db", "nc -z api 80");
    stalled.insert("db");
  }
  SECTION("in a cycle with one that hangs") {
    release.Declare("db");
    release.Put(Waiter("db", Until("api")));
  }
  SECTION("beside a rollout of a dependency that serves") {
    release.Starting("db");
    auto old = PodOf("db", {}, "6c7d8f9b4c");
    old.pod.meta.created = kStart - 24h;
    release.Put(old.Start("app", kStart - 24h));
    release.Serve("db", true);
  }
  SECTION("beside a dependency that has lost its readiness") {
    auto db = PodOf("db");
    db.pod.meta.created = db.pod.status.accepted = kStart - 24h;
    for (auto& condition : db.pod.status.conditions) condition.changed = kStart - 24h;
    db.Spec("app").readiness = model::Probe{.tcp = true};
    release.Declare("db");
    release.Put(db.Start("app", kStart - 24h).SetReady("app", kStart, false));
  }
  SECTION("beside a second dependency that is missing") {
    release.Starting("db");
    api.pod.pod.details = Running("migrate", "nc -z db 80 && nc -z queue 80");
  }
  SECTION("beside something that starts, and that it does not need") {
    release.Starting("infra/db");
    release.Starting("cache");
  }
  SECTION("by a fault of its own") {
    release.Starting("db");
    std::tie(api.code, api.reason) =
        GENERATE(std::pair(137, "OOMKilled"), std::pair(128, "StartError"), std::pair(127, "Error"));
  }
  release.ExpectAt(1min + 30s, stalled);
}

TEST_CASE("a container that waits hides no other that runs out of memory") {
  Release release;
  release.Starting("db");
  PodBuilder pod("api", {}, {"app", "cache"});
  pod.pod.details = Running("app", "nc -z db 80");
  for (const auto at : {kStart, kStart + 2s}) {
    pod.Start("app", at).Start("cache", at).Exit("app", at + 1s, 1).Exit("cache", at + 1s, 137, "OOMKilled");
    release.RunTo(at + 1s);
    release.Put(pod);
  }
  release.ExpectAt(1min + 10s, {"api"});
  CHECK(release.Story() == std::vector<std::string>{"Crashing app-container OOMKilled cache"});
}

TEST_CASE("a dependency that keeps being replaced ends the reprieve") {
  Release release;
  release.Calling("api", "nc -z db 80");
  const auto first = release.Starting("db", "first");
  release.ExpectUntil(3min);
  release.Delete(Kind::kPod, first.pod.meta);
  const auto second = release.Starting("db", "second");
  release.ExpectUntil(6min);
  release.Delete(Kind::kPod, second.pod.meta);
  release.Starting("db", "third");
  release.ExpectUntil(7min, {"api"});
}

TEST_CASE("a new revision that may mend a dependency counts as starting") {
  Release release;
  release.Put(WithoutImage(PodOf("db", {}, "6c7d8f9b4c")));
  release.Starting("db");
  release.Calling("api", "nc -z db 80");
  release.ExpectAt(4min, {"db"});
}

}  // namespace
}  // namespace podstall::test
