# Generated from charts/podstall by hack/generate. Do not edit.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: podstall
  namespace: "podstall"
  labels:
    app.kubernetes.io/name: "podstall"
    app.kubernetes.io/instance: "podstall"
    app.kubernetes.io/version: "0.3.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: "podstall"
      app.kubernetes.io/instance: "podstall"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: podstall
  namespace: "podstall"
  labels:
    app.kubernetes.io/name: "podstall"
    app.kubernetes.io/instance: "podstall"
    app.kubernetes.io/version: "0.3.0"
automountServiceAccountToken: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: podstall
  namespace: "podstall"
  labels:
    app.kubernetes.io/name: "podstall"
    app.kubernetes.io/instance: "podstall"
    app.kubernetes.io/version: "0.3.0"
data:
  config.yaml: |
    allowOverrides: true
    customResources: []
    evidence:
      claims: true
      configMaps: false
      events: true
      logs: false
      namespaces: true
      nodes: true
      owners: true
      persistentVolumes: true
      roots: true
      storageClasses: true
    initRequests:
      apply: true
      namespaces: []
      raise: true
      replaceStuckPods: false
      replacementInterval: 10s
      selector: ""
      skipNamespaces: []
    limits:
      learn: true
    logPatterns: []
    namespaces:
      skip: []
      watch: []
    outputs:
      annotations: false
      events: true
      metrics: true
    ownerLabels: []
    selector: ""
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podstall
  labels:
    app.kubernetes.io/name: "podstall"
    app.kubernetes.io/instance: "podstall"
    app.kubernetes.io/version: "0.3.0"
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [apps]
    resources: [daemonsets, replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podstall
  labels:
    app.kubernetes.io/name: "podstall"
    app.kubernetes.io/instance: "podstall"
    app.kubernetes.io/version: "0.3.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: podstall
subjects:
  - kind: ServiceAccount
    name: podstall
    namespace: "podstall"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: podstall-state
  namespace: "podstall"
  labels:
    app.kubernetes.io/name: "podstall"
    app.kubernetes.io/instance: "podstall"
    app.kubernetes.io/version: "0.3.0"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [podstall]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: podstall-state
  namespace: "podstall"
  labels:
    app.kubernetes.io/name: "podstall"
    app.kubernetes.io/instance: "podstall"
    app.kubernetes.io/version: "0.3.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: podstall-state
subjects:
  - kind: ServiceAccount
    name: podstall
    namespace: "podstall"
---
apiVersion: v1
kind: Service
metadata:
  name: podstall
  namespace: "podstall"
  labels:
    app.kubernetes.io/name: "podstall"
    app.kubernetes.io/instance: "podstall"
    app.kubernetes.io/version: "0.3.0"
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: "podstall"
    app.kubernetes.io/instance: "podstall"
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: podstall
  namespace: "podstall"
  labels:
    app.kubernetes.io/name: "podstall"
    app.kubernetes.io/instance: "podstall"
    app.kubernetes.io/version: "0.3.0"
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: "podstall"
      app.kubernetes.io/instance: "podstall"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: podstall
        app.kubernetes.io/name: podstall
      annotations:
        checksum/read-at-start: 3de78e1a95c9267acc4f7978289c2152d8ab189e30d2599e66b9b78982822ada
        prometheus.io/port: "8080"
        prometheus.io/scrape: "true"
    spec:
      serviceAccountName: podstall
      automountServiceAccountToken: true
      enableServiceLinks: false
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: podstall
          image: "ghcr.io/podstall/podstall:0.3.0"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --config=/etc/podstall/config.yaml
            - --listen=:8080
            - --leader-elect
            - --leader-elect-name=podstall
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            failureThreshold: 6
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 768Mi
            requests:
              cpu: 10m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/podstall, readOnly: true}
      volumes:
        - name: config
          configMap: {name: podstall}
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: "podstall"
              app.kubernetes.io/instance: "podstall"
