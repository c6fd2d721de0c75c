#include <catch2/catch.hpp>
#include <latch>

#include "base/text.h"
#include "fake_cluster.h"
#include "inspector/log_tail.h"
#include "kube/sleep.h"
#include "report/formats.h"

namespace podstall::inspector {
namespace {

constexpr std::string_view kShop = R"(---
{kind: Namespace, metadata: {name: shop}}
---
{kind: Node, metadata: {name: n1}, status: {conditions: [{type: Ready, status: 'True'}]}}
)";
constexpr std::string_view kExit =
    "{exitCode: 1, reason: Error, startedAt: '2026-01-01T01:59:00Z', finishedAt: '2026-01-01T01:59:01Z'}";
constexpr const char* kNoModule = "ModuleNotFoundError: No module named 'flask'";
constexpr const char* kReadOnly = "mkdir: can't create directory '/cache': Read-only file system";

std::string InBackOff() {
  return fmt::format(
      "restartCount: 9, state: {{waiting: {{reason: CrashLoopBackOff}}}}, lastState: {{terminated: {}}}",
      kExit);
}

// An owner in shop, and its Pods NAME-0, NAME-1 and so on.
std::string Replicas(std::string_view kind, std::string_view name, int count,
                     const std::string& status = InBackOff()) {
  auto yaml = fmt::format(R"(---
kind: {0}
metadata: {{name: {1}, namespace: shop, uid: {1}}}
spec: {{selector: {{matchLabels: {{app: {1}}}}}, template: {{metadata: {{labels: {{app: {1}}}}}}}}}
)",
                          kind, name);
  for (int i = 0; i < count; ++i) {
    yaml += fmt::format(R"(---
kind: Pod
metadata:
  {{name: {1}-{2}, namespace: shop, uid: {1}-{2}, creationTimestamp: '2026-01-01T00:00:00Z', labels: {{app: {1}}},
   ownerReferences: [{{kind: {0}, name: {1}, uid: {1}, controller: true}}]}}
spec: {{nodeName: n1, containers: [{{name: app}}]}}
status: {{phase: Running, containerStatuses: [{{name: app, {3}}}]}}
)",
                        kind, name, i, status);
  }
  return yaml;
}

class ClusterWithLogs : public FakeCluster {
 public:
  // Each Pod's log is kNoModule, unless `logs` has another.
  explicit ClusterWithLogs(const std::string& yaml) : FakeCluster(std::string(kShop) + yaml) {
    policy.reads_logs = true;
    serve_log = [this](const std::string& path, const std::stop_token& /*stop*/) {
      for (const auto& [pod, text] : logs) {
        if (podstall::Contains(path, "/pods/" + pod + "/")) return kube::Response{200, text + "\n"};
      }
      return kube::Response{200, std::string(kNoModule) + "\n"};
    };
  }

  [[nodiscard]] auto LogsOf(const std::string& prefix) const {
    return Count("/api/v1/namespaces/shop/pods/" + prefix);
  }

  std::map<std::string, std::string> logs;
};

Scope Named(const char* kind, const char* name) { return {"shop", "", Target{kind, name}}; }

std::string QuoteOf(const Item& item) { return item.report.finding.quote.For(Audience::kUser); }

TEST_CASE("one log stands for the replicas, and only those in the scope are read") {
  ClusterWithLogs cluster(Replicas("ReplicaSet", "api", 20) + Replicas("ReplicaSet", "web", 5));
  const auto items = cluster.Explain({"shop"}).items;
  REQUIRE(items.size() == 25);
  for (const auto& item : items) CHECK(QuoteOf(item) == kNoModule);
  CHECK(cluster.LogsOf("api") == 1);
  CHECK(cluster.LogsOf("web") == 1);

  std::ignore = cluster.Explain({"", "", Target{"ReplicaSet", "web"}});
  CHECK(cluster.LogsOf("api") == 1);
  CHECK(cluster.LogsOf("web") == 2);
}

TEST_CASE("a Pod that is shown in full has its own log, which is fetched once") {
  ClusterWithLogs cluster(Replicas("ReplicaSet", "api", 3));
  const auto [scope, pod] = GENERATE(std::pair(Scope{"", "", Target{"Pod", "api-2"}}, "api-2"),
                                     std::pair(Named("ReplicaSet", "api"), "api-0"));
  cluster.logs[pod] = kReadOnly;
  auto item = cluster.Explain(scope, {.shows_first = true}).items.at(0);
  cluster.inspector->AddDetails(item);
  CHECK(item.report.name == pod);
  CHECK(QuoteOf(item) == kReadOnly);
  CHECK(item.log.value().lines.For(Audience::kUser) == std::vector<std::string>{kReadOnly});
  CHECK(cluster.LogsOf("") == 1);
}

TEST_CASE("of many logs only the first are kept, and a later one is fetched again to be shown") {
  constexpr int kWorkloads = 60;
  std::string yaml;
  for (int i = 0; i < kWorkloads; ++i) yaml += Replicas("ReplicaSet", fmt::format("app{}", 100 + i), 1);
  ClusterWithLogs cluster(yaml);
  auto items = cluster.Explain({"shop"}).items;
  CHECK(cluster.LogsOf("") == kWorkloads);
  for (auto* item : {&items.front(), &items.back()}) {
    CHECK(QuoteOf(*item) == kNoModule);
    cluster.inspector->AddDetails(*item);
    CHECK(item->log.value().lines.For(Audience::kUser) == std::vector<std::string>{kNoModule});
  }
  CHECK(cluster.LogsOf("") == kWorkloads + 1);
}

TEST_CASE("Pods that fail for different reasons have a row each") {
  ClusterWithLogs cluster(Replicas("StatefulSet", "db", 3));
  cluster.logs["db-1"] = kReadOnly;
  const auto items = cluster.Explain({"shop"}).items;
  REQUIRE(items.size() == 3);
  CHECK(SameDiagnosis(items[0], items[1]));
  CHECK_FALSE(SameDiagnosis(items[1], items[2]));
  CHECK(PublicName(items[2].report.finding.subcause) == "ReadOnlyFilesystem");
}

TEST_CASE("a container that is only starting has its log read if it is named") {
  ClusterWithLogs cluster(
      Replicas("ReplicaSet", "api", 1, "state: {running: {startedAt: '2026-01-01T01:59:58Z'}}"));
  CHECK_FALSE(cluster.Explain({"shop"}, {.shows_first = true}).items.at(0).report.stalled);
  CHECK(cluster.LogsOf("") == 0);
  auto item = cluster.Explain(Named("Pod", "api-0"), {.shows_first = true}).items.at(0);
  cluster.inspector->AddDetails(item);
  CHECK(cluster.LogsOf("") == 1);
}

TEST_CASE("a log leads to a root, whose own log is then read") {
  ClusterWithLogs cluster(Replicas("ReplicaSet", "api", 2) + Replicas("StatefulSet", "db", 1) +
                          Replicas("ReplicaSet", "web", 1) +
                          "---\nkind: Service\nmetadata: {name: db, namespace: shop}\n"
                          "spec: {clusterIP: 10.0.0.1, selector: {app: db}, ports: [{port: 5432}]}\n");
  cluster.logs = {{"api-0", "panic: dial tcp db:5432: connect: connection refused"}, {"db-0", kReadOnly}};
  const auto item = cluster.Explain(Named("ReplicaSet", "api")).items.at(0);
  const auto* root = item.report.chain.root();
  REQUIRE(root != nullptr);
  CHECK(std::tie(root->name, root->subcause) == std::tuple("db", "ReadOnlyFilesystem"));
  CHECK(cluster.LogsOf("") == 2);
}

TEST_CASE("logs are fetched side by side, and one that hangs costs no other") {
  ClusterWithLogs cluster(Replicas("ReplicaSet", "api", 1) + Replicas("ReplicaSet", "hung", 1) +
                          Replicas("ReplicaSet", "web", 1));
  std::latch all_asked(3);
  cluster.serve_log = [&](const std::string& path, const std::stop_token& stop) {
    all_asked.arrive_and_wait();
    if (!podstall::Contains(path, "/hung-")) return kube::Response{200, kNoModule};
    kube::Sleep(1h, stop);
    return kube::Response{.error = "stopped"};
  };
  for (const auto& item : cluster.Explain({"shop"}, {.time_limit = 1ms}).items) {
    const bool hung = item.report.name == "hung-0";
    CHECK(item.log_problem == (hung ? "the node did not send it in time" : ""));
    CHECK(QuoteOf(item) == (hung ? "" : kNoModule));
  }
}

TEST_CASE("a log that is forbidden is asked for once, and the table says so") {
  ClusterWithLogs cluster(Replicas("ReplicaSet", "api", 4));
  cluster.serve_log = [](const auto& /*path*/, const auto& /*stop*/) {
    return kube::Response{.status = 403};
  };
  const auto explanation = cluster.Explain({"shop"});
  const auto said = Catch::Contains("you lack the right to get pods/log in namespace shop");
  CHECK_THAT(report::Overview(explanation, {"shop"}, {}), said);
  CHECK_THAT(report::ToJson(explanation), said);
  CHECK(cluster.LogsOf("") == 1);
}

TEST_CASE("a later inspector does not fetch the same failed run again") {
  ClusterWithLogs cluster(Replicas("ReplicaSet", "api", 2));
  std::ignore = cluster.Explain({"shop"});
  const auto first = std::move(cluster.inspector);
  CHECK(QuoteOf(cluster.Explain({"shop"}, {.earlier = &first->logs()}).items.at(0)) == kNoModule);
  CHECK(cluster.LogsOf("") == 1);
}

TEST_CASE("the log that is shown ends with the error, whose line is marked") {
  const auto lines = [](std::string_view format, int count) {
    std::string text;
    for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(format), i);
    return text;
  };
  const auto shown = [](const std::string& log, std::optional<size_t> tail = {}) {
    ClusterWithLogs cluster(Replicas("ReplicaSet", "api", 1));
    cluster.logs["api-0"] = log;
    auto item = cluster.Explain({"shop"}).items.at(0);
    cluster.inspector->AddDetails(item, tail);
    return item.log.value();
  };
  const auto log = lines("loading part {}\n", 40) + kReadOnly + "\n" + lines("INFO stopping worker {}\n", 4);
  SECTION("without what came after") {
    const auto tail = shown(log);
    CHECK(tail.deciding == kLogLines - 1);
    CHECK(tail.lines.For(Audience::kUser).back() == kReadOnly);
    CHECK(tail.lines_after == 4);
  }
  SECTION("with more lines if asked") {
    CHECK(shown(log, 30).deciding == 29U);
    CHECK(shown(log, 100).lines.For(Audience::kUser).size() == 45);
    CHECK(shown(log, 1).lines.For(Audience::kUser) == std::vector<std::string>{kReadOnly});
  }
  SECTION("and with only the start of a long trace") {
    const auto tail = shown("Exception in thread \"main\" java.lang.IllegalStateException: no shard\n" +
                            lines("\tat shop.Main.step(Main.java:{})\n", 200));
    CHECK(tail.deciding == 0U);
    CHECK(tail.lines.For(Audience::kUser).size() == kLogLines);
  }
}

}  // namespace
}  // namespace podstall::inspector
