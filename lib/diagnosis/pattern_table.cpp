#include "diagnosis/patterns.h"

// The first row that matches decides, so a row that rules a reading out stands before that reading.
//
// Names of images, hosts and objects can hold any word or number, but never a space. So each
// alternative is a phrase of several words, or a whole link of Go's error chain (": word: ").
// Text arrives with its quotes unescaped and its white space collapsed.
//
// Every row has a sample in test/data/wordings.txt.
namespace podstall::diagnosis {
namespace {

using enum Cause;
using enum Source;

// clang-format off
constexpr PatternRow kPatterns[] = {
    // Pulls. Faults of the name or the node, and answers that prove nothing, borrow a registry's words.
    {kPull, kInvalidImageName,
     R"~(invalid reference format|couldn't parse image (?:name|reference)|)~"
     R"~(failed to apply default image tag|short name mode is enforcing|short-name resolution enforced|)~"
     R"~(did not resolve to an alias)~"},
    {kPull, kImageNeverPull, R"~(not present with pull policy of Never)~"},
    {kPull, kImagePullFailed,
     R"~(no space left on device|read-only file system|pull QPS exceeded|quota (?:has been )?exceeded on|)~"
     R"~(source image rejected|signature (?:validation|verification) failed|content digest \S+ not found|)~"
     R"~(dial unix |error getting credentials)~"},
    // A server's error may quote its upstream's. A 403 in HTML, or for a layer after the manifest was
    // served, is more likely a firewall's than the registry's.
    {kPull, kImagePullFailed,
     R"~([ "]50\d \(?(?:Internal Server|Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time)|)~"
     R"~((?:status|status ?code|code from registry):? 5\d\d(?:[ ,:]|$)|)~"
     R"~(error parsing HTTP 403 response body|)~"
     R"~(httpReade?r?Seeker: \S+ open: [^"]*/blobs/\S+ 403 Forbidden(?:$|[^ ]))~"},
    // containerd ends this one in "not found", under the code NotFound.
    {kPull, kImagePlatformMismatch,
     R"~(no match for platform|no matching manifest for|no image found in (?:manifest list|image index)|)~"
     R"~(does not (?:match|provide) (?:the specified|the expected|any) platform|)~"
     R"~(cannot be used on this platform|image is incompatible with a \S+ host)~"},
    {kPull, kRegistryRateLimited,
     R"~(too many requests|(?:^|: )toomanyrequests(?:[:;,\]]|$)|pull rate limit|rate (?:limit )?exceeded|)~"
     R"~(data limit exceeded|(?:status|status ?code|code from registry|parsing HTTP):? 429(?:[ ,:]|$)|)~"
     R"~(gress is over the account limit)~"},
    // Go words a proxy's refusal as the bare status text, straight after the URL.
    {kPull, kRegistryUnreachable,
     R"~(proxyconnect tcp: (?:dial|EOF|read|tls: first)|Proxy Authentication Required|)~"
     R"~((?:Head|Get|Post) "?https?://\S+: (?:Forbidden|Bad Gateway|Service Unavailable|Gateway Time-?out))~"},
    // CRI-O lists the mirrors' errors before the registry's own. A mirror may well lack an image. Where
    // the registry is out of reach too, the cluster may or may not be meant to reach it.
    {kPull, kImageUnauthorized,
     R"~(Mirrors also failed: .*\]\): \S+ [^\[]*: (?:unauthorized|denied)(?:[:;,\]]|$))~"},
    {kPull, kImagePullFailed,
     R"~(Mirrors also failed: .*: (?:manifest unknown|name unknown|unauthorized).*\]\): \S+ pinging)~"},
    // A kubelet tries each credential in turn and lists every error. One that got as far as "not found"
    // outweighs the others' refusals.
    {kPull, kImageNotFound,
     R"~((?:^|: )(?:manifest|name) unknown|"(?:MANIFEST|NAME)_UNKNOWN"|manifest for \S+ not found|)~"
     R"~(/[\w.-]+[:@]\S+: not found|failed to resolve (?:reference|image):? (?:"\S+ )?\S+: not found|)~"
     R"~((?:repository|artifact|tag|image|project) \S+ (?:not found|was deleted or has expired)|)~"
     R"~(requested image not found|repository name not known|/manifests/\S+ 404 Not Found|)~"
     R"~(reading manifest \S+ in \S+ (?:StatusCode: 404|error parsing HTTP 404|(?:unknown: )?not found))~"},
    {kPull, kImageUnauthorized,
     R"~(pull access denied|does not exist or may require|401 \(?Unauthorized|403 \(?Forbidden|)~"
     R"~((?:^|: )(?:unauthorized|denied)(?:: |[;,\]]|$)|authentication (?:is )?required|)~"
     R"~(authorization failed|)~"
     R"~(no basic auth credentials|access to the (?:requested )?resource is (?:denied|not authorized)|)~"
     R"~(invalid username/password|incorrect username or password|authorization token has expired|)~"
     R"~((?:status|status ?code|code from registry|parsing HTTP):? 40[13](?:[ ,:]|$))~"},
    {kPull, kRegistryCertificate,
     R"~((?:^|: )x509: |failed to verify certificate|server gave HTTP response to HTTPS client|)~"
     R"~(tls: (?:first record does not look|(?:bad|unknown|expired) certificate|certificate required|)~"
     R"~(handshake failure))~"},
    {kPull, kRegistryUnreachable,
     R"~(dial (?:tcp|udp)[46]?[ :]|no such host|i/o timeout|connection (?:refused|timed out|)~"
     R"~(reset by peer)|)~"
     R"~(no route to host|network is unreachable|TLS handshake timeout|server misbehaving|)~"
     R"~(failure in name resolution|while (?:awaiting headers|waiting for connection)|)~"
     R"~(awaiting response headers|)~"
     R"~((?:Head|Get|Post) "?https?://\S+: (?:EOF|unexpected EOF|context deadline exceeded))~"},

    // Containers: the kubelet's own checks.
    {kCreate, kMissingKey,
     R"~(couldn't find key (?P<detail>\S+) in Secret (?:[^/ ]+/)?(?P<subject>[\w.-]+))~", "secret/"},
    {kCreate, kMissingKey,
     R"~(couldn't find key (?P<detail>\S+) in ConfigMap (?:[^/ ]+/)?(?P<subject>[\w.-]+))~", "configmap/"},
    {kCreate, kMissingSecret, R"~((?:^|[ "])secrets? "(?P<subject>[^"]+)" not found)~"},
    {kCreate, kMissingConfigMap, R"~((?:^|[ "])configmaps? "(?P<subject>[^"]+)" not found)~"},
    {kCreate, kSecurityContextDenied,
     R"~(container has runAsNonRoot|breaks non-root policy|privileged containers are not allowed)~"},
    {kCreate, kVolumeMountFailed,
     R"~(failed to (?:prepare subPath|create subPath directory) for volumeMount "(?P<subject>[^"]+)")~"},
    {kCreate, kVolumeMountFailed, R"~((?:^|: )ImageVolumeMountFailed: |failed to mount image volume)~"},
    {kCreate, kInvalidContainerConfig,
     R"~(environment variable key "[^"]*" not found in file|couldn't parse env file)~"},
    {kCreate, kInvalidContainerConfig,
     R"~(must not contain '\.\.'|must not be an absolute path|missing value for \S+$|cannot find volume ")~"},
    // Containers: the runtime. A hook, a shim or runc itself is the node's program, not the image's.
    {kCreate, kContainerCreateFailed,
     R"~(error (?:running|executing) (?:\w+ )?hook|unable to retrieve OCI runtime error|fork/exec /)~"},
    {kCreate, kCommandNotRunnable,
     R"~((?:^|^Error: |container (?:process|init)(?: caused)?:? "?)exec: "(?P<subject>[^"]*)":)~"},
    {kCreate, kCommandNotRunnable,
     R"~((?:executable file|error finding executable) [`"](?P<subject>[^`"]*)[`"] (?:not found|in PATH))~"},
    {kCreate, kCommandNotRunnable,
     R"~((?:^|: )exec (?:container process (?:\(.*\) )?)?`?(?P<subject>[^ `]+)`?: (?:no such file|)~"
     R"~(exec format|permission denied))~"},
    {kCreate, kCommandNotRunnable,
     R"~(no command specified|exec user process caused|exec format error|: open executable: |)~"
     R"~(exists but it is not executable|CreateProcess.*The system cannot find the file specified)~"},
    {kCreate, kOOMKilled, R"~(container init was OOM-killed)~"},

    // Volumes. What a CSI driver reports, or needs for itself, is not the Pod's configuration: only the
    // kubelet's own plugins put "not found" straight after the volume's name.
    {kMount, kVolumeMultiAttach,
     R"~((?:Multi-Attach error|Waiting for detach) for volume "(?P<subject>[^"]+)")~"},
    {kMount, kVolumeAttachFailed,
     R"~((?:AttachVolume\.\w+|WaitForAttach) failed for volume "(?P<subject>[^"]+)")~"},
    {kMount, kVolumePermissionChange, R"~(Setting volume ownership for)~"},
    {kMount, kMissingSecret,
     R"~(SetUp failed for volume "[^"]+" ?: (?:\[(?:.*, )?)?secrets? "(?P<subject>[^"]+)" not found)~"},
    {kMount, kMissingConfigMap,
     R"~(SetUp failed for volume "[^"]+" ?: (?:\[(?:.*, )?)?configmaps? "(?P<subject>[^"]+)" not found)~"},
    {kMount, kMissingKey, R"~(references non-existent (?:secret|config) key: (?P<detail>[\w.-]+))~"},
    {kMount, kUnboundClaim,
     R"~(error processing PVC "?(?:[^/ ]+/)?"?(?P<subject>[\w.-]+)"?: )~"
     R"~((?:PVC is not bound|PVC is being deleted|.*persistentvolumeclaims "[^"]+" not found))~"},
    {kMount, kVolumeNodeConflict, R"~(NodeAffinity check failed for volume "(?P<subject>[^"]+)")~"},
    {kMount, kVolumeMountFailed,
     R"~((?:failed for volume "|unmounted volumes=\[)(?P<subject>[^"\] ]+)["\]])~"},

    // Sandboxes. The pause image is the runtime's, whatever its registry says.
    {kSandbox, kSandboxFailed,
     R"~(failed (?:to get sandbox|pulling|to pull) image|initializing source docker://)~"},
    {kSandbox, kNoPodAddress,
     R"~(failed to assign an IP address|not enough IPs available|could not allocate IP in range|)~"
     R"~(no (?:more )?(?:IPs?|IP address(?:es)?|addresses) (?:currently |are )?available|)~"
     R"~(no (?:more )?(?:free|available) (?:IPs?|address(?:es)?|(?:affine )?blocks)(?:[ ,:;"/]|$)|)~"
     R"~((?:range|subnet) is full|CIDR ranges are exhausted|(?:IP|address) pools? (?:is |are )?exhausted|)~"
     R"~(assigned 0 out of \d+ requested|IPAM allocated only 0|all IP addresses used out|)~"
     R"~(does not have enough free addresses|: Insufficient(?:FreeAddressesInSubnet|CidrBlocks): )~"},
    {kSandbox, kNetworkSetupFailed,
     R"~(failed to (?:set ?up|destroy) network for|failed to set up sandbox container \S+ network|)~"
     R"~(failed to create pod network sandbox|network is not ready|network ?plugin (?:\S+ )?(?:failed|)~"
     R"~(returns|is not)|)~"
     R"~(plugin type=|cni (?:plugin|config|configuration|network|request) |)~"
     R"~(failed to (?:find network info|get network status)|netplugin failed)~"},

    // The scheduler's reasons, one at a time. They are anchored, because other schedulers and
    // autoscalers quote them inside messages that mean something else.
    {kScheduler, kNoUsableNodes,
     R"~(^no nodes available to schedule|^node\(s\) were (?:unschedulable|not ready))~"},
    {kScheduler, kNoUsableNodes,
     R"~(^node\(s\) had (?:untolerated )?taint \{(?P<subject>node\.(?:cloudprovider\.)?kubernetes\.io/)~"
     R"~((?:not-ready|unreachable|unschedulable|\w+-pressure|network-unavailable|out-of-service|)~"
     R"~(uninitialized|shutdown)):)~"},
    {kScheduler, kUntoleratedTaint, R"~(^node\(s\) had (?:untolerated )?taint(?: \{(?P<subject>[^:}]+))?)~"},
    {kScheduler, kNodeAffinityMismatch,
     R"~(^node\(s\) didn't match (?:(?:Pod's|scheduler-enforced) node affinity|node selector|)~"
     R"~(the requested node name)|)~"
     R"~(^node\(s\) didn't satisfy plugin(?:\(s\))? \[?NodeAffinity\]?$|^pod affinity terms conflict)~"},
    {kScheduler, kHostPortConflict, R"~(^node\(s\) didn't have free ports)~"},
    {kScheduler, kInsufficientResources, R"~(^(?:Insufficient|Too many) (?P<subject>\S+)$)~"},
    {kScheduler, kInsufficientResources, R"~(^node\(s\) exceed max (?P<subject>volume count))~"},
    {kScheduler, kUnboundClaim,
     R"~(^(?:running \w+ (?:plugin "\w+"|filter plugin[^:]*): )?)~"
     R"~((?:waiting for ephemeral volume controller to create the )?)~"
     R"~(persistentvolumeclaim "(?P<subject>[^"]+)")~"},
    {kScheduler, kUnboundClaim,
     R"~(^pod has unbound (?:immediate )?PersistentVolumeClaims|^PVC \S+ was not created for pod|)~"
     R"~(^node\(s\) (?:didn't find available persistent volumes|did not have enough free storage|)~"
     R"~(.* non-existent pv)|)~"
     R"~(^persistentvolume "[^"]+" not found|^running \w+ plugin "VolumeBinding": (?:binding volumes|)~"
     R"~(error getting PVC))~"},
    {kScheduler, kVolumeNodeConflict,
     R"~(^node\(s\) (?:had volume node affinity conflict|didn't match PersistentVolume's node affinity)|)~"
     R"~(^node\(s\) (?:had no available volume zone|didn't satisfy plugin.*VolumeBinding))~"},
    {kScheduler, kVolumeMultiAttach,
     R"~(^node.* ReadWriteOncePod access.mode|^node\(s\) had no available disk)~"},
    {kScheduler, kPlacementRulesUnmet,
     R"~(^node\(s\) didn't (?:match|satisfy) (?:pod topology spread|pod (?:anti-)?affinity|)~"
     R"~(existing pods anti-affinity))~"},
    {kScheduler, kDeviceClaimPending,
     R"~(^cannot (?:allocate all claims|schedule extended resource claim)|)~"
     R"~(^timed out trying to allocate devices|^running "DynamicResources" \w+ plugin|)~"
     R"~(^(?:waiting for .*|could not find |pod "[^"]+": )?resource ?claim(?:\.resource\.k8s\.io)? |)~"
     R"~(^(?:request \S+ )?device class \S+ does not exist|^running \w+ plugin "DynamicResources")~"},

    // Admission. A webhook that answers "no" has not failed, whatever its answer quotes.
    {kAdmission, kPodCreationRefused, R"~(admission webhook "(?P<subject>[^"]+)" denied the request)~"},
    {kAdmission, kPodCreationRefused, R"~((?:ValidatingAdmissionPolicy|forbidden: policy) '(?P<subject>[^']+)')~"},
    {kAdmission, kWebhookFailed, R"~(failed calling (?:admission )?webhook "(?P<subject>[^"]+)")~"},
    {kAdmission, kQuotaExceeded, R"~((?:exceeded|failed) quota: (?P<subject>[\w.-]+))~"},
    {kAdmission, kQuotaExceeded, R"~(insufficient quota to (?:match|consume))~"},
    {kAdmission, kPodSecurityDenied,
     R"~(violates PodSecurity "|PodSecurityPolicy: unable to admit|)~"
     R"~(unable to validate against any (?:security context constraint|pod security policy))~"},
    {kAdmission, kPodCreationRefused, R"~((?:serviceaccount|RuntimeClass) "(?P<subject>[^"]+)" not found)~"},
    {kAdmission, kPodCreationRefused, R"~(no PriorityClass with name (?P<subject>\S+) was found)~"},
};
// clang-format on

}  // namespace

std::span<const PatternRow> BuiltInPatterns() { return kPatterns; }

}  // namespace podstall::diagnosis
