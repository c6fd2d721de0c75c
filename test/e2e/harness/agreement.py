"""Compares the page's view of each object with what `explain KIND/NAME` says."""
import json
import re
import shlex
from pathlib import Path
from typing import Iterable, Optional, Sequence
from urllib.parse import urlencode

import yaml

from .api import Object
from .cluster import ROOT, Cluster
from .page import Served
from .podstall import PODSTALL
from .waiting import eventually

Name = tuple[str, str, str]  # Namespace, kind and name.
_UNSPACED = {"Node", "StorageClass"}
_NO_TARGET = {"Namespace", "RuntimeClass", "ValidatingWebhookConfiguration"}


def names_in(manifests: str, namespace: str = "") -> list[Name]:
    """Of the objects that `explain` takes."""
    return [("" if obj["kind"] in _UNSPACED else obj["metadata"].get("namespace", namespace), obj["kind"],
             obj["metadata"]["name"]) for obj in yaml.safe_load_all(manifests) if obj and obj["kind"] not in _NO_TARGET]


def save_dump(cluster: Cluster, file: Path) -> Path:
    """As the manual says."""
    manual = (ROOT / "docs" / "explain.md").read_text()
    command = re.findall(r"kubectl (get pods,\S+ -A -o json[^>]*) > dump.json", manual)[0]
    file.write_text(cluster.kubectl(*shlex.split(command)))
    return file


def _name(link: Optional[Object]) -> Optional[Name]:
    return (link["namespace"], link["kind"], link["name"]) if link else None


def _verdict(item: Optional[Object]) -> object:
    if not item or not (item["stalled"] or item["failed"] or item["cause"]):
        return "well"
    return item["stalled"], item["failed"], item["cause"], _name(item["root"])


def _view(page: Served, name: Name) -> tuple[int, Object]:
    status, text = page.get("/api/v1/workload?" + urlencode(dict(zip(("namespace", "kind", "name"), name))))
    return status, json.loads(text)


def expect_agreement(cluster: Cluster, page: Served, names: Iterable[Name], flags: Sequence[object]) -> None:
    """`flags` make `explain` judge as the page does. A crash loop may move on between the two, so it asks again."""
    def explain(*arguments: object) -> Optional[list[Object]]:
        result = cluster.run(PODSTALL, "explain", *arguments, "-o", "json", *flags, check=False)
        return json.loads(result.stdout)["items"] if result.stdout else None

    def agrees(name: Name) -> bool:
        namespace, kind, its_name = name
        status, shown = _view(page, name)
        items = explain(f"{kind}/{its_name}", *(("-n", namespace) if namespace else ("-A",)))
        assert not shown.get("pending")
        if shown.get("verdict") == "root":
            assert name in roots and not any(item["stalled"] and item["workload"] == its_name and
                                             item["workloadKind"] == kind for item in items or [])
        elif items is None:
            assert status in (400, 404), shown
        else:
            assert status == 200, shown
            said = _verdict(next(iter(items), None))
            assert _verdict(shown["item"]) == said, (shown["item"], said)
            assert said == "well" or shown["verdict"] != "well"
        return True

    eventually(lambda: page.ask("incidents"), "the page to be ready")
    roots = {_name(item["root"]) for item in explain("-A") or []}
    for name in names:
        eventually(lambda: agrees(name), f"the page to agree on {name}", timeout=45)


def expect_the_same_in_an_outage(cluster: Cluster, page: Served, names: Iterable[Name]) -> None:
    """It follows expect_agreement. What was stalled stays so, with its root, and nothing else gets one."""
    def root_if_stalled(name: Name) -> object:
        item = _view(page, name)[1].get("item")
        return (_name(item["root"]),) if item and (item["stalled"] or item["failed"]) else None

    def settled(name: Name) -> bool:
        return not _view(page, name)[1].get("pending")

    def state() -> str:
        return str(page.ask("status")["state"])

    before = {}
    for name in names:
        eventually(lambda: settled(name), f"the view of {name}")
        before[name] = root_if_stalled(name)
    assert any(before.values())
    with cluster.hanging():
        eventually(lambda: state() == "outOfContact", "the page to lose contact", timeout=15)
        # Only what the engine follows has an answer. For the rest, the browser keeps the last one, in grey.
        during = {name: root_if_stalled(name) for name in before
                  if _view(page, name)[0] != 503 or name[1] not in ("Service", "Node", "Job")}
    eventually(lambda: state() == "live", "the page to be live again")
    changed = {name: (before[name], root) for name, root in during.items() if root != before[name]}
    assert not changed, changed
