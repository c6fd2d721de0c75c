"""What the controller gives to route by: owner labels, commands and the log's fields."""
import json
import shlex

import pytest

from harness import Podstall, eventually, staging

CONFIG = {"ownerLabels": ["team", "example.com/pager"], "log": {"format": "json"}}


@pytest.fixture(scope="module")
def podstall(api_cluster):
    with Podstall(api_cluster, "--stall-after", "1s", config=CONFIG) as podstall:
        yield podstall


def crash(cluster, namespace, name, **metadata):
    pod = staging.make_pod(cluster.api, namespace, name, init=["migrate"], metadata=metadata)
    staging.set_init_crash_loop(cluster.api, pod)


def test_owners_come_from_labels_or_annotations_and_follow_a_change(api_cluster, podstall):
    def owners():
        return {sample.labels["workload"]: (sample.labels["team"], sample.labels["example_com_pager"])
                for sample in podstall.metrics().find("podstall_stalled_pods", namespace=namespace)}

    api = api_cluster.api
    namespace = api_cluster.new_namespace(labels={"team": "shop"}, annotations={"example.com/pager": 'P "1"'})
    crash(api_cluster, namespace, "web")
    crash(api_cluster, namespace, "cart", annotations={"team": "cart"})
    eventually(lambda: owners() == {"web": ("shop", 'P "1"'), "cart": ("cart", 'P "1"')})
    api.patch(api.get("Namespace", "", namespace), {"metadata": {"labels": {"team": "sales"}, "annotations": None}})
    eventually(lambda: owners() == {"web": ("sales", ""), "cart": ("cart", "")})


def test_an_owner_reference_stays_one_argument_of_the_next_command(api_cluster, podstall):
    namespace, name = api_cluster.new_namespace(), "my app; echo $(id)"
    crash(api_cluster, namespace, "web", ownerReferences=[
        {"apiVersion": "example.com/v1", "kind": "App", "name": name, "uid": "1", "controller": True}])
    [info] = eventually(lambda: podstall.metrics().find("podstall_root_info", root_namespace=namespace))
    assert shlex.split(info.labels["next"]) == ["kubectl", "podstall", "explain", "-n", namespace, f"app/{name}"]


def test_a_stall_is_logged_in_fields(api_cluster, podstall):
    namespace = api_cluster.new_namespace()
    crash(api_cluster, namespace, "web")
    [line] = eventually(lambda: [line for line in map(json.loads, podstall.log().splitlines())
                                 if line.get("namespace") == namespace])
    assert line.items() >= {"level": "info", "workload_kind": "Pod", "workload": "web", "pod": "web",
                            "stage": "InitError", "cause": "ContainerCrashing", "container": "migrate",
                            "root_kind": "Pod", "root_namespace": namespace, "root": "web"}.items()
    assert "is stalled by ContainerCrashing" in line["message"]


def test_a_root_is_exported_with_its_own_owner_and_logged(api_cluster, podstall):
    api, namespace = api_cluster.api, api_cluster.new_namespace(labels={"team": "shop"})
    service = api.create({"kind": "Service", "metadata": {"name": "db", "labels": {"team": "data"}},
                          "spec": {"selector": {"app": "db"}, "ports": [{"port": 5432}]}}, namespace)
    staging.set_init_crash_loop(api, staging.make_pod(api, namespace, "web", initContainers=[
        {"name": "migrate", "image": "busybox:1.36", "command": ["nc", "-z", "db", "5432"]}]))

    def teams(metric):
        return [each.labels["team"] for each in podstall.metrics().find(metric, root_namespace=namespace, root="db")]

    def logged():
        return [(line["root_kind"], line["root"], line["root_cause"])
                for line in map(json.loads, podstall.log().splitlines()) if line.get("namespace") == namespace]

    eventually(lambda: (teams("podstall_workload_root"), teams("podstall_root_owner")) == (["shop"], ["data"]))
    eventually(lambda: ("Service", "db", "ServiceSelectsNothing") in logged(), "the root in the log")
    # What does not exist has no owner.
    api.delete(service)
    eventually(lambda: ("Service", "db", "ServiceMissing") in logged(), "the new root in the log")
    assert (teams("podstall_workload_root"), teams("podstall_root_owner")) == (["shop"], [])


def test_a_claim_that_is_a_root_has_its_own_owner(api_cluster, podstall):
    api, namespace = api_cluster.api, api_cluster.new_namespace(labels={"team": "shop"})
    api.create({"kind": "PersistentVolumeClaim",
                "metadata": {"name": "data", "labels": {"team": "data"}, "annotations": {"example.com/pager": "P2"}},
                "spec": {"storageClassName": "absent", "accessModes": ["ReadWriteOnce"],
                         "resources": {"requests": {"storage": "1Gi"}}}}, namespace)
    pod = staging.make_pod(api, namespace, "db", node="",
                           volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}])
    api.set_status(pod, {"conditions": [{
        "type": "PodScheduled", "status": "False", "reason": "Unschedulable",
        "message": "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims."}]})
    [owner] = eventually(lambda: podstall.metrics().find("podstall_root_owner", root_namespace=namespace))
    assert (owner.labels["root"], owner.labels["team"], owner.labels["example_com_pager"]) == ("data", "data", "P2")
