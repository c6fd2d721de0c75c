"""What podstall adds to the real scheduler's words, which are often the same for different faults."""
import json

import pytest

from harness import PODSTALL, Cluster, Podstall, annotations_of, eventually
from harness.accounts import restricted_kubeconfig
from harness.staging import make_event

APP = {"containers": [{"name": "app", "image": "busybox:1.36"}]}
GPU_AFFINITY = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [
    {"matchExpressions": [{"key": "pool", "operator": "In", "values": ["tpu", "gpu"]}]}]}}}


def pinned_to(node):
    """As a DaemonSet's Pod is."""
    return {"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [
        {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}]}}}}


def asking(limits):
    return {"containers": [APP["containers"][0] | {"resources": {"limits": limits}}]}


@pytest.fixture(scope="module")
def cluster(needs_node):
    with Cluster.up(node=True) as own:
        yield own


def check_cause(cluster, namespace, name, cause):
    """Returns the message, having seen the cause from the controller, from explain and from a dump."""
    api = cluster.api
    with Podstall(cluster, "-n", namespace, "--stall-after", "1s"):
        eventually(lambda: annotations_of(api.get("Pod", namespace, name)).get("cause") == cause)

    api.patch(api.get("Pod", namespace, name), {"metadata": {"annotations": None}})
    saved = cluster.kubectl("get", "pods,nodes", "-n", namespace, "-o", "json")
    for source in ([], ["-f", "-"]):
        result = cluster.run(PODSTALL, "explain", name, "-n", namespace, "-o", "json", *source, stdin=saved,
                             check=False)
        [item] = json.loads(result.stdout)["items"]
        assert item["cause"] == cause
    return item["message"]


@pytest.mark.parametrize("node_spec, cause", [
    ({"taints": [{"key": "gpu", "effect": "NoSchedule"}]}, "UntoleratedTaint"),
    ({"taints": [{"key": "node.kubernetes.io/out-of-service", "effect": "NoSchedule"}]}, "NoUsableNodes"),
    ({"taints": None, "unschedulable": True}, "NoUsableNodes")])
def test_the_node_decides_the_cause(cluster, node_spec, cause):
    api, namespace = cluster.api, cluster.new_namespace()
    api.patch(api.get("Node", "", "node-1"), {"spec": node_spec})

    # The scheduler may not yet have seen the change. A Pod that it places is made again.
    def refused_pod():
        name = api.create({"kind": "Pod", "metadata": {"generateName": "web-"}, "spec": APP},
                          namespace)["metadata"]["name"]
        pod = eventually(lambda: (found := api.get("Pod", namespace, name))["status"].get("conditions") and found)
        return "nodeName" not in pod["spec"] and name

    check_cause(cluster, namespace, eventually(refused_pod), cause)


@pytest.fixture(scope="module")
def pools(cluster):
    """node-1, and two pools that are down. The not-ready taint would come and go on a node so new."""
    down = {"key": "node.kubernetes.io/out-of-service", "effect": "NoSchedule"}
    api = cluster.api
    api.patch(api.get("Node", "", "node-1"), {"spec": {"taints": None, "unschedulable": None}})
    for pool, taints in (("web", []), ("gpu", [{"key": "gpu", "value": "true", "effect": "NoSchedule"}])):
        for number in (1, 2):
            api.create({"kind": "Node", "metadata": {"name": f"{pool}-{number}", "labels": {"pool": pool}},
                        "spec": {"taints": [down, *taints]}})


@pytest.mark.parametrize("spec, cause, words", [
    ({"nodeSelector": {"pool": "web"}}, "NoUsableNodes", "2 are down"),
    ({"nodeSelector": {"pool": "wbe"}}, "NodeAffinityMismatch", "nodeSelector pool=wbe"),
    ({"nodeSelector": {"pools": "web"}}, "NodeAffinityMismatch", "but pool=web exists"),
    (pinned_to("web-1"), "NoUsableNodes", "1 is down"),
    (pinned_to("web-9"), "NodeAffinityMismatch", "node web-9, which does not exist"),
    (asking({"cpu": "900"}), "InsufficientResources", "900 of CPU, and no node that it may use offers more than"),
    (asking({"example.com/gpu": "1"}), "InsufficientResources", "no node has that resource at all"),
    ({"affinity": GPU_AFFINITY}, "UntoleratedTaint", "gpu=true:NoSchedule, which is on 2"),
    ({"affinity": GPU_AFFINITY, "tolerations": [{"key": "gpu", "value": "true"}]}, "NoUsableNodes", "2 are down")])
def test_only_the_selected_nodes_count(cluster, pools, spec, cause, words):
    namespace = cluster.new_namespace()
    cluster.api.create({"kind": "Pod", "metadata": {"name": "web"}, "spec": APP | spec}, namespace)
    assert words in check_cause(cluster, namespace, "web", cause)


def explained(cluster, namespace, *flags):
    result = cluster.run(PODSTALL, "explain", "web", "-n", namespace, "-o", "json", *flags, check=False)
    [item] = json.loads(result.stdout)["items"]
    return f"{item['cause']} {item['message']}"


@pytest.mark.parametrize("source, words", [("resourceClaimName", "gone"), ("resourceClaimTemplateName", "not found")])
def test_a_missing_device_claim_is_no_silent_scheduler(cluster, source, words):
    if cluster.minor_version() < 34:
        pytest.skip("ResourceClaims are on by default from 1.34")
    namespace = cluster.new_namespace()
    cluster.api.create({"kind": "Pod", "metadata": {"name": "web"},
                        "spec": APP | {"resourceClaims": [{"name": "gpu", source: "gone"}]}}, namespace)
    # A missing claim gets no word from Kubernetes, and a missing template gets an Event.
    eventually(lambda: source == "resourceClaimName" or any(
        words in event["message"] for event in cluster.api.items("Event", namespace)), "the Event")
    said = explained(cluster, namespace)
    assert said.startswith("DeviceClaimPending") and words in said, said


def test_a_failed_launch_is_read_from_the_node_claim_or_its_event(cluster, pools):
    """The test plays Karpenter's part."""
    api, namespace = cluster.api, cluster.new_namespace()
    pod = api.create({"kind": "Pod", "metadata": {"name": "web"}, "spec": APP | asking({"cpu": "900"})}, namespace)
    make_event(api, pod, "Nominated", "Pod should schedule on: nodeclaim/big-1")
    eventually(lambda: api.get("Pod", namespace, "web")["status"].get("conditions"), "the scheduler's refusal")
    assert "is adding a node, NodeClaim big-1" in explained(cluster, namespace)

    api.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
        "metadata": {"name": "nodeclaims.karpenter.sh"},
        "spec": {"group": "karpenter.sh", "scope": "Cluster", "names": {"kind": "NodeClaim", "plural": "nodeclaims"},
                 "versions": [{"name": "v1", "served": True, "storage": True, "schema": {
                     "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}}]}})
    claim = eventually(lambda: api.call("POST", "/apis/karpenter.sh/v1/nodeclaims", {
        "apiVersion": "karpenter.sh/v1", "kind": "NodeClaim", "metadata": {"name": "big-1"},
        "status": {"conditions": [{"type": "Launched", "status": "Unknown", "message": "not authorized"}]}}))
    assert "failed to launch NodeClaim big-1: not authorized" in explained(cluster, namespace)
    tenant = restricted_kubeconfig(cluster, namespace, ["pods", "events"])
    assert "is adding a node, NodeClaim big-1" in explained(cluster, namespace, "--kubeconfig", tenant)

    api.call("DELETE", "/apis/karpenter.sh/v1/nodeclaims/big-1")
    api.create({"kind": "Event", "metadata": {"name": "big-1.1"}, "reason": "InsufficientCapacityError",
                "involvedObject": {"kind": "NodeClaim", "name": "big-1", "uid": claim["metadata"]["uid"]},
                "message": "NodeClaim big-1 event: sold out"}, "default")
    assert "failed to launch NodeClaim big-1: sold out" in explained(cluster, namespace)
    with Podstall(cluster, "--stall-after", "1s"):
        eventually(lambda: "sold out" in annotations_of(api.get("Pod", namespace, "web")).get("message", ""))
