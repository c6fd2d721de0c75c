#include "town.h"

namespace podstall::test {

using Story = std::vector<std::string>;

TEST_CASE("a namespace that is held decides nothing, and the others go on") {
  Town town;
  town.engine().Hold({{"infra", town.now}}, town.now);
  auto slow = Waiter("infra/slow", "migrate");
  const auto gone = WithoutImage(PodOf("infra/gone"));
  for (const auto& pod : {slow, gone, WithoutImage(PodOf("infra/db")), WithoutImage(PodOf("web"))})
    town.Put(pod);
  town.Run(20min);
  REQUIRE(town.notices.size() == 1);
  CHECK(town.notices[0].report.ns == "shop");
  CHECK(town.engine().List({.only_stalled = true}, town.now).size() == 1);

  town.Put(slow.Exit("wait", kStart + 5s, 0).Start("app", kStart + 6s));
  town.Delete(model::Kind::kPod, gone.pod.meta);
  town.engine().Hold({}, town.now);
  CHECK(town.engine().Overdue(town.now, 10).size() == 2);
  town.Run(1s);
  REQUIRE(town.notices.size() == 2);
  CHECK(town.notices[1].report.workload.name == "db");
}

TEST_CASE("a node that is not ready for a moment does not change the cause of a stall") {
  Town town;
  town.Put(WithoutImage(PodOf("web")));
  town.Run(20min);
  const int patches = town.patches;
  for (int outage = 0; outage < 3; ++outage) {
    town.Put(NodeThatIs("Unknown", town.now));
    town.Run(45s);
    if (outage == 1) town.Restart();
    town.Run(45s);
    town.Put(NodeThatIs("True", town.now));
    town.Run(10min);
  }
  CHECK(town.notices.size() == 1);
  CHECK(town.patches == patches);

  town.Put(NodeThatIs("Unknown", town.now));
  town.Run(2min);
  CHECK(town.AnnotationsOf("web-5d4f7c9b8d-x2kzq").cause == "NodeNotReady");
}

TEST_CASE("nor do nodes that the scheduler finds unreachable for a moment") {
  const std::string full = "0/3 nodes are available: 3 Insufficient cpu.";
  const std::string down =
      "0/3 nodes are available: 3 node(s) had untolerated taint {node.kubernetes.io/unreachable: }.";
  World world;
  const auto says = [&](const std::string& message, Duration span) {
    world.Put(PodBuilder("web", {}, {"app"}).Unscheduled(message));
    world.Run(span);
  };
  for (int outage = 0; outage < 2; ++outage) {
    says(full, 20min);
    says(down, 90s);
  }
  CHECK(world.Story() == Story{"Pending scheduler InsufficientResources"});
  world.Run(30s);
  CHECK(world.AnnotationsOf("web").cause == "NoUsableNodes");
}

}  // namespace podstall::test
