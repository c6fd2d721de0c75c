#pragma once

#include "world.h"

// Objects in states that a cluster on one machine cannot be brought to, or not quickly.
namespace podstall::test {

// A Pod as the kubelet would report it. Each call changes it as of `at`, on the node's clock.
class PodBuilder {
 public:
  // Created and bound at `created`. An init container whose name begins with "sidecar" is one.
  PodBuilder(const std::string& name, const std::vector<std::string>& inits,
             const std::vector<std::string>& apps, WallTime created = kStart);

  PodBuilder& Unscheduled(const std::string& message);
  PodBuilder& OwnedBy(const std::string& kind, const std::string& name);
  PodBuilder& Sandbox(WallTime at, bool up = true);
  PodBuilder& Start(const std::string& container, WallTime at, bool ready = true);
  PodBuilder& SetReady(const std::string& container, WallTime at, bool ready);
  PodBuilder& Exit(const std::string& container, WallTime at, int code, const std::string& reason = "");
  PodBuilder& Wait(const std::string& container, const std::string& reason, const std::string& message = "");
  PodBuilder& Condition(std::string_view type, bool status, WallTime at);

  [[nodiscard]] model::Container& Spec(const std::string& container);
  [[nodiscard]] model::ContainerStatus& Status(const std::string& container);
  [[nodiscard]] model::Event Event(const std::string& reason, const std::string& message, WallTime at,
                                   const std::string& container = "", int count = 1) const;

  operator model::Pod() const { return pod; }  // NOLINT(google-explicit-constructor)

  model::Pod pod;

 private:
  PodBuilder& Sync(WallTime at);
};

[[nodiscard]] model::Node NodeThatIs(const std::string& ready_status, WallTime since);
[[nodiscard]] model::Workload OwnerOf(model::Kind kind, const std::string& name, int wanted, int current);
[[nodiscard]] model::Event Refusal(const model::Workload& owner, const std::string& message, WallTime at);

// What one look at these objects finds stalled, such as "Crashing app-container OOMKilled app", or "well".
[[nodiscard]] std::string StallIn(const model::Snapshot& snapshot, WallTime now);

// A World with a Ready node for these Pods.
class Cluster : public World {
 public:
  explicit Cluster(engine::Policy policy = {}) : World(std::move(policy)) {
    Put(NodeThatIs("True", kStart - 24h));
  }
};

}  // namespace podstall::test
