#include <array>

#include "diagnosis/fixes.h"

// A message names objects, images, hosts and paths, which can hold any word but never a space. So each
// condition is a phrase, or a word with the punctuation that an error puts around it.
namespace podstall::diagnosis {

std::span<const FixRow> FixRows() {
  using enum Cause;
  static constexpr auto kFixes = std::to_array<FixRow>({
      {kQuotaExceeded, R"~(must specify ([\w.,]+))~",
       "Quota <subject> counts <found>: set that on every container, init containers included, or give "
       "namespace <namespace> a LimitRange with defaults."},
      {kQuotaExceeded, R"~(requested: (\S+),)~",
       "Raise quota <subject> of namespace <namespace>, free some of it, or lower what each Pod asks for "
       "(<found>)."},
      {kQuotaExceeded, "insufficient quota to match",
       "Give namespace <namespace> a ResourceQuota for the Pod's priority class, or choose another class."},
      {kPodSecurityDenied, R"~(violates PodSecurity "(\w+))~",
       "Set each field that the refusal lists as the <found> level asks. Relax the level of namespace "
       "<namespace> only if the workload needs the privilege."},
      {kPodSecurityDenied, "security context constraint",
       "Remove the user ID or the privilege that the refusal lists from the securityContext, or let the "
       "Pod's ServiceAccount use a constraint that allows it."},
      {kWebhookFailed,
       " (?:x509|tls): |certificate (?:has expired|is valid|signed by)|HTTP response to HTTPS",
       "Renew the certificate of webhook <subject>, or correct the caBundle in its configuration."},
      {kWebhookFailed, R"~(service "([^"]+)" not found)~",
       "Bring back Service <found>, or delete the configuration of webhook <subject> if it was uninstalled."},
      {kWebhookFailed, "no endpoints|connection refused",
       "Bring the Pods of webhook <subject> back, or delete its configuration if it was uninstalled."},
      {kWebhookFailed, "",
       "Check that the Pods of webhook <subject> run, and that no firewall or NetworkPolicy keeps the API "
       "server from them."},
      {kPodCreationRefused, "denied (?:the )?request",
       "Change the Pod template as <subject> asks, or have that policy exempt the workload."},
      {kPodCreationRefused, R"~(serviceaccount "[^"]+" not found)~",
       "Change serviceAccountName from <subject> to <near>, or create ServiceAccount <subject> in namespace "
       "<namespace>."},
      {kPodCreationRefused, R"~(serviceaccount "[^"]+" not found)~",
       "Create ServiceAccount <subject> in namespace <namespace>, or correct serviceAccountName. The owner "
       "retries by itself, within about 17 minutes."},
      {kPodCreationRefused, R"~(no PriorityClass with name (\S+))~",
       "Create PriorityClass <found>, or correct priorityClassName. The owner retries by itself, within "
       "about 17 minutes."},
      {kPodCreationRefused, R"~(RuntimeClass "([^"]+)" not found)~",
       "Create RuntimeClass <found>, or correct runtimeClassName. The owner retries by itself, within about "
       "17 minutes."},
      {kPodCreationRefused, "(?:maximum|minimum|max limit).* per (?:Container|Pod)",
       "Bring the Pod's requests and limits within the LimitRange of namespace <namespace>, or widen that."},
      {kPodCreationRefused, "", "Change the Pod template as the refusal asks."},
      {kSchedulingGated, "",
       "Ask the controller that owns gate <subject>, often a queue, why it holds the Pod. Remove the gate by "
       "hand only if that controller is gone."},
      {kReadinessGateUnmet, "nothing has set",
       "Check that the controller which sets <subject> runs and has picked this Pod up. If it is gone, "
       "remove the gate from the template."},
      {kReadinessGateUnmet, R"~(elbv2\.|/load.?balancer|target-health\.|load balancer)~",
       "Check that the Pod is registered with the load balancer and passes its health check, which <subject> "
       "reports."},
      {kReadinessGateUnmet, "", "Read the log of the controller that sets <subject>."},
      {kInsufficientResources, "autoscaler is adding",
       "Wait for the node that the autoscaler is adding. If none comes, read the autoscaler's log."},
      {kInsufficientResources, R"~(is "Too many pods)~",
       "Add a node, or raise maxPods: each node that could take the Pod has its most Pods."},
      {kInsufficientResources, R"~(is "[^"]*max volume count)~",
       "Add a node, or move Pods with volumes: each node that could take the Pod has its most volumes "
       "attached."},
      {kInsufficientResources, R"~(is "Insufficient \S+/)~",
       "Check that the device plugin for <subject> runs and that a node offers it. If so, free some or add "
       "such a node."},
      {kInsufficientResources, "init container",
       "Lower the request for <subject>, that of the init containers included, or add a node with room for "
       "it. Requests count, not usage."},
      {kInsufficientResources, "",
       "Lower the Pod's request for <subject>, or add or free a node with room for it. Requests count, not "
       "usage."},
      {kNodeAffinityMismatch, R"~(matches the Pod's (nodeSelector [^\s:]+))~",
       "Correct the <found>, or give a node those labels."},
      {kNodeAffinityMismatch, "matches the Pod's required",
       "Correct the required node affinity, or give a node the labels that it asks for."},
      {kUntoleratedTaint, R"~(does not tolerate taint (\S+),)~",
       "Add a toleration for <found> if the Pod belongs on those nodes, or add a node without that taint."},
      {kUntoleratedTaint, "",
       "Add a toleration for taint <subject> if the Pod belongs on those nodes, or add a node without it. If "
       "the taint marks an ill node, mend that instead."},
      {kPlacementRulesUnmet, R"~(is "[^"]*missing required label)~",
       "Give the nodes the label that the topology spread constraint names as its topologyKey, or correct "
       "the key."},
      {kPlacementRulesUnmet, R"~(is "[^"]*topology spread)~",
       "Add a node in the zone that lacks one, raise maxSkew, or set whenUnsatisfiable: ScheduleAnyway."},
      {kPlacementRulesUnmet, R"~(is "[^"]*anti-affinity)~",
       "Add a node, run fewer replicas, or make the anti-affinity preferred. A rollout needs a spare node, "
       "or maxUnavailable of 1."},
      {kPlacementRulesUnmet, R"~(is "[^"]*pod affinity)~",
       "Start the Pods that the pod affinity asks for, make room beside them, or correct its selector."},
      {kNoUsableNodes, "no nodes available", "Add a node: the cluster has none."},
      {kNoUsableNodes, R"~(take the Pod, \d+ \w+ cordoned)~",
       "Uncordon a node that could take the Pod, or add one."},
      {kNoUsableNodes, R"~(take the Pod, \d+ \w+ down, starting or ill:)~",
       "Mend the nodes that could take the Pod, or add one. Do not tolerate the taint of a node that is "
       "ill."},
      {kSchedulerSilent, "^Scheduler default-scheduler ",
       "Check that kube-scheduler runs and holds its Lease."},
      {kSchedulerSilent, "", "Start scheduler <subject>, or correct schedulerName and recreate the Pod."},
      {kUnschedulable,
       "in gang |gang.(?:un)?schedul\\w* |pod group | podgroup | queue (?:resource|quota|capacity) | in "
       "queue ",
       "Look at the Pod's group and its queue: a batch scheduler places all of a group or none."},
      {kUnschedulable, "", "Follow the scheduler's text."},
      {kUnboundClaim, R"~(storageclass\S* "([^"]+)" not found)~",
       "Create StorageClass <found>, or recreate the claim with a class that exists: a claim's class cannot "
       "be changed."},
      {kUnboundClaim, R"~(persistentvolumeclaims? "[^"]+" not found)~",
       "Create claim <subject> in namespace <namespace>, or correct claimName."},
      {kUnboundClaim, "being deleted",
       "Let the deletion of claim <subject> finish by stopping the Pods that use it, then create it again."},
      {kUnboundClaim, "no storage class is set",
       "Recreate the claim with the storageClassName of a class that exists, or create a PersistentVolume "
       "for it."},
      {kUnboundClaim, "", "Read the Events of claim <subject>, and the log of its class's provisioner."},
      {kVolumeNodeConflict, "",
       "Add or free a node where the volume of <claims> is, or restore its data to a new volume in another "
       "zone."},
      {kVolumeMultiAttach, R"~(used by pod\(s\) ([\w.-]*\w))~",
       "Stop Pod <found>, which holds the volume. If its node is dead, make sure that it is powered off, "
       "then taint it node.kubernetes.io/out-of-service."},
      {kVolumeAttachFailed, "",
       "Read the error on the VolumeAttachment of <subject>, and the log of the CSI controller. Check that "
       "the disk is in the zone of node <node> and is not attached elsewhere."},
      {kVolumeMountFailed, R"~(driver name (\S+) not found)~",
       "Start the node plugin of CSI driver <found> on node <node>, or correct the driver's name."},
      {kVolumeMountFailed, R"~(hostPath type check failed: (\S+))~",
       "Create <found> on node <node>, or correct the hostPath's path or type."},
      {kVolumeMountFailed, "(?:prepare|create|provision|image) subPath ",
       "Correct the subPath with which volume <subject> is mounted."},
      {kVolumeMountFailed, "bad option|helper program",
       "Install the mount helper for this file system on node <node>, or correct the mount options."},
      {kVolumeMountFailed, R"~( mount\.(?:nfs4?|cifs)[:(])~",
       "Check that node <node> reaches the file server, and that the server exports the path to it."},
      {kVolumeMountFailed, "",
       "Follow the error for volume <subject>, and read the log of its driver on node <node>."},
      {kNodeNotReady, "which does not exist",
       "Delete Pod <pod>, since node <node> is gone. If the template sets nodeName, remove that."},
      {kNodeNotReady, "",
       "Bring node <node> or its kubelet back. If the machine is gone for good, delete the Node, and its "
       "Pods are replaced elsewhere."},
      {kRejectedByKubelet, R"~(\(OutOf(\S+)\))~",
       "Free <found> on node <node>, or let the scheduler pick the node. Then delete Pod <pod>: a rejected "
       "Pod is never retried."},
      {kRejectedByKubelet, "",
       "Remove the obstacle on node <node> that the message names. Then delete Pod <pod>: a rejected Pod is "
       "never retried."},
      {kKubeletSilent, "",
       "Read the logs of the kubelet and the container runtime on node <node>. If other Pods hang there too, "
       "cordon and drain it."},
      {kEvictionLoop, R"~(low on resource: ([\w-]+))~",
       "Raise the Pod's request for <found> to what it uses, or free some on the node."},
      {kEvictionLoop, R"~(EmptyDir volume "([^"]+)")~",
       "Raise the sizeLimit of volume <found>, or write less to it."},
      {kEvictionLoop, "ephemeral(?: local |-)storage .*limit",
       "Raise the ephemeral-storage limit, or write less to logs and the container's own files."},
      {kNoPodAddress, "",
       "Add addresses to the subnet or pool of node <node>, release leaked ones, or move Pods to other "
       "nodes. The log of its network agent says which limit was hit."},
      {kNetworkSetupFailed, R"~((?::| is) unauthorized(?:[ :;,")]|\.?$))~",
       "Restart the network agent on node <node>: its token has expired."},
      {kNetworkSetupFailed, "not initialized|no (?:cni )?network config|failed to find plugin",
       "Start the network agent on node <node>, which installs the plugin. If the plugin was uninstalled, "
       "remove its file from /etc/cni/net.d there."},
      {kNetworkSetupFailed, "",
       "Read the log of the network agent on node <node>, and restart it if it is stuck."},
      {kDevicePrepareFailed, "",
       "Check that the driver's kubelet plugin runs on node <node>, and read its log."},
      {kKillFailed,
       "(?:destroy|tear ?down|remove) (?:pod )?network|network for |network ?plugin |plugin type=|cni "
       "(?:plugin|config|request) ",
       "Mend the network plugin on node <node>, which the runtime needs in order to remove the Pod. A forced "
       "delete only hides the Pod."},
      {kKillFailed, "",
       "Look for a hung mount or process on node <node>, or restart its runtime. A forced delete only hides "
       "the Pod: its processes may go on running."},
      {kSandboxFailed, "no runtime for|runtime handler",
       "Install the handler of RuntimeClass <runtime class> on node <node>, or keep the Pod on nodes that "
       "have it."},
      {kSandboxFailed, "sandbox image|(?:pull|pulling) image |initializing source docker:",
       "Let node <node> pull the pause image, or load it there."},
      {kSandboxFailed, "no space left", "Free disk space on node <node>."},
      {kSandboxFailed, "memory limit",
       "Raise the Pod's memory limit, and check its unit: 128m is less than a byte, and 128Mi is 128 "
       "mebibytes."},
      {kSandboxFailed, "seccomp (?:profile|filter|security|spec)|(?:load|init|generate|setup) seccomp",
       "Put the seccomp profile on node <node>, or correct its name in the securityContext."},
      {kSandboxFailed, "", "Follow the error, and read the log of the container runtime on node <node>."},
      {kContainerCreateFailed,
       "(?:seccomp|apparmor) (?:profile|filter|security|spec|is not)|apparmor failed "
       "to|(?:load|init|generate|setup|apply|get) (?:seccomp|apparmor)",
       "Put the security profile on node <node>, or correct its name in the securityContext."},
      {kContainerCreateFailed, "not a directory|is a directory",
       "Correct the volumeMounts of <container>: a file is mounted over a directory, or a directory over a "
       "file."},
      {kContainerCreateFailed, "read-only file system",
       "Correct the volumeMounts of <container>: one lies inside another that is read-only."},
      {kContainerCreateFailed, "unable to find user|no users found",
       "Give <container> a numeric runAsUser, or add the user to its image."},
      {kContainerCreateFailed, "no space left", "Free disk space on node <node>."},
      {kContainerCreateFailed, "memory limit",
       "Raise the memory limit of <container>, and check its unit: 128m is less than a byte, and 128Mi is "
       "128 mebibytes."},
      {kContainerCreateFailed, "",
       "Follow the error, and read the log of the container runtime on node <node>."},
      {kImageNotFound, R"~((?:pull secret|; Secret) ([\w.-]*\w))~",
       "Change <found> to <near> in imagePullSecrets: some registries hide an image from a client without "
       "credentials."},
      {kImageNotFound, "", "Correct the name or tag of image <subject>, or push it."},
      {kImageUnauthorized, R"~((?:pull secret|; Secret) ([\w.-]*\w))~",
       "Change <found> to <near> in imagePullSecrets, or create Secret <found> in namespace <namespace>."},
      {kImageUnauthorized, R"~(did not find pull secret ([\w.-]*\w))~",
       "Create pull Secret <found> in namespace <namespace>, or correct its name."},
      {kImageUnauthorized, "has no imagePullSecrets",
       "Check the name of image <subject>. If it is right, give the Pod a pull Secret for <registry>, or "
       "give the node's identity the right to pull."},
      {kImageUnauthorized, "",
       "Check the name of image <subject>. If it is right, renew the credentials for <registry> in <pull "
       "secrets>."},
      {kImagePlatformMismatch, "",
       "Build <subject> for the platform of node <node>, or select matching nodes with the "
       "kubernetes.io/arch label."},
      {kRegistryUnreachable, "no such host|server misbehaving|name resolution",
       "Check the spelling of <registry>, then the DNS of node <node>. Pulls use the node's resolver, not "
       "the cluster's."},
      {kRegistryUnreachable, "",
       "Check that <registry> is up, then the firewall and proxy between it and node <node>."},
      {kRegistryRateLimited, "",
       "Pull from <registry> with an account that has a higher limit, or from a mirror. Otherwise wait: the "
       "kubelet retries."},
      {kRegistryCertificate, "HTTP response to HTTPS",
       "Serve <registry> over TLS, or let the runtime on every node use plain HTTP for it."},
      {kRegistryCertificate, "has expired|expired certificate|not yet valid",
       "Renew the certificate of <registry>, or set the clock of node <node>."},
      {kRegistryCertificate, "unknown authority",
       "Add the authority of <registry> to the runtime on every node, or have the registry serve its whole "
       "chain."},
      {kRegistryCertificate, "valid for|doesn't contain any IP",
       "Give the registry a certificate for <registry>, or pull by a name that its certificate has."},
      {kImagePullSlow, "",
       "Wait if <subject> is large. Otherwise look for a stuck pull on node <node>, and at its disk and "
       "bandwidth."},
      {kImagePullFailed, "QPS exceeded", "Wait, or raise the kubelet's registryPullQPS on node <node>."},
      {kImagePullFailed, "no space left", "Free disk space on node <node>."},
      {kImagePullFailed,
       "source image rejected|signature (?:validation|verification|was required)|rejected by policy",
       "Sign <subject> as the node's policy asks, or change the policy."},
      {kImagePullFailed, "",
       "Follow the error, or run crictl pull <subject> on node <node> to see it in full."},
      {kInvalidImageName, R"~(name, ".*[$<{])~", "Fill in the variable that is left in \"<subject>\"."},
      {kInvalidImageName, R"~(name, "https?:)~", "Remove the scheme from \"<subject>\"."},
      {kInvalidImageName, R"~(name, ".*:")~", "Give \"<subject>\" its tag, which is empty."},
      {kInvalidImageName, R"~(name, "(?-i:[^:]*[A-Z]))~",
       "Write the repository of \"<subject>\" in lower case."},
      {kInvalidImageName, "", "Correct \"<subject>\" to the form HOST/REPOSITORY:TAG, without spaces."},
      {kImageNeverPull, "",
       "Load <subject> onto node <node> under exactly that name, or set imagePullPolicy: IfNotPresent."},
      {kMissingSecret, "",
       "Change <subject> to <near> in the Pod template, or create Secret <subject> in namespace "
       "<namespace>."},
      {kMissingSecret, "",
       "Create Secret <subject> in namespace <namespace>, or correct the name. If an operator should create "
       "it, read that operator's status. The Pod then starts by itself."},
      {kMissingConfigMap, "",
       "Change <subject> to <near> in the Pod template, or create ConfigMap <subject> in namespace "
       "<namespace>."},
      {kMissingConfigMap, "",
       "Create ConfigMap <subject> in namespace <namespace>, or correct the name. The Pod then starts by "
       "itself."},
      {kMissingKey, "", "Change key <key> to <near> in the Pod template, or add <key> to <subject>."},
      {kMissingKey, "",
       "Add key <key> to <subject>, or correct the key in the Pod template. The Pod starts by itself once "
       "the key is there."},
      {kSecurityContextDenied, R"~(non-numeric user \(([^)]+)\))~",
       "Set runAsUser of <container> to the number of user <found>."},
      {kSecurityContextDenied, " runAsNonRoot|non-root policy",
       "Set runAsUser of <container> to a number other than 0 under which its image works."},
      {kCommandNotRunnable, "exec format error",
       "Build the image of <container> for the platform of node <node>. If the command is a script, give it "
       "a first line such as #!/bin/sh."},
      {kCommandNotRunnable, R"~(exec: "[^"]* )~",
       "Split \"<subject>\" in the command of <container>, so that each argument is an item of its own."},
      {kCommandNotRunnable, "permission denied",
       "Make <subject> executable in the image of <container>, or in the volume that holds it."},
      {kCommandNotRunnable, "",
       "Correct the command of <container>, or add <subject> to its image. If the file is there, check that "
       "no volume hides it, and a script's first line and line ends."},
      {kInvalidContainerConfig, "failed to sync",
       "Look at the API server: the kubelet on node <node> could not read a Secret or ConfigMap in time."},
      {kInvalidContainerConfig, "",
       "Correct the variable, mount or security setting of <container> that the error names."},
      {kInitNotFinishing, "",
       "Read the log of <container> for what it waits on, and mend that. If it is meant to keep running, "
       "make it a sidecar with restartPolicy: Always."},
      {kOOMKilled, "no memory limit",
       "Give <container> a memory request that covers what it uses, so that it gets a node with that much "
       "room."},
      {kOOMKilled, R"~(limit of (\S+) .*suggests a leak)~",
       "Look for what grows in <container>. A limit above <found> only makes it last longer."},
      {kOOMKilled, R"~(limit of (\S+) .*too low)~",
       "Raise the memory limit of <container> above <found>, or shrink its heap to fit."},
      {kOOMKilled, R"~(limit of (\S+) )~",
       "Raise the memory limit of <container> above <found>. If it then dies later, look for what grows."},
      {kExitsImmediately, "restart rule",
       "Change the restart rules of <container>, so that exit code 0 does not restart it."},
      {kExitsImmediately, "",
       "Keep the main process of <container> in the foreground. If its work is meant to end, run it as a Job "
       "or an init container."},
      {kPostStartHookBlocked, "",
       "Find what the postStart hook of <container> waits for and mend that, or remove the hook."},
      {kPostStartHookFailed, "",
       "Mend the postStart hook of <container>, or what it calls. It starts alongside the entry point, so "
       "the app may not be listening yet."},
      {kContainerFailed, "^The Job reached",
       "Find the log of <container>, in your log store if the Job has deleted its Pods. Mend the fault, then "
       "create the Job again."},
      {kContainerFailed, R"~(memory limit of (\S+) )~",
       "Raise the memory limit of <container> above <found>, then recreate the Pod."},
      {kContainerFailed, "code 127",
       "Add the command that was not found to the image of <container>, or correct its name. Then recreate "
       "the Pod."},
      {kContainerFailed, "", "Read the log of <container>, mend the fault, then recreate the Pod."},
      {kContainerCrashing, "whether a probe or hook",
       "Check the probes and the postStart hook of <container> first, then read the end of its log."},
      {kContainerCrashing, "code 127",
       "A command of <container> was not found, and its log says which. Add it to the image, or correct its "
       "name."},
      {kContainerCrashing, "code 126",
       "A command of <container> could not be run, and its log says which. Make it executable."},
      {kContainerCrashing, "code 132",
       "Build the image of <container> for the CPU of node <node>, which lacks an instruction that it uses."},
      {kContainerCrashing, "code 137",
       "Find what kills <container>: look for the out-of-memory killer in the kernel's log on node <node>."},
      {kContainerCrashing, "code 143", "Find what sends SIGTERM to <container>; the end of its log may say."},
      {kContainerCrashing, R"~(code 13\d \((SIG\w+))~",
       "Read the end of the log of <container> for where it died of <found>."},
      {kContainerCrashing, R"~(code (\d+))~",
       "Read the end of the log of <container> for why it exits with code <found>, and mend that."},
      {kSidecarNotExiting, ", but(?: .*)? istio-proxy ",
       "Tell istio-proxy to quit, with a POST to /quitquitquit on its port 15020. Deleting the Pod instead "
       "makes its Job run the work again."},
      {kSidecarNotExiting, ", but(?: .*)? linkerd-proxy ",
       "Tell linkerd-proxy to quit, with a POST to /shutdown on its port 4191. Deleting the Pod instead "
       "makes its Job run the work again."},
      {kSidecarNotExiting, "",
       "Tell <container> to quit. Deleting the Pod instead makes its Job run the work again."},
      {kStartupProbeFailing, "",
       "Check that <container> <probe>. If it is only slow, raise the startup probe's failureThreshold, "
       "which now allows <allowed>."},
      {kReadinessProbeFailing, R"~(\((?:HTTP|TCP|gRPC) )~",
       "Check that <container> <probe>, on the Pod's address and not only on localhost. If the probe is "
       "right, its log says why it is not ready."},
      {kReadinessProbeFailing, R"~(\(a command\))~",
       "Run the readiness probe's command in <container> to see why it fails. If the probe is right, the log "
       "says why the app is not ready."},
      {kKilledByLivenessProbe, "no startup probe",
       "Check that <container> <probe>. If it needs more than <allowed> to start, add a startup probe "
       "(startupProbe), which holds the liveness probe off."},
      {kKilledByLivenessProbe, "",
       "Check that <container> <probe> within the liveness probe's timeout, also under load."},
      {kFinalizerPending, "",
       "Bring back the controller that owns finalizer <subject>. If it is gone for good, remove the "
       "finalizer with kubectl edit, which skips its clean-up."},
      {kUnknown, "", "Read the kubelet's log on node <node>."},
  });
  return kFixes;
}

}  // namespace podstall::diagnosis
