"""Deployments whose Pods have started, written through the API."""
import time

from harness import staging


def spec_of(init_cpu="100m"):
    def container(name, cpu):
        return {"name": name, "image": "busybox:1.36", "resources": {"requests": {"cpu": cpu}}}
    return {"initContainers": [container("migrate", init_cpu)], "containers": [container("app", "100m")]}


def _workload(kind, name, labels, spec, /, **metadata):
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name, **metadata},
            "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}}}


def _owned_by(owner):
    return [{"apiVersion": "apps/v1", "kind": owner["kind"], "controller": True,
             "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]}]


def make_deployment(api, namespace, name, init_cpu="100m"):
    return api.create(_workload("Deployment", name, {"app": name}, spec_of(init_cpu)), namespace)


def make_revision(api, deployment, number=1, pods=1):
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


def after(pod, seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(staging.created(pod) + seconds))


def start(api, pod, setup=0, init=0):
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
