"""Right-sizing through the chart, with the real scheduler and kubelet. The tests run in order."""
import json
import math
import os
import random
import re
import signal

import pytest

from harness import PODSTALL, consistently, events_of, eventually
from harness.metrics import Metrics
from harness.samples import is_ready, restarts
from harness.shipping import Release
from harness.sizing import (DECLARED, MI, container, init_cpu, migrating, pod, preview, quantity, random_spec,
                            workload)

SCHEDULER_PORT = 10259


def scheduler_requests(cluster, namespace):
    """By Pod: thousandths of a core, and bytes. The scheduler prints floats."""
    scraped = Metrics(cluster.network.get(SCHEDULER_PORT, "/metrics/resources", tls=cluster.tls)[1])

    def request(name, resource):
        return scraped.sum("kube_pod_resource_request", namespace=namespace, pod=name, resource=resource)

    names = {each.labels["pod"] for each in scraped.find("kube_pod_resource_request", namespace=namespace)}
    return {name: (round(request(name, "cpu") * 1000), math.ceil(round(request(name, "memory"), 3)))
            for name in names}


def test_requests_and_overhead_equal_the_schedulers(cluster):
    api, namespace, rng = cluster.api, cluster.new_namespace(), random.Random(1)
    api.create({"kind": "RuntimeClass", "metadata": {"name": namespace}, "handler": "runc",
                "overhead": {"podFixed": {"cpu": "50m", "memory": "120Mi"}}})
    idle = {"schedulerName": "none"}  # The default scheduler reports on these Pods, and leaves them be.
    eventually(lambda: preview(cluster, namespace, pod(migrating() | {"runtimeClassName": namespace})))
    manifests = []
    for i in range(100):
        spec = random_spec(rng, cluster.minor_version() >= 34, runtime_class=namespace) | idle
        sidecars = [each for each in spec["initContainers"] if "restartPolicy" in each]
        manifests.append(pod(spec, name=f"pod{i}"))
        api.create(manifests[-1], namespace)
        api.create(pod(spec | {"initContainers": sidecars}, name=f"pod{i}-without"), namespace)
    api.create(pod({"containers": [container("app", "1")], **idle}, name="last"), namespace)
    eventually(lambda: "last" in scheduler_requests(cluster, namespace))
    real = scheduler_requests(cluster, namespace)

    def of(name):
        return real.get(name, (0, 0))

    table = cluster.run(PODSTALL, "overhead", "-n", namespace, "-o", "wide").stdout
    rows = re.findall(r"Pod/(\S+) .* (\S+) +(\S+)$", table, re.MULTILINE)
    assert {name: (quantity(cpu) * 1000, quantity(memory)) for name, cpu, memory in rows} == {
        f"pod{i}": of(f"pod{i}") for i in range(100)}

    for source in (["-n", namespace], ["-f", "-"]):
        found = json.loads(cluster.run(PODSTALL, "overhead", "-o", "json", *source,
                                       stdin=json.dumps(manifests)).stdout)["items"]
        assert {each["workload"]: tuple(each["overheadPerPod"].values()) for each in found} == {
            name: tuple(a - b for a, b in zip(of(name), of(name + "-without"))) for name, _, _ in rows}
    assert sum(any(each["overheadPerPod"].values()) for each in found) > 20
    cluster.kubectl("delete", "--raw", f"/api/v1/namespaces/{namespace}/pods")


@pytest.fixture(scope="module")
def namespace(cluster):
    return cluster.new_namespace("sizing")


@pytest.fixture(scope="module")
def values(namespace):
    return {"webhook": {"enabled": True, "timeoutSeconds": 10}, "networkPolicy": {"enabled": True},
            "config": {"initRequests": {"namespaces": [namespace], "replaceStuckPods": True,
                                        "replacementInterval": "1s"}}}


@pytest.fixture(scope="module")
def release(cluster):
    with Release(cluster) as installed:
        yield installed


def deploy(cluster, namespace, name, init, replicas=1):
    spec = {"initContainers": [init], "containers": [container("app", "10m", "16Mi")],
            "terminationGracePeriodSeconds": 1}
    return cluster.api.create(workload("Deployment", name, spec, replicas), namespace)


def pods_of(cluster, namespace, name):
    return [each for each in cluster.api.items("Pod", namespace, labelSelector=f"app={name}")
            if "deletionTimestamp" not in each["metadata"]]


def lowers(cluster, namespace):
    return init_cpu(preview(cluster, namespace, pod(migrating()))) == "250m"


def test_a_deployment_too_large_only_for_its_init_request_starts(cluster, namespace, release, values):
    web = deploy(cluster, namespace, "web", container("migrate", "4096", command=["true"]))
    eventually(lambda: "Insufficient cpu" in json.dumps(pods_of(cluster, namespace, "web")))
    assert not lowers(cluster, namespace)
    explained = cluster.run(PODSTALL, "explain", "-n", namespace, "-o", "json", check=False).stdout
    assert "4095990m" in json.loads(explained)["items"][0]["message"]
    eventually(lambda: release.metrics().sum("podstall_init_overhead_cpu_cores", namespace=namespace,
                                             workload="web") == 4095.99)

    release.upgrade(values)
    eventually(lambda: [release.metrics(each).sum("podstall_webhook_ready") for each in release.pods()] == [1, 1])
    eventually(lambda: lowers(cluster, namespace), "the API server to reach the webhook")
    cluster.kubectl("rollout", "restart", "deployment/web", "-n", namespace)

    ready, = eventually(lambda: list(filter(is_ready, pods_of(cluster, namespace, "web"))))
    assert init_cpu(ready) == "10m"
    assert json.loads(ready["metadata"]["annotations"][DECLARED])["migrate"]["declared"] == {"cpu": "4096"}
    assert not lowers(cluster, cluster.new_namespace("unlisted"))
    cluster.api.delete(web)


def needy():
    """An init container that fails on any lower request."""
    granted = {"name": "GRANTED", "valueFrom": {"resourceFieldRef": {"resource": "requests.memory"}}}
    return container("load", memory="200Mi", env=[granted], command=["sh", "-c", f"[ $GRANTED -ge {200 * MI} ]"])


def test_an_init_container_that_needs_its_request_heals_once(cluster, namespace, release):
    deploy(cluster, namespace, "needy", needy(), replicas=2)
    deploy(cluster, namespace, "broken", container("load", memory="200Mi", command=["false"]))

    def memory(name):
        return [each["spec"]["initContainers"][0]["resources"]["requests"]["memory"]
                for each in pods_of(cluster, namespace, name)]

    def uids():
        return {each["metadata"]["uid"] for name in ("needy", "broken") for each in pods_of(cluster, namespace, name)}

    eventually(lambda: [is_ready(each) for each in pods_of(cluster, namespace, "needy")] == [True, True])
    eventually(lambda: memory("broken") == ["200Mi"] and restarts(pods_of(cluster, namespace, "broken")[0]))
    assert memory("needy") == ["200Mi", "200Mi"]

    # The other replica takes over, and finds a Pod that fails whatever it is given.
    settled, leader = uids(), release.leader()
    cluster.api.delete(leader, grace_seconds=30)
    eventually(lambda: release.leader()["metadata"]["uid"] != leader["metadata"]["uid"], "a new leader")
    consistently(lambda: uids() == settled, "no further replacement", seconds=12, interval=1)
    assert len(events_of(cluster.api, namespace, reason="InitRequestsRestored")) == 2
    assert len(events_of(cluster.api, namespace, reason="StuckPodReplaced")) == 3


def test_no_job_fails_for_a_lowered_request(cluster, namespace, release):
    indexed = {"completionMode": "Indexed", "completions": 1}
    fail_job = {"rules": [{"action": "FailJob", "onExitCodes": {"operator": "NotIn", "values": [0]}}]}
    # With the failures that each has: one if its first Pod is lowered.
    jobs = {"once": ({"backoffLimit": 0}, 0), "twice": ({"backoffLimit": 1}, 1),
            "index-once": (indexed | {"backoffLimitPerIndex": 0}, 0),
            "index-twice": (indexed | {"backoffLimitPerIndex": 1}, 1), "strict": ({"podFailurePolicy": fail_job}, 0)}
    template = {"spec": {"restartPolicy": "Never", "initContainers": [needy()],
                         "containers": [container("app", "10m", "16Mi", command=["true"])]}}
    for name, (spec, _) in jobs.items():
        cluster.api.create({"kind": "Job", "metadata": {"name": name}, "spec": spec | {"template": template}},
                           namespace)
    cluster.kubectl("wait", "-n", namespace, "jobs", "--all", "--for=condition=Complete", "--timeout=2m")
    assert {job["metadata"]["name"]: job["status"].get("failed", 0) for job in cluster.api.items("Job", namespace)} == {
        name: failures for name, (_, failures) in jobs.items()}


def test_the_account_may_evict_only_as_healing_does(cluster, namespace, release):
    if cluster.minor_version() < 30:
        pytest.skip("ValidatingAdmissionPolicy needs Kubernetes 1.30")
    for victim, refusal in ((release.pods()[0], "of its own namespace"),
                            (pods_of(cluster, namespace, "needy")[0], "only by its UID")):
        name, where = victim["metadata"]["name"], victim["metadata"]["namespace"]
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        result = cluster.run("kubectl", "--as", release.account, "create", "-f", "-", "--raw",
                             f"/api/v1/namespaces/{where}/pods/{name}/eviction?dryRun=All",
                             stdin=json.dumps(eviction), check=False)
        assert refusal in result.stderr


def test_the_webhook_comes_back_with_the_api_server(cluster, namespace, release):
    replicas = release.pods()

    def readiness():
        return {release.metrics(replica).sum("podstall_webhook_ready") for replica in replicas}

    eventually(lambda: readiness() == {1})
    os.kill(cluster.component_pid("kube-apiserver"), signal.SIGKILL)
    eventually(lambda: readiness() == {0})
    eventually(lambda: readiness() == {1})
    eventually(lambda: lowers(cluster, namespace))


def test_pods_are_created_while_podstall_is_stopped(cluster, namespace, release, values):
    def kept():
        return (cluster.api.get("Secret", release.namespace, "podstall-webhook-tls")["data"],
                cluster.api.get("ConfigMap", release.namespace, "podstall-healing")["data"])

    before = kept()
    release.upgrade(values | {"replicaCount": 0})
    assert kept() == before  # An upgrade keeps the certificate and the decisions.
    eventually(lambda: not cluster.api.items("Pod", release.namespace), "the replicas to go")

    stored = cluster.api.create(pod(migrating() | {"schedulerName": "none"}), namespace)
    assert init_cpu(stored) == "2" and DECLARED not in stored["metadata"].get("annotations", {})
    cluster.kubectl("delete", "deployments,pods", "--all", "--wait=false", "-n", namespace)
