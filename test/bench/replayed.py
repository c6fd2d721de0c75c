"""The rows that run against the replaying server."""
import json
import statistics
import time
from collections import deque
from typing import Iterable, Iterator

from harness import PODSTALL, eventually
from harness.page import Served

from . import load
from .moulds import ROOT_NAME
from .rig import Figure, Rig, Run, at_most, await_rest, page_of, pin_to_one_core
from .server import PATIENCE, Write
from .world import Size

_MEMORY_MIB = 128
# podstall's defaults.
_WRITES_PER_SECOND, _BURST, _INIT_ERROR_LIMIT = 20, 40, 60
# For rows that must start with nothing left to write.
_QUICK_WRITES = {"writes": {"perSecond": 1000, "burst": 1000}}


def _pods(count: int, scale: float) -> int:
    """Scaled, in whole hundreds, so that workloads are whole."""
    return max(1, round(count * scale / 100)) * 100


def _largest(scale: float, events: int = 0, failing: bool = True) -> Size:
    return Size(_pods(150_000, scale), max(1, round(load.NODES * scale)), round(events * scale), failing)


def _sync_and_relist(rig: Rig, size: Size) -> tuple[float, float]:
    """The first sync's CPU seconds, and the peak MiB of it all."""
    with rig.run(size) as run:
        run.relist()
        return run.sync_cpu, run.peak_mib()


def _await_writes(run: Run) -> None:
    eventually(lambda: run.podstall.metrics().sum("podstall_write_queue_depth") == 0, "the writes", PATIENCE, 1)
    run.await_rest()


def large(rig: Rig, scale: float) -> Iterator[Figure]:
    tenth, whole = _largest(scale / 10), _largest(scale)
    tenth_cpu, tenth_peak = _sync_and_relist(rig, tenth)
    cpu, peak = _sync_and_relist(rig, whole)
    yield Figure(f"{tenth.pods:,} Pods and {tenth.nodes:,} Nodes", f"{tenth_peak:.1f} MiB, {tenth_cpu:.2f} s")
    yield Figure(f"{whole.pods:,} Pods and {whole.nodes:,} Nodes", f"{peak:.1f} MiB, {cpu:.2f} s")
    yield at_most("peak memory, with a relist", peak, 80, " MiB")
    yield at_most("CPU a Pod, against a tenth the size", (cpu / whole.pods) / (tenth_cpu / tenth.pods), 1.25, "x")


def events(rig: Rig, scale: float) -> Iterator[Figure]:
    size = _largest(scale, events=500_000)
    _, without = _sync_and_relist(rig, _largest(scale))
    cpu, peak = _sync_and_relist(rig, size)
    yield Figure(f"{size.pods:,} Pods and {size.events:,} Events", f"{peak:.1f} MiB, {cpu:.2f} s")
    yield at_most("peak memory that the Events add", peak - without, 32, " MiB")


def flood(rig: Rig, scale: float) -> Iterator[Figure]:
    """Every Pod loses its readiness and regains it, twice."""
    with rig.run(_largest(scale, failing=False)) as run:
        world, pods = run.world, run.world.size.pods
        pin_to_one_core(run.process)
        began, cpu, own_cpu = time.monotonic(), run.process.cpu_seconds(), time.process_time()
        for state in ("unready", "ready") * 2:
            now = int(time.time())
            run.server.send("pods", (world.change("MODIFIED", state, pod, world.born, now) for pod in range(pods)))
        run.server.send("pods", [world.change("ADDED", "ready", pods, world.born, world.born)])
        seconds = run.await_rest() - began
        cpu, own_cpu = run.process.cpu_seconds() - cpu, time.process_time() - own_cpu
        run.expect(pods=pods + 1, stalled=0)
        peak, began = run.peak_mib(), time.monotonic()
        assert run.podstall.stop() == 0
        stopping = time.monotonic() - began
    count = 4 * pods
    yield Figure(f"{count:,} updates, on one core", f"{count / seconds:,.0f}/s")
    yield Figure("CPU of podstall, and of the server", f"{cpu:.2f} s, {own_cpu:.2f} s")
    yield Figure("peak memory, with no Pod settled", f"{peak:.1f} MiB")
    yield at_most("from SIGTERM to the exit", stopping, 2, " s")


def idle(rig: Rig, scale: float) -> Iterator[Figure]:
    seconds = max(10.0, 120 * scale)
    with rig.run(_largest(scale), _QUICK_WRITES) as run:
        def annotated() -> list[int]:
            return [write.pod for write in run.server.writes if write.kind == "annotation"]
        # The queue is empty too while the writes wait for the pass for roots.
        eventually(lambda: len(set(annotated())) == run.world.failing_pods(), "every annotation", PATIENCE)
        _await_writes(run)
        cpu = run.process.cpu_seconds()
        time.sleep(seconds)
        yield at_most("annotations written for each stalled Pod", len(annotated()) / len(set(annotated())), 1, "")
        yield at_most(f"CPU over {seconds:.0f} s, of one core", 100 * (run.process.cpu_seconds() - cpu) / seconds,
                      0.5, "%")
        scrapes = []
        for _ in range(11):
            began = time.monotonic()
            run.podstall.get("/metrics")
            scrapes.append(1000 * (time.monotonic() - began))
        series = len(run.podstall.metrics().samples)
    yield Figure(f"a scrape of {series:,} series, median", f"{statistics.median(scrapes):.0f} ms")
    yield at_most("the slowest of 11", max(scrapes), 250, " ms")


def _excess_writes(writes: list[Write]) -> float:
    """Over any stretch of time, the most writes beyond what the rate allows: the burst used."""
    worst = level = 0.0
    for previous, write in zip([writes[0], *writes], writes):
        level = max(0.0, level - (write.at - previous.at) * _WRITES_PER_SECOND) + 1
        worst = max(worst, level)
    return worst


def storm(rig: Rig, scale: float) -> Iterator[Figure]:
    count, others = _pods(10_000, scale), _largest(scale)
    workloads = count // load.PODS_PER_WORKLOAD
    with rig.run(Size(others.pods + count, others.nodes, failing=False, storm=count)) as run:
        limit = run.world.started + _INIT_ERROR_LIMIT
        time.sleep(limit - time.time())

        def right_at() -> float:
            metrics, now = run.podstall.get("/metrics")[1], time.time()
            lines = (line for line in metrics.split("\n") if line.startswith("podstall_stalled_pods{"))
            assert sum(float(line.rpartition(" ")[2]) for line in lines) == count
            return now
        yield at_most(f"{count:,} stalls in the metrics after", eventually(right_at, interval=0.05) - limit, 2, " s")

        def annotated() -> list[int]:
            return [write.pod // load.PODS_PER_WORKLOAD for write in run.server.writes if write.kind == "annotation"]
        eventually(lambda: len(annotated()) >= max(2 * workloads, 2 * _BURST), "the first writes", timeout=300)
        # One more is allowed for the jitter between sending a write and its arrival.
        yield at_most(f"writes beyond {_WRITES_PER_SECOND}/s, of {len(run.server.writes)}",
                      _excess_writes(run.server.writes.copy()), _BURST + 1, "")
        reached = len(set(annotated()[:workloads]))
        yield Figure(f"workloads among the first {workloads} annotations", str(reached), "all", reached == workloads)
        yield at_most("peak memory", run.peak_mib(), _MEMORY_MIB, " MiB")


def stalled(rig: Rig, scale: float) -> Iterator[Figure]:
    """Every Pod is failing, and then all stall at once. A relist comes on top."""
    whole = _largest(scale)
    size = Size(whole.pods, whole.nodes, failing=False, storm=whole.pods)
    with rig.run(size, {"limits": {"stages": {"InitError": "1h"}}}) as run:
        run.podstall.configure({"limits": {"stages": {"InitError": "1s"}}})
        run.expect(pods=whole.pods, stalled=whole.pods)
        scrapes: list[float] = []
        while len(run.server.writes) < 600 * scale or len(scrapes) < 11:
            began = time.monotonic()
            run.podstall.get("/metrics")
            scrapes.append(1000 * (time.monotonic() - began))
            time.sleep(1)
        run.relist(stalled=whole.pods)
        yield Figure(f"the slowest of {len(scrapes)} scrapes", f"{max(scrapes):.0f} ms")
        yield at_most(f"peak memory, {whole.pods:,} stalled", run.peak_mib(), 240, " MiB")


def _await_root(run: Run, workloads: int, kind: str, cause: str) -> float:
    """Waits until the metrics give every one of the workloads this root, and returns when that was."""
    labels = (f'root_kind="{kind}"', f'root="{ROOT_NAME}"', f'root_cause="{cause}"')

    def right_at() -> float:
        metrics, now = run.podstall.get("/metrics")[1], time.time()
        lines = [line for line in metrics.split("\n") if line.startswith("podstall_workload_root{")]
        right = [line for line in lines if all(label in line for label in labels)]
        assert len(right) == len(lines) == workloads, f"{len(right)} of {len(lines)} roots are right"
        return now
    return eventually(right_at, f"{workloads} workloads behind {kind} {ROOT_NAME}", interval=0.05)


def root(rig: Rig, scale: float) -> Iterator[Figure]:
    """A storm of Pods that lack one Service. It then appears, but its Deployment has no replicas."""
    count, others = _pods(10_000, scale), _largest(scale)
    workloads = count // load.PODS_PER_WORKLOAD
    with rig.run(Size(others.pods + count, others.nodes, failing=False, storm=count, storm_shape="waiting")) as run:
        world, reads, cpu = run.world, len(run.server.reads), run.process.cpu_seconds()
        limit = world.started + _INIT_ERROR_LIMIT
        time.sleep(limit - time.time())
        found = _await_root(run, workloads, "Service", "ServiceMissing")
        yield at_most(f"{count:,} Pods have their root after", found - limit, 2, " s")
        run.expect(pods=world.size.pods, stalled=count)
        eventually(lambda: len(world.annotations()) >= workloads, "the first annotations", timeout=300)
        first = world.annotations()[:workloads]
        rooted = sum(each.get("podstall.io/root") == f"Service/{ROOT_NAME}" for each in first)
        yield Figure(f"roots in the first {workloads} annotations", str(rooted), "all", rooted == workloads)

        changed = time.time()
        for plural, shape in (("deployments", "root Deployment"), ("services", "root Service")):
            run.server.send(plural, [world.change("ADDED", shape, 0, world.born, world.born)])
        yield at_most("a changed root is followed after",
                      _await_root(run, workloads, "Deployment", "ScaledToZero") - changed, 2, " s")
        yield at_most("CPU for both, with the scrapes", run.process.cpu_seconds() - cpu, 5, " s")
        yield at_most("reads since the first sync", len(run.server.reads) - reads, 100, "")
        yield at_most("peak memory", run.peak_mib(), _MEMORY_MIB, " MiB")


def logs(rig: Rig, scale: float) -> Iterator[Figure]:
    """With evidence.logs. Each Pod of a storm crashes again every 10 s, for two minutes."""
    count, whole = _pods(10_000, scale), _largest(scale / 10)
    workloads = count // load.PODS_PER_WORKLOAD
    size = Size(count, whole.nodes, failing=False, storm=count)
    with rig.run(size, {"limits": {"stages": {"InitError": "1h"}}}) as run:
        began, cpu = time.monotonic(), run.process.cpu_seconds()
        run.podstall.configure({"limits": {"stages": {"InitError": "1s"}}, "evidence": {"logs": True}})
        eventually(lambda: len(run.podstall.metrics().find("podstall_root_info", subcause="CredentialsRejected"))
                   == workloads, "every reason", timeout=300, interval=1)
        yield Figure(f"{count:,} Pods in {workloads} workloads have a reason after",
                     f"{time.monotonic() - began:.0f} s")
        yield at_most("log requests for each workload", len(run.server.logs_read) / workloads, 1, "")

        before = len(run.server.logs_read)
        for _ in range(12):
            time.sleep(10)
            now, world = int(time.time()), run.world
            run.server.send("pods", (world.change("MODIFIED", "failing", pod, world.started, now)
                                     for pod in range(count)))
        run.await_rest()
        run.expect(pods=count, stalled=count)
        yield at_most(f"log requests for {12 * count:,} more crashes", len(run.server.logs_read) - before,
                      2 * workloads, "")
        yield Figure("CPU for all of it, with the scrapes", f"{run.process.cpu_seconds() - cpu:.2f} s")
        yield at_most("peak memory", run.peak_mib(), _MEMORY_MIB, " MiB")


def _slowest_ms(page: Served, view: str, parameters: dict[str, str]) -> float:
    """Of requests far enough apart for the program to work its answer out anew."""
    times = []
    for _ in range(8):
        time.sleep(0.7)
        began = time.monotonic()
        page.ask(view, **parameters)
        times.append(1000 * (time.monotonic() - began))
    return max(times)


def ui(rig: Rig, scale: float) -> Iterator[Figure]:
    """`podstall ui` over a storm, with one in 100 of the other Pods stalled too."""
    count, whole = _pods(10_000, scale), _largest(scale)
    stalled = count + (whole.pods - count) // 100
    with (rig.serve(Size(whole.pods, whole.nodes, storm=count)) as (_, kubeconfig),
          rig.start(PODSTALL, "ui", "--kubeconfig", kubeconfig, "-A", "--stall-after", "1s",
                    "--listen", "127.0.0.1:0", "--history", rig.folder / "history.db") as process):
        page = page_of(process)
        eventually(lambda: bool(page.ask("status")["state"] == "live"), "the first sync", PATIENCE)
        await_rest(process)
        began = time.monotonic()
        now = page.ask("incidents")
        yield at_most("the first answer, with nothing at hand", 1000 * (time.monotonic() - began), 300, " ms")
        assert (now["totals"]["pods"], now["totals"]["stalledPods"]) == (whole.pods, stalled), now["totals"]
        yield Figure(f"{whole.pods:,} Pods, {stalled:,} stalled", f"{now['totals']['incidents']:,} incidents")

        worst = {key: now["incidents"][0]["root"][key] for key in ("namespace", "kind", "name")}
        views: list[tuple[str, str, dict[str, str]]] = [
            ("Now", "incidents", {}), ("Now, searched", "incidents", {"q": f"migrate {worst['name']}"}),
            ("Now, searched for a Pod", "incidents", {"q": f"pod/{now['incidents'][0]['rows'][-1]['pod']}"}),
            ("a workload", "workload", worst), ("Start-up", "startup", {}), ("Init overhead", "overhead", {}),
            ("History", "history", {})]
        for title, view, parameters in views:
            yield at_most(f"{title}: the slowest of 8", _slowest_ms(page, view, parameters), 300, " ms")
        assert page.ask("workload", **worst)["timeline"] and page.ask("startup")["items"]
        assert page.ask("overhead")["items"] and page.ask("history")["items"]

        began = time.monotonic()
        status, text = page.get("/api/v1/stalls")
        seconds = time.monotonic() - began
        assert status == 200 and len(json.loads(text)["items"]) == stalled, text[:2000]
        yield at_most("every stall, as explain -o json", seconds, 1, " s")
        yield at_most("peak memory", process.memory_mib("VmHWM"), 160, " MiB")


class _Churn:
    """New workloads whose Pods start, get an Event, become Ready and go. One Pod in 100 stalls."""

    _STALLED_FOR_SECONDS = 2

    def __init__(self, run: Run) -> None:
        self._run = run
        self._failing: deque[tuple[float, list[int]]] = deque()

    def roll(self, pods: range) -> None:
        failing, healthy = [p for p in pods if load.is_failing(p)], [p for p in pods if not load.is_failing(p)]
        self._send("replicasets", "ADDED", "ReplicaSet", pods[::load.PODS_PER_WORKLOAD])
        self._send("pods", "ADDED", "starting", pods)
        self._send("events", "ADDED", "Pulling", pods)
        self._send("pods", "MODIFIED", "failing", failing)
        self._send("pods", "MODIFIED", "ready", healthy)
        self._send("pods", "DELETED", "ready", healthy)
        self._send("replicasets", "DELETED", "ReplicaSet", pods[::load.PODS_PER_WORKLOAD])
        self._send("events", "DELETED", "Pulling", pods)
        self._failing.append((time.monotonic() + self._STALLED_FOR_SECONDS, failing))
        self._delete_failing()

    def finish(self) -> None:
        time.sleep(self._STALLED_FOR_SECONDS)
        self._delete_failing()

    def _delete_failing(self) -> None:
        while self._failing and self._failing[0][0] <= time.monotonic():
            self._send("pods", "DELETED", "failing", self._failing.popleft()[1])

    def _send(self, plural: str, change: str, shape: str, pods: Iterable[int]) -> None:
        world = self._run.world
        self._run.server.send(plural, (world.change(change, shape, pod, world.started, world.started) for pod in pods))


def churn(rig: Rig, scale: float) -> Iterator[Figure]:
    batch, batches, warm_up = _pods(5000, scale), 200, 40
    readings = []
    with rig.run(_largest(scale / 10, failing=False), {"limits": {"stages": {"InitError": "1s"}}}) as run:
        resident, rolling = run.world.size.pods, _Churn(run)
        for done in range(1, batches + 1):
            rolling.roll(range(resident + (done - 1) * batch, resident + done * batch))
            if done in (warm_up, batches):
                rolling.finish()
                run.await_rest()
                run.expect(pods=resident, stalled=0)
                metrics = run.podstall.metrics()
                readings.append((len(metrics.samples), run.process.memory_mib()))
                yield Figure(f"after {done * batch:,} Pods", "{:,} series, {:.1f} MiB".format(*readings[-1]))
                yield Figure("  of which evidence", f"{metrics.sum('podstall_evidence_bytes') / 2**20:.1f} MiB")
        assert run.server.writes, "no stall was reported"
    (series_before, memory_before), (series, memory) = readings
    yield at_most("growth in memory", memory - memory_before, 2, " MiB")
    yield at_most("growth in series", series - series_before, 0, "")
