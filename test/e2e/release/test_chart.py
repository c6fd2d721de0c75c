"""The chart's values, and `helm upgrade --reset-then-reuse-values` from the released chart."""
import json
import tarfile

import pytest
import yaml

from harness.shipping import CHART, IMAGE, VALUES, output_of

from . import DATA
from .names import CAUSES, STAGES

RELEASED = DATA / "chart.tgz"
with tarfile.open(RELEASED) as archive:
    DEFAULTS = yaml.safe_load(archive.extractfile("podstall/values.yaml"))
FULL = yaml.safe_load((DATA / "values.yaml").read_text()) | {
    "config": yaml.safe_load((DATA / "config.yaml").read_text())}
OFF = {"enabled": False}


def leaves(values, *path):
    """The path and value of everything in nested maps that is not itself a map with keys."""
    for key, value in values.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, *path, key)
        else:
            yield (*path, key), value


def scalars(value):
    if isinstance(value, (dict, list)):
        return {each for part in (value.values() if isinstance(value, dict) else value) for each in scalars(part)}
    return {str(value)}


def by_name(manifests):
    return {(obj["kind"], obj["metadata"].get("namespace"), obj["metadata"]["name"]): obj
            for obj in yaml.load_all(manifests, yaml.CSafeLoader) if obj}


def config_in(objects):
    [text] = [obj["data"]["config.yaml"] for obj in objects.values() if "config.yaml" in obj.get("data", {})]
    return yaml.safe_load(text)


def test_every_value_is_still_there():
    known = {path[:length] for path, _ in leaves(VALUES) for length in range(1, len(path) + 1)}
    assert known >= {path for path, _ in leaves(DEFAULTS)}


@pytest.mark.parametrize("values", [
    DEFAULTS, FULL,
    FULL | {"image": {"digest": "sha256:" + "5" * 64}, "admissionPolicy": {"enabled": True},
            "prometheusOperator": FULL["prometheusOperator"] | {"enabled": True},
            "webhook": {"enabled": True, "certManager": FULL["webhook"]["certManager"] | {"enabled": True}}},
    {"confined": True, "global": {}, "enabled": True, "config": {"namespaces": {"watch": ["shop"]}, "limits": {
        "stages": dict.fromkeys(STAGES, "1m"), "causes": dict.fromkeys(CAUSES, "1m")}}},
], ids=["defaults", "full", "other sources", "confined"])
def test_the_values_are_accepted_and_used(values):
    then, now = (output_of("helm", "template", "podstall", chart, "--values=-", stdin=json.dumps(values))
                 for chart in (RELEASED, CHART))
    assert not [each for each in scalars(values) if each in then and each not in now]
    then, now = by_name(then), by_name(now)
    assert now.keys() >= then.keys()
    config = dict(leaves(config_in(now)))
    assert all(config.get(path) == value for path, value in leaves(config_in(then)) if value != {})


def test_what_is_switched_off_stays_away():
    values = {"rbac": {"create": False}, "serviceAccount": {"create": False, "name": "own"}, "alerts": OFF,
              "dashboards": OFF, "podDisruptionBudget": OFF, "metrics": {"scrapeAnnotations": False}}
    text = output_of("helm", "template", "podstall", CHART, "--values=-", stdin=json.dumps(values))
    assert not {kind for kind, _, _ in by_name(text)} & {"Role", "ClusterRole", "ServiceAccount", "PodDisruptionBudget"}
    assert not any(word in text for word in ("prometheus.io/scrape", "podstall-rules", "grafana_dashboard"))


class Installed:
    """The released chart, installed in a namespace of its own. No Pod runs."""

    def __init__(self, cluster, values):
        self._cluster, self._namespace = cluster, cluster.new_namespace("podstall")
        self._helm("install", "podstall", RELEASED, "--values=-", stdin=json.dumps(values))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._helm("uninstall", "podstall")

    def upgrade(self, chart, *options, values=None):
        """Returns the objects of the new revision."""
        output = self._helm("upgrade", "podstall", chart, "--output=json", "--values=-", *options,
                            stdin=json.dumps(values or {}))
        return by_name(json.loads(output)["manifest"])

    def _helm(self, *arguments, stdin=""):
        return self._cluster.run("helm", "--namespace", self._namespace, *arguments, stdin=stdin).stdout


@pytest.mark.parametrize("values", [{}, FULL, {"podSecurityContext": {"runAsUser": None}, "ui": {"enabled": True}}],
                         ids=["defaults", "full", "removed"])
def test_an_upgrade_gives_what_the_same_values_give_afresh(cluster, values):
    for name in values.get("config", {}).get("namespaces", {}).get("watch", []):
        cluster.api.create({"kind": "Namespace", "metadata": {"name": name}})
    with Installed(cluster, values) as release:
        upgraded = release.upgrade(CHART, "--reset-then-reuse-values")
        assert upgraded == release.upgrade(CHART, "--reset-values", "--dry-run=server", values=values)
    assert "image" in values or IMAGE in scalars(list(upgraded.values()))


def test_the_image_is_another_than_the_releases():
    assert IMAGE not in output_of("helm", "template", "podstall", RELEASED)
