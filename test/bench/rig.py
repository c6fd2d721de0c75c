"""podstall, attached to the replaying server, and the ways to measure it."""
import contextlib
import os
import secrets
import shutil
import ssl
import time
from pathlib import Path
from typing import Iterator, Mapping, NamedTuple, Optional

import yaml

from harness import Cluster, Object, Podstall, Process, eventually
from harness.network import Network
from harness.page import Served, announced

from . import moulds
from .server import PATIENCE, ReplayServer
from .world import Size, World

MOST_SERIES = 10_000  # podstall's default, for each family.


class Figure(NamedTuple):
    what: str
    value: str
    target: str = ""
    met: bool = True


def at_most(what: str, value: float, limit: float, unit: str) -> Figure:
    return Figure(what, f"{value:,.3g}{unit}" if value < 1000 else f"{value:,.0f}{unit}",
                  f"at most {limit:,.4g}{unit}", value <= limit)


def page_of(process: Process) -> Served:
    return Served("http://127.0.0.1:{}{}".format(*announced(process)), process)


def await_rest(process: Process) -> float:
    """Waits until podstall has caught up, and returns when that was (time.monotonic)."""
    rested_at, used = time.monotonic(), process.cpu_seconds()
    while time.monotonic() < rested_at + 1:
        time.sleep(0.02)
        if process.cpu_seconds() > used + 0.035:
            rested_at, used = time.monotonic(), process.cpu_seconds()
    return rested_at


class Run:
    """One podstall that has finished its first sync."""

    def __init__(self, server: ReplayServer, podstall: Podstall) -> None:
        self.server, self.world = server, server.world
        self.podstall, self.process = podstall, podstall.process
        eventually(podstall.ready, "the first sync", PATIENCE)
        eventually(lambda: server.watches_begun["events"], "the list of Events", PATIENCE)
        self.sync_cpu = self.process.cpu_seconds()
        self.expect(pods=self.world.size.pods, stalled=self.world.failing_pods())

    def expect(self, pods: int, stalled: int) -> None:
        """A figure counts only if podstall got the right answer. The metrics show only so many workloads."""
        stalled = min(stalled, MOST_SERIES * self.world.replicas)

        def right() -> bool:
            metrics = self.podstall.metrics()
            found = [metrics.sum(f"podstall_{name}") for name in ("watched_pods", "stalled_pods", "bad_objects_total")]
            assert found == [pods, stalled, 0], f"watched, stalled and bad objects: {found}"
            return True
        eventually(right, f"{pods} Pods, {stalled} of them stalled", timeout=300, interval=1)

    def relist(self, stalled: Optional[int] = None) -> None:
        """Expires the large watches together, as a restart of the API server does."""
        before = self.server.watches_begun.copy()
        plurals = ("pods", "nodes", "events", "replicasets", "deployments", "services", "endpointslices",
                   "persistentvolumeclaims")
        for plural in plurals:
            self.server.expire(plural)
        eventually(lambda: all(self.server.watches_begun[each] > before[each] for each in plurals),
                   "the relist", PATIENCE)
        self.expect(pods=self.world.size.pods, stalled=stalled or self.world.failing_pods())

    def await_rest(self) -> float:
        return await_rest(self.process)

    def peak_mib(self) -> float:
        return self.process.memory_mib("VmHWM")


class Rig:
    """Records the moulds from a real API server, which is gone again before anything is measured."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.network = folder, Network(None)
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with Cluster.up() as cluster:
            self._moulds = moulds.record(cluster.api)
            self._tls.load_cert_chain(cluster.folder / "server.crt", cluster.folder / "server.key")
            shutil.copy(cluster.folder / "ca.crt", folder)

    def start(self, *command: object, env: Optional[Mapping[str, str]] = None) -> Process:
        return Process(command, self.folder / f"{secrets.token_hex(3)}.log", env or {})

    @contextlib.contextmanager
    def serve(self, size: Size) -> Iterator[tuple[ReplayServer, Path]]:
        """The replaying server, and a kubeconfig for it."""
        server = ReplayServer(World(self._moulds, size), self._tls)
        kubeconfig = self.folder / "kubeconfig"
        kubeconfig.write_text(yaml.safe_dump({
            "current-context": "replay",
            "contexts": [{"name": "replay", "context": {"cluster": "replay", "user": "replay"}}],
            "clusters": [{"name": "replay", "cluster": {"server": f"https://127.0.0.1:{server.server_port}",
                                                        "certificate-authority": "ca.crt"}}],
            "users": [{"name": "replay", "user": {"token": "unchecked"}}]}))
        with server:
            yield server, kubeconfig

    @contextlib.contextmanager
    def run(self, size: Size, config: Optional[Object] = None) -> Iterator[Run]:
        with (self.serve(size) as (server, kubeconfig),
              Podstall(self, "--kubeconfig", kubeconfig, config=config, wait=False) as podstall):
            yield Run(server, podstall)


def pin_to_one_core(process: Process) -> None:
    core = max(os.sched_getaffinity(0))
    for thread in os.listdir(f"/proc/{process.pid}/task"):
        os.sched_setaffinity(int(thread), {core})
