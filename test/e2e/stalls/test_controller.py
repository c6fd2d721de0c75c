"""What `podstall run` makes of stalls.yaml."""
import contextlib
import json
import subprocess

import pytest

from harness import PODSTALL, annotations_of, consistently, events_of, eventually
from harness.samples import expectations, is_ready, restarts, seconds

EXPECTED, HEALTHY = expectations()
STAGES = {
    "Pending": "too-big wrong-selector unbound-claim no-scheduler gated",
    "Preparing": "missing-secret-volume init-behind-mount no-sandbox dead-node",
    "Init": "init-bad-tag init-hangs",
    "InitError": "init-fails init-fails-for-good sidecar-never-starts",
    "PodInitializing": "bad-tag no-pull-secret registry-down app-image-after-init invalid-image "
                       "missing-secret-env root-forbidden post-start-hangs",
    "Crashing": "crashes exits-cleanly no-such-command killed-by-liveness",
    "NotReady": "never-ready gate-never-set",
}
STAGE_OF = {name: stage for stage, names in STAGES.items() for name in names.split()}
# What each message must name, for the operator to know what to fix.
CULPRITS = {
    "too-big": "cpu", "gated": "example.com/queue", "no-scheduler": "batch-scheduler",
    "unbound-claim": "data", "missing-secret-volume": "tls-cert", "init-behind-mount": "settings",
    "bad-tag": "shop/api:1.4.3", "missing-secret-env": "db", "dead-node": "node-gone",
    "gate-never-set": "example.com/load-balancer",
}


@pytest.fixture(scope="module", autouse=True)
def settled(stalls):
    with contextlib.suppress(AssertionError):  # The tests below say which Pod is wrong, and how.
        stalls.settled()


def test_no_sample_is_overlooked():
    assert set(EXPECTED) == {*STAGE_OF, "never-created"}
    assert len(HEALTHY) == 5


@pytest.mark.parametrize("name", STAGE_OF)
def test_a_stall_is_in_annotations_events_and_metrics(stalls, name):
    want = EXPECTED[name] | {"stage": STAGE_OF[name]}

    def reported():
        pod = stalls.pod(name)
        found = annotations_of(pod)
        assert {key: found.get(key) for key in want} == want, found
        assert CULPRITS.get(name, "") in found["message"]
        assert seconds(found["since"]) >= seconds(pod["metadata"]["creationTimestamp"])

        events = events_of(stalls.api, stalls.namespace, name)
        assert {(event["type"], event["reason"]) for event in events} == {("Warning", "PodStalled")}
        assert events[-1]["involvedObject"]["uid"] == pod["metadata"]["uid"]
        assert want["cause"] in events[-1]["message"]

        metrics = stalls.podstall.metrics()
        assert metrics.sum("podstall_stalled_pods", workload=name) == 1
        assert metrics.sum("podstall_stalled_pods", workload_kind="Pod", workload=name, **want) == 1
        assert metrics.sum("podstall_pod_stalled_since_timestamp_seconds", pod=name, cause=want["cause"],
                           node=pod["spec"].get("nodeName", "")) == seconds(found["since"])
        return True
    eventually(reported, timeout=20)


def test_refused_pods_are_reported_on_their_workload(stalls):
    assert stalls.podstall.metrics().find(
        "podstall_stalled_pods", workload_kind="Deployment", workload="never-created", stage="NotCreated",
        **EXPECTED["never-created"])
    event, = eventually(lambda: events_of(stalls.api, stalls.namespace, "never-created"), timeout=20)
    deployment = stalls.api.get("Deployment", stalls.namespace, "never-created")
    assert event["involvedObject"]["uid"] == deployment["metadata"]["uid"]
    assert "missing" in event["message"]
    assert not annotations_of(deployment)


def test_a_silent_pod_is_in_the_metrics_within_two_seconds_of_its_limit(stalls):
    first = stalls.pod("init-hangs")["status"]["initContainerStatuses"][0]
    limit = seconds(first["state"]["terminated"]["finishedAt"]) + stalls.LIMIT
    assert stalls.hang_seen_at >= limit
    assert stalls.hang_unseen_at <= limit + 2


def test_healthy_pods_are_never_reported(stalls):
    eventually(lambda: is_ready(stalls.pod("slow-by-design")), "the slowest of them", timeout=240)
    for name in HEALTHY:
        assert stalls.history.states(name)
        assert stalls.history.diagnoses(name) == [], name
        assert events_of(stalls.api, stalls.namespace, name) == [], name
        assert name not in stalls.podstall.stalled(stalls.namespace)


def test_a_failing_init_container_is_one_event(stalls):
    eventually(lambda: restarts(stalls.pod("init-fails")) >= 4, "a cycle after the report", timeout=240)
    assert len(events_of(stalls.api, stalls.namespace, "init-fails")) == 1
    assert stalls.cluster.kubectl("describe", "pod", "init-fails", "-n", stalls.namespace).count(
        "PodStalled") == 1
    episodes = {(each.get("stage"), each.get("cause"), each.get("since"))
                for each in stalls.history.diagnoses("init-fails")}
    assert len(episodes) == 1, episodes


def test_no_stall_flickers(stalls):
    for name in STAGE_OF:
        diagnoses = stalls.history.diagnoses(name)
        assert {} not in diagnoses, f"{name} seemed to recover: {diagnoses}"
        causes = [each["cause"] for each in diagnoses]
        since_right = causes[causes.index(EXPECTED[name]["cause"]):]
        assert len(set(since_right)) == 1, f"{name}: {causes}"


def test_no_text_of_a_container_is_published(stalls):
    pods = stalls.api.items("Pod", stalls.namespace)
    published = json.dumps([[annotations_of(pod) for pod in pods], events_of(stalls.api, stalls.namespace)])
    published += stalls.podstall.metrics().text + stalls.podstall.log()
    for secret in ("NXDOMAIN", "DATABASE_URL", "relation users"):
        assert secret not in published


def test_promtool_accepts_the_metrics(stalls):
    result = subprocess.run(["promtool", "check", "metrics"], input=stalls.podstall.metrics().text,
                            capture_output=True, text=True)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def test_the_other_metrics_count_these_pods(stalls):
    metrics = stalls.podstall.metrics()
    assert metrics.sum("podstall_watched_pods") == len(STAGE_OF) + len(HEALTHY)
    assert metrics.sum("podstall_starting_pods", stage="Pending") == len(STAGES["Pending"].split())
    assert metrics.sum("podstall_workload_pods", workload="init-fails") == 1
    assert [each.value for each in metrics.find("podstall_workload_ready_pods", workload="init-fails")] == [0]
    assert metrics.sum("podstall_workload_ready_pods", workload="healthy") == 1
    exits = "podstall_init_container_exits_total"
    assert metrics.sum(exits, workload="init-fails", container="waitfor", exit_code="1") >= 3
    assert metrics.sum(exits, workload="healthy", exit_code="0") == 2
    assert metrics.sum("podstall_init_container_duration_seconds_sum", workload="healthy") >= 4
    assert metrics.sum("podstall_startup_duration_seconds_count") >= 4
    assert metrics.sum("podstall_startup_duration_seconds_sum") >= 100
    assert metrics.sum("podstall_stage_duration_seconds_count", stage="Init") >= 2
    # Three workloads name images that this registry lacks, which is no fault of the registry's.
    assert not metrics.find("podstall_shared_stalled_workloads", source="127.0.0.1:5000")


@pytest.mark.parametrize("name", [*STAGE_OF, *HEALTHY])
def test_status_is_the_servers_own(stalls, name):
    while True:
        status, pod = stalls.api.table(stalls.namespace)[name]
        output = stalls.cluster.run(PODSTALL, "explain", name, "-n", stalls.namespace, "-o", "json",
                                    check=False)
        if stalls.pod(name)["metadata"]["resourceVersion"] == pod["metadata"]["resourceVersion"]:
            break
    assert output.returncode in (0, 1), output.stderr
    assert json.loads(output.stdout)["items"][0]["status"] == status


def test_a_restart_repeats_nothing(stalls):
    def written():
        events = {event["metadata"]["name"] for event in events_of(stalls.api, stalls.namespace)}
        pods = {pod["metadata"]["name"]: annotations_of(pod) | {"message": ""}
                for pod in stalls.api.items("Pod", stalls.namespace)}
        return events, pods

    before = written()
    stalled = stalls.podstall.stalled(stalls.namespace)
    stalls.restart()
    eventually(lambda: stalls.podstall.stalled(stalls.namespace) == stalled, "the same stalls", timeout=20)
    eventually(lambda: stalls.podstall.metrics().sum("podstall_write_queue_depth") == 0)

    def unchanged():
        assert written() == before
        return True
    consistently(unchanged, "Events and annotations are as they were", seconds=3, interval=1)
