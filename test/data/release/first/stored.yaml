# Recorded from the released program by test/e2e/release/record.py. Do not edit.
apiVersion: v1
kind: Pod
metadata:
  annotations: {podstall.io/cause: ContainerCrashing, podstall.io/container: migrate, podstall.io/holder: init-container,
    podstall.io/message: Init container migrate exits with code 1 at once., podstall.io/since: '2025-01-01T00:00:10Z', podstall.io/stage: InitError}
  creationTimestamp: '2025-01-01T00:00:00Z'
  generation: 1
  name: web
  namespace: stalled
  uid: 3cd595f1-493f-4a2f-a588-01a3f91d9bbd
spec:
  automountServiceAccountToken: false
  containers:
  - image: busybox:1.36
    imagePullPolicy: IfNotPresent
    name: app
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  initContainers:
  - image: busybox:1.36
    imagePullPolicy: IfNotPresent
    name: migrate
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  nodeName: made-up
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  serviceAccount: default
  serviceAccountName: default
  terminationGracePeriodSeconds: 30
  tolerations:
  - {operator: Exists}
status:
  conditions:
  - {lastProbeTime: null, lastTransitionTime: '2025-01-01T00:00:00Z', status: 'True', type: PodScheduled}
  - {lastProbeTime: null, lastTransitionTime: '2025-01-01T00:00:00Z', status: 'True', type: PodReadyToStartContainers}
  - {lastProbeTime: null, lastTransitionTime: '2025-01-01T00:00:00Z', status: 'False', type: Initialized}
  - {lastProbeTime: null, lastTransitionTime: '2025-01-01T00:00:00Z', status: 'False', type: ContainersReady}
  - {lastProbeTime: null, lastTransitionTime: '2025-01-01T00:00:00Z', status: 'False', type: Ready}
  containerStatuses:
  - image: busybox:1.36
    imageID: ''
    lastState: {}
    name: app
    ready: false
    restartCount: 0
    started: false
    state:
      waiting: {reason: PodInitializing}
  initContainerStatuses:
  - image: busybox:1.36
    imageID: ''
    lastState:
      terminated: {exitCode: 1, finishedAt: '2025-01-01T00:00:20Z', reason: Error, startedAt: '2025-01-01T00:00:20Z'}
    name: migrate
    ready: false
    restartCount: 2
    started: false
    state:
      waiting: {reason: CrashLoopBackOff}
  phase: Pending
  qosClass: BestEffort
  startTime: '2025-01-01T00:00:00Z'
---
apiVersion: v1
count: 1
eventTime: null
firstTimestamp: '2026-12-26T16:38:51Z'
involvedObject: {apiVersion: v1, kind: Pod, name: web, namespace: stalled, uid: 3cd595f1-493f-4a2f-a588-01a3f91d9bbd}
kind: Event
lastTimestamp: '2026-12-26T16:38:51Z'
message: 'ContainerCrashing: Init container migrate exits with code 1 at once. (stage InitError, holder init-container)'
metadata: {creationTimestamp: '2026-12-26T16:38:51Z', name: web.4804d1f3bc079abc, namespace: stalled, uid: 53abba44-4e23-4d6d-9908-b345a84c272d}
reason: PodStalled
reportingComponent: podstall
reportingInstance: vm_15661
source: {component: podstall}
type: Warning
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {creationTimestamp: '2025-01-01T00:00:00Z', generation: 1, name: web, namespace: sized, uid: 2018e13c-d4d5-4e28-a736-9a9a7df0891f}
spec:
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
  podManagementPolicy: OrderedReady
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels: {app: web}
  serviceName: ''
  template:
    metadata:
      labels: {app: web}
    spec:
      automountServiceAccountToken: false
      containers:
      - image: busybox:1.36
        imagePullPolicy: IfNotPresent
        name: app
        resources:
          requests: {cpu: 250m, memory: 128Mi}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      initContainers:
      - image: busybox:1.36
        imagePullPolicy: IfNotPresent
        name: migrate
        resources:
          requests: {cpu: '2', memory: 1Gi}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
  updateStrategy:
    rollingUpdate: {partition: 0}
    type: RollingUpdate
status: {availableReplicas: 0, replicas: 0}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {creationTimestamp: '2025-01-01T00:00:00Z', generation: 1, name: db, namespace: sized, uid: 71983a70-ce7c-4a20-8a75-87ad0a60ed9a}
spec:
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
  podManagementPolicy: OrderedReady
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels: {app: db}
  serviceName: ''
  template:
    metadata:
      labels: {app: db}
    spec:
      automountServiceAccountToken: false
      containers:
      - image: busybox:1.36
        imagePullPolicy: IfNotPresent
        name: app
        resources:
          requests: {cpu: 250m, memory: 128Mi}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      initContainers:
      - image: busybox:1.36
        imagePullPolicy: IfNotPresent
        name: migrate
        resources:
          requests: {cpu: '2', memory: 1Gi}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
  updateStrategy:
    rollingUpdate: {partition: 0}
    type: RollingUpdate
status: {availableReplicas: 0, replicas: 0}
---
apiVersion: v1
kind: Pod
metadata:
  annotations: {podstall.io/declared-requests: '{"migrate":{"applied":{"cpu":"250m","memory":"128Mi"},"declared":{"cpu":"2","memory":"1Gi"},"revision":"d2891384573474bc"}}'}
  creationTimestamp: '2025-01-01T00:00:00Z'
  generateName: pod-
  generation: 1
  labels: {app: web}
  name: web-0
  namespace: sized
  ownerReferences:
  - {apiVersion: apps/v1, controller: true, kind: StatefulSet, name: web, uid: 2018e13c-d4d5-4e28-a736-9a9a7df0891f}
  uid: 29fba72e-3c88-4220-969b-1dbdf9f76160
spec:
  automountServiceAccountToken: false
  containers:
  - image: busybox:1.36
    imagePullPolicy: IfNotPresent
    name: app
    resources:
      requests: {cpu: 250m, memory: 128Mi}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  initContainers:
  - image: busybox:1.36
    imagePullPolicy: IfNotPresent
    name: migrate
    resources:
      requests: {cpu: 250m, memory: 128Mi}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
  nodeName: made-up
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {}
  serviceAccount: default
  serviceAccountName: default
  terminationGracePeriodSeconds: 30
  tolerations:
  - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
  - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
status: {phase: Pending, qosClass: Burstable}
---
apiVersion: v1
data: {v1.sized.e76f14803be0d404: '{"container":"migrate","reason":"ran out of memory","revision":"d2891384573474bc","time":"2026-12-26T16:38:52Z","workload":"db","workloadKind":"StatefulSet"}'}
kind: ConfigMap
metadata:
  creationTimestamp: '2026-12-26T16:38:52Z'
  labels: {app.kubernetes.io/name: podstall}
  name: podstall-healing
  namespace: home
  uid: 8acd3612-286c-411a-bd53-696398fe5b2f
