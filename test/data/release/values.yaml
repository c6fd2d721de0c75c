# The chart values of commit 39ff8ad, set as a user might. The tests add config.yaml as `config`. Do not edit.
image: {repository: registry.example/tools/podstall, tag: own-tag, digest: "", pullPolicy: Always}
imagePullSecrets: [{name: own-pull-secret}]
nameOverride: own-name
fullnameOverride: own-full-name
commonLabels: {example.com/common: own-common-label}
openshift: false
keepLabels: [own_cluster]
replicaCount: 17
webhook:
  enabled: true
  port: 19443
  timeoutSeconds: 27
  namespaceExpressions: [{key: own-expression, operator: Exists}]
  certManager: {enabled: false, issuerRef: {kind: ClusterIssuer, name: own-issuer}}
ui:
  enabled: true
  port: 18081
  service: {enabled: true}
  tokenSecret: own-token-secret
  auth: token
  allowedHosts: [own-host.example]
history: {enabled: true, maxAge: 365d, maxSize: 61Mi, persistence: {enabled: true, storageClass: own-class, size: 62Gi}}
confined: false
serviceAccount: {create: true, name: own-account, annotations: {example.com/role: own-role}}
rbac: {create: true}
admissionPolicy: {enabled: auto, toleratedAnnotations: [own-tolerated-annotation], toleratedLabels: [own-tolerated-label]}
metrics: {port: 18080, scrapeAnnotations: true}
prometheusOperator: {enabled: auto, labels: {release: own-prometheus}, discoverLabels: false, scrapeInterval: 41s}
alerts:
  enabled: true
  selector: namespace=~"own-.*"
  labels: {team: own-team}
  evaluationInterval: 42s
  resolveAfter: 43m
  resolveAfterWhileStarting: 44m
  initCrashLoop: {enabled: true, severity: own-severity-1, delay: 51m}
  workloadDown: {enabled: true, severity: own-severity-2, delay: 52m, ignoreKinds: [OwnKind]}
  workloadStalled: {enabled: true, severity: own-severity-3, delay: 53m}
  sharedCause: {enabled: true, severity: own-severity-4, delay: 54m, minWorkloads: 7001}
  absent: {enabled: true, severity: own-severity-5, delay: 55m}
  outOfContact: {enabled: true, severity: own-severity-6, delay: 56m}
  configRejected: {enabled: true, severity: own-severity-7, delay: 57m}
  requestsDenied: {enabled: true, severity: own-severity-8, delay: 58m}
dashboards:
  enabled: true
  namespace: kube-public
  labels: {grafana_dashboard: own-sidecar}
  annotations: {grafana_folder: own-folder}
docsUrl: https://wiki.example/podstall
resources: {requests: {cpu: 71m, memory: 72Mi}, limits: {memory: 730Mi}}
podSecurityContext: {runAsUser: 7002, runAsGroup: 7003}
securityContext: {runAsUser: 7004}
livenessProbe: {periodSeconds: 7005}
readinessProbe: {periodSeconds: 7006}
podDisruptionBudget: {enabled: true, maxUnavailable: 37%}
networkPolicy:
  enabled: true
  metricsFrom: [{podSelector: {matchLabels: {app: own-scraper}}}]
  uiFrom: [{podSelector: {matchLabels: {app: own-proxy}}}]
  apiServerTo: [{ipBlock: {cidr: 10.0.0.0/28}}]
  apiServerPorts: [16443]
priorityClassName: own-priority
nodeSelector: {pool: own-pool}
tolerations: [{key: own-taint, operator: Exists}]
affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: own-rack}]}}
topologySpreadConstraints: [{topologyKey: own-zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]
podLabels: {team: own-pod-label}
podAnnotations: {example.com/note: own-pod-annotation}
extraArgs: [--dry-run]
extraEnv: [{name: OWN_VARIABLE, value: own-value}]
