"""What one namespace does to podstall, while a quiet one has a stall to report."""
import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Podstall, annotations_of, events_of, eventually, staging

from .drill import CONFIG, ON_TIME


class Tenants:
    def __init__(self, cluster):
        self.cluster, self.api = cluster, cluster.api
        self.loud, self.quiet = cluster.new_namespace(), cluster.new_namespace()

    def podstall(self, **config):
        return Podstall(self.cluster, config=CONFIG | {"namespaces": {"watch": [self.loud, self.quiet]}} | config)

    def stall(self, namespace, name, **more):
        pod = staging.make_pod(self.api, namespace, name, **more)
        return staging.set_waiting(self.api, pod, "CreateContainerConfigError", 'secret "db" not found')

    def cause(self, namespace, name):
        return annotations_of(self.api.get("Pod", namespace, name)).get("cause")

    def await_quiet_report(self, cause="MissingSecret"):
        eventually(lambda: self.cause(self.quiet, "web") == cause and events_of(self.api, self.quiet, "web"),
                   "the quiet namespace's report", ON_TIME)


@pytest.fixture
def tenants(cluster):
    return Tenants(cluster)


def many(work, count):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(count)))


def noise(size):
    return secrets.token_hex(size // 2)


def app(**more):
    return {"containers": [{"name": "app", "image": "busybox:1.36", **more}]}


# Each gives a Pod of about 1 MB.
HUGE_PODS = [
    lambda: app(env=[{"name": "ONE", "value": noise(1_000_000)}]),
    lambda: app(env=[{"name": f"V{i}", "value": noise(200)} for i in range(4000)]),
    lambda: app(command=["sh", "-c", noise(1_000_000)]),
    lambda: app(image=noise(1_000_000)),
    lambda: app(readinessProbe={"httpGet": {"path": "/" + noise(1_000_000), "port": 80}}),
    lambda: {"nodeSelector": {noise(60): noise(60) for _ in range(8000)}},
]


def test_huge_pods_are_diagnosed_and_take_little_memory(tenants):
    with tenants.podstall() as podstall:
        before = podstall.process.memory_mib("VmHWM")
        for i in range(60):
            tenants.stall(tenants.loud, f"huge-{i}", **HUGE_PODS[i % len(HUGE_PODS)]())
        tenants.stall(tenants.quiet, "web")
        tenants.await_quiet_report()
        eventually(lambda: list(podstall.stalled(tenants.loud).values()) == ["MissingSecret"] * 60, "every stall")
        assert podstall.process.memory_mib("VmHWM") - before < 20


def test_huge_objects_of_other_kinds_take_little_memory(tenants):
    def create(i):
        name, labels = {"name": f"huge-{i}"}, {noise(60): noise(60) for _ in range(4000)}
        template = {"metadata": {"labels": {"app": "a"}}, "spec": app(command=[noise(1_000_000)])}
        workload = {"replicas": 0, "selector": {"matchLabels": {"app": "a"}}, "template": template}
        for kind, body in [("Service", {"spec": {"selector": labels, "clusterIP": "None"}}),
                           ("NetworkPolicy", {"spec": {"podSelector": {"matchLabels": labels}}}),
                           ("StatefulSet", {"spec": workload}), ("ConfigMap", {"data": {"a": noise(1_000_000)}})]:
            tenants.api.create({"kind": kind, "metadata": name} | body, tenants.loud)

    with tenants.podstall(evidence={"configMaps": True}) as podstall:
        before = podstall.process.memory_mib("VmHWM")
        many(create, 20)
        tenants.stall(tenants.quiet, "web")
        tenants.await_quiet_report()
        assert podstall.process.memory_mib("VmHWM") - before < 20


def test_thousands_of_bare_pods_delay_no_other_namespace(tenants):
    many(lambda i: tenants.stall(tenants.loud, f"bare-{i}"), 1500)
    with tenants.podstall(writes={"perSecond": 5, "burst": 1}) as podstall:
        eventually(lambda: len(podstall.stalled(tenants.loud)) == 1500, "the flood")
        tenants.stall(tenants.quiet, "web")
        tenants.await_quiet_report()
        assert podstall.metrics().sum("podstall_write_queue_depth") > 1000


@pytest.mark.full
def test_a_flood_of_events_takes_no_other_namespaces_evidence(tenants):
    """The quiet Pod's only Event is the oldest, and every Event of the flood is about a stalled Pod."""
    def mounting(namespace, name, limit):
        pod = staging.make_pod(tenants.api, namespace, name,
                               metadata={"annotations": {"podstall.io/stall-after": limit}})
        creating = staging.container_status("app", staging.waiting("ContainerCreating"))
        return staging.set_pod_status(tenants.api, pod, "Pending", "PodScheduled", [], [creating])

    def fail_to_mount(pod, volume, error):
        staging.make_event(tenants.api, pod, "FailedMount", f'MountVolume.SetUp failed for volume "{volume}" : {error}')

    def flood(_):
        pod = mounting(tenants.loud, noise(16), "1s")
        for _ in range(40):
            fail_to_mount(pod, noise(400), noise(1000))

    with tenants.podstall() as podstall:
        web = mounting(tenants.quiet, "web", "1h")
        fail_to_mount(web, "credentials", 'secret "db" not found')
        kept = [0]

        def evidence_to_be_dropped():
            many(flood, 24)
            kept.append(podstall.metrics().sum("podstall_evidence_bytes"))
            return kept[-1] < kept[-2]
        eventually(evidence_to_be_dropped, timeout=600, interval=0)
        assert 15 << 20 < max(kept) <= 20 << 20

        tenants.api.patch(web, {"metadata": {"annotations": {"podstall.io/stall-after": "1s"}}})
        tenants.await_quiet_report()
