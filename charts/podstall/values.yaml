# values.schema.json checks these values, so a misspelt key fails the install.

image:
  repository: ghcr.io/podstall/podstall
  # Empty means the chart's appVersion.
  tag: ""
  # Such as sha256:0123...; it takes the place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

nameOverride: ""
fullnameOverride: ""
# Added to every object of the chart, and to podstall's Pods.
commonLabels: {}

# Leaves the Pods' user to OpenShift, and fits the rules and dashboards to its monitoring for
# user-defined projects.
openshift: false

# For a store that holds many clusters: the labels that tell them apart, such as [cluster]. The rules
# keep them, and the dashboards get a variable for each.
keepLabels: []

# One replica leads. The others watch with a warm cache, and take over within 30 seconds.
replicaCount: 2

# The controller's configuration file; docs/configuration.md describes every key. It is reloaded
# without a restart, and a bad one leaves the last good one in force. A change to what is watched
# (namespaces.watch, selector, evidence but for logs), to ownerLabels or to log.format rolls the
# replicas instead.
config:
  namespaces:
    # Exact names. Empty means all. With names, rights on Pods are granted by a Role in each.
    watch: []
    # Names or * globs.
    skip: []
  # A label selector for Pods.
  selector: ""
  # Whether the annotations podstall.io/ignore, stall-after and slow-start are honoured.
  allowOverrides: true
  # How long is too long, such as {stages: {Init: 10m}, causes: {ImagePullSlow: 20m}}.
  limits:
    # Give a wait with a default limit the time that its workload usually needs; see docs/startup.md.
    learn: true
  # Labels or annotations that name a workload's owner, such as [team]. They are copied from the
  # workload, or else its Namespace, onto metrics and alerts; docs/alerts.md shows how to route by them.
  ownerLabels: []
  # The custom resources to watch, such as [cert-manager, externalsecrets.external-secrets.io], and rows
  # of your own; see docs/operators.md. Each grants list and watch on its kind. A change rolls the replicas.
  customResources: []
  # Switching off annotations drops the right to patch Pods; events, the right to create Events.
  outputs:
    annotations: true
    events: true
    metrics: true
  # What is watched beside Pods. Switching one off drops the right to read it.
  evidence:
    events: true
    nodes: true
    namespaces: true
    owners: true
    # PersistentVolumeClaims.
    claims: true
    # Names the volume that nearly fits a claim. It needs a ClusterRole.
    persistentVolumes: true
    # What it takes to follow a stall to its root: Services, EndpointSlices, NetworkPolicies,
    # Deployments and StorageClasses.
    roots: true
    # Of those, the one that needs a ClusterRole.
    storageClasses: true
    # Lets podstall find a host name that a container takes from a ConfigMap. It is off because
    # it grants the right to read every ConfigMap of the watched namespaces.
    configMaps: false
    # Lets podstall say why a container fails, from the end of its log. It keeps and publishes none
    # of the text. It is off because it grants the right to read every log of the watched namespaces.
    logs: false
  # Your own programs' errors, such as [{pattern: "licence server .* is down", subcause: ServerUnavailable}].
  logPatterns: []
  # What the webhook does once webhook.enabled is true; docs/right-sizing.md describes it.
  initRequests:
    # Whether new Pods get the recommended init requests.
    apply: true
    # With false, a request is only ever lowered: a small or missing one stays as declared.
    raise: true
    # Names or * globs. Empty means every watched namespace but kube-system and podstall's own.
    namespaces: []
    skipNamespaces: []
    # A label selector for Pods.
    selector: ""
    # Evict a Pod whose init container fails on a lowered request, so that its owner makes one with
    # the declared request. This grants the right to evict Pods.
    replaceStuckPods: false
    # The least time between two evictions.
    replacementInterval: 10s

# Sets the requests of init containers as Pods are created. If it cannot be reached, Pods are
# created as declared.
webhook:
  enabled: false
  # On a private GKE or EKS cluster, let the control plane reach this port of the Pods.
  port: 9443
  # The longest that the creation of a Pod waits for an answer.
  timeoutSeconds: 3
  # Further matchExpressions on Namespace labels, such as [{key: right-size, operator: Exists}].
  namespaceExpressions: []
  # The chart makes a certificate for ten years, and finds it again on an upgrade. `helm template`
  # cannot, so under Argo CD set existingSecret or certManager.enabled.
  # A Secret of your own with tls.crt and tls.key, for the name FULLNAME-webhook.NAMESPACE.svc.
  existingSecret: ""
  # Its CA, as PEM or base64. Empty looks up the Secret's ca.crt, which needs a live cluster.
  caBundle: ""
  certManager:
    # Take the certificate from cert-manager.
    enabled: false
    # Such as {kind: ClusterIssuer, name: internal}. Empty makes a CA of podstall's own.
    issuerRef: {}

# The page of stalls, start-up times and init overhead; docs/ui.md describes it. It shows no logs.
ui:
  # By itself, this serves it on each Pod's loopback, where only `kubectl port-forward` reaches it.
  enabled: false
  port: 8081
  service:
    # Serve it to the cluster too, as FULLNAME-ui. This needs allowedHosts, and tokenSecret or auth: none.
    enabled: false
  # A Secret whose key `token` readers must give. Empty makes FULLNAME-ui-token, and finds it again on
  # an upgrade. `helm template` cannot, so under Argo CD name your own.
  tokenSecret: ""
  # "none" asks for no token, for use behind your own proxy.
  auth: ""
  # The host names by which it is opened, such as [podstall.example.com]. Loopback is always allowed.
  allowedHosts: []

# Each replica records every stall, for `podstall history` and the page; docs/history.md describes it.
history:
  enabled: false
  # Empty leaves a file the limit that it has. A new one has 30d and 16Mi.
  maxAge: ""
  maxSize: ""
  persistence:
    # A claim for each replica, in a StatefulSet. With false, an emptyDir, which an upgrade loses.
    enabled: true
    # Empty means the cluster's default.
    storageClass: ""
    # At least twice maxSize.
    size: 1Gi

# Use Roles only, in the namespaces of config.namespaces.watch. podstall then reads no Nodes,
# Namespaces, PersistentVolumes or StorageClasses, so it cannot tell that a Pod waits on a dead node
# or a missing class.
confined: false

serviceAccount:
  create: true
  # Empty means the release's full name.
  name: ""
  annotations: {}

rbac:
  create: true
  # Without admissionPolicy, as on Kubernetes 1.29, the account may not patch or evict Pods, so podstall
  # writes no annotations and replaces no stuck Pods. true grants those rights all the same, and whoever
  # holds the account's token can then change the image of any watched Pod.
  allowUnconfined: false

admissionPolicy:
  # Denies podstall's account any change to a Pod but its podstall.io/ annotations. "auto" installs
  # it from Kubernetes 1.30. It is cluster-scoped: set false if you may only install into namespaces.
  # Without it, see rbac.allowUnconfined.
  enabled: auto
  # Keys that another mutator sets whenever a Pod is updated, which would make the policy deny
  # podstall's patches. podstall's log names them. Its account may then change them too.
  toleratedAnnotations: []
  toleratedLabels: []

metrics:
  # Serves /metrics, /healthz and /readyz.
  port: 8080
  # Puts prometheus.io/scrape on the Pods. "auto" does so when there is no ServiceMonitor. The
  # scrape job must set honor_labels: true.
  scrapeAnnotations: auto

prometheusOperator:
  # Installs a ServiceMonitor and a PrometheusRule. "auto" does so where their CRDs exist.
  enabled: auto
  # Labels for both, to match the selectors of your Prometheus, such as {release: monitoring}.
  labels: {}
  # With no labels given, copy them from the selectors of the cluster's Prometheus objects. This
  # needs a live cluster (not `helm template`), and is skipped in the confined mode.
  discoverLabels: true
  scrapeInterval: 30s

# docs/alerts.md describes the rules. A delay counts from when podstall reports the stall, which
# is itself after the stage's limit.
alerts:
  enabled: true
  # Label matchers that narrow which stalls alert, such as namespace=~"prod-.*".
  selector: ""
  # Added to every alert, such as {team: platform}. One that config.ownerLabels names is added only
  # where there is no owner.
  labels: {}
  evaluationInterval: 15s
  # An alert resolves when its stall has been gone this long...
  resolveAfter: 3m
  # ...or this long while new Pods are starting, since they may yet stall in the same way. Keep it
  # above the longest stage limit.
  resolveAfterWhileStarting: 10m
  # An init container fails again and again.
  initCrashLoop: {enabled: true, severity: critical, delay: 1m}
  # A stalled workload has no Ready Pod. Raise it to critical where every workload matters: a typo
  # in a new Deployment fires it too.
  workloadDown:
    enabled: true
    severity: warning
    delay: 2m
    # Kinds that serve no traffic, whose stalls go to workloadStalled.
    ignoreKinds: [Job, CronJob, Pod]
  # Any other stall. Keep its delay the longest, so that a more telling alert comes first.
  workloadStalled: {enabled: true, severity: warning, delay: 3m}
  # A custom resource fails, gets no answer or is never admitted, and no Pod shows it. Operators try
  # again by themselves, and nothing may need the resource, hence the delay.
  resourceStalled: {enabled: true, severity: warning, delay: 10m}
  # Many workloads wait on a registry that is down or throttling, on one node, or on the network.
  sharedCause: {enabled: true, severity: warning, delay: 1m, minWorkloads: 3}
  # podstall's own health.
  absent: {enabled: true, severity: warning, delay: 5m}
  outOfContact: {enabled: true, severity: warning, delay: 2m}
  configRejected: {enabled: true, severity: warning, delay: 1m}
  requestsDenied: {enabled: true, severity: warning, delay: 15m}

dashboards:
  # One ConfigMap a dashboard, for Grafana's sidecar.
  enabled: true
  # Empty means the release's namespace.
  namespace: ""
  labels:
    grafana_dashboard: "1"
  # Such as {grafana_folder: podstall}.
  annotations: {}

# Where alerts and dashboards link for runbooks.
docsUrl: https://github.com/podstall/podstall/blob/main/docs

# The requests cover 15,000 Pods, and the limit holds 150,000 that all stall at once. docs/performance.md
# has a sizing table. There is no CPU limit, because a throttled leader can miss the renewal of its Lease.
resources:
  requests: {cpu: 10m, memory: 64Mi}
  limits: {memory: 768Mi}

# These meet the "restricted" Pod Security Standard. With openshift, runAsUser and runAsGroup are left out.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

livenessProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
# Ready once the first full list of Pods is in.
readinessProbe:
  httpGet: {path: /readyz, port: http}
  periodSeconds: 5
  timeoutSeconds: 5

podDisruptionBudget:
  # Left out when there is one replica.
  enabled: true
  maxUnavailable: 1

networkPolicy:
  enabled: false
  # NetworkPolicy peers that may scrape. Empty means any.
  metricsFrom: []
  # Peers that may reach the page's Service. Empty means any, which ui.auth: none does not allow.
  uiFrom: []
  # Where the API server is, as peers (such as [{ipBlock: {cidr: 10.0.0.0/28}}]; empty means
  # anywhere) and ports. No other traffic may leave.
  apiServerTo: []
  apiServerPorts: [443, 6443]

priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# Empty spreads the replicas over nodes where it can.
topologySpreadConstraints: []
podLabels: {}
podAnnotations: {}
# Further flags for `podstall run`, such as --dry-run.
extraArgs: []
extraEnv: []
