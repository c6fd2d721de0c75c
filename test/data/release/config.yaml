# Every configuration key of the release of commit 39ff8ad. Do not edit.
namespaces:
  watch: [shop, batch]
  skip:
    - kube-*
    - "*-preview"
selector: tier notin (test,dev)
allowOverrides: false
limits:
  stages:
    Init: 10m
    NotReady: 90s
  causes:
    ImagePullSlow: 20m
  learn: false
  whileScalingUp: 30m
  rules:
    - namespaces: [ml-*]
      stallAfter: 1h
    - selector: app=db
      stages: {Init: 45m}
      causes: {UnboundClaim: 2m}
outputs:
  annotations: false
  events: true
  metrics: false
evidence:
  events: true
  nodes: false
  namespaces: false
  owners: true
  claims: false
  roots: true
  storageClasses: false
  configMaps: true
writes:
  perSecond: 2.5
  burst: 7
  eventsPerWorkload: 3
metrics:
  maxSeriesPerFamily: 500
ownerLabels: [example.com/own-owner]
patterns:
  - source: pull
    match: 'blocked by scan \d+'
    cause: ImageUnauthorized
log:
  format: json
  level: debug
initRequests:
  apply: false
  raise: false
  namespaces: [shop, batch-*]
  skipNamespaces: [batch-old]
  selector: tier=web
  replaceStuckPods: true
  replacementInterval: 45s
