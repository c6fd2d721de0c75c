"""Serves a World as an API server would: paged lists and watches in protobuf over TLS, and writes."""
import contextlib
import http.server
import itertools
import json
import queue
import re
import socket
import ssl
import threading
import time
from collections import Counter, defaultdict
from typing import Iterable, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from harness import Object, path_of
from harness.api import JSON, PROTOBUF, version_of

from . import wire
from .shapes_parts import CERTIFICATES
from .world import World

_KINDS = {path_of(kind).rpartition("/")[2]: kind for kind in (
    "Pod", "Node", "Namespace", "Event", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "LimitRange",
    "PersistentVolumeClaim", "PersistentVolume", "StorageClass", "Service", "EndpointSlice", "NetworkPolicy")}
_CUSTOM_VERSION = f"{CERTIFICATES.group}/{CERTIFICATES.version}"
_DISCOVERY = {"kind": "APIGroupDiscoveryList", "items": [{"metadata": {"name": CERTIFICATES.group}, "versions": [{
    "version": CERTIFICATES.version, "resources": [{
        "resource": CERTIFICATES.resource, "responseKind": {"kind": CERTIFICATES.kind}, "scope": "Namespaced",
        "verbs": ["get", "list", "watch"]}]}]}]}
PATIENCE = 900  # Seconds, for anything in the benchmark.
_FRAMES_PER_CHUNK = 32
_BOOKMARK_SECONDS = 60
_END_OF_WATCH = b""


class Write(NamedTuple):
    at: float
    kind: str  # "annotation" or "event".
    pod: int


class ReplayServer(http.server.ThreadingHTTPServer):
    """Serves on a free port of loopback until it is left as a context manager."""

    request_queue_size = 64

    def __init__(self, world: World, tls: ssl.SSLContext) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.world, self.tls = world, tls
        # Held from a change to the World until its event is queued, so that events keep their order.
        self.changing = threading.RLock()
        self.writes: list[Write] = []
        self.reads: list[float] = []  # When each request for an object, a page or a watch came.
        self.logs_read: list[int] = []  # The Pod of each request for a log.
        self.watches_begun: Counter[str] = Counter()
        # Short, so that a client that falls behind holds up `send`.
        self.outboxes: dict[str, queue.Queue[bytes]] = defaultdict(lambda: queue.Queue(8))
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def get_request(self) -> tuple[socket.socket, object]:
        plain, address = super().get_request()
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self.tls.wrap_socket(plain, server_side=True, do_handshake_on_connect=False), address

    def send(self, plural: str, frames: Iterable[bytes]) -> None:
        """Hands events to the watch of a resource, as fast as its client takes them."""
        rest = iter(frames)
        while True:
            with self.changing:
                chunk = b"".join(itertools.islice(rest, _FRAMES_PER_CHUNK))
                if not chunk:
                    return
                self.outboxes[plural].put(chunk, timeout=PATIENCE)

    def expire(self, plural: str) -> None:
        """Ends the watch with 410, which makes its client list again."""
        status = (wire.field(2, b"Failure") + wire.field(3, b"too old resource version")
                  + wire.field(4, b"Expired") + wire.integer(6, 410))
        self.send(plural, [wire.frame_header("ERROR", "v1", "Status", len(status)) + status])
        self.outboxes[plural].put(_END_OF_WATCH)


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: ReplayServer

    def handle(self) -> None:
        with contextlib.suppress(OSError):  # The client has gone.
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        plural, query = url.path.rpartition("/")[2], dict(parse_qsl(url.query))
        world = self.server.world
        self.server.reads.append(time.time())
        served = plural in _KINDS or plural == CERTIFICATES.resource
        if plural == "apis" and world.size.unlike_replicas:
            self._reply(200, JSON, json.dumps(_DISCOVERY).encode())
        elif plural == "log":
            index = _index_of(url.path.removesuffix("/log"))
            self.server.logs_read.append(index)
            self._reply(200, "text/plain", world.log(index))
        elif plural == "pods" and query.get("fieldSelector", "").startswith("metadata.name="):
            pod = query["fieldSelector"].rpartition("-")[2]
            self._list(plural, [int(pod)] if pod and world.has_pod(int(pod)) else [])
        elif plural == "nodes" and query.get("fieldSelector", "").startswith("metadata.name="):
            self._list(plural, [_index_of(query["fieldSelector"])])
        elif selected := world.selected(plural, query.get("fieldSelector", "") + "," + query.get("labelSelector", "")):
            self._list(plural, selected)
        elif not served or "fieldSelector" in query or "labelSelector" in query:
            self._reply(501, JSON, b'{"kind":"Status","message":"the replaying server does not serve this"}')
        elif "watch" in query:
            self._watch(plural, float(query.get("timeoutSeconds", 1800)))
        else:
            namespace = re.search(r"/namespaces/([^/]+)/", url.path)
            listed = world.indexes(plural, namespace[1] if namespace else "")
            rest = range(int(query.get("continue", listed.start)), listed.stop)
            page = rest[:int(query.get("limit", 0)) or None]
            self._list(plural, page, b"%d" % page.stop if len(page) < len(rest) else b"")

    def do_PATCH(self) -> None:
        pod = _index_of(urlsplit(self.path).path)
        self.server.writes.append(Write(time.time(), "annotation", pod))
        annotations, world = self._body()["metadata"]["annotations"], self.server.world
        with self.server.changing:
            if found := world.has_pod(pod):
                self.server.send("pods", [world.annotate(pod, annotations)])
        self._reply(200 if found else 404, JSON, b"{}")

    def do_POST(self) -> None:
        event = self._body()
        self.server.writes.append(Write(time.time(), "event", _index_of(event["involvedObject"]["name"])))
        self._reply(201, JSON, json.dumps(event).encode())

    def _body(self) -> Object:
        body: Object = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        return body

    def _reply(self, status: int, content_type: str, *parts: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(sum(map(len, parts))))
        self.end_headers()
        for part in parts:
            self.wfile.write(part)

    def _list(self, plural: str, indexes: Iterable[int], next_page: bytes = b"") -> None:
        if plural == CERTIFICATES.resource:
            return self._list_custom(indexes, next_page)
        world, kind = self.server.world, _KINDS[plural]
        items = b"".join([world.item(plural, index) for index in indexes])
        metadata = wire.field(1, wire.field(2, world.version()) + wire.field(3, next_page))
        envelope = wire.envelope_header(version_of(kind), kind + "List", len(metadata) + len(items))
        self._reply(200, PROTOBUF, envelope + metadata, items)

    def _list_custom(self, indexes: Iterable[int], next_page: bytes) -> None:
        world = self.server.world
        self._reply(200, JSON, json.dumps({
            "apiVersion": _CUSTOM_VERSION, "items": list(map(world.certificate, indexes)),
            "kind": f"{CERTIFICATES.kind}List",
            "metadata": {"continue": next_page.decode(), "resourceVersion": world.version().decode()}}).encode())

    def _watch(self, plural: str, seconds: float) -> None:
        self.send_response(200)
        self.send_header("Content-Type", PROTOBUF + ";stream=watch" if plural in _KINDS else JSON)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        outbox = self.server.outboxes[plural]
        self.server.watches_begun[plural] += 1
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            try:
                chunk = outbox.get(timeout=min(left, _BOOKMARK_SECONDS))
            except queue.Empty:
                chunk = self._bookmark(plural)
            if chunk == _END_OF_WATCH:
                break
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def _bookmark(self, plural: str) -> bytes:
        version = self.server.world.version()
        if plural == CERTIFICATES.resource:
            return json.dumps({"type": "BOOKMARK", "object": {
                "apiVersion": _CUSTOM_VERSION, "kind": CERTIFICATES.kind,
                "metadata": {"resourceVersion": version.decode()}}}).encode() + b"\n"
        kind, obj = _KINDS[plural], wire.field(1, wire.field(6, version))
        return wire.frame_header("BOOKMARK", version_of(kind), kind, len(obj)) + obj


def _index_of(name: str) -> int:
    return int(name.rpartition("-")[2])
