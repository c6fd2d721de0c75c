#include "diagnosis/special_cases.h"

#include <algorithm>

// The end of docs/causes.md is generated from this table.
namespace podstall::diagnosis {
namespace {

constexpr std::string_view kNodeTaints =
    "kubectl get nodes -o custom-columns=NAME:.metadata.name,TAINTS:.spec.taints";
constexpr std::string_view kNewestNodes = "kubectl get nodes --sort-by=.metadata.creationTimestamp";
constexpr std::string_view kPodEvents =
    "kubectl get events -n <namespace> --field-selector involvedObject.name=<pod>";

constexpr std::array<SpecialCaseRow, kSpecialCaseCount - 1> kSpecialCases{{
    {SpecialCase::kNodeComing,
     "An autoscaler is adding a node",
     "The Pod fits no node today, but an autoscaler has promised one.",
     {kNewestNodes, kPodEvents},
     "Wait for the node. If it is overdue, check that its machine has started and can join the cluster, and "
     "read the autoscaler's log.",
     "Keep spare room for Pods that cannot wait for a machine to start."},
    {SpecialCase::kAutoscalerLimit,
     "The autoscaler may not add a node that fits",
     "A node pool has reached its limit, or allows no machine that suits the Pod.",
     {kPodEvents, "@spec containers[*].resources.requests", "@spec nodeSelector"},
     "Raise the node pool's limit or allow it more machine types, whichever the autoscaler names, or make "
     "the Pod ask for less.",
     "Alert before a node pool reaches its limit, and leave room for DaemonSets when sizing a Pod."},
    {SpecialCase::kLaunchFailed,
     "The autoscaler cannot launch a node",
     "The autoscaler asked for a machine that suits the Pod, and did not get it.",
     {kPodEvents, kNewestNodes},
     "Mend the error in the message, such as a quota or a permission. If the cloud has run out of machines, "
     "allow more types or zones. The Pod is not at fault.",
     "Let each node pool use several machine types and zones, and watch the cloud's quotas."},
    {SpecialCase::kLabelNearMiss,
     "A node label is misspelt",
     "No node has a label that the Pod asks for, but some have a close one. The cause is "
     "NodeAffinityMismatch.",
     {"@spec nodeSelector", "@spec affinity.nodeAffinity", "kubectl get nodes --show-labels"},
     "If the Pod means the label that exists, correct its nodeSelector or node affinity. Otherwise add a "
     "node with the label that it asks for.",
     "Keep each node pool's label in one place, such as a chart value."},
    {SpecialCase::kPassingTaint,
     "The nodes are starting or being removed",
     "Their taint should pass by itself. The cause is NoUsableNodes.",
     {kNodeTaints, "kubectl get daemonsets -A"},
     "If the nodes are starting, mend the agent that should take the taint off. If they are being removed, "
     "find out why none replaces them. Do not tolerate the taint.",
     "Let the autoscaler remove few nodes at a time, and let node agents tolerate every start-up taint."},
    {SpecialCase::kRoomBehindTaint,
     "Only tainted nodes are large enough",
     "No node that is open to the Pod could ever hold its request, but a tainted one could. The cause is "
     "InsufficientResources.",
     {kNodeTaints, "@spec tolerations"},
     "Add a toleration for the taint in the message if the Pod belongs on those nodes, or else lower its "
     "request.",
     "Set a dedicated pool's toleration together with the request that needs that pool."},
    {SpecialCase::kDeviceBinding,
     "A device does not become ready",
     "The scheduler has picked a device, and waits for its driver to attach it to the node. The cause is "
     "DeviceClaimPending.",
     {"kubectl describe resourceclaims -n <namespace>"},
     "Read the device's conditions in the ResourceClaim's status, and the log of its driver.",
     "If such a device always takes this long, give the workload a longer podstall.io/stall-after."},
    {SpecialCase::kNodeFeatures,
     "The nodes lack a feature",
     "The Pod's spec uses a feature that the kubelets do not declare. The cause is Unschedulable.",
     {"kubectl get nodes -o custom-columns=NAME:.metadata.name,FEATURES:.status.declaredFeatures"},
     "Upgrade the kubelets or turn their feature gate on, or take the new field out of the Pod's spec.",
     "Use a new field only after every node has been upgraded."},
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
