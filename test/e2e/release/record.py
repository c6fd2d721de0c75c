"""Records what a release stores, in test/data/release: stored.yaml, history.db and history.json.

    cd test/e2e && PODSTALL=FILE /usr/bin/python3 -m release.record

A release's fixture is recorded once. Never renew it to make a test pass.
"""
import subprocess
import uuid

import yaml

from harness import PODSTALL, Cluster, Object, Podstall, annotations_of, events_of, eventually, staging
from harness.sizing import Webhook, migrating, owned_by, pod, workload

from . import DATA
from .store import make_namespace, restore

# Before the clock of any machine that runs the tests.
CREATED, FAILED = "2025-01-01T00:00:00Z", "2025-01-01T00:00:20Z"
HISTORY = DATA / "history.db"
UNSCHEDULED = {"conditions": [{
    "type": "PodScheduled", "status": "False", "reason": "Unschedulable", "lastTransitionTime": CREATED,
    "message": '0/1 nodes are available: persistentvolumeclaim "data" not found.'}]}


def claimant(name: str, **metadata: object) -> Object:
    return pod({"automountServiceAccountToken": False, "containers": migrating()["containers"],
                "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}, name=name, **metadata)


def pod_of(owner: Object, name: str = "") -> Object:
    template = owner["spec"]["template"]
    return pod(template["spec"] | {"nodeName": staging.NODE}, name=name, labels=template["metadata"]["labels"],
               ownerReferences=[owned_by(owner)])


def stall(cluster: Cluster) -> list[Object]:
    """A Pod whose init container keeps failing, with its annotations and its Event."""
    api, namespace = cluster.api, "stalled"
    make_namespace(cluster, namespace)
    web = trimmed(staging.make_pod(api, namespace, "web", init=["migrate"], automountServiceAccountToken=False))
    api.delete(web)
    web["metadata"] |= {"creationTimestamp": CREATED, "uid": str(uuid.uuid4())}
    staging.set_init(api, restore(cluster, web), staging.waiting("CrashLoopBackOff"), restartCount=2,
                     lastState=staging.terminated(1, at=FAILED))
    with Podstall(cluster, "-n", namespace, "--history", HISTORY):
        eventually(lambda: annotations_of(api.get("Pod", namespace, "web")) and events_of(api, namespace))
    return [api.get("Pod", namespace, "web"), *events_of(api, namespace)]


def root(cluster: Cluster) -> list[Object]:
    """A Pod whose annotations name a root. Another that had the same is only in the history."""
    api, namespace = cluster.api, "rooted"
    make_namespace(cluster, namespace)
    for name in ("db", "gone"):
        made = trimmed(api.create(claimant(name), namespace))
        api.delete(made)
        made["metadata"] |= {"creationTimestamp": CREATED, "uid": str(uuid.uuid4())}
        made["status"] |= UNSCHEDULED
        restore(cluster, made)
    with Podstall(cluster, "-n", namespace, "--history", HISTORY) as podstall:
        eventually(lambda: all("root" in annotations_of(each) for each in api.items("Pod", namespace)))
        api.delete(api.get("Pod", namespace, "gone"))
        eventually(lambda: "gone" not in podstall.stalled(namespace))
    return [api.get("Pod", namespace, "db"), *events_of(api, namespace, "db")]


def size(cluster: Cluster) -> list[Object]:
    """A Pod of "web" on lowered requests, and the record of the decision to leave "db" as declared."""
    api, namespace, home = cluster.api, "sized", "home"
    make_namespace(cluster, namespace)
    make_namespace(cluster, home)
    spec = migrating() | {"automountServiceAccountToken": False}
    web, db = (api.create(workload("StatefulSet", name, spec), namespace) for name in ("web", "db"))
    webhook = Webhook(cluster, namespace, home)
    with webhook:
        webhook.register()
        lowered = api.create(pod_of(web, "web-0"), namespace)
        staging.set_init_crash_loop(api, api.create(pod_of(db, "db-0"), namespace), reason="OOMKilled")
        eventually(lambda: webhook.metrics().sum("podstall_healing_decisions"))
    objects = [trimmed(each) for each in (web, db, lowered)]
    for each in objects:
        each["metadata"]["creationTimestamp"] = CREATED
    return [*objects, api.get("ConfigMap", home, "podstall-healing")]


def trimmed(obj: Object) -> Object:
    return obj | {"metadata": {key: value for key, value in obj["metadata"].items()
                               if key not in ("managedFields", "resourceVersion")}}


def main() -> None:
    HISTORY.unlink(missing_ok=True)
    with Cluster.up() as cluster:
        staging.make_node(cluster.api)
        objects = stall(cluster) + root(cluster) + size(cluster)
    (DATA / "stored.yaml").write_text(
        "# Recorded from the released program by test/e2e/release/record.py. Do not edit.\n"
        + yaml.safe_dump_all([trimmed(each) for each in objects], default_flow_style=None, width=120))
    (DATA / "history.json").write_bytes(
        subprocess.check_output([PODSTALL, "history", "--history", HISTORY, "-o", "json"]))


if __name__ == "__main__":
    main()
