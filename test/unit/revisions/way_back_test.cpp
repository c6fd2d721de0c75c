#include "revisions/way_back.h"

#include <catch2/catch.hpp>

#include "dump.h"

namespace podstall::test {
namespace {

using Lines = std::vector<std::string>;

// Revision 1 of Deployment web has served for 100 minutes, and revision 2 has crashed for 20.
struct Upgrade : Dump {
  explicit Upgrade(const Json& metadata, const std::string& new_image = "web:2") {
    Add("Deployment", "web", {{"metadata", metadata}});
    for (const int number : {1, 2}) {
      Revision(number, number == 1 ? 100 : 20, number == 1 ? "web:1" : new_image,
               1)["spec"]["template"]["metadata"] = {
          {"annotations", {{"checksum/config", std::to_string(number)}}}};
    }
    ReadyPod(1, 100);
    CrashingPod(2, 20, 8);
  }

  void Release(int number, int created, const std::string& status) {
    Add("Secret", fmt::format("sh.helm.release.v1.shop.v{}", number),
        {{"metadata", {{"creationTimestamp", Ago(created)}, {"labels", {{"status", status}}}}}});
  }

  revisions::WayBack Back() { return Explain().rollout.value().back; }
};

const auto kOfHelm =
    R"({"annotations": {"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "shop"}})"_json;

TEST_CASE("Helm's workload goes back to the last revision of its release that worked") {
  Upgrade upgrade(kOfHelm, GENERATE("web:1", "web:2"));
  CHECK(upgrade.Back().commands == Lines{"helm history shop -n shop", "helm rollback shop -n shop"});
  upgrade.Release(1, 100, "superseded");
  upgrade.Release(2, 60, "superseded");
  upgrade.Release(3, 40, "failed");
  upgrade.Release(4, 20, "superseded");
  upgrade.Release(5, 10, "deployed");
  upgrade.ReadyPod(1, 50);
  upgrade.CrashingPod(2, 20, 8);
  CHECK(upgrade.Back().commands == Lines{"helm rollback shop 2 -n shop"});
  CHECK_THAT(upgrade.Explain().Advise().fix,
             Catch::EndsWith("Or roll Helm release shop back to its revision 2."));
}

TEST_CASE("a Helm revision under which no Pod has started is no way back") {
  Upgrade upgrade(kOfHelm);
  upgrade.Release(2, 60, "superseded");
  upgrade.Release(3, 20, "deployed");
  SECTION("while Helm has the one under which the serving Pod started") {
    upgrade.Release(1, 100, "superseded");
    CHECK(upgrade.Back().commands == Lines{"helm rollback shop 1 -n shop"});
  }
  SECTION("unless it is the only one left") {
    CHECK(upgrade.Back().commands == Lines{"helm rollback shop 2 -n shop"});
  }
  CHECK_THAT(upgrade.Back().caveat, Catch::StartsWith("No Pod is known to have started under revision 2"));
}

TEST_CASE("no rollback is offered to paste while Helm is at work on the release") {
  Upgrade upgrade(kOfHelm);
  upgrade.Release(1, 100, "deployed");
  upgrade.Release(2, 20, "pending-upgrade");
  CHECK(upgrade.Back().commands.empty());
  CHECK_THAT(upgrade.Back().caveat, Catch::StartsWith("Run nothing now: Helm is still running") &&
                                        Catch::EndsWith("run: helm rollback shop 1 -n shop"));
}

TEST_CASE("a change that was made behind Helm's back is undone in the same way") {
  Upgrade upgrade(kOfHelm);
  upgrade.Release(1, 100, "deployed");
  CHECK(upgrade.Back().commands == Lines{"kubectl rollout undo deployment/web -n shop --to-revision=1"});
}

TEST_CASE("an undo is not offered for a checksum alone, and comes with a caveat beside one") {
  const auto alone = Upgrade(Dump::Json::object(), "web:1").Back();
  CHECK(alone.commands.empty());
  CHECK_THAT(alone.sentence, Catch::Contains("ConfigMap or Secret"));
  const auto beside = Upgrade(Dump::Json::object()).Back();
  CHECK(beside.commands.size() == 1);
  CHECK_THAT(beside.caveat, Catch::Contains("ConfigMap or Secret"));
}

TEST_CASE("an annotation of HashiCorp's is no checksum") {
  const revisions::Rollout rollout{.changes = {{"metadata.annotations[vault.hashicorp.com/role]"}}};
  const model::Snapshot nothing;
  const model::SnapshotIndex seen(nothing);
  CHECK(revisions::FindWayBack(rollout, {{model::Kind::kDeployment, "shop", "web"}}, seen).caveat.empty());
}

TEST_CASE("no rollback is offered where something else would write the template again") {
  const auto [metadata, source] = GENERATE(table<std::string, std::string>({
      {R"({"annotations": {"argocd.argoproj.io/tracking-id": "shop:apps/Deployment:shop/web"}})",
       "Argo CD Application shop"},
      {R"({"labels": {"argocd.argoproj.io/instance": "team_shop"}})", "Argo CD Application team/shop"},
      {R"({"labels": {"helm.toolkit.fluxcd.io/name": "shop"}})", "Flux HelmRelease shop/shop"},
      {R"({"labels": {"app.kubernetes.io/managed-by": "Helm"}})", "Helm chart"},
      {R"({"ownerReferences": [{"kind": "Shop", "name": "eu", "controller": true}]})", "Shop eu"},
  }));
  const auto back = Upgrade(Dump::Json::parse(metadata)).Back();
  CHECK(back.commands.empty());
  CHECK_THAT(back.sentence, Catch::Contains(source));
}

TEST_CASE("Flux would undo a rollback of the Helm release that it runs") {
  auto metadata = kOfHelm;
  metadata["labels"] = {{"helm.toolkit.fluxcd.io/name", "shop"},
                        {"helm.toolkit.fluxcd.io/namespace", "flux"}};
  const auto back = Upgrade(metadata).Back();
  CHECK(back.commands.empty());
  CHECK_THAT(back.caveat, Catch::EndsWith("flux suspend helmrelease shop -n flux"));
}

TEST_CASE("the way back leads to the manager of the topmost owner") {
  Upgrade upgrade(
      R"({"ownerReferences": [{"apiVersion": "example.com/v1", "kind": "Shop", "name": "eu", "controller": true}]})"_json);
  auto& shop = upgrade.Add("Shop", "eu", {{"apiVersion", "example.com/v1"}, {"metadata", kOfHelm}});
  SECTION("Helm leaves the owner as it is edited") {
    CHECK(upgrade.Back().sentence ==
          "Or revert the change in Shop eu, which is part of Helm release shop/shop.");
  }
  SECTION("Argo CD does not") {
    shop["metadata"]["annotations"]["argocd.argoproj.io/tracking-id"] = "all:example.com/Shop:shop/eu";
    CHECK(upgrade.Back().sentence == "Or revert the change in the source of Argo CD Application all.");
  }
}

TEST_CASE("a manager's name that could pass for a flag is not believed") {
  const auto back =
      Upgrade(R"({"annotations": {"argocd.argoproj.io/tracking-id": "--grpc-web:x"}})"_json).Back();
  CHECK(back.commands == Lines{"kubectl rollout undo deployment/web -n shop --to-revision=1"});
}

}  // namespace
}  // namespace podstall::test
