"""Proxies in front of the real API server: one that injects faults, and one that only tunnels. Also a plain relay."""
import http.client
import json
import select
import socket
import ssl
import threading
from contextlib import suppress
from email.message import Message
from io import BufferedIOBase
from pathlib import Path
from typing import Callable, Optional, TypeVar
from urllib.parse import parse_qsl, urlencode, urlsplit

from .cluster import Cluster
from .network import Network

Self = TypeVar("Self", bound="_Server")
_HOP_HEADERS = {"connection", "content-length", "transfer-encoding", "host"}
_VERBS = {"POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}


def server_tls(cert: Path, key: Path) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, key)
    return context


def _field(number: int, content: bytes) -> bytes:
    """A protobuf field of under 128 bytes."""
    return bytes([number << 3 | 2, len(content)]) + content


def _relay(one: socket.socket, other: socket.socket, lost: Callable[[], bool] = bool) -> None:
    while True:
        for source in select.select([one, other], [], [])[0]:
            content = source.recv(1 << 16)
            if not content:
                return
            if not lost():
                (other if source is one else one).sendall(content)


class _Server:
    """Listens on loopback, as a rule in the cluster's network, with a thread for each connection."""

    def __init__(self, cluster: Cluster, tls: Optional[ssl.SSLContext], port: int = 0,
                 network: Optional[Network] = None) -> None:
        self.cluster = cluster
        self.tls = tls
        self._listener = (network or cluster.network).listen(port=port)
        self.port: int = self._listener.getsockname()[1]
        self._open: set[socket.socket] = set()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def cut(self) -> None:
        """Breaks every connection that is open."""
        for connection in self._open.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _serve(self, client: socket.socket) -> None:
        raise NotImplementedError

    def _connect(self) -> socket.socket:
        return self.cluster.network.connect("127.0.0.1", self.cluster.port, timeout=None)

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._run, args=self._listener.accept()[:1], daemon=True).start()

    def _run(self, client: socket.socket) -> None:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # A second handle, which `cut` can use without disturbing the TLS state.
        with client.dup() as handle, suppress(OSError, http.client.HTTPException):
            self._open.add(handle)
            try:
                with self.tls.wrap_socket(client, server_side=True) if self.tls else client as stream:
                    self._serve(stream)
            finally:
                self._open.discard(handle)
                handle.shutdown(socket.SHUT_RDWR)


class Exchange:
    """One request at the fault proxy. A fault may change `query`, and must answer or `drop` it."""

    def __init__(self, line: str, headers: Message, body: bytes, client: socket.socket,
                 upstream: http.client.HTTPConnection) -> None:
        self.method, target, _ = line.split()
        self.path, self.query = urlsplit(target).path, dict(parse_qsl(urlsplit(target).query))
        self.headers, self.body = headers, body
        self.status: Optional[int] = None  # The API server's, once it has answered.
        self._client, self._upstream = client, upstream

        parts = self.path.split("/")[3 if self.path.startswith("/api/") else 4:] or [self.path]
        self.namespace = ""
        if parts[0] == "namespaces" and len(parts) > 2:
            self.namespace, parts = parts[1], parts[2:]
        self.resource = parts[0]
        reading = "watch" if "watch" in self.query else "list" if len(parts) == 1 else "get"
        self.verb = _VERBS.get(self.method, reading)

    def ask_server(self) -> http.client.HTTPResponse:
        """Sends the request on, and tells the client nothing."""
        headers = {key: value for key, value in self.headers.items() if key.lower() not in _HOP_HEADERS}
        self._upstream.request(self.method, f"{self.path}?{urlencode(self.query)}", self.body or None, headers)
        response = self._upstream.getresponse()
        self.status = response.status
        return response

    def forward(self, cut_after: Optional[int] = None, edit: Callable[[bytes], bytes] = bytes) -> None:
        """Relays the real answer: through `edit`, portion by portion, and at most `cut_after` bytes."""
        response = self.ask_server()
        self._send_head(response.status, dict(response.getheaders()))
        while portion := response.read1(1 << 16):
            portion = edit(portion)
            if cut_after is not None:
                if len(portion) > cut_after:
                    self._send_chunk(portion[:cut_after])
                    self.drop()
                cut_after -= len(portion)
            self._send_chunk(portion)
        response.close()
        self._client.sendall(b"0\r\n\r\n")

    def refuse(self, status: int, retry_after: int = 0) -> None:
        self._send_head(status, {"Retry-After": str(retry_after)} if retry_after else {})
        self._send_chunk(json.dumps({"kind": "Status", "code": status, "message": "injected"}).encode())
        self._client.sendall(b"0\r\n\r\n")

    def expire(self) -> None:
        """Answers a watch as the server does once its position is gone: 200, then an ERROR event of 410."""
        self._send_event(b"ERROR", _field(3, b"too old resource version") + b"\x30\x9a\x03")

    def bookmark(self, resource_version: int) -> None:
        """Answers a watch with one bookmark."""
        self._send_event(b"BOOKMARK", _field(1, _field(6, b"%d" % resource_version)))

    def drop(self) -> None:
        raise ConnectionAbortedError

    def cut(self) -> None:
        """Breaks its connection, from any thread."""
        with suppress(OSError):
            socket.socket.shutdown(self._client, socket.SHUT_RDWR)  # Leaves the TLS state alone.

    def hang(self) -> None:
        """Says nothing until the client gives up."""
        self._client.recv(1)
        self.drop()

    def _send_event(self, kind: bytes, content: bytes) -> None:
        event = _field(1, kind) + _field(2, _field(1, b"k8s\0" + _field(2, content)))
        self._send_head(200, {})
        self._send_chunk(len(event).to_bytes(4, "big") + event)
        self._client.sendall(b"0\r\n\r\n")

    def _send_head(self, status: int, headers: dict[str, str]) -> None:
        lines = "".join(f"{key}: {value}\r\n" for key, value in headers.items() if key.lower() not in _HOP_HEADERS)
        self._client.sendall(f"HTTP/1.1 {status} -\r\n{lines}Transfer-Encoding: chunked\r\n\r\n".encode())

    def _send_chunk(self, content: bytes) -> None:
        if content:
            self._client.sendall(b"%x\r\n%s\r\n" % (len(content), content))


Fault = Callable[[Exchange], None]


class FaultProxy(_Server):
    """Stands in for the API server, under its certificate, and hands each request to `fault`.

    It ends TLS, so clients must authenticate with a token.
    """

    def __init__(self, cluster: Cluster, port: int = 0) -> None:
        self.fault: Fault = Exchange.forward
        self.exchanges: list[Exchange] = []
        self._in_flight: set[Exchange] = set()
        super().__init__(cluster, server_tls(cluster.folder / "server.crt", cluster.folder / "server.key"), port)

    def heal(self) -> None:
        self.fault = Exchange.forward

    def cut(self, only: Optional[Callable[[Exchange], bool]] = None) -> None:
        """Breaks every connection, or those of the requests in flight that `only` picks."""
        if only is None:
            return super().cut()
        for exchange in filter(only, self._in_flight.copy()):
            exchange.cut()

    def seen(self, verb: str, resource: str) -> list[Exchange]:
        return [each for each in self.exchanges if (each.verb, each.resource) == (verb, resource)]

    def _serve(self, client: socket.socket) -> None:
        upstream = http.client.HTTPConnection("127.0.0.1", self.cluster.port)
        upstream.auto_open = 0
        tls = ssl.create_default_context(cafile=self.cluster.folder / "ca.crt")
        upstream.sock = tls.wrap_socket(self._connect(), server_hostname="127.0.0.1")
        with upstream.sock, client.makefile("rb") as reader:
            while line := reader.readline().decode():
                headers = http.client.parse_headers(reader)
                exchange = Exchange(line, headers, reader.read(int(headers.get("Content-Length", 0))), client, upstream)
                self.exchanges.append(exchange)
                self._in_flight.add(exchange)
                self.fault(exchange)
                self._in_flight.remove(exchange)


class Tunnel(_Server):
    """A forward proxy of the scheme http, https or socks5. Whatever it is asked for, it reaches the cluster."""

    def __init__(self, cluster: Cluster, scheme: str = "http") -> None:
        self.targets: list[str] = []
        self._scheme = scheme
        tls = server_tls(cluster.folder / "server.crt", cluster.folder / "server.key")
        super().__init__(cluster, tls if scheme == "https" else None)
        self.url = f"{scheme}://127.0.0.1:{self.port}"

    def _serve(self, client: socket.socket) -> None:
        with client.makefile("rb") as reader:
            (self._greet_socks if self._scheme == "socks5" else self._greet_http)(client, reader)
        with self._connect() as upstream:
            _relay(client, upstream)

    def _greet_http(self, client: socket.socket, reader: BufferedIOBase) -> None:
        self.targets.append(reader.readline().decode().split()[1])
        http.client.parse_headers(reader)
        client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")

    def _greet_socks(self, client: socket.socket, reader: BufferedIOBase) -> None:
        """RFC 1928, without authentication and for targets given by name."""
        reader.read(reader.read(2)[1])
        client.sendall(b"\x05\x00")
        name = reader.read(reader.read(5)[4]).decode()
        self.targets.append(f"{name}:{int.from_bytes(reader.read(2), 'big')}")
        client.sendall(b"\x05\x00\x00\x01" + bytes(6))


class Relay(_Server):
    """Leads from the host's loopback, or that of `network`, to port `target` in the cluster's network."""

    def __init__(self, cluster: Cluster, target: int, port: int = 0, network: Network = Network(None)) -> None:
        self._target = target
        self._losses = 0
        super().__init__(cluster, None, port, network)

    def connections(self) -> int:
        return len(self._open)

    def lose(self) -> None:
        """The connections that are open stay so, but carry nothing more."""
        self._losses += 1

    def _serve(self, client: socket.socket) -> None:
        before = self._losses
        with self.cluster.network.connect("127.0.0.1", self._target, timeout=None) as upstream:
            _relay(client, upstream, lambda: self._losses > before)
