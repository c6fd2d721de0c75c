#include <catch2/catch.hpp>

#include "builders.h"

using namespace podstall;
using namespace podstall::test;

TEST_CASE("a registry is a stall's source only if it is at fault") {
  const auto [error, source] = GENERATE(table<std::string, std::string>({
      {"registry.example.com/app:1: not found", ""},
      {"pull access denied, repository does not exist or may require authorization", ""},
      {"no match for platform in manifest", ""},
      {"something new", ""},
      {"dial tcp 192.0.2.1:443: i/o timeout", "registry.example.com"},
      {"429 Too Many Requests", "registry.example.com"},
      {"x509: certificate has expired or is not yet valid", "registry.example.com"},
  }));
  Cluster world;
  world.Put(PodBuilder("web-1", {}, {"app"}).Sandbox(kStart).Wait("app", "ErrImagePull", error));
  world.Run(5min);
  const auto metrics = world.engine().Metrics();
  CHECK(metrics.stalls.at(0).source == source);
  CHECK_THAT(metrics.workloads.at(0).message, Catch::Contains("registry.example.com/app:1"));
}

TEST_CASE("the network is no stall's source if the Pod names one that does not exist") {
  const auto [error, source] = GENERATE(table<std::string, std::string>({
      {"cannot find a network-attachment-definition (sriov) in namespace (shop): 404 not found", ""},
      {"error getting ClusterInformation: connection is unauthorized", "cluster"},
  }));
  Cluster world;
  PodBuilder pod("web-1", {}, {"app"});
  world.Put(pod.Wait("app", "ContainerCreating"));
  world.Put(pod.Event(
      "FailedCreatePodSandBox",
      R"(failed to setup network for sandbox "1f": plugin type="multus" failed (add): )" + error, kStart));
  world.Run(10min);
  const auto stall = world.engine().Metrics().stalls.at(0);
  CHECK(stall.cause == diagnosis::Cause::kNetworkSetupFailed);
  CHECK(stall.source == source);
}
