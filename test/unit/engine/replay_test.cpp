#include <catch2/catch.hpp>

#include "world.h"

using namespace podstall;
using namespace podstall::test;
using Story = std::vector<std::string>;

namespace {

struct Row {
  const char* recording;
  const char* stall;  // Null if it is never reported.
  Duration limit{};   // At the defaults.
  bool recovers = false;
};

// The expected answers are model-labelled.
const std::vector<Row> kRows{
    {"too-big", "Pending scheduler InsufficientResources", 5min},
    {"wrong-selector", "Pending scheduler NodeAffinityMismatch", 5min},
    {"unbound-claim", "Pending storage UnboundClaim", 5min},
    {"no-scheduler", "Pending scheduler SchedulerSilent", 5min},
    {"gated", "Pending gate SchedulingGated", 1h},
    {"missing-secret-volume", "Preparing config MissingSecret", 1min},
    {"init-behind-mount", "Preparing config MissingConfigMap", 1min},
    {"no-sandbox", "Preparing runtime SandboxFailed", 4min},
    {"dead-node", "Preparing node NodeNotReady", 4min},
    {"rejected-by-kubelet", "Preparing node RejectedByKubelet"},
    {"bad-tag", "PodInitializing registry ImageNotFound app", 1min},
    {"no-pull-secret", "PodInitializing registry ImageUnauthorized app", 1min},
    {"registry-down", "PodInitializing registry RegistryUnreachable app", 4min},
    {"init-bad-tag", "Init registry ImageNotFound fetch", 1min},
    {"app-image-after-init", "PodInitializing registry ImageNotFound app", 1min},
    {"invalid-image", "PodInitializing config InvalidImageName app", 1min},
    {"image-never-pull", "PodInitializing config ImageNeverPull app", 1min},
    {"missing-secret-env", "PodInitializing config MissingSecret app", 1min},
    {"missing-secret-env-fixed", "PodInitializing config MissingSecret app", 1min, true},
    {"missing-key", "PodInitializing config MissingKey app", 1min},
    {"root-forbidden", "PodInitializing config SecurityContextDenied app", 1min},
    {"post-start-hangs", "PodInitializing app-container PostStartHookBlocked app", 4min},
    {"init-fails", "InitError init-container ContainerCrashing waitfor", 1min},
    {"init-fails-then-fixed", "InitError init-container ContainerCrashing migrate", 1min, true},
    {"init-fails-for-good", "InitError init-container ContainerFailed migrate"},
    {"init-hangs", "Init init-container InitNotFinishing wait-for-db", 4min},
    {"sidecar-never-starts", "InitError probe StartupProbeFailing proxy", 1min},
    {"crashes", "Crashing app-container ContainerCrashing app", 1min},
    {"crashes-every-75s", "Crashing app-container ContainerCrashing app", 1min},
    {"started-sidecar-crashes", "Crashing init-container ContainerCrashing proxy", 1min},
    {"exits-cleanly", "Crashing app-container ExitsImmediately app", 1min},
    {"no-such-command", "Crashing config CommandNotRunnable app", 1min},
    {"killed-by-liveness", "Crashing probe KilledByLivenessProbe app", 1min},
    {"post-start-fails", "Crashing app-container PostStartHookFailed app", 1min},
    {"never-ready", "NotReady probe ReadinessProbeFailing app", 5min},
    {"gate-never-set", "NotReady gate ReadinessGateUnmet", 5min},
    {"finalizer-pending", "Terminating finalizer FinalizerPending", 5min},
    {"never-created", "NotCreated admission PodCreationRefused", 1min},
    {"healthy", nullptr},
    {"healthy-sidecar", nullptr},
    {"completed", nullptr},
    {"init-retries-once", nullptr},
    {"slow-by-design", nullptr},
    {"crashes-twice-then-runs", nullptr},
    {"sandbox-killed", nullptr},
};

Story StoryOf(const Row& row) {
  if (row.stall == nullptr) return {};
  return row.recovers ? Story{row.stall, "Recovered"} : Story{row.stall};
}

}  // namespace

TEST_CASE("at the default limits, each recording is one episode that begins on time") {
  for (const auto& row : kRows) {
    INFO(row.recording);
    const auto world = Replay(row.recording);
    if (row.limit == 1h) world->Run(1h);
    CHECK(world->Story() == StoryOf(row));
    if (world->notices.empty()) continue;
    const auto& [time, stalled, report] = world->notices.front();
    CHECK(time >= report.since + row.limit);
    // A container that is Ready at its limit stalls with its next crash.
    if (row.limit > 0s && report.stage != diagnosis::Stage::kCrashing)
      CHECK(time < report.since + row.limit + 1s);
    CHECK(world->patches == (report.kind != "Pod" ? 0 : row.recovers ? 2 : 1));
  }
}

TEST_CASE("with a limit of 30 s the diagnoses are the same") {
  for (const auto& row : kRows) {
    INFO(row.recording);
    CHECK(Replay(row.recording, {.stall_after = 30s})->Story() == StoryOf(row));
  }
}

TEST_CASE("restarts add no Event and no patch") {
  for (const auto& row : kRows) {
    INFO(row.recording);
    const auto world = Replay(row.recording, {.stall_after = 30s}, 7s);
    CHECK(world->Story() == StoryOf(row));
    CHECK(world->patches <= (row.recovers ? 2 : 1));
  }
}

TEST_CASE("one look at the end of a recording gives the diagnosis that watching does") {
  for (const auto& row : kRows) {
    INFO(row.recording);
    const engine::Policy policy{.stall_after = 30s};
    const auto world = Replay(row.recording, policy);
    const auto reports = Judge(world->Snapshot(), policy, world->now);
    const bool stalled = row.stall != nullptr && !row.recovers;
    CHECK(std::ranges::count(reports, true, &engine::Report::stalled) == (stalled ? 1 : 0));
    if (!stalled || reports.empty() || world->notices.empty()) continue;
    const auto& watched = world->notices.back().report;

    CHECK(reports[0].stage == watched.stage);
    CHECK(reports[0].finding.cause == watched.finding.cause);
    CHECK(reports[0].finding.container == watched.finding.container);
    CHECK(reports[0].since >= watched.since - 1s);  // It claims no more than status proves.
  }
}

TEST_CASE("an init container that fails once and then runs 90 s is never reported") {
  CHECK(Replay("init-fails-once-then-slow")->Story().empty());
  CHECK(Replay("init-fails-once-then-slow", {}, 7s)->Story().empty());
}

TEST_CASE("readiness that flaps is one episode") {
  CHECK(Replay("readiness-flaps")->Story() == Story{"NotReady probe ReadinessProbeFailing app"});
  CHECK(Replay("readiness-flaps", {.stall_after = 10s}, 47s)->Story() ==
        Story{"NotReady probe ReadinessProbeFailing app"});
}

TEST_CASE("the clock of Pending starts when the last gate is removed") {
  for (const auto restarts : {std::optional<Duration>{}, std::optional<Duration>{200s}}) {
    const auto world = Replay("gate-removed", {}, restarts);
    world->Run(1min);
    REQUIRE(world->Story() == Story{"Pending scheduler InsufficientResources"});
    const auto created = world->Snapshot().pods.at(0).meta.created.value();
    CHECK(world->notices[0].report.since >= created + 85s);
    CHECK(world->notices[0].report.since <= created + 95s);
  }
}

TEST_CASE("a Job that loses its Pods is reported on the Job, for 15 minutes") {
  const auto [recording, stall] = GENERATE(table<std::string, std::string>({
      {"job-backoff-limit", "InitError init-container ContainerFailed migrate"},
      {"job-deadline", "PodInitializing registry ImageNotFound app"},
  }));
  for (const auto restarts : {std::optional<Duration>{}, std::optional<Duration>{7s}}) {
    const auto world = Replay(recording, {}, restarts);
    REQUIRE(world->Story() == Story{stall});
    CHECK(world->notices[0].report.kind == "Job");
    CHECK_THAT(world->notices[0].report.finding.message, Catch::StartsWith("The Job reached its"));
    CHECK(world->engine().Metrics().stalls.size() == 1);
    CHECK(Judge(world->Snapshot(), {}, world->now).size() == 1);
    world->Run(15min);
    CHECK(world->engine().Metrics().stalls.empty());
    CHECK(world->Story().size() == 1);
  }
}

TEST_CASE("messages name the thing at fault") {
  const auto [recording, part] = GENERATE(table<std::string, std::string>({
      {"gated", "scheduling gate example.com/queue"},
      {"unbound-claim", "Claim data is not bound"},
      {"missing-secret-volume", "Volume tls needs Secret tls-cert"},
      {"missing-key", "needs key region of configmap/schema"},
      {"bad-tag", "Image 127.0.0.1:5000/shop/api:1.4.3 is not in its registry"},
      {"killed-by-liveness", "liveness probe (TCP :8080)"},
      {"never-ready", "readiness probe (HTTP GET :8080/healthz)"},
      {"finalizer-pending", "finalizer example.com/backup"},
      {"too-big", "0/2 nodes are available"},
  }));
  CHECK_THAT(Replay(recording, {.stall_after = 30s})->AnnotationsOf(recording).message,
             Catch::Contains(part));
}

TEST_CASE("start-up is measured once") {
  const auto world = Replay("healthy");
  CHECK(world->startup_times.size() == 1);
  CHECK(world->stage_times[diagnosis::Stage::kPending].size() == 1);
  REQUIRE(world->stage_times[diagnosis::Stage::kInit].size() == 1);
  CHECK(world->stage_times[diagnosis::Stage::kInit][0] >= 6s);

  const auto inits = Replay("init-retries-once")->engine().Metrics().workloads.at(0).inits;
  REQUIRE(inits.size() == 1);
  CHECK(inits[0].exits == std::vector<std::pair<int32_t, uint64_t>>{{1, 1}, {0, 1}});
  CHECK(Replay("sandbox-killed")->startup_times.size() == 1);
}
