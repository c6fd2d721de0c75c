"""The chart's values, and `helm upgrade --reuse-values` from the released chart."""
import json
import shutil
import tarfile

import pytest
import yaml

from harness import ROOT
from harness.shipping import CHART, VALUES, output_of

from . import DATA
from .names import CAUSES, STAGES

RELEASED = DATA / "chart.tgz"
with tarfile.open(RELEASED) as archive:
    DEFAULTS = yaml.safe_load(archive.extractfile("podstall/values.yaml"))
FULL = yaml.safe_load((DATA / "values.yaml").read_text()) | {
    "config": yaml.safe_load((DATA / "config.yaml").read_text())}
REMOVED = {"podSecurityContext": {"runAsUser": None, "runAsGroup": None}, "resources": {"limits": None}}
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


@pytest.mark.parametrize("values", [{}, FULL], ids=["defaults", "full"])
def test_reused_values_give_what_the_same_values_give_afresh(cluster, tmp_path, values):
    for name in values.get("config", {}).get("namespaces", {}).get("watch", []):
        cluster.api.create({"kind": "Namespace", "metadata": {"name": name}})
    (tmp_path / "values.json").write_text(json.dumps(values))
    with Installed(cluster, values) as release:
        reused = release.upgrade(CHART, "--reuse-values")
        assert reused == release.upgrade(CHART, "--reset-values", "--dry-run=server",
                                         "--values", tmp_path / "values.json", values=DEFAULTS)


def test_an_upgrade_brings_the_right_on_claims_unless_it_is_declined(cluster):
    def reads_claims(objects):
        granted = any("persistentvolumeclaims" in rule["resources"]
                      for obj in objects.values() for rule in obj.get("rules", []))
        assert config_in(objects)["evidence"]["claims"] == granted
        return granted

    with Installed(cluster, {}) as release:
        assert reads_claims(release.upgrade(CHART, "--reuse-values"))
        assert not reads_claims(release.upgrade(CHART, "--reuse-values", "--set=config.evidence.claims=false"))


def later_chart(folder, added):
    """The chart as a later release would have it, with more values, and a ConfigMap that shows them all."""
    for name in ("hack", "charts", "test/data/release"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "CMakeLists.txt", folder)
    chart = folder / CHART.relative_to(ROOT)
    values = yaml.safe_load((chart / "values.yaml").read_text())
    schema = json.loads((chart / "values.schema.json").read_text())
    values["later"] = values["metrics"]["later"] = values["resources"]["limits"]["later"] = added
    schema["properties"]["later"] = schema["properties"]["metrics"]["properties"]["later"] = {"type": "object"}
    (chart / "values.yaml").write_text(json.dumps(values))
    (chart / "values.schema.json").write_text(json.dumps(schema))
    (chart / "templates" / "later.yaml").write_text(
        '{{- include "podstall.fillValues" . -}}\n'
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: later}, data: {values: {{ toJson .Values | quote }} } }")
    output_of(folder / "hack" / "generate")
    return chart


def test_values_of_later_releases_take_their_defaults_unless_they_are_set(cluster, tmp_path):
    added = {"switch": True, "number": 3, "text": "x", "list": ["x"], "map": {"inner": {"a": 1}}, "empty": {}}
    still_later = added | {"map": {"inner": {"a": 1, "b": 2}}}
    empty = {"switch": False, "number": 0, "text": "", "list": []}
    second, third = later_chart(tmp_path / "second", added), later_chart(tmp_path / "third", still_later)

    def upgrade(chart, values=None):
        objects = release.upgrade(chart, "--reuse-values", values=values)
        return json.loads(objects["ConfigMap", None, "later"]["data"]["values"])

    with Installed(cluster, REMOVED) as release:
        seen = upgrade(second)
        assert seen["later"] == seen["metrics"]["later"] == added
        # What the user removed with null stays removed, with whatever has been added below it.
        assert seen["podSecurityContext"].get("runAsUser") is None and seen["resources"].get("limits") is None

        seen = upgrade(second, {"later": empty | {"map": {"inner": {"a": 5}}}, "metrics": {"later": {"text": None}}})
        assert seen["later"] == added | empty | {"map": {"inner": {"a": 5}}} and seen["metrics"]["later"] == added

        seen = upgrade(third)
        assert seen["later"] == added | empty | {"map": {"inner": {"a": 5, "b": 2}}}
        assert seen["metrics"]["later"] == still_later


def test_every_template_fills_in_the_added_values_first():
    for template in (CHART / "templates").glob("[!_]*"):
        assert template.read_text().startswith('{{- include "podstall.fillValues" . -}}\n'), template.name


def test_the_schema_requires_no_added_value():
    """Helm checks the schema before any template can fill a value in."""
    schema = json.loads((CHART / "values.schema.json").read_text())
    for added in yaml.safe_load((CHART / "added-values.yaml").read_text())["values"]:
        node = schema
        for key in added["path"][:-1]:
            node = node.get("properties", {}).get(key, {})
            if "$ref" in node:
                node = schema["definitions"][node["$ref"].rpartition("/")[2]]
        assert added["path"][-1] not in node.get("required", []), added["path"]
