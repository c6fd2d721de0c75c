"""Records one object of each shape from a real API server, so that any number can be cast from it.

The objects are made with a mark in place of each name, UID and time. A cast swaps the marks for
values of the same width, so the rest of the server's bytes, and every length in them, stay as they are.
"""
import hashlib
import json
import re
import time
from typing import Iterator, Mapping

from harness import ROOT, Api, Object, path_of, staging
from harness.api import PROTOBUF, version_of

from . import load, shapes_parts, wire

_CREATED, _CHANGED = 1_700_000_000, 1_700_000_060
_POD_UID, _SET_UID, _DEPLOYMENT_UID = (f"xxxxxxxx-{part}-4000-8000-000000000000" for part in ("aaaa", "bbbb", "cccc"))
_MARKS = {
    b"qqqqqqqq": "serial", b"xxxxxxxx-aaaa": "pod_uid", b"xxxxxxxx-bbbb": "set_uid",
    b"xxxxxxxx-cccc": "deployment_uid", b"ppppppp": "pod", b"app-wwwww": "app", b"ttt": "team",
    b"nnnn": "node", b"zzzzzzzzz": "lacked", b"vvvvvvvvv": "version",
    wire.integer(1, _CREATED): "created", wire.integer(1, _CHANGED): "changed",
}
_ANY_MARK = re.compile(b"(" + b"|".join(map(re.escape, _MARKS)) + b")")
_APP, _TEAM, _NODE = "app-wwwww", "team-ttt", "node-nnnn"
_LACKED = "zzzzzzzzz"
ROOT_NAME = "db"
UNLIKE_REPLICAS = (1, 5)
_IMAGE = f"registry.example.com/shop/{_APP}-app:1.42.7"
EVENTS = {
    "Scheduled": ("Normal", f"Successfully assigned {_TEAM}/{_APP}-{load.TEMPLATE_HASH}-ppppppp to {_NODE}"),
    "Pulling": ("Normal", f'Pulling image "{_IMAGE}"'),
    "Pulled": ("Normal", f'Successfully pulled image "{_IMAGE}" in 2.1s (2.1s including waiting). '
                         "Image size: 81234567 bytes."),
    "Started": ("Normal", "Started container app"),
    "Unhealthy": ("Warning", 'Readiness probe failed: Get "http://10.0.0.1:8080/healthz?pod=ppppppp": '
                             "context deadline exceeded (Client.Timeout exceeded while awaiting headers)"),
    "FailedMount": ("Warning", 'MountVolume.SetUp failed for volume "kube-api-access-ppppppp" : '
                               "failed to sync configmap cache: timed out waiting for the condition"),
}


class Mould:
    def __init__(self, kind: str, response: bytes, uid: str) -> None:
        """`uid` replaces the one that the server chose."""
        obj = wire.unwrap(response)
        metadata = wire.replace(wire.get(obj, 1), 5, uid.encode())
        metadata = wire.replace(metadata, 6, b"vvvvvvvvv")
        metadata = wire.replace(metadata, 8, wire.integer(1, _CREATED) + wire.integer(2, 0))
        obj = wire.replace(obj, 1, metadata)
        self.size = len(obj)
        self._parts = _ANY_MARK.split(obj)
        self._slots = [(index, _MARKS[self._parts[index]]) for index in range(1, len(self._parts), 2)]
        self.frame_headers = {change: wire.frame_header(change, version_of(kind), kind, self.size)
                              for change in ("ADDED", "MODIFIED", "DELETED")}

    def cast(self, values: Mapping[str, bytes]) -> bytes:
        parts = self._parts.copy()
        for index, slot in self._slots:
            parts[index] = values[slot]
        obj = b"".join(parts)
        assert len(obj) == self.size, "a value is wider than its mark"
        return obj


def _stamp(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _mould(api: Api, obj: Object, uid: str) -> Mould:
    path = path_of(obj["kind"], _TEAM, obj["metadata"]["name"])
    return Mould(obj["kind"], api.raw("GET", path, accept=PROTOBUF), uid)


def _node(api: Api) -> Object:
    """The lab's real Node, with as many images as a kubelet reports at most."""
    real = json.loads((ROOT / "test" / "data" / "objects" / "node-node-1.json").read_text())
    names = [f"registry.example.com/shop/service-{index}" for index in range(50)]
    images = [{"names": [f"{name}@sha256:{hashlib.sha256(name.encode()).hexdigest()}", f"{name}:1.42.7"],
               "sizeBytes": 81234567} for name in names]
    node = api.create({"kind": "Node", "metadata": {"name": _NODE, "labels": real["metadata"]["labels"]}})
    return api.set_status(node, real["status"] | {"images": images})


def _replica_set(api: Api) -> Object:
    template, count = load.pod_template(_APP), load.PODS_PER_WORKLOAD
    created = api.create({
        "kind": "ReplicaSet",
        "metadata": {"name": f"{_APP}-{load.TEMPLATE_HASH}", "labels": template["metadata"]["labels"],
                     "ownerReferences": load.owner("Deployment", _APP, _DEPLOYMENT_UID)},
        "spec": {"replicas": count, "selector": {"matchLabels": template["metadata"]["labels"]},
                 "template": template}}, _TEAM)
    return api.set_status(created, {"replicas": count, "readyReplicas": count, "availableReplicas": count})


def _service(api: Api, app: str) -> Object:
    return api.create({"kind": "Service", "metadata": {"name": app}, "spec": {
        "selector": {"app.kubernetes.io/name": app}, "ports": [{"name": "http", "port": 8080}]}}, _TEAM)


def _deployment(api: Api, app: str, count: int) -> Object:
    created = api.create({"kind": "Deployment", "metadata": {"name": app}, "spec": {
        "replicas": count, "selector": {"matchLabels": {"app.kubernetes.io/name": app}},
        "template": load.pod_template(app)}}, _TEAM)
    return api.set_status(created, {"observedGeneration": 1} | dict.fromkeys(
        ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas"), count))


def _endpoint_slice(api: Api) -> Object:
    target = {"kind": "Pod", "namespace": _TEAM, "name": f"{_APP}-{load.TEMPLATE_HASH}-ppppppp", "uid": _POD_UID}
    return api.create({
        "kind": "EndpointSlice", "metadata": {"name": f"{_APP}-x7k2p", "labels": {"kubernetes.io/service-name": _APP}},
        "addressType": "IPv4", "ports": [{"name": "http", "port": 8080}],
        "endpoints": [{"addresses": [f"10.0.0.{index + 1}"], "nodeName": _NODE, "targetRef": target,
                       "conditions": {"ready": True, "serving": True, "terminating": False}}
                      for index in range(load.PODS_PER_WORKLOAD)]}, _TEAM)


def _claim(api: Api) -> Object:
    size = {"storage": "10Gi"}
    created = api.create({"kind": "PersistentVolumeClaim", "metadata": {"name": f"data-{_APP}-ppppppp"}, "spec": {
        "accessModes": ["ReadWriteOnce"], "storageClassName": "standard", "resources": {"requests": size},
        "volumeName": "pvc-qqqqqqqq-6666-4000-8000-000000000000"}}, _TEAM)
    return api.set_status(created, {"phase": "Bound", "accessModes": ["ReadWriteOnce"], "capacity": size})


def _network_policy(api: Api) -> Object:
    """It lets in the whole cluster."""
    return api.create({"kind": "NetworkPolicy", "metadata": {"name": "from-the-cluster"}, "spec": {
        "podSelector": {}, "ingress": [{"from": [{"namespaceSelector": {}}]}]}}, _TEAM)


def _waiting_pod(api: Api) -> Mould:
    """Its init container fails for want of the Service ROOT_NAME of the first namespace."""
    pod = load.pod(_APP, "ppppppp", _NODE, _SET_UID)
    pod["spec"]["initContainers"][0]["command"] = ["sh", "-c", f"nc -z {ROOT_NAME}.team-000.svc 8080 && migrate"]
    load.create(api, _TEAM, pod)
    mould = Mould("Pod", load.set_state(api, _TEAM, pod, "failing", _stamp(_CREATED), _stamp(_CHANGED)), _POD_UID)
    api.delete(api.get("Pod", _TEAM, pod["metadata"]["name"]))
    return mould


def _unlike(api: Api, replicas: int) -> Iterator[tuple[str, Mould]]:
    """A workload of the shape `services`, whose init container crashes for want of a Service that no other needs."""
    spec = shapes_parts.pod_spec(_APP, f"nc -z {_LACKED} 8080 && migrate")
    deployment, replica_set, pod, *_ = shapes_parts.deployment(_APP, spec, "crashing", "", _TEAM, replicas, _NODE)
    pod["metadata"]["name"] = f"{replica_set['metadata']['name']}-ppppppp"
    objects = [deployment, replica_set, pod, *shapes_parts.service(_APP, False, _TEAM)]
    uids = [_DEPLOYMENT_UID, _SET_UID, _POD_UID, *(f"qqqqqqqq-{k}777-4000-8000-000000000000" for k in (1, 2))]
    text = re.sub(r"\d{4}-\d\d-\d\dT[\d:]+Z", _stamp(_CREATED), json.dumps(objects))
    for obj, uid in zip(objects, uids):
        text = text.replace(obj["metadata"]["uid"], uid)
    for obj, uid in zip(json.loads(text), uids):
        made = api.create(obj, _TEAM)
        if "status" in obj:
            api.set_status(made, obj["status"])
        yield f"{obj['kind']} of {replicas}", _mould(api, made, uid)
        api.delete(made)


def record(api: Api) -> dict[str, Mould]:
    """Moulds by name: each Pod state and "waiting", each Event reason, each other kind, the roots, and "KIND of N"."""
    load.make_namespace(api, _TEAM)
    unlike = {name: mould for replicas in UNLIKE_REPLICAS for name, mould in _unlike(api, replicas)}
    moulds = {"Namespace": _mould(api, api.get("Namespace", "", _TEAM), "qqqqqqqq-dddd-4000-8000-000000000000"),
              "Node": _mould(api, _node(api), "qqqqqqqq-eeee-4000-8000-000000000000"),
              "ReplicaSet": _mould(api, _replica_set(api), _SET_UID),
              "Deployment": _mould(api, _deployment(api, _APP, load.PODS_PER_WORKLOAD), _DEPLOYMENT_UID),
              "Service": _mould(api, _service(api, _APP), "qqqqqqqq-1111-4000-8000-000000000000"),
              "EndpointSlice": _mould(api, _endpoint_slice(api), "qqqqqqqq-2222-4000-8000-000000000000"),
              "NetworkPolicy": _mould(api, _network_policy(api), "qqqqqqqq-3333-4000-8000-000000000000"),
              "PersistentVolumeClaim": _mould(api, _claim(api), "qqqqqqqq-6666-4000-8000-000000000000"),
              "root Service": _mould(api, _service(api, ROOT_NAME), "qqqqqqqq-4444-4000-8000-000000000000"),
              "root Deployment": _mould(api, _deployment(api, ROOT_NAME, 0), "qqqqqqqq-5555-4000-8000-000000000000"),
              "lacked Service": _mould(api, _service(api, _LACKED), "qqqqqqqq-8888-4000-8000-000000000000"),
              "waiting": _waiting_pod(api), **unlike}
    pod = load.pod(_APP, "ppppppp", _NODE, _SET_UID)
    load.create(api, _TEAM, pod)
    for state in load.STATES:
        response = load.set_state(api, _TEAM, pod, state, _stamp(_CREATED), _stamp(_CHANGED))
        moulds[state] = Mould("Pod", response, _POD_UID)

    about = api.get("Pod", _TEAM, pod["metadata"]["name"])
    about["metadata"]["uid"] = _POD_UID
    for reason, (severity, message) in EVENTS.items():
        event = staging.make_event(
            api, about, reason, message, type=severity, metadata={"name": f"{pod['metadata']['name']}.qqqqqqqq"},
            fieldPath="" if reason in ("Scheduled", "FailedMount") else "spec.containers{app}",
            firstTimestamp=_stamp(_CHANGED), lastTimestamp=_stamp(_CHANGED))
        moulds[reason] = _mould(api, event, "qqqqqqqq-ffff-4000-8000-000000000000")
        api.delete(event)
    return moulds
