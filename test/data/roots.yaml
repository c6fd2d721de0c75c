# Stalls whose root is another object, and stalls where naming one would be wrong.
# Each scenario begins at a "==" comment and has Namespaces of its own. Apply the whole file at once and wait about 100 s.
# The line above a workload gives its root: the last object on the way that is itself at fault. "A|B" means that either
# is right, and "none" that no other object is to blame. A workload without such a line must not be reported as stalled.
# The answers are model-labelled. The lab cluster's busybox has no pg_isready, curl or the like, and its nc has no -z: such a loop
# waits for ever, even after a repair. Loops of wget, nslookup and "nc -w" do end, given a DNS that knows Services.
# That wget crashes when given -T, hence "timeout 3".
---
# == The name waited on is misspelt; the real Service is healthy beside it.
apiVersion: v1
kind: Namespace
metadata: {name: service-typo}
---
apiVersion: v1
kind: Service
metadata: {name: postgres, namespace: service-typo}
spec: {selector: {app: postgres}, ports: [{port: 5432}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: postgres, namespace: service-typo}
spec:
  selector: {matchLabels: {app: postgres}}
  template:
    metadata: {labels: {app: postgres}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: "busybox:1.36"
        command: [httpd, -f, -p, "5432", -h, /etc]
        readinessProbe: {tcpSocket: {port: 5432}, periodSeconds: 5}
---
# root: service-typo/web -> Service/postgress
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: service-typo}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-db
        image: "busybox:1.36"
        command: [sh, -c, "until nslookup postgress.service-typo.svc.cluster.local; do sleep 5; done"]
      containers: [{name: app, image: "busybox:1.36"}]
---
# == A short name for a Service of another namespace; the init container crash-loops instead of hanging.
apiVersion: v1
kind: Namespace
metadata: {name: wrong-namespace}
---
# root: wrong-namespace/api -> Service/redis
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: wrong-namespace}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: check-redis
        image: "busybox:1.36"
        command: [sh, -c, "nc -w 2 redis 6379 </dev/null"]
      containers: [{name: app, image: "busybox:1.36"}]
---
apiVersion: v1
kind: Namespace
metadata: {name: wrong-namespace-data}
---
apiVersion: v1
kind: Service
metadata: {name: redis, namespace: wrong-namespace-data}
spec: {selector: {app: redis}, ports: [{port: 6379}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: redis, namespace: wrong-namespace-data}
spec:
  selector: {matchLabels: {app: redis}}
  template:
    metadata: {labels: {app: redis}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: "busybox:1.36"
        command: [httpd, -f, -p, "6379", -h, /etc]
        readinessProbe: {tcpSocket: {port: 6379}, periodSeconds: 5}
---
# == The Service's selector is misspelt, so it misses its healthy Pod.
apiVersion: v1
kind: Namespace
metadata: {name: selector-typo}
---
apiVersion: v1
kind: Service
metadata: {name: catalog, namespace: selector-typo}
spec: {selector: {app: catalgo}, ports: [{port: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: catalog, namespace: selector-typo}
spec:
  selector: {matchLabels: {app: catalog}}
  template:
    metadata: {labels: {app: catalog}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: "busybox:1.36"
        command: [httpd, -f, -p, "8080", -h, /etc]
        readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5}
---
# root: selector-typo/web -> Service/catalog
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: selector-typo}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-catalog
        image: "busybox:1.36"
        command: [sh, -c, "until timeout 3 wget -q -O /dev/null http://catalog:8080/hostname; do sleep 5; done"]
      containers: [{name: app, image: "busybox:1.36"}]
---
# == The Pod listens on 5672, but its Service offers only 15672.
apiVersion: v1
kind: Namespace
metadata: {name: wrong-port}
---
apiVersion: v1
kind: Service
metadata: {name: rabbitmq, namespace: wrong-port}
spec: {selector: {app: rabbitmq}, ports: [{port: 15672}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: rabbitmq, namespace: wrong-port}
spec:
  selector: {matchLabels: {app: rabbitmq}}
  template:
    metadata: {labels: {app: rabbitmq}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: "busybox:1.36"
        command: [sh, -c, "httpd -p 15672; exec httpd -f -p 5672"]
        ports: [{containerPort: 5672}, {containerPort: 15672}]
        readinessProbe: {tcpSocket: {port: 5672}, periodSeconds: 5}
---
# root: wrong-port/worker -> Service/rabbitmq
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: wrong-port}
spec:
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-queue
        image: "busybox:1.36"
        command: [sh, -c, "until nc -w 2 rabbitmq 5672 </dev/null; do sleep 5; done"]
      containers: [{name: app, image: "busybox:1.36"}]
---
# == The backing Deployment has no replicas: one client waits in init, and the app of another crashes.
apiVersion: v1
kind: Namespace
metadata: {name: scaled-to-zero}
---
apiVersion: v1
kind: Service
metadata: {name: sessions, namespace: scaled-to-zero}
spec: {selector: {app: sessions}, ports: [{port: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sessions, namespace: scaled-to-zero}
spec:
  replicas: 0
  selector: {matchLabels: {app: sessions}}
  template:
    metadata: {labels: {app: sessions}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: "busybox:1.36"
        command: [httpd, -f, -p, "8080", -h, /etc]
        readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5}
---
# root: scaled-to-zero/web -> Deployment/sessions
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: scaled-to-zero}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-sessions
        image: "busybox:1.36"
        command: [sh, -c, 'until nc -w 2 "$SESSIONS_HOST" "$SESSIONS_PORT" </dev/null; do sleep 5; done']
        env:
        - {name: SESSIONS_HOST, value: "sessions"}
        - {name: SESSIONS_PORT, value: "8080"}
      containers: [{name: app, image: "busybox:1.36"}]
---
# root: scaled-to-zero/api -> Deployment/sessions
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: scaled-to-zero}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: "busybox:1.36"
        command: [sh, -c, 'timeout 3 wget -q -O /dev/null "$SESSIONS_URL" || exit 1; exec httpd -f -p 8080']
        env: [{name: SESSIONS_URL, value: "http://sessions.scaled-to-zero.svc:8080/hostname"}]
        readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5}
---
# == Three workloads wait, each in its own way, for a database whose image is missing.
apiVersion: v1
kind: Namespace
metadata: {name: fan-in}
---
apiVersion: v1
kind: Service
metadata: {name: db, namespace: fan-in}
spec: {selector: {app: db}, ports: [{port: 5432}]}
---
# root: fan-in/db -> none
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: fan-in}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: postgres
        image: "127.0.0.1:5000/library/postgres:16.99"
        command: [httpd, -f, -p, "5432", -h, /etc]
        readinessProbe: {tcpSocket: {port: 5432}, periodSeconds: 5}
---
# root: fan-in/api -> StatefulSet/db
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: fan-in}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-db
        image: "busybox:1.36"
        command: [sh, -c, "until pg_isready -h db -p 5432 -U shop; do sleep 5; done"]
      containers: [{name: app, image: "busybox:1.36"}]
---
# root: fan-in/worker -> StatefulSet/db
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: fan-in}
spec:
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-db
        image: "busybox:1.36"
        command: [sh, -c, "until pg_isready; do sleep 5; done"]
        env: [{name: PGHOST, value: "db.fan-in.svc.cluster.local"}]
      containers: [{name: app, image: "busybox:1.36"}]
---
# root: fan-in/reports -> StatefulSet/db
apiVersion: apps/v1
kind: Deployment
metadata: {name: reports, namespace: fan-in}
spec:
  selector: {matchLabels: {app: reports}}
  template:
    metadata: {labels: {app: reports}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-db
        image: "busybox:1.36"
        command: [sh, -c, 'until pg_isready -d "$DATABASE_URL"; do sleep 5; done']
        env: [{name: DATABASE_URL, value: "postgres://shop:made-up-password@db:5432/shop"}]
      containers: [{name: app, image: "busybox:1.36"}]
---
# == frontend waits for api, api for auth in another namespace, and auth for a database that lacks its Secret.
apiVersion: v1
kind: Namespace
metadata: {name: chain}
---
# root: chain/frontend -> Deployment/chain-platform/auth-db
apiVersion: apps/v1
kind: Deployment
metadata: {name: frontend, namespace: chain}
spec:
  selector: {matchLabels: {app: frontend}}
  template:
    metadata: {labels: {app: frontend}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-api
        image: "busybox:1.36"
        command: [sh, -c, "until timeout 3 wget -q -O /dev/null http://api:8080/hostname; do sleep 5; done"]
      containers: [{name: app, image: "busybox:1.36"}]
---
apiVersion: v1
kind: Service
metadata: {name: api, namespace: chain}
spec: {selector: {app: api}, ports: [{port: 8080}]}
---
# root: chain/api -> Deployment/chain-platform/auth-db
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: chain}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-auth
        image: "busybox:1.36"
        command: [sh, -c, "until timeout 3 wget -q -O /dev/null http://auth.chain-platform:8080/hostname; do sleep 5; done"]
      containers:
      - name: app
        image: "busybox:1.36"
        command: [httpd, -f, -p, "8080", -h, /etc]
        readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5}
---
apiVersion: v1
kind: Namespace
metadata: {name: chain-platform}
---
apiVersion: v1
kind: Service
metadata: {name: auth, namespace: chain-platform}
spec: {selector: {app: auth}, ports: [{port: 8080}]}
---
# root: chain-platform/auth -> Deployment/auth-db
apiVersion: apps/v1
kind: Deployment
metadata: {name: auth, namespace: chain-platform}
spec:
  selector: {matchLabels: {app: auth}}
  template:
    metadata: {labels: {app: auth}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-db
        image: "busybox:1.36"
        command: [sh, -c, "until nc -w 2 $(DB_HOST) 5432 </dev/null; do sleep 5; done"]
        env: [{name: DB_HOST, value: "auth-db"}]
      containers:
      - name: app
        image: "busybox:1.36"
        command: [httpd, -f, -p, "8080", -h, /etc]
        readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5}
---
apiVersion: v1
kind: Service
metadata: {name: auth-db, namespace: chain-platform}
spec: {selector: {app: auth-db}, ports: [{port: 5432}]}
---
# root: chain-platform/auth-db -> none
apiVersion: apps/v1
kind: Deployment
metadata: {name: auth-db, namespace: chain-platform}
spec:
  selector: {matchLabels: {app: auth-db}}
  template:
    metadata: {labels: {app: auth-db}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: "busybox:1.36"
        command: [httpd, -f, -p, "5432", -h, /etc]
        env: [{name: POSTGRES_PASSWORD, valueFrom: {secretKeyRef: {name: auth-db, key: password}}}]
        readinessProbe: {tcpSocket: {port: 5432}, periodSeconds: 5}
---
# == Two workloads wait for each other.
apiVersion: v1
kind: Namespace
metadata: {name: cycle}
---
apiVersion: v1
kind: Service
metadata: {name: orders, namespace: cycle}
spec: {selector: {app: orders}, ports: [{port: 8080}]}
---
# root: cycle/orders -> Deployment/orders|Deployment/billing
apiVersion: apps/v1
kind: Deployment
metadata: {name: orders, namespace: cycle}
spec:
  selector: {matchLabels: {app: orders}}
  template:
    metadata: {labels: {app: orders}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-billing
        image: "busybox:1.36"
        command: [sh, -c, "until nc -z billing 8080 >/dev/null 2>&1; do echo waiting for billing; sleep 5; done"]
      containers:
      - name: app
        image: "busybox:1.36"
        command: [httpd, -f, -p, "8080", -h, /etc]
        readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5}
---
apiVersion: v1
kind: Service
metadata: {name: billing, namespace: cycle}
spec: {selector: {app: billing}, ports: [{port: 8080}]}
---
# root: cycle/billing -> Deployment/orders|Deployment/billing
apiVersion: apps/v1
kind: Deployment
metadata: {name: billing, namespace: cycle}
spec:
  selector: {matchLabels: {app: billing}}
  template:
    metadata: {labels: {app: billing}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-orders
        image: "busybox:1.36"
        command: [sh, -c, "until nc -z orders 8080 >/dev/null 2>&1; do echo waiting for orders; sleep 5; done"]
      containers:
      - name: app
        image: "busybox:1.36"
        command: [httpd, -f, -p, "8080", -h, /etc]
        readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5}
---
# == The Pod waits for the Service that only it could back: a cycle of one.
apiVersion: v1
kind: Namespace
metadata: {name: own-service}
---
apiVersion: v1
kind: Service
metadata: {name: api, namespace: own-service}
spec: {selector: {app: api}, ports: [{port: 8080}]}
---
# root: own-service/api -> Deployment/api|Service/api
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: own-service}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-api
        image: "busybox:1.36"
        command: [sh, -c, "until timeout 3 wget -q -O /dev/null http://api:8080/hostname; do sleep 5; done"]
      containers:
      - name: app
        image: "busybox:1.36"
        command: [httpd, -f, -p, "8080", -h, /etc]
        readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5}
---
# == The per-Pod name of a headless Service does not resolve, because that Pod crashes.
apiVersion: v1
kind: Namespace
metadata: {name: headless}
---
apiVersion: v1
kind: Service
metadata: {name: zk-headless, namespace: headless}
spec: {clusterIP: None, selector: {app: zk}, ports: [{port: 2181}]}
---
# root: headless/zk -> none
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: zk, namespace: headless}
spec:
  serviceName: zk-headless
  selector: {matchLabels: {app: zk}}
  template:
    metadata: {labels: {app: zk}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: zookeeper
        image: "busybox:1.36"
        command: [sh, -c, "echo myid file is missing >&2; exit 1"]
        readinessProbe: {tcpSocket: {port: 2181}, periodSeconds: 5}
---
# root: headless/kafka -> StatefulSet/zk
apiVersion: apps/v1
kind: Deployment
metadata: {name: kafka, namespace: headless}
spec:
  selector: {matchLabels: {app: kafka}}
  template:
    metadata: {labels: {app: kafka}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-zk
        image: "busybox:1.36"
        command: [sh, -c, "until nslookup zk-0.zk-headless.headless.svc.cluster.local; do sleep 5; done"]
      containers: [{name: app, image: "busybox:1.36"}]
---
# == The migration Job has failed for good (a finished Pod is no stall itself).
apiVersion: v1
kind: Namespace
metadata: {name: failed-job}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: failed-job}
spec:
  backoffLimit: 0
  template:
    spec:
      terminationGracePeriodSeconds: 0
      restartPolicy: Never
      containers:
      - name: migrate
        image: "busybox:1.36"
        command: [sh, -c, "echo column email already exists >&2; exit 1"]
---
# root: failed-job/api -> Job/migrate
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: failed-job}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-migration
        image: "busybox:1.36"
        command: [sh, -c, "until kubectl wait --for=condition=complete job/migrate --timeout=60s; do sleep 5; done"]
      containers: [{name: app, image: "busybox:1.36"}]
---
# == Claims with an absent class (and a client behind it), with no class, with a silent provisioner, and an absent claim.
apiVersion: v1
kind: Namespace
metadata: {name: claims}
---
apiVersion: v1
kind: Service
metadata: {name: db, namespace: claims}
spec: {selector: {app: db}, ports: [{port: 3306}]}
---
# root: claims/db -> PersistentVolumeClaim/data-db-0|StorageClass/fast-ssd
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: claims}
spec:
  serviceName: db
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], storageClassName: fast-ssd, resources: {requests: {storage: 1Gi}}}}]
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: "busybox:1.36"
        command: [httpd, -f, -p, "3306", -h, /etc]
        readinessProbe: {tcpSocket: {port: 3306}, periodSeconds: 5}
        volumeMounts: [{name: data, mountPath: /data}]
---
# root: claims/api -> PersistentVolumeClaim/data-db-0|StorageClass/fast-ssd
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: claims}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-db
        image: "busybox:1.36"
        command: [sh, -c, "until mysqladmin ping -h db --silent; do sleep 5; done"]
      containers: [{name: app, image: "busybox:1.36"}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: scratch, namespace: claims}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
# root: claims/no-class -> PersistentVolumeClaim/scratch
apiVersion: v1
kind: Pod
metadata: {name: no-class, namespace: claims}
spec:
  terminationGracePeriodSeconds: 0
  volumes: [{name: data, persistentVolumeClaim: {claimName: scratch}}]
  containers: [{name: app, image: "busybox:1.36"}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: unanswered}
provisioner: disk.csi.example.com
volumeBindingMode: Immediate
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: archive, namespace: claims}
spec: {accessModes: [ReadWriteOnce], storageClassName: unanswered, resources: {requests: {storage: 1Gi}}}
---
# root: claims/silent-provisioner -> PersistentVolumeClaim/archive|StorageClass/unanswered
apiVersion: v1
kind: Pod
metadata: {name: silent-provisioner, namespace: claims}
spec:
  terminationGracePeriodSeconds: 0
  volumes: [{name: data, persistentVolumeClaim: {claimName: archive}}]
  containers: [{name: app, image: "busybox:1.36"}]
---
# root: claims/absent-claim -> PersistentVolumeClaim/uploads
apiVersion: v1
kind: Pod
metadata: {name: absent-claim, namespace: claims}
spec:
  terminationGracePeriodSeconds: 0
  volumes: [{name: data, persistentVolumeClaim: {claimName: uploads}}]
  containers: [{name: app, image: "busybox:1.36"}]
---
# == A policy admits nothing to a healthy server. The lab enforces none, so the client hangs for want of its tool.
apiVersion: v1
kind: Namespace
metadata: {name: default-deny}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: default-deny, namespace: default-deny}
spec: {podSelector: {}, policyTypes: [Ingress]}
---
apiVersion: v1
kind: Service
metadata: {name: db, namespace: default-deny}
spec: {selector: {app: db}, ports: [{port: 5432}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: db, namespace: default-deny}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: "busybox:1.36"
        command: [httpd, -f, -p, "5432", -h, /etc]
        readinessProbe: {tcpSocket: {port: 5432}, periodSeconds: 5}
---
# root: default-deny/api -> NetworkPolicy/default-deny
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: default-deny}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-db
        image: "busybox:1.36"
        command: [sh, -c, "until pg_isready -h db -p 5432 >/dev/null 2>&1; do echo waiting for the database; sleep 5; done"]
      containers: [{name: app, image: "busybox:1.36"}]
---
# == An admission webhook's image is missing, so no Pod can be created in webhook-client.
apiVersion: v1
kind: Namespace
metadata: {name: webhook-system}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: image-policy}
webhooks:
- name: images.policy.example.com
  clientConfig: {service: {name: policy, namespace: webhook-system, path: /validate}}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: webhook-client}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  failurePolicy: Fail
  timeoutSeconds: 2
  sideEffects: None
  admissionReviewVersions: [v1]
---
apiVersion: v1
kind: Service
metadata: {name: policy, namespace: webhook-system}
spec: {selector: {app: policy}, ports: [{port: 443, targetPort: 8443}]}
---
# root: webhook-system/policy -> none
apiVersion: apps/v1
kind: Deployment
metadata: {name: policy, namespace: webhook-system}
spec:
  selector: {matchLabels: {app: policy}}
  template:
    metadata: {labels: {app: policy}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: "127.0.0.1:5000/platform/policy:2.0"
        command: [httpd, -f, -p, "8443", -h, /etc]
        readinessProbe: {tcpSocket: {port: 8443}, periodSeconds: 5}
---
apiVersion: v1
kind: Namespace
metadata: {name: webhook-client}
---
# root: webhook-client/web -> Deployment/webhook-system/policy
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: webhook-client}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 0
      containers: [{name: app, image: "busybox:1.36"}]
---
# == NEGATIVE: an outside host whose first label is the name of a broken Service, and an ExternalName Service.
apiVersion: v1
kind: Namespace
metadata: {name: outside-host}
---
apiVersion: v1
kind: Service
metadata: {name: db, namespace: outside-host}
spec: {selector: {app: db}, ports: [{port: 5432}]}
---
apiVersion: v1
kind: Service
metadata: {name: payments, namespace: outside-host}
spec: {type: ExternalName, externalName: payments.example.com}
---
# root: outside-host/api -> none
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: outside-host}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-db
        image: "busybox:1.36"
        command: [sh, -c, "until nc -w 2 db.example.com 5432 </dev/null; do sleep 5; done"]
      containers: [{name: app, image: "busybox:1.36"}]
---
# root: outside-host/checkout -> none
apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout, namespace: outside-host}
spec:
  selector: {matchLabels: {app: checkout}}
  template:
    metadata: {labels: {app: checkout}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-payments
        image: "busybox:1.36"
        command: [sh, -c, "until wget -q -O /dev/null http://payments/health; do sleep 5; done"]
      containers: [{name: app, image: "busybox:1.36"}]
---
# == NEGATIVE: the Service waited on is healthy; the client asks for a path that does not exist.
apiVersion: v1
kind: Namespace
metadata: {name: healthy-service}
---
apiVersion: v1
kind: Service
metadata: {name: search, namespace: healthy-service}
spec: {selector: {app: search}, ports: [{port: 9200}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: healthy-service}
spec:
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: "busybox:1.36"
        command: [httpd, -f, -p, "9200", -h, /etc]
        readinessProbe: {tcpSocket: {port: 9200}, periodSeconds: 5}
---
# root: healthy-service/indexer -> none
apiVersion: apps/v1
kind: Deployment
metadata: {name: indexer, namespace: healthy-service}
spec:
  selector: {matchLabels: {app: indexer}}
  template:
    metadata: {labels: {app: indexer}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-search
        image: "busybox:1.36"
        command: [sh, -c, "until wget -q -O /dev/null http://search:9200/no-such-path; do sleep 5; done"]
      containers: [{name: app, image: "busybox:1.36"}]
---
# == NEGATIVE: the Pod's own image is missing; its env happens to name a broken Service.
apiVersion: v1
kind: Namespace
metadata: {name: own-image}
---
apiVersion: v1
kind: Service
metadata: {name: db, namespace: own-image}
spec: {selector: {app: db}, ports: [{port: 5432}]}
---
# root: own-image/api -> none
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: own-image}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: "127.0.0.1:5000/shop/api:1.4.3"
        env:
        - {name: DB_HOST, value: "db"}
        - {name: DB_PORT, value: "5432"}
---
# == NEGATIVE: a plain sleep holds the Pod; only containers that have not started name the broken Service.
apiVersion: v1
kind: Namespace
metadata: {name: not-started-yet}
---
apiVersion: v1
kind: Service
metadata: {name: db, namespace: not-started-yet}
spec: {selector: {app: db}, ports: [{port: 5432}]}
---
# root: not-started-yet/api -> none
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: not-started-yet}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: pause
        image: "busybox:1.36"
        command: [sleep, "999999"]
      - name: wait-db
        image: "busybox:1.36"
        command: [sh, -c, "until nc -z db 5432; do sleep 5; done"]
      containers:
      - name: app
        image: "busybox:1.36"
        env: [{name: DB_HOST, value: "db"}]
---
# == NEGATIVE: a word in the command equals the name of a broken Service.
apiVersion: v1
kind: Namespace
metadata: {name: stray-word}
---
apiVersion: v1
kind: Service
metadata: {name: cache, namespace: stray-word}
spec: {selector: {app: cache}, ports: [{port: 6379}]}
---
# root: stray-word/warmer -> none
apiVersion: v1
kind: Pod
metadata: {name: warmer, namespace: stray-word}
spec:
  terminationGracePeriodSeconds: 0
  initContainers:
  - name: warm
    image: "busybox:1.36"
    command: [sh, -c, "echo cache; until test -e /tmp/warm; do echo warming the cache; sleep 5; done"]
  containers: [{name: app, image: "busybox:1.36"}]
---
# == NEGATIVE: of two dependencies the first is healthy and must not be named; the second has no workload at all.
apiVersion: v1
kind: Namespace
metadata: {name: one-of-two}
---
apiVersion: v1
kind: Service
metadata: {name: db, namespace: one-of-two}
spec: {selector: {app: db}, ports: [{port: 5432}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: db, namespace: one-of-two}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: "busybox:1.36"
        command: [httpd, -f, -p, "5432", -h, /etc]
        readinessProbe: {tcpSocket: {port: 5432}, periodSeconds: 5}
---
apiVersion: v1
kind: Service
metadata: {name: queue, namespace: one-of-two}
spec: {selector: {app: queue}, ports: [{port: 5672}]}
---
# root: one-of-two/api -> Service/queue
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: one-of-two}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      terminationGracePeriodSeconds: 0
      initContainers:
      - name: wait-all
        image: "busybox:1.36"
        command: [sh, -c]
        args:
        - |
          until nc -w 2 db 5432 </dev/null; do sleep 5; done
          until nc -w 2 queue 5672 </dev/null; do sleep 5; done
      containers: [{name: app, image: "busybox:1.36"}]
