"""The rows that run against a real kube-apiserver."""
import os
import statistics
import time
from typing import Callable, Iterable, Iterator, NamedTuple

from harness import Cluster, Podstall, Process, annotations_of, eventually, staging

from . import load
from .rig import Figure, at_most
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


def _client_go(cluster: Cluster) -> _Cost:
    began = time.monotonic()
    with cluster.start(*_CLIENT_GO, "--kubeconfig", cluster.kubeconfig) as process:
        return _cost(process, began, lambda: any("Caches are synced" in line and "PVC protection" in line
                                                 for line in process.log().splitlines()))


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
        load.fill(cluster.api, pods)
        rounds = [(_client_go(cluster), _podstall(cluster, pods)) for _ in range(_ROUNDS)]
    go, own = map(_median, zip(*rounds))
    yield Figure(f"client-go, {pods:,} Pods", f"{go.mib:.0f} MiB, {go.cpu:.2f} s")
    yield at_most("podstall's peak memory", own.mib, go.mib / 30, " MiB")
    yield at_most("podstall's CPU", own.cpu, go.cpu / 6, " s")
    yield at_most("podstall is ready after", own.ready_after, go.ready_after, " s")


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
