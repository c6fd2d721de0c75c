#include "model/redaction.h"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "base/mask.h"
#include "model/decode.h"

namespace podstall::model {
namespace {

const auto kSpec = R"({"containers": [{
  "name": "postgres", "image": "postgres:16",
  "command": ["sh", "-c", "echo permission denied; add-user bob with opensesame now"],
  "args": ["-p", "letmein", "abracadabra"],
  "env": [{"name": "GREETING", "value": "correct horse"}, {"name": "DB_PASSWORD", "value": "postgres"},
          {"name": "MODE", "value": "standby"}],
  "readinessProbe": {"httpGet": {"path": "/ready?t=swordfish", "port": 80,
                                 "httpHeaders": [{"name": "X-Who", "value": "Bearer trustno"}]}},
  "livenessProbe": {"exec": {"command": ["sh", "-c", "echo not healthy; check hunter2 my-probe-word"]}}}]})"_json;

Pod PodWith(const nlohmann::json& status = {}) {
  return FromJson<Pod>(
      {{"spec", kSpec},
       {"status", {{"containerStatuses", {status.is_null() ? nlohmann::json::object() : status}}}}});
}

TEST_CASE("a runtime's error keeps its reason, and loses the command line and the variables") {
  const auto [error, redacted] = GENERATE(table<std::string, std::string>({
      {R"(start container process: exec: "psql -W frommount": executable file not found in $PATH: unknown)",
       R"(exec: "psql ***": executable file not found in $PATH)"},
      {R"(exec: "/srv/run \"frommount\"": stat /srv/run "frommount": no such file or directory)",
       R"(exec: "/srv/run ***": no such file or directory)"},
      {R"(process caused "exec: \"run frommount\": permission denied")",
       R"(exec: "run ***": permission denied)"},
      {"executable file `run `frommount`` not found in $PATH: No such file or directory",
       R"(exec: "run ***": executable file not found in $PATH)"},
      {R"(exec: "run fromm)", R"(exec: "run ***")"},
      {R"(exec: "--token=frommount": executable file not found in $PATH)",
       R"(exec: "--token=***": executable file not found in $PATH)"},
      {R"(exec: "Xk29fPq81Zr": executable file not found in $PATH)",
       R"(exec: "***": executable file not found in $PATH)"},
      {R"(invalid environment variable "key=from\x00 mount": contains nul byte)",
       R"(invalid environment variable "key=***: contains nul byte)"},
      {"putenv `TOKEN=from mount`: Invalid argument", "putenv `TOKEN=***: Invalid argument"},
      {"cannot use [letmein abracadabra] with correct\\nhorse: permission denied",
       "cannot use [***] with ***: permission denied"},
      {"unable to provision SubPath `../Xk29fPq81Zr`", "unable to provision SubPath `../***`"},
  }));
  CHECK(RedactedRuntimeError(error, PodWith().details.get()) == redacted);
}

TEST_CASE("an error that quotes nothing stays whole, even where a password is one of its words") {
  const std::string error = GENERATE(
      R"(secret "letmein" not found)", R"(exec: "/srv/start": stat /srv/start: no such file or directory)",
      "executable file `python3` not found in $PATH", "exec /usr/bin/postgres: exec format error",
      R"(error mounting "/var/lib/conf" to rootfs at "/etc/app.conf": not a directory)",
      "nvidia-container-cli: initialization error: nvml error: driver/library version mismatch");
  CHECK(RedactedRuntimeError(error, PodWith().details.get()) == error);
}

TEST_CASE("a path stays in an error, although the command line has it too") {
  const PodDetails details{
      .containers = {{.command = {"nginx", "-c", "/etc/nginx/conf/main.conf", "-g", "daemon off;"}}}};
  const std::string error =
      R"(mounting "/pods/1f8a4bac-d4c7-4bf5-bcc8-0a1b2c3d4e5f/0" at "/etc/nginx/conf/main.conf")";
  CHECK(RedactedRuntimeError(error, &details) == error);
}

TEST_CASE("a Pod's status is redacted as it is read, but for what a container wrote") {
  const auto pod =
      PodWith(R"({"state": {"waiting": {"reason": "RunContainerError", "message": "bad letmein"}},
      "lastState": {"terminated": {"reason": "StartError", "message": "bad letmein"}}})"_json);
  CHECK(pod.status.containers.at(0).waiting.value().message == "bad ***");
  CHECK(pod.status.containers.at(0).last.value().message == "bad ***");
  const auto crashed =
      PodWith(R"({"lastState": {"terminated": {"reason": "Error", "message": "FOO=bar"}}})"_json);
  CHECK(crashed.status.containers.at(0).last.value().message == "FOO=bar");
}

TEST_CASE("a refusal keeps the policy's words, and loses what it quotes of the template") {
  const std::string denied = R"(Error creating: admission webhook "policy.example" denied the request: )";
  const auto [answer, redacted] = GENERATE(table<std::string, std::string>({
      {"image postgres:16 is not signed", "image postgres:16 is not signed"},
      {"GREETING has the plain value 'correct horse'", "GREETING has the plain value '***'"},
      {"no shell: add-user bob with opensesame now", "no shell: add-user bob ***"},
      {R"(args ["-p","letmein"] are not allowed)", R"(args ["-p","***"] are not allowed)"},
      {"MODE is standby, and an argument starts with letm...",
       "MODE is ***, and an argument starts with ***..."},
      {"use 123456789012.dkr.ecr.eu-west-1.amazonaws.com",
       "use 123456789012.dkr.ecr.eu-west-1.amazonaws.com"},
      {"INJECTED=frommount and Xk29fPq81Zr are not allowed", "INJECTED=*** and *** are not allowed"},
  }));
  CHECK(RedactedRefusal(denied + answer, PodWith().details.get()) == denied + redacted);
  CHECK(RedactedRefusal(denied + answer, nullptr) == denied + "***");
  const std::string own =
      R"(pods "db-6dcdf5595-" is forbidden: error looking up service account shop/letmein)";
  CHECK(RedactedRefusal(own, nullptr) == own);
}

TEST_CASE("a workload's condition is redacted as it is read") {
  const auto status =
      R"({"conditions": [{"type": "ReplicaFailure", "reason": "FailedCreate", "message": "no letmein, no swordplay"}]})"_json;
  const auto set = FromJson<Workload>(
      {{"spec",
        {{"template", {{"spec", kSpec}, {"metadata", {{"annotations", {{"x/token", "swordplay"}}}}}}}}},
       {"status", status}},
      Kind::kReplicaSet);
  CHECK(set.conditions.at(0).message == "no ***, no ***");
}

TEST_CASE(
    "a Pod's secrets are those of its variables, command lines and probes, but not what a script prints") {
  const auto secrets = SecretsOf(PodWith());
  for (const std::string secret : {"letmein", "swordfish", "trustno", "hunter2", "my-probe-word"})
    CHECK_THAT(secrets, Catch::VectorContains(secret));
  for (const std::string word : {"standby", "permission", "healthy", "postgres"})
    CHECK_THAT(secrets, !Catch::VectorContains(word));
}

TEST_CASE("the secrets for one output mask it as all of them would") {
  // Every length, so that none is masked by all secrets and too short to be looked for.
  const auto length = GENERATE(range<size_t>(1, 10));
  const auto password = std::string("qzxwvkjyb").substr(0, length);
  auto spec = kSpec;
  spec["containers"][0]["env"].push_back({{"name", "API_TOKEN"}, {"value", password}});
  const auto pod = FromJson<Pod>({{"spec", spec}});
  for (const auto& output : {password, "bad " + password + ".", std::string("letmein, swordfish, postgres")})
    CHECK(MaskedOutput(output, SecretsOf(pod, output)) == MaskedOutput(output, SecretsOf(pod)));
  CHECK(MaskedOutput("no letmein", SecretsOf(pod, "no letmein")) == "no ***");
  CHECK_THAT(SecretsOf(pod, "running"), !Catch::VectorContains(std::string("letmein")));
}

}  // namespace
}  // namespace podstall::model
