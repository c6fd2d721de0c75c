"""Saves objects in the forms that `-f` reads."""
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Iterable, Iterator

from harness import Object

from .shapes import LOG

_PLAIN = re.compile(r"(?!(?i:true|false)$)[A-Za-z][\w./-]*")


def write_json(objects: Iterable[Object], path: Path, titles: bool = True) -> Path:
    """kubectl's list. Logs follow it as in `cluster-info dump`; without their titles, jq can read them too."""
    items, logs = [], []
    for item in objects:
        if item["kind"] == LOG:
            title = "logs for container wait of pod {namespace}/{name} ====".format(**item["metadata"])
            logs.append(f"==== START {title}\n{item['text']}\n==== END {title}\n" if titles else item["text"] + "\n")
        else:
            items.append(item)
    path.write_text("".join([json.dumps({"apiVersion": "v1", "items": items, "kind": "List"}), "\n", *logs]))
    return path


def _scalar(value: object) -> str:
    return value if isinstance(value, str) and _PLAIN.fullmatch(value) else json.dumps(value)


def _yaml_lines(value: Object | list[object], indent: str = "") -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            first, *rest = _yaml_lines(item, indent + "  ") if item and isinstance(item, dict) else [_scalar(item)]
            yield from [f"{indent}- {first.lstrip()}", *rest]
        return
    for key, item in sorted(value.items()):
        if item and isinstance(item, (dict, list)):
            yield f"{indent}{key}:"
            yield from _yaml_lines(item, indent + "  " * isinstance(item, dict))
        else:
            yield f"{indent}{key}: {_scalar(item)}"


def write_yaml(objects: Iterable[Object], path: Path) -> Path:
    """In block style with sorted keys, as kubectl writes it. PyYAML would take longer than all the measuring."""
    path.write_text("\n".join(_yaml_lines({"apiVersion": "v1", "items": list(objects), "kind": "List"})) + "\n")
    return path


def write_folder(objects: Iterable[Object], path: Path) -> Path:
    """As `cluster-info dump --output-directory` does: a list for each namespace and kind, whose items name no kind."""
    lists = defaultdict(list)
    for item in (each.copy() for each in objects):
        lists[item["metadata"].get("namespace", ""), item.pop("kind"), item.pop("apiVersion")].append(item)
    for (namespace, kind, version), items in lists.items():
        (path / namespace).mkdir(parents=True, exist_ok=True)
        (path / namespace / f"{kind.lower()}s.json").write_text(
            json.dumps({"kind": f"{kind}List", "apiVersion": version, "metadata": {}, "items": items}))
    return path
