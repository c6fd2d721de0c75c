"""What the controller watches, and what that costs."""
import os

import pytest
import yaml

from harness import ROOT, Podstall
from harness.shipping import render

SWITCHES = yaml.safe_load((ROOT / "charts" / "podstall" / "values.yaml").read_text())["config"]["evidence"]


@pytest.mark.parametrize("evidence", [{}, *({key: not on} for key, on in SWITCHES.items())], ids=str)
def test_the_chart_grants_the_kinds_that_are_watched_and_no_others(api_cluster, evidence):
    roles = [obj for obj in render({"config": {"evidence": evidence}}) if obj["kind"] in ("Role", "ClusterRole")]
    with Podstall(api_cluster, "--dry-run", config={"evidence": evidence}) as podstall:
        watched = {sample.labels["resource"] for sample in podstall.metrics().find("podstall_lists_total")}
    for verb in ("list", "watch"):
        assert watched == {f"{resource}.{group}".rstrip(".") for role in roles for rule in role["rules"]
                           for resource in rule["resources"] for group in rule["apiGroups"] if verb in rule["verbs"]}


def test_more_watches_take_no_more_threads(api_cluster):
    def threads(count):
        config = {"namespaces": {"watch": [f"team-{number}" for number in range(count)]}}
        with Podstall(api_cluster, "--dry-run", config=config) as podstall:
            assert podstall.metrics().sum("podstall_lists_total", resource="pods") == count
            return len(os.listdir(f"/proc/{podstall.process.pid}/task"))

    # The listener has a thread for each open connection, and the test's last may not have closed yet.
    assert threads(30) <= threads(1) + 2
