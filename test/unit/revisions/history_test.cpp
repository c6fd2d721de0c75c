#include <catch2/catch.hpp>

#include "dump.h"

namespace podstall::test {
namespace {

using Commands = std::vector<std::string>;
constexpr int kDay = 24 * 60;

// 0 if the rollout is not blamed.
int64_t WayBack(Dump& dump) {
  const auto rollout = dump.Explain().rollout;
  return rollout ? rollout->from : 0;
}

void AddDeployment(Dump& dump, const std::string& reason, int updated) {
  dump.Add("Deployment", "web")["status"]["conditions"] = {{{"type", "Progressing"},
                                                            {"status", "True"},
                                                            {"reason", reason},
                                                            {"lastUpdateTime", Dump::Ago(updated)}}};
}

TEST_CASE("a rollout is compared with the revision that still serves, past those that never did") {
  Dump dump;
  dump.Revision(5, 9 * kDay, "web:5");
  dump.Revision(6, kDay, "web:6", 1);
  dump.Revision(7, 200, "web:typo");
  dump.Revision(8, 20, "web:8", 1, "db-new");
  dump.ReadyPod(6, kDay);
  dump.UnpulledPod(8, 20, "web:8");
  const auto item = dump.Explain();
  CHECK(item.rollout.value().back.commands ==
        Commands{"kubectl rollout undo deployment/web -n shop --to-revision=6"});
  CHECK(report::ChangesSection(item, {}) == R"(
Changed in revision 8, from revision 6, which still serves
  containers[app].image: web:6 -> web:8
  containers[app].env[DB_HOST]: db -> db-new
  To go back:
    kubectl rollout undo deployment/web -n shop --to-revision=6
)");
}

TEST_CASE("without old Pods, Events and times tell which revision worked") {
  Dump dump;
  dump.Revision(1, kDay, "web:1");
  SECTION("one that was soon replaced may have been an earlier try") {
    dump.Revision(2, 22, "web:2");
    dump.Revision(3, 20, "web:3", 1);
    dump.UnpulledPod(3, 20, "web:3");
    CHECK(WayBack(dump) == 1);
    dump.Event("web-r2-x", 22, "Started", "Started container app");
    CHECK(WayBack(dump) == 2);
    dump.Event("web-r2-x", 21, "BackOff", "Back-off restarting failed container app");
    CHECK(WayBack(dump) == 1);
    dump.Event("web-r1-x", 23, "BackOff", "Back-off restarting failed container app");
    CHECK(WayBack(dump) == 0);
  }
  SECTION("one whose container is only named like the missing Secret is") {
    dump.Revision(2, 20, "web:1", 1)["spec"]["template"]["spec"]["containers"][0]["envFrom"] = {
        {{"secretRef", {{"name", "app"}}}}};
    dump.WaitingPod(2, 20, "CreateContainerConfigError", R"(secret "app" not found)");
    CHECK(WayBack(dump) == 1);
  }
  SECTION("one with the same missing image is no way back") {
    dump.Revision(2, 50, "web:3");
    dump.Revision(3, 20, "web:3", 1, "db-new");
    dump.UnpulledPod(3, 20, "web:3");
    CHECK(WayBack(dump) == 1);
  }
}

TEST_CASE("a Pod that is Ready between its crashes completes a rollout, which is blamed all the same") {
  Dump dump;
  dump.Revision(1, kDay, "web:1");
  dump.Revision(2, 60, "web:1", 1, "db-new");
  AddDeployment(dump, "NewReplicaSetAvailable", 60);
  SECTION("if it has crashed from the start") {
    dump.CrashingPod(2, 60, 16);
    CHECK(WayBack(dump) == 1);
  }
  SECTION("but not if it worked for a while") {
    dump.CrashingPod(2, 60, 6);
    CHECK(WayBack(dump) == 0);
  }
}

TEST_CASE("a stall that did not begin with the rollout has no changes") {
  Dump dump;
  dump.Revision(1, kDay, "web:1", 0);
  SECTION("a later Pod of a revision that worked") {
    dump.Revision(2, 22, "web:2", 1);
    AddDeployment(dump, "NewReplicaSetAvailable", 21);
    dump.WaitingPod(2, 20, "CreateContainerConfigError", R"(secret "db" not found)");
  }
  SECTION("the old Pods had stalled before it") {
    dump.Revision(2, 600, "web:2", 1);
    dump.Revision(3, 20, "web:3", 1);
    dump.CrashingPod(2, 600, 12);
    dump.CrashingPod(3, 20, 8);
  }
  SECTION("other Pods of the revision work, and no change fits") {
    dump.Revision(2, 20, "web:1", 2, "db-new");
    dump.ReadyPod(2, 20);
    dump.WaitingPod(2, 20, "ErrImagePull", "dial tcp 10.0.0.1:443: i/o timeout");
  }
  SECTION("the Pod is of an earlier revision") {
    dump.Revision(2, 30, "web:2", 1);
    dump.Revision(3, 20, "web:3", 1);
    dump.UnpulledPod(2, 30, "web:2");
  }
  CHECK(WayBack(dump) == 0);
}

TEST_CASE("a rollout that never completed is blamed for a Pod that was created much later") {
  Dump dump;
  dump.Revision(1, 9 * kDay, "web:1");
  dump.Revision(2, kDay, "web:2", 1);
  dump.UnpulledPod(2, 20, "web:2");
  CHECK(WayBack(dump) == 0);
  AddDeployment(dump, "ProgressDeadlineExceeded", kDay);
  CHECK(WayBack(dump) == 1);
}

TEST_CASE("a restart is named, and has no way back") {
  Dump dump;
  dump.Revision(1, kDay, "web:1", 1);
  dump.Revision(2, 20, "web:1",
                1)["spec"]["template"]["metadata"]["annotations"][std::string(revisions::kRestartedAt)] =
      "now";
  dump.ReadyPod(1, kDay);
  dump.CrashingPod(2, 20, 8);
  const auto item = dump.Explain();
  CHECK(item.rollout.value().back.commands.empty());
  CHECK_THAT(report::ChangesSection(item, {}), Catch::Contains("the rollout was a restart"));
}

TEST_CASE("StatefulSets and DaemonSets keep their templates in ControllerRevisions") {
  const std::string kind = GENERATE("StatefulSet", "DaemonSet");
  Dump dump(kind);
  dump.Revision(1, kDay, "web:1");
  dump.Revision(2, 20, "web:2");
  dump.ReadyPod(1, kDay);
  dump.UnpulledPod(2, 20, "web:2");
  const auto rollout = dump.Explain().rollout.value();
  CHECK(rollout.changes == std::vector<revisions::Change>{{"containers[app].image", "web:1", "web:2"}});
  CHECK(rollout.back.commands ==
        (kind == "DaemonSet" ? Commands{"kubectl rollout undo daemonset/web -n shop --to-revision=1"}
                             : Commands{"kubectl rollout undo statefulset/web -n shop --to-revision=1",
                                        "kubectl delete pod web-1 -n shop"}));
}

TEST_CASE("a StatefulSet's current revision is the last that worked") {
  Dump dump("StatefulSet");
  dump.Revision(4, 9 * kDay, "web:4");
  dump.Revision(5, 50, "web:5");
  dump.Revision(6, 20, "web:6");
  dump.Add("StatefulSet", "web")["status"] = {
      {"currentRevision", "web-r4"}, {"updateRevision", "web-r6"}, {"replicas", 1}};
  dump.UnpulledPod(6, 20, "web:6");
  CHECK(WayBack(dump) == 4);
}

TEST_CASE("a StatefulSet's Pod of an old revision must be deleted, unless it would come back the same") {
  const int partition = GENERATE(0, 1);
  Dump dump("StatefulSet");
  auto& set = dump.Add("StatefulSet", "web");
  set["status"] = {{"currentRevision", "web-r1"}, {"updateRevision", "web-r2"}, {"replicas", 1}};
  set["spec"]["updateStrategy"]["rollingUpdate"]["partition"] = partition;
  dump.UnpulledPod(1, 20, "web:1");
  const auto item = dump.Explain();
  CHECK(item.report.finding.facts.old_revision == (partition == 0));
  CHECK((item.Advise().next.back() == "kubectl delete pod web-0 -n shop") == (partition == 0));
}

}  // namespace
}  // namespace podstall::test
