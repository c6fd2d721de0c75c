#include "diagnosis/special_cases.h"

#include <algorithm>

// The end of docs/causes.md is generated from this table.
namespace podstall::diagnosis {
namespace {

constexpr std::array<SpecialCaseRow, kSpecialCaseCount - 1> kSpecialCases{{
    {SpecialCase::kProbeCommand,
     "A probe's command cannot run",
     "The command of an exec probe is not in the image or is not executable, so the probe fails however well "
     "the app is.",
     {"@container ['startupProbe','readinessProbe','livenessProbe']", "@container image"},
     "Add the command to the image, correct its path or mode, or use an httpGet, tcpSocket or grpc probe. "
     "More time for the probe will not help.",
     "Prefer httpGet, tcpSocket and grpc probes, which need nothing in the image. Minimal images have no "
     "shell and no curl."},
    {SpecialCase::kProbePort,
     "A probe names an unknown port",
     "The probe gives its port by a name that the container does not declare, so the kubelet never sends it.",
     {"@container ports", "@container ['startupProbe','readinessProbe','livenessProbe']"},
     "Give that name to one of this container's ports, or put the port's number in the probe.",
     "Rename a port and its probes together. A probe cannot use the name of another container's port."},
    {SpecialCase::kSandboxMemory,
     "The memory limit is too low for the sandbox",
     "The runtime starts the sandbox within the Pod's memory limit, and is killed before it is done. The "
     "cause is SandboxFailed.",
     {"@spec containers[*].resources", "@spec resources"},
     "Raise the memory limit to 32Mi or more. Check its unit: 128m is a fraction of a byte, and 128Mi is 128 "
     "mebibytes.",
     "Give the namespace a LimitRange with a minimum for memory."},
    {SpecialCase::kShortImageName,
     "An image's name lacks its registry",
     "CRI-O does not guess the registry of a short name such as redis:7. The cause is InvalidImageName.",
     {"@container image", "kubectl get node <node> -o wide"},
     "Write the registry in the name, as in docker.io/library/redis:7, or add an alias for it to "
     "registries.conf on the nodes.",
     "Use fully qualified image names, which mean the same to every runtime."},
    {SpecialCase::kImageVolume,
     "The image is a volume's",
     "The image at fault is that of an image volume, although the status shows the error on the container "
     "that mounts it. The cause and its fix are those of any image.",
     {"@spec volumes[*].image", "docker manifest inspect <image>", "@spec imagePullSecrets"}},
    {SpecialCase::kClaimRefused,
     "The claim of an ephemeral volume is refused",
     "Kubernetes creates a claim for each ephemeral volume, and a quota, a policy or a missing right refuses "
     "it. The cause is UnboundClaim.",
     {"kubectl get events -n <namespace> --field-selector reason=FailedBinding", "@spec volumes[*].ephemeral",
      "kubectl describe resourcequota -n <namespace>"},
     "Raise the quota or change the volumeClaimTemplate, as the refusal asks. If it names "
     "blockOwnerDeletion, let the ephemeral-volume-controller update pods/finalizers.",
     "Count one claim for each Pod, surge Pods included, in the namespace's storage quota."},
    {SpecialCase::kQuotaScope,
     "A priority class needs a quota",
     "The cluster admits Pods of some scope, usually a critical priority class, only where a ResourceQuota "
     "covers that scope. The cause is QuotaExceeded.",
     {"@spec priorityClassName", "kubectl describe resourcequota -n <namespace>"},
     "Create a ResourceQuota in this namespace whose scopeSelector matches the scope in the message, or use "
     "another priority class.",
     "Ship that quota with any workload that uses system-node-critical or system-cluster-critical outside "
     "kube-system."},
    {SpecialCase::kPreStopHook,
     "A preStop hook holds a deleted Pod",
     "The container gets SIGTERM only when its preStop hook has returned, and is killed only when the grace "
     "period ends.",
     {"@container lifecycle.preStop", "@spec terminationGracePeriodSeconds"},
     "Find what the hook waits for, and mend that. To stop the container without waiting, delete the Pod "
     "again with --grace-period=1.",
     "Give the hook a timeout, and keep terminationGracePeriodSeconds near the time that a clean stop "
     "takes."},
    {SpecialCase::kUnmount,
     "An unmount holds a deleted Pod",
     "The kubelet removes a Pod only when its volumes are unmounted, and sends no Event when that fails. The "
     "cause is KubeletSilent.",
     {"kubectl get node <node> -o jsonpath={.status.volumesInUse}",
      "kubectl get pods -A -o wide --field-selector spec.nodeName=<node>", "@spec volumes"},
     "Look for UnmountVolume in the kubelet's log. Bring back the node's CSI driver or the storage server. A "
     "forced delete only hides the Pod: the volume stays mounted.",
     "Stop a node's workloads before its CSI driver, and remove a storage server only after the Pods that "
     "mount it."},
}};
static_assert(std::ranges::adjacent_find(kSpecialCases, std::ranges::greater_equal{},
                                         &SpecialCaseRow::special) == kSpecialCases.end(),
              "one row for each special case, in the order of the enum");

}  // namespace

const SpecialCaseRow& RowOf(SpecialCase special) {
  return kSpecialCases.at(static_cast<size_t>(special) - 1);
}

}  // namespace podstall::diagnosis
