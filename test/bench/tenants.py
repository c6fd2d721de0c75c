"""The rows in which every workload is different and stalled, with logs and custom resources switched on."""
import json
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Callable, Iterator

import yaml

from harness import PODSTALL, Object, eventually
from harness.page import Served

from . import cost
from .rig import MOST_SERIES, Figure, Rig, at_most, page_of
from .saved import diagnosis
from .server import PATIENCE, ReplayServer
from .shapes_parts import CERTIFICATES
from .world import Size, unlike_name

_EVERYTHING: Object = {"evidence": {"logs": True}, "customResources": [f"{CERTIFICATES.resource}.{CERTIFICATES.group}"]}
_CHANGES = 5

Probe = Callable[[], tuple[int, str]]


def _size(workloads: int, replicas: int, per_namespace: int) -> Size:
    return Size(workloads * replicas, max(1, workloads * replicas // 30), unlike_replicas=replicas,
                pods_per_namespace=per_namespace * replicas)


def _keep_asking(probes: dict[str, Probe], done: threading.Event) -> dict[str, float]:
    """Each one's slowest answer, in milliseconds."""
    slowest: dict[str, float] = defaultdict(float)
    while not (slowest and done.is_set()):
        for what, probe in probes.items():
            began = time.monotonic()
            status, text = probe()
            slowest[what] = max(slowest[what], 1000 * (time.monotonic() - began))
            assert status == 200, f"{what}: {status} {text}"
            done.wait(0.25)
    return slowest


def _change_root(server: ReplayServer, page: Served, workload: int) -> float:
    """The Service that it lacks appears, but selects nothing. Returns the seconds until the page says so."""
    world, began = server.world, time.monotonic()
    server.send("services", [world.change("ADDED", "lacked Service", workload, world.born, world.born)])

    def changed() -> bool:
        roots = [each["root"] for each in page.ask("incidents", q=unlike_name(workload))["incidents"]]
        assert [root["cause"] for root in roots] == ["ServiceSelectsNothing"], roots
        return True
    eventually(changed, "the changed root", timeout=40)
    return time.monotonic() - began


def _while_read(server: ReplayServer, page: Served, scrapes: dict[str, Probe]) -> Iterator[Figure]:
    """Roots change while a reader goes through the views, a script asks for all stalls, and Prometheus scrapes."""
    def route(path: str) -> Probe:
        return lambda: page.get(f"/api/v1/{path}")

    workloads = server.world.size.pods
    eventually(lambda: bool(page.ask("incidents", q="ServiceMissing")["matched"] == workloads), "every root",
               PATIENCE, interval=1)
    one = f"namespace=team-000&kind=Deployment&name={unlike_name(workloads - 1)}"
    views = {path.partition("?")[0]: route(path) for path in (
        "status", "incidents", f"workload?{one}", "startup", "overhead", f"patch?{one}", "history")}
    done, began, cpu = threading.Event(), time.monotonic(), page.process.cpu_seconds()
    with ThreadPoolExecutor(3) as pool:
        readers = {limit: pool.submit(_keep_asking, probes, done)
                   for limit, probes in ((250, scrapes), (300, views), (1000, {"stalls": route("stalls")})) if probes}
        try:
            followed = []
            for workload in range(_CHANGES):
                time.sleep(1)
                followed.append(_change_root(server, page, workload))
        finally:
            done.set()
    yield Figure(f"  CPU in {time.monotonic() - began:.0f} s, and peak memory",
                 f"{page.process.cpu_seconds() - cpu:.1f} s, {page.process.memory_mib('VmHWM'):.0f} MiB")
    roots = Counter(item["root"]["cause"] for item in page.ask("stalls")["items"])
    assert roots == {"ServiceMissing": workloads - _CHANGES, "ServiceSelectsNothing": _CHANGES}, roots
    assert server.watches_begun[CERTIFICATES.resource], "the custom resources were not watched"
    for limit, reader in readers.items():
        yield from (at_most(f"  {what}, at the slowest", ms, limit, " ms") for what, ms in reader.result().items())
    yield at_most(f"  the slowest of {_CHANGES} changed roots", max(followed), 5, " s")


def tenant(rig: Rig, scale: float) -> Iterator[Figure]:
    """The shape `services`, in a cluster."""
    workloads = max(2 * _CHANGES, round(2000 * scale))
    size = _size(workloads, 1, workloads)
    yield Figure(f"the controller, with {workloads:,} Services", "")
    with rig.run(size, _EVERYTHING | {"ui": {"enabled": True, "listen": "127.0.0.1:0"},
                                      "history": {"file": str(rig.folder / "tenant.db")}}) as run:
        yield from _while_read(run.server, page_of(run.process), {"a scrape": lambda: run.podstall.get("/metrics")})
        assert run.server.logs_read, "no log was read"
    yield Figure("podstall ui", "")
    config = rig.folder / "tenant.yaml"
    config.write_text(yaml.safe_dump(_EVERYTHING))
    with (rig.serve(size) as (server, kubeconfig),
          rig.start(PODSTALL, "ui", "--kubeconfig", kubeconfig, "-A", "--config", config, "--listen", "127.0.0.1:0",
                    "--history", rig.folder / "tenant-ui.db") as process):
        yield from _while_read(server, page_of(process), {})


def _explain_spread(rig: Rig, workloads: int) -> Iterator[Figure]:
    with rig.serve(_size(workloads, 1, 10)) as (_, kubeconfig):
        explain = (PODSTALL, "explain", "-A", "--kubeconfig", kubeconfig)
        table, as_table = cost.run(*explain, code=1)
        items, as_json = cost.run(*explain, "-o", "json", code=1)
    assert table.count("(ServiceMissing)") == workloads, table[-2000:]
    found = Counter(diagnosis(item).partition(" < ")[2] for item in json.loads(items)["items"])
    assert found == {"ServiceMissing": workloads}, found
    for form, spent in ("a table", as_table), ("JSON", as_json):
        yield at_most(f"explain -A, {workloads:,} workloads as {form}, {spent.cpu:.1f} s", spent.mib, 128, " MiB")


def spread(rig: Rig, scale: float) -> Iterator[Figure]:
    """The shape `spread`, in a cluster of 1,000 namespaces."""
    namespaces = max(1, round(1000 * scale))
    yield from _explain_spread(rig, 10 * namespaces)
    workloads = 30 * namespaces
    with rig.run(_size(workloads, 5, 30), _EVERYTHING) as run:
        def rooted() -> bool:
            roots = run.podstall.metrics().find("podstall_workload_root", root_cause="ServiceMissing")
            return len(roots) >= min(workloads, MOST_SERIES) and bool(run.world.annotations())
        eventually(rooted, "the roots and the first annotations", PATIENCE, interval=2)
        run.relist()
        eventually(rooted, "the roots after a relist", PATIENCE, interval=2)
        yield Figure(f"the controller, {run.world.size.pods:,} Pods in {workloads:,} workloads",
                     f"{run.process.cpu_seconds():.1f} s")
        yield at_most("peak memory, all stalled, with a relist", run.peak_mib(), 256, " MiB")
