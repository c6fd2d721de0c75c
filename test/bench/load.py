"""Pods of production size: about 9 KB as JSON, 50 in a workload and 2,500 in a namespace."""
import hashlib
import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import Callable, Iterable

from harness import Api, Object, path_of, staging
from harness.api import PROTOBUF

PODS_PER_WORKLOAD = 50
PODS_PER_NAMESPACE = 2500
PODS_PER_CLAIM = 15
NODES = 5000
TEMPLATE_HASH = "5d4b8c7f9"
LADDER = ("PodScheduled", "PodReadyToStartContainers", "Initialized", "ContainersReady", "Ready")
# For each state, how many of those conditions are true.
STATES = {"starting": 2, "failing": 2, "unready": 3, "ready": 5}


def is_failing(index: int) -> bool:
    return index % 100 == 99


def _container(name: str, app: str, cpu: str, memory: str) -> Object:
    return {"name": name, "image": f"registry.example.com/shop/{app}-{name}:1.42.7",
            "env": [{"name": f"SETTING_{k}", "value": f"https://service-{k}.shop.svc.cluster.local:8443"}
                    for k in range(8)],
            "resources": {"requests": {"cpu": cpu, "memory": memory}, "limits": {"memory": "2Gi"}}}


def owner(kind: str, name: str, uid: str) -> list[Object]:
    return [{"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": uid, "controller": True}]


def pod_template(app: str) -> Object:
    probe = {"httpGet": {"path": "/healthz", "port": 8080}}
    serving = {"ports": [{"name": "http", "containerPort": 8080}], "readinessProbe": probe, "livenessProbe": probe}
    return {"metadata": {"labels": {"app.kubernetes.io/name": app, "app.kubernetes.io/version": "1.42.7",
                                    "pod-template-hash": TEMPLATE_HASH},
                         "annotations": {"checksum/config": hashlib.sha256(app.encode()).hexdigest(),
                                         "prometheus.io/scrape": "true"}},
            "spec": {"initContainers": [_container("migrate", app, "1", "1Gi")],
                     "containers": [_container("app", app, "250m", "512Mi") | serving]}}


def pod(app: str, suffix: str, node: str, owner_uid: str) -> Object:
    result, replica_set = pod_template(app), f"{app}-{TEMPLATE_HASH}"
    result["metadata"] |= {"name": f"{replica_set}-{suffix}", "generateName": f"{replica_set}-",
                           "ownerReferences": owner("ReplicaSet", replica_set, owner_uid)}
    result["spec"]["nodeName"] = node
    return result


def _status(of: Object, state: str, created: str, changed: str) -> Object:
    def container(field: str, now: Object, **more: object) -> list[Object]:
        spec = of["spec"][field][0]
        digest = hashlib.sha256((of["metadata"]["name"] + spec["name"]).encode()).hexdigest()
        return [staging.container_status(spec["name"], now, image=spec["image"], **more,
                                         imageID=f"{spec['image']}@sha256:{digest}",
                                         containerID=f"containerd://{digest}")]

    init = container("initContainers", staging.terminated(0, at=created), ready=True)
    app = container("containers", staging.running(created), ready=state == "ready")
    if state in ("starting", "failing"):
        app = container("containers", staging.waiting("PodInitializing"))
        init = container("initContainers", staging.running(created))
    if state == "failing":
        init = container("initContainers", staging.waiting("CrashLoopBackOff"), restartCount=14,
                         lastState=staging.terminated(1, at=changed))
    return {"phase": "Pending" if STATES[state] < 3 else "Running", "startTime": created,
            "hostIP": "192.0.2.1", "podIP": "10.0.0.1", "initContainerStatuses": init, "containerStatuses": app,
            "conditions": [{"type": rung, "status": str(index < STATES[state]),
                            "lastTransitionTime": changed if index >= 3 else created}
                           for index, rung in enumerate(LADDER)]}


def create(api: Api, namespace: str, new: Object) -> None:
    api.raw("POST", path_of("Pod", namespace) + "?fieldManager=kube-controller-manager", new, PROTOBUF)


def set_state(api: Api, namespace: str, of: Object, state: str, created: str, changed: str) -> bytes:
    """Returns the server's protobuf for the Pod in that state."""
    path = path_of("Pod", namespace, of["metadata"]["name"]) + "/status?fieldManager=kubelet"
    return api.raw("PATCH", path, {"status": _status(of, state, created, changed)}, PROTOBUF)


def make_namespace(api: Api, name: str) -> None:
    api.create({"kind": "Namespace", "metadata": {"name": name}})
    api.create({"kind": "ServiceAccount", "metadata": {"name": "default"}}, name)


def _numbered(index: int) -> tuple[str, Object]:
    """The namespace, and the Pod."""
    app = f"app-{index // PODS_PER_WORKLOAD}"
    return (f"team-{index // PODS_PER_NAMESPACE}",
            pod(app, f"{index:06x}", f"node-{index % NODES}", str(uuid.uuid5(uuid.NAMESPACE_DNS, app))))


def _for_each(indexes: Iterable[int], write: Callable[[int], object]) -> None:
    with ThreadPoolExecutor(16) as pool:
        for _ in pool.map(write, indexes):
            pass


def fill(api: Api, count: int, since: str) -> None:
    """Fills a real API server with Running Pods. One in 100 is in Init:CrashLoopBackOff."""
    def add(index: int) -> None:
        namespace, new = _numbered(index)
        create(api, namespace, new)
        set_state(api, namespace, new, "failing" if is_failing(index) else "ready", since, since)

    for team in range(-(-count // PODS_PER_NAMESPACE)):
        make_namespace(api, f"team-{team}")
    _for_each(range(count), add)


def update(api: Api, indexes: Iterable[int], state: str, since: str) -> None:
    """Puts Pods that `fill` made into that state."""
    _for_each(indexes, lambda index: set_state(api, *_numbered(index), state, since, staging.ago(0)))
