#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>
#include <sstream>

#include "report/formats.h"
#include "report/json.h"

namespace podstall::report {
namespace {

using diagnosis::Cause;
using roots::Link;

const WallTime kJudged = ParseTime("2026-01-01T01:00:00Z").value();

Link MissingService() {
  return {"Service", "shop", "dbb", "ServiceMissing", "Service dbb does not exist (db does)."};
}

Link BrokenDatabase() { return {"Deployment", "shop", "db", "ImageNotFound", "Its image is missing."}; }

// A stalled Pod of Deployment `workload`, whose chain goes on through `way`.
Item Waiting(const std::string& workload, const std::vector<Link>& way = {}) {
  Item item{.report = {.kind = "Pod",
                       .ns = "shop",
                       .name = workload + "-1",
                       .workload = {"Deployment", workload},
                       .status = "Init:0/1",
                       .stage = diagnosis::Stage::kInit,
                       .since = kJudged - 5min,
                       .stalled = true,
                       .finding = {.cause = Cause::kInitNotFinishing,
                                   .holder = diagnosis::Holder::kInitContainer,
                                   .container = "wait",
                                   .message = "It waits.",
                                   .has_log = true}},
            .pod = std::make_shared<const model::Pod>()};
  if (way.empty()) return item;
  auto& chain = item.report.chain;
  std::vector<roots::Link> links{{"Deployment", "shop", workload, "InitNotFinishing", "It waits."}};
  links.insert(links.end(), way.begin(), way.end());
  chain = {.links = SharedLinks(links), .next = {"kubectl get services -n shop"}, .fix = "Change dbb to db."};
  return item;
}

// The table's lines, with each row cut down to its first cell.
std::vector<std::string> Outline(std::vector<Item> items, const std::string& ns = "shop") {
  const auto text = Overview({.at = kJudged, .items = std::move(items)}, {.ns = ns}, {});
  const auto start = text.find('\n') + 1;
  std::istringstream table(text.substr(start, text.rfind("\n\n") - start));
  std::vector<std::string> lines;
  for (std::string line; std::getline(table, line);) lines.push_back(line.substr(0, line.find("   ")));
  return lines;
}

TEST_CASE("the chain is drawn from the workload to its root, within the terminal's width") {
  const auto item = Waiting(
      "web", {{"Service", "data", "db"},
              {"StatefulSet", "data", "db", "VolumeUnbound",
               "Its Pod db-0 cannot be scheduled, because it mounts claim data-db-0, which is not bound."},
              {"StorageClass", "", "fast", "ProvisioningFailed",
               "The provisioner disk.csi.example.com of StorageClass fast has not answered for 5m."}});
  CHECK_THAT(Detail(item, kJudged, {.columns = 80}), Catch::Contains(R"(
Root:        storageclass/fast (ProvisioningFailed)

It waits.

Chain
  deployment/web (InitNotFinishing)
  |  It waits.
  service/db in namespace data
  |
  statefulset/db in namespace data (VolumeUnbound)
  |  Its Pod db-0 cannot be scheduled, because it mounts claim data-db-0, which
  |  is not bound.
  storageclass/fast (ProvisioningFailed)  <-- the root
     The provisioner disk.csi.example.com of StorageClass fast has not answered
     for 5m.

)"));
  CHECK_THAT(Detail(Waiting("web"), kJudged, {}), !Catch::Contains("Chain") && !Catch::Contains("Root"));
}

TEST_CASE("advice is for the root, even before the limit, and the workload's own log follows") {
  auto item = Waiting("web", {MissingService()});
  item.report.stalled = GENERATE(true, false);
  item.report.finding.tentative = true;
  CHECK_THAT(Detail(item, kJudged, {}),
             Catch::Contains("Next\n  kubectl get services -n shop\n  kubectl logs web-1 -n shop -c wait\n\n"
                             "Fix\n  Change dbb to db.\n"));
  item.report.finding.has_log = false;
  CHECK(item.Advise().next == item.report.chain.next);
}

TEST_CASE("what could not be seen is said in every form") {
  auto item = Waiting("web");
  item.report.chain.unseen = "Services could not be seen.";
  CHECK_THAT(Detail(item, kJudged, {}), Catch::Contains("It waits.\nServices could not be seen.\n"));
  CHECK(Outline({item}).back() == "  Services could not be seen.");
  CHECK(nlohmann::json::parse(ToJson({.items = {item}}))["items"][0]["unseen"] ==
        "Services could not be seen.");
}

TEST_CASE("the table puts workloads under their root, and the root of most stalls first") {
  auto database = Waiting("db");
  database.report.finding = {.cause = Cause::kImageNotFound, .message = "Its image is missing."};
  CHECK(Outline({Waiting("lone"), Waiting("other"), Waiting("typo", {MissingService()}),
                 Waiting("api", {BrokenDatabase()}), database, Waiting("web", {BrokenDatabase()}),
                 Waiting("web", {BrokenDatabase()})}) ==
        std::vector<std::string>{
            "deployment/db", "  db-1: Its image is missing.", "  This is the root of the 2 workloads below.",
            "deployment/api", "  api-1: It waits.", "deployment/web", "  web-1: It waits.", "",
            "deployment/lone", "  lone-1: It waits.", "deployment/other", "  other-1: It waits.", "",
            "Root of 1 workload: service/dbb (ServiceMissing)", "  Service dbb does not exist (db does).",
            "deployment/typo", "  typo-1: It waits."});
}

TEST_CASE("a root that the table does not list is named with its namespace") {
  auto elsewhere = BrokenDatabase();
  elsewhere.ns = "data";
  CHECK(Outline({Waiting("web", {elsewhere})})[0] ==
        "Root of 1 workload: deployment/db in namespace data (ImageNotFound)");
  CHECK(Outline({Waiting("web", {MissingService()})}, "")[0] ==
        "Root of 1 workload: service/dbb in namespace shop (ServiceMissing)");
}

TEST_CASE("a root says each of its faults once") {
  const Link amqp{"Service", "shop", "queue", "ServicePortMissing", "No port 5672."};
  const Link stomp{"Service", "shop", "queue", "ServicePortMissing", "No port 61613."};
  CHECK(Outline({Waiting("a", {amqp}), Waiting("b", {stomp}), Waiting("c", {amqp})}) ==
        std::vector<std::string>{"Root of 3 workloads: service/queue (ServicePortMissing)", "  No port 5672.",
                                 "deployment/a", "  a-1: It waits.", "deployment/b", "  b-1: It waits.",
                                 "  No port 61613.", "deployment/c", "  c-1: It waits."});
}

TEST_CASE("a cycle lists each of its workloads once") {
  const Link cycle{"Deployment", "shop", "a", "DependencyCycle", "a and b wait for each other."};
  CHECK(Outline({Waiting("b", {cycle}), Waiting("a", {cycle})}) ==
        std::vector<std::string>{"deployment/a", "  a-1: It waits.", "  a and b wait for each other.",
                                 "  This is the root of the workload below.", "deployment/b",
                                 "  b-1: It waits."});
}

TEST_CASE("Pods of one workload with different roots do not share a row") {
  CHECK(SameDiagnosis(Waiting("web", {MissingService()}), Waiting("web", {MissingService()})));
  CHECK_FALSE(SameDiagnosis(Waiting("web", {MissingService()}), Waiting("web", {BrokenDatabase()})));
  CHECK_FALSE(SameDiagnosis(Waiting("web", {MissingService()}), Waiting("web")));
}

TEST_CASE("every JSON item has a root and a chain") {
  const auto items = nlohmann::json::parse(
      ToJson({.items = {Waiting("web", {MissingService()}), Waiting("lone")}}))["items"];
  CHECK(items[0]["root"] == nlohmann::json{{"kind", "Service"},
                                           {"namespace", "shop"},
                                           {"name", "dbb"},
                                           {"cause", "ServiceMissing"},
                                           {"subcause", ""},
                                           {"quote", ""},
                                           {"message", "Service dbb does not exist (db does)."}});
  REQUIRE(items[0]["chain"].size() == 2);
  CHECK(items[0]["chain"][0]["name"] == "web");
  CHECK(items[0]["chain"][1] == items[0]["root"]);
  CHECK(items[0]["fix"] == "Change dbb to db.");
  CHECK(items[1].at("root").is_null());
  CHECK(items[1].at("chain") == nlohmann::json::array());
}

TEST_CASE("the streamed text of items is that of their trees") {
  Explanation explanation{.at = kJudged, .notes = {"a note"}};
  for (const auto* name : {"web", "a\"b\\c", "\x1B[31mred\n\x7F\xFF", "caf\u00E9", ""})
    explanation.items.insert(explanation.items.end(), 50,
                             Waiting(name, {BrokenDatabase(), MissingService()}));
  explanation.items.push_back(Waiting("lone"));
  CHECK(ToJson(explanation) == Dump(JsonOf(explanation)));
  CHECK(ToJson({}) == Dump(JsonOf(Explanation{})));

  ItemLines direct, by_tree;
  for (const auto& item : explanation.items) {
    direct.Add(item);
    by_tree.Add(JsonOf(item));
  }
  CHECK(direct.Take() == by_tree.Take());

  size_t longest = 0;
  Stream(explanation, Syntax::kJson,
         [&](std::string_view piece) { longest = std::max(longest, piece.size()); });
  CHECK(longest < ToJson(explanation).size() / 4);
}

}  // namespace
}  // namespace podstall::report
