"""What messages say where the cause alone would not tell what to do, on the real kubelet."""
import json
import re

import pytest

from harness import PODSTALL, Podstall, annotations_of, events_of, eventually
from test_stages import container

SLEEP = "trap 'exit 0' TERM; sleep 9999 & wait"
FAILS_TWICE = "echo >>/tmp/runs; [ $(wc -l </tmp/runs) -gt 2 ] && exec sleep 9999; exit 1"
EVERY_SECOND = {"periodSeconds": 1, "failureThreshold": 2}
CLAIM = {"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}


def app(**more):
    return [container("app", SLEEP, **more)]


def mounts(*names):
    return [{"name": name, "mountPath": f"/{name}"} for name in names]


PODS = {
    "hook": {"terminationGracePeriodSeconds": 3600,
             "containers": app(lifecycle={"preStop": {"exec": {"command": ["sleep", "9999"]}}})},
    "no-command": {"containers": app(readinessProbe={"exec": {"command": ["curl"]}, **EVERY_SECOND})},
    "no-port": {"containers": app(readinessProbe={"httpGet": {"port": "admin"}, **EVERY_SECOND})},
    "killed": {"containers": app(livenessProbe={"tcpSocket": {"port": 1}, "initialDelaySeconds": 10, **EVERY_SECOND})},
    "scratch": {"containers": app(volumeMounts=mounts("tmp")),
                "volumes": [{"name": "tmp", "ephemeral": {"volumeClaimTemplate": CLAIM}}]},
    "two-volumes": {"containers": app(volumeMounts=mounts("a", "b")),
                    "volumes": [{"name": name, "secret": {"secretName": name}} for name in "ab"]},
    "hangs-at-last": {"initContainers": [container("init", FAILS_TWICE, volumeMounts=mounts("tmp"))],
                      "containers": app(), "volumes": [{"name": "tmp", "emptyDir": {}}]},
}
LIMIT = ("--stall-after", "10s")


class Lab:
    def __init__(self, cluster):
        self.cluster, self.api, self.namespace = cluster, cluster.api, cluster.new_namespace()
        self.podstall = Podstall(cluster, "-n", self.namespace, *LIMIT)
        self.api.create({"kind": "ResourceQuota", "metadata": {"name": "disks"},
                         "spec": {"hard": {"persistentvolumeclaims": "0"}}}, self.namespace)
        eventually(lambda: self.api.get("ResourceQuota", self.namespace, "disks")["status"].get("used"), "the quota")
        for name, spec in PODS.items():
            self.api.create({"kind": "Pod", "metadata": {"name": name}, "spec": spec}, self.namespace)

    def pod(self, name):
        return self.api.get("Pod", self.namespace, name)

    def explain(self, name, *arguments, stdin=""):
        result = self.cluster.run(PODSTALL, "explain", name, "-n", self.namespace, "-o", "json", *LIMIT, *arguments,
                                  stdin=stdin, check=False)
        return json.loads(result.stdout)["items"][0]

    def await_message(self, name, pattern):
        def said():
            found = annotations_of(self.pod(name))
            assert re.search(pattern, found.get("message", "")), found
            return found
        return eventually(said, f"the message of {name}", timeout=240, interval=0.5)


@pytest.fixture(scope="module")
def lab(node_cluster):
    lab = Lab(node_cluster)
    with lab.podstall:
        yield lab


def test_a_mended_volume_leaves_the_message(lab):
    lab.await_message("two-volumes", "Secret a, which does not exist; volume b has failed too")
    lab.api.create({"kind": "Secret", "metadata": {"name": "a"}}, lab.namespace)
    lab.await_message("two-volumes", r"^Volume b needs Secret b, which does not exist\.$")


def test_a_prestop_hook_that_does_not_return_is_named_and_is_no_stall(lab):
    eventually(lambda: lab.pod("hook")["status"]["phase"] == "Running", "the Pod to run")
    lab.api.delete(lab.pod("hook"), grace_seconds=3600)
    item = lab.explain("hook")
    assert (item["stage"], item["stalled"]) == ("Terminating", False)
    assert re.search(r"deleted \d+s ago.*preStop hook has not returned", item["message"])


@pytest.mark.parametrize("name, why", [("no-command", "its command curl is not found in the image"),
                                       ("no-port", "the container has no port named admin")])
def test_a_probe_that_cannot_run(lab, name, why):
    assert lab.await_message(name, f"the probe cannot run, because {why}")["cause"] == "ReadinessProbeFailing"


def test_the_refused_claim_of_an_ephemeral_volume(lab):
    lab.await_message("scratch", "Claim scratch-tmp of ephemeral volume tmp was refused: .*exceeded quota disks")


def test_kills_by_a_liveness_probe_are_seen_while_the_container_runs(lab):
    def while_it_runs_again():
        pod = lab.pod("killed")
        [status] = pod["status"]["containerStatuses"]
        return status["restartCount"] >= 2 and "running" in status["state"] and pod

    pod = eventually(while_it_runs_again, "a third run", timeout=240, interval=1)
    events = [event | {"kind": "Event"} for event in lab.api.items("Event", lab.namespace)]
    item = lab.explain("killed", "-f", "-", stdin=json.dumps([pod, *events]))
    assert (item["stalled"], item["cause"]) == (True, "KilledByLivenessProbe")


def test_an_init_container_that_hangs_after_two_failures(lab):
    def causes():
        return [event["message"].split(":")[0] for event in events_of(lab.api, lab.namespace, "hangs-at-last")]

    eventually(lambda: annotations_of(lab.pod("hangs-at-last")).get("cause") == "InitNotFinishing" and
               causes()[-1:] == ["InitNotFinishing"], "the hang to be named", timeout=240, interval=1)
    assert lab.pod("hangs-at-last")["status"]["initContainerStatuses"][0]["restartCount"] == 2
    assert lab.explain("hangs-at-last")["cause"] == "InitNotFinishing"
