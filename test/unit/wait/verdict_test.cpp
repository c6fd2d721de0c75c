#include "wait/verdict.h"

#include <catch2/catch.hpp>

#include "inspector/watch_feed.h"
#include "model/json.h"
#include "wait/answers.h"

namespace podstall::wait {
namespace {

using model::Kind;
using model::Workload;
using State = model::RolloutStatus::State;

const WallTime kStart = ParseTime("2026-01-01T00:00:00Z").value();

Workload Make(Kind kind, Workload workload = {}, const std::string& name = "web") {
  workload.kind = kind;
  workload.meta = {.name = name, .ns = "shop", .uid = name, .generation = 2, .created = kStart};
  workload.observed_generation = 2;
  return workload;
}

model::Owner OwnerOf(const Workload& workload) {
  return {"apps/v1", std::string(Name(workload.kind)), workload.meta.name, workload.meta.uid, true};
}

Workload Revised(Workload workload, const std::string& revision) {
  workload.meta.annotations = {{std::string(model::kRevisionAnnotation), revision}};
  return workload;
}

Workload ReplicaSet(const Workload& deployment, const std::string& revision) {
  auto set = Revised(Make(Kind::kReplicaSet, {.current = 1}, "web-" + revision), revision);
  set.meta.owners = {OwnerOf(deployment)};
  return set;
}

// Stalls after an hour.
model::Pod Gated(const std::string& name, const Workload& owner, model::StringMap labels = {}) {
  return {.meta = {.name = name,
                   .ns = "shop",
                   .uid = name,
                   .created = kStart,
                   .labels = std::move(labels),
                   .owners = {OwnerOf(owner)}},
          .spec = {.containers = {{.name = "app"}}, .scheduling_gates = {"queue"}},
          .status = {.phase = "Pending"}};
}

model::Pod FailedInInit(const std::string& name, const Workload& job, Duration after) {
  auto pod = Gated(name, job);
  pod.meta.created = kStart + after;
  pod.spec = {.init_containers = {{.name = "migrate"}},
              .containers = {{.name = "app"}},
              .node = "n1",
              .restart_policy = "Never"};
  const model::Terminated exit{
      .exit_code = 3, .reason = "Error", .started = kStart + after, .finished = kStart + after};
  pod.status = {.phase = "Failed", .init_containers = {{.name = "migrate", .terminated = exit}}};
  return pod;
}

// An inspector as `wait` has it, fed by hand in place of watches. It keeps what is deleted, but for Events.
struct Watched {
  explicit Watched(WallTime began = kStart) : inspector(feed, {}, {.rollout_began = began}, kStart) {
    for (const Kind kind : {Kind::kPod, Kind::kReplicaSet, Kind::kStatefulSet, Kind::kJob})
      feed->SetSync(kind, "shop", state::SyncStatus::kSynced);
  }

  void Put(model::Object object, Duration age = {}) const {
    feed->Put(std::make_shared<const model::Object>(std::move(object)), /*live=*/true, kStart + age);
  }
  void Remove(const model::Object& object) const {
    feed->Remove(state::Removal::Of(KindOf(object), MetaOf(object)));
  }

  std::optional<Verdict> VerdictOn(const model::Object& object, Duration age, Duration first_seconds = {}) {
    inspector.Update(kStart + age);
    const auto& meta = MetaOf(object);
    return Assess(inspector, {KindOf(object), meta.ns, meta.name, meta.uid}, kStart + age, first_seconds);
  }

  std::shared_ptr<inspector::WatchFeed> feed =
      std::make_shared<inspector::WatchFeed>(nullptr, [](const model::Object& object) {
        return KindOf(object) == Kind::kJob || MetaOf(object).name == "failed";
      });
  inspector::Inspector inspector;
};

std::string NameOfCulprit(const Verdict& verdict) {
  return verdict.culprit ? verdict.culprit->report.name + (verdict.old_revision ? " (old)" : "") : "";
}

// The verdict on the first workload in shop. The watches and a relist must agree on it.
Verdict Judge(const model::Snapshot& snapshot, Duration age, Duration first_seconds = {},
              WallTime began = kStart) {
  const auto& workload =
      *std::ranges::find_if(snapshot.workloads, [](const Workload& each) { return each.meta.ns == "shop"; });
  const inspector::Inspector listed(std::make_shared<inspector::Feed>(snapshot), {}, {.rollout_began = began},
                                    kStart + age);
  auto verdict =
      Assess(listed, {workload.kind, "shop", workload.meta.name}, kStart + age, first_seconds).value();

  Watched watched(began);
  for (const auto& event : snapshot.events) watched.Put(event, age);
  for (const auto& pod : snapshot.pods) watched.Put(pod, age);
  for (const auto& each : snapshot.workloads) watched.Put(each, age);
  const auto other = watched.VerdictOn(workload, age, first_seconds).value();
  CHECK(Describe(other) == Describe(verdict));
  CHECK(NameOfCulprit(other) == NameOfCulprit(verdict));
  return verdict;
}

// The name of what ends the wait, or "".
std::string Culprit(const model::Snapshot& snapshot, Duration age = 2h) {
  return NameOfCulprit(Judge(snapshot, age));
}

TEST_CASE("only evictions of the newest revision stall a Deployment") {
  const auto deployment = Revised(Make(Kind::kDeployment, {.current = 2, .updated = 1}), "2");
  const std::string revision = GENERATE("1", "2");
  model::Snapshot snapshot{.workloads = {deployment, ReplicaSet(deployment, revision)}};
  for (int i = 0; i < 3; ++i) {
    auto pod = Gated("web-" + std::to_string(i), snapshot.workloads[1]);
    pod.meta.created = kStart + 4min * i;
    pod.status = {.phase = "Failed",
                  .reason = "Evicted",
                  .conditions = {{"Ready", "False", "", "", kStart + 4min * (i + 1)}}};
    snapshot.pods.push_back(pod);
  }
  CHECK(Culprit(snapshot, 13min) == (revision == "2" ? "web" : ""));
}

TEST_CASE("a failed Job is explained by what held the Pod that it is deleting") {
  const auto job =
      Make(Kind::kJob, {.conditions = {{"Failed", "True", "BackoffLimitExceeded", "", kStart + 2h}}});
  auto pod = Gated("web-a", job);
  pod.meta.deleted = kStart + 2h;
  model::Snapshot snapshot{.pods = {pod}, .workloads = {job}};
  const auto verdict = Judge(snapshot, 2h);
  REQUIRE(verdict.culprit);
  CHECK(verdict.culprit->report.finding.cause == diagnosis::Cause::kSchedulingGated);
}

TEST_CASE("a rollout is done when kubectl would say so") {
  using enum Kind;
  const model::Condition too_late{
      .type = "Progressing", .status = "False", .reason = "ProgressDeadlineExceeded"};
  struct Row {
    Workload workload;
    State want;
    std::string text;
  };
  const std::vector<Row> rows{
      {Make(kDeployment, {.wanted = 3, .current = 3, .updated = 1, .available = 3}), State::kUnderWay,
       "1 of 3 Pods updated"},
      {Make(kDeployment, {.wanted = 3, .current = 4, .updated = 3, .available = 4}), State::kUnderWay,
       "1 old Pod"},
      {Make(kDeployment, {.wanted = 3, .current = 3, .updated = 3, .ready = 3, .available = 2}),
       State::kUnderWay, "2 of 3"},
      {Make(kDeployment, {.wanted = 1, .current = 1, .updated = 1, .available = 1}), State::kDone,
       "rolled out"},
      {Make(kDeployment, {.wanted = 0}), State::kDone, "rolled out"},
      {Make(kDeployment, {.paused = true, .current = 1, .available = 1}), State::kUnderWay, "paused"},
      {Make(kDeployment, {.conditions = {too_late}}), State::kFailed, "ProgressDeadlineExceeded"},
      {Make(kStatefulSet, {.wanted = 3, .updated = 3, .ready = 2}), State::kUnderWay, "2 of 3 Pods ready"},
      {Make(kStatefulSet, {.wanted = 3, .partition = 2, .updated = 1, .ready = 3}), State::kDone,
       "partition 2"},
      {Make(kStatefulSet, {.wanted = 3, .update_strategy = "OnDelete", .ready = 3}), State::kUnderWay,
       "OnDelete"},
      {Make(kDaemonSet, {.wanted = 2, .updated = 2, .available = 1}), State::kUnderWay, "1 of 2"},
      {Make(kDaemonSet, {.wanted = 0}), State::kDone, "rolled out, but to no node"},
      {Make(kJob, {.failed = 2}), State::kUnderWay, "2 failed"},
      {Make(kJob, {.paused = true}), State::kUnderWay, "suspended"},
      {Make(kJob, {.conditions = {{"Complete", "True"}}}), State::kDone, "complete"},
      {Make(kJob, {.conditions = {{"FailureTarget", "True", "DeadlineExceeded"}}}), State::kFailed,
       "DeadlineExceeded"},
  };
  for (const auto& row : rows) {
    const auto progress = RolloutStatusOf(row.workload);
    CHECK_THAT(progress.text, Catch::Contains(row.text));
    CHECK(progress.state == row.want);
  }

  auto unseen = Make(kDeployment, {.conditions = {too_late}});
  ++unseen.meta.generation;
  CHECK(RolloutStatusOf(unseen).state == State::kUnderWay);
}

TEST_CASE("only a Deployment's newest revision is judged") {
  const auto deployment = Revised(Make(Kind::kDeployment, {.current = 2, .updated = 1}), "2");
  const auto old_set = ReplicaSet(deployment, "1"), new_set = ReplicaSet(deployment, "2");
  model::Snapshot snapshot{.pods = {Gated("old", old_set)}, .workloads = {deployment, old_set, new_set}};
  CHECK(Culprit(snapshot).empty());

  snapshot.pods.push_back(Gated("new", new_set));
  CHECK(Culprit(snapshot) == "new");
  CHECK(Culprit(snapshot, 10min).empty());

  SECTION("not before the controller has seen the spec") {
    ++snapshot.workloads[0].meta.generation;
    CHECK(Culprit(snapshot).empty());
  }
  SECTION("not while a pause holds a newer template back") {
    snapshot.workloads[0].paused = true;
    snapshot.workloads[0].updated = 0;
    CHECK(Culprit(snapshot).empty());
  }
  SECTION("even without the right to read ReplicaSets") {
    snapshot.workloads = {deployment};
    snapshot.workloads[0].conditions = {
        {.type = "Progressing", .message = R"(ReplicaSet "web-2" is progressing.)"}};
    snapshot.pods[0].meta.labels = {{"pod-template-hash", "1"}};
    snapshot.pods[1].meta.labels = {{"pod-template-hash", "2"}};
    CHECK(Culprit(snapshot) == "new");
  }
}

TEST_CASE("a DaemonSet's newest Pods are told by their generation") {
  auto set = Make(Kind::kDaemonSet, {.wanted = 2, .current = 2, .updated = 1});
  set.meta.annotations = {{std::string(model::kTemplateGenerationAnnotation), "5"}};
  CHECK(Culprit({.pods = {Gated("a", set, {{"pod-template-generation", "4"}})}, .workloads = {set}}).empty());
  CHECK(Culprit({.pods = {Gated("a", set, {{"pod-template-generation", "5"}})}, .workloads = {set}}) == "a");
}

TEST_CASE("an old broken Pod blocks a StatefulSet, once no new one is on its way") {
  const auto set = Make(Kind::kStatefulSet, {.wanted = 2, .update_revision = "new"});
  model::Snapshot snapshot{.pods = {Gated("web-0", set, {{"controller-revision-hash", "old"}})},
                           .workloads = {set}};
  CHECK(Culprit(snapshot) == "web-0 (old)");

  snapshot.pods.push_back(Gated("web-2", set, {{"controller-revision-hash", "old"}}));
  snapshot.pods[snapshot.pods.size() - 1].meta.created = kStart - 1h;
  CHECK(Culprit(snapshot) == "web-0 (old)");

  snapshot.pods.push_back(Gated("web-1", set, {{"controller-revision-hash", "new"}}));
  snapshot.pods[snapshot.pods.size() - 1].meta.created = kStart + 119min;
  CHECK(Culprit(snapshot).empty());
}

TEST_CASE("an old broken Pod does not block a StatefulSet that is replacing its Pods") {
  const auto set =
      Make(Kind::kStatefulSet, {.wanted = 2, .pod_management = "Parallel", .update_revision = "new"});
  model::Snapshot snapshot{.pods = {Gated("web-0", set, {{"controller-revision-hash", "old"}}),
                                    Gated("web-1", set, {{"controller-revision-hash", "old"}})},
                           .workloads = {set}};
  const auto assess = [&] { return Judge(snapshot, 2h); };
  CHECK(assess().to_be_replaced);

  SECTION("while one of them goes") {
    snapshot.pods[1].meta.deleted = kStart + 2h + 30s;
    snapshot.pods[1].meta.grace_seconds = 60;
    CHECK_FALSE(assess().culprit);
  }
  SECTION("but it does below the partition") {
    snapshot.workloads[0].partition = snapshot.workloads[0].updated = 1;
    CHECK(assess().IsStalled());
    CHECK_FALSE(assess().to_be_replaced);
  }
}

TEST_CASE("a Ready Pod must look as if it will stay so") {
  const auto set = Make(Kind::kStatefulSet,
                        {.wanted = 1, .current = 1, .updated = 1, .ready = 1, .update_revision = "new"});
  model::Snapshot snapshot{.pods = {Gated("web-0", set, {{"controller-revision-hash", "new"}})},
                           .workloads = {set}};
  auto& pod = snapshot.pods[0];
  const auto started = kStart + 1h;
  pod.spec = {.containers = {{.name = "app"}}, .node = "n1"};
  pod.status = {.phase = "Running",
                .conditions = {{"Ready", "True", "", "", started}},
                .containers = {{.name = "app", .running = {{started}}, .ready = true, .started = true}}};
  const auto done_after = [&](Duration time) {
    const auto verdict = Judge(snapshot, started + time - kStart, 10s);
    CHECK_FALSE(verdict.culprit);
    return verdict.progress.state == State::kDone;
  };
  const auto crashed_after = [&](Duration run) {
    pod.status.containers[0].restarts = 5;
    pod.status.containers[0].last = {
        .exit_code = 1, .reason = "Error", .started = started - run, .finished = started};
  };
  SECTION("without a probe, for its first seconds") {
    CHECK_FALSE(done_after(9s));
    CHECK(done_after(10s));
    pod.spec.containers[0].readiness.emplace();
    CHECK(done_after(0s));
  }
  SECTION("after a crash, for longer than it ran before") {
    pod.spec.containers[0].readiness.emplace();
    crashed_after(40s);
    CHECK_FALSE(done_after(59s));
    CHECK(done_after(60s));
    crashed_after(30min);
    CHECK(done_after(0s));
  }
  SECTION("after an eviction") {
    snapshot.events = {{.meta = {.ns = "shop"},
                        .about = {"Pod", "shop", "web-0", "gone"},
                        .reason = "Evicted",
                        .last_timestamp = started}};
    CHECK_FALSE(done_after(1min));
    CHECK(done_after(2min));
    snapshot.events[0].about.name = "web-api-0";
    CHECK(done_after(1min));
  }
}

TEST_CASE("a rollout says that it waits for an old Pod to go") {
  const auto set = Make(Kind::kStatefulSet, {.wanted = 1, .update_revision = "new"});
  model::Snapshot snapshot{.pods = {Gated("web-0", set, {{"controller-revision-hash", "old"}})},
                           .workloads = {set}};
  snapshot.pods[0].meta.deleted = kStart + 10min;
  snapshot.pods[0].status.phase = GENERATE("Pending", "Failed");
  CHECK(Describe(Judge(snapshot, 1min)) == "0 of 1 Pod updated; 1 old Pod still terminating");
}

TEST_CASE("a namesake in another namespace, fetched on the way to a root, is not judged") {
  const auto job = Make(Kind::kJob);
  auto namesake = Make(Kind::kJob, {.conditions = {{"Complete", "True"}}});
  namesake.meta.ns = namesake.meta.uid = "other";
  auto stranger = Gated("web-1", namesake);
  stranger.meta.ns = stranger.meta.uid = "other";
  const model::Snapshot snapshot{.pods = {stranger, Gated("web-2", job)}, .workloads = {namesake, job}};
  CHECK(Culprit(snapshot) == "web-2");
}

Workload Refused(Workload creator, Duration since) {
  creator.current = 0;
  creator.conditions = {{"ReplicaFailure", "True", "FailedCreate",
                         R"(pods "web-" is forbidden: serviceaccount "web" not found)", kStart + since}};
  return creator;
}

TEST_CASE("only the refusals of a Deployment's newest revision count") {
  // A Deployment repeats the refusal of any of its ReplicaSets.
  const auto web = Refused(Revised(Make(Kind::kDeployment), "2"), 0s);
  const auto old_set = Refused(ReplicaSet(web, "1"), 0s);
  auto new_set = ReplicaSet(web, "2");
  new_set.current = 0;
  CHECK(Culprit({.workloads = {web, old_set, new_set}}).empty());

  const model::Snapshot both{.workloads = {web, old_set, Refused(new_set, 1h)}};
  CHECK(Culprit(both, 1h + 1s).empty());
  CHECK(Judge(both, 2h).culprit.value().report.owner_uid == new_set.meta.uid);
  // For a user who may not read ReplicaSets.
  CHECK(Culprit({.workloads = {web}}) == "web");
}

TEST_CASE("a StatefulSet's evictions from before the wait may be of the revision that it replaces") {
  const auto set =
      Make(Kind::kStatefulSet, {.wanted = 1, .current = 1, .updated = 1, .update_revision = "new"});
  model::Snapshot snapshot{.pods = {Gated("web-0", set, {{"controller-revision-hash", "new"}})},
                           .workloads = {set}};
  snapshot.pods[0].meta.created = kStart + 12min;
  for (int i = 1; i <= 3; ++i) {
    const auto uid = std::to_string(i);
    snapshot.events.push_back({.meta = {.name = uid, .ns = "shop", .uid = uid},
                               .about = {"Pod", "shop", "web-0", uid},
                               .reason = "Evicted",
                               .last_timestamp = kStart + 4min * i});
  }
  CHECK(NameOfCulprit(Judge(snapshot, 13min)) == "web");
  const auto later = Judge(snapshot, 13min, {}, kStart + 12min + 30s);
  CHECK_FALSE(later.culprit);
  CHECK_FALSE(later.unsteady);
}

TEST_CASE("the verdict follows the watches from a broken revision to one that mends it") {
  auto web = Revised(Make(Kind::kDeployment, {.current = 1, .updated = 1}), "1");
  const auto broken = Gated("broken", ReplicaSet(web, "1"));
  Watched watched;
  CHECK_FALSE(watched.VerdictOn(web, 0s));
  for (const auto& object : std::vector<model::Object>{web, ReplicaSet(web, "1"), broken})
    watched.Put(object);
  CHECK(NameOfCulprit(watched.VerdictOn(web, 59min).value()).empty());
  CHECK(NameOfCulprit(watched.VerdictOn(web, 61min).value()) == "broken");

  web = Revised(web, "2");
  web.current = 2;
  auto next = Gated("next", ReplicaSet(web, "2"));
  next.meta.created = kStart + 1h;
  for (const auto& object : std::vector<model::Object>{web, ReplicaSet(web, "2"), next})
    watched.Put(object, 1h);
  CHECK(NameOfCulprit(watched.VerdictOn(web, 62min).value()).empty());

  watched.Remove(broken);
  watched.Remove(ReplicaSet(web, "1"));
  CHECK(NameOfCulprit(watched.VerdictOn(web, 3h).value()) == "next");
  CHECK(watched.inspector.snapshot().pods.size() == 1);
  watched.Remove(web);
  CHECK_FALSE(watched.VerdictOn(web, 3h));
}

TEST_CASE("a hook that is deleted as it fails is still explained, and its namesake is not") {
  const auto job =
      Make(Kind::kJob, {.conditions = {{"Failed", "True", "BackoffLimitExceeded", "", kStart + 5s}}});
  const auto pod = FailedInInit("failed", job, 0s);
  auto namesake = Make(Kind::kJob);
  namesake.meta.uid = "again";
  Watched watched;
  for (const auto& object : std::vector<model::Object>{job, pod}) {
    watched.Put(object, 5s);
    watched.Remove(object);
  }
  watched.Put(namesake, 6s);

  CHECK(watched.feed->IsGone({Kind::kJob, "shop", "web", job.meta.uid}));
  const auto verdict = watched.VerdictOn(job, 7s).value();
  CHECK(verdict.progress.state == State::kFailed);
  CHECK_THAT(verdict.culprit.value().report.finding.message, Catch::Contains("exited with code 3"));
  CHECK_FALSE(watched.VerdictOn(namesake, 7s).value().culprit);
}

TEST_CASE("a Pod has failed in init before its phase says so") {
  auto pod = FailedInInit("check", Make(Kind::kJob), 0s);
  pod.meta.owners.clear();
  pod.status.phase = "Pending";
  Watched watched;
  watched.Put(pod);
  const auto verdict = watched.VerdictOn(pod, 1s).value();
  CHECK(verdict.progress.state == State::kFailed);
  CHECK(verdict.progress.text == "Init:Error");
  CHECK(verdict.culprit.value().report.finding.container == "migrate");
}

TEST_CASE("a crashing workload that a release leaves unchanged gets one more run, and time to become Ready") {
  model::ContainerStatus app{.name = "app", .last = {{.exit_code = 1, .started = kStart - 5s}}};
  model::Container spec{.name = "app"};
  const auto has_try = [&](Duration waited) {
    auto pod = std::make_shared<model::Pod>();
    pod->spec.containers = {spec};
    pod->status.containers = {app};
    const inspector::Item culprit{.report = {.finding = {.container = "app"}}, .pod = pod};
    return HasAnotherTry({.culprit = culprit}, kStart, kStart + waited);
  };
  CHECK(has_try(5min));
  CHECK_FALSE(has_try(6min));
  app.running = {{kStart + 45s}};
  CHECK(has_try(64s));
  CHECK_FALSE(has_try(65s));
  spec.readiness = {.initial_delay_seconds = 60};
  CHECK(has_try(45s + 89s));
  CHECK_FALSE(has_try(45s + 90s));
  app.running.reset();
  app.last->started = kStart + 45s;
  CHECK_FALSE(has_try(46s));
}

TEST_CASE(
    "only a workload that serves nothing yet, and is within its limit, may be what a crash loop needs") {
  const auto set = Make(Kind::kStatefulSet, {.wanted = 2, .update_revision = "new"});
  model::Snapshot snapshot{.pods = {Gated("web-0", set, {{"controller-revision-hash", "new"}})},
                           .workloads = {set}};
  CHECK(Judge(snapshot, 1min).IsStarting());
  CHECK_FALSE(Judge(snapshot, 2h).IsStarting());
  CHECK_FALSE(Judge(snapshot, 2h).IsUnexplainedCrashLoop());
  snapshot.workloads[0].ready = 1;
  CHECK_FALSE(Judge(snapshot, 1min).IsStarting());

  inspector::Item crashing{.report = {.stage = diagnosis::Stage::kCrashing}};
  CHECK_FALSE(Verdict{.items = {crashing}}.IsStarting());
  CHECK(Verdict{.culprit = crashing}.IsUnexplainedCrashLoop());
  crashing.report.chain.links =
      roots::SharedLinks({{"Deployment", "shop", "web"}, {"Service", "shop", "db", "ServiceMissing"}});
  CHECK_FALSE(Verdict{.culprit = crashing}.IsUnexplainedCrashLoop());
}

TEST_CASE("a rollout names the root of its culprit, or else of any Pod that has one") {
  const inspector::Item plain{.report = {.ns = "shop"}};
  auto held = plain;
  held.report.chain.links = roots::SharedLinks(
      {{"Deployment", "shop", "web"}, {"Service", "data", "db", "ServiceMissing", "It does not exist."}});
  const std::string line = "The root is service/db in namespace data (ServiceMissing): It does not exist.";
  CHECK(DescribeRoot({}).empty());
  CHECK(DescribeRoot({.items = {plain, held}}) == line);
  CHECK(DescribeRoot({.culprit = held}) == line);
  CHECK(DescribeRoot({.items = {plain, held}, .culprit = plain}).empty());
}

TEST_CASE("a Job with retries left stalls as a crash loop does: two failures and a minute") {
  const auto job = Make(Kind::kJob, {.failed = 1});
  model::Snapshot snapshot{.pods = {FailedInInit("first", job, 0s)}, .workloads = {job}};
  CHECK(Culprit(snapshot, 5min).empty());

  snapshot.pods.push_back(FailedInInit("second", job, 10s));
  CHECK(Culprit(snapshot, 59s).empty());
  CHECK(Culprit(snapshot, 60s) == "first");

  snapshot.workloads[0].conditions = {{"Failed", "True", "BackoffLimitExceeded", "", kStart + 11s}};
  CHECK(Culprit(snapshot, 12s) == "second");
}

TEST_CASE("a status that names no generation is dated by managedFields and its conditions") {
  // The wait begins at 12:00.
  const auto answer = [](const std::string& spec, const std::string& status, Change change,
                         const std::string& condition = "00:00") {
    const auto at = [](const std::string& time) { return "\"2026-01-01T" + time + ":00Z\""; };
    model::JsonParser parser;
    const auto object = parser.Parse(
        R"({"metadata": {"managedFields": [{"fieldsV1": {"f:spec": {}, "f:status": {}}, "time": )" +
        at(spec) + R"(}, {"fieldsV1": {"f:status": {"f:phase": {}}}, "time": )" + at(status) +
        R"(}]}, "status": {"conditions": [{"lastTransitionTime": )" + at(condition) + "}]}}");
    return AnswerIn(object.value(), change, kStart + 12h);
  };
  CHECK(answer("12:01", "12:01", Change::kMade) == Answer::kGiven);
  CHECK(answer("12:01", "11:00", Change::kMade) == Answer::kNone);
  CHECK(answer("12:01", "11:00", Change::kMade, "12:02") == Answer::kGiven);
  CHECK(answer("10:00", "11:00", Change::kMade) == Answer::kNone);  // Fields were only removed.
  CHECK(answer("10:00", "11:00", Change::kUnknown) == Answer::kGiven);
  CHECK(answer("11:55", "11:00", Change::kUnknown) == Answer::kNone);
  CHECK(answer("11:30", "11:00", Change::kUnknown) == Answer::kNoneEarlier);
  CHECK(answer("11:55", "11:00", Change::kNone) == Answer::kNoneEarlier);
}

}  // namespace
}  // namespace podstall::wait
