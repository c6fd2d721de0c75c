#pragma once

#include "model/pod.h"

// What one container's status shows, read together with its spec.
namespace podstall::diagnosis {

struct ContainerView {
  const model::Container* spec;
  const model::ContainerStatus* status;  // Never null; blank until the kubelet has written one.
  bool init;

  [[nodiscard]] const std::string& name() const { return spec->name; }
  [[nodiscard]] bool sidecar() const { return init && spec->IsSidecar(); }
  [[nodiscard]] std::string_view waiting_reason() const;
  // It waits for an error that keeps it from being pulled or created.
  [[nodiscard]] bool HasSetupError() const;
  // It waits because its last run or start failed.
  [[nodiscard]] bool IsBackingOff() const;
  // "Init container x", "Sidecar x" or "Container x".
  [[nodiscard]] std::string Title() const;
};

// Init containers and then app containers, in the order in which the kubelet starts them.
[[nodiscard]] std::vector<ContainerView> ContainerViews(const model::Pod& pod);

// It has exited, and its restart policy leaves it at that.
[[nodiscard]] bool HasEndedForGood(const model::Pod& pod, const ContainerView& container);

// The newest run of an ordinary init container has ended in a way that lets the Pod go on. The kubelet takes
// an OOM kill for a failure even with exit code 0, as when only a child process was killed.
[[nodiscard]] bool HasSucceeded(const model::Pod& pod, const ContainerView& init);

// The exit code is one that the kubelet's SIGTERM or SIGKILL leads to.
[[nodiscard]] bool LooksStopped(const model::Terminated& exit);

// How long a run lasted; zero for one that never started.
[[nodiscard]] Duration Length(const model::Terminated& exit);

// The time that the container's probes declare for it to start and become ready, up to an hour.
[[nodiscard]] Duration DeclaredTime(const model::Container& container);

}  // namespace podstall::diagnosis
