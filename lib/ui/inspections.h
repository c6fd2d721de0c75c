#pragma once

#include "config/config.h"
#include "inspector/inspector.h"
#include "ui/overview.h"

namespace podstall::ui {

// Reads one object from the cluster as `explain KIND/NAME` does. For the controller's page it reads no logs,
// and nothing that the controller does not watch. Safe from any thread.
class Inspections {
 public:
  using Use = std::function<void(const inspector::Inspector&)>;

  // `client` must outlive it.
  Inspections(kube::Client& client, const config::Config& config, bool in_cluster, std::stop_token stop);

  // Calls `use` with an inspector whose scope is the object. Throws Refusal.
  void Run(const WorkloadId& id, engine::Policy policy, size_t log_lines, const Use& use);

 private:
  const bool in_cluster_;
  const std::string selector_;
  const std::stop_token stop_;
  const std::unique_ptr<inspector::Cluster> cluster_;
  std::mutex mutex_;  // One may hold a namespace's Pods and Events, and the controller has little memory.
};

}  // namespace podstall::ui
