"""From a failing init container to the pager and back. The tests are steps of one story."""
import math
import re
import time
from datetime import datetime
from types import SimpleNamespace

import pytest

from harness import annotations_of, consistently, events_of, eventually
from harness.monitoring import DASHBOARDS, Monitoring, expand, queries_of
from harness.shipping import Release, ctr

from .workloads import deployment, pod_of_image

# resolveAfter is shorter than a failover, so that only the rule for a lost leader can bridge it.
QUICK = {
    "config": {"limits": {"stages": {"InitError": "5s"}, "causes": {"RegistryUnreachable": "5s"}}},
    "alerts": {"evaluationInterval": "1s", "resolveAfter": "10s", "initCrashLoop": {"delay": "4s"},
               "workloadDown": {"delay": "8s"}, "workloadStalled": {"delay": "20s"},
               "sharedCause": {"delay": "4s"}},
}
# Nothing listens there, in the test cluster's own network.
DEAD_REGISTRY = "127.0.0.1:5999"


@pytest.fixture(scope="module", params=["quick", pytest.param("defaults", marks=pytest.mark.full)])
def story(request, cluster, tmp_path_factory):
    quick = request.param == "quick"
    namespace = cluster.new_namespace("shop")
    values = QUICK if quick else {}
    # Pods that other tests have left are no part of it.
    values = values | {"alerts": values.get("alerts", {}) | {"selector": f'namespace="{namespace}"'}}
    with Release(cluster, values) as release, Monitoring(
            cluster, release, tmp_path_factory.mktemp("monitoring"), "2s" if quick else None) as monitoring:
        web = cluster.api.create(deployment("web", "nc -w 2 db 5432 </dev/null", replicas=3), namespace)
        for name in ("cart", "mail", "search"):
            cluster.api.create(pod_of_image(name, f"{DEAD_REGISTRY}/{name}:1"), namespace)
        yield SimpleNamespace(release=release, monitoring=monitoring, namespace=namespace, web=web,
                              began=time.time(), settle=12 if quick else 90)
        cluster.api.delete(cluster.api.get("Namespace", "", namespace))


def web_events(cluster, story):
    return [(event["involvedObject"]["name"], event["reason"])
            for event in events_of(cluster.api, story.namespace)
            if event["involvedObject"]["name"].startswith("web")]


def test_three_crashing_replicas_are_one_page_within_4_minutes(story):
    [page] = eventually(lambda: story.monitoring.pages, "the page", timeout=300)
    took = time.time() - story.began
    print(f"paged {took:.0f} s after the Deployment was created")
    assert took < 240
    [alert] = page["alerts"]
    assert alert["status"] == "firing"
    assert alert["labels"] == {"alertname": "PodstallInitCrashLoop", "severity": "critical",
                               "namespace": story.namespace, "workload_kind": "Deployment", "workload": "web",
                               "root_kind": "Service", "root_namespace": story.namespace, "root": "db"}
    assert re.search(r"in InitError: container migrate, holder init-container, cause \w+\.",
                     alert["annotations"]["description"])


def test_three_workloads_on_a_dead_registry_are_one_warning(story):
    [warning] = eventually(lambda: story.monitoring.warnings, "the warning", timeout=480)
    [alert] = warning["alerts"]
    assert alert["labels"] == {"alertname": "PodstallSharedCause", "severity": "warning",
                               "holder": "registry", "source": DEAD_REGISTRY}
    assert f"{story.namespace}/cart" in alert["annotations"]["description"]


def test_the_standby_is_warm_and_exports_no_stall(story):
    leader = story.release.leader()["metadata"]["name"]
    [standby] = [pod for pod in story.release.pods() if pod["metadata"]["name"] != leader]
    metrics = story.release.metrics(standby)
    assert [sample.value for sample in metrics.find("podstall_leader")] == [0]
    assert metrics.sum("podstall_watched_pods") >= 8
    assert not [sample for sample in metrics.samples if "namespace" in sample.labels]


def test_killing_the_leader_repeats_no_event_and_resolves_no_alert(cluster, story):
    def annotations():
        return [annotations_of(pod)["since"]
                for pod in cluster.api.items("Pod", story.namespace, labelSelector="app=web")]

    eventually(lambda: len(web_events(cluster, story)) >= 3, "an Event for each Pod")
    events, since = web_events(cluster, story), annotations()
    leader = story.release.leader()
    [standby] = [pod for pod in story.release.pods() if pod["metadata"]["uid"] != leader["metadata"]["uid"]]

    # The leader's replacement would race the standby for the Lease, so it is kept waiting.
    node = cluster.api.patch(cluster.api.get("Node", "", leader["spec"]["nodeName"]),
                             {"spec": {"unschedulable": True}})
    # As when its node dies: it neither gives up the Lease nor comes back under its name.
    container = leader["status"]["containerStatuses"][0]["containerID"].partition("://")[2]
    ctr(cluster, "tasks", "kill", "--signal=SIGSTOP", container)
    killed = time.time()
    cluster.api.delete(leader)
    ctr(cluster, "tasks", "kill", "--signal=SIGKILL", container)

    try:
        eventually(lambda: story.release.metrics().sum(
            "podstall_stalled_pods", namespace=story.namespace, workload="web") == 3,
                   "a new leader to export the stall")
    finally:
        cluster.api.patch(node, {"spec": {"unschedulable": None}})
    lease = cluster.api.get("Lease", story.release.namespace, "podstall")["spec"]
    took = datetime.fromisoformat(lease["acquireTime"]).timestamp() - killed
    print(f"took over after {took:.1f} s")
    assert took < 30
    assert lease["holderIdentity"] == standby["metadata"]["name"]

    eventually(lambda: len(story.release.pods()) == 2, "a new standby")
    story.monitoring.discover()
    consistently(lambda: len(story.monitoring.pages) == len(story.monitoring.warnings) == 1,
                 "nothing new was sent", story.settle)
    assert story.monitoring.query('ALERTS{alertname="PodstallInitCrashLoop"}')
    # A lapse too short for Alertmanager to tell of would still have restarted the alert's clock.
    [active] = story.monitoring.query('ALERTS_FOR_STATE{alertname="PodstallInitCrashLoop"}')
    assert float(active["value"][1]) < killed
    assert (web_events(cluster, story), annotations()) == (events, since)


def test_every_dashboard_query_returns_data(cluster, story):
    # A workload that starts well, for the start-up times.
    cluster.api.create(deployment("api", "sleep 1", replicas=1), story.namespace)
    monitoring = story.monitoring

    def has_data(target, **chosen):
        query = expand(target["expr"], **chosen)
        if target.get("instant"):
            points = [series["value"] for series in monitoring.query(query)]
        else:
            found = monitoring.call("query_range", {"query": query, "start": story.began, "end": time.time(),
                                                    "step": 5})
            points = [point for series in found["result"] for point in series["values"]]
        return any(not math.isnan(float(value)) for _, value in points)

    def all_have_data():
        empty = [f"{name}: {title}" for name, dashboard in DASHBOARDS.items()
                 for title, target in queries_of(dashboard)
                 if not (has_data(target) and has_data(target, namespace=story.namespace,
                                                       workload="(web|api)"))]
        assert not empty, empty
        return True

    eventually(all_have_data, timeout=240, interval=3)

    for dashboard in DASHBOARDS.values():
        for variable in dashboard["templating"]["list"][1:]:
            series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
            assert monitoring.call(f"label/{label}/values", {"match[]": expand(series)}), variable["query"]


def test_rules_and_dashboards_name_only_metrics_that_exist(cluster, story):
    # A query with a fallback to zero returns data even when it misspells its metric.
    rules = cluster.api.get("ConfigMap", story.release.namespace, "podstall-rules")["data"]
    used = set(re.findall(r"(?<![:\w])(?:podstall|process)_[a-z_]*[a-z]\b", f"{DASHBOARDS} {rules}"))
    # No stall here began with a rollout. test_incidents.py has one.
    declared = {"podstall_workload_change_info", *re.findall(r"(?m)^# TYPE (\w+)", story.release.metrics().text)}
    assert {name for name in used if re.sub("_(sum|count|bucket)$", "", name) not in declared} == set()


def test_the_fix_brings_one_resolution(cluster, story):
    cluster.api.patch(story.web, {"spec": deployment("web", "true", replicas=3)["spec"]})
    pages = story.monitoring.pages
    eventually(lambda: len(pages) > 1, "the resolution", timeout=480)
    consistently(lambda: len(pages) == 2, "nothing more was sent", story.settle / 2)
    assert [[alert["status"] for alert in page["alerts"]] for page in pages] == [["firing"], ["resolved"]]
    assert pages[0]["alerts"][0]["fingerprint"] == pages[1]["alerts"][0]["fingerprint"]
    assert len(story.monitoring.warnings) == 1
    rules = [rule for group in story.monitoring.call("rules", {})["groups"] for rule in group["rules"]]
    assert {rule["health"] for rule in rules} == {"ok"}
