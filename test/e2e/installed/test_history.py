"""The history in the cluster, under real Helm: two replicas, a failover and an upgrade."""
import json

import pytest

from harness import eventually
from harness.shipping import Release

from .workloads import pod_of_image

QUICK = {"limits": {"causes": {"InvalidImageName": "1s"}}}


@pytest.fixture
def storage_class(cluster, tmp_path):
    """A class with two volumes."""
    name = cluster.new_namespace("disks")
    volumes = []
    for index in range(2):
        folder = tmp_path / str(index)
        folder.mkdir(mode=0o755)  # Only fsGroup lets podstall write here.
        metadata = {"name": f"{name}-{index}"}
        volumes.append(cluster.api.create({"kind": "PersistentVolume", "metadata": metadata, "spec": {
            "storageClassName": name, "capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"],
            "local": {"path": str(folder)}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [
                {"key": "kubernetes.io/hostname", "operator": "Exists"}]}]}}}}))
    yield name
    for volume in volumes:
        cluster.api.delete(volume)


def expect_in_each_replica(cluster, release, namespace, **outcomes):
    def recorded(pod):
        text = cluster.kubectl("exec", "-n", release.namespace, pod["metadata"]["name"], "--",
                               "podstall", "history", "-n", namespace, "-o", "json")
        return sorted((item["workload"], item["outcome"]) for item in json.loads(text)["items"])

    def agree():
        assert [recorded(pod) for pod in release.pods()] == [sorted(outcomes.items())] * 2
        return True

    eventually(agree, "each replica's history", interval=1)


def test_claims_keep_it_through_a_failover_and_an_upgrade(cluster, storage_class, tmp_path):
    namespace = cluster.new_namespace("shop")
    in_empty_dir = {"enabled": True, "persistence": {"enabled": False}}
    with Release(cluster, {"config": QUICK, "history": in_empty_dir}) as release:
        stays = cluster.api.create(pod_of_image("stays"), namespace)
        expect_in_each_replica(cluster, release, namespace, stays="ongoing")

        history = {"enabled": True, "persistence": {"storageClass": storage_class}}
        release.upgrade({"config": QUICK, "history": history})
        assert "exec statefulset/podstall -- podstall history" in release.notes
        gone = cluster.api.create(pod_of_image("gone"), namespace)
        expect_in_each_replica(cluster, release, namespace, stays="ongoing", gone="ongoing")
        cluster.api.delete(gone)
        expect_in_each_replica(cluster, release, namespace, stays="ongoing", gone="deleted")

        leader = eventually(release.leader)
        cluster.api.delete(leader, grace_seconds=5)
        eventually(lambda: release.leader()["metadata"]["uid"] != leader["metadata"]["uid"], "a failover")
        expect_in_each_replica(cluster, release, namespace, stays="ongoing", gone="deleted")

        before = {pod["metadata"]["uid"] for pod in release.pods()}
        release.upgrade({"config": QUICK, "history": {**history, "maxAge": "7d"}, "commonLabels": {"new": "label"}})
        cluster.kubectl("rollout", "status", "-n", release.namespace, "statefulset/podstall")
        assert before.isdisjoint(pod["metadata"]["uid"] for pod in release.pods())
        cluster.api.delete(stays)
        expect_in_each_replica(cluster, release, namespace, stays="deleted", gone="deleted")
        # The kubelet has added the group's rights for each new Pod.
        assert [file.stat().st_mode & 0o777 for file in tmp_path.glob("*/history.db")] == [0o600] * 2
        assert "pod/gone" in cluster.kubectl("exec", "-n", release.namespace, "statefulset/podstall", "--",
                                             "podstall", "history")
