"""The history's volume, as the chart renders it."""
import pytest
import yaml

from harness import PODSTALL
from harness.shipping import output_of, render

from .test_chart import config_of, of_kind


def workload(values):
    objects = render(values)
    [found] = of_kind(objects, "Deployment") + of_kind(objects, "StatefulSet")
    return found


def test_there_is_none_by_default():
    assert "history" not in yaml.safe_dump(workload({})) + config_of(render())


def test_each_replica_gets_a_claim_that_it_can_write():
    found = workload({"history": {"enabled": True, "persistence": {"storageClass": "fast", "size": "2Gi"}}})
    assert (found["kind"], found["spec"]["replicas"]) == ("StatefulSet", 2)
    assert found["spec"]["volumeClaimTemplates"] == [{"metadata": {"name": "history"}, "spec": {
        "accessModes": ["ReadWriteOnce"], "storageClassName": "fast", "resources": {"requests": {"storage": "2Gi"}}}}]
    assert found["spec"]["template"]["spec"]["securityContext"]["fsGroup"] == 65532


@pytest.mark.parametrize("values, group", [({"openshift": True}, None), ({"podSecurityContext": {"fsGroup": 7}}, 7)])
def test_the_volumes_group_can_be_left_to_others(values, group):
    pod = workload({"history": {"enabled": True}, **values})["spec"]["template"]["spec"]
    assert pod["securityContext"].get("fsGroup") == group


def test_a_long_name_leaves_room_for_the_revisions_hash():
    assert workload({"history": {"enabled": True}, "fullnameOverride": "x" * 54})["metadata"]["name"] == "x" * 52


def test_without_persistence_it_stays_a_deployment():
    found = workload({"history": {"enabled": True, "persistence": {"enabled": False}}})
    assert found["kind"] == "Deployment"
    assert {"name": "history", "emptyDir": {}} in found["spec"]["template"]["spec"]["volumes"]


def test_an_install_that_names_no_limit_leaves_a_file_its_own():
    config = yaml.safe_load(config_of(render({"history": {"enabled": True}})))
    assert config["history"] == {"file": "/var/lib/podstall/history.db"}


def test_the_program_takes_the_limits_and_a_change_replaces_the_pods():
    values = {"history": {"enabled": True, "maxAge": "1d12h", "maxSize": "512Mi"}}
    config = config_of(render(values))
    assert yaml.safe_load(config)["history"] == {
        "file": "/var/lib/podstall/history.db", "maxAge": "1d12h", "maxSize": "512Mi"}
    output_of(PODSTALL, "run", "--check-config", "--config=-", stdin=config)
    assert workload(values)["spec"]["template"] != workload({"history": {"enabled": True}})["spec"]["template"]


def test_a_claim_that_cannot_hold_the_file_and_its_journal_fails_the_install():
    history = {"enabled": True, "maxSize": "513Mi"}
    with pytest.raises(AssertionError, match=r"size \(1Gi\) must be at least twice history.maxSize \(513Mi\)"):
        render({"history": history})
    assert workload({"history": history | {"persistence": {"enabled": False}}})["kind"] == "Deployment"


@pytest.mark.parametrize("history", [{"maxAge": "0s"}, {"maxAge": 30}, {"maxSize": "64MB"}, {"maxSize": "1Ki"},
                                     {"persistance": {}}])
def test_a_bad_value_fails_the_install(history):
    with pytest.raises(AssertionError, match=r"(?s)schema.*" + next(iter(history))):
        render({"history": history})
