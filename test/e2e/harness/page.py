"""`podstall ui` in a cluster's network, at an address that opens from the host."""
import contextlib
import re
from typing import Iterator, NamedTuple

from .cluster import Cluster
from .podstall import PODSTALL
from .process import Process
from .proxy import Relay
from .waiting import eventually


class Served(NamedTuple):
    url: str
    process: Process


@contextlib.contextmanager
def serve_page(cluster: Cluster, *arguments: object, port: int = 0) -> Iterator[Served]:
    """`port` is the one on the host."""
    with cluster.start(PODSTALL, "ui", "--listen", "127.0.0.1:0", *arguments) as process:
        def address() -> "re.Match[str] | None":
            if not process.running():
                raise RuntimeError(f"podstall ui ended with {process.wait()}:\n{process.log()}")
            return re.search(r"^http://127\.0\.0\.1:(\d+)/$", process.log(), re.MULTILINE)

        with Relay(cluster, int(eventually(address, interval=0.05)[1]), port) as relay:
            yield Served(f"http://127.0.0.1:{relay.port}/", process)
