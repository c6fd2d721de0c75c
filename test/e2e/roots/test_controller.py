"""What the controller publishes about roots, and to whom."""
import json

import pytest

from harness import Podstall, annotations_of, consistently, eventually
from harness.accounts import restricted_kubeconfig

from .answers import PASSWORD, roots_in_metrics


def events_about(chains, namespace, name):
    """The messages of podstall's Events about a workload or its Pods."""
    return [event["message"] for event in chains.api.items("Event", namespace)
            if "podstall" in (event["source"].get("component"), event.get("reportingComponent"))
            and event["involvedObject"]["name"].startswith(name)]


def test_the_metric_has_every_answer_and_has_never_had_a_wrong_one(chains):
    chains.expect_every_answer(roots_in_metrics(chains.podstall.metrics()))
    assert not chains.wrong_roots


@pytest.mark.parametrize("namespace, workload, cause", [
    ("service-typo", "web", "ServiceMissing"), ("selector-typo", "web", "ServiceSelectsNothing"),
    ("wrong-port", "worker", "ServicePortMissing"), ("scaled-to-zero", "web", "ScaledToZero"),
    ("fan-in", "api", "ImageNotFound"), ("chain", "frontend", "MissingSecret"), ("cycle", "orders", "DependencyCycle"),
    ("failed-job", "api", "JobFailed"), ("claims", "api", "StorageClassMissing"),
    ("claims", "no-class", "NoStorageClass"), ("claims", "absent-claim", "ClaimMissing"),
    ("default-deny", "api", "BlockedByNetworkPolicy"), ("webhook-client", "web", "ImageNotFound")])
def test_the_metric_gives_the_cause_of_the_root(chains, namespace, workload, cause):
    series, = chains.podstall.metrics().find("podstall_workload_root", namespace=namespace, workload=workload)
    assert (series.labels["root_cause"], series.value) == (cause, 1)


@pytest.mark.parametrize("namespace, app, root, words", [
    ("service-typo", "web", "Service/postgress", "postgress"),
    ("fan-in", "reports", "StatefulSet/db", "postgres:16.99"),
    ("chain-platform", "auth", "Deployment/auth-db", "Secret auth-db")])
def test_the_pod_and_its_event_name_the_root(chains, namespace, app, root, words):
    def published():
        found = annotations_of(chains.pod(namespace, app))
        assert found.get("root") == root and words in found["root-message"], found
        messages = events_about(chains, namespace, chains.pod(namespace, app)["metadata"]["name"])
        assert any(found["root-message"] in message for message in messages), messages
        return True

    eventually(published, timeout=30)


def test_a_pod_whose_fault_is_its_own_has_no_root(chains):
    found = eventually(lambda: annotations_of(chains.pod("own-image", "api")))
    assert not {"root", "root-message"} & set(found)


def test_of_a_root_elsewhere_a_tenant_learns_only_the_service(chains):
    for app in ("frontend", "api"):
        eventually(lambda: annotations_of(chains.pod("chain", app)).get("root") == "Service/auth", timeout=30)
        eventually(lambda: any("chain-platform/auth is not serving" in message
                               for message in events_about(chains, "chain", app)), timeout=30)
    readable = json.dumps(chains.api.items("Pod", "chain") + chains.api.items("Event", "chain"))
    assert "auth-db" not in readable and "MissingSecret" not in readable


def test_of_a_broken_webhook_a_tenant_learns_only_that_it_is_not_serving(chains):
    eventually(lambda: any("is not serving" in message for message in events_about(chains, "webhook-client", "web")),
               timeout=30)
    readable = json.dumps(chains.api.items("Event", "webhook-client"))
    assert "platform/policy:2.0" not in readable and "ImageNotFound" not in readable


def test_no_password_and_no_command_line_is_published(chains):
    published = json.dumps([chains.podstall.metrics().text, chains.podstall.log(), events_about(chains, "fan-in", ""),
                            [annotations_of(pod) for pod in chains.api.items("Pod", "fan-in")]])
    assert "StatefulSet/db" in published
    assert PASSWORD not in published and "pg_isready" not in published


def test_without_the_right_to_see_services_it_names_no_root(chains):
    kinds = ["pods", "events", "deployments", "replicasets", "statefulsets", "daemonsets", "jobs"]
    kubeconfig = restricted_kubeconfig(chains.cluster, "fan-in", kinds)
    with Podstall(chains.cluster, "--kubeconfig", kubeconfig, "-n", "fan-in", "--dry-run", *chains.LIMIT) as blind:
        rootless = {("fan-in", workload): None for workload in ("db", "api", "worker", "reports")}
        eventually(lambda: set(roots_in_metrics(blind.metrics())) == set(rootless), "the stalls")
        consistently(lambda: roots_in_metrics(blind.metrics()) == rootless, "no root", 3)
        assert "services" in blind.log()
