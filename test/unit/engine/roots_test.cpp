#include "base/text.h"
#include "town.h"

namespace podstall::test {

using model::Kind;

TEST_CASE("a chain is followed to any depth, and a tenant is told only of its own namespace") {
  Town town;
  town.Put(Waiter("web", Until("api")));
  town.Put(Waiter("api", Until("db.infra")));
  town.Put(WithoutImage(PodOf("infra/db")));
  town.Serve("api", false);
  town.Serve("infra/db", false);
  CHECK(town.RootOf("web") == "Deployment infra/db ImageNotFound");
  CHECK(town.ChainOf("web").links.size() == 5);
  CHECK(town.RootOf("infra/db") == "none");
  CHECK_THAT(town.AnnotationsOf("api-5d4f7c9b8d-x2kzq").message,
             Catch::EndsWith("it waits for Service infra/db."));
  const auto annotations = town.AnnotationsOf("web-5d4f7c9b8d-x2kzq");
  CHECK(annotations.root == "Service/db");
  CHECK(annotations.root_message == "Service infra/db is not serving this Pod.");
}

TEST_CASE("a list may pause, and the engine change meanwhile") {
  constexpr size_t kApps = 150;
  Town town;
  const auto app = [](size_t i) { return fmt::format("app{}", i); };
  for (size_t i = 0; i < kApps; ++i) town.Put(Waiter(app(i), Until("db")));
  town.Run(20min);
  size_t pauses = 0;
  const auto list = [&](const std::function<void()>& meanwhile) {
    const auto pause = [&] {
      ++pauses;
      meanwhile();
      return true;
    };
    return town.engine().List({.pause = pause}, town.now);
  };

  SECTION("without a change, the answer is the same") {
    const auto whole = town.engine().List({}, town.now);
    REQUIRE(whole.size() == kApps);
    CHECK(std::ranges::equal(list([] {}), whole, {}, &engine::Report::chain, &engine::Report::chain));
    CHECK(pauses > kApps);
  }
  SECTION("a Pod that has gone is left out") {
    const auto delete_all = [&] {
      for (size_t i = 0; pauses == 1 && i < kApps; ++i) town.Delete(Kind::kPod, Waiter(app(i), "").pod.meta);
    };
    CHECK(list(delete_all).empty());
  }
  SECTION("the search for roots goes on from the new state") {
    const auto reports = list([&] {
      if (pauses == kApps + 1) town.Serve("db", true);
    });
    const auto rooted =
        std::ranges::count_if(reports, [](const auto& it) { return it.chain.root() != nullptr; });
    CHECK(reports.size() == kApps);
    CHECK(rooted > 0);
    CHECK(std::cmp_less(rooted, kApps));
  }
}

TEST_CASE("a workload that may be waiting for what an unseen ConfigMap names is no root") {
  Town town;
  town.engine().SetSync(Kind::kConfigMap, "", state::SyncStatus::kUnwatched);
  auto api = Waiter("api", Until("$DB_HOST"));
  auto details = *api.pod.details;
  details.containers[0].env_from = {{.config_map = "settings"}};
  api.pod.details = std::make_shared<const model::PodDetails>(details);
  town.Put(api);
  town.Put(Waiter("web", Until("api")));
  town.Serve("api", false);
  town.Run(20min);
  const auto chain =
      town.engine().Explain({Kind::kPod, "shop", "web-5d4f7c9b8d-x2kzq"}, town.now).value().chain;
  CHECK(chain.root() == nullptr);
  CHECK_THAT(chain.unseen,
             Catch::Contains("cannot see the configmaps") && Catch::Contains("evidence.configMaps"));
}

TEST_CASE("a crash loop that has outlasted its root is told how to skip the back-off") {
  Town town;
  town.Serve("db", true);
  town.Put(Waiter("web", "nc -z db 80")
               .Exit("wait", kStart + 1s, 1)
               .Start("wait", kStart + 2min, false)
               .Exit("wait", kStart + 2min, 1));
  town.Run(3min);
  const auto report = town.engine().List({}, town.now).at(0);
  CHECK(report.chain.root() == nullptr);
  CHECK_THAT(diagnosis::Advise(report.finding, {"Pod", report.ns, report.name}).fix,
             Catch::Contains("If Service db was down at its last run and is back"));
}

TEST_CASE("the first Event names the root, a new root gets another, and a restart gets none") {
  Town town;
  town.Put(Waiter("web", Until("db")));
  CHECK(town.RootOf("web") == "Service shop/db ServiceMissing");
  REQUIRE(town.notices.size() == 1);
  CHECK(town.notices.back().report.chain.root()->name == "db");

  town.Serve("db", std::nullopt);
  CHECK(town.RootOf("web") == "Service shop/db ServiceSelectsNothing");
  CHECK(town.notices.size() == 2);

  const int patches = town.patches;
  town.Restart();
  town.Run(1min);
  CHECK(town.notices.size() == 2);
  CHECK(town.patches == patches);

  town.Serve("db", true);
  CHECK(town.RootOf("web") == "none");
  CHECK(town.AnnotationsOf("web-5d4f7c9b8d-x2kzq").root.empty());
  CHECK(town.notices.size() == 2);
}

TEST_CASE("a misspelt namespace is found among many that have the Service") {
  Town town;
  for (const auto* ns : {"a", "b", "c", "d", "infra"}) town.Serve(std::string(ns) + "/db", true);
  town.Put(Waiter("web", Until("db.infar")));
  CHECK(town.RootOf("web") == "Service infar/db ServiceMissing");
  CHECK_THAT(town.ChainOf("web").fix, Catch::Contains("db.infra.svc"));
}

TEST_CASE("a full quota is the root of what waits for the Pods that it refuses") {
  Town town;
  town.Put(Waiter("web", Until("db")));
  town.Serve("db", std::nullopt);
  auto db = OwnerOf(Kind::kStatefulSet, "db", 1, 0);
  db.template_meta.labels = {{"app", "db"}};
  town.Put(db);
  town.Put(Refusal(
      db,
      R"(pods "db-0" is forbidden: exceeded quota: team, requested: pods=1, used: pods=4, limited: pods=4)",
      kStart));
  CHECK(town.RootOf("web") == "ResourceQuota shop/team QuotaExceeded");
  CHECK(town.ChainOf("web").root()->message ==
        "ResourceQuota team has no room for the Pods of StatefulSet db (pods 1 asked, 4 used, 4 allowed).");
}

TEST_CASE("a watch that is behind keeps a root, and so does a missing right for a while") {
  Town town;
  town.Put(Waiter("web", Until("db")));
  REQUIRE(town.RootOf("web") != "none");
  town.engine().SetSync(Kind::kService, "", state::SyncStatus::kBehind);
  town.Run(1min);
  CHECK(town.AnnotationsOf("web-5d4f7c9b8d-x2kzq").root == "Service/db");
  town.engine().SetSync(Kind::kService, "", state::SyncStatus::kForbidden);
  town.Run(4min);
  CHECK(town.AnnotationsOf("web-5d4f7c9b8d-x2kzq").root == "Service/db");
  town.Run(1min);
  const auto annotations = town.AnnotationsOf("web-5d4f7c9b8d-x2kzq");
  CHECK(annotations.root.empty());
  CHECK_THAT(annotations.root_message, Catch::Contains("cannot see the services of namespace shop"));
}

TEST_CASE("a watch that is behind in one namespace keeps no root in another") {
  Town town;
  for (const auto* app : {"shop/web", "infra/api"}) town.Put(Waiter(app, Until("db")));
  town.engine().SetSync(Kind::kService, "infra", state::SyncStatus::kSynced);
  REQUIRE(town.RootOf("web") != "none");
  town.engine().SetSync(Kind::kService, "infra", state::SyncStatus::kBehind);
  town.Serve("db", true);
  town.Run(1min);
  std::vector<std::string> rooted;
  for (const auto& workload : town.engine().Metrics().workloads) {
    if (workload.chain && workload.chain->root() != nullptr) rooted.push_back(workload.ns);
  }
  CHECK(rooted == std::vector<std::string>{"infra"});
}

TEST_CASE("a root does not move up the chain while the watch of its kind is behind") {
  Town town;
  town.Put(Waiter("web", Until("api")));
  town.Put(Waiter("api", Until("db.infra")));
  town.Serve("api", false);
  town.engine().SetSync(Kind::kService, "infra", state::SyncStatus::kSynced);
  REQUIRE(town.RootOf("web") == "Service infra/db ServiceMissing");
  const size_t notices = town.notices.size();
  for (const auto& info : model::kKinds) {
    for (const auto* ns : {"", "infra"}) {
      for (const auto status :
           {state::SyncStatus::kBehind, state::SyncStatus::kForbidden, state::SyncStatus::kSynced}) {
        if (*ns != 0 && info.kind != Kind::kService) continue;
        const int patches = town.patches;
        town.engine().SetSync(info.kind, ns, status);
        town.Run(10s);
        INFO(info.plural << " in " << ns);
        CHECK(town.notices.size() == notices);
        CHECK(town.AnnotationsOf("web-5d4f7c9b8d-x2kzq").root == "Service/db");
        if (status == state::SyncStatus::kBehind) CHECK(town.patches == patches);
      }
    }
  }
}

TEST_CASE("a namespace whose roots are costly gets them in many passes, and another's comes in the first") {
  constexpr size_t kMany = 400;
  // The names are so alike that no index tells them apart.
  const auto name = [](size_t number) { return fmt::format("shard-0123456789-{}", 1000 + number); };
  Town town;
  for (size_t i = 0; i < kMany; ++i) {
    town.PutOther(model::Service{Named("infra/" + name(kMany + i))});
    town.Put(Waiter(fmt::format("infra/w{}", i), Until(name(i))));
  }
  town.Put(Waiter("web", Until("db")));
  while (town.notices.empty()) town.RunTo(town.engine().NextDeadline().value());
  const auto is_quiet = [](const World::Notice& notice) { return notice.report.ns == "shop"; };
  CHECK(std::ranges::count_if(town.notices, is_quiet) == 1);
  CHECK(town.notices.size() < kMany / 2);

  town.Serve("db", true);
  town.Run(1s);
  CHECK(town.AnnotationsOf("web-5d4f7c9b8d-x2kzq").root.empty());
  town.Run(10s);
  CHECK(town.notices.size() == kMany + 1);
  // Whichever pass found a root, its mending is seen.
  for (const size_t i : {size_t{0}, kMany / 2, kMany - 1}) {
    town.Serve("infra/" + name(i), true);
    town.Run(10s);
    CHECK(town.AnnotationsOf(fmt::format("w{}-5d4f7c9b8d-x2kzq", i)).root.empty());
  }
}

TEST_CASE("a root's example Pod is replaced when it goes") {
  Town town;
  town.Put(Waiter("web", Until("db")));
  town.Serve("db", false);
  std::vector<PodBuilder> replicas;
  for (const auto* replica : {"aaaaa", "bbbbb", "ccccc", "ddddd"})
    town.Put(replicas.emplace_back(WithoutImage(PodOf("db", {}, "5d4f7c9b8d", replica))));
  town.RunTo(kStart + 20min);
  for (; replicas.size() > 1; replicas.pop_back()) town.Delete(Kind::kPod, replicas.back().pod.meta);
  const auto metrics = town.engine().Metrics();
  const auto web = std::ranges::find(metrics.workloads, "web", [](const auto& it) { return it.name.name; });
  CHECK(web->chain->next == town.ChainOf("web").next);
}

TEST_CASE("a list of some Pods decides on the others only if a root may be among them") {
  Town town;
  town.Put(Waiter("web", Until("db")));
  town.Put(WithoutImage(PodOf("db")));
  town.Run(20min);
  const auto list = [&] {
    const auto key = state::UidKey("Pod", "shop", Waiter("web", "").pod.meta.uid);
    return town.engine().List({.pods = absl::flat_hash_set<state::Key>{key}}, town.now);
  };
  REQUIRE(list().size() == 1);
  CHECK(list().front().chain.root()->cause == "ServiceMissing");

  town.Serve("db", false);
  REQUIRE(list().size() == 2);
  CHECK(list().back().chain.root()->cause == "ImageNotFound");
}

TEST_CASE("another Pod's stall calls for a new search only where the last one looked at Pods") {
  Town town;
  town.Put(Waiter("web", Until("db")));
  town.Put(Waiter("api", Until("cache")));
  town.Run(20min);
  const auto root = [&] { return town.AnnotationsOf("web-5d4f7c9b8d-x2kzq").root; };
  CHECK(root() == "Service/db");

  town.Serve("db", false);
  town.Run(1min);
  town.Put(WithoutImage(PodOf("db")));
  town.Run(1min);
  CHECK(root() == "Deployment/db");
  town.Delete(Kind::kPod, PodOf("db").pod.meta);
  town.Run(1min);
  CHECK(root() != "Deployment/db");
}

TEST_CASE("what is only starting, or is not called, is no root") {
  Town town;
  town.Put(Waiter("web", Until("db")));
  town.Serve("db", false);
  town.RunTo(kStart + 20min);
  PodBuilder young("db-0", {}, {"app"}, town.now);
  young.pod.meta.labels = {{"app", "db"}};
  town.Put(young);
  CHECK(town.RootOf("web") == "none");

  town.Put(Waiter("sleeper", "echo db; sleep 9999"));
  town.Put(Waiter("outside", Until("gone.example.com")));
  CHECK(town.RootOf("sleeper") == "none");
  CHECK(town.RootOf("outside") == "none");
}

TEST_CASE("every member of a cycle, and whatever waits behind it, names the same root") {
  Town town;
  for (const auto* app : {"a", "b", "c"}) town.Serve(app, false);
  town.Put(Waiter("a", Until("b")));
  town.Put(Waiter("b", Until("c")));
  town.Put(Waiter("c", Until("a")));
  town.Put(Waiter("web", Until("c")));
  for (const auto* app : {"a", "b", "c", "web"})
    CHECK(town.RootOf(app) == "Deployment shop/a DependencyCycle");
}

TEST_CASE("a policy is the root only if it is sure to block") {
  const auto [policy, blocks] = GENERATE(table<std::string, bool>({
      {R"({"podSelector": {}})", true},
      {R"({"podSelector": {"matchLabels": {"app": "other"}}})", false},
      {R"({"podSelector": {}, "ingress": [{}]})", false},
      {R"({"podSelector": {}, "ingress": [{"from": [{"podSelector": {"matchLabels": {"app": "web"}}}]}]})",
       false},
      {R"({"podSelector": {}, "ingress": [{"from": [{"podSelector": {"matchLabels": {"app": "api"}}}]}]})",
       true},
      {R"({"podSelector": {}, "ingress": [{"from": [{"ipBlock": {"cidr": "10.0.0.0/8"}}]}]})", false},
      {R"({"podSelector": {}, "ingress": [{"ports": [{"port": 80}]}]})", true},  // The Pods listen on 8080.
      {R"({"podSelector": {}, "ingress": [{"ports": [{"port": 8000, "endPort": 9000}]}]})", false},
      {R"({"podSelector": {"matchLabels": {"app": "web"}}, "policyTypes": ["Egress"]})", true},
  }));
  CAPTURE(policy);
  Town town;
  town.Put(Waiter("web", Until("db")));
  town.Put(PodOf("db").Start("app", kStart));
  town.Serve("db", true);
  town.Add(Kind::kNetworkPolicy, "wall", R"({"spec": )" + policy + "}");
  CHECK(town.RootOf("web") == (blocks ? "NetworkPolicy shop/wall BlockedByNetworkPolicy" : "none"));
}

TEST_CASE("a Pod that gets past the same wait under the same policies takes the blame off them") {
  Town town;
  town.Put(Waiter("web", Until("db")));
  town.Serve("db", true);
  town.Add(Kind::kNetworkPolicy, "wall", R"({"spec": {"podSelector": {}}})");
  REQUIRE(town.RootOf("web") == "NetworkPolicy shop/wall BlockedByNetworkPolicy");
  for (const auto& [host, root] :
       {std::pair{"cache", "NetworkPolicy shop/wall BlockedByNetworkPolicy"}, {"db", "none"}}) {
    auto worker = PodOf(std::string("client-of-") + host, {"wait"})
                      .Start("wait", kStart, false)
                      .Exit("wait", kStart + 1s, 0)
                      .Start("app", kStart + 2s);
    worker.Spec("wait").start.command = {"sh", "-c", Until(host)};
    town.Put(worker);
    town.Run(10s);
    CHECK(town.RootOf("web") == root);
  }
}

TEST_CASE("no policy is blamed for a server in its node's network") {
  Town town;
  auto db = PodOf("db").Start("app", kStart);
  db.pod.spec.host_network = true;
  town.Put(db);
  town.Put(Waiter("web", Until("db")));
  town.Serve("db", true);
  town.Add(Kind::kNetworkPolicy, "wall", R"({"spec": {"podSelector": {}}})");
  CHECK(town.RootOf("web") == "none");
}

TEST_CASE("the cluster's DNS is the root when a healthy Service cannot be looked up") {
  Town town;
  town.Put(Waiter("web", Until("db")));
  town.Serve("db", true);
  town.Serve("kube-system/kube-dns", false);
  town.Put(WithoutImage(PodOf("kube-system/kube-dns")));
  CHECK(town.RootOf("web") == "Deployment kube-system/kube-dns ImageNotFound");

  town.Serve("kube-system/coredns", true);
  town.Run(10s);
  CHECK(town.RootOf("web") == "none");
  CHECK_THAT(town.ChainOf("web").suspicion, Catch::Contains("Another DNS may answer"));
  CHECK(town.AnnotationsOf("web-5d4f7c9b8d-x2kzq").root_message.empty());
}

TEST_CASE("a wait for a Job leads to one that is missing, failed or stalled") {
  Town town;
  town.Put(Waiter("web", "kubectl wait --for=condition=complete job/migrate"));
  CHECK(town.RootOf("web") == "Job shop/migrate JobMissing");
  auto job = OwnerOf(Kind::kJob, "migrate", 1, 1);
  town.Put(job);
  CHECK(town.RootOf("web") == "none");
  town.Put(WithoutImage(PodOf("migrate")).OwnedBy("Job", "migrate"));
  CHECK(town.RootOf("web") == "Job shop/migrate ImageNotFound");
  job.conditions = {{"Failed", "True", "DeadlineExceeded", "Job was active too long", kStart}};
  town.Put(job);
  CHECK(town.RootOf("web") == "Job shop/migrate JobFailed");
}

TEST_CASE("a claim's missing class is named with its near miss") {
  Town town;
  auto db =
      PodOf("db").Unscheduled("0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.");
  db.pod.spec.volumes = {{"data", "data-db-0"}};
  town.Put(db);
  town.Add(Kind::kStorageClass, "fast-ssd", R"({"provisioner": "disk.example.com"})");
  town.Add(Kind::kPersistentVolumeClaim, "data-db-0",
           R"({"spec": {"storageClassName": "fast-sdd"}, "status": {"phase": "Pending"}})");
  CHECK(town.RootOf("db") == "PersistentVolumeClaim shop/data-db-0 StorageClassMissing");
  CHECK(town.ChainOf("db").root()->message ==
        "Claim data-db-0 asks for StorageClass fast-sdd, which does not exist (fast-ssd does).");
}

TEST_CASE("a provisioner that is at work becomes the root after an hour, without any news") {
  Town town;
  auto db =
      PodOf("db").Unscheduled("0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.");
  db.pod.spec.volumes = {{"data", "data"}};
  town.Put(db);
  town.Add(Kind::kStorageClass, "files", R"({"provisioner": "files.example.com"})");
  town.Add(Kind::kPersistentVolumeClaim, "data",
           R"({"spec": {"storageClassName": "files"}, "status": {"phase": "Pending"}})");
  auto event = db.Event("Provisioning", "External provisioner is provisioning volume", kStart);
  event.about = {.kind = "PersistentVolumeClaim", .ns = "shop", .name = "data"};
  town.Put(event);
  CHECK(town.RootOf("db") == "none");
  town.Run(41min);
  CHECK(town.AnnotationsOf(db.pod.meta.name).root == "PersistentVolumeClaim/data");
}

TEST_CASE("a provisioner's errors are weighed, and not only the newest") {
  const std::string timeout = "rpc error: code = DeadlineExceeded desc = context deadline exceeded";
  const std::string denial = "rpc error: code = Internal desc = UnauthorizedOperation";
  const std::string busy =
      "rpc error: code = Aborted desc = an operation with the given Volume ID pvc-1 already exists";
  const std::string none = "no volume plugin matched name: kubernetes.io/no-provisioner";
  const auto [earlier, later, count, says] = GENERATE_COPY(table<std::string, std::string, int, std::string>({
      {timeout, busy, 3, ""},
      {busy, timeout, 3, ""},
      {denial, "clone from snapshot is already in progress, 73% complete", 8, ""},
      {denial, timeout, 1, "UnauthorizedOperation"},
      {denial, timeout, 9, "deadline exceeded"},
      {busy, denial, 3, "UnauthorizedOperation"},
      {none, none, 1, "Create a PersistentVolume"},
  }));
  CAPTURE(earlier, later, count);
  Town town;
  auto db =
      PodOf("db").Unscheduled("0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.");
  db.pod.spec.volumes = {{"data", "data"}};
  town.Put(db);
  town.Add(Kind::kStorageClass, "files",
           later == none ? R"({"provisioner": "kubernetes.io/no-provisioner"})"
                         : R"({"provisioner": "files.example.com"})");
  town.Add(Kind::kPersistentVolumeClaim, "data",
           R"({"spec": {"storageClassName": "files"}, "status": {"phase": "Pending"}})");
  for (const bool is_later : {false, true}) {
    auto event =
        db.Event("ProvisioningFailed", is_later ? later : earlier, kStart + (is_later ? 2min : 1min));
    event.about = {.kind = "PersistentVolumeClaim", .ns = "shop", .name = "data"};
    event.count = is_later ? count : 8;
    town.Put(event);
  }
  const auto chain = town.ChainOf("db");
  REQUIRE((chain.root() == nullptr) == says.empty());
  if (!says.empty()) CHECK_THAT(chain.root()->message + chain.fix, Catch::Contains(says));
}

TEST_CASE("a workload at zero is only suspected if a Secret may override its name") {
  const bool overridable = GENERATE(false, true);
  Town town;
  auto web = Waiter("web", Until("$DB_HOST"));
  auto details = *web.pod.details;
  details.containers[0].env_from = {{.config_map = "defaults"}};
  if (overridable) details.containers[0].env_from.push_back({.secret = "production"});
  web.pod.details = {std::make_shared<const model::PodDetails>(details)};
  town.Put(web);
  town.Serve("db", std::nullopt);
  town.Add(Kind::kConfigMap, "defaults", R"({"data": {"DB_HOST": "db"}})");
  town.Add(Kind::kDeployment, "db",
           R"({"spec": {"replicas": 0, "template": {"metadata": {"labels": {"app": "db"}}}}})");
  const auto chain = town.ChainOf("web");
  CHECK((chain.root() == nullptr) == overridable);
  CHECK(podstall::Contains(chain.suspicion, "scaled to zero") == overridable);
}

TEST_CASE("the fix for a bare host that names no Service tells of search domains") {
  const std::string host = GENERATE("mainframe", "mainframe.shop.svc");
  Town town;
  town.Put(Waiter("web", Until(host)));
  const auto chain = town.ChainOf("web");
  CHECK(chain.root()->cause == "ServiceMissing");
  CHECK(podstall::Contains(chain.fix, "search domains") == (host == "mainframe"));
}

TEST_CASE("a host port leads to whoever holds it, whose name stays out of another namespace") {
  Town town;
  auto holder = PodOf("infra/proxy").Start("app", kStart);
  auto web = PodOf("web").Unscheduled(
      "0/1 nodes are available: 1 node(s) didn't have free ports for the requested pod ports.");
  holder.Spec("app").ports = web.Spec("app").ports = {{443, "TCP"}};
  town.Put(holder);
  town.Put(web);
  CHECK(town.RootOf("web") == "Deployment infra/proxy HeldByOtherPod");
  CHECK(town.AnnotationsOf(web.pod.meta.name).root_message.empty());
  CHECK_THAT(town.AnnotationsOf(web.pod.meta.name).message, Catch::Contains("host port 443 is taken"));

  auto rival = PodOf("gateway").Start("app", kStart);
  rival.Spec("app").ports = {{443, "TCP"}};
  town.Put(rival);
  CHECK(town.RootOf("web") == "none");
  CHECK_THAT(town.ChainOf("web").suspicion,
             Catch::Contains("infra/proxy holds host port 443, and Deployment shop/gateway holds"));
  town.Delete(Kind::kPod, rival.pod.meta);
  town.Delete(Kind::kPod, holder.pod.meta);
  CHECK(town.RootOf("web") == "none");
}

TEST_CASE("an old Pod is the root only if it holds all that the new one lacks") {
  const auto [asked, root] = GENERATE(table<std::string, std::string>(
      {{"2", "Pod shop/web-66b5c7d8f9-x2kzq HeldByOtherPod"}, {"64", "none"}}));
  Town town;
  auto old = PodOf("web", {}, "66b5c7d8f9").Start("app", kStart);
  auto next = PodOf("web").Unscheduled("0/1 nodes are available: 1 Insufficient cpu.");
  old.Spec("app").resources.requests = {{"cpu", "2"}};
  next.Spec("app").resources.requests = {{"cpu", asked}};
  town.Put(old);
  town.Put(next);
  CHECK(town.RootOf("web") == root);
}

TEST_CASE("a plugin's error leads to that plugin's stalled agent on the same node") {
  const auto [agent, node, root] = GENERATE(table<std::string, std::string, std::string>({
      {"kube-system/calico-node", "node-1", "DaemonSet kube-system/calico-node ImageNotFound"},
      {"kube-system/calico-node", "node-2", "none"},
      {"kube-system/node-exporter", "node-1", "none"},
      {"infra/calico-node", "node-1", "none"},  // A tenant's, without the run of the node.
  }));
  Town town;
  town.Put(model::Node{.meta = {.name = "node-2"}, .conditions = {{"Ready", "True", "", "", kStart - 24h}}});
  const auto web = PodOf("web");
  town.Put(web);
  town.Put(web.Event(
      "FailedCreatePodSandBox",
      R"(Failed to create pod sandbox: failed to setup network for sandbox "ab": plugin type="calico" failed (add): stat /var/lib/calico/nodename: no such file or directory)",
      kStart + 1min));
  auto daemon = WithoutImage(PodOf(agent)).OwnedBy("DaemonSet", Named(agent).name);
  daemon.pod.spec.node = node;
  town.Put(daemon);
  CHECK(town.RootOf("web") == root);
}

TEST_CASE("without EndpointSlices, a dump's Pods tell what a Service has") {
  Town town;
  town.Put(Waiter("web", Until("db")));
  town.Put(WithoutImage(PodOf("db")));
  town.Serve("db", false);
  auto snapshot = town.Snapshot();
  snapshot.complete.erase({Kind::kEndpointSlice, ""});
  std::erase_if(snapshot.others, [](const model::Object& it) { return KindOf(it) == Kind::kEndpointSlice; });
  const auto reports = Judge(snapshot, {}, kStart + 20min);
  REQUIRE(reports.back().chain.root() != nullptr);
  CHECK(reports.back().chain.root()->cause == "ImageNotFound");
}

}  // namespace podstall::test
