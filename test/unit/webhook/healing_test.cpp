#include <catch2/catch.hpp>

#include "../sizing/specs.h"
#include "healing/healer.h"

using namespace podstall;
using namespace podstall::healing;
using namespace podstall::test;

namespace {

constexpr WallTime kStart{500'000h};

// A Pod of Deployment web, whose init container was lowered from 2 cores and has failed.
model::Pod Failing(const std::string& name, WallTime created = kStart - 1min,
                   const std::string& ns = "shop") {
  const auto declared = Init("migrate", {"2", ""});
  const auto applied = Init("migrate", {"250m", ""});
  const RequestChanges changes{
      {"migrate", {Requests::Of(declared), Requests::Of(applied), Revision(declared)}}};
  return {{.name = name,
           .ns = ns,
           .uid = name,
           .created = created,
           .labels = {{"pod-template-hash", "abc"}},
           .annotations = {{std::string(kDeclaredAnnotation), WriteRequestChanges(changes)}},
           .owners = {{"apps/v1", "ReplicaSet", "web-abc", "rs", true}}},
          Spec({applied}, {App({"250m", ""})}),
          {.phase = "Pending",
           .init_containers = {{.name = "migrate", .last = model::Terminated{.exit_code = 3}}}}};
}

// "exited with code 3, replaceable"
std::string Verdict(const model::Pod& pod) {
  const auto failures = FindFailedInits(pod);
  if (failures.empty()) return "none";
  return failures.at(0).reason + (failures[0].replaceable ? ", replaceable" : "");
}

Decision Decided(const std::string& ns, int workload, WallTime time, const std::string& revision = "r1") {
  return {{ns, {"Deployment", std::to_string(workload)}, "migrate", revision}, "was evicted", time};
}

using Names = std::vector<std::string>;

// A cluster in memory, and a clock that only `Pass` moves.
class World : public Cluster {
 public:
  std::optional<std::vector<Decision>> Record(std::span<const Decision> wanted,
                                              const std::stop_token&) override {
    if (refuses) return std::nullopt;
    std::vector<Decision> added;
    Decisions::Edits edits;
    std::copy_if(wanted.begin(), wanted.end(), std::back_inserter(added),
                 [&](const auto& decision) { return record.Add(decision, edits); });
    return added;
  }
  Replacement Replace(const FailedInit& failure, const std::stop_token&) override {
    asked.push_back(failure.pod.name);
    return answer;
  }
  void AnnounceDecision(const FailedInit&) override { events.emplace_back("decision"); }
  void AnnounceReplacement(const FailedInit&) override { events.emplace_back("replacement"); }

  void See(const model::Pod& pod) { healer->Observe(pod, Healer::Instant{elapsed}); }
  void Restart() { healer.emplace(*this); }
  void Pass(Duration span) {
    for (const auto end = elapsed + span; elapsed < end;) {
      elapsed += 1s;
      const auto watched = record;
      healer->Step({.instant = Healer::Instant{elapsed},
                    .now = kStart + elapsed,
                    .policy = policy,
                    .decisions = leads ? &watched : nullptr,
                    .dry_run = dry_run});
    }
  }

  sizing::Policy policy{.replace_stuck_pods = true};
  bool leads = true, refuses = false, dry_run = false;
  Replacement answer = Replacement::kEvicted;
  Duration elapsed{};
  Decisions record;
  Names asked, events;
  std::optional<Healer> healer{std::in_place, *this};
};

}  // namespace

TEST_CASE("a casualty is a lowered init container that came to harm") {
  auto pod = Failing("a");
  auto& status = pod.status.init_containers[0];
  std::string want = "none";
  SECTION("a failed exit") { want = "exited with code 3, replaceable"; }
  SECTION("out of memory") { status.last->reason = "OOMKilled", want = "ran out of memory, replaceable"; }
  SECTION("a retry succeeded") { status.terminated.emplace(), want = "exited with code 3"; }
  SECTION("a Job's") {
    pod.meta.owners[0] = {"batch/v1", "Job", "etl", "j", true}, want = "exited with code 3";
  }
  SECTION("a namesake kind's") {
    pod.meta.owners[0].api_version = "example.com/v1", want = "exited with code 3";
  }
  SECTION("no owner") { pod.meta.owners.clear(), want = "exited with code 3"; }
  SECTION("evicted in init") {
    pod.status = {.phase = "Failed", .reason = "Evicted", .conditions = {{"DisruptionTarget", "True"}}};
    want = "was evicted";
  }
  SECTION("evicted later") {
    pod.status = {.phase = "Failed", .reason = "Evicted", .conditions = {{"Initialized", "True"}}};
  }
  SECTION("evicted before its turn") {
    pod.spec.init_containers.insert(pod.spec.init_containers.begin(), Init("first", {}));
    pod.status = {.phase = "Failed", .reason = "Evicted"};
  }
  SECTION("turned away") {
    pod.status = {.phase = "Failed", .reason = "Evicted", .message = "Pod was rejected: x"};
  }
  SECTION("still running") { status.last.reset(); }
  SECTION("lost in a reboot") { status.last->reason = "Unknown"; }
  SECTION("deleted") { pod.meta.deleted = kStart; }
  SECTION("drained") { pod.status.conditions = {{"DisruptionTarget", "True"}}; }
  SECTION("never changed") { pod.meta.annotations.clear(); }
  SECTION("an annotation that does not fit") { pod.spec.init_containers[0] = Init("migrate", {"2", ""}); }
  SECTION("only raised") {
    auto changes = ReadRequestChanges(pod);
    changes.at("migrate").declared = {};
    pod.meta.annotations[0].second = WriteRequestChanges(changes);
  }
  CHECK(Verdict(pod) == want);
}

TEST_CASE("the record's format is stable, and other entries are left alone") {
  const auto decision = Decided("shop", 7, kStart);
  CHECK(decision.subject.Key() == "v1.shop.3cb0134ca77fe001");
  CHECK(Revision(Init("migrate", {"2", "1Gi"})) == "6cf00a470fa5ccf1");

  const auto other = Decided("shop", 8, kStart);
  Decisions read({{decision.subject.Key(), decision.Value()}, {other.subject.Key(), "oops"}, {"v2.x", "?"}});
  CHECK(read.size() == 2);
  CHECK((*read.Find(decision.subject) == decision));
  CHECK(read.Find(other.subject)->time == WallTime{});
}

TEST_CASE("the record is bounded, and no namespace crowds out another") {
  const std::string awkward(5000, '"');
  const Decision largest{
      {std::string(63, 'n'), {awkward, awkward}, std::string(63, 'c'), std::string(16, '0')},
      "exited with code -2147483648",
      kStart};
  CHECK((largest.subject.Key().size() + largest.Value().size()) * kMaxDecisions < 1 << 20);

  Decisions record;
  Decisions::Edits edits;
  record.Add(Decided("quiet", 0, kStart - 100h), edits);
  for (int i = 1; record.size() < kMaxDecisions; ++i) record.Add(Decided("noisy", i, kStart + 1s * i), edits);
  const auto displaced_by = [&](const Decision& decision) -> std::string {
    edits.clear();
    if (!record.Add(decision, edits)) return "refused";
    REQUIRE(record.size() == kMaxDecisions);
    return std::find_if(edits.begin(), edits.end(), [](const auto& edit) { return !edit.second; })->first;
  };
  CHECK(displaced_by(Decided("noisy", -1, kStart + 30min)) == "refused");
  CHECK(displaced_by(Decided("new", 0, kStart + 30min)) == Decided("noisy", 1, {}).subject.Key());
  CHECK(displaced_by(Decided("noisy", -1, kStart + 2h)) == Decided("noisy", 2, {}).subject.Key());
  CHECK(displaced_by(Decided("noisy", 500, kStart + 2h, "r2")) == Decided("noisy", 500, {}).subject.Key());
  CHECK(record.Find(Decided("quiet", 0, {}).subject) != nullptr);
}

TEST_CASE_METHOD(World, "without the opt-in, a failure earns one decision and no eviction") {
  policy.replace_stuck_pods = false;
  for (int update = 0; update < 3; ++update) {
    See(Failing("a"));
    See(Failing("b"));
    Pass(1min);
  }
  CHECK(record.size() == 1);
  CHECK(events == Names{"decision"});
  CHECK(asked.empty());
  CHECK(healer->open_failures() == 0);
}

TEST_CASE_METHOD(World,
                 "each stuck Pod is evicted once, after the decision has settled, and at the set pace") {
  See(Failing("a"));
  See(Failing("b"));
  Pass(6s);
  CHECK(asked.empty());
  Pass(10s);
  CHECK(asked == Names{"a"});
  Pass(1s);
  CHECK(asked == Names{"a", "b"});
  See(Failing("a"));
  Pass(5min);
  CHECK(asked.size() == 2);
  CHECK(events == Names{"decision", "replacement", "replacement"});
}

TEST_CASE_METHOD(World, "a replacement that is lowered and fails again is never evicted") {
  See(Failing("a"));
  while (asked.empty()) Pass(1s);
  const auto replacement = Failing("b", kStart + elapsed);
  for (int restart = 0; restart < 3; ++restart) {
    See(replacement);
    Pass(2min);
    Restart();
  }
  CHECK(asked == Names{"a"});
}

TEST_CASE_METHOD(World,
                 "a Pod that gets through or is deleted meanwhile is spared, and still earns the decision") {
  auto pod = Failing("a");
  See(pod);
  SECTION("succeeded") { pod.status.init_containers[0].terminated.emplace(); }
  SECTION("deleted") { pod.meta.deleted = kStart; }
  See(pod);
  Pass(1min);
  CHECK(record.size() == 1);
  CHECK(asked.empty());
}

TEST_CASE_METHOD(World, "a Pod that leaves the policy meanwhile is spared") {
  See(Failing("a"));
  Pass(3s);
  SECTION("opted out") { healer->CancelEviction(Failing("a").meta); }
  SECTION("its namespace is skipped") { policy.skip_namespaces = {"shop"}; }
  SECTION("replacement is turned off") { policy.replace_stuck_pods = false; }
  Pass(1min);
  CHECK(asked.empty());
}

TEST_CASE_METHOD(World, "nothing is evicted until the decision is on record") {
  bool* obstacle = &refuses;
  SECTION("the write fails") { refuses = true; }
  SECTION("a standby") { obstacle = &leads, leads = false; }
  See(Failing("a"));
  Pass(2min);
  CHECK(record.size() == 0);
  CHECK(asked.empty());
  *obstacle = !*obstacle;
  Pass(20s);
  CHECK(asked == Names{"a"});
}

TEST_CASE_METHOD(World, "a refused eviction is tried again slowly, and a needless one is not") {
  answer = GENERATE(Replacement::kFailed, Replacement::kNeedless);
  See(Failing("a"));
  Pass(150s);
  CHECK(asked.size() == (answer == Replacement::kFailed ? 3 : 1));
  CHECK(events == Names{"decision"});
}

TEST_CASE_METHOD(World, "a dry run writes nothing") {
  dry_run = true;
  Decisions::Edits edits;
  record.Add({FindFailedInits(Failing("a")).at(0).subject, "", kStart}, edits);
  See(Failing("a"));
  See(Failing("b", kStart, "other"));
  Pass(1min);
  CHECK(record.size() == 1);
  CHECK(asked.empty());
  CHECK(events.empty());
}

TEST_CASE_METHOD(World, "namespaces take turns at decisions and at evictions") {
  for (int i = 0; i < 200; ++i) {
    auto pod = Failing(std::to_string(i), kStart - 1min, "noisy");
    pod.meta.owners[0].name = pod.meta.name + "-abc";
    See(pod);
  }
  Pass(3s);
  See(Failing("quiet"));
  Pass(1s);
  CHECK(record.Find(FindFailedInits(Failing("quiet")).at(0).subject) != nullptr);
  Pass(Healer::kSettle + policy.replacement_interval);
  REQUIRE(asked.size() == 2);
  CHECK(asked[1] == "quiet");
}

TEST_CASE_METHOD(World, "when the waiting cases are at their bound, the namespace that has most gives way") {
  for (int i = 0; i < 2000; ++i) See(Failing(std::to_string(i), kStart, "noisy-" + std::to_string(i % 10)));
  See(Failing("quiet"));
  CHECK(healer->open_failures() == 2000);
  Pass(2s);
  CHECK(record.Find(FindFailedInits(Failing("quiet")).at(0).subject) != nullptr);
}

TEST_CASE_METHOD(World, "waiting cases are bounded, and forgotten with their Pods") {
  leads = false;
  for (int i = 0; i < 300; ++i) See(Failing(std::to_string(i)));
  See(Failing("a", kStart, "other"));
  CHECK(healer->open_failures() == 201);
  CHECK(healer->counts().dropped == 100);
  Pass(16min);
  CHECK(healer->open_failures() == 0);
}
