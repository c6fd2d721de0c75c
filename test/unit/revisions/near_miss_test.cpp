#include <catch2/catch.hpp>

#include "dump.h"

namespace podstall::test {
namespace {

Dump WithNames() {
  Dump dump;
  dump.Add("Secret", "db-credentials",
           {{"data", {{"password", "aHVudGVyMg=="}}}, {"stringData", {{"username", "app"}}}});
  dump.Add("Secret", "regcred");
  dump.Add("Secret", "elsewhere")["metadata"]["namespace"] = "other";
  dump.Add("ConfigMap", "settings", {{"data", {{"log_level", "debug"}}}});
  dump.Add("ServiceAccount", "ledger");
  return dump;
}

TEST_CASE("a missing Secret, ConfigMap or key is set beside a close one") {
  const auto [error, ending, fix] = GENERATE(table<std::string, std::string, std::string>({
      {R"(secret "db-credential" not found)",
       "Secret db-credential, which does not exist (db-credentials does).",
       "Change db-credential to db-credentials"},
      {R"(configmap "setings" not found)", "ConfigMap setings, which does not exist (settings does).",
       "Change setings to settings"},
      {"couldn't find key pasword in Secret shop/db-credentials", "has no such key (it has password).",
       "Change key pasword to password"},
      {"couldn't find key user-name in Secret shop/db-credentials", "has no such key (it has username).",
       "Change key user-name"},
      {"couldn't find key LOG_LEVEL in ConfigMap shop/settings", "has no such key (it has log_level).",
       "Change key LOG_LEVEL"},
      {"couldn't find key port in ConfigMap shop/settings", "has no such key.",
       "Add key port to configmap/settings"},
      {R"(secret "elsewher" not found)", "which does not exist.", "Create Secret elsewher in namespace shop"},
      {R"(secret "setting" not found)", "which does not exist.", "Create Secret setting in namespace shop"},
  }));
  auto dump = WithNames();
  dump.WaitingPod(1, 20, "CreateContainerConfigError", error);
  const auto item = dump.Explain();
  CHECK_THAT(item.report.finding.message, Catch::EndsWith(ending));
  CHECK_THAT(item.Advise().fix, Catch::StartsWith(fix));
}

TEST_CASE("so is a pull secret") {
  auto dump = WithNames();
  dump.WaitingPod(
      1, 20, "ErrImagePull",
      "unexpected status: 401 Unauthorized")["spec"]["imagePullSecrets"] = {{{"name", "regcreds"}}};
  dump.Event(
      "web-r1-0", 1, "FailedToRetrieveImagePullSecret",
      "Unable to retrieve some image pull secrets (regcreds); attempting to pull the image may not succeed.");
  const auto item = dump.Explain();
  CHECK_THAT(item.report.finding.message,
             Catch::EndsWith("did not find pull secret regcreds (regcred exists)."));
  CHECK_THAT(item.Advise().fix, Catch::StartsWith("Change regcreds to regcred in imagePullSecrets"));
}

TEST_CASE("so is a service account, and the rollout that named it is blamed") {
  auto dump = WithNames();
  dump.Revision(1, 600, "web:1", 1)["status"] = {{"replicas", 1}, {"readyReplicas", 1}};
  auto& set = dump.Revision(2, 20, "web:1", 1);
  set["spec"]["template"]["spec"]["serviceAccountName"] = "ledgr";
  set["status"]["conditions"] = {
      {{"type", "ReplicaFailure"},
       {"status", "True"},
       {"reason", "FailedCreate"},
       {"lastTransitionTime", Dump::Ago(20)},
       {"message",
        R"(pods "web-r2-" is forbidden: error looking up service account shop/ledgr: serviceaccount "ledgr" not found)"}}};
  const auto item = dump.Explain();
  CHECK_THAT(item.report.finding.message, Catch::EndsWith(R"("ledgr" not found (ledger exists).)"));
  CHECK(item.rollout.value().changes.at(0) == revisions::Change{"serviceAccountName", "", "ledgr"});
}

TEST_CASE("a termination message shows neither a URL's password nor one of the Pod's own") {
  Dump dump;
  auto& pod = dump.CrashingPod(1, 20, 8);
  pod["spec"]["containers"][0]["env"] = {{{"name", "API_TOKEN"}, {"value", "opensesame"}}};
  pod["status"]["containerStatuses"][0]["lastState"]["terminated"]["message"] =
      "mq://a:hunter2@mq refuses opensesame";
  CHECK_THAT(dump.Explain().report.finding.evidence.at(0).For(Audience::kUser),
             Catch::EndsWith("mq://a:***@mq refuses ***"));
}

TEST_CASE("advice on a crash fits its exit code, and asks for no field that the Pod lacks") {
  const auto advice = [](int code) {
    Dump dump;
    dump.CrashingPod(1, 20, 8, code);
    return dump.Explain().Advise();
  };
  CHECK(advice(1).fix == "Read the end of the log of app for why it exits with code 1, and mend that.");
  CHECK_THAT(advice(127).fix, Catch::StartsWith("A command of app was not found"));
  CHECK_THAT(advice(139).fix, Catch::Contains("SIGSEGV"));
  CHECK(advice(1).next == std::vector<std::string>{"kubectl logs web-r1-0 -n shop -c app --previous",
                                                   "kubectl describe pod/web-r1-0 -n shop"});
}

}  // namespace
}  // namespace podstall::test
