"""From a Pod up to the custom resource that holds it, on a real API server."""
import json
import subprocess

import pytest
import yaml

from harness import PODSTALL, staging
from harness.resources import CustomKind, condition, owned_by

EXTERNAL_SECRET = CustomKind("external-secrets.io", "ExternalSecret")
STORE = CustomKind("external-secrets.io", "SecretStore")
VAULT = CustomKind("keys.example.com", "Vault")
FAILING = condition("Ready", "False", "SyncFailed", "the provider refused", age=3600)


def pod_item(cluster, namespace, *arguments):
    result = cluster.run(PODSTALL, "explain", "-n", namespace, "--stall-after", "1ms", "-o", "json", *arguments,
                         check=False)
    [item] = [item for item in json.loads(result.stdout)["items"] if item["kind"] == "Pod"]
    return item


def lacks_secret(api, namespace):
    return staging.set_waiting(api, staging.make_pod(api, namespace, "web"), "CreateContainerConfigError",
                               'secret "login" not found')


def test_a_secret_leads_to_a_store_that_is_missing_and_then_to_its_maker(api_cluster):
    api, namespace = api_cluster.api, api_cluster.new_namespace()
    for kind in (EXTERNAL_SECRET, STORE):
        kind.install(api)
    lacks_secret(api, namespace)
    EXTERNAL_SECRET.create(api, namespace, "login", FAILING, {"secretStoreRef": {"name": "vault"}})
    for target in ([], ["pod/web"]):
        item = pod_item(api_cluster, namespace, *target)
        assert [link["kind"] for link in item["chain"]] == ["Pod", "Secret", "ExternalSecret", "SecretStore"]
        assert item["root"]["cause"] == "ResourceMissing"
    STORE.create(api, namespace, "vault", condition("Ready", "True"))
    root = pod_item(api_cluster, namespace)["root"]
    assert (root["kind"], root["quote"]) == ("ExternalSecret", "the provider refused")


def test_a_warning_tells_which_kind_without_a_row_to_read(api_cluster):
    api, namespace = api_cluster.api, api_cluster.new_namespace()
    lacks_secret(api, namespace)
    vault = VAULT.install(api).create(api, namespace, "login", FAILING)
    assert pod_item(api_cluster, namespace)["root"] is None
    staging.make_event(api, vault, "SyncFailed", "the provider refused")
    assert pod_item(api_cluster, namespace)["root"]["kind"] == "Vault"


def deployment(api, namespace, name, replicas=0, **metadata):
    """Returns its ReplicaSet."""
    labels = {"app": name, "pod-template-hash": "5d4f7c9b8d"}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "app", "image": "app"}]}}}
    made = api.create({"kind": "Deployment", "metadata": {"name": name, **metadata}, "spec": spec}, namespace)
    return api.create({"kind": "ReplicaSet", "metadata": {"name": f"{name}-5d4f7c9b8d", **owned_by(made)},
                       "spec": spec}, namespace)


def lacks_image(api, replica_set):
    meta = replica_set["metadata"]
    pod = staging.make_pod(api, meta["namespace"], meta["name"] + "-x2kzq", metadata={
        "labels": replica_set["spec"]["selector"]["matchLabels"], **owned_by(replica_set)})
    staging.set_waiting(api, pod, "ErrImagePull", "app: not found")


def test_the_fix_names_the_owner_of_a_deployment_though_its_kind_is_not_installed(api_cluster):
    api, namespace = api_cluster.api, api_cluster.new_namespace()
    owner = {"apiVersion": "db.example.com/v1", "kind": "Pooler", "metadata": {"name": "main", "uid": "1"}}
    lacks_image(api, deployment(api, namespace, "web", **owned_by(owner)))
    for target in ([], ["pod/web-5d4f7c9b8d-x2kzq"], ["deployment/web"]):
        assert "Pooler main owns the workload" in pod_item(api_cluster, namespace, *target)["fix"]


def test_the_topmost_owner_and_its_manager_are_named_in_a_whole_cluster(api_cluster):
    api, namespace = api_cluster.api, api_cluster.new_namespace()
    top = VAULT.install(api).create(api, namespace, "top", labels={"argocd.argoproj.io/instance": "keys"})
    owner = VAULT.create(api, namespace, "part", **owned_by(top))
    for name in ("web", "api"):
        lacks_image(api, deployment(api, namespace, name, **owned_by(owner)))
    result = api_cluster.run(PODSTALL, "explain", "-A", "--stall-after", "1ms", "-o", "json", check=False)
    items = [item for item in json.loads(result.stdout)["items"] if item["namespace"] == namespace]
    assert [("Vault top owns the workload" in item["fix"], item["manager"]["name"]) for item in items] == [
        (True, "keys")] * 2


@pytest.mark.parametrize("kind, operator, status, replicas, cause", [
    (CustomKind("kafka.strimzi.io", "Kafka"), "strimzi-cluster-operator",
     condition("Ready", "True") | {"observedGeneration": 1}, 1, "ImagePullFailed"),
    (CustomKind("postgresql.cnpg.io", "Cluster"), "cnpg-controller-manager",
     condition("Ready", "False", age=3600) | {"phase": "Setting up primary"}, 1, "ImagePullFailed"),
    (CustomKind("ray.io", "RayService"), "kuberay-operator",
     condition("Ready", "Unknown", age=3600), 0, "ScaledToZero"),
    (CustomKind("acme.example.com", "Anvil"), "acme-operator", {"observedGeneration": 1}, 0, "ScaledToZero")],
    ids=["behind", "in-progress", "without-a-reason", "without-a-row"])
def test_an_old_status_leads_to_the_operator_that_is_down(api_cluster, kind, operator, status, replicas, cause):
    api, namespace = api_cluster.api, api_cluster.new_namespace()
    kind.install(api).create(api, namespace, "old", status)
    api.call("PATCH", kind.path(namespace, "old"), {"spec": {"size": 2}})
    replica_set = deployment(api, api_cluster.new_namespace(), operator, replicas)
    if replicas:
        lacks_image(api, replica_set)
    result = api_cluster.run(PODSTALL, "explain", "-n", namespace, f"{kind.kind}/old", "--at", staging.ago(-1200),
                             "-o", "json", check=False)
    [item] = json.loads(result.stdout)["items"]
    assert item["root"] and (item["root"]["name"], item["root"]["cause"]) == (operator, cause), item
    assert replicas or result.returncode == 1  # One that is stalled has a report of its own.


def test_a_maker_that_owes_no_status_leads_to_its_operator(api_cluster, tmp_path):
    api, namespace = api_cluster.api, api_cluster.new_namespace()
    config = tmp_path / "config.yaml"
    config.write_text(yaml.safe_dump({"customResources": [
        {"group": VAULT.group, "kind": "Vault", "plural": "vaults", "answers": False, "deployments": "locksmith",
         "makes": [{"kind": "Secret", "name": "{metadata.name}"}]}]}))
    lacks_secret(api, namespace)
    VAULT.install(api).create(api, namespace, "login")
    deployment(api, namespace, "locksmith")
    root = pod_item(api_cluster, namespace, "--config", config)["root"]
    assert (root["name"], root["cause"]) == ("locksmith", "ScaledToZero")


def test_resources_that_need_each_other_have_one_root(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(yaml.safe_dump({"customResources": [
        {"group": VAULT.group, "kind": "Vault", "plural": "vaults",
         "needs": [{"kind": "Vault", "name": "{spec.parent}"}]}]}))
    vaults = [{"apiVersion": f"{VAULT.group}/v1", "kind": "Vault", "spec": {"parent": parent}, "status": FAILING,
               "metadata": {"name": name, "namespace": "shop", "uid": name, "creationTimestamp": staging.ago(3600)}}
              for name, parent in ("ab", "bc", "ca")]
    result = subprocess.run([PODSTALL, "explain", "-f", "-", "--config", config, "-o", "json"], text=True,
                            input=yaml.safe_dump_all(vaults), capture_output=True, timeout=120)
    roots = [(item["root"]["name"], item["root"]["cause"]) for item in json.loads(result.stdout)["items"]]
    assert roots == [("a", "DependencyCycle")] * 3
