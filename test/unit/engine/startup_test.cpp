#include <catch2/catch.hpp>

#include "revisions/start_times.h"
#include "revisions/survey.h"
#include "starts.h"

namespace podstall::test {
namespace {

std::string Measured(const model::Pod& pod, const std::vector<model::Event>& events = {}) {
  diagnosis::Evidence evidence;
  for (const auto& event : events) evidence.facts.push_back(state::ToFact(event).value());
  std::string text;
  for (const auto time : revisions::Measure(pod, evidence))
    text += (text.empty() ? "" : " ") + (time ? FormatDuration(*time) : "-");
  return text;
}

revisions::RevisionComparison Compared(const std::vector<Times>& before, const std::vector<Times>& after) {
  model::Snapshot snapshot;
  const auto add = [&](const std::string& revision, WallTime created, const std::vector<Times>& pods) {
    for (const auto times : pods)
      snapshot.pods.push_back(Started(revision, std::to_string(snapshot.pods.size()), created, times));
  };
  add("new", kStart, after);
  add("old", kStart - 5h, before);
  return revisions::CompareRevisions(snapshot, "shop", {"Deployment", "web"});
}

TEST_CASE("a Pod's status gives the time of each step") {
  auto pod = Started("a", "1", kStart, {.init = 30s, .pull = 2min, .readiness = 15s});
  CHECK(Measured(pod) == "0s 0s 2m 30s 0s 15s");
  SECTION("a pull that kept failing has no time") {
    const auto failed = pod.Event("Failed", "Failed to pull image \"x\": not found", kStart + 5s, "load");
    CHECK(Measured(pod, {failed}) == "0s 0s - 30s 0s 15s");
  }
  SECTION("a restart replaces the first times") {
    pod.Exit("app", kStart + 9h, 1).Start("app", kStart + 9h, false).SetReady("app", kStart + 9h + 20s, true);
    CHECK(Measured(pod) == "0s - - 30s - 20s");
  }
  SECTION("Ready again after a lapse is not a start") {
    pod.SetReady("app", kStart + 9h, false).SetReady("app", kStart + 10h, true);
    CHECK(Measured(pod) == "0s 0s 2m 30s 0s -");
  }
  SECTION("a sidecar takes until the next container starts") {
    PodBuilder meshed("meshed", {"sidecar"}, {"app"});
    meshed.Spec("sidecar").startup = model::Probe{.http = true};
    meshed.Start("sidecar", kStart + 1s).Start("app", kStart + 41s);
    CHECK(Measured(meshed) == "0s 1s 0s 40s 0s 0s");
  }
}

revisions::WorkloadStartup Surveyed(const model::Snapshot& snapshot) {
  return revisions::Survey(snapshot).at(0);
}

// Two Pods for each revision, the oldest first.
model::Snapshot RolledOut(const std::vector<Times>& each) {
  model::Snapshot snapshot;
  for (const auto times : each) {
    const auto number = static_cast<int>(snapshot.pods.size() / 2) + 1;
    for (const auto* suffix : {"a", "b"})
      snapshot.pods.push_back(Started(std::to_string(number), suffix, kStart + number * 1h, times));
  }
  return snapshot;
}

std::string Slowdown(const std::vector<Times>& each) {
  const auto slowdown = SlowdownOf(Surveyed(RolledOut(each)));
  return slowdown ? slowdown->StepText() : "";
}

TEST_CASE("the time to Ready includes what held the Pod") {
  auto pod = Started("a", "1", kStart, {.init = 8s, .pull = 59s});
  model::Snapshot snapshot;
  const auto told = [&] {
    snapshot.pods.push_back(pod);
    const auto profile = Surveyed(snapshot).Current();
    return profile.ToReadyText() + ", held " + FormatDuration(profile.held) + ", " +
           profile.steps.at(2).Title();
  };
  SECTION("a missing Secret") {
    snapshot.events = {pod.Event("Failed", "Error: secret \"s\" not found", kStart + 50s, "load")};
    CHECK(told() == "1m7s, held 59s, image pull for load");
  }
  SECTION("a Pod that was not held gives the step's time") {
    snapshot.events = {pod.Event("Failed", "Error: secret \"s\" not found", kStart + 50s, "load")};
    snapshot.pods.push_back(Started("a", "2", kStart, {.init = 8s, .pull = 2s}));
    CHECK(told() == "10s, held 0s, image pull for load");
  }
  SECTION("a pull") {
    snapshot.events = {pod.Event("Pulling", "Pulling image \"x\"", kStart, "load")};
    CHECK(told() == "1m7s, held 0s, image pull for load");
  }
  SECTION("no Events") { CHECK(told() == "1m7s, held 0s, pull or wait for load"); }
  SECTION("an init container's retries") {
    pod.pod.status.init_containers.at(0).restarts = 3;
    CHECK(told() == "1m7s, held 59s, image pull for load");
  }
  SECTION("a restart of the app") {
    pod.Exit("app", kStart + 9h, 1).Start("app", kStart + 9h, false).SetReady("app", kStart + 9h, true);
    CHECK(told() == "at least 8s, held 0s, image pull for load");
  }
}

TEST_CASE("neither a pull nor a restart hides a slower step") {
  const auto* named = "init container load takes 15s in revision 2, up from 2s in revision 1";
  CHECK(Slowdown({{.init = 2s, .pull = 1min}, {.init = 15s}}) == named);
  CHECK(Slowdown({{.init = 2s, .pull = 1min}, {.init = 15s, .pull = 1min}}) == named);
  CHECK(Slowdown({{2s}, {15s}, {16s}}) ==
        "init container load takes 16s in revision 3, up from 2s in revision 1");
  CHECK(Slowdown({{2s}, {15s}, {3s}}).empty());
  CHECK(CompareRevisions(Surveyed(RolledOut({{.init = 2s, .pull = 1min}, {.init = 15s}}))).Text() ==
        "revision 2 starts in 15s, and revision 1 in 1m2s (15s and 2s in what a revision decides): "
        "init container load takes 15s, up from 2s");
}

TEST_CASE("a StartupSlower Event outlives a restart, but not a mended step") {
  const auto shown = [](Duration init) {
    auto snapshot = RolledOut({{init}});
    auto event = WebPod("0", "a", kStart)
                     .Event("StartupSlower", "...: init container load takes 1m5s, up from 2s.", kStart);
    event.about.kind = "Deployment";
    event.about.name = "web";
    snapshot.events = {event};
    return !Surveyed(snapshot).event.empty();
  };
  CHECK(shown(66s));
  CHECK_FALSE(shown(2s));
}

TEST_CASE("a slower revision is named by its step") {
  const auto result = Compared({{.init = 3s}}, {{.init = 30s}});
  CHECK(result.Text() ==
        "revision new starts in 30s, and revision old in 3s: init container load takes 30s, up from 3s");
  CHECK(result.comparison.Exceeds(2));
  CHECK_FALSE(result.comparison.Exceeds(10));
  CHECK(Compared({{.readiness = 10s}}, {{.readiness = 50s}}).comparison.StepText() ==
        "readiness takes 50s, up from 10s");
  CHECK(Compared({{.pull = 20s}}, {{.pull = 2min}, {.pull = 3min}}).comparison.Exceeds(2));
}

TEST_CASE("what a revision does not decide is no slowdown") {
  const auto exceeds = [](const std::vector<Times>& before, const std::vector<Times>& after) {
    const auto result = Compared(before, after);
    REQUIRE(result.problem.empty());
    return result.comparison.Exceeds(2);
  };
  CHECK_FALSE(exceeds({{.init = 1s}}, {{.init = 8s}}));
  CHECK_FALSE(exceeds({{.pull = 20s}}, {{.pull = 3min}}));
  CHECK_FALSE(exceeds({{}, {}}, {{.pull = 3min}, {.pull = 3min}}));
  CHECK_FALSE(exceeds({{.readiness = 1s}}, {{.readiness = 12s}}));
  CHECK_FALSE(exceeds({{.init = 3s}}, {{.init = 3s}, {.init = 5min}}));
  CHECK_FALSE(exceeds({{.init = 3s, .readiness = 1min}}, {{.init = 30s, .readiness = 1min}}));
}

TEST_CASE("a comparison that cannot be made says why") {
  CHECK(Compared({}, {{}}).problem == "it has no earlier revision with a Ready Pod to compare with");
  CHECK(Compared({}, {}).problem == "none of its Pods has started");
  const model::Snapshot snapshot{.pods = {Started("old", "1", kStart - 1h, {}), WebPod("new", "1", kStart)}};
  CHECK(revisions::CompareRevisions(snapshot, "shop", {"Deployment", "web"}).problem ==
        "no Pod of its newest revision has become Ready");
}

TEST_CASE("a bounded history keeps what worked") {
  revisions::StartTimes history;
  const std::vector<revisions::Step> load{{revisions::StepKind::kInit, "load"}};
  for (int i = 0; i < 40; ++i) {
    const int age = i * 7 % 40;  // In no order.
    history.Add(Started("a", std::to_string(i), kStart - age * 1h, {.init = age < 9 ? 10min : 1s}), {}, {});
  }
  CHECK(history.Usual(load) == 10min);
  CHECK(history.Profiles().at(0).pods == 9);
  for (int i = 1; i < 40; ++i) {
    history.Add(WebPod("a", "stuck", kStart + i * 1min), {}, {});
    history.Add(WebPod("broken" + std::to_string(i), "1", kStart + i * 1min), {}, {});
  }
  CHECK(history.Usual(load) == 10min);
  CHECK(history.Profiles().size() == 3);
}

}  // namespace
}  // namespace podstall::test
