"""The rows that run against a real kube-apiserver."""
import os
import statistics
import time
from typing import Callable, Iterable, Iterator, NamedTuple

from harness import Cluster, Podstall, Process, annotations_of, eventually, staging

from . import load
from .cost import cpu_so_far
from .rig import Figure, at_most, await_rest
from .server import PATIENCE

_ROUNDS = 3
# The smallest program at hand that keeps every Pod in a client-go informer.
_CLIENT_GO = ("kube-controller-manager", "--controllers=pvc-protection", "--leader-elect=false", "--secure-port=0")


class _Cost(NamedTuple):
    cpu: float
    mib: float
    ready_after: float


def _cost(process: Process, began: float, synced: Callable[[], bool]) -> _Cost:
    """CPU and memory are taken a second after the sync: the handlers run behind it."""
    eventually(synced, "the first sync", PATIENCE, interval=0.05)
    ready_after = time.monotonic() - began
    time.sleep(1)
    return _Cost(process.cpu_seconds(), process.memory_mib("VmHWM"), ready_after)


def _has_synced(client_go: Process) -> bool:
    return any("Caches are synced" in line and "PVC protection" in line for line in client_go.log().splitlines())


def _client_go(cluster: Cluster) -> _Cost:
    began = time.monotonic()
    with cluster.start(*_CLIENT_GO, "--kubeconfig", cluster.kubeconfig) as process:
        return _cost(process, began, lambda: _has_synced(process))


def _podstall(cluster: Cluster, pods: int) -> _Cost:
    began = time.monotonic()
    with Podstall(cluster, wait=False) as podstall:
        cost = _cost(podstall.process, began, lambda: "ready, with" in podstall.log())
        assert podstall.metrics().sum("podstall_watched_pods") == pods
        return cost


def _median(costs: Iterable[_Cost]) -> _Cost:
    return _Cost(*(float(statistics.median(column)) for column in zip(*costs)))


def sync(scale: float) -> Iterator[Figure]:
    pods = round(30_000 * scale)
    with Cluster.up() as cluster:
        load.fill(cluster.api, pods, staging.ago(3600))
        rounds = [(_client_go(cluster), _podstall(cluster, pods)) for _ in range(_ROUNDS)]
    go, own = map(_median, zip(*rounds))
    yield Figure(f"client-go, {pods:,} Pods", f"{go.mib:.0f} MiB, {go.cpu:.2f} s")
    yield at_most("podstall's peak memory", own.mib, go.mib / 30, " MiB")
    yield at_most("podstall's CPU", own.cpu, go.cpu / 6, " s")
    yield at_most("podstall is ready after", own.ready_after, go.ready_after, " s")


def updates(scale: float) -> Iterator[Figure]:
    """Both watch at once. Each Ready Pod loses its readiness and regains it, twice. Then the stalled ones recover."""
    pods, since = max(1, round(25 * scale)) * 100, staging.ago(3600)
    ready = [pod for pod in range(pods) if not load.is_failing(pod)]
    with Cluster.up() as cluster:
        load.fill(cluster.api, pods, since)
        with (cluster.start(*_CLIENT_GO, "--kubeconfig", cluster.kubeconfig) as client_go,
              Podstall(cluster, config={"limits": {"stages": {"InitError": "1s"}}}) as podstall):
            def await_stalled(count: int) -> list[float]:
                eventually(lambda: len(podstall.metrics().find("podstall_pod_stalled_since_timestamp_seconds"))
                           == count, f"{count} stalled Pods", interval=1)
                await_rest(client_go)
                return [cpu_so_far(client_go), cpu_so_far(podstall.process)]

            eventually(lambda: _has_synced(client_go), "client-go's first sync", PATIENCE)
            before, began = await_stalled(pods // 100), time.monotonic()
            for state in ("unready", "ready") * 2:
                load.update(cluster.api, ready, state, since)
            load.update(cluster.api, filter(load.is_failing, range(pods)), "ready", since)
            seconds = time.monotonic() - began
            go, own = (after - first for first, after in zip(before, await_stalled(0)))
            assert podstall.metrics().sum("podstall_watched_pods") == pods
    count = 4 * len(ready) + pods // 100
    yield Figure(f"client-go, {count:,} updates at {count / seconds:.0f} a second", f"{go:.2f} s")
    yield at_most(f"podstall's CPU, {1e6 * own / count:.0f} µs an update", own, go / 3, " s")


def namespaces(scale: float) -> Iterator[Figure]:
    """Each namespace has watches of its own, and one stalled Pod."""
    names = [f"team-{index}" for index in range(max(1, round(200 * scale)))]
    with Cluster.up() as cluster:
        staging.make_node(cluster.api)
        for name in names:
            load.make_namespace(cluster.api, name)
            pod = staging.make_pod(cluster.api, name, "web", init=["migrate"])
            staging.set_init_crash_loop(cluster.api, pod, restarts=14)
        config = {"namespaces": {"watch": names}, "limits": {"stages": {"InitError": "1s"}}}
        with Podstall(cluster, config=config, wait=False) as podstall:
            eventually(podstall.ready, "the first sync", PATIENCE)
            eventually(lambda: sum(bool(annotations_of(pod)) for pod in cluster.api.items("Pod")) == len(names),
                       "every annotation", PATIENCE, interval=1)
            threads = len(os.listdir(f"/proc/{podstall.process.pid}/task"))
            yield at_most(f"threads, for {len(names)} namespaces", threads, 64, "")
            seconds, cpu = max(5.0, 60 * scale), podstall.process.cpu_seconds()
            time.sleep(seconds)
            yield Figure(f"CPU over {seconds:.0f} s, of one core",
                         f"{100 * (podstall.process.cpu_seconds() - cpu) / seconds:.1f}%")
            yield at_most("peak memory", podstall.process.memory_mib("VmHWM"), 96, " MiB")
