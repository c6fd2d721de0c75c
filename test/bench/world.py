"""A large cluster's objects, cast on demand: only the Pods that have changed take up memory."""
import base64
import functools
import hashlib
import itertools
import re
import time
from dataclasses import dataclass
from typing import Mapping, NamedTuple, Optional

from harness import Object

from . import load, wire
from .moulds import EVENTS, Mould
from .shapes_parts import CERTIFICATES, certificate

_REASONS = list(EVENTS)
_OF_A_WORKLOAD = {"deployments": "Deployment", "replicasets": "ReplicaSet", "services": "Service",
                  "endpointslices": "EndpointSlice"}
_ANNOTATIONS = 12  # The field of ObjectMeta.
_FIRST_VERSION = 100_000_000  # As wide as its mark.


@dataclass(frozen=True)
class Size:
    pods: int
    nodes: int
    events: int = 0
    failing: bool = True  # Whether one Pod in 100 is in Init:CrashLoopBackOff.
    storm: int = 0  # This many, at the end, have just begun to fail.
    storm_shape: str = "failing"
    # If set, each workload has this many Pods and a Certificate, and has stalled for want of its own Service.
    unlike_replicas: int = 0
    pods_per_namespace: int = load.PODS_PER_NAMESPACE


@functools.cache
def unlike_name(workload: int) -> str:
    """As wide as its mark, and no near miss of another."""
    return base64.b32encode(b"\0" + hashlib.sha256(b"%d" % workload).digest()).decode().lower()[1:10]


def lacked_by(workload: int) -> str:
    return unlike_name(-1 - workload)


class _State(NamedTuple):
    shape: str
    created: int
    changed: int
    version: bytes


class World:
    """Pod `index` belongs to workload `index // 50`, and so on. Indexes may run past the size."""

    def __init__(self, moulds: Mapping[str, Mould], size: Size) -> None:
        self.size = size
        self.started = int(time.time())
        self.born = self.started - 1800
        self._moulds = moulds
        self._teams = -(-size.pods // size.pods_per_namespace)
        self.replicas = size.unlike_replicas or load.PODS_PER_WORKLOAD
        self._unlike = {unlike_name(each): each for each in range(size.pods // self.replicas) if size.unlike_replicas}
        variant = f" of {size.unlike_replicas}" if size.unlike_replicas else ""
        # Each resource's mould, and how many Pods there are to one object of it.
        self._shared_by = {"namespaces": ("Namespace", size.pods_per_namespace),
                           "networkpolicies": ("NetworkPolicy", size.pods_per_namespace),
                           "persistentvolumeclaims": ("PersistentVolumeClaim", load.PODS_PER_CLAIM),
                           CERTIFICATES.resource: (CERTIFICATES.kind, self.replicas),
                           **{plural: (kind + variant, self.replicas) for plural, kind in _OF_A_WORKLOAD.items()}}
        self._versions = itertools.count(_FIRST_VERSION)
        first = self.version()
        self._at_birth = {shape: _State(shape, self.born, self.born, first) for shape in moulds}
        self._times: dict[int, bytes] = {}
        self._changed_pods = dict.fromkeys(range(size.pods - size.storm, size.pods),
                                           _State(size.storm_shape, self.started, self.started, first))
        self._annotations: dict[int, dict[str, str]] = {}

    def version(self) -> bytes:
        return b"%d" % next(self._versions)

    def indexes(self, plural: str, namespace: str) -> range:
        """Of the objects in that namespace, or in all if it is empty."""
        if plural != "pods" and plural not in self._shared_by:
            return range({"nodes": self.size.nodes, "events": self.size.events}.get(plural, 0))
        pods, step = range(self.size.pods), 1 if plural == "pods" else self._shared_by[plural][1]
        if namespace:
            team = int(namespace.removeprefix("team-")) if namespace.startswith("team-") else self._teams
            pods = pods[team * self.size.pods_per_namespace:][:self.size.pods_per_namespace]
        return range(-(-pods.start // step), -(-pods.stop // step))

    def selected(self, plural: str, selector: str) -> Optional[range]:
        """The objects of the workload that a field or label selector names, if it names one of those that differ."""
        named = [self._unlike[value] for value in re.findall(r"=(\w+)", selector) if value in self._unlike]
        if not named or plural not in ("pods", *_OF_A_WORKLOAD):
            return None
        each = self.replicas if plural == "pods" else 1
        return range(named[0] * each, (named[0] + 1) * each)

    def failing_pods(self) -> int:
        if self.size.unlike_replicas:
            return self.size.pods
        return self.size.pods // 100 if self.size.failing else 0

    def certificate(self, workload: int) -> Object:
        team = workload * self.replicas // self.size.pods_per_namespace
        return certificate(unlike_name(workload), ready=True, ns=f"team-{team:03}")

    def has_pod(self, pod: int) -> bool:
        return pod < self.size.pods or pod in self._changed_pods

    def item(self, plural: str, index: int) -> bytes:
        """An object as it stands in a list."""
        if plural == "pods":
            return wire.field(2, self._pod(index))
        if plural == "events":
            turn, pod = divmod(index, self.size.pods)
            shape = _REASONS[(turn + pod) % len(_REASONS)]
        else:
            shape, step = ("Node", 1) if plural == "nodes" else self._shared_by[plural]
            pod = index * step
        return wire.field(2, self._cast(self._at_birth[shape], pod, index))

    def change(self, change: str, shape: str, pod: int, created: int, changed: int) -> bytes:
        """The watch event for Pod `pod` taking a state, or for an object that goes with it."""
        state = _State(shape, created, changed, self.version())
        if shape in load.STATES and change == "DELETED":
            del self._changed_pods[pod]
        elif shape in load.STATES:
            self._changed_pods[pod] = state
        return self._moulds[shape].frame_headers[change] + self._cast(state, pod, pod)

    def annotate(self, pod: int, changes: Mapping[str, Optional[str]]) -> bytes:
        """Applies a patch, and returns its watch event."""
        merged = dict([*self._annotations.get(pod, {}).items(), *changes.items()])
        self._annotations[pod] = {key: value for key, value in merged.items() if value is not None}
        self._changed_pods[pod] = self._state(pod)._replace(version=self.version())
        obj = self._pod(pod)
        return wire.frame_header("MODIFIED", "v1", "Pod", len(obj)) + obj

    def annotations(self) -> list[dict[str, str]]:
        """Those that have been written, for each Pod that has any."""
        return list(self._annotations.values())

    def log(self, pod: int) -> bytes:
        """Of its last run, with the kubelet's times: as many lines as podstall asks for."""
        stamp = time.strftime("%Y-%m-%dT%H:%M:%S.000000000Z", time.gmtime(self._state(pod).changed))
        lines = [f'level=info msg="checked migration {index:04}" table=orders_{index} took=3ms' for index in range(499)]
        if not self.size.unlike_replicas:
            lines.append('FATAL:  password authentication failed for user "shop"')
        return "".join(f"{stamp} {line}\n" for line in lines).encode()

    def _state(self, pod: int) -> _State:
        if self.size.unlike_replicas:
            shape = f"Pod of {self.replicas}"
        else:
            shape = "failing" if self.size.failing and load.is_failing(pod) else "ready"
        return self._changed_pods.get(pod) or self._at_birth[shape]

    def _pod(self, pod: int) -> bytes:
        obj = self._cast(self._state(pod), pod, pod)
        if pod not in self._annotations:
            return obj
        entries = b"".join(wire.field(_ANNOTATIONS, wire.field(1, key.encode()) + wire.field(2, value.encode()))
                           for key, value in self._annotations[pod].items())
        return wire.replace(obj, 1, wire.get(obj, 1) + entries)

    def _time(self, seconds: int) -> bytes:
        if seconds not in self._times:
            self._times[seconds] = wire.integer(1, seconds)
        return self._times[seconds]

    def _cast(self, state: _State, pod: int, serial: int) -> bytes:
        workload = pod // self.replicas
        names = ({"app": unlike_name(workload).encode(), "lacked": lacked_by(workload).encode()}
                 if self.size.unlike_replicas else {"app": b"app-%05d" % workload})
        return self._moulds[state.shape].cast({
            "pod": b"%07d" % pod, "serial": b"%08x" % serial, **names,
            "team": b"%03d" % (pod // self.size.pods_per_namespace % self._teams),
            "node": b"%04d" % (pod % self.size.nodes), "pod_uid": b"%08x-aaaa" % pod,
            "set_uid": b"%08x-bbbb" % workload, "deployment_uid": b"%08x-cccc" % workload,
            "version": state.version, "created": self._time(state.created), "changed": self._time(state.changed)})
