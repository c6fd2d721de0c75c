"""Calls to the API server that cost no kubectl process."""
import http.client
import itertools
import json
import select
import ssl
import threading
from typing import Any, Iterator, Optional
from urllib.parse import urlencode

from .network import Network

Object = dict[str, Any]

JSON = "application/json"
PROTOBUF = "application/vnd.kubernetes.protobuf"
_TABLE = "application/json;as=Table;g=meta.k8s.io;v=v1"
_GROUPS = {
    "apps/v1": {"Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "ControllerRevision"},
    "batch/v1": {"Job", "CronJob"},
    "coordination.k8s.io/v1": {"Lease"},
    "discovery.k8s.io/v1": {"EndpointSlice"},
    "networking.k8s.io/v1": {"NetworkPolicy"},
    "node.k8s.io/v1": {"RuntimeClass"},
    "storage.k8s.io/v1": {"StorageClass"},
    "scheduling.k8s.io/v1": {"PriorityClass"},
    "rbac.authorization.k8s.io/v1": {"Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"},
    "admissionregistration.k8s.io/v1": {
        "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration",
        "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"},
}
_CLUSTER_SCOPED = {"Node", "Namespace", "PersistentVolume", "RuntimeClass", "PriorityClass", "StorageClass",
                   "ClusterRole", "ClusterRoleBinding", *_GROUPS["admissionregistration.k8s.io/v1"]}


class ApiError(AssertionError):
    """A refusal. As an AssertionError it means "not yet" to `eventually`."""

    def __init__(self, request: str, status: int, body: bytes) -> None:
        super().__init__(f"{request}: {status} {body[:600].decode(errors='replace')}")
        self.status, self.body = status, body


def version_of(kind: str) -> str:
    return next((version for version, kinds in _GROUPS.items() if kind in kinds), "v1")


def path_of(kind: str, namespace: str = "", name: str = "", version: str = "") -> str:
    """The path of an object, or of its collection if it has no name."""
    version = version or version_of(kind)
    plural = kind.lower() + ("es" if kind.endswith("s") else "s")
    if kind.endswith("y"):
        plural = kind.lower()[:-1] + "ies"
    path = "/api/v1" if version == "v1" else f"/apis/{version}"
    if namespace and kind not in _CLUSTER_SCOPED:
        path += f"/namespaces/{namespace}"
    return f"{path}/{plural}/{name}".rstrip("/")


def _own_path(obj: Object) -> str:
    return path_of(obj["kind"], obj["metadata"].get("namespace", ""), obj["metadata"]["name"])


def _items(kind: str, listed: Object) -> list[Object]:
    return [{"apiVersion": version_of(kind), "kind": kind} | item for item in listed["items"]]


def _change(line: bytes) -> Object:
    change: Object = json.loads(line)
    if change["type"] == "ERROR":
        raise ApiError("watch", change["object"]["code"], line)
    return change


class Api:
    """Safe from any thread: each keeps a connection of its own."""

    def __init__(self, network: Network, port: int, tls: ssl.SSLContext) -> None:
        self._network, self._port, self._tls = network, port, tls
        self._local = threading.local()

    def raw(self, method: str, path: str, body: Optional[Object] = None,
            accept: str = JSON) -> bytes:
        """The body of a successful response. A PATCH is a JSON merge patch."""
        headers = {"Accept": accept,
                   "Content-Type": "application/merge-patch+json" if method == "PATCH" else JSON}
        connection = self._connection()
        try:
            connection.request(method, path, None if body is None else json.dumps(body).encode(),
                               headers)
            response = connection.getresponse()
            content = response.read()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            raise ConnectionError(f"{method} {path}: {error}") from error
        if response.status >= 300:
            raise ApiError(f"{method} {path}", response.status, content)
        return content

    def call(self, method: str, path: str, body: Optional[Object] = None) -> Object:
        result: Object = json.loads(self.raw(method, path, body))
        return result

    def get(self, kind: str, namespace: str, name: str) -> Object:
        return self.call("GET", path_of(kind, namespace, name))

    def items(self, kind: str, namespace: str = "", **query: str) -> list[Object]:
        """A list, as in items("Pod", "shop", labelSelector="app=web")."""
        return _items(kind, self.call("GET", f"{path_of(kind, namespace)}?{urlencode(query)}"))

    def create(self, obj: Object, namespace: str = "") -> Object:
        namespace = namespace or obj["metadata"].get("namespace", "default")
        return self.call("POST", path_of(obj["kind"], namespace, "", obj.get("apiVersion", "")),
                         obj)

    def patch(self, obj: Object, change: Object) -> Object:
        return self.call("PATCH", _own_path(obj), change)

    def set_status(self, obj: Object, status: Object) -> Object:
        """Merges `status` in. Lists are replaced whole, and None removes a field."""
        return self.call("PATCH", _own_path(obj) + "/status", {"status": status})

    def delete(self, obj: Object, grace_seconds: int = 0) -> None:
        self.raw("DELETE", _own_path(obj),
                 {"gracePeriodSeconds": grace_seconds, "propagationPolicy": "Background"})

    def table(self, namespace: str) -> dict[str, tuple[str, Object]]:
        """By name, each Pod's STATUS as the server prints it, and the Pod that it printed."""
        table = json.loads(self.raw("GET", path_of("Pod", namespace) + "?includeObject=Object",
                                    accept=_TABLE))
        column = [column["name"] for column in table["columnDefinitions"]].index("Status")
        return {row["cells"][0]: (row["cells"][column], row["object"]) for row in table["rows"]}

    def open(self, path: str, accept: str = JSON) -> http.client.HTTPResponse:
        """A response that is yet to be read, on a connection of its own."""
        connection = self._network.http("127.0.0.1", self._port, self._tls, timeout=None)
        connection.request("GET", path, headers={"Accept": accept})
        response = connection.getresponse()
        if response.status >= 300:
            raise ApiError(f"GET {path}", response.status, response.read())
        return response

    def watch(self, kind: str, namespace: str = "", **query: str) -> Iterator[Object]:
        """Yields {"type": ..., "object": ...}, starting with the objects that exist."""
        # A watch without a resourceVersion is a streaming list, which etcd 3.4 cannot serve.
        path = path_of(kind, namespace)
        listed = self.call("GET", f"{path}?{urlencode(query)}")
        query |= {"watch": "true", "resourceVersion": listed["metadata"]["resourceVersion"]}
        existing = [{"type": "ADDED", "object": item} for item in _items(kind, listed)]
        return itertools.chain(existing, map(_change, self.open(f"{path}?{urlencode(query)}")))

    def _connection(self) -> http.client.HTTPConnection:
        connection: Optional[http.client.HTTPConnection] = getattr(self._local, "connection", None)
        if connection is None or connection.sock is None or _hung_up(connection):
            connection = self._network.http("127.0.0.1", self._port, self._tls)
            self._local.connection = connection
        return connection


def _hung_up(idle: http.client.HTTPConnection) -> bool:
    poller = select.poll()
    poller.register(idle.sock, select.POLLIN)
    return bool(poller.poll(0))
