#pragma once

#include "diagnosis/catalogue_row.h"

// The catalogue: sentences and subcauses for what holds one container.
namespace podstall::diagnosis::rows {

using enum Cause;

inline constexpr SubcauseRow kOfContainers[] = {
    // Images.
    {kImageNotFound,
     "PullSecretMisspelt",
     {},
     "Change <detail> to <near> in imagePullSecrets: some registries hide an image from a client without "
     "credentials."},
    {kImageNotFound, "ImageNotFound", "{Image} is not in its registry: {error}",
     "Correct the name or tag of image <subject>, or push it."},
    {kImageNotFound,
     "NotInjected",
     "{Container} still has the placeholder image <subject>, which an injector or a deployment tool should "
     "have "
     "replaced",
     "Have the webhook or tool that sets the image take this workload, then delete the Pod: injection "
     "happens "
     "only when a Pod is created.",
     kPublic,
     {"The image is a placeholder",
      "An injector, such as Istio's for the image `auto`, should have replaced it. The cause is "
      "ImageNotFound, "
      "whatever the registry answers.",
      {"kubectl get namespace <namespace> --show-labels", "kubectl get mutatingwebhookconfigurations"},
      "Install the injector before the workloads that need it, and label their namespace for it."}},
    {kImageNotFound, "NotInjected.Istio",
     "{Container} still has the placeholder image <subject>, because Istio did not inject the Pod"},
    {kImageNotFound, "NotInjected.Off", "; <detail> turns injection off",
     "Remove <detail>, then delete the Pod: injection happens only when a Pod is created.", kNamesFault},
    {kImageNotFound, "NotInjected.Unasked", "; no label of the Pod or its namespace asks for injection",
     "Label namespace <namespace> with istio-injection=enabled or istio.io/rev, then delete the Pod: "
     "injection "
     "happens only when a Pod is created.",
     kNamesFault},
    {kImageUnauthorized,
     "PullSecretMisspelt",
     {},
     "Change <detail> to <near> in imagePullSecrets, or create Secret <detail> in namespace <namespace>."},
    {kImageUnauthorized, "PullSecretMissing", "; the kubelet did not find pull secret {secrets}",
     "Create pull Secret <detail> in namespace <namespace>, or correct its name."},
    {kImageUnauthorized, "NoPullSecrets", "; the Pod has no imagePullSecrets",
     "Check the name of image <subject>. If it is right, give the Pod a pull Secret for <registry>, or give "
     "the node's identity the right to pull."},
    {kImageUnauthorized, "PullSecrets", "; its imagePullSecrets are {secrets}"},
    {kImageUnauthorized, "ClosePullSecret", "; Secret <detail> does not exist (<near> does)", "", kHint},
    {kImageUnauthorized, "ImageUnauthorized", "{Image} is refused by its registry: {error}",
     "Check the name of image <subject>. If it is right, renew the credentials for <registry> in <pull "
     "secrets>."},
    {kImagePlatformMismatch, "ImagePlatformMismatch", "{Image} is not built for the node's platform: {error}",
     "Build <subject> for the platform of node <node>, or select matching nodes with the kubernetes.io/arch "
     "label."},
    {kRegistryUnreachable, "RegistryNotResolved", When("no such host|server misbehaving|name resolution"),
     "Check the spelling of <registry>, then the DNS of node <node>. Pulls use the node's resolver, not the "
     "cluster's."},
    {kRegistryUnreachable, "RegistryUnreachable",
     "{Image} cannot be pulled because its registry cannot be reached: {error}",
     "Check that <registry> is up, then the firewall and proxy between it and node <node>."},
    {kRegistryRateLimited, "RegistryRateLimited",
     "{Image} cannot be pulled because its registry limits the rate of pulls: {error}",
     "Pull from <registry> with an account that has a higher limit, or from a mirror. Otherwise wait: the "
     "kubelet retries."},
    {kRegistryCertificate, "RegistryWithoutTls", When("HTTP response to HTTPS"),
     "Serve <registry> over TLS, or let the runtime on every node use plain HTTP for it."},
    {kRegistryCertificate, "RegistryCertificateExpired",
     When("has expired|expired certificate|not yet valid"),
     "Renew the certificate of <registry>, or set the clock of node <node>."},
    {kRegistryCertificate, "RegistryAuthorityUnknown", When("unknown authority"),
     "Add the authority of <registry> to the runtime on every node, or have the registry serve its whole "
     "chain."},
    {kRegistryCertificate, "RegistryNameDiffers", When("valid for|doesn't contain any IP"),
     "Give the registry a certificate for <registry>, or pull by a name that its certificate has."},
    {kRegistryCertificate, "RegistryCertificate",
     "{Image} cannot be pulled because the node does not trust its registry's TLS: {error}"},
    {kImagePullSlow, "WasBeingPulled", "Image <subject> was still being pulled"},
    {kImagePullSlow, "ImagePullSlow", "{Image} is still being pulled",
     "Wait if <subject> is large. Otherwise look for a stuck pull on node <node>, and at its disk and "
     "bandwidth."},
    {kImagePullFailed, "PullRateExceeded", When("QPS exceeded"),
     "Wait, or raise the kubelet's registryPullQPS on node <node>."},
    {kImagePullFailed, "NodeDiskFull", When("no space left"), "Free disk space on node <node>."},
    {kImagePullFailed, "SignatureRejected",
     When("source image rejected|signature (?:validation|verification|was required)|rejected by policy"),
     "Sign <subject> as the node's policy asks, or change the policy."},
    {kImagePullFailed, "PullErrorUnknown",
     "{Image} cannot be pulled ({reason}), and no Event at hand gives the error"},
    {kImagePullFailed,
     "ImageVolume",
     {},
     "",
     0,
     {"The image is a volume's",
      "The image at fault is that of an image volume, although the status shows the error on the container "
      "that mounts it. The cause and its fix are those of any image.",
      {"@spec volumes[*].image", "docker manifest inspect <image>", "@spec imagePullSecrets"}}},
    {kImagePullFailed, "ImagePullFailed", "{Image} cannot be pulled: {error}",
     "Follow the error, or run crictl pull <subject> on node <node> to see it in full."},
    {kInvalidImageName, "ImageNameHasVariable", When(R"~(^".*[$<{])~"),
     "Fill in the variable that is left in \"<subject>\"."},
    {kInvalidImageName, "ImageNameHasScheme", When(R"~(^"https?:)~"),
     "Remove the scheme from \"<subject>\"."},
    {kInvalidImageName, "ImageTagEmpty", When(R"~(^".*:")~"), "Give \"<subject>\" its tag, which is empty."},
    {kInvalidImageName, "ImageNameHasCapitals", When(R"~(^"(?-i:[^:]*[A-Z]))~"),
     "Write the repository of \"<subject>\" in lower case."},
    {kInvalidImageName, "NameUnparsable", "{Container} has an invalid image name, {name in quotes}"},
    {kInvalidImageName,
     "ShortImageName",
     {},
     "Write the registry in the name, as in docker.io/library/redis:7, or add an alias for it to "
     "registries.conf on the nodes.",
     0,
     {"An image's name lacks its registry",
      "CRI-O does not guess the registry of a short name such as redis:7. The cause is InvalidImageName.",
      {"@container image", "kubectl get node <node> -o wide"},
      "Use fully qualified image names, which mean the same to every runtime."}},
    {kInvalidImageName, "InvalidImageName", "{Image} has a name that the runtime does not accept: {error}",
     "Correct \"<subject>\" to the form HOST/REPOSITORY:TAG, without spaces."},
    {kImageNeverPull, "ImageNeverPull", "{Image} is not on node {node}, and {policy} is Never",
     "Load <subject> onto node <node> under exactly that name, or set imagePullPolicy: IfNotPresent."},

    // A container that cannot be created.
    {kMissingSecret, "MissingSecret",
     "{Container} needs Secret <subject>, which does not exist[ (<near> does)]",
     "Change <subject> to <near> in the Pod template, or create Secret <subject> in namespace <namespace>."},
    {kMissingSecret,
     "MissingSecret",
     {},
     "Create Secret <subject> in namespace <namespace>, or correct the name. If an operator should create "
     "it, read that operator's status. The Pod then starts by itself."},
    {kMissingConfigMap, "MissingConfigMap",
     "{Container} needs ConfigMap <subject>, which does not exist[ (<near> does)]",
     "Change <subject> to <near> in the Pod template, or create ConfigMap <subject> in namespace "
     "<namespace>."},
    {kMissingConfigMap,
     "MissingConfigMap",
     {},
     "Create ConfigMap <subject> in namespace <namespace>, or correct the name. The Pod then starts by "
     "itself."},
    {kMissingKey, "MissingKey",
     "{Container} needs key <detail> of <subject>, which has no such key[ (it has <near>)]",
     "Change key <detail> to <near> in the Pod template, or add <detail> to <subject>.", kNamesFault},
    {kMissingKey,
     "MissingKey",
     {},
     "Add key <detail> to <subject>, or correct the key in the Pod template. The Pod starts by itself once "
     "the key is there."},
    {kSecurityContextDenied, "UserNotNumeric", When(R"~(non-numeric user \(([^)]+)\))~"),
     "Set runAsUser of <container> to the number of user <detail>."},
    {kSecurityContextDenied, "UserIsRoot", When(" runAsNonRoot|non-root policy"),
     "Set runAsUser of <container> to a number other than 0 under which its image works."},
    {kCommandNotRunnable, "WrongArchitecture.Command", When("exec format error"),
     "Build the image of <container> for the platform of node <node>. If the command is a script, give it a "
     "first line such as #!/bin/sh."},
    {kCommandNotRunnable, "CommandNotSplit", When(R"~(exec: "[^"]* )~"),
     "Split \"<subject>\" in the command of <container>, so that each argument is an item of its own."},
    {kCommandNotRunnable, "CommandNotExecutable", When("permission denied"),
     "Make <subject> executable in the image of <container>, or in the volume that holds it."},
    {kCommandNotRunnable, "CommandNotRunnable", "{Container} cannot run its command: {error}",
     "Correct the command of <container>, or add <subject> to its image. If the file is there, check that no "
     "volume hides it, and a script's first line and line ends."},
    {kInvalidContainerConfig, "ConfigNotSynced", When("failed to sync"),
     "Look at the API server: the kubelet on node <node> could not read a Secret or ConfigMap in time."},
    {kInvalidContainerConfig,
     "InvalidContainerConfig",
     {},
     "Correct the variable, mount or security setting of <container> that the error names."},
    {kContainerCreateFailed, "SecurityProfileMissing",
     When("(?:seccomp|apparmor) (?:profile|filter|security|spec|is not)|apparmor failed to|"
          "(?:load|init|generate|setup|apply|get) (?:seccomp|apparmor)"),
     "Put the security profile on node <node>, or correct its name in the securityContext."},
    {kContainerCreateFailed, "MountOfOtherType", When("not a directory|is a directory"),
     "Correct the volumeMounts of <container>: a file is mounted over a directory, or a directory over a "
     "file."},
    {kContainerCreateFailed, "MountInReadOnly", When("read-only file system"),
     "Correct the volumeMounts of <container>: one lies inside another that is read-only."},
    {kContainerCreateFailed, "UserUnknown", When("unable to find user|no users found"),
     "Give <container> a numeric runAsUser, or add the user to its image."},
    {kContainerCreateFailed, "NodeDiskFull", When("no space left"), "Free disk space on node <node>."},
    {kContainerCreateFailed, "MemoryLimitTooLow", When("memory limit"),
     "Raise the memory limit of <container>, and check its unit: 128m is less than a byte, and 128Mi is 128 "
     "mebibytes."},
    {kContainerCreateFailed, "ContainerCreateFailed", "{Container} cannot be started: {error}",
     "Follow the error, and read the log of the container runtime on node <node>."},

    // A container that has run.
    {kInitNotFinishing, "HadNotFinished", "{Container} had not finished"},
    {kInitNotFinishing, "WaitsFor", "; it waits for {dependencies}", "", kNamesFault},
    {kInitNotFinishing, "InitNotFinishing",
     "{Container} ({number} of {all}) is running and has not finished[; its {last} attempt exited with "
     "{code}]",
     "Read the log of <container> for what it waits on, and mend that. If it is meant to keep running, make "
     "it a sidecar with restartPolicy: Always."},
    {kOOMKilled, "NodeOutOfMemory",
     "{Container} was killed for lack of memory {when}; it has no memory limit, so the node ran out",
     "Give <container> a memory request that covers what it uses, so that it gets a node with that much "
     "room."},
    {kOOMKilled, "MemoryLeak", ", which suggests a leak",
     "Look for what grows in <container>. A limit above <detail> only makes it last longer."},
    {kOOMKilled, "LimitTooLowToStart", ", so the limit is too low for it to start",
     "Raise the memory limit of <container> above <detail>, or shrink its heap to fit."},
    {kOOMKilled, "AtMemoryLimit", "{Container} was killed at {its} memory limit of <detail> {when}",
     "Raise the memory limit of <container> above <detail>. If it then dies later, look for what grows."},
    {kOOMKilled, "EndedWithCodeZero", "; it exited with code 0, so the Pod neither goes on nor fails"},
    {kExitsImmediately, "RestartedByRule",
     "{Container} exits with code 0 {when}, and is restarted because one of its restart rules matches",
     "Change the restart rules of <container>, so that exit code 0 does not restart it."},
    {kExitsImmediately, "ExitsImmediately",
     "{Container} exits with code 0 {when}, and is restarted because it is meant to keep running",
     "Keep the main process of <container> in the foreground. If its work is meant to end, run it as a Job "
     "or an init container."},
    {kPostStartHookBlocked, "PostStartHookBlocked",
     "{Container} has started, but its postStart hook has not returned",
     "Find what the postStart hook of <container> waits for and mend that, or remove the hook."},
    {kPostStartHookFailed, "PostStartHookFailed", "{Container} is killed because its postStart hook fails",
     "Mend the postStart hook of <container>, or what it calls. It starts alongside the entry point, so the "
     "app may not be listening yet."},
    {kContainerFailed,
     "AtMemoryLimit",
     {},
     "Raise the memory limit of <container> above <detail>, then recreate the Pod."},
    {kContainerFailed, "CommandNotFound", Exit(127),
     "Add the command that was not found to the image of <container>, or correct its name. Then recreate the "
     "Pod."},
    {kContainerFailed, "NeverStarted", "{Container} could not be started ({error})"},
    {kContainerFailed, "KeptFailing", "{Container} kept failing"},
    {kContainerFailed, "NotRestarted", ", and will not be restarted"},
    {kContainerFailed, "ContainerFailed", "{Container} exited with {code} {when}",
     "Read the log of <container>, mend the fault, then recreate the Pod."},
    {kContainerCrashing, "MayBeKilled", "; no Event shows whether a probe or hook stopped it",
     "Check the probes and the postStart hook of <container> first, then read the end of its log."},
    {kContainerCrashing, "CommandNotFound", Exit(127),
     "A command of <container> was not found, and its log says which. Add it to the image, or correct its "
     "name."},
    {kContainerCrashing, "CommandNotExecutable", Exit(126),
     "A command of <container> could not be run, and its log says which. Make it executable."},
    {kContainerCrashing, "IllegalInstruction", Exit(132),
     "Build the image of <container> for the CPU of node <node>, which lacks an instruction that it uses."},
    {kContainerCrashing, "Aborted", Exit(134),
     "Read the end of the log of <container> for where it died of SIGABRT."},
    {kContainerCrashing, "Killed", Exit(137),
     "Find what kills <container>: look for the out-of-memory killer in the kernel's log on node <node>."},
    {kContainerCrashing, "SegmentationFault", Exit(139),
     "Read the end of the log of <container> for where it died of SIGSEGV."},
    {kContainerCrashing, "Terminated", Exit(143),
     "Find what sends SIGTERM to <container>; the end of its log may say."},
    {kContainerCrashing, "RestartsAll",
     "{Container} {exits} with {code}, for which its restart rule restarts all of the Pod's containers"},
    {kContainerCrashing, "Needs", "; it needs {dependencies}", "", kNamesFault},
    {kContainerCrashing, "ContainerCrashing", "{Container} {exits} with {code} {when}",
     "Read the end of the log of <container> for why it exits with code <code>, and mend that."},
    {kSidecarNotExiting, "IstioRunsOn", When("(?:^| )istio-proxy(?: |$)"),
     "Tell istio-proxy to quit, with a POST to /quitquitquit on its port 15020. Deleting the Pod instead "
     "makes its Job run the work again."},
    {kSidecarNotExiting, "LinkerdRunsOn", When("(?:^| )linkerd-proxy(?: |$)"),
     "Tell linkerd-proxy to quit, with a POST to /shutdown on its port 4191. Deleting the Pod instead makes "
     "its Job run the work again."},
    {kSidecarNotExiting, "SidecarNotExiting",
     "{Container} has completed, but {helpers} {runs} on, so the Pod cannot finish",
     "Tell <container> to quit. Deleting the Pod instead makes its Job run the work again."},

    // Probes.
    {kStartupProbeFailing, "KilledByStartupProbe",
     "{Container} is killed {when} because it never passes its {probe}"},
    {kStartupProbeFailing, "StartupProbeFailing", "{Container} is running but has not passed its {probe}",
     "Check that <container> <probe>. If it is only slow, raise the startup probe's failureThreshold, which "
     "now allows <allowed>."},
    {kReadinessProbeFailing,
     "NetworkProbe",
     {},
     "Check that <container> <probe>, on the Pod's address and not only on localhost. If the probe is right, "
     "its log says why it is not ready."},
    {kReadinessProbeFailing,
     "CommandProbe",
     {},
     "Run the readiness probe's command in <container> to see why it fails. If the probe is right, the log "
     "says why the app is not ready."},
    {kReadinessProbeFailing,
     "ProbeCommand",
     "; the probe cannot run, because {its command} {is unusable}",
     "Add the command to the image, correct its path or mode, or use an httpGet, tcpSocket or grpc probe. "
     "More time for the probe will not help.",
     kNamesFault,
     {"A probe's command cannot run",
      "The command of an exec probe is not in the image or is not executable, so the probe fails however "
      "well the app is.",
      {"@container ['startupProbe','readinessProbe','livenessProbe']", "@container image"},
      "Prefer httpGet, tcpSocket and grpc probes, which need nothing in the image. Minimal images have no "
      "shell and no curl."}},
    {kReadinessProbeFailing,
     "ProbePort",
     "; the probe cannot run, because the container has no port named {port}",
     "Give that name to one of this container's ports, or put the port's number in the probe.",
     kNamesFault,
     {"A probe names an unknown port",
      "The probe gives its port by a name that the container does not declare, so the kubelet never sends "
      "it.",
      {"@container ports", "@container ['startupProbe','readinessProbe','livenessProbe']"},
      "Rename a port and its probes together. A probe cannot use the name of another container's port."}},
    {kReadinessProbeFailing, "ReadinessProbeFailing", "{Container} is running but does not pass its {probe}"},
    {kKilledByLivenessProbe, "NoStartupProbe", "; it has no startup probe to give it time to start",
     "Check that <container> <probe>. If it needs more than <allowed> to start, add a startup probe "
     "(startupProbe), which holds the liveness probe off."},
    {kKilledByLivenessProbe, "KilledByLivenessProbe", "{Container} is killed by its {probe} {when}",
     "Check that <container> <probe> within the liveness probe's timeout, also under load."},

    // Nothing says why.
    {kUnknown, "NothingStarted", "No container has started on node {node}, and {why no Event tells}"},
    {kUnknown, "NotStarted", "{Container} has not started, and {why no Event tells}"},
    {kUnknown, "UnknownReason", "{Container} waits with reason {reason}[: {error}]"},
    {kUnknown, "NotReportedReady",
     "{Container} is running and has no probe to pass, but is not reported ready"},
    {kUnknown, "Unknown", {}, "Read the kubelet's log on node <node>."},

    // Clauses for any cause.
    {kUnknown, "Because", ": {error}"},
    {kUnknown, "CloseName", " (<near> exists)", "", kHint},
    {kUnknown, "OldRevision",
     ". The Pod is of an old revision, and its StatefulSet does not replace a Pod that is not Ready: delete "
     "it to get the new template",
     "Delete Pod <pod>, so that its StatefulSet creates it again from the newer template.",
     kHint | kNamesFault},
    {kUnknown, "AlsoDeleted", ". The Pod was deleted {duration} ago, at {time}"},
    {kUnknown, "JobReached", "The Job reached its {limit} before its app ever ran. "},
    {kUnknown, "Published", "{message of an annotation}"},

    // Sentences that follow a finding's while they hold.
    {kUnknown, "RunningAgain", " It is running again."},
    {kUnknown, "UsualRun", " It has run for {duration}; it usually takes {duration}."},
    {kUnknown, "UsualReadiness", " It has run for {duration}; it usually takes {duration} to become ready."},
    {kUnknown, "UsualWait", " It has waited for {duration}; it usually takes {duration}."},
    {kUnknown, "DependencyOnItsWay", " It is waiting for {dependency}, which {is on its way}."},
    {kUnknown, "DependencyArrived", " {Dependency} has {arrived} since, so it gets one more attempt."},

    // What was edited before a container began to fail, and where its siblings do not.
    {kUnknown, "Edited", ". {Kind} {name} was {edited} at {time}[ by {manager}], after the last good start",
     "", kHint},
    {kUnknown, "EditedBeforePod",
     ". {Kind} {name} was {edited} at {time}[ by {manager}], in the hour before this Pod started", "", kHint},
    {kUnknown, "OnlyOnNode", " It fails only on {node} ({Pods}), and is Ready on other nodes ({Pods})."},
    {kUnknown, "OnlyOnNodes",
     " It fails only on the {arm64} nodes ({Pods}), and is Ready on others ({Pods})."},
    {kUnknown, "OnlyInZone", " It fails only in zone {zone} ({Pods}), and is Ready in others ({Pods})."},

    // A Job that has failed.
    {kJobFailed, "JobHasFailed", "Job {name} has failed ({reason})"},
    {kJobFailed, "JobUnread", "Job {name} has failed[: {reason}]; its Pods have not been read yet"},
    {kJobFailed, "JobUnseen", " Its Job cannot be seen, and has no newer Pod."},
    {kJobFailed, "JobRetries", " Its Job has not given up yet."},
    {kJobFailed, "AfterJob", " A failed Job never runs again, so delete it before you apply it anew."},
    {kJobFailed, "AfterJobOfCronJob",
     " A failed Job never runs again, but its CronJob starts the next as scheduled."},
    {kJobFailed, "JobBackOffLimit", "Its Pods failed more often than it allows"},
    {kJobFailed, "JobPodsGone", ". None of its Pods is left to show an exit code or a log"},
    {kJobFailed, "JobPodsUnsaved", ". The input has none of its Pods, to show an exit code or a log"},
    {kJobFailed, "JobDeadline", "It had not finished when its activeDeadlineSeconds ran out",
     "Find the log of its last run, in your log store if its Pods are gone. If it was only slow, raise "
     "activeDeadlineSeconds."},
};

}  // namespace podstall::diagnosis::rows
