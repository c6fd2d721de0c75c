#include "engine/town.h"
#include "history/ledger.h"
#include "history/reader.h"
#include "history/store.h"
#include "loopback/scratch.h"

namespace podstall::test::episodes {
namespace {

using Lines = std::vector<std::string>;
using model::Kind;

// A Town whose engine is recorded in a file.
class Recorded : public Town {
 public:
  Recorded() { Start(); }

  // As after SIGKILL. `meanwhile` happens while no process runs.
  void StartAgain(const std::function<void()>& meanwhile = [] {}) {
    subscriber = nullptr;
    blind = true;
    Restart();
    meanwhile();
    now += 1s;
    blind = false;
    Start();
  }

  void Pass(Duration duration) {
    for (const WallTime end = now + duration; now < end; Flush()) RunTo(std::min(end, now + 30s));
  }

  std::vector<history::Episode> Episodes() {
    Flush();
    return history::ReadEpisodes(path_, {}, now);
  }

  // Such as "web 2 ImageNotFound 0s-5m deleted", the latest first.
  Lines Past() {
    Lines lines;
    for (const auto& it : Episodes()) {
      lines.push_back(
          fmt::format("{} {} {}{} {}-{} {}", it.name, it.pods, it.past ? "was " : "",
                      it.diagnosis.root ? it.diagnosis.root->cause : it.diagnosis.cause,
                      FormatDuration(it.since - kStart),
                      it.outcome == history::Outcome::kOngoing ? "" : FormatDuration(it.until - kStart),
                      Name(it.outcome)));
    }
    return lines;
  }

  // Such as "wait 1 x3".
  Lines Exits() {
    Flush();
    history::ExitTally tally("shop", "Deployment", "web", kStart, now);
    history::ReadExits(path_, tally);
    Lines lines;
    for (const auto& row : tally.Rows(SIZE_MAX))
      lines.push_back(fmt::format("{} {} x{}", row.container, row.code, row.count));
    return lines;
  }

  [[nodiscard]] size_t held() const { return ledger_->size(); }

 private:
  void Start() {
    subscriber = [&ledger = ledger_.emplace(),
                  &exits = exits_.emplace()](const engine::Transition& transition) {
      exits.On(transition);
      if (const auto* stalled = std::get_if<engine::Stalled>(&transition)) ledger.On(*stalled);
      if (const auto* ended = std::get_if<engine::Ended>(&transition)) ledger.On(*ended);
    };
    Restart();
    Flush();
    store_.CloseUnseen({}, now);
  }

  void Flush() {
    ledger_->Confirm(now);
    store_.Write(ledger_->Take(SIZE_MAX), now, exits_->Take());
  }

  Scratch scratch_;
  const std::string path_ = scratch_.path() + "/history.db";
  history::Store store_{{.file = path_}};
  std::optional<history::Ledger> ledger_;
  std::optional<history::ExitLog> exits_;
};

PodBuilder Replica(const std::string& name) { return WithoutImage(PodOf("web", {}, "5d4f7c9b8d", name)); }

TEST_CASE("an episode lasts until the workload's last stalled Pod is well") {
  Recorded town;
  auto first = Replica("aaaaa");
  auto second = Replica("bbbbb");
  town.Put(first);
  town.Put(second);
  town.Pass(10min);
  town.Delete(Kind::kPod, first.pod.meta);
  town.Pass(10min);
  CHECK(town.Past() == Lines{"web 2 ImageNotFound 0s- ongoing"});
  town.Put(second.Start("app", town.now));
  town.Pass(10min);
  CHECK(town.Past() == Lines{"web 2 ImageNotFound 0s-20m recovered"});
  CHECK(town.held() == 0);
}

TEST_CASE("a Pod that began to wait before the last episode ended has an episode of its own") {
  Recorded town;
  const auto old = Replica("aaaaa");
  town.Put(old);
  town.Pass(10min);
  town.Put(PodOf("web", {"wait"}, "7c9b8d5d4f").Sandbox(town.now).Start("wait", town.now, false));
  town.Pass(1min);
  town.Delete(Kind::kPod, old.pod.meta);
  town.Pass(20min);
  CHECK(town.Past() == Lines{"web 1 InitNotFinishing 10m- ongoing", "web 1 ImageNotFound 0s-11m deleted"});
}

TEST_CASE("an episode keeps the root that held it longest") {
  Recorded town;
  auto web = Waiter("web", Until("db"));
  town.Put(web);
  town.Pass(30min);
  CHECK(town.Past() == Lines{"web 1 ServiceMissing 0s- ongoing"});
  town.Serve("db", std::nullopt);
  town.Pass(1min);
  CHECK(town.Past() == Lines{"web 1 ServiceSelectsNothing 0s- ongoing"});
  town.Serve("db", true);
  town.Pass(1min);
  town.Put(web.Exit("wait", town.now, 0).Start("app", town.now));
  CHECK(town.Past() == Lines{"web 1 ServiceMissing 0s-32m recovered"});
}

TEST_CASE("a root that is mended while the episode lasts is past, until it returns") {
  Recorded town;
  town.Put(Waiter("web", Until("db")));
  town.Serve("db", std::nullopt);
  town.Pass(30min);
  town.StartAgain();
  CHECK(town.Past() == Lines{"web 1 ServiceSelectsNothing 0s- ongoing"});
  SECTION("while podstall runs") { town.Serve("db", true); }
  SECTION("while it is away") {
    town.StartAgain([&] { town.Serve("db", true); });
  }
  town.Pass(1min);
  CHECK(town.Past() == Lines{"web 1 was ServiceSelectsNothing 0s- ongoing"});
  town.Serve("db", std::nullopt);
  town.Pass(1min);
  CHECK(town.Past() == Lines{"web 1 ServiceSelectsNothing 0s- ongoing"});
}

TEST_CASE("a root is not past while it holds another Pod") {
  Recorded town;
  const auto first = Waiter("web", Until("db"), "aaaaa");
  town.Put(first);
  town.Put(Waiter("web", Until("db"), "bbbbb"));
  town.Put(Waiter("web", "sleep 9999", "ccccc"));
  town.Pass(30min);
  town.Delete(Kind::kPod, first.pod.meta);
  town.Pass(1min);
  CHECK(town.Past() == Lines{"web 3 ServiceMissing 0s- ongoing"});
}

TEST_CASE("a stall that a late status refutes leaves no episode") {
  Recorded town;
  auto pod = PodOf("web", {"wait"});
  pod.pod.meta.annotations = {{"podstall.io/stall-after", "20s"}};
  town.Put(pod);
  town.Pass(40s);
  REQUIRE(town.Past().size() == 1);
  pod.Sandbox(kStart + 2s).Start("wait", kStart + 2s, false).Exit("wait", kStart + 3s, 0);
  town.Put(pod.Start("app", kStart + 4s));
  CHECK(town.Past().empty());
  CHECK(town.held() == 0);
}

TEST_CASE("a hook that has held a container is no late status") {
  Recorded town;
  auto pod = PodOf("web").Sandbox(kStart);
  pod.Spec("app").post_start = true;
  town.Put(pod);
  town.Pass(20min);
  town.Put(pod.Start("app", kStart + 2s, false).SetReady("app", town.now, true));
  REQUIRE(town.Past().size() == 1);
  CHECK_THAT(town.Past()[0], Catch::EndsWith("0s-20m recovered"));
}

TEST_CASE("one wait is one episode, and has recovered only once its Pod is Ready") {
  Recorded town;
  auto pod = Replica("aaaaa");
  town.Put(pod);
  town.Pass(10min);
  town.Put(pod.Start("app", town.now, false));
  town.Pass(30s);
  CHECK(town.Past() == Lines{"web 1 was ImageNotFound 0s- ongoing"});
  SECTION("it becomes Ready") {
    town.Put(pod.SetReady("app", town.now, true));
    CHECK(town.Past() == Lines{"web 1 ImageNotFound 0s-10m30s recovered"});
  }
  SECTION("it is deleted") {
    town.Delete(Kind::kPod, pod.pod.meta);
    CHECK(town.Past() == Lines{"web 1 ImageNotFound 0s-10m30s deleted"});
  }
  SECTION("it stalls at its next step") {
    town.Pass(1h);
    const auto episodes = town.Episodes();
    REQUIRE(episodes.size() == 1);
    CHECK(std::tie(episodes[0].diagnosis.stage, episodes[0].since, episodes[0].past) ==
          std::tuple("NotReady", kStart, false));
  }
}

TEST_CASE("each exit of an init container is kept once, through restarts") {
  Recorded town;
  auto pod = PodOf("web", {"wait"}).Sandbox(kStart);
  const auto run = [&](int code) {
    town.Put(pod.Start("wait", town.now, false));
    town.Run(10s);
    town.Put(pod.Exit("wait", town.now, code));
  };
  run(1);
  run(1);
  CHECK(town.Exits() == Lines{"wait 1 x2"});
  town.StartAgain([&] { run(137); });
  run(0);
  town.Put(pod.Start("app", town.now));
  CHECK(town.Exits() == Lines{"wait 1 x2", "wait 137 x1", "wait 0 x1"});
  town.StartAgain();
  CHECK(town.Exits() == Lines{"wait 1 x2", "wait 137 x1", "wait 0 x1"});
}

TEST_CASE("a root in another namespace is followed as it changes") {
  Recorded town;
  town.Put(Waiter("web", Until("db.infra")));
  town.Serve("infra/db", std::nullopt);
  town.Pass(20min);
  CHECK(town.Past() == Lines{"web 1 ServiceSelectsNothing 0s- ongoing"});
  town.Put(WithoutImage(PodOf("infra/db")));
  town.Serve("infra/db", false);
  town.Pass(1min);
  CHECK(town.Past().back() == "web 1 ImageNotFound 0s- ongoing");
}

TEST_CASE("restarts record an episode once, and one that ended meanwhile as unknown") {
  Recorded town;
  auto pod = Replica("aaaaa");
  town.Put(pod);
  town.Pass(10min);
  town.StartAgain([&] { town.Run(24h); });
  town.StartAgain();
  CHECK(town.Past() == Lines{"web 1 ImageNotFound 0s- ongoing"});
  town.Pass(1h);
  town.StartAgain([&] {
    town.Run(1h);
    town.Put(pod.Start("app", town.now));
  });
  CHECK(town.Past() == Lines{"web 1 ImageNotFound 0s-1d1h unknown"});
}

TEST_CASE("a Job that gives up has failed, although its Pod was deleted") {
  Recorded town;
  auto job = OwnerOf(Kind::kJob, "migrate", 1, 1);
  const auto pod = WithoutImage(PodOf("migrate")).OwnedBy("Job", "migrate");
  town.Put(job);
  town.Put(pod);
  town.Pass(10min);
  job.conditions = {{"Failed", "True", "DeadlineExceeded", "Job was active too long", town.now}};
  if (GENERATE(false, true)) town.Put(job);
  town.Delete(Kind::kPod, pod.pod.meta);
  town.Pass(1s);
  town.Put(job);
  CHECK(town.Past() == Lines{"migrate 1 ImageNotFound 0s-10m failed"});
  town.StartAgain();
  town.Pass(1h);
  CHECK(town.Past() == Lines{"migrate 1 ImageNotFound 0s-10m failed"});
  CHECK(town.held() == 0);
}

TEST_CASE("an eviction loop is an episode without Pods") {
  Recorded town;
  const auto owner = OwnerOf(Kind::kReplicaSet, "web", 1, 1);
  town.Put(owner);
  for (const auto* name : {"web-aaaaa", "web-bbbbb", "web-ccccc"}) {
    PodBuilder pod(name, {}, {"app"}, town.now);
    town.Put(pod.OwnedBy("ReplicaSet", "web").Start("app", town.now));
    town.Pass(4min);
    auto& status = pod.Exit("app", town.now, 137).pod.status;
    std::tie(status.phase, status.reason, status.message) =
        std::tuple("Failed", "Evicted", R"(Usage of EmptyDir volume "tmp" exceeds the limit "1Gi". )");
    town.Put(pod);
  }
  CHECK(town.Past() == Lines{"web 0 EvictionLoop 4m- ongoing"});
  town.Delete(Kind::kReplicaSet, owner.meta);
  CHECK(town.Past() == Lines{"web 0 EvictionLoop 4m-12m deleted"});
}

TEST_CASE("a command line that a runtime quotes is left out") {
  Recorded town;
  town.Put(PodOf("web").Sandbox(kStart).Wait(
      "app", "CreateContainerError",
      GENERATE(R"(exec: "serve --key hunter2": executable file not found in $PATH)",
               R"(exec: "serve --key \"hunter2\"": stat serve --key "hunter2": no such file or directory)",
               "executable file `serve --key hunter2` not found in $PATH")));
  town.Pass(10min);
  CHECK_THAT(town.Episodes().at(0).diagnosis.message,
             Catch::Contains("serve ...") && !Catch::Contains("hunter2"));
}

// Stalls without an engine.
struct Crowd {
  engine::Ticket Add(const std::string& ns, const std::string& name) {
    const engine::Report report{.kind = "Pod", .ns = ns, .workload = {"Deployment", name}, .since = kStart};
    engine::Ticket ticket;
    ledger.On(engine::Stalled{++keys, report, ticket, kStart});
    return ticket;
  }

  history::Ledger ledger{100};
  engine::Key keys = 0;
};

TEST_CASE("a workload takes one entry, however many Pods it has") {
  Crowd crowd;
  for (int pod = 0; pod < 150'000; ++pod) crowd.Add("shop", "web");
  const auto taken = crowd.ledger.Take(SIZE_MAX);
  REQUIRE(taken.size() == 1);
  CHECK(taken[0].episode.pods == 150'000);
}

TEST_CASE("a flood takes neither the room nor the turn of a quiet namespace") {
  Crowd crowd;
  crowd.Add("quiet", "before");
  std::vector<engine::Ticket> tickets(1000);
  for (auto& ticket : tickets) ticket = crowd.Add("flood", std::to_string(crowd.keys));
  crowd.Add("quiet", "after");
  CHECK(crowd.ledger.size() == 100);
  CHECK(crowd.ledger.dropped() == 902);
  Lines quiet;
  for (const auto& sighting : crowd.ledger.Take(4)) {
    if (sighting.episode.ns == "quiet") quiet.push_back(sighting.episode.name);
  }
  CHECK(quiet == Lines{"before", "after"});

  for (auto& ticket : tickets)
    crowd.ledger.On(engine::Ended{ticket, history::Outcome::kDeleted, kStart + 1s});
  CHECK(crowd.ledger.Take(SIZE_MAX).size() == 98);
  CHECK(crowd.ledger.size() == 2);
}

}  // namespace
}  // namespace podstall::test::episodes
