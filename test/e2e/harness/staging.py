"""States that the real node cannot produce, or not at once: written through the API.

A staged Pod is bound to a made-up Node, so no kubelet corrects its status.
"""
import calendar
import time
from typing import Any, Optional, Sequence

from .api import Api, ApiError, Object

NODE = "made-up"
_LADDER = ("PodScheduled", "PodReadyToStartContainers", "Initialized", "ContainersReady", "Ready")


def ago(seconds: float = 0) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - seconds))


def created(obj: Object) -> int:
    return calendar.timegm(time.strptime(obj["metadata"]["creationTimestamp"], "%Y-%m-%dT%H:%M:%SZ"))


def make_node(api: Api, name: str = NODE, ready: str = "True") -> Object:
    """Creates the Node if need be, and sets its readiness: "True", "False" or "Unknown".

    A cluster with a node also has a controller manager, which turns it Unknown within a minute.
    """
    try:
        node = api.create({"kind": "Node", "metadata": {"name": name},
                           "spec": {"taints": [{"key": "made-up", "effect": "NoSchedule"}]}})
    except ApiError as error:
        if error.status != 409:
            raise
        node = api.get("Node", "", name)
    reason = {"True": "KubeletReady", "False": "KubeletNotReady", "Unknown": "NodeStatusUnknown"}
    return api.set_status(node, {"conditions": [{
        "type": "Ready", "status": ready, "reason": reason[ready],
        "lastHeartbeatTime": ago(), "lastTransitionTime": ago()}]})


def make_pod(api: Api, namespace: str, name: str, init: Sequence[str] = (), node: str = NODE,
             metadata: Optional[Object] = None, **spec: Any) -> Object:
    """A Pod with the container "app" and the init containers named, without a status."""
    return api.create({
        "kind": "Pod",
        "metadata": {"name": name, **(metadata or {})},
        "spec": {"nodeName": node, "tolerations": [{"operator": "Exists"}],
                 "initContainers": [{"name": each, "image": "busybox:1.36"} for each in init],
                 "containers": [{"name": "app", "image": "busybox:1.36"}], **spec}}, namespace)


def waiting(reason: str, message: str = "") -> Object:
    return {"waiting": {"reason": reason, "message": message}}


def running(at: str = "") -> Object:
    return {"running": {"startedAt": at or ago()}}


def terminated(code: int, reason: str = "", at: str = "") -> Object:
    return {"terminated": {"exitCode": code, "reason": reason or ("Error" if code else "Completed"),
                           "startedAt": at or ago(), "finishedAt": at or ago()}}


def container_status(name: str, state: Object, **more: Any) -> Object:
    return {"name": name, "image": "busybox:1.36", "imageID": "", "ready": False,
            "started": "running" in state, "restartCount": 0, "state": state, **more}


def set_pod_status(api: Api, pod: Object, phase: str, reached: str, init: Sequence[Object],
                   containers: Sequence[Object]) -> Object:
    """Writes a whole status, whose conditions are true up to and including `reached`."""
    created = pod["metadata"]["creationTimestamp"]
    rung = _LADDER.index(reached)
    conditions = [{"type": kind, "status": str(index <= rung),
                   "lastTransitionTime": ago() if reached == "Ready" and index > 1 else created}
                  for index, kind in enumerate(_LADDER)]
    return api.set_status(pod, {"phase": phase, "startTime": created, "conditions": conditions,
                                "initContainerStatuses": list(init),
                                "containerStatuses": list(containers)})


def _names(pod: Object, field: str) -> list[str]:
    return [container["name"] for container in pod["spec"].get(field, [])]


def _inits_done(pod: Object) -> list[Object]:
    done = terminated(0, at=pod["metadata"]["creationTimestamp"])
    return [container_status(name, done, ready=True) for name in _names(pod, "initContainers")]


def set_ready(api: Api, pod: Object) -> Object:
    return set_pod_status(api, pod, "Running", "Ready", _inits_done(pod), [
        container_status(name, running(), ready=True) for name in _names(pod, "containers")])


def set_waiting(api: Api, pod: Object, reason: str, message: str = "") -> Object:
    """Init is over, and every container waits for this reason."""
    return set_pod_status(api, pod, "Pending", "Initialized", _inits_done(pod), [
        container_status(name, waiting(reason, message)) for name in _names(pod, "containers")])


def set_init(api: Api, pod: Object, state: Object, **more: Any) -> Object:
    """The first init container is in `state`, and everything after it waits."""
    first, *rest = _names(pod, "initContainers")
    queued = waiting("PodInitializing")
    return set_pod_status(
        api, pod, "Pending", "PodReadyToStartContainers",
        [container_status(first, state, **more), *(container_status(n, queued) for n in rest)],
        [container_status(name, queued) for name in _names(pod, "containers")])


def set_init_crash_loop(api: Api, pod: Object, restarts: int = 3, reason: str = "Error") -> Object:
    return set_init(api, pod, waiting("CrashLoopBackOff"), restartCount=restarts,
                    lastState=terminated(137 if reason == "OOMKilled" else 1, reason))


def make_event(api: Api, about: Object, reason: str, message: str, **more: Any) -> Object:
    """A Warning as the kubelet writes it. `more` overrides fields; `fieldPath` names a part."""
    metadata = about["metadata"]
    subject = {"apiVersion": about["apiVersion"], "kind": about["kind"], "name": metadata["name"],
               "namespace": metadata["namespace"], "uid": metadata["uid"],
               "fieldPath": more.pop("fieldPath", "")}
    return api.create({
        "kind": "Event", "metadata": {"generateName": metadata["name"] + "."},
        "involvedObject": subject, "type": "Warning", "reason": reason, "message": message,
        "source": {"component": "kubelet"}, "count": 1, "firstTimestamp": ago(),
        "lastTimestamp": ago(), **more}, metadata["namespace"])
