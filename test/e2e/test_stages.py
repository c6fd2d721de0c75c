"""Evictions, unfinished Jobs, refused CronJobs and restart rules, on the real kubelet.

They need a kubelet that enforces storage limits, and feature gates, so the file has a cluster of its own.
"""
import json
import subprocess

import pytest

from harness import Cluster, Podstall, annotations_of, events_of, eventually
from harness.podstall import PODSTALL

LIMIT = ("--stall-after", "10s")
FILL = "head -c 3000000 /dev/zero >/tmp/x; sleep 9999 & wait"


def container(name, script, **more):
    return {"name": name, "image": "busybox:1.36", "command": ["sh", "-c", script], **more}


def filling(kind, name, script, **more):
    """A workload whose Pods overfill their emptyDir."""
    app = container("app", script, volumeMounts=[{"name": "tmp", "mountPath": "/tmp"}], **more)
    pod = {"containers": [app], "volumes": [{"name": "tmp", "emptyDir": {"sizeLimit": "1Mi"}}]}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name},
            "spec": {"selector": {"matchLabels": {"app": name}},
                     "template": {"metadata": {"labels": {"app": name}}, "spec": pod}}}


def job_spec(*containers):
    return {"template": {"spec": {"restartPolicy": "Never", "containers": list(containers)}}}


def job(name, other):
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name},
            "spec": job_spec(container("work", "true"), container(other, "until rm /tmp/quit; do sleep 1; done"))}


def with_rule(name, code):
    rule = {"action": "Restart", "exitCodes": {"operator": "In", "values": [0, 42]}}
    app = container("app", f"exit {code}", restartPolicy="Never", restartPolicyRules=[rule])
    return {"kind": "Pod", "metadata": {"name": name},
            "spec": {"restartPolicy": "Never", "containers": [app, container("other", "sleep 9999")]}}


def has_restart_rules():
    version = subprocess.check_output(["kube-apiserver", "--version"], text=True)
    return int(version.split(".")[1]) >= 34


class Lab:
    def __init__(self, cluster):
        self.cluster, self.api = cluster, cluster.api
        self.namespace, self.full = cluster.new_namespace(), cluster.new_namespace()
        self.podstall = Podstall(cluster, *LIMIT)
        self.api.create({"kind": "ResourceQuota", "metadata": {"name": "jobs"},
                         "spec": {"hard": {"count/jobs.batch": "0"}}}, self.full)
        eventually(lambda: self.api.get("ResourceQuota", self.full, "jobs")["status"].get("used"), "the quota")
        self.api.create({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "minutely"}, "spec": {
            "schedule": "* * * * *", "jobTemplate": {"spec": job_spec(container("work", "true"))}}}, self.full)
        for obj in (filling("Deployment", "web", "trap 'exit 0' TERM; " + FILL),
                    filling("StatefulSet", "db", FILL, readinessProbe={"tcpSocket": {"port": 1}}),
                    job("meshed", "istio-proxy"), job("two-workers", "upload"),
                    *([with_rule("matched", 42), with_rule("matched-0", 0), with_rule("unmatched", 1)]
                      if has_restart_rules() else [])):
            self.api.create(obj, self.namespace)

    def await_stall(self, workload, **labels):
        eventually(lambda: self.podstall.metrics().sum("podstall_stalled_pods", workload=workload, **labels) == 1,
                   f"{workload} to be reported", timeout=240, interval=0.5)

    def events(self, name, namespace=None):
        return events_of(self.api, namespace or self.namespace, name)

    def command(self, *arguments, namespace=None):
        return self.cluster.run(PODSTALL, *arguments, "-n", namespace or self.namespace, *LIMIT, check=False)

    def stalls(self, *target, namespace=None):
        items = json.loads(self.command("explain", *target, "-o", "json", namespace=namespace).stdout)["items"]
        return [(item["name"], item["stage"], item["cause"]) for item in items if item["stalled"]]


@pytest.fixture(scope="module")
def lab(needs_node):
    apiserver, kubelet = "", "--local-storage-capacity-isolation=true --volume-stats-agg-period=5s"
    if has_restart_rules():
        apiserver = "--feature-gates=ContainerRestartRules=true"
        kubelet += f" {apiserver},ReduceDefaultCrashLoopBackOffDecay=true"
    with Cluster.up(node=True, apiserver_flags=apiserver, kubelet_flags=kubelet) as cluster:
        lab = Lab(cluster)
        with lab.podstall:
            yield lab


def test_a_proxy_keeps_a_job_from_finishing(lab):
    lab.await_stall("meshed", stage="Finishing", cause="SidecarNotExiting", container="istio-proxy")
    [pod] = lab.api.items("Pod", lab.namespace, labelSelector="job-name=meshed")
    name = pod["metadata"]["name"]
    eventually(lambda: annotations_of(lab.api.get("Pod", lab.namespace, name)).get("stage") == "Finishing")
    assert lab.stalls("job/meshed") == [(name, "Finishing", "SidecarNotExiting")]
    assert lab.stalls("job/two-workers") == []
    waited = lab.command("wait", "job/meshed")
    assert (waited.returncode, "istio-proxy runs on" in waited.stdout) == (1, True), waited.stdout

    lab.cluster.kubectl("exec", "-n", lab.namespace, name, "-c", "istio-proxy", "--", "touch", "/tmp/quit")
    eventually(lambda: [event["reason"] for event in lab.events(name)] == ["PodStalled", "PodRecovered"])
    assert lab.command("wait", "job/meshed").returncode == 0


@pytest.mark.parametrize("name, stage, cause", [("matched", "Crashing", "ContainerCrashing"),
                                                ("matched-0", "Crashing", "ExitsImmediately"),
                                                ("unmatched", "NotReady", "ContainerFailed")])
def test_a_restart_rule_decides_by_the_exit_code(lab, name, stage, cause):
    if not has_restart_rules():
        pytest.skip("restart rules came with Kubernetes 1.34")
    lab.await_stall(name, stage=stage, cause=cause, container="app")
    assert lab.stalls(name) == [(name, stage, cause)]


@pytest.mark.parametrize("kind, name", [("Deployment", "web"), ("StatefulSet", "db")])
def test_evictions_in_a_loop_are_reported_on_the_workload(lab, kind, name):
    lab.await_stall(name, workload_kind=kind, stage="Evicted", holder="node", cause="EvictionLoop")
    [event] = eventually(lambda: lab.events(name))
    assert event["involvedObject"]["kind"] == kind
    assert 'EmptyDir volume "tmp" exceeds the limit' in event["message"]
    assert (name, "Evicted", "EvictionLoop") in lab.stalls(f"{kind}/{name}")


def test_a_restart_goes_on_with_an_eviction_loop(lab):
    lab.await_stall("web", stage="Evicted")
    with Podstall(lab.cluster, "--dry-run", *LIMIT) as second:
        eventually(lambda: second.metrics().sum("podstall_stalled_pods", stage="Evicted") == 2)


def test_wait_fails_on_pods_that_are_evicted_before_they_are_ready(lab):
    config = lab.cluster.folder / "evicted.yaml"
    config.write_text("limits: {stages: {Evicted: 5s}}")
    waited = lab.cluster.run(PODSTALL, "wait", "statefulset/db", "-n", lab.namespace, "--config", config, check=False)
    assert (waited.returncode, "keep being evicted" in waited.stdout) == (1, True), waited.stdout


def test_a_cronjob_is_stalled_while_its_jobs_are_refused(lab):
    lab.await_stall("minutely", workload_kind="CronJob", stage="NotCreated", cause="QuotaExceeded")
    for target in ([], ["cronjob/minutely"]):
        assert lab.stalls(*target, namespace=lab.full) == [("minutely", "NotCreated", "QuotaExceeded")]
    lab.api.delete(lab.api.get("ResourceQuota", lab.full, "jobs"))
    eventually(lambda: [event["reason"] for event in lab.events("minutely", lab.full)]
               == ["PodStalled", "PodRecovered"], "the CronJob to recover", timeout=180, interval=1)
    assert lab.stalls(namespace=lab.full) == []
