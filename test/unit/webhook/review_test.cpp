#include "webhook/review.h"

#include <absl/strings/escaping.h>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "config/config.h"
#include "healing/failed_init.h"
#include "model/decode.h"

using namespace podstall;
using namespace podstall::webhook;
using nlohmann::json;

namespace {

const std::string kDeclared(healing::kDeclaredAnnotation);

// As the API server sends a ReplicaSet's Pod: without a name or a namespace.
json WebPod() {
  return json::parse(R"({
    "metadata": {"generateName": "web-abc-", "labels": {"pod-template-hash": "abc"},
                 "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web-abc", "controller": true}]},
    "spec": {
      "initContainers": [{"name": "migrate", "image": "tool:1",
                          "resources": {"requests": {"cpu": "2", "memory": "16Mi"}, "limits": {"cpu": "2"}}}],
      "containers": [{"name": "app", "resources": {"requests": {"cpu": "250m", "memory": "128Mi"}}}]}})");
}

json JobPod() {
  auto pod = WebPod();
  pod["metadata"]["ownerReferences"][0].update({{"apiVersion", "batch/v1"}, {"kind", "Job"}, {"uid", "1"}});
  pod["spec"]["restartPolicy"] = "Never";
  return pod;
}

json ReviewOf(const json& pod, const std::string& ns = "shop") {
  return {{"apiVersion", "admission.k8s.io/v1"},
          {"kind", "AdmissionReview"},
          {"request",
           {{"uid", "42"},
            {"kind", {{"group", ""}, {"kind", "Pod"}}},
            {"operation", "CREATE"},
            {"namespace", ns},
            {"object", pod}}}};
}

json& Migrate(json& pod) { return pod["spec"]["initContainers"][0]; }
json Requests(json pod) { return Migrate(pod)["resources"]["requests"]; }
json RequestChanges(const json& pod) {
  return json::parse(pod.at("metadata").at("annotations").at(kDeclared).get<std::string>());
}

class Webhook : public ReviewContext {
 public:
  [[nodiscard]] bool Applies(const model::Meta& pod) const override { return policy.Covers(pod); }
  [[nodiscard]] bool MayRaise() const override { return policy.raise; }
  [[nodiscard]] std::optional<std::vector<model::LimitRule>> LimitRules(
      const std::string& /*ns*/) const override {
    return rules;
  }
  [[nodiscard]] std::shared_ptr<const healing::Decisions> Decisions() const override { return decisions; }
  [[nodiscard]] json Job(const std::string& /*ns*/, const std::string& /*name*/) const override {
    return job;
  }

  // The Pod as the API server would go on with it.
  json Send(const json& review, bool dry_run = false) {
    const auto answer = Review(review.dump(), *this, dry_run);
    outcome = answer.outcome;
    const auto response = json::parse(answer.body).at("response");
    REQUIRE(response.at("allowed") == true);
    REQUIRE(response.at("uid") == "42");
    REQUIRE(response.contains("patch") == (outcome == ReviewResult::kChanged));
    std::string patch = "[]";
    if (response.contains("patch"))
      REQUIRE(absl::Base64Unescape(response.at("patch").get<std::string>(), &patch));
    return review.at("request").value("object", json()).patch(json::parse(patch));
  }

  json Admit(const json& pod) { return Send(ReviewOf(pod)); }

  // Records what healing would, had the first init container of this stored Pod failed.
  void Heal(const json& stored) {
    auto pod = model::FromJson<model::Pod>(stored);
    pod.meta.ns = "shop";
    pod.meta.name = pod.meta.generate_name + "x7k2p";
    pod.status.init_containers = {{.name = "migrate", .terminated = model::Terminated{.exit_code = 1}}};
    healing::Decisions::Edits edits;
    REQUIRE(decisions->Add({healing::FindFailedInits(pod).at(0).subject}, edits));
  }

  sizing::Policy policy;
  std::optional<std::vector<model::LimitRule>> rules{std::in_place};
  std::shared_ptr<healing::Decisions> decisions = std::make_shared<healing::Decisions>();
  json job = json::parse(R"({"metadata": {"uid": "1"}, "spec": {"parallelism": 1, "backoffLimit": 6}})");
  ReviewResult outcome = ReviewResult::kRefused;
};

}  // namespace

TEST_CASE_METHOD(Webhook, "a new Pod gets the recommended requests and a record of its own") {
  auto pod = Admit(WebPod());
  CHECK(RequestChanges(pod)["migrate"]["declared"] == json{{"cpu", "2"}, {"memory", "16Mi"}});
  auto expected = WebPod();
  Migrate(expected)["resources"]["requests"] = {{"cpu", "250m"}, {"memory", "128Mi"}};
  expected["metadata"]["annotations"] = pod["metadata"]["annotations"];
  CHECK(pod == expected);

  CHECK(Admit(pod) == pod);
  CHECK(outcome == ReviewResult::kUnchanged);
}

TEST_CASE_METHOD(Webhook, "the patch adds the parents that a request lacks, and keeps its siblings") {
  auto pod = WebPod();
  pod["metadata"]["annotations"] = {{"team", "a"}};
  const json want{{"cpu", "250m"}, {"memory", "128Mi"}};
  for (const auto& resources : {json(), json::object(), json{{"requests", nullptr}}}) {
    Migrate(pod)["resources"] = resources;
    CHECK(Requests(Admit(pod)) == want);
  }
  Migrate(pod)["resources"] = {{"requests", {{"example.com/gpu", "1"}}}};
  CHECK(Requests(Admit(pod)).size() == 3);
  CHECK(Admit(pod)["metadata"]["annotations"]["team"] == "a");
}

TEST_CASE_METHOD(Webhook, "a second call sees injected containers and remembers what was declared") {
  auto pod = Admit(WebPod());
  pod["spec"]["containers"].push_back({{"name", "mesh"}, {"resources", {{"requests", {{"cpu", "100m"}}}}}});
  pod["spec"]["initContainers"].push_back(
      {{"name", "mesh-init"}, {"resources", {{"requests", {{"cpu", "1"}}}}}});
  pod = Admit(pod);
  CHECK(Requests(pod)["cpu"] == "350m");
  CHECK(pod["spec"]["initContainers"][1]["resources"]["requests"]["cpu"] == "350m");
  CHECK(RequestChanges(pod)["migrate"]["declared"]["cpu"] == "2");
  CHECK(RequestChanges(pod)["mesh-init"]["declared"] == json{{"cpu", "1"}});
}

TEST_CASE_METHOD(Webhook, "with raise off, a request is lowered or left, and still heals") {
  policy = config::Parse("initRequests: {raise: false}", "f").init_requests;
  auto pod = Admit(WebPod());
  CHECK(Requests(pod) == json{{"cpu", "250m"}, {"memory", "16Mi"}});
  CHECK(RequestChanges(pod)["migrate"]["applied"] == Requests(pod));

  pod["spec"]["containers"].push_back({{"name", "mesh"}, {"resources", {{"requests", {{"cpu", "100m"}}}}}});
  CHECK(Admit(pod) == pod);

  auto modest = WebPod();
  Migrate(modest)["resources"] = {{"requests", {{"cpu", "10m"}}}};
  CHECK(Admit(modest) == modest);

  Heal(pod);
  CHECK(Requests(Admit(WebPod())) == Requests(WebPod()));
}

TEST_CASE_METHOD(Webhook, "no value from the annotation is applied") {
  const auto honest = Admit(WebPod());
  auto changes = RequestChanges(honest);
  changes["migrate"]["declared"] = {{"cpu", "64"}, {"memory", "1Ti"}};
  auto forged = WebPod();
  for (const std::string& text :
       std::vector<std::string>{changes.dump(), "{", "[]", R"({"migrate": 5})", std::string(9000, '['),
                                R"({"migrate": {"declared": {"cpu": 1}, "applied": []}})"}) {
    forged["metadata"]["annotations"][kDeclared] = text;
    CHECK(Admit(forged) == honest);
  }

  // A copy of a lowered Pod whose container has been healed since.
  auto copy = honest;
  copy["metadata"]["annotations"][kDeclared] = changes.dump();
  Heal(honest);
  CHECK(Requests(Admit(copy)) == Requests(honest));

  forged["spec"].erase("initContainers");
  CHECK(Admit(forged)["metadata"]["annotations"].empty());
}

TEST_CASE_METHOD(Webhook, "a healed container stays as declared until its image or requests change") {
  auto pod = WebPod();
  Heal(Admit(pod));
  CHECK(Requests(Admit(pod)) == Requests(pod));

  pod["metadata"]["ownerReferences"][0]["name"] = "web-def";  // A rollout of something else.
  pod["metadata"]["labels"]["pod-template-hash"] = "def";
  Migrate(pod)["resources"]["requests"]["cpu"] = "2000m";
  CHECK(Requests(Admit(pod)) == Requests(pod));
  CHECK(Requests(Send(ReviewOf(pod, "other")))["cpu"] == "250m");

  SECTION("image") { Migrate(pod)["image"] = "tool:2"; }
  SECTION("requests") { Migrate(pod)["resources"]["requests"]["memory"] = "32Mi"; }
  SECTION("workload") { pod["metadata"]["ownerReferences"][0]["name"] = "api-def"; }
  CHECK(Requests(Admit(pod))["cpu"] == "250m");
}

TEST_CASE_METHOD(Webhook, "healing holds though a later webhook rewrites the image") {
  const auto through_mirror = [&] {
    auto pod = Admit(WebPod());
    Migrate(pod)["image"] = "mirror/tool:1";
    return Admit(pod);
  };
  Heal(through_mirror());
  CHECK(Requests(through_mirror()) == Requests(WebPod()));
}

TEST_CASE_METHOD(Webhook, "healing carries over to Pods that have another name") {
  auto pod = WebPod();
  SECTION("the next Job of a CronJob") {
    pod = JobPod();
    auto& owner = pod["metadata"]["ownerReferences"][0];
    owner["name"] = "nightly-29460000";
    Heal(Admit(pod));
    owner["name"] = "nightly-29461440";
    CHECK(Requests(Admit(pod)) == Requests(pod));
    owner["name"] = "nightly-2";
    CHECK(Requests(Admit(pod)) != Requests(pod));
  }
  SECTION("a Pod with only generateName") {
    pod["metadata"].erase("ownerReferences");
    Heal(Admit(pod));
    CHECK(Requests(Admit(pod)) == Requests(pod));
  }
}

TEST_CASE_METHOD(Webhook, "a Job's Pod is changed only if the Job would outlive its failure") {
  const auto [change, lowered] = GENERATE(table<std::string, bool>({
      {"{}", true},
      {"null", false},
      {R"({"metadata": {"uid": "of another Job"}})", false},
      {R"({"spec": {"backoffLimit": 0}})", false},
      {R"({"spec": {"backoffLimit": 1}})", true},
      {R"({"status": {"failed": 5}})", true},
      {R"({"status": {"failed": 6}})", false},
      {R"({"status": {"failed": 5, "active": 1}})", false},
      {R"({"status": {"failed": 5, "uncountedTerminatedPods": {"failed": ["a"]}}})", false},
      {R"({"spec": {"parallelism": 6}, "status": {"active": 5}})", true},
      {R"({"spec": {"parallelism": 7}})", false},
      {R"({"spec": {"parallelism": 7, "completions": 2}})", true},
      {R"({"spec": {"activeDeadlineSeconds": 600}})", false},
      {R"({"spec": {"backoffLimitPerIndex": 0}})", false},
      {R"({"spec": {"backoffLimitPerIndex": 1}})", false},
      {R"({"spec": {"backoffLimitPerIndex": 2}})", true},
      {R"({"spec": {"podFailurePolicy": {"rules": [{"action": "Ignore"}, {"action": "Count"}]}}})", true},
      {R"({"spec": {"podFailurePolicy": {"rules": [{"action": "FailJob", "onExitCodes": {}}]}}})", false},
      {R"({"spec": {"podFailurePolicy": {"rules": [{"action": "FailIndex", "onPodConditions": []}]}}})",
       false},
      {R"({"spec": {"podFailurePolicy": {"rules": [
         {"action": "FailJob", "onExitCodes": {"containerName": "migrate"}}]}}})",
       false},
      {R"({"spec": {"podFailurePolicy": {"rules": [
         {"action": "FailJob", "onExitCodes": {"containerName": "app"}}]}}})",
       true},
  }));
  CAPTURE(change);
  job.merge_patch(json::parse(change));
  auto pod = JobPod();
  pod["metadata"]["annotations"]["batch.kubernetes.io/job-index-failure-count"] = "1";
  CHECK((Admit(pod) != pod) == lowered);
  CHECK(outcome == (lowered ? ReviewResult::kChanged : ReviewResult::kSkipped));
}

TEST_CASE_METHOD(Webhook, "a Pod that may be its work's only attempt is left alone") {
  auto pod = JobPod();
  SECTION("a Job's that retries in place") { pod["spec"]["restartPolicy"] = "OnFailure"; }
  SECTION("a workflow's") {
    pod["metadata"]["ownerReferences"][0]["apiVersion"] = "batch.volcano.sh/v1alpha1";
  }
  SECTION("one without an owner") { pod["metadata"].erase("ownerReferences"); }
  CHECK(Admit(pod) == pod);
  CHECK(outcome == ReviewResult::kSkipped);
}

TEST_CASE_METHOD(Webhook, "other Pods and other operations are let through unchanged") {
  auto review = ReviewOf(WebPod());
  auto& request = review["request"];
  auto& annotations = request["object"]["metadata"]["annotations"];
  auto want = ReviewResult::kSkipped;
  const auto configure = [&](const char* yaml) { policy = config::Parse(yaml, "test").init_requests; };
  SECTION("update") { request["operation"] = "UPDATE"; }
  SECTION("subresource") { request["subResource"] = "binding"; }
  SECTION("another kind") { request["kind"]["kind"] = "Service"; }
  SECTION("kube-system") { request["namespace"] = "kube-system"; }
  SECTION("opted out") { annotations["podstall.io/right-size"] = GENERATE("false", "False", "off"); }
  SECTION("mirror") { annotations["kubernetes.io/config.mirror"] = "x"; }
  SECTION("not listed") { configure("initRequests: {namespaces: [team-*]}"); }
  SECTION("skipped") { configure("initRequests: {namespaces: [s*], skipNamespaces: [shop]}"); }
  SECTION("not selected") { configure("initRequests: {selector: tier=batch}"); }
  SECTION("LimitRanges unknown") { rules.reset(), want = ReviewResult::kNotReady; }
  SECTION("record unknown") { decisions.reset(), want = ReviewResult::kNotReady; }
  SECTION("unreadable") { request["object"]["spec"]["containers"] = 7, want = ReviewResult::kError; }
  SECTION("no room") { annotations["big"] = std::string((256 << 10) - 50, 'x'), want = ReviewResult::kError; }
  CHECK(Send(review) == request["object"]);
  CHECK(outcome == want);
}

TEST_CASE_METHOD(Webhook, "a dry run of kubectl's is answered in full, and podstall's changes nothing") {
  auto review = ReviewOf(WebPod());
  review["request"]["dryRun"] = true;
  CHECK(Send(review) == Admit(WebPod()));
  CHECK(Send(ReviewOf(WebPod()), /*dry_run=*/true) == WebPod());
  CHECK(outcome == ReviewResult::kDryRun);
}

TEST_CASE_METHOD(Webhook, "what is not a review is refused with the reason") {
  const std::string head = R"({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview")";
  const std::vector<std::pair<std::string, std::string>> rows{
      {"", "not JSON from byte 1"},
      {head, "not JSON"},
      {"\"\xff\"", "not JSON"},
      {"1e999", "out of range"},
      {"[]", "not an AdmissionReview"},
      {R"({"apiVersion": "admission.k8s.io/v1beta1", "kind": "AdmissionReview"})", "of admission.k8s.io/v1"},
      {head + "}", "no request.uid"},
      {head + R"(, "request": [1]})", "no request.uid"},
      {std::string(100'000, '['), "nests more than 100 levels"},
      {"[" + std::string(100'000, ','), "more than 50000 values"}};
  for (const auto& [body, reason] : rows) {
    const auto answer = Review(body, *this);
    CHECK(answer.outcome == ReviewResult::kRefused);
    CHECK_THAT(answer.body, Catch::Contains(reason));
  }

  auto pod = WebPod();
  pod["metadata"]["annotations"]["text"] = "\\\"" + std::string(60'000, '[');
  CHECK(Requests(Admit(pod))["cpu"] == "250m");
}

TEST_CASE("the initRequests section is checked") {
  const auto policy =
      config::Parse("initRequests: {apply: false, replaceStuckPods: true, replacementInterval: 1m}", "f")
          .init_requests;
  CHECK((policy == sizing::Policy{.apply = false, .replace_stuck_pods = true, .replacement_interval = 1min}));
  CHECK_THROWS_WITH(config::Parse("initRequests: {replacementInterval: 0s}", "f"),
                    Catch::Contains("1s or more"));
  CHECK_THROWS_WITH(config::Parse("initRequests: {selector: 'a in b'}", "f"),
                    Catch::Contains("bad label selector"));
}
