"""Usual times, StartupSlower and `podstall startup`, on the real kubelet."""
import json
import re
import subprocess

import pytest

from harness import PODSTALL, ROOT, Podstall, events_of, eventually

CASES = ROOT / "test" / "data" / "cases"
SECRET = "value-that-stays-private"
WORKLOADS = {"rolling": "Deployment", "recreated": "Deployment", "ordered": "StatefulSet", "steady": "Deployment"}
SLOWER = ["rolling", "recreated", "ordered"]


def workload(name, seconds, note):
    init = {"name": "migrate", "image": "busybox:1.36", "command": ["sh", "-c", "sleep $PAUSE"],
            "env": [{"name": "PAUSE", "value": str(seconds)}, {"name": "NOTE", "value": note}]}
    pod = {"terminationGracePeriodSeconds": 0, "initContainers": [init],
           "containers": [{"name": "app", "image": "busybox:1.36", "command": ["sleep", "9999"]}]}
    spec = {"selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": pod}}
    if name == "recreated":
        spec["strategy"] = {"type": "Recreate"}
    if WORKLOADS[name] == "StatefulSet":
        spec["serviceName"] = name  # Older releases of Kubernetes require it.
    return {"apiVersion": "apps/v1", "kind": WORKLOADS[name], "metadata": {"name": name}, "spec": spec}


class Lab:
    """Rolls out each workload twice. The second time, init takes 30 s in place of 3 s, or 5 s in `steady`."""

    def __init__(self, cluster, podstall):
        self.cluster, self.podstall, self.namespace = cluster, podstall, cluster.new_namespace()
        self.apply([workload(name, 3, "first") for name in WORKLOADS])
        self.finish()
        self.apply([workload(name, 30 if name in SLOWER else 5, SECRET) for name in WORKLOADS])
        name = eventually(self.initializing_pod, "the new Pod's init container to run")
        self.explained = self.run("explain", name, "-o", "json", check=False).stdout
        self.finish()

    def apply(self, objects):
        self.cluster.kubectl("apply", "-n", self.namespace, "-f", "-",
                             stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))

    def finish(self):
        for name, kind in WORKLOADS.items():
            self.cluster.kubectl("rollout", "status", f"{kind}/{name}", "-n", self.namespace)

    def run(self, *arguments, check=True):
        return self.cluster.run(PODSTALL, *arguments, "-n", self.namespace, check=check)

    def initializing_pod(self):
        for pod in self.cluster.api.items("Pod", self.namespace, labelSelector="app=rolling"):
            if any("running" in init["state"] for init in pod["status"].get("initContainerStatuses", [])):
                return pod["metadata"]["name"]
        return None

    def events(self, name, reason):
        return events_of(self.cluster.api, self.namespace, name, reason)


@pytest.fixture(scope="module")
def lab(node_cluster):
    with Podstall(node_cluster, "--stall-after", "20s") as podstall:
        yield Lab(node_cluster, podstall)


@pytest.mark.parametrize("name", SLOWER)
def test_a_slower_revision_gets_one_event(lab, name):
    [event] = eventually(lambda: lab.events(name, "StartupSlower"), "the Event")
    slower = lab.cluster.api.get(WORKLOADS[name], lab.namespace, name)
    assert event["involvedObject"]["uid"] == slower["metadata"]["uid"]
    assert re.search(r"init container migrate takes (29|3[01])s, up from [234]s", event["message"])
    assert "env PAUSE of migrate" in event["message"] and SECRET not in event["message"]


def test_a_few_seconds_are_no_news(lab):
    eventually(lambda: lab.events("rolling", "StartupSlower"), "the Event of a later Pod")
    assert not lab.events("steady", "StartupSlower")


def test_a_stall_tells_the_usual_time_although_the_old_pod_is_gone(lab):
    messages = [event["message"] for event in lab.events("", "PodStalled")
                if event["involvedObject"]["name"].startswith("recreated-")]
    assert any(re.search(r"has run for \d+s; it usually takes [234]s", message) for message in messages), messages


def test_explain_learns_from_the_other_pods_of_the_one_that_is_named(lab):
    [item] = json.loads(lab.explained)["items"]
    assert re.search(r"it usually takes [234]s", item["message"])


def test_startup_shows_the_steps_and_ranks_workloads(lab):
    eventually(lambda: lab.events("rolling", "StartupSlower"), "the Event")
    text = lab.run("startup", "deploy/rolling").stdout
    assert "revision 2: " in text and "up from" in text
    assert re.search(r"init container migrate +(29|3[01])s +(29|3[01])s +█{30}\n", text)
    items = json.loads(lab.run("startup", "-o", "json").stdout)["items"]
    assert [item["workload"] for item in items][3:] == ["steady"]
    assert 29 <= items[0]["initSecondsPerRollout"] < 45
    missing = lab.run("startup", "deploy/roll", check=False)
    assert missing.returncode == 2 and "did you mean deployment/rolling" in missing.stderr


def test_metrics_rank_the_same(lab):
    metrics = lab.podstall.metrics()
    assert 29 <= metrics.sum("podstall_workload_rollout_init_seconds", workload="ordered") < 45
    assert metrics.sum("podstall_workload_startup_step_seconds", workload="ordered", step="init",
                       container="migrate") in (30, 31)


def startup(*arguments):
    return subprocess.run([PODSTALL, "startup", *arguments], capture_output=True, text=True, timeout=120)


def test_files_give_each_revision_and_step():
    printed = startup("-o", "json", "-f", CASES / "usual-slow-init.json", "deploy/usual-slow-init").stdout
    [item] = json.loads(printed)["items"]
    new, old = item["revisions"]
    assert (new["pods"], new["seconds"], old["pods"], old["seconds"]) == (0, None, 3, 600)
    assert {"step": "init", "container": "load", "title": "init container load", "pods": 3, "medianSeconds": 600,
            "longestSeconds": 660, "unexplained": False} in old["steps"]


def test_files_without_a_started_pod_say_so():
    result = startup("-f", CASES / "usual-slow-init.json", "-l", "app=other")
    assert (result.returncode, result.stdout) == (0, "No Pod has a node, so there is no start-up to show.\n")
