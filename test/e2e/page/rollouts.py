"""Deployments whose Pods have started, written through the API."""
import time

from harness import staging
from harness.api import Api, Object


def spec_of(init_cpu: str) -> Object:
    def container(name: str, cpu: str) -> Object:
        return {"name": name, "image": "busybox:1.36", "resources": {"requests": {"cpu": cpu}}}
    return {"initContainers": [container("migrate", init_cpu)], "containers": [container("app", "100m")]}


def _workload(kind: str, name: str, selects: Object, spec: Object, **metadata: object) -> Object:
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name, **metadata},
            "spec": {"selector": {"matchLabels": selects}, "template": {"metadata": {"labels": selects}, "spec": spec}}}


def _owned_by(owner: Object) -> list[Object]:
    return [{"apiVersion": "apps/v1", "kind": owner["kind"], "controller": True,
             "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]}]


def make_deployment(api: Api, namespace: str, name: str, init_cpu: str = "100m") -> Object:
    return api.create(_workload("Deployment", name, {"app": name}, spec_of(init_cpu)), namespace)


def make_revision(api: Api, deployment: Object, number: int = 1, pods: int = 1) -> list[Object]:
    """Returns its Pods, which have no status yet."""
    name, namespace = deployment["metadata"]["name"], deployment["metadata"]["namespace"]
    spec = deployment["spec"]["template"]["spec"]
    labels = {"app": name, "pod-template-hash": f"r{number}"}
    replicas = api.create(_workload(
        "ReplicaSet", f"{name}-r{number}", labels, spec, labels=labels, ownerReferences=_owned_by(deployment),
        annotations={"deployment.kubernetes.io/revision": str(number)}), namespace)
    metadata = {"labels": labels, "ownerReferences": _owned_by(replicas)}
    return [staging.make_pod(api, namespace, f"{name}-r{number}-{index}", metadata=metadata, **spec)
            for index in range(pods)]


def after(pod: Object, seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(staging.created(pod) + seconds))


def start(api: Api, pod: Object, setup: int = 0, init: int = 0) -> Object:
    """Ready after these seconds before and in its init container. The server sets the time of its creation, so
    the others lie ahead."""
    ready = after(pod, setup + init)
    times = {"PodScheduled": after(pod, 0), "PodReadyToStartContainers": after(pod, 0),
             "Initialized": ready, "ContainersReady": ready, "Ready": ready}
    run = {"terminated": {"exitCode": 0, "startedAt": after(pod, setup), "finishedAt": ready}}
    return api.set_status(pod, {
        "phase": "Running",
        "conditions": [{"type": kind, "status": "True", "lastTransitionTime": at} for kind, at in times.items()],
        "initContainerStatuses": [staging.container_status("migrate", run, ready=True)],
        "containerStatuses": [staging.container_status("app", staging.running(ready), ready=True)]})
