"""A root that changes or is mended is followed."""
from harness import annotations_of, events_of, eventually
from harness.samples import is_ready

from .answers import roots_in_metrics

SOON = 15  # Seconds, on a busy machine.


def test_a_root_that_changes_is_followed(chains):
    def expect_root(kind):
        def followed():
            found = roots_in_metrics(chains.podstall.metrics())
            for app in ("api", "worker", "reports"):
                assert found["fan-in", app] == (kind, "fan-in", "db")
                assert annotations_of(chains.pod("fan-in", app)).get("root") == f"{kind}/db"
            return True
        eventually(followed, f"the root to be the {kind}", SOON)

    chains.disturb("fan-in")
    service = chains.api.get("Service", "fan-in", "db")
    chains.api.delete(service)
    expect_root("Service")
    chains.api.create(service | {"metadata": {"name": "db"}}, "fan-in")
    expect_root("StatefulSet")


def test_a_mended_root_lets_all_its_dependants_recover(chains):
    workloads = [("chain-platform", "auth-db"), ("chain-platform", "auth"), ("chain", "api"), ("chain", "frontend")]
    chains.disturb("chain", "chain-platform")
    chains.api.create({"kind": "Secret", "metadata": {"name": "auth-db"}, "stringData": {"password": "x"}},
                      "chain-platform")
    eventually(lambda: is_ready(chains.pod(*workloads[0])), "the root to be Ready")
    eventually(lambda: not chains.podstall.metrics().find("podstall_workload_root", root="auth-db"),
               "the mended root to be blamed no longer", SOON)
    for namespace, app in workloads:
        eventually(lambda: is_ready(chains.pod(namespace, app)), f"{app} to be Ready")
    for namespace, app in workloads:
        name = chains.pod(namespace, app)["metadata"]["name"]
        eventually(lambda: events_of(chains.api, namespace, name, "PodRecovered")
                   and not annotations_of(chains.pod(namespace, app)), f"{app} to be reported as recovered")
    assert not set(workloads) & set(roots_in_metrics(chains.podstall.metrics()))
    assert not any(item["stalled"] for item in chains.items("-n", "chain"))
