#pragma once

#include "kube/client.h"
#include "rollout/view.h"

namespace podstall::rollout {

// Finds the workloads that are created or changed while a command runs.
class Touches {
 public:
  // `before` is from before the command began. `client` must outlive it.
  Touches(kube::Client& client, model::Selector selector, View before);

  // Those that were created or changed since the last call. One that only an autoscaler changed is left out.
  [[nodiscard]] std::vector<model::ObjectRef> Take(const View& view, const std::stop_token& stop);

  // For after the command has ended: whether `view` shows all that it did, by a fresh list.
  [[nodiscard]] bool HasCaughtUp(const View& view, const std::stop_token& stop);

  // The workload of this name with its Pods, before the command began. Empty if there was none.
  [[nodiscard]] model::Snapshot Before(const model::ObjectRef& workload) const;

 private:
  struct Spec {
    int64_t generation = 0;
    int32_t replicas = 0;
  };
  static Spec SpecOf(const model::Object& object);
  [[nodiscard]] bool IsAutoscaled(const model::ObjectRef& workload, const std::stop_token& stop) const;

  kube::Client& client_;
  const model::Selector selector_;
  const View before_;
  std::map<std::string, Spec> known_, listed_, seen_before_list_;  // By UID.
  std::optional<std::chrono::steady_clock::time_point> listed_at_;
};

}  // namespace podstall::rollout
