"""`podstall ui` in a cluster's network, at an address that opens from the host."""
import contextlib
import http.client
import json
import re
from typing import Iterator, NamedTuple
from urllib.parse import urlencode, urlsplit

from .api import Object
from .cluster import Cluster
from .podstall import PODSTALL, Podstall
from .process import Process
from .proxy import Relay
from .waiting import eventually


class Served(NamedTuple):
    url: str
    process: Process

    def get(self, path: str, **headers: str) -> tuple[int, str]:
        """The status and body of one GET."""
        with contextlib.closing(http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=60)) as connection:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def ask(self, view: str, **parameters: str) -> Object:
        """An answer of the API. Fails on any status but 200."""
        status, text = self.get(f"/api/v1/{view}?{urlencode(parameters)}")
        assert status == 200, text
        answer: Object = json.loads(text)
        return answer


def announced_port(process: Process, pattern: str = r"^http://127\.0\.0\.1:(\d+)/$") -> int:
    def address() -> "re.Match[str] | None":
        if not process.running():
            raise RuntimeError(f"podstall ended with {process.wait()}:\n{process.log()}")
        return re.search(pattern, process.log(), re.MULTILINE)
    return int(eventually(address, interval=0.05)[1])


@contextlib.contextmanager
def serve_page(cluster: Cluster, *arguments: object, port: int = 0) -> Iterator[Served]:
    """`port` is the one on the host."""
    with (cluster.start(PODSTALL, "ui", "--listen", "127.0.0.1:0", *arguments) as process,
          Relay(cluster, announced_port(process), port) as relay):
        yield Served(f"http://127.0.0.1:{relay.port}/", process)


@contextlib.contextmanager
def serve_controllers_page(cluster: Cluster, *arguments: object) -> Iterator[Served]:
    """The page of `podstall run`, which writes nothing to the cluster."""
    with (Podstall(cluster, "--dry-run", *arguments, config={"ui": {"enabled": True, "listen": "127.0.0.1:0"}}) as run,
          Relay(cluster, announced_port(run.process, r"serving the page on \S+:(\d+)")) as relay):
        yield Served(f"http://127.0.0.1:{relay.port}/", run.process)
