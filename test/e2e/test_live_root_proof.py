"""What takes the blame off a NetworkPolicy, as a real API server tells it."""
import json
import time

import pytest

from harness import PODSTALL, Podstall, annotations_of, eventually, staging
from harness.samples import seconds

WAIT = {"name": "wait", "image": "busybox:1.36", "command": ["sh", "-c", "until nc -z $HOST 5432; do sleep 2; done"],
        "env": [{"name": "HOST", "value": "db.example.com"}]}
CILIUM = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
          "metadata": {"name": "ciliumnetworkpolicies.cilium.io"},
          "spec": {"group": "cilium.io", "scope": "Namespaced",
                   "names": {"kind": "CiliumNetworkPolicy", "plural": "ciliumnetworkpolicies"},
                   "versions": [{"name": "v2", "served": True, "storage": True, "schema": {
                       "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}}]}}


class Walled:
    """`web` hangs on a host name, under a policy that allows it nothing."""

    def __init__(self, cluster):
        self.cluster, self.api, self.namespace = cluster, cluster.api, cluster.new_namespace()
        self.apply({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "wall"},
                    "spec": {"podSelector": {}, "policyTypes": ["Egress"]}})
        staging.set_init(self.api, self.pod("web"), staging.running(staging.ago(3600)))

    def apply(self, obj):
        self.cluster.run("kubectl", "apply", "-n", self.namespace, "-f", "-", stdin=json.dumps(obj))

    def pod(self, name):
        return self.api.create({"kind": "Pod", "metadata": {"name": name}, "spec": {
            "nodeName": staging.NODE, "initContainers": [WAIT],
            "containers": [{"name": "app", "image": "busybox:1.36"}]}}, self.namespace)

    def root(self):
        result = self.cluster.run(PODSTALL, "explain", "pod/web", "-n", self.namespace, "-o", "json",
                                  "--stall-after", "1s", check=False)
        [item] = json.loads(result.stdout)["items"]
        return item["root"] and item["root"]["name"]

    def annotations(self):
        return annotations_of(self.api.get("Pod", self.namespace, "web"))


@pytest.fixture(scope="module")
def cluster(api_cluster):
    staging.make_node(api_cluster.api)
    return api_cluster


def test_explain_reads_the_policies_of_another_engine(cluster):
    walled = Walled(cluster)
    created = seconds(walled.api.get("Pod", walled.namespace, "web")["metadata"]["creationTimestamp"])
    eventually(lambda: time.time() > created + 2, "the Pod to be older than the limit")
    assert walled.root() == "wall"
    walled.apply(CILIUM)
    cluster.kubectl("wait", "--for=condition=Established", "crd/ciliumnetworkpolicies.cilium.io")
    assert walled.root() == "wall"
    walled.apply({"apiVersion": "cilium.io/v2", "kind": "CiliumNetworkPolicy", "metadata": {"name": "cluster"},
                  "spec": {"endpointSelector": {}, "egress": [{"toEntities": ["cluster"]}]}})
    assert walled.root() is None


def test_a_pod_that_gets_past_the_same_wait_takes_the_root_away(cluster):
    walled = Walled(cluster)
    with Podstall(cluster, "-n", walled.namespace, "--stall-after", "1s"):
        eventually(lambda: walled.annotations().get("root") == "NetworkPolicy/wall")
        staging.set_ready(walled.api, walled.pod("worker"))
        eventually(lambda: "root" not in walled.annotations())
        assert walled.annotations()["cause"] == "InitNotFinishing"
    assert walled.root() is None
