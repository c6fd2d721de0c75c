"""A Pending Pod's unbound claim is named from the claims themselves, by the controller and the commands."""
import json

import pytest

from harness import PODSTALL, Podstall, annotations_of, eventually, staging
from harness.accounts import restricted_kubeconfig

UNBOUND = "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims."
NO_CLASS = 'storageclass.storage.k8s.io "old" not found'


class Scene:
    def __init__(self, cluster):
        self.cluster, self.api, self.namespace = cluster, cluster.api, cluster.new_namespace()

    def claim(self, name, phase="Pending", annotations=None):
        spec = {"storageClassName": "fast", "accessModes": ["ReadWriteOnce"],
                "resources": {"requests": {"storage": "1Gi"}}}
        claim = self.api.create({"kind": "PersistentVolumeClaim", "spec": spec,
                                 "metadata": {"name": name, "annotations": annotations}}, self.namespace)
        return self.api.set_status(claim, {"phase": phase})

    def pod(self, *claims, refusal=None):
        volumes = [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in claims]
        pod = self.api.create({"kind": "Pod", "metadata": {"name": "db"}, "spec": {
            "volumes": volumes, "containers": [{"name": "app", "image": "busybox:1.36"}]}}, self.namespace)
        if refusal:
            self.api.set_status(pod, {"conditions": [
                {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": refusal}]})

    def annotated(self, field):
        return annotations_of(self.api.get("Pod", self.namespace, "db")).get(field, "")

    def explain(self, *arguments, stdin=""):
        result = self.cluster.run(PODSTALL, "explain", "db", "-n", self.namespace, "-o", "json", *arguments,
                                  stdin=stdin, check=False)
        return json.loads(result.stdout)

    def findings(self):
        """(cause, message), which explain, a dump and the controller must agree on."""
        saved = self.cluster.kubectl("get", "pods,events,pvc", "-n", self.namespace, "-o", "json")
        [live], [dumped] = self.explain()["items"], self.explain("-f", "-", stdin=saved)["items"]
        with Podstall(self.cluster, "-n", self.namespace, "--stall-after", "1s"):
            eventually(lambda: self.annotated("cause"))
        [found] = {(live["cause"], live["message"]), (dumped["cause"], dumped["message"]),
                   (self.annotated("cause"), self.annotated("message"))}
        return found


@pytest.fixture
def scene(api_cluster):
    return Scene(api_cluster)


def test_of_several_claims_the_unbound_one_is_named_without_an_event(scene):
    scene.claim("logs", "Bound")
    scene.claim("data")
    scene.pod("logs", "data", refusal=UNBOUND)
    cause, message = scene.findings()
    assert cause == "UnboundClaim" and "claim data is not bound" in message and "logs" not in message


def test_a_claim_that_waits_for_its_pod_does_not_excuse_a_silent_scheduler(scene):
    scene.claim("data")
    scene.pod("data")
    assert scene.findings()[0] == "SchedulerSilent"


def test_a_claim_that_the_scheduler_waits_for_is_named(scene):
    scene.claim("data", annotations={"volume.kubernetes.io/selected-node": "n7"})
    scene.pod("data")
    assert scene.findings() == (
        "UnboundClaim", "Claim data is not bound to a volume: it waits for one to be provisioned for node n7.")


@pytest.mark.parametrize("phase", ["Pending", "Bound"])
def test_the_events_of_an_earlier_claim_of_the_same_name_do_not_count(scene, phase):
    old = scene.claim("data")
    staging.make_event(scene.api, old, "ProvisioningFailed", NO_CLASS)
    scene.api.patch(old, {"metadata": {"finalizers": None}})
    scene.api.delete(old)
    scene.claim("data", phase)
    scene.pod("data")
    assert scene.findings()[0] == "SchedulerSilent"


def test_the_message_moves_on_when_one_of_two_claims_is_bound(scene):
    first = scene.claim("first")
    staging.make_event(scene.api, first, "ProvisioningFailed", NO_CLASS)
    scene.claim("second")
    scene.pod("first", "second", refusal=UNBOUND)
    with Podstall(scene.cluster, "-n", scene.namespace, "--stall-after", "1s"):
        eventually(lambda: NO_CLASS in scene.annotated("message"))
        scene.api.set_status(first, {"phase": "Bound"})
        eventually(lambda: "claim second is not bound" in scene.annotated("message"))


@pytest.mark.parametrize("claims", [["data"], []])
def test_a_missing_right_on_claims_is_noted_only_where_it_matters(scene, claims):
    scene.pod(*claims, refusal=UNBOUND)
    found = scene.explain("--kubeconfig", restricted_kubeconfig(scene.cluster, scene.namespace, ["pods", "events"]))
    assert found["items"][0]["cause"] == "UnboundClaim"
    assert ("persistentvolumeclaims" in " ".join(found["notes"])) == bool(claims)
