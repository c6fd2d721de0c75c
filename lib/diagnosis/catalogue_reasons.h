#pragma once

#include "diagnosis/catalogue_row.h"

// The catalogue: why a container fails, by its own error or its probe's. Each sentence can follow "because"
// or "reports that". These rows hold under any cause, and a fix may use the {values} of its row as <values>.
namespace podstall::diagnosis::rows {

using enum Cause;

constexpr SubcauseRow Reason(std::string_view name, const char* sentence, std::string_view fix,
                             std::string_view meaning, Commands commands) {
  return {
      kContainerCrashing,
      name,
      sentence,
      fix,
      kPublic | kNamesFault,
      {"", meaning, commands, "End the pipeline with podstall wait, which fails such a rollout at once."}};
}

// A case of the Reason before it. Without a fix, it has that one's.
constexpr SubcauseRow Case(std::string_view name, const char* sentence, std::string_view fix = "") {
  return {kContainerCrashing, name, sentence, fix, kNamesFault};
}

inline constexpr std::string_view kSeeServices = "kubectl get services,endpointslices -n <namespace>";
inline constexpr std::string_view kSeeVariables = "@container env";
inline constexpr Commands kSeeMounts{"@container securityContext", "@spec securityContext",
                                     "@container volumeMounts"};
inline constexpr Commands kSeeProbes{"@container ['startupProbe','readinessProbe','livenessProbe']",
                                     "@container ports"};

inline constexpr SubcauseRow kOfReasons[] = {
    // What leads up to a reason.
    {kUnknown, "ExitsBecause", "{Container} {exits} because "},
    {kUnknown, "FailedBecause", "{Container} has failed because "},
    {kUnknown, "ProbeFailsBecause", ", because "},
    {kUnknown, "WaitsBut", ", but "},
    {kUnknown, "KeepsReporting", "; {it} keeps reporting that "},
    {kContainerCrashing, "LastError", "[: {quote}]",
     "Mend what the last error of <container> says. Its log has more."},
    {kUnknown, "RepeatedError", "[; {it} keeps reporting: {quote}]"},

    // Servers.
    Reason(
        "HostNotFound", "it cannot resolve {host}[, although Service {service} exists]",
        "Check the name that <container> looks up. If it is right, check the Pod's dnsPolicy and dnsConfig, "
        "and that the cluster's DNS answers and can reach its upstream servers.",
        "A name does not resolve.", {kSeeServices, "@spec dnsPolicy"}),
    Case("HostNotFound.NoService", "host {host} does not exist[ (Service {near} does)]",
         "Change <host> to <near> where <container> names it."),
    Case("HostNotFound.Withheld", "it cannot resolve a host",
         "Check the name in the last error of <container>, which podstall explain shows. If it is a piece of "
         "a "
         "password, escape that in its URL, or take the host from the right key."),
    Case("HostNotFound.NewService", "host {host} did not exist; its Service has been created since",
         "Wait for the next restart, or delete the Pod to skip the back-off."),
    Case("HostNotFound.NoResolver", "no DNS server answers its lookup of {host}",
         "Check that the cluster's DNS runs, and that no NetworkPolicy keeps the Pod from port 53."),
    Case("HostNotFound.DnsPolicy",
         "it cannot resolve host {host}: with {setting}, it does not ask the cluster's DNS",
         "Set the Pod's dnsPolicy to ClusterFirst, or to ClusterFirstWithHostNet if it has hostNetwork."),
    Case("HostNotFound.Domain",
         "it cannot resolve host {host}: Service {service} exists, but the cluster's domain may not be "
         "{domain}",
         "End the name with .svc, and leave <domain> out. The Pod's /etc/resolv.conf shows the cluster's "
         "domain."),
    Reason("ConnectionRefused", "{server} refuses its connection[ on port {port}][ (targetPort {target})]",
           "Check that the server runs and listens on that port, on its own address and not only on "
           "localhost. If it is back, the next restart mends this.",
           "Nothing accepts a connection at an address.", {kSeeServices}),
    Case("ConnectionRefused.OwnPod", "nothing in its own Pod listens on {address}",
         "In a Pod, localhost is the Pod itself. Give <container> the name of the server's Service, or start "
         "the "
         "sidecar that should listen there."),
    Case("ConnectionRefused.Sibling", "container {other} does not listen on port {port}[, but on {ports}]",
         "Have container <other> listen on port <port>, or point <container> at the port that it uses."),
    Reason("ConnectionTimedOut", "its connection to {server}[ on port {port}] times out",
           "Check that the server runs, and then the NetworkPolicies, firewalls and routes on the way to it. "
           "If it is back, the next restart mends this.",
           "An address does not answer.", {kSeeServices, "kubectl get networkpolicies -n <namespace>"}),
    Reason("CredentialsRejected", "{server} rejects its {credentials}[, which {come from}]",
           "Give <container> the credentials that the server has, or change them on the server. A database "
           "keeps "
           "the password of its first start, even if its Secret is made anew.",
           "A server refuses a password or a token, or gets none.", {kSeeVariables}),
    Case("CredentialsRejected.NoneSent", "{server} requires {credentials}, and it sends none",
         "Give <container> the server's credentials, from a Secret."),
    Case("CredentialsRejected.NoToken",
         "it finds no token of service account {account} for the Kubernetes API",
         "Set automountServiceAccountToken: true on the Pod, and have <container> use the in-cluster "
         "configuration."),
    Case("CredentialsRejected.NoIdentity",
         "it finds no credentials for {server}; it runs as service account {account}",
         "Bind service account <account> to an identity in <server>, then recreate the Pod."),
    Reason("CertificateRejected", "TLS with {server} fails[: {quote}]",
           "Give both sides a valid certificate, and the authority that signed the other's.",
           "A TLS certificate is not trusted, has expired, or is for another name.",
           {"@container volumeMounts"}),
    Case("CertificateRejected.Expired",
         "a certificate for its TLS with {server} has expired or is not yet valid",
         "Renew the certificate, and restart what has loaded the old one."),
    Case("CertificateRejected.Authority", "it does not trust the authority of the certificate of {server}",
         "Give <container> the certificate of that authority, or have the server send its whole chain."),
    Case("CertificateRejected.Name", "the certificate of {server} is for another name",
         "Call the server by a name that its certificate has, or add this name to the certificate."),
    {kUnknown, "CertificatesFrom", " (it mounts Secret {secret})"},
    Reason("AccessDenied", "{server} denies it access[; it runs as service account {account}][: {quote}]",
           "Grant the identity that <container> uses the right that the error names.",
           "A server knows who asks, and does not allow it.",
           {"kubectl auth can-i <verb> <resource> --as=system:serviceaccount:<namespace>:<account> -n "
            "<namespace>",
            "kubectl get serviceaccount <account> -n <namespace> -o yaml"}),
    Case("AccessDenied.Kubernetes", "service account {account} may not {verb} {resource} in {where}",
         "Bind service account <account> to a Role that allows <verb> on <resource>."),
    Case("AccessDenied.Cluster", "service account {account} may not {verb} {resource} across the cluster",
         "Bind service account <account> to a ClusterRole that allows <verb> on <resource>."),
    Reason("ServerUnavailable", "{server} answers that it {cannot serve}[: {quote}]",
           "Look at the server. The container recovers once that serves again.",
           "A server answers that it is full, read-only or starting.", {kSeeServices}),
    Reason("DatabaseMissing", "{database} does not exist[ on {server}][; Job {job} has failed]",
           "Create what is missing, as by running the migration, or correct the name that <container> uses.",
           "A database, a user or a table does not exist.",
           {"kubectl get jobs -n <namespace>", kSeeVariables}),

    // Files.
    Reason("PermissionDenied",
           "it gets \"permission denied\" for {path}[ in {volume}][; it runs as user {user}]",
           "Give the user of <container> the right to that file, or run it as the user that the image "
           "expects. A folder of the image that it must write to needs an emptyDir, and root needs the "
           "capability CHOWN to change owners.",
           "The container's user may not use a file.", kSeeMounts),
    Case("PermissionDenied.NoFsGroup",
         "it cannot write to {path}: it runs as {user}, and volume {volume} has no fsGroup",
         "Set securityContext.fsGroup on the Pod. If the volume ignores that, as hostPath and NFS do, change "
         "its "
         "owner in an init container."),
    Case("PermissionDenied.Owner",
         "it cannot write to {path}: it runs as {user}, and fsGroup does not apply to {volume}",
         "Change the owner of that folder on the node, or in an init container that runs as root."),
    Case("PermissionDenied.Exec", "{path}[ in {volume}] is not executable",
         "Make the file executable: in the image, or by the defaultMode of its volume."),
    Reason("ReadOnlyFilesystem", "it cannot write to {path}: the file system is read-only",
           "Mount a volume that can be written to where <container> writes. If one is there, look for disk "
           "errors on "
           "its node.",
           "The container writes to a file system that is read-only.", kSeeMounts),
    Case("ReadOnlyFilesystem.Root",
         "it cannot write to {path}: readOnlyRootFilesystem makes its image read-only",
         "Mount an emptyDir at each folder that <container> writes to."),
    Case("ReadOnlyFilesystem.Mount", "it cannot write to {path}: {volume} is mounted read-only",
         "Have <container> write elsewhere, or take readOnly off the mount. A ConfigMap or Secret is always "
         "read-only: copy it to an emptyDir first."),
    Reason("DiskFull", "there is no space left[ for {path}][ in {volume}][; it mounts claim {claim}]",
           "Free some space, or enlarge the volume. Outside a claim, it is the node's disk or an emptyDir's "
           "sizeLimit.",
           "A volume or the node's disk is full.",
           {"kubectl get pvc -n <namespace>", "@container volumeMounts"}),
    Reason("FileMissing", "{path} does not exist[ in {volume}][ ({near} does)]",
           "Correct the path, or put the file there. A volume hides what the image has under its mountPath.",
           "A file, or the interpreter of a script, does not exist.",
           {"@container volumeMounts", "@spec volumes"}),
    Case("FileMissing.Exec", "{path} cannot be executed: it is missing, or its interpreter is",
         "Check the path, then a script's first line and line ends, and that a binary is built for the "
         "image's C "
         "library."),
    Case("FileMissing.LineEnds", "{path}, from ConfigMap {configmap}, has Windows line ends (CRLF)",
         "Save the script in ConfigMap <configmap> with Unix line ends."),

    // Ports.
    Reason(
        "PortInUse", "{port} is already in use[ on {its node}]",
        "Give <container> another port, or stop what has this one. All containers of a Pod share its ports.",
        "Another process has the port.", {"@spec containers[*].ports"}),
    Case("PortInUse.Sibling", "port {port} is already in use: container {other} has it too",
         "Give <container> or <other> another port than <port>. All containers of a Pod share its ports."),
    Reason("PortNotAllowed",
           "it may not bind port {port}: it runs as {user}, and ports below 1024 are privileged",
           "Have <container> listen on a port above 1023, and point the Service's targetPort at that. Or "
           "give the Pod "
           "the sysctl net.ipv4.ip_unprivileged_port_start=0.",
           "A user other than root binds a port below 1024.", kSeeMounts),

    // Settings and the image.
    Reason("VariableMissing", "a variable that it needs is not set[: {quote}]",
           "Set the variable in the env of <container>.", "An environment variable is not set.",
           {kSeeVariables}),
    Case("VariableMissing.Unset", "variable {variable} is not set",
         "Set <variable> in the env of <container>."),
    Case("VariableMissing.Misspelt", "variable {variable} is not set ({near} is)",
         "Rename <near> to <variable>, or set <variable> too."),
    Case("VariableMissing.Empty", "it finds no value in variable {variable}[, which {comes from}]",
         "Give <variable> a value."),
    Reason(
        "ConfigInvalid", "its configuration is not valid[: {quote}]",
        "Correct the setting that the error names, in the command line, variables or files of <container>.",
        "The program rejects a setting or a configuration file.",
        {"@container command", "@container args", kSeeVariables}),
    Case("ConfigInvalid.ConfigMap", "its configuration from ConfigMap {configmap} is not valid[: {quote}]",
         "Correct ConfigMap <configmap>."),
    Case("ConfigInvalid.Secret", "its configuration from Secret {secret} is not valid[: {quote}]",
         "Correct Secret <secret>."),
    Case("ConfigInvalid.Variable",
         "it rejects the value of variable {variable}[, which {comes from}][: {quote}]",
         "Correct the value of <variable>."),
    Case("ConfigInvalid.ServiceLink",
         "the kubelet sets {variable} to a tcp:// address, as there is a Service {service}",
         "Set enableServiceLinks: false on the Pod, or set <variable> yourself."),
    Reason("ModuleMissing", "image {image} lacks {module}",
           "Add it to the image of <container>, or correct its name. Check that no volume hides it.",
           "A module, a library or a command is not in the image.", {"@container image"}),
    Reason("WrongArchitecture", "its program is not built for its node's architecture[, {arch}]",
           "Build the image for that architecture too, or select other nodes by the label "
           "kubernetes.io/arch. If the "
           "command is a script, give it a first line such as #!/bin/sh.",
           "The node's CPU cannot run the program.",
           {"kubectl get nodes -L kubernetes.io/arch", "@container image"}),
    Reason("OutOfMemory", "its heap[ ({setting})] is exhausted[; its memory limit is {limit}]",
           "Raise the heap's size, and the memory limit with it. If it then dies later, look for what grows.",
           "A language's heap is full, although the kernel has killed nothing.", {"@container resources"}),

    // Probes.
    Reason("ProbeWrongPort", "it listens on port {ports}, not on {port}",
           "Point the probe at the port that <container> listens on, or have it listen on the probe's.",
           "The probe asks a port on which the app does not listen.", kSeeProbes),
    Case("ProbeWrongPort.Undeclared", "nothing listens on port {port}; it declares port {ports}",
         "Point the probe at port <ports>. If <port> is right, the log says why <container> does not listen "
         "there."),
    Reason("ProbeWrongProtocol", "port {port} does not speak {protocol}",
           "Use a tcpSocket probe, or a command of the server's own client.",
           "The probe and the port speak different protocols.", kSeeProbes),
    Case("ProbeWrongProtocol.Grpc", "port {port} speaks gRPC or HTTP/2, and does not speak HTTP/1",
         "Use a grpc probe, or a tcpSocket probe."),
    Case("ProbeWrongProtocol.Scheme", "port {port} speaks {scheme}, which is not the probe's scheme",
         "Set the probe's scheme to <scheme>."),
    Case("ProbeWrongProtocol.NoHealth", "it does not serve gRPC health checks on port {port}",
         "Register the gRPC health service in <container>, or use a tcpSocket probe."),
    Reason("ProbeWrongPath", "it answers {path} with 404",
           "Give the probe a path that <container> serves, with any prefix that the app runs under.",
           "The app has nothing at the probe's path.", kSeeProbes),
    Reason("ProbeTooEarly", "it has not begun to listen in the {time} that the probe allows",
           "Give <container> more time to start: raise the failureThreshold of its startup probe.",
           "The probe kills an app that is still starting.", kSeeProbes),
    Case("ProbeTooEarly.NoStartupProbe",
         "it has not begun to listen in the {time} that the probe allows; it has no startup probe to give it "
         "time to "
         "start",
         "Add a startup probe (startupProbe) to <container>, which holds the liveness probe off."),
    Reason("ListensOnLoopback", "it listens on {address}, where the kubelet cannot reach it",
           "Have <container> listen on 0.0.0.0. Services cannot reach a loopback address either.",
           "The app listens only on 127.0.0.1.", {"@container command", "@container args", kSeeVariables}),
    {kContainerCrashing, "ProbeTimesOut", "; it does not answer within the probe's timeout of {timeout}",
     "Find what makes <container> slow to answer, such as its CPU limit or a dependency that the check "
     "calls. Or "
     "raise the probe's timeoutSeconds.",
     kNamesFault},
    {kContainerCrashing, "ProbeRefused", "; nothing listens on port {port}",
     "Check that <container> is meant to listen on port <port>, and not only on localhost. If so, its log "
     "says why it does not."},
    {kUnknown, "ProbeStatus", "; it answers with status {status}"},
};

}  // namespace podstall::diagnosis::rows
