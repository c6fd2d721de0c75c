"""The chart under real Helm, and deploy/ under kubectl. The tests of a class are steps of one story."""
import json
import re
import time
from contextlib import closing

import pytest

from harness import ROOT, annotations_of, consistently, events_of, eventually, path_of
from harness.shipping import CHART, Release

from .workloads import BUSYBOX, cause_of, pod_of_image

QUICK = {"limits": {"causes": {"InvalidImageName": "1s"}}}


def expect_report(cluster, namespace, name):
    cluster.api.create(pod_of_image(name), namespace)
    eventually(lambda: cause_of(cluster.api, namespace, name) == "InvalidImageName", "the annotation")
    eventually(lambda: events_of(cluster.api, namespace, name, "PodStalled"), "the Event")


def expect_no_refusal(release):
    """Every right that the program uses is one that the chart grants."""
    for pod in release.pods():
        assert not release.metrics(pod).find("podstall_api_errors_total", code="403"), release.logs()


def allowed(cluster, account, *request):
    return cluster.run("kubectl", "auth", "can-i", f"--as={account}", *request, check=False).returncode == 0


def expect_only_its_annotations_to_change(cluster, account, namespace, name):
    if cluster.minor_version() < 30:
        pytest.skip("ValidatingAdmissionPolicy v1 came with Kubernetes 1.30")

    def refusal(change):
        # Not by kubectl, which would first get the Pod, and the account may not.
        with closing(cluster.network.http("127.0.0.1", cluster.port, cluster.tls)) as connection:
            connection.request("PATCH", path_of("Pod", namespace, name) + "?dryRun=All", json.dumps(change), {
                "Impersonate-User": account, "Content-Type": "application/strategic-merge-patch+json"})
            response = connection.getresponse()
            return "" if response.status == 200 else json.load(response)["message"]

    new_image = {"spec": {"containers": [{"name": "app", "image": BUSYBOX}]}}
    eventually(lambda: "podstall may not change a Pod's spec" in refusal(new_image), "the policy to hold")
    owner = {"apiVersion": "v1", "kind": "Pod", "name": "other", "uid": "1"}
    for field, value in [("labels", {"app": "other"}), ("labels", None), ("finalizers", ["example.com/hold"]),
                         ("ownerReferences", [owner]), ("annotations", {"team": "b"}),
                         ("annotations", {"team": None}), ("annotations", {"not.podstall.io/x": "1"}),
                         ("annotations", None)]:
        assert f"podstall may not change a Pod's {field}" in refusal({"metadata": {field: value}})
    assert refusal({"metadata": {"annotations": {"podstall.io/cause": None, "podstall.io/x": "1"}}}) == ""
    # Other accounts are not held to it.
    cluster.kubectl("-n", namespace, "label", "pod", name, "--dry-run=server", "by=admin")


def expect_reload(cluster, release, config, successful):
    release.upgrade({"config": config})

    def reloaded():
        for pod in release.pods():
            # Any change to a Pod makes the kubelet refresh its volumes now, and not in a minute.
            cluster.api.patch(pod, {"metadata": {"annotations": {"nudge": str(time.time())}}})
        return all(release.metrics(pod).sum("podstall_config_last_reload_successful") == successful
                   for pod in release.pods())

    eventually(reloaded, "each replica to read its configuration", timeout=180, interval=2)


def containers_of(release):
    return {pod["status"]["containerStatuses"][0]["containerID"] for pod in release.pods()}


class TestWholeCluster:
    @pytest.fixture(scope="class")
    def namespace(self, cluster):
        return cluster.new_namespace("shop")

    @pytest.fixture(scope="class")
    def release(self, cluster):
        with Release(cluster, {"config": QUICK}) as release:
            yield release

    def test_two_replicas_run_under_their_own_account_and_report(self, cluster, release, namespace):
        assert [pod["spec"]["serviceAccountName"] for pod in release.pods()] == ["podstall"] * 2
        assert ("WARNING" in release.notes) == (cluster.minor_version() < 30)
        expect_report(cluster, namespace, "first")
        expect_no_refusal(release)

    def test_the_account_reads_no_secrets_and_no_logs(self, cluster, release):
        assert allowed(cluster, release.account, "watch", "pods", "-A")
        for request in (["get", "secrets"], ["list", "secrets"], ["get", "pods", "--subresource=log"]):
            assert not allowed(cluster, release.account, *request, "-n", release.namespace)

    def test_the_account_changes_only_its_annotations(self, cluster, release, namespace):
        expect_only_its_annotations_to_change(cluster, release.account, namespace, "first")

    def test_a_bad_configuration_keeps_the_last_good_one(self, cluster, release, namespace):
        before = containers_of(release)
        # Were it taken, the next Pod would have to wait an hour.
        expect_reload(cluster, release, {"limits": {"causes": {"InvalidImageName": "1h"}},
                                         "patterns": [{"source": "pull", "match": "(", "cause": "Unknown"}]},
                      successful=0)
        expect_report(cluster, namespace, "second")
        assert containers_of(release) == before

    def test_a_good_configuration_applies_without_a_restart(self, cluster, release, namespace):
        before = containers_of(release)
        slow = {"limits": {"causes": {"InvalidImageName": "1h"},
                           "rules": [{"selector": "app!=patient", "stallAfter": "1s"}]}}
        expect_reload(cluster, release, slow, successful=1)
        patient = cluster.api.create(pod_of_image("patient"), namespace)
        eventually(lambda: "InvalidImageName" in str(cluster.api.get("Pod", namespace, "patient")["status"]))
        expect_report(cluster, namespace, "third")
        consistently(lambda: not cause_of(cluster.api, namespace, "patient"), "its new limit holds", 2)
        cluster.api.delete(patient)
        assert containers_of(release) == before

    def test_an_upgrade_that_replaces_the_replicas_repeats_nothing(self, cluster, release, namespace):
        before = containers_of(release)
        written = annotations_of(cluster.api.get("Pod", namespace, "first"))
        release.upgrade({"config": QUICK | {"selector": "app"}, "networkPolicy": {"enabled": True}})
        assert not containers_of(release) & before
        expect_report(cluster, namespace, "fourth")
        assert annotations_of(cluster.api.get("Pod", namespace, "first")) == written
        assert len(events_of(cluster.api, namespace, "first")) == 1

    def test_uninstall_and_the_documented_clean_up_leave_nothing(self, cluster, release, namespace):
        release.uninstall()
        assert not cluster.kubectl("get", "clusterroles,clusterrolebindings,configmaps,roles,services", "-A",
                                   "--selector=app.kubernetes.io/name=podstall", "-o", "name")
        assert cause_of(cluster.api, namespace, "first")
        [script] = re.findall(r"(?s)### Leftover annotations.*?```sh\n(.*?)```",
                              (ROOT / "docs" / "install.md").read_text())
        cluster.run("sh", "-ec", script)
        assert [pod["metadata"]["annotations"] for pod in cluster.api.items("Pod", namespace)] == [
            {"team": "a"}] * 4
        cluster.api.delete(cluster.api.get("Namespace", "", namespace))


class TestConfined:
    @pytest.fixture(scope="class")
    def namespace(self, cluster):
        return cluster.new_namespace("team")

    @pytest.fixture(scope="class")
    def release(self, cluster, namespace):
        with Release(cluster, {"confined": True,
                               "config": QUICK | {"namespaces": {"watch": [namespace]}}}) as release:
            yield release

    def test_it_reports_in_its_namespaces_only(self, cluster, release, namespace):
        other = cluster.new_namespace("other")
        outside = cluster.api.create(pod_of_image("outside"), other)
        expect_report(cluster, namespace, "inside")
        assert not cause_of(cluster.api, other, "outside")
        cluster.api.delete(outside)
        expect_no_refusal(release)

    def test_it_has_no_cluster_wide_right_and_says_what_it_lacks(self, cluster, release):
        assert "lacks Node evidence" in release.notes
        assert not allowed(cluster, release.account, "list", "nodes")
        assert not allowed(cluster, release.account, "list", "pods", "-A")

    def test_the_account_changes_only_its_annotations(self, cluster, release, namespace):
        expect_only_its_annotations_to_change(cluster, release.account, namespace, "inside")


def test_without_the_policy_it_may_not_patch_and_reports_all_the_same(cluster):
    namespace = cluster.new_namespace("unpatched")
    policy = {"enabled": "auto" if cluster.minor_version() < 30 else False}
    with Release(cluster, {"config": QUICK, "admissionPolicy": policy, "rbac": {}}) as release:
        assert "writes no annotations" in release.notes and "WARNING" not in release.notes
        assert not allowed(cluster, release.account, "patch", "pods", "-n", namespace)
        cluster.api.create(pod_of_image("typo"), namespace)
        eventually(lambda: events_of(cluster.api, namespace, "typo", "PodStalled"), "the Event")
        eventually(lambda: release.metrics().sum("podstall_stalled_pods", namespace=namespace))
        expect_no_refusal(release)
    cluster.api.delete(cluster.api.get("Namespace", "", namespace))


def test_the_plain_manifests_apply_and_report(cluster):
    folder = ROOT / "deploy" / ("." if cluster.minor_version() >= 30 else "base")
    namespace = cluster.new_namespace("plain", annotations={"podstall.io/stall-after": "1s"})
    cluster.kubectl("apply", "-k", folder)
    try:
        cluster.kubectl("-n", "podstall", "rollout", "status", "deployment/podstall", "--timeout=3m")
        cluster.api.create(pod_of_image("plain"), namespace)
        eventually(lambda: events_of(cluster.api, namespace, "plain", "PodStalled"), "the Event")
        confined = cluster.minor_version() >= 30
        assert allowed(cluster, "system:serviceaccount:podstall:podstall", "patch", "pods", "-A") == confined
        eventually(lambda: bool(cause_of(cluster.api, namespace, "plain")) == confined, "the annotation")
    finally:
        cluster.kubectl("delete", "-k", folder, "--wait=false")
        cluster.api.delete(cluster.api.get("Namespace", "", namespace))
        eventually(lambda: not cluster.api.items("Pod", "podstall"), "the replicas to go")


def test_the_operators_objects_get_the_labels_that_prometheus_selects(cluster):
    # The Operator is not packaged. These stand in for its CRDs, and check no fields.
    definitions = "\n".join(json.dumps({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.monitoring.coreos.com"},
        "spec": {"group": "monitoring.coreos.com", "scope": "Namespaced",
                 "names": {"kind": kind, "plural": plural},
                 "versions": [{"name": "v1", "served": True, "storage": True, "schema": {
                     "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}}]},
    }) for kind, plural in [("Prometheus", "prometheuses"), ("PrometheusRule", "prometheusrules"),
                            ("ServiceMonitor", "servicemonitors")])
    namespace = cluster.new_namespace("monitoring")
    cluster.kubectl("apply", "-f-", stdin=definitions)
    try:
        eventually(lambda: cluster.api.create({
            "apiVersion": "monitoring.coreos.com/v1", "kind": "Prometheus", "metadata": {"name": "main"},
            "spec": {"serviceMonitorSelector": {"matchLabels": {"release": "kps"}},
                     "ruleSelector": {"matchLabels": {"role": "rules"}}}}, namespace), "the CRDs")
        cluster.run("helm", "-n", namespace, "install", "podstall", CHART, "--set=replicaCount=0")
        for kind, label in [("servicemonitor", "release=kps"), ("prometheusrule", "role=rules")]:
            assert cluster.kubectl("-n", namespace, "get", kind, "-l", label, "-o", "name")
        cluster.run("helm", "-n", namespace, "uninstall", "podstall")
        cluster.kubectl("kustomize", ROOT / "deploy" / "operator")
    finally:
        cluster.kubectl("delete", "-f-", stdin=definitions)
