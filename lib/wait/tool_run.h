#pragma once

#include <optional>

#include "wait/helm_record.h"
#include "wait/invocation.h"
#include "wait/processes.h"

namespace podstall::wait {

// One run of Helm or kubectl that writes to a cluster.
struct ToolRun {
  // Reads the kubeconfig and the manifests at once, since a script may remove them when the tool has ended.
  explicit ToolRun(const Process& process);

  // "helm upgrade shop", "kubectl apply".
  [[nodiscard]] std::string Text() const;
  // Whether it brings all its workloads to their manifests, including those that need no change.
  [[nodiscard]] bool Applies() const;
  // Whether the workload bears the mark of its release, or is in its files.
  [[nodiscard]] bool Has(const Deployable& workload) const;
  // Those in its manifests, or null if that is not known.
  [[nodiscard]] const std::vector<Deployable>* Workloads() const;

  Invocation call;
  std::string server, ns;                        // The server is empty if its kubeconfig is unreadable.
  std::optional<HelmRecord> record;              // For Helm, with a release that it names.
  std::optional<std::vector<Deployable>> files;  // For kubectl, if all its manifests are plain files.
  bool seen_here = false;                        // The watches have shown a change of its own.
};

}  // namespace podstall::wait
