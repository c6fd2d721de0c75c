#pragma once

#include <span>
#include <string>
#include <vector>

#include "kube/cluster_config.h"

namespace podstall::wait {

// What a command line of Helm, helmfile or kubectl asks for.
struct Invocation {
  enum class Tool : uint8_t { kOther, kHelm, kHelmfile, kKubectl };

  Tool tool = Tool::kOther;
  std::string verb;
  bool writes = false;  // It may change workloads. A dry run does not.

  // Where it deploys. What it leaves to the kubeconfig is empty.
  std::string ns;
  kube::ClusterOptions cluster;

  std::string release;      // Helm's. Empty if Helm makes the name up.
  bool rolls_back = false;  // Helm undoes a failure.

  // kubectl's -f, -R and -l.
  std::vector<std::string> files;
  bool recursive = false;
  std::string selector;

  [[nodiscard]] bool IsHelmAtWork() const { return tool == Tool::kHelm && writes; }
  // Whether a signal would harm the release. A rollback and an uninstall die where they are. An upgrade that
  // rolls back goes on meanwhile, takes the old Pods for its own success, and runs its last hooks.
  [[nodiscard]] bool MustEndByItself() const;
};

// Any other program's flags may mean something else, so they are not read.
[[nodiscard]] Invocation ReadInvocation(std::span<const std::string> argv,
                                        const kube::Environment& environment = {});

// The tool's own words in "timeout 10m helm ..." or "env A=b helm ...". Other programs are not looked into.
[[nodiscard]] std::span<const std::string> Unwrapped(std::span<const std::string> argv);

}  // namespace podstall::wait
