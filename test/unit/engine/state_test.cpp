// What the engine makes of stores that are not current, of outages, and of questions.
#include <catch2/catch.hpp>

#include "builders.h"
#include "diagnosis/hints.h"
#include "state/inventory.h"

namespace podstall::test {
namespace {

using diagnosis::Cause;
using diagnosis::Stage;
using model::Kind;
using state::Presence;
using state::SyncStatus;

TEST_CASE("an object is absent only from a store that is current") {
  state::ClusterState cluster(
      1000, [](auto) { return false; }, [](auto) {});
  cluster.Put(model::Node{{.name = "old"}});
  const auto [sync, old, unseen] = GENERATE(table<SyncStatus, Presence, Presence>({
      {SyncStatus::kSynced, Presence::kPresent, Presence::kAbsent},
      {SyncStatus::kPartial, Presence::kPresent, Presence::kUnknown},
      {SyncStatus::kBehind, Presence::kUnknown, Presence::kUnknown},
      {SyncStatus::kForbidden, Presence::kUnknown, Presence::kUnknown},
      {SyncStatus::kUnwatched, Presence::kUnknown, Presence::kUnknown},
  }));
  cluster.SetSync(Kind::kNode, "", sync);
  const state::ClusterView view(cluster);
  CHECK(view.Get<model::Node>("", "old").presence == old);
  CHECK(view.Get<model::Node>("", "new").presence == unseen);
}

TEST_CASE("a removal wakes whoever asked for the object") {
  std::vector<state::Key> changed;
  state::ClusterState cluster(
      1000, [](auto) { return false; }, [&](auto key) { changed.push_back(key); });
  for (const char* ns : {"shop", "bank"}) cluster.Put(model::LimitRange{{.name = "limits", .ns = ns}});
  cluster.SetSync(Kind::kLimitRange, "", SyncStatus::kSynced);
  const state::ClusterView view(cluster);
  REQUIRE(view.Get<model::LimitRange>("shop", "limits"));

  changed.clear();
  cluster.Remove(Kind::kLimitRange, {.name = "limits", .ns = "shop"});
  CHECK_THAT(changed, Catch::Contains(view.dependencies()));
  CHECK(view.Get<model::LimitRange>("shop", "limits").absent());
  CHECK(view.Get<model::LimitRange>("bank", "limits"));
}

TEST_CASE("an index is shared by views, records the question, and follows objects and watches") {
  std::vector<state::Key> changed;
  state::ClusterState cluster(
      1000, [](auto) { return false; }, [&](auto key) { changed.push_back(key); });
  const auto close = [](const state::ClusterView& view) {
    return diagnosis::CloseName<model::ConfigMap>(view, "shop", "settings");
  };
  for (const char* name : {"setings", "queue", "cache"})
    cluster.Put(model::ConfigMap{{.name = name, .ns = "shop"}});
  cluster.SetSync(Kind::kConfigMap, "", SyncStatus::kSynced);
  CHECK(close(state::ClusterView(cluster)) == "setings");
  const state::ClusterView view(cluster);
  CHECK(close(view) == "setings");
  CHECK(view.listed() == 1);

  changed.clear();
  cluster.Put(model::ConfigMap{{.name = "settinsg", .ns = "shop"}});
  CHECK_THAT(changed, Catch::Contains(view.dependencies()));
  CHECK(close(view).empty());
  cluster.Remove(Kind::kConfigMap, {.name = "setings", .ns = "shop"});
  CHECK(close(view) == "settinsg");

  cluster.SetSync(Kind::kConfigMap, "", SyncStatus::kBehind);
  CHECK(close(state::ClusterView(cluster, /*last_known=*/true)) == "settinsg");
  CHECK(close(view).empty());
  CHECK(view.behind());
}

TEST_CASE("the Nodes that a label selects, and its near miss, follow the Nodes") {
  state::NodePool pool;
  const model::PodSpec spec{.node_selector = {{"pool", "general"}}};
  pool.Put(model::Node{{.name = "a", .labels = {{"pool", "genreal"}}}});
  CHECK(pool.CountMatches(spec)->unmet.value().near_miss == "pool=genreal");
  pool.Put(model::Node{{.name = "b", .labels = {{"pool", "general"}}}});
  CHECK(pool.CountMatches(spec)->selected == 1);
  pool.Remove("b");
  pool.Put(model::Node{{.name = "a", .labels = {{"pool", "generall"}}}});
  CHECK(pool.CountMatches(spec)->unmet.value().near_miss == "pool=generall");
}

TEST_CASE("a relist removes what it lacks and what it has anew, even after one that was cut short") {
  struct Removals : state::Sink {
    void Put(const std::shared_ptr<const model::Object>&, bool, WallTime) override {}
    void SetSync(Kind, const std::string&, SyncStatus) override {}
    void Remove(const state::Removal& removal) override {
      seen.emplace_back(removal.meta.ns + "/" + removal.meta.name, removal.key, removal.missed);
    }
    std::vector<std::tuple<std::string, state::Key, bool>> seen;
  } sink;
  state::Inventory jobs(Kind::kJob);
  const auto job = [](const char* name, const char* uid) {
    return model::Meta{.name = name, .ns = "shop", .uid = uid};
  };
  const auto key = [](const char* uid) { return state::UidKey("Job", "shop", uid); };
  for (const char* name : {"stays", "deleted", "anew", "early", "late"}) jobs.Add(job(name, name), sink);
  jobs.Remove(job("deleted", "deleted"), sink);
  jobs.BeginList();
  jobs.Add(job("late", "late"), sink);
  jobs.BeginList();
  jobs.Add(job("stays", "stays"), sink);
  jobs.Add(job("anew", "second"), sink);
  jobs.EndList(sink);
  CHECK(sink.seen == decltype(sink.seen){{"shop/deleted", key("deleted"), false},
                                         {"shop/anew", key("anew"), true},
                                         {"shop/early", key("early"), true},
                                         {"shop/late", key("late"), true}});
}

TEST_CASE("a Service is read as it last was, and only a change wakes whoever asked") {
  size_t changes = 0;
  state::ClusterState cluster(
      1000, [](auto) { return false; }, [&](auto) { ++changes; });
  cluster.SetSync(Kind::kService, "", SyncStatus::kSynced);
  model::Service service{{.name = "db", .ns = "shop"}};
  for (const char* app : {"db", "postgres"}) {
    service.selector = {{"app", app}};
    cluster.Put(service);
    CHECK((*state::ClusterView(cluster).Get<model::Service>("shop", "db").value == service));
    const size_t before = changes;
    cluster.Put(service);
    CHECK(changes == before);
  }
}

TEST_CASE("while the watch of Nodes fails, a Pod's new node is not missing") {
  Cluster world;
  world.engine().SetSync(Kind::kNode, "", SyncStatus::kBehind);
  PodBuilder web("web", {}, {"app"});
  web.pod.spec.node = "new";
  world.Put(web);
  world.Run(5min);
  CHECK_THAT(world.AnnotationsOf("web").message, !Catch::Contains("does not exist"));
  CHECK(world.AnnotationsOf("web").cause != "NodeNotReady");

  world.engine().SetSync(Kind::kNode, "", SyncStatus::kSynced);
  world.Run(1s);
  CHECK_THAT(world.AnnotationsOf("web").message, Catch::Contains("node new, which does not exist"));
}

TEST_CASE("a watch that falls behind does not change the cause of a stall") {
  Cluster world;
  world.Put(PodBuilder("web", {}, {"app"}).Sandbox(kStart).Wait("app", "InvalidImageName"));
  world.Put(NodeThatIs("Unknown", kStart));
  world.Run(5min);
  for (const auto sync : {SyncStatus::kBehind, SyncStatus::kSynced}) {
    world.engine().SetSync(Kind::kNode, "", sync);
    world.Run(1min);
  }
  CHECK(world.Story() == std::vector<std::string>{"PodInitializing node NodeNotReady"});
}

TEST_CASE("an outage adds nothing to the time of a stage or a stall") {
  Cluster world({.stall_after = 1min});
  PodBuilder web("web", {"migrate"}, {"app"});
  const auto finish_init = [&](WallTime at) { web.Exit("migrate", at, 0); };
  Stage stage{};
  SECTION("Preparing") {
    stage = Stage::kPreparing;
    world.Put(web);
  }
  SECTION("Init") {
    stage = Stage::kInit;
    world.Put(web.Sandbox(kStart).Start("migrate", kStart));
  }
  SECTION("PodInitializing") {
    stage = Stage::kPodInitializing;
    web.Sandbox(kStart).Start("migrate", kStart);
    finish_init(kStart);
    world.Put(web);
  }
  SECTION("NotReady") {
    stage = Stage::kNotReady;
    web.Sandbox(kStart).Start("migrate", kStart);
    finish_init(kStart);
    world.Put(web.Start("app", kStart, /*ready=*/false));
  }
  world.Run(2min);
  REQUIRE(world.notices.size() == 1);

  // The stage ends after 3 minutes, each later one takes another, and podstall sees it all after an hour.
  world.blind = true;
  WallTime at = kStart + 2min;
  if (stage == Stage::kPreparing) web.Sandbox(at + 1min).Start("migrate", at + 1min), at += 1min;
  if (stage <= Stage::kInit) finish_init(at += 1min);
  if (stage <= Stage::kPodInitializing) web.Start("app", at += 1min, /*ready=*/false);
  web.SetReady("app", at + 1min, true);
  world.RunTo(kStart + 1h);
  world.Put(web);
  world.blind = false;
  world.Run(1s);

  CHECK(world.stage_times[stage] == std::vector<Duration>{3min});
  REQUIRE(world.notices.size() == 2);
  CHECK(world.notices[1].report.until == kStart + 3min);
}

TEST_CASE("a running engine answers questions, and is not changed by them") {
  Cluster world;
  PodBuilder bad("bad", {}, {"app"});
  world.Put(bad.Sandbox(kStart).Wait("app", "InvalidImageName", "capital letters"));
  world.Put(PodBuilder("slow", {"migrate"}, {"app"}).Sandbox(kStart).Start("migrate", kStart));
  world.Put(PodBuilder("well", {}, {"app"}).Sandbox(kStart).Start("app", kStart));
  world.Run(2min);
  const auto& engine = world.engine();

  const auto all = engine.List({}, world.now);
  REQUIRE(all.size() == 2);
  CHECK(all[1].stalls_at == kStart + 4min);
  CHECK(engine.List({.only_stalled = true}, world.now).size() == 1);
  CHECK(engine.List({.ns = "elsewhere"}, world.now).empty());
  CHECK_FALSE(engine.Explain({Kind::kPod, "shop", "well"}, world.now));
  CHECK_FALSE(engine.Explain({Kind::kPod, "shop", "bad", "another-uid"}, world.now));

  // The engine stores no evidence with a stall, and works it out when asked.
  CHECK(world.notices.at(0).report.finding.evidence.empty());
  const auto explained = engine.Explain({Kind::kPod, "shop", "bad"}, world.now).value();
  CHECK(explained.finding.cause == Cause::kInvalidImageName);
  CHECK_THAT(explained.finding.evidence.at(0).For(Audience::kUser), Catch::Contains("capital letters"));

  CHECK(engine.List({.only_stalled = true}, kStart + 1h).size() == 2);
  world.Run(1s);
  CHECK(world.notices.size() == 1);
  CHECK(engine.Metrics().stalls.size() == 1);
}

TEST_CASE("an Event counts only for the kind of object that it is about") {
  Cluster world;
  const PodBuilder web("web", {}, {"app"});
  auto event =
      web.Event("FailedMount", R"(MountVolume.SetUp failed for volume "a" : secret "a" not found)", kStart);
  event.about.kind = "Job";
  world.Put(web);
  world.Put(event);
  world.Run(5min);
  CHECK(world.AnnotationsOf("web").cause != "MissingSecret");
}

}  // namespace
}  // namespace podstall::test
