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
  uid: 8ccf4cce-c086-4a32-941e-527da10b3d87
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
firstTimestamp: '2027-01-02T00:06:54Z'
involvedObject: {apiVersion: v1, kind: Pod, name: web, namespace: stalled, uid: 8ccf4cce-c086-4a32-941e-527da10b3d87}
kind: Event
lastTimestamp: '2027-01-02T00:06:54Z'
message: 'ContainerCrashing: Init container migrate exits with code 1 at once. (stage InitError, holder init-container)'
metadata: {creationTimestamp: '2027-01-02T00:06:54Z', name: web.b5a4925f3312d7d0, namespace: stalled, uid: 23e0e615-4fd9-4c51-a1df-4ef3a25b28c4}
reason: PodStalled
reportingComponent: podstall
reportingInstance: vm_17659
source: {component: podstall}
type: Warning
---
apiVersion: v1
kind: Pod
metadata:
  annotations: {podstall.io/cause: UnboundClaim, podstall.io/holder: storage, podstall.io/message: 'The Pod cannot be scheduled:
      0/1 nodes are available: persistentvolumeclaim "data" not found.', podstall.io/root: PersistentVolumeClaim/data, podstall.io/root-message: Claim
      data does not exist., podstall.io/since: '2025-01-01T00:00:00Z', podstall.io/stage: Pending}
  creationTimestamp: '2025-01-01T00:00:00Z'
  generateName: pod-
  generation: 1
  name: db
  namespace: rooted
  uid: dced7378-884b-4180-97fc-99fc7c401dc1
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
  volumes:
  - name: data
    persistentVolumeClaim: {claimName: data}
status:
  conditions:
  - {lastProbeTime: null, lastTransitionTime: '2025-01-01T00:00:00Z', message: '0/1 nodes are available: persistentvolumeclaim
      "data" not found.', reason: Unschedulable, status: 'False', type: PodScheduled}
  phase: Pending
  qosClass: Burstable
---
apiVersion: v1
count: 1
eventTime: null
firstTimestamp: '2027-01-02T00:06:54Z'
involvedObject: {apiVersion: v1, kind: Pod, name: db, namespace: rooted, uid: dced7378-884b-4180-97fc-99fc7c401dc1}
kind: Event
lastTimestamp: '2027-01-02T00:06:54Z'
message: 'UnboundClaim: The Pod cannot be scheduled: 0/1 nodes are available: persistentvolumeclaim "data" not found. (stage
  Pending, holder storage). Root: PersistentVolumeClaim/data: Claim data does not exist.'
metadata: {creationTimestamp: '2027-01-02T00:06:54Z', name: db.450a97e8e0ce9eb8, namespace: rooted, uid: e696fcb9-618c-47a8-92ab-814f37041971}
reason: PodStalled
reportingComponent: podstall
reportingInstance: vm_17674
source: {component: podstall}
type: Warning
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {creationTimestamp: '2025-01-01T00:00:00Z', generation: 1, name: web, namespace: sized, uid: 263ad077-a7a0-4b0a-8b1c-9937ef56a00e}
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
metadata: {creationTimestamp: '2025-01-01T00:00:00Z', generation: 1, name: db, namespace: sized, uid: 11863727-c1a6-4594-9ec0-725c1a8e7b11}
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
  - {apiVersion: apps/v1, controller: true, kind: StatefulSet, name: web, uid: 263ad077-a7a0-4b0a-8b1c-9937ef56a00e}
  uid: 4ace93e0-929c-4f03-a6d4-92f6eb9f9f06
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
data: {v1.sized.e76f14803be0d404: '{"container":"migrate","reason":"ran out of memory","revision":"d2891384573474bc","time":"2027-01-02T00:06:54Z","workload":"db","workloadKind":"StatefulSet"}'}
kind: ConfigMap
metadata:
  creationTimestamp: '2027-01-02T00:06:54Z'
  labels: {app.kubernetes.io/name: podstall}
  name: podstall-healing
  namespace: home
  uid: 2151845e-4bde-4c8f-9f1c-fcb49ef5df92
