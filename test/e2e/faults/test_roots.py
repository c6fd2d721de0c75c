"""A root neither vanishes nor turns wrong while the kinds that show it cannot be read, and neither does its history."""
import json

import pytest

from harness import PODSTALL, consistently, eventually, staging
from harness.history import History
from harness.proxy import Exchange

from .drill import ON_TIME

KINDS = ("services", "endpointslices", "networkpolicies", "deployments", "persistentvolumeclaims", "storageclasses")
ROOTS = {"typo": "Service/cachee", "web": "PersistentVolumeClaim/data", "db": "PersistentVolumeClaim/data",
         "sleeper": "Deployment/idle", "outsider": "NetworkPolicy/closed"}


def make_waiter(drill, name, service):
    wait = {"name": "wait", "image": "busybox:1.36", "command": ["sh", "-c", f"until nc -z {service} 80; do :; done"]}
    drill.set_limit(staging.set_init(drill.api, drill.make(name, initContainers=[wait]), staging.running()), None)
    drill.expect_stall(name, "InitNotFinishing")


def make_service(drill, name, ready=None, replicas=None):
    labels = {"app": name}
    objects = [
        {"kind": "Service", "spec": {"selector": labels, "clusterIP": "None", "ports": [{"port": 80}]}},
        {"kind": "EndpointSlice", "addressType": "IPv4", "ports": [{"port": 80}],
         "endpoints": [] if ready is None else [{"addresses": ["10.88.0.9"], "conditions": {"ready": ready}}]}]
    if replicas is not None:
        objects.append({"kind": "Deployment", "spec": {
            "replicas": replicas, "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "app", "image": "app"}]}}}})
    for each in objects:
        drill.api.create(each | {"metadata": {"name": name, "labels": {"kubernetes.io/service-name": name}}},
                         drill.namespace)


def stage_roots(drill):
    make_service(drill, "cache", ready=True, replicas=1)
    make_service(drill, "idle", replicas=0)
    make_service(drill, "db")
    drill.api.create({"kind": "NetworkPolicy", "metadata": {"name": "closed"},
                      "spec": {"podSelector": {"matchLabels": {"app": "cache"}}}}, drill.namespace)
    drill.api.create({"kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": {
        "accessModes": ["ReadWriteOnce"], "storageClassName": "absent",
        "resources": {"requests": {"storage": "1Gi"}}}}, drill.namespace)
    pod = drill.make("db", node="", volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}])
    drill.api.set_status(pod, {"conditions": [{
        "type": "PodScheduled", "status": "False", "reason": "Unschedulable", "lastTransitionTime": staging.ago(),
        "message": "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims."}]})
    drill.api.patch(pod, {"metadata": {"labels": {"app": "db"}}})
    drill.set_limit(pod, "1s")
    drill.expect_stall("db", "UnboundClaim")
    for name, service in {"typo": "cachee", "web": "db", "sleeper": "idle", "outsider": "cache"}.items():
        make_waiter(drill, name, service)


def roots(drill):
    return {each.labels["workload"]: f"{each.labels['root_kind']}/{each.labels['root']}"
            for each in drill.podstall.metrics().find("podstall_workload_root")}


def outage(drill):
    drill.blind()
    drill.proxy.heal()


def every_watch_expires(drill):
    expired = set()

    def fault(exchange):
        watch = exchange.namespace, exchange.resource
        first = exchange.verb == "watch" and watch not in expired
        expired.update([watch] if first else [])
        exchange.expire() if first else exchange.forward()
    drill.proxy.fault = fault
    drill.proxy.cut()
    eventually(lambda: all(drill.lists(kind) == 4 for kind in ("pods", "services", "persistentvolumeclaims")))


def answered_with(status, *kinds):
    def begin(drill):
        def hit(exchange):
            return exchange.resource in kinds and exchange.namespace in (drill.namespace, "")
        drill.proxy.fault = lambda it: it.refuse(status) if hit(it) else Exchange.forward(it)
        drill.proxy.cut(hit)
        eventually(lambda: drill.errors(code=str(status)) >= 4 * len(kinds))
    return begin


def the_right_to_watch_services_is_withdrawn(drill):
    drill.account.grant_all_but(("watch", "services"))
    drill.proxy.cut()
    eventually(lambda: drill.errors(resource="services", code="403") >= 4)


@pytest.mark.parametrize("fault", [
    outage, every_watch_expires, the_right_to_watch_services_is_withdrawn,
    pytest.param(answered_with(403, *KINDS), id="403"),
    *(pytest.param(answered_with(status, kind), id=f"{status}-{kind}", marks=pytest.mark.full)
      for status in (403, 500) for kind in KINDS)])
def test_roots_last_through(drill, quiet, fault):
    stage_roots(drill)
    file = drill.account.folder / "history.db"
    drill.begin("--history", file)
    assert roots(drill) == ROOTS
    history = History(drill.api, drill.namespace)

    fault(drill)
    drill.change()
    drill.await_reports(45 + ON_TIME)
    quiet.expect_a_report_on_time()
    consistently(lambda: roots(drill) == ROOTS, "the roots", 1)
    drill.proxy.heal()
    drill.account.grant_all_but(None)
    for name, root in ROOTS.items():
        assert {found.get("root") for found in history.diagnoses(name)} == {root}
    saved = json.loads(drill.account.cluster.run(PODSTALL, "history", "--history", file, "-A", "-o", "json").stdout)
    assert sorted((item["workload"], "{kind}/{name}".format(**item["root"]), item["outcome"])
                  for item in saved["items"] if item["workload"] in ROOTS) == sorted(
        (name, root, "ongoing") for name, root in ROOTS.items())

    drill.api.delete(drill.api.get("NetworkPolicy", drill.namespace, "closed"))
    eventually(lambda: "outsider" not in roots(drill), "the mended root to go")
    eventually(lambda: "root" not in history.diagnoses("outsider")[-1])
    drill.converge()
