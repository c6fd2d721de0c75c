"""Clusters that differ from the usual one in one way each. N, a multiple of 50, is about the number of Pods."""
import json
from typing import Callable, Iterator, NamedTuple

from harness import Object

from .shapes_parts import (NS, ago, certificate, controller, deployment, digest, event, job, name_of, node, pod,
                           pod_spec, revision, service, thing, waits_for)

Make = Callable[[int], Iterator[Object]]
Stalls = Callable[[int], dict[str, int]]
LOG = "Log"  # The kind of what is no object: a Pod's name, and the `text` of its init container's log.
_LACKS_SERVICE = "InitNotFinishing < ServiceMissing"
_LONGEST_CHAIN = 64  # That podstall follows.
_REJECTED = 'FATAL:  password authentication failed for user "{}"'


class Shape(NamedTuple):
    make: Make
    stalls: Stalls  # The right answer: how many have each "cause/subcause < root's cause".


SHAPES: dict[str, Shape] = {}


def _shape(stalls: Stalls) -> Callable[[Make], Make]:
    def register(make: Make) -> Make:
        SHAPES[make.__name__] = Shape(make, stalls)
        return make
    return register


@_shape(lambda n: {_LACKS_SERVICE: n})
def bench(n: int) -> Iterator[Object]:
    """The control: 50 identical Pods a workload, all waiting for one missing Service."""
    for i in range(n // 50):
        yield from deployment(name_of(i), pod_spec("app", waits_for("db")), "waiting", replicas=50)


@_shape(lambda n: {})
def healthy(n: int) -> Iterator[Object]:
    """Every Pod is its own Ready Deployment."""
    for i in range(n):
        yield from deployment(name_of(i), pod_spec(name_of(i)), "ready")


@_shape(lambda n: {_LACKS_SERVICE: n})
def distinct(n: int) -> Iterator[Object]:
    """Every Pod is its own Deployment, with its own script and its own missing Service."""
    for i in range(n):
        yield from deployment(name_of(i), pod_spec(name_of(i), waits_for(name_of(i, "-db"), i)), "waiting")


@_shape(lambda n: {_LACKS_SERVICE: n})
def spread(n: int) -> Iterator[Object]:
    """As distinct, but with ten Deployments and ten other Services in each namespace."""
    for i in range(n):
        ns = f"team-{i // 10}"
        if i % 10 == 0:
            yield thing("Namespace", ns, "")
        yield from deployment(name_of(i), pod_spec(name_of(i), waits_for(name_of(i, "-db"), i)), "waiting", ns=ns)
        yield from service(name_of(i), False, ns)


@_shape(lambda n: {_LACKS_SERVICE: n})
def services(n: int) -> Iterator[Object]:
    """As distinct, and each Deployment has a Service of its own in the one namespace."""
    yield from distinct(n)
    for i in range(n):
        yield from service(name_of(i), False)


@_shape(lambda n: {"InitNotFinishing < ServiceSelectsNothing": n})
def selectless(n: int) -> Iterator[Object]:
    """Each Deployment waits for its own Service, whose selector matches nothing."""
    yield from distinct(n)
    for i in range(n):
        yield from service(name_of(i, "-db"))


def _chained(n: int, length: int) -> Iterator[Object]:
    for i in range(n):
        host = name_of(i, "-db") if i % length == length - 1 else name_of(i + 1)
        yield from deployment(name_of(i), pod_spec(name_of(i), waits_for(host, i)), "waiting")
        yield from service(name_of(i), False)


@_shape(lambda n: {_LACKS_SERVICE: n})
def chains(n: int) -> Iterator[Object]:
    """Chains of 50 Deployments, each ending at a missing Service."""
    return _chained(n, 50)


@_shape(lambda n: {_LACKS_SERVICE: min(n, _LONGEST_CHAIN), "InitNotFinishing": max(0, n - _LONGEST_CHAIN)})
def chain(n: int) -> Iterator[Object]:
    """One chain of N Deployments."""
    return _chained(n, n)


@_shape(lambda n: {"InitNotFinishing < BlockedByNetworkPolicy": n})
def netpols(n: int) -> Iterator[Object]:
    """N Deployments wait for a healthy Service, and each has an egress NetworkPolicy that blocks it."""
    for i in range(n):
        yield from deployment(name_of(i), pod_spec(name_of(i), waits_for("web", i)), "waiting")
        rules = [{"ports": [{"port": 53, "protocol": "UDP"}]},
                 {"to": [{"podSelector": {"matchLabels": {"app": name_of(i + 1)}}}]}]
        yield thing("NetworkPolicy", name_of(i), spec={"podSelector": {"matchLabels": {"app": name_of(i)}},
                                                       "policyTypes": ["Egress"], "egress": rules})


@_shape(lambda n: {"MissingConfigMap": n})
def configmaps(n: int) -> Iterator[Object]:
    """N Deployments each lack a ConfigMap, beside N other ConfigMaps."""
    for i in range(n):
        missing = name_of(i, "-conf")
        env = [{"name": "LEVEL", "valueFrom": {"configMapKeyRef": {"name": missing, "key": "level"}}}]
        yield from deployment(name_of(i), pod_spec(name_of(i), env=env), "CreateContainerConfigError",
                              f'configmap "{missing}" not found')
        yield thing("ConfigMap", name_of(i, "-misc"), data={"level": "info"})


@_shape(lambda n: {"VolumeMountFailed": n})
def events(n: int) -> Iterator[Object]:
    """N Deployments cannot mount a volume, with five Events each."""
    for i in range(n):
        *_, held = objects = deployment(name_of(i), pod_spec(name_of(i)), "creating")
        yield from objects
        for k in range(5):
            yield event(held, "FailedMount", f'MountVolume.SetUp failed for volume "v{k}" : rpc error {i}', k)


@_shape(lambda n: {"VolumeMountFailed": 1})
def noisy(n: int) -> Iterator[Object]:
    """One Pod with 10 N distinct Events."""
    *_, held = objects = deployment(name_of(0), pod_spec("app"), "creating")
    yield from objects
    for k in range(10 * n):
        yield event(held, "FailedMount", f'MountVolume.SetUp failed for volume "v{k}" : rpc error {k}', k, k % 600)


def _bad_rollout(app: str, old: int) -> Iterator[Object]:
    spec = pod_spec(app, tag="typo")
    parent = controller("Deployment", app, spec, {"app": app}, 1, 1, revision=old + 1, age=10 ** 7)
    yield parent
    for k in range(1, old + 1):
        yield from revision(parent, pod_spec(app, tag=str(k)), "ready", "", int(k == old), k, 7200 + (old - k) * 60)
    yield from revision(parent, spec, "ImagePullBackOff", f"registry.example.com/{app}:typo: not found", number=old + 1)


@_shape(lambda n: {"ImageNotFound": n // 2})
def rollouts(n: int) -> Iterator[Object]:
    """N/2 Deployments roll out a bad image, each with three earlier revisions."""
    for i in range(n // 2):
        yield from _bad_rollout(name_of(i), 3)


@_shape(lambda n: {"ImageNotFound": 1})
def revisions(n: int) -> Iterator[Object]:
    """One Deployment with N earlier ReplicaSets rolls out a bad image."""
    return _bad_rollout(name_of(0), n)


@_shape(lambda n: {})
def jobs(n: int) -> Iterator[Object]:
    """N completed Jobs of N/10 CronJobs, with their Pods."""
    for i in range(n // 10):
        parent = thing("CronJob", name_of(i), spec={"schedule": "* * * * *"})
        yield parent
        for k in range(10):
            yield from job(f"{name_of(i)}-{29000000 + k}", "succeeded", parent)


@_shape(lambda n: {"ContainerFailed": n})
def failedjobs(n: int) -> Iterator[Object]:
    """N Jobs whose Pods failed in init five minutes ago."""
    for i in range(n):
        yield from job(name_of(i), "failed", age=300)


@_shape(lambda n: {"EvictionLoop": 1})
def evicted(n: int) -> Iterator[Object]:
    """One Deployment with N evicted Pods."""
    spec = pod_spec("app")
    parent, owner, _ = objects = deployment(name_of(0), spec, "ready")
    yield from objects
    for i in range(n):
        yield pod(f"{owner['metadata']['name']}-e{i}", spec, "evicted", "The node was low on resource: memory.",
                  owner=owner, labels=owner["metadata"]["labels"], age=60 + 30 * i)


@_shape(lambda n: {"NodeAffinityMismatch": n})
def nodes(n: int) -> Iterator[Object]:
    """N/2 Nodes with distinct labels, and N Pending Deployments with distinct selectors that match none."""
    count = n // 2
    yield from (node(i, pool=name_of(i), rack=f"rack-{i // 20}") for i in range(1, count))
    refusal = f"0/{count} nodes are available: {count} node(s) didn't match Pod's node affinity/selector."
    for i in range(n):
        spec = pod_spec(name_of(i), nodeSelector={"pool": name_of(i, "-gpu")})
        yield from deployment(name_of(i), spec, "pending", refusal)


@_shape(lambda n: {"InsufficientResources": n // 2})
def full(n: int) -> Iterator[Object]:
    """N/10 plain Nodes, N/2 Ready Deployments, and N/2 Pending for lack of CPU."""
    count = n // 10
    yield from (node(i) for i in range(1, count))
    refusal = f"0/{count} nodes are available: {count} Insufficient cpu."
    for i in range(n):
        state = "ready" if i % 2 else "pending"
        yield from deployment(name_of(i), pod_spec(name_of(i)), state, refusal, on=f"node-{i % count}")


@_shape(lambda n: {"UnboundClaim < StorageClassMissing": n})
def claims(n: int) -> Iterator[Object]:
    """N Pending Deployments, each with a claim of a missing StorageClass."""
    refusal = "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims."
    for i in range(n):
        volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": name_of(i)}}]
        yield from deployment(name_of(i), pod_spec(name_of(i), volumes=volumes), "pending", refusal)
        yield thing("PersistentVolumeClaim", name_of(i), status={"phase": "Pending"},
                    spec={"storageClassName": "fast", "accessModes": ["ReadWriteOnce"],
                          "resources": {"requests": {"storage": "1Gi"}}})


@_shape(lambda n: {"QuotaExceeded < QuotaExceeded": n})
def refused(n: int) -> Iterator[Object]:
    """N Deployments whose Pods a quota refuses."""
    for i in range(n):
        _, owner = objects = deployment(name_of(i), pod_spec(name_of(i)), "refused")
        text = (f'pods "{owner["metadata"]["name"]}-x7k2p" is forbidden: exceeded quota: compute, '
                "requested: pods=1, used: pods=10, limited: pods=10")
        owner["status"] = {"replicas": 0, "conditions": [{"type": "ReplicaFailure", "status": "True", "message": text,
                                                          "reason": "FailedCreate", "lastTransitionTime": ago(3000)}]}
        yield from [*objects, event(owner, "FailedCreate", "Error creating: " + text)]


@_shape(lambda n: {"NetworkSetupFailed < ContainerCrashing": n, "ContainerCrashing": n // 10})
def sandbox(n: int) -> Iterator[Object]:
    """N Deployments on N/10 Nodes get no network, and the CNI agent crashes on every Node."""
    count, spec = n // 10, pod_spec("calico/node", hostNetwork=True)
    agent = controller("DaemonSet", "calico-node", spec, {"app": "calico-node"}, count, 0, "kube-system")
    yield from [thing("Namespace", "kube-system", ""), agent, *(node(i) for i in range(1, count))]
    for i in range(count):
        yield pod(f"calico-node-{i}", spec, "crashing", "", "kube-system", agent, {"app": "calico-node"}, f"node-{i}")
    for i in range(n):
        *_, held = objects = deployment(name_of(i), pod_spec(name_of(i)), "creating", on=f"node-{i % count}")
        yield from objects
        yield event(held, "FailedCreatePodSandBox", f'failed to setup network for sandbox "{digest(i, 64)}": '
                    'plugin type="calico" failed (add): stat /var/lib/calico/nodename: no such file or directory')


@_shape(lambda n: {"ContainerCrashing/CredentialsRejected": n // 10})
def logs(n: int) -> Iterator[Object]:
    """N/10 Deployments crash, and the dump has 1,000 lines of each one's log."""
    for i in range(n // 10):
        *_, held = objects = deployment(name_of(i), pod_spec(name_of(i)), "crashing")
        lines = [f'{{"level":"info","msg":"checked migration {k}","table":"orders_{i}_{k}","took":"3ms"}}'
                 for k in range(999)]
        lines.append(json.dumps({"level": "fatal", "msg": _REJECTED.format(name_of(i))}))
        yield from [*objects, thing(LOG, held["metadata"]["name"], text="\n".join(lines))]


@_shape(lambda n: {"ContainerCrashing/CredentialsRejected": n})
def crashes(n: int) -> Iterator[Object]:
    """N Deployments crash, each with its own stack trace as the termination message."""
    for i in range(n):
        frames = "".join(f'  File "/app/{name_of(i)}/step_{k}.py", line {i + k}, in connect\n' for k in range(10))
        message = f"Traceback (most recent call last):\n{frames}OperationalError: {_REJECTED.format(name_of(i))}"
        yield from deployment(name_of(i), pod_spec(name_of(i)), "crashing", message)


@_shape(lambda n: {"ResourceFailing": n})
def resources(n: int) -> Iterator[Object]:
    """N Ready Deployments and 4 N Certificates, of which N have failed."""
    yield from healthy(n)
    for i in range(4 * n):
        yield certificate(name_of(i, "-cert"), ready=i >= n)


@_shape(lambda n: {_LACKS_SERVICE: n // 10})
def scripts(n: int) -> Iterator[Object]:
    """N/10 Deployments wait at the end of a script of 200 lines."""
    for i in range(n // 10):
        steps = "".join(f'[ -d /data/{i}/{k} ] || mkdir -p "/data/{i}/{k}"\n' for k in range(200))
        yield from deployment(name_of(i), pod_spec(name_of(i), steps + waits_for(name_of(i, "-db"), i)), "waiting")


@_shape(lambda n: {_LACKS_SERVICE: n // 10})
def variables(n: int) -> Iterator[Object]:
    """N/10 Deployments wait for a host that is named in the last of 200 variables."""
    for i in range(n // 10):
        spec = pod_spec(name_of(i), waits_for("$DB_HOST", i))
        spec["initContainers"][0]["env"] = [*({"name": f"SETTING_{k}", "value": f"{i}-{k}"} for k in range(199)),
                                            {"name": "DB_HOST", "value": name_of(i, "-db")}]
        yield from deployment(name_of(i), spec, "waiting")


@_shape(lambda n: {_LACKS_SERVICE: n})
def namespaces(n: int) -> Iterator[Object]:
    """N namespaces with the same Deployment and Service. Each waits for a Service that another namespace lacks."""
    for i in range(n):
        ns, spec = name_of(i), pod_spec("api", waits_for(f"{name_of(i, '-db')}.{NS}.svc", i))
        yield from [thing("Namespace", ns, ""), *deployment("api", spec, "waiting", ns=ns), *service("api", False, ns)]


def _without_image(app: str, **labels: str) -> list[Object]:
    *owners, its_pod = deployment(app, pod_spec(app), "ImagePullBackOff", f"registry.example.com/{app}:1: not found")
    its_pod["metadata"]["labels"] = its_pod["metadata"]["labels"] | labels
    return [*owners, its_pod]


@_shape(lambda n: {"InitNotFinishing < ImageNotFound": n // 2, "ImageNotFound": n // 2})
def selectors(n: int) -> Iterator[Object]:
    """N/2 Deployments wait by label for another that has no image: for their own, for one of a set, or for all."""
    for i in range(n // 2):
        db = name_of(i, "-db")
        selector = (f"app={db}", f"tier=db,app in ({db},other)", "tier=db")[i % 3]
        script = f"kubectl wait --for=condition=Ready pod -l '{selector}' --timeout=-1s"
        yield from [*deployment(name_of(i), pod_spec(name_of(i), script), "waiting"), *_without_image(db, tier="db")]


@_shape(lambda n: {"PlacementRulesUnmet < InsufficientResources": n // 2, "InsufficientResources": n // 2})
def affinity(n: int) -> Iterator[Object]:
    """N/2 Deployments must each run beside another, for which no node has room."""
    for i in range(n // 2):
        partner = name_of(i, "-cache")
        term = {"labelSelector": {"matchLabels": {"app": partner}}, "topologyKey": "kubernetes.io/hostname"}
        beside = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
        spec = pod_spec(name_of(i), affinity=beside)
        yield from deployment(name_of(i), spec, "pending",
                              "0/1 nodes are available: 1 node(s) didn't match pod affinity rules.")
        yield from deployment(partner, pod_spec(partner), "pending", "0/1 nodes are available: 1 Insufficient memory.")


@_shape(lambda n: {"VolumeMultiAttach < HeldByOtherPod": n // 2})
def attachments(n: int) -> Iterator[Object]:
    """N/2 rollouts each wait for the volume that their old Pod has on another node."""
    yield node(1)
    for i in range(n // 2):
        app = name_of(i)
        volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": app}}]
        parent = controller("Deployment", app, pod_spec(app, volumes=volumes), {"app": app}, 1, 1, revision=2)
        old = revision(parent, pod_spec(app, tag="0", volumes=volumes), "ready", age=9000, on="node-1")
        new = revision(parent, pod_spec(app, volumes=volumes), "creating", number=2)
        yield from [parent, *old, *new, thing("PersistentVolumeClaim", app, status={"phase": "Bound"}, spec={
            "volumeName": f"pvc-{i}", "storageClassName": "standard", "accessModes": ["ReadWriteOnce"]})]
        yield event(new[-1], "FailedAttachVolume", f'Multi-Attach error for volume "pvc-{i}" Volume is already used '
                                                   f'by pod(s) {old[-1]["metadata"]["name"]}')
