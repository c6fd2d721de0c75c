#include "revisions/diff.h"

#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "revisions/likelihood.h"

namespace podstall::revisions {
namespace {

using diagnosis::Cause;
using nlohmann::json;
using Lines = std::vector<std::string>;

const json kTemplate = R"({
  "metadata": {"labels": {"app": "api", "pod-template-hash": "a"}, "creationTimestamp": null},
  "spec": {"serviceAccountName": "api", "serviceAccount": "api", "containers": [
    {"name": "api", "image": "ledger:6", "args": ["--port", "80"], "resources": {},
     "env": [{"name": "DB_HOST", "value": "db"}, {"name": "DB_PASSWORD", "value": "first"},
             {"name": "DB_URL", "value": "postgres://app:first@db/shop"}]},
    {"name": "proxy", "image": "envoy:1"}]}})"_json;

// `edits` sets a value at each JSON pointer.
std::vector<Change> After(std::string_view edits, Values values = Values::kHarmless) {
  auto edited = kTemplate;
  const auto parsed = json::parse(edits);
  for (const auto& [pointer, value] : parsed.items()) edited[json::json_pointer(pointer)] = value;
  return Diff(kTemplate, edited, values).changes;
}

Lines Shown(const std::vector<Change>& changes) {
  Lines lines;
  for (const auto& [field, from, to] : changes) lines.push_back(fmt::format("{}: {} -> {}", field, from, to));
  return lines;
}

TEST_CASE("items of a list are matched by name, and any field counts") {
  auto swapped = kTemplate;
  std::swap(swapped["spec"]["containers"][0], swapped["spec"]["containers"][1]);
  swapped["spec"]["containers"][1]["image"] = "ledger:7";
  CHECK(Shown(Diff(kTemplate, swapped, Values::kHarmless).changes) ==
        Lines{"containers[api].image: ledger:6 -> ledger:7"});
  CHECK(Shown(After(R"({"/spec/fieldOfTomorrow": {"a": 1}, "/spec/containers/0/args/1": "81",
                        "/spec/containers/0/resources/limits/memory": "1Gi", "/spec/nodeSelector/disk": "ssd",
                        "/spec/containers/0/env/3": {"name": "MODE", "value": "fast"},
                        "/spec/imagePullSecrets": [{"name": "pull"}]})")) ==
        Lines{"containers[api].args: --port 80 -> --port 81", "containers[api].env[MODE]:  -> fast",
              "containers[api].resources.limits:  -> {memory: 1Gi}", "fieldOfTomorrow:  -> {a: 1}",
              "imagePullSecrets[pull]:  -> pull", "nodeSelector[disk]:  -> ssd"});
}

TEST_CASE("what differs between any two revisions is no change") {
  CHECK(After(R"({"/metadata/labels/pod-template-hash": "b", "/spec/securityContext": {}})").empty());
  CHECK(Shown(After(R"({"/spec/serviceAccountName": "x", "/spec/serviceAccount": "x"})")) ==
        Lines{"serviceAccountName: api -> x"});
  auto restarted = kTemplate;
  restarted["metadata"]["annotations"][std::string(kRestartedAt)] = "2026-01-01T00:00:00Z";
  CHECK(Diff(kTemplate, restarted, Values::kHarmless).changes.empty());
  CHECK(Diff(kTemplate, restarted, Values::kHarmless).restarted);
}

TEST_CASE("a change shows no secret") {
  const auto changes = Shown(After(R"({
    "/spec/containers/0/env/1/value": "second", "/spec/containers/0/env/2/value": "postgres://app:second@dbb/shop",
    "/spec/containers/0/env/3": {"name": "API_TOKEN", "value": "second"},
    "/spec/containers/0/args": ["--password", "a second", "--token=a second", "-v"],
    "/spec/containers/0/readinessProbe/httpGet/httpHeaders": [{"name": "Authorization", "value": "second"}],
    "/spec/initContainers": [{"name": "migrate", "env": [{"name": "PGPASSWORD", "value": "second"}]}],
    "/metadata/annotations/api-key": "second"})"));
  CHECK(changes.size() == 7);
  CHECK_THAT(changes,
             Catch::VectorContains(std::string(
                 "containers[api].env[DB_URL]: postgres://app:***@db/shop -> postgres://app:***@dbb/shop")));
  for (const auto& line : changes) CHECK_THAT(line, !Catch::Contains("first") && !Catch::Contains("second"));
}

TEST_CASE("a value of no harmless shape is left out, wherever in the template it stands") {
  const std::string edits = R"({
    "/spec/containers/0/env/3": {"name": "STRIPE", "value": "Xk29fPq81Zr"},
    "/spec/containers/0/livenessProbe": {"httpGet": {"path": "/healthz?t=Xk29fPq81Zr", "port": 80,
                                                     "httpHeaders": [{"name": "X-Who", "value": "letmein"}]}},
    "/spec/containers/0/lifecycle/postStart/exec/command": ["register", "-p", "letmein"],
    "/spec/initContainers": [{"name": "migrate", "image": "tool:2", "args": ["add-user", "bob", "letmein"],
                              "env": [{"name": "PIN", "value": "29"}, {"name": "X", "value": "Xk29fPq81Zr"}]}],
    "/spec/volumes": [{"name": "share", "csi": {"driver": "smb.csi.k8s.io", "volumeAttributes": {"x": "Xk29fPq81Zr"}}},
                      {"name": "git", "gitRepo": {"repository": "https://Xk29fPq81Zr@git.example/shop"}}],
    "/metadata/annotations/note": "Xk29fPq81Zr"})";
  const auto all = Join(Shown(After(edits)), "\n");
  CHECK_THAT(all, !Catch::Contains("29") && !Catch::Contains("letmein"));
  CHECK_THAT(all, Catch::Contains("/healthz?***") && Catch::Contains("register -p ***") &&
                      Catch::Contains("smb.csi.k8s.io") && Catch::Contains("image: tool:2"));
  CHECK_THAT(Shown(After(edits, Values::kAll)),
             Catch::VectorContains(std::string("containers[api].env[STRIPE]:  -> Xk29fPq81Zr")));
}

TEST_CASE("a reader of images alone gets the names of the other fields") {
  CHECK(Shown(After(R"({"/spec/containers/0/image": "ledger:7", "/spec/containers/0/env/0/value": "mq",
                        "/spec/containers/0/env/3": {"name": "image", "value": "fast"},
                        "/spec/containers/2": {"name": "agent", "image": "agent:1", "args": ["run"]}})",
                    Values::kImages)) ==
        Lines{"containers[agent]:  -> agent:1", "containers[api].env[DB_HOST]: *** -> ***",
              "containers[api].env[image]:  -> ***", "containers[api].image: ledger:6 -> ledger:7"});
}

TEST_CASE("a long script is cut to show where it differs") {
  const auto script = [](const std::string& host) {
    return json{
        {"spec", {{"command", {std::string(5000, 'x') + " nc " + host + " " + std::string(5000, 'y')}}}}};
  };
  const auto change = Diff(script("db"), script("mq"), Values::kAll).changes.at(0);
  CHECK_THAT(change.from, Catch::Contains(" nc db "));
  CHECK_THAT(change.to, Catch::Contains(" nc mq "));
  CHECK(change.to.size() <= 240);
}

TEST_CASE("a template of the wrong shape is compared all the same") {
  CHECK(Shown(After(R"({"/spec/containers/1": 7, "/metadata": "text"})")).size() == 2);
  CHECK(Shown(After(R"({"/spec/containers/0/args": []})")) == Lines{"containers[api].args: --port 80 -> "});
}

TEST_CASE("the likeliest change comes first") {
  const auto first = [](Cause cause, const std::string& log = "") {
    auto changes = After(R"({"/spec/containers/0/image": "ledger:7", "/spec/containers/1/image": "envoy:2",
      "/spec/containers/0/env/0/value": "db-new", "/spec/containers/0/args/1": "81", "/metadata/labels/version": "7",
      "/spec/containers/0/resources/limits/memory": "1Mi", "/spec/nodeSelector/disk": "ssd"})");
    const auto holder = HolderOf(cause);
    SortLikeliestFirst(
        changes,
        {.cause = cause, .holder = holder, .container = holder == diagnosis::Holder::kScheduler ? "" : "api"},
        log);
    CHECK(changes.size() == 7);
    return changes.front().field;
  };
  CHECK(first(Cause::kImageNotFound) == "containers[api].image");
  CHECK(first(Cause::kOOMKilled) == "containers[api].resources.limits");
  CHECK(first(Cause::kNodeAffinityMismatch) == "nodeSelector[disk]");
  CHECK(first(Cause::kContainerCrashing) == "containers[api].args");
  CHECK(first(Cause::kContainerCrashing, "cannot resolve db-new.") == "containers[api].env[DB_HOST]");
}

TEST_CASE("of several changes that the log names, the last is the likeliest") {
  const auto first = [](const std::string& log) {
    std::vector<Change> changes{{"containers[api].env[DB_HOST]", "db", "db-new"},
                                {"containers[api].env[MODE]", "primary", "standby"}};
    SortLikeliestFirst(changes, {.cause = Cause::kContainerCrashing, .container = "api"}, log);
    return changes.front().to;
  };
  CHECK(first("starting as standby with db-new. unknown mode standby") == "standby");
  CHECK(first("starting with db-new as standby. cannot resolve db-new") == "db-new");
}

}  // namespace
}  // namespace podstall::revisions
