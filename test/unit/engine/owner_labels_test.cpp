#include <catch2/catch.hpp>

#include "builders.h"

using namespace podstall;
using namespace podstall::test;
using engine::OwnerValues;

TEST_CASE("each owner label comes from the workload, or else its Pods, or else its Namespace") {
  Cluster world({.owner_labels = {"team", "example.com/pager"}});
  const auto owner = [&] { return world.engine().Metrics().workloads.at(0).owner; };
  auto pod = PodBuilder("web-1", {}, {"app"}).OwnedBy("ReplicaSet", "web-5d");
  pod.Sandbox(kStart).Wait("app", "ErrImagePull", "not found");
  pod.pod.meta.labels = {{"pod-template-hash", "5d"}};
  world.Put(pod);
  world.Run(5min);
  CHECK(owner().empty());

  world.Put(model::Namespace{
      {.name = "shop", .labels = {{"team", "platform"}}, .annotations = {{"example.com/pager", "P1"}}}});
  CHECK(owner() == OwnerValues{"platform", "P1"});

  pod.pod.meta.labels.emplace_back("team", "of-pod");
  world.Put(pod);
  CHECK(owner() == OwnerValues{"of-pod", "P1"});

  auto revision = OwnerOf(model::Kind::kReplicaSet, "web-5d", 1, 1);
  revision.meta.owners = {{"apps/v1", "Deployment", "web", "uid-web", true}};
  revision.meta.annotations = {{"example.com/pager", "P2\nP3"}};
  revision.template_meta.labels = {{"team", "of-template"}};
  world.Put(revision);
  CHECK(owner() == OwnerValues{"of-template", "P2 P3"});

  auto deployment = OwnerOf(model::Kind::kDeployment, "web", 1, 1);
  deployment.meta.labels = {{"team", "front"}};
  deployment.meta.annotations = {{"team", "of-annotation"}};
  world.Put(deployment);
  CHECK(owner() == OwnerValues{"front", "P2 P3"});

  world.Delete(model::Kind::kDeployment, deployment.meta);
  CHECK(owner() == OwnerValues{"of-template", "P2 P3"});
}
