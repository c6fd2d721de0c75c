"""The right roots, from the comments of test/data/roots.yaml."""
import re
from typing import Iterable, Optional

import yaml

from harness import ROOT, Object
from harness.metrics import Metrics, Sample

MANIFESTS = (ROOT / "test" / "data" / "roots.yaml").read_text()
NAMESPACES = {obj["metadata"]["name"] for obj in yaml.safe_load_all(MANIFESTS) if obj and obj["kind"] == "Namespace"}
PASSWORD = "made-up-password"

Root = Optional[tuple[str, str, str]]  # Kind, namespace and name.
Workload = tuple[str, str]  # Namespace and name.


def _root(text: str, namespace: str) -> Root:
    if text == "none":
        return None
    kind, *elsewhere, name = text.split("/")
    return kind, "" if kind == "StorageClass" else (*elsewhere, namespace)[0], name


# For each workload, the roots that are right.
ANSWERS = {(namespace, workload): {_root(text, namespace) for text in roots.split("|")}
           for namespace, workload, roots in re.findall(r"^# root: (\S+)/(\S+) -> (\S+)$", MANIFESTS, re.MULTILINE)}


def roots_in_items(items: Iterable[Object]) -> dict[Workload, Root]:
    """The root of each stalled workload in `explain -o json`."""
    return {(item["namespace"], item["workload"]):
            item["root"] and (item["root"]["kind"], item["root"]["namespace"], item["root"]["name"])
            for item in items if item["stalled"]}


def roots_in_metrics(metrics: Metrics) -> dict[Workload, Root]:
    """The root of each stalled workload in a scrape."""
    def workload(sample: Sample) -> Workload:
        return sample.labels["namespace"], sample.labels["workload"]

    stalled: dict[Workload, Root] = dict.fromkeys(map(workload, metrics.find("podstall_stalled_pods")))
    return stalled | {
        workload(each): (each.labels["root_kind"], each.labels.get("root_namespace", ""), each.labels["root"])
        for each in metrics.find("podstall_workload_root")}
