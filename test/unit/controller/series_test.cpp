#include "controller/series.h"

#include <catch2/catch.hpp>
#include <map>

using namespace podstall;

namespace {

using Stalled = engine::MetricsSnapshot::WorkloadMetrics;
using LabelSet = std::map<std::string, std::string>;
using LabelSets = std::vector<LabelSet>;

struct Exported {
  std::map<std::string, LabelSets> series;
  std::map<std::string, size_t> dropped;
};

Exported Export(const std::vector<Stalled>& workloads, const std::vector<std::string>& owner_keys = {}) {
  Exported exported;
  controller::MakeSeries({.workloads = workloads, .owner_keys = owner_keys}, 10000,
                         [&](const prometheus::MetricFamily& family, size_t dropped) {
                           exported.dropped[family.name] += dropped;
                           for (const auto& sample : family.metric) {
                             auto& labels = exported.series[family.name].emplace_back();
                             for (const auto& label : sample.label) labels[label.name] = label.value;
                           }
                         });
  return exported;
}

Stalled Faulty(const std::string& kind, const std::string& name, const std::string& ns = "shop") {
  return {.ns = ns,
          .name = {kind, name},
          .stalled = true,
          .cause = diagnosis::Cause::kImageNotFound,
          .message = "Image ledger:7 is not in its registry."};
}

Stalled HeldBy(const std::string& name, const roots::Link& root) {
  auto workload = Faulty("Deployment", name);
  workload.chain = std::make_shared<const roots::Chain>(
      roots::Chain{.links = roots::SharedLinks({{"Deployment", "shop", name}, root}),
                   .next = {"kubectl get services -n shop"},
                   .fix = "Mend it."});
  return workload;
}

}  // namespace

TEST_CASE("a root has one sentence, however many workloads it holds") {
  const roots::Link db{"StatefulSet", "shop", "db", "ImageNotFound", "A sentence whose details change."};
  auto changed = Faulty("StatefulSet", "db");
  changed.changed = "image ledger:6 -> ledger:7";
  auto series = Export({HeldBy("web", db), changed, HeldBy("api", db)}).series;
  REQUIRE(series["podstall_workload_root"].size() == 2);
  CHECK(series["podstall_workload_root"][0] == LabelSet{{"namespace", "shop"},
                                                        {"workload_kind", "Deployment"},
                                                        {"workload", "api"},
                                                        {"root_kind", "StatefulSet"},
                                                        {"root_namespace", "shop"},
                                                        {"root", "db"},
                                                        {"root_cause", "ImageNotFound"}});
  CHECK(series["podstall_root_info"] ==
        LabelSets{{{"root_kind", "StatefulSet"},
                   {"root_namespace", "shop"},
                   {"root", "db"},
                   {"root_cause", "ImageNotFound"},
                   {"subcause", ""},
                   {"message", "Image ledger:7 is not in its registry."},
                   {"fix", "Mend it."},
                   {"next", "kubectl podstall explain -n shop statefulset/db"}}});
  REQUIRE(series["podstall_workload_change_info"].size() == 1);
  CHECK(series["podstall_workload_change_info"][0]["change"] == "image ledger:6 -> ledger:7");
}

TEST_CASE("a root that is no stalled workload is described by its chain, and has an owner of its own") {
  auto web = HeldBy("web", {"Service", "shop", "db", "ServiceSelectsNothing", "Service db selects no Pod."});
  web.owner = {"front", ""};
  web.root_owner = {"data", "7"};
  auto series = Export({web}, {"team", "example.com/cost-center"}).series;
  CHECK(series["podstall_root_info"].at(0)["message"] == "Service db selects no Pod.");
  CHECK(series["podstall_root_info"].at(0)["next"] == "kubectl get services -n shop");
  CHECK(series["podstall_workload_root"].at(0).at("team") == "front");
  CHECK(series["podstall_workload_pods"].at(0).at("example_com_cost_center").empty());
  CHECK(series["podstall_root_owner"] == LabelSets{{{"root_kind", "Service"},
                                                    {"root_namespace", "shop"},
                                                    {"root", "db"},
                                                    {"team", "data"},
                                                    {"example_com_cost_center", "7"}}});
}

TEST_CASE("a root has its subcause, whether or not it is a stalled workload") {
  auto db = Faulty("StatefulSet", "db");
  db.subcause = "DiskFull";
  const auto web = HeldBy(
      "web", {.kind = "PersistentVolumeClaim", .ns = "shop", .name = "data", .subcause = "VolumeTaken"});
  auto series = Export({db, web}).series;
  CHECK(series["podstall_root_info"].at(0)["subcause"] == "VolumeTaken");
  CHECK(series["podstall_root_info"].at(1)["subcause"] == "DiskFull");
}

TEST_CASE("the kind and name of an owner stay text in the next command") {
  const auto next = [](const std::string& kind, const std::string& name) {
    return Export({Faulty(kind, name)}).series["podstall_root_info"].at(0)["next"];
  };
  CHECK(next("App", "it's $(id); x") == R"(kubectl podstall explain -n shop 'app/it'\''s $(id); x')");
  CHECK(next("--kubeconfig=", "x") == "kubectl podstall explain -n shop");
}

TEST_CASE("sentences are few and short, and one namespace cannot crowd out another's") {
  std::vector<Stalled> workloads;
  for (int i = 0; i < 2000; ++i) workloads.push_back(Faulty("Deployment", std::to_string(i), "loud"));
  workloads.push_back(Faulty("Deployment", "web", "quiet"));
  workloads.back().message.assign(1000, 'x');
  auto [series, dropped] = Export(workloads);
  auto& sentences = series["podstall_root_info"];
  CHECK(sentences.size() == 500);
  CHECK(dropped["podstall_root_info"] == 1501);
  const auto quiet = std::ranges::find_if(sentences, [](auto& labels) { return labels["root"] == "web"; });
  REQUIRE(quiet != sentences.end());
  CHECK(quiet->at("message").size() == 400);
}
