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
