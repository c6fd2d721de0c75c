#include "base/text.h"
#include "diagnosis/causes.h"

namespace podstall::diagnosis {
namespace {

// With the time itself, since an annotation is not written again as time passes.
std::string DeletedAgo(const PodInput& c) {
  const WallTime deleted = std::min(*c.pod.meta.DeletionRequested(), c.now);
  return fmt::format("The Pod was deleted {} ago, at {}",
                     FormatDuration(std::chrono::floor<std::chrono::seconds>(c.now - deleted)),
                     FormatTime(deleted));
}

// Adds which container has not stopped. Nothing shows whether a hook has returned, unless it failed.
Finding NamingRunning(const PodInput& c, const std::vector<ContainerView>& running, Finding finding) {
  if (running.empty()) return finding;
  // Sidecars are stopped only after the app's containers.
  const auto& container = *std::ranges::min_element(
      running, {}, [](const ContainerView& m) { return std::pair(m.init, !m.spec->pre_stop); });
  finding.message += fmt::format(". {} is still running", container.Title());
  if (!container.spec->pre_stop) return finding;
  const auto* failed = c.evidence.Newest({FactKind::kPreStopFailed}, container.name());
  if (failed != nullptr && failed->last + c.skew + 1s >= c.pod.meta.DeletionRequested()) {
    finding.message += "; its preStop hook failed, and it has not exited on SIGTERM";
    return Citing(failed, std::move(finding));
  }
  finding.message += ", probably because its preStop hook has not returned";
  if (finding.cause == Cause::kUnknown) {  // After the grace period, the kubelet waits for no hook.
    finding.container = container.name();
    finding.special = SpecialCase::kPreStopHook;
  }
  return finding;
}

// Adds the volumes that a driver or a server has to let go of. See SyncTerminatedPod in
// pkg/kubelet/kubelet.go.
Finding NamingMounts(const model::Pod& pod, Finding finding) {
  std::vector<std::string> names;
  for (const auto& volume : pod.spec.volumes) {
    if (!volume.claim.empty()) names.push_back(fmt::format("{} (claim {})", volume.name, volume.claim));
    if (volume.ephemeral || volume.nfs || volume.csi) names.push_back(volume.name);
  }
  if (names.empty() || !pod.status.accepted) return finding;
  finding.message +=
      fmt::format(". No container runs, so an unmount probably holds it: of volume {}", Join(names, " or "));
  finding.special = SpecialCase::kUnmount;
  return finding;
}

}  // namespace

Finding TerminatingCause(const PodInput& c) {
  const auto& finalizers = c.pod.meta.finalizers;
  const auto& node = c.pod.spec.node;
  auto running = ContainerViews(c.pod);
  std::erase_if(running, [](const ContainerView& m) { return !m.status->running; });
  const bool released = c.pod.IsFinished() || node.empty();
  const auto* kill = c.evidence.Newest({FactKind::kKillFailed});
  const auto deleted = DeletedAgo(c);
  // The kubelet also stops a sandbox in order to replace it. A failure to do that is not about the deletion.
  if (kill != nullptr && kill->last + c.skew + kLongestStatusLag >= c.pod.meta.DeletionRequested() &&
      (!released || finalizers.empty())) {
    return Citing(kill, Found(Cause::kKillFailed, "", "{}, but the runtime on node {} cannot stop it: {}",
                              deleted, node, Gist(kill->text)));
  }
  if (!finalizers.empty() && running.empty()) {
    // One finalizer is enough to hold the Pod, and the first is as good as any.
    return Found(Cause::kFinalizerPending, finalizers.front(), "{}, but waits for finalizer{} {}", deleted,
                 finalizers.size() > 1 ? "s" : "", Join(finalizers, ", "));
  }
  if (c.now < *c.pod.meta.deleted) {
    return NamingRunning(
        c, running,
        Tentative(Found(Cause::kUnknown, "", "{}, and is shutting down within a grace period that ends at {}",
                        deleted, FormatTime(*c.pod.meta.deleted))));
  }
  if (node.empty()) return Tentative(Found(Cause::kUnknown, "", "{}, but is still there", deleted));
  auto finding =
      Tentative(Found(Cause::kKubeletSilent, node, "{}, but the kubelet on node {} has not {}", deleted, node,
                      running.empty() ? "confirmed that it is gone" : "stopped it"));
  finding.source = node;
  return running.empty() ? NamingMounts(c.pod, std::move(finding))
                         : NamingRunning(c, running, std::move(finding));
}

Finding AfterDeletion(const PodInput& c, Finding finding) {
  finding.message += ". " + DeletedAgo(c);
  return finding;
}

}  // namespace podstall::diagnosis
