#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "base/file.h"
#include "base/text.h"
#include "custom/judge.h"
#include "custom/resource.h"
#include "model/json.h"
#include "yaml/node.h"

namespace podstall::custom {
namespace {

using Catch::Matchers::Contains;
using nlohmann::json;

yaml::Node Yaml(const std::string& text) {
  return yaml::Node::Documents(text, {"test.yaml"}, {.max_depth = 32})[0];
}
json JsonOf(const std::string& text) { return ToJson(Yaml(text).value()); }

// `kind` is KIND.GROUP.
model::CustomResource Read(json object) {
  const std::string name = object.value("kind", "Widget.example.com");
  const auto dot = name.find('.');
  const auto* row = RowOf(name.substr(dot + 1), name.substr(0, dot));
  const auto kind = row != nullptr
                        ? row->kind
                        : model::CustomKind(name.substr(dot + 1), name.substr(0, dot), "things", true);
  object["metadata"].emplace("name", "it");
  if (Info(kind).namespaced) object["metadata"].emplace("namespace", "shop");
  model::JsonParser parser;
  return std::get<model::CustomResource>(custom::FromJson(kind, parser.Convert(object)));
}

std::string Said(const Verdict& verdict) {
  constexpr std::array kNames{"no opinion", "healthy",    "done",           "paused", "progressing",
                              "queued",     "unanswered", "never admitted", "failing"};
  std::vector<std::string> parts{kNames.at(static_cast<size_t>(verdict.state)), verdict.sign, verdict.reason,
                                 verdict.Quote().For(Audience::kUser)};
  std::erase(parts, "");
  return Join(parts, " | ");
}

std::string Named(const std::vector<model::ObjectRef>& objects) {
  std::vector<std::string> names;
  names.reserve(objects.size());
  for (const auto& it : objects) names.push_back(fmt::format("{}/{}/{}", Name(it.kind), it.ns, it.name));
  return Join(names, " ");
}

// Returns the kinds of its samples.
std::set<model::Kind> CheckSamples(const std::string& file) {
  std::set<model::Kind> kinds;
  for (const auto& sample : JsonOf(ReadFile(file, 1 << 20))) {
    INFO(sample.dump());
    const auto resource = Read(sample);
    kinds.insert(resource.kind);
    CHECK(Said(Judge(resource)) == sample.value("expect", ""));
    CHECK(Named(Makes(resource)) == sample.value("makes", ""));
    CHECK(Named(Needs(resource)) == sample.value("needs", ""));
  }
  return kinds;
}

const WallTime kNoon = ParseTime("2026-01-01T12:00:00Z").value_or(WallTime{});

std::vector<state::EventFact> Warned(const std::string& reason, const std::string& message, int count,
                                     WallTime last) {
  const model::Event event{.about = {.kind = "Widget", .name = "it", .api_version = "example.com/v1"},
                           .type = "Warning",
                           .reason = reason,
                           .message = message,
                           .last_timestamp = last,
                           .count = count};
  CHECK(state::MayBearOnStall(event));
  return {state::ToFact(event).value_or(state::EventFact{})};
}

TEST_CASE("a kind without a row is judged by the conventions") {
  CHECK(CheckSamples("test/data/custom/conventions.yaml").size() == 1);
}

TEST_CASE("each shipped row has a sample, and gives its answer") {
  const auto kinds = CheckSamples("test/data/custom/rows.yaml");
  for (const auto* row : Rows()) {
    INFO(Name(row->kind));
    CHECK((kinds.contains(row->kind) || Info(row->kind).group == "example.com"));
  }
}

TEST_CASE("a Warning Event adds to a bland condition, unless it came before") {
  const auto resource = Read(JsonOf(R"(status: {conditions: [{type: Ready, status: "False", reason: SyncError,
      message: no data, lastTransitionTime: "2026-01-01T12:00:00Z"}]})"));
  const auto verdict = Judge(resource, Warned("UpdateFailed", "vault is sealed", 1, kNoon + 1min));
  CHECK(Said(verdict) == "failing | Ready=False | SyncError | no data; vault is sealed");
  CHECK(verdict.dated);
  CHECK(verdict.since == kNoon);
  CHECK(Judge(resource, Warned("UpdateFailed", "vault is sealed", 1, kNoon - 1min)).warning.empty());
}

TEST_CASE("only a repeated Warning Event makes a failure, and never of a resource that is well") {
  const auto pending = Read(JsonOf("status: {phase: Pending}"));
  const auto often = Warned("CreateFailed", "quota is used up", 5, kNoon);
  CHECK(Said(Judge(pending, often)) == "failing | Warning Event | CreateFailed | quota is used up");
  CHECK(Judge(pending, Warned("CreateFailed", "quota is used up", 1, kNoon)).state == State::kProgressing);
  CHECK(Judge(pending, Warned("UpdateFailed", "the object has been modified", 9, kNoon)).state ==
        State::kProgressing);
  CHECK(Said(Judge(Read(JsonOf("status: {phase: Ready}")), often)) == "healthy | phase Ready");
}

TEST_CASE("a resource that owes no status can fail by its Events") {
  const auto sealed = Read(JsonOf("kind: SealedSecret.bitnami.com"));
  CHECK(Judge(sealed, Warned("ErrUnsealFailed", "no key fits", 5, kNoon)).state == State::kFailing);
}

TEST_CASE("a sign finds its entry in a large map") {
  auto workflow = JsonOf("{kind: Workflow.argoproj.io, status: {phase: Running}}");
  for (int i = 0; i < 500; ++i) workflow["status"]["nodes"][std::to_string(i)]["message"] = "skipped";
  workflow["status"]["nodes"]["z"]["message"] = "pod z is forbidden: exceeded quota: cpu";
  const auto verdict = Judge(Read(workflow));
  CHECK(verdict.state == State::kFailing);
  CHECK_FALSE(verdict.final);
}

TEST_CASE("a run's failure is final once it has ended") {
  const auto ended = Judge(Read(JsonOf(R"(status: {phase: Failed, finishedAt: "2026-01-01T12:00:00Z"})")));
  CHECK(ended.final);
  CHECK(ended.since == kNoon);
  CHECK_FALSE(Judge(Read(JsonOf("status: {phase: Failed}"))).final);
}

TEST_CASE("a status of any shape is read, within bounds") {
  for (const auto* status : {"3", "[1, [2]]", "{conditions: 7}", "{conditions: [1, null, [], {type: {}}]}",
                             "{phase: [], error: [], errors: [[]], observedGeneration: {}}"})
    CHECK(Judge(Read(JsonOf(fmt::format("status: {}", status)))).state == State::kNoOpinion);

  json object;
  auto& parents = object["status"]["parents"];
  for (int i = 0; i < 500; ++i) parents.push_back(JsonOf("conditions: [{type: Accepted, status: true}]"));
  parents.push_back(
      {{"conditions", {{{"type", "Accepted"}, {"status", false}, {"message", std::string(9000, 'x')}}}}});
  const auto resource = Read(object);
  CHECK(resource.conditions.size() < 50);
  CHECK(Judge(resource).state == State::kFailing);
  CHECK(Judge(resource).message.For(Audience::kUser).size() <= 1000);
}

TEST_CASE("a Rollout is also read as a Deployment") {
  const auto rollout =
      Read(JsonOf(R"({kind: Rollout.argoproj.io, spec: {replicas: 3}, status: {observedGeneration: "4"}})"));
  REQUIRE(rollout.workload);
  CHECK(rollout.workload->wanted == 3);
  CHECK(rollout.observed_generation == 4);
}

TEST_CASE("rows know their operators' Deployments and finalizers") {
  const auto* service = RowOf("serving.knative.dev", "Service");
  REQUIRE(service != nullptr);
  CHECK(service->IsOperator("knative-serving", "controller"));
  CHECK_FALSE(service->IsOperator("metallb-system", "controller"));
  REQUIRE(RowOfFinalizer("kueue.x-k8s.io/managed") != nullptr);
  CHECK(RowOfFinalizer("kueue.x-k8s.io/managed")->operator_name == "kueue");
  CHECK(RowOfFinalizer("kubernetes.io/pvc-protection") == nullptr);
}

TEST_CASE("the manual's row works, beside the shipped ones that it names") {
  const auto page = ReadFile("docs/operators.md", 1 << 20);
  const auto start = page.find("customResources:\n  - cert-manager");
  REQUIRE(start != std::string::npos);
  const auto rows = ReadRows(Yaml(page.substr(start, page.find("```", start) - start))["customResources"]);
  CHECK(rows.size() == 5);
  UseRows(rows);
  const auto ledger = Read(JsonOf(R"({kind: Ledger.example.com, spec: {vault: main},
      status: {stage: Jammed, detail: the drawer is stuck}})"));
  CHECK(Said(Judge(ledger)) == "failing | stage Jammed | the drawer is stuck");
  CHECK(Named(Makes(ledger)) == "Secret/shop/it-login");
  CHECK(Named(Needs(ledger)) == "SecretStore/shop/main");
}

TEST_CASE("a bad row gets an error with its line") {
  const std::string row = "- group: example.com\n  kind: Till\n  plural: tills\n";
  const auto [text, error] = GENERATE_COPY(table<std::string, std::string>({
      {"- kueue\n- cert-manger",
       R"(test.yaml:2:3: [1]: unknown operator or resource "cert-manger"; did you mean "cert-manager"?)"},
      {"- {group: example.com, kind: Till}", R"(test.yaml:1:3: [0]: the key "plural" is missing)"},
      {"- {group: example.com/v1}", "write an API group without its version"},
      {row + "  signs: [{state: broken, field: status.x}]",
       R"(test.yaml:4:19: [0].signs[0].state: unknown state "broken")"},
      {row + "  signs: [{state: done}]", "give condition or field"},
      {row + "  signs: [{state: done, field: 'status.x[0]'}]", "with no [] for a list"},
      {row + "  makes: [{kind: Secret, name: '{metadata.name'}]", "test.yaml:4:32: [0].makes[0].name"},
      {row + "  makes: [{kind: Pod, name: x}]", R"(unknown kind "Pod")"},
      {row + row, "test.yaml:4:3: [1]: a second row"},
      {"- {group: storage.k8s.io, kind: StorageClass, plural: x}", "without a row"},
  }));
  CHECK_THROWS_WITH(ReadRows(Yaml(text)), Contains(error));
}

}  // namespace
}  // namespace podstall::custom
