"""Small objects for the shapes, as `kubectl get -o json` prints them. Everything began an hour ago."""
import hashlib
import time
import uuid
from typing import Iterable, Iterator, Optional

from harness import Object
from harness.api import version_of
from harness.resources import CustomKind

from .load import LADDER

NOW = int(time.time())
HOUR = 3600
NS = "shop"
CERTIFICATES = CustomKind("cert-manager.io", "Certificate")
_WORDS = "billing cart catalog search ledger orders mailer auth stock report gateway review".split()


def ago(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(NOW - seconds))


def digest(text: object, length: int) -> str:
    return hashlib.sha256(str(text).encode()).hexdigest()[:length]


def name_of(i: int, suffix: str = "") -> str:
    """A name that is no near miss of any other."""
    return f"{_WORDS[i % len(_WORDS)]}-{digest((i, suffix), 10)}{suffix}"


def thing(kind: str, name: str, ns: str = NS, owner: Optional[Object] = None, labels: Optional[Object] = None,
          annotations: Optional[Object] = None, age: int = HOUR, **body: object) -> Object:
    meta: Object = {"name": name, "uid": str(uuid.UUID(digest((kind, ns, name), 32))), "creationTimestamp": ago(age)}
    optional = {"namespace": ns, "labels": labels, "annotations": annotations}
    meta |= {key: value for key, value in optional.items() if value}
    if owner:
        meta["ownerReferences"] = [{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True,
                                    "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]}]
    return {"apiVersion": version_of(kind), "kind": kind, "metadata": meta, **body}


def pod_spec(app: str, script: str = "true", tag: str = "1", env: Iterable[Object] = (), **more: object) -> Object:
    init = {"name": "wait", "image": "busybox:1.36", "command": ["sh", "-c", script],
            "resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}
    main = {"name": "app", "image": f"registry.example.com/{app}:{tag}", "ports": [{"containerPort": 8080}],
            "env": [{"name": "MODE", "value": "production"}, *env],
            "resources": {"requests": {"cpu": "250m", "memory": "256Mi"}}}
    return {"initContainers": [init], "containers": [main], **more}


def waits_for(host: str, i: int = 0) -> str:
    return f"echo start {i}; until nc -z {host} 8080; do sleep {i % 9 + 1}; done"


def _pod_status(spec: Object, state: str, message: str, age: int) -> Object:
    """state: ready, waiting, crashing, pending, creating, succeeded, failed, evicted, or an app's waiting reason."""
    def conditions(passed: int) -> list[Object]:
        return [{"type": rung, "status": str(n < passed), "lastTransitionTime": ago(age - 2 * n * (n < passed))}
                for n, rung in enumerate(LADDER)]

    def exited(code: int) -> Object:
        said = {"message": message} if code and message else {}
        return {"terminated": {"exitCode": code, "reason": "Error" if code else "Completed",
                               "startedAt": ago(age - 2), "finishedAt": ago(age - 4), **said}}

    if state == "pending":
        return {"phase": "Pending", "conditions": [{"type": "PodScheduled", "status": "False", "message": message,
                                                    "reason": "Unschedulable", "lastTransitionTime": ago(age)}]}
    if state == "evicted":
        return {"phase": "Failed", "reason": "Evicted", "message": message, "startTime": ago(age)}
    running, blocked = {"running": {"startedAt": ago(age - 4)}}, {"waiting": {"reason": "PodInitializing"}}
    phase, passed, init, app = {
        "ready": ("Running", 5, exited(0), running),
        "waiting": ("Pending", 2, running, blocked),
        "crashing": ("Pending", 2, {"waiting": {"reason": "CrashLoopBackOff"}}, blocked),
        "creating": ("Pending", 1, blocked, blocked),
        "succeeded": ("Succeeded", 3, exited(0), exited(0)),
        "failed": ("Failed", 2, exited(1), blocked),
    }.get(state, ("Pending", 3, exited(0), {"waiting": {"reason": state, "message": message}}))

    def status(container: Object, now: object) -> Object:
        return {"name": container["name"], "image": container["image"], "imageID": "", "ready": state == "ready",
                "restartCount": 0, "state": now}

    first = status(spec["initContainers"][0], init)
    if state == "crashing":
        first |= {"restartCount": 14, "lastState": exited(1)}
    return {"phase": phase, "startTime": ago(age), "conditions": conditions(passed),
            "initContainerStatuses": [first], "containerStatuses": [status(spec["containers"][0], app)]}


def pod(name: str, spec: Object, state: str, message: str = "", ns: str = NS, owner: Optional[Object] = None,
        labels: Optional[Object] = None, on: str = "node-0", age: int = HOUR) -> Object:
    placed = spec if state == "pending" else spec | {"nodeName": on}
    return thing("Pod", name, ns, owner, labels, age=age, spec=placed, status=_pod_status(spec, state, message, age))


def controller(kind: str, name: str, spec: Object, labels: Object, replicas: int, ready: int, ns: str = NS,
               owner: Optional[Object] = None, revision: int = 1, age: int = HOUR) -> Object:
    return thing(kind, name, ns, owner, labels | {"release": "big"},
                 {"deployment.kubernetes.io/revision": str(revision)}, age,
                 spec={"replicas": replicas, "selector": {"matchLabels": labels},
                       "template": {"metadata": {"labels": labels}, "spec": spec}},
                 status={"observedGeneration": 1, "replicas": replicas, "updatedReplicas": replicas,
                         "readyReplicas": ready, "availableReplicas": ready})


def revision(parent: Object, spec: Object, state: str, message: str = "", replicas: int = 1, number: int = 1,
             age: int = HOUR, on: str = "node-0") -> list[Object]:
    """A ReplicaSet of the Deployment `parent`, and its Pods."""
    app, ns = parent["metadata"]["name"], parent["metadata"]["namespace"]
    labels = {"app": app, "pod-template-hash": digest((app, number), 9)}
    name = f"{app}-{labels['pod-template-hash']}"
    ready = replicas * (state == "ready")
    owner = controller("ReplicaSet", name, spec, labels, replicas, ready, ns, parent, number, age)
    pods = range(0 if state == "refused" else replicas)
    return [owner] + [pod(f"{name}-{k:05x}", spec, state, message, ns, owner, labels, on, age) for k in pods]


def deployment(app: str, spec: Object, state: str, message: str = "", ns: str = NS, replicas: int = 1,
               on: str = "node-0") -> list[Object]:
    """[Deployment, ReplicaSet, Pods...]"""
    parent = controller("Deployment", app, spec, {"app": app}, replicas, replicas * (state == "ready"), ns)
    return [parent, *revision(parent, spec, state, message, replicas, on=on)]


def service(name: str, ready: Optional[bool] = None, ns: str = NS) -> list[Object]:
    """A Service and its EndpointSlice. `ready` is None where it has no endpoint."""
    owner = thing("Service", name, ns, spec={"selector": {"app": name}, "ports": [{"port": 8080}]})
    endpoints = [] if ready is None else [{"addresses": ["10.1.0.1"], "conditions": {"ready": ready}}]
    return [owner, thing("EndpointSlice", name + "-x", ns, owner, {"kubernetes.io/service-name": name},
                         addressType="IPv4", endpoints=endpoints, ports=[{"port": 8080}])]


def event(about: Object, reason: str, message: str, k: int = 0, age: int = 30) -> Object:
    meta = about["metadata"]
    return thing("Event", f"{meta['name']}.{k:x}", meta["namespace"], age=3000, reason=reason, message=message,
                 type="Warning", count=9, firstTimestamp=ago(3000), lastTimestamp=ago(age),
                 involvedObject={"kind": about["kind"], **{key: meta[key] for key in ("name", "namespace", "uid")}})


def node(i: int, **labels: str) -> Object:
    room = {"cpu": "16", "memory": "64Gi", "pods": "110"}
    return thing("Node", f"node-{i}", "", labels={"kubernetes.io/hostname": f"node-{i}", **labels}, age=86400, spec={},
                 status={"allocatable": room, "capacity": room,
                         "conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": ago(5),
                                         "lastTransitionTime": ago(86000)}]})


def job(name: str, state: str, parent: Optional[Object] = None, age: int = HOUR) -> list[Object]:
    spec, labels = pod_spec(name, restartPolicy="Never"), {"job-name": name}
    verdict = {"type": "Complete"} if state == "succeeded" else {"type": "Failed", "reason": "BackoffLimitExceeded"}
    owner = thing("Job", name, owner=parent, age=age, spec={"template": {"metadata": {"labels": labels}, "spec": spec}},
                  status={state: 1, "conditions": [verdict | {"status": "True", "lastTransitionTime": ago(age - 5)}]})
    return [owner, pod(name + "-x7k2p", spec, state, owner=owner, labels=labels, age=age)]


def certificate(name: str, ready: bool, ns: str = NS) -> Object:
    """cert-manager's. If it is not ready, it has failed."""
    condition = {"type": "Ready", "status": "True", "reason": "Ready"} if ready else {
        "type": "Issuing", "status": "False", "reason": "Failed", "message": f"The order for {name} has failed"}
    return thing("Certificate", name, ns, apiVersion=f"{CERTIFICATES.group}/{CERTIFICATES.version}",
                 spec={"secretName": f"{name}-tls", "dnsNames": [f"{name}.example.com"]},
                 status={"conditions": [condition | {"lastTransitionTime": ago(HOUR)}]})


def background() -> Iterator[Object]:
    """One of each kind, so that podstall may call another of that kind missing."""
    yield thing("Namespace", NS, "")
    yield node(0)
    *_, web = objects = deployment("web", pod_spec("web"), "ready")
    yield from [*objects, *service("web", True), event(web, "Started", "Started container app")]
    yield thing("ConfigMap", "settings", data={"MODE": "production"})
    yield thing("StorageClass", "standard", "", provisioner="example.com/disk")
