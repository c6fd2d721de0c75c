"""One fault is one incident, at the team that owns it. The tests of a class are steps of one story."""
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from harness import consistently, eventually
from harness.monitoring import Monitoring
from harness.shipping import Release

from .workloads import BUSYBOX, deployment

# As at the defaults, the init containers that crash alert first, then the database, then the one that hangs.
QUICK = {
    "config": {"limits": {"stages": {"InitError": "8s", "Init": "15s"},
                          "causes": {"ImageNotFound": "5s", "MissingSecret": "5s"}}},
    "alerts": {"evaluationInterval": "1s", "resolveAfter": "8s", "initCrashLoop": {"delay": "4s"},
               "workloadDown": {"delay": "16s"}, "workloadStalled": {"delay": "24s"}},
}
PACES = ["quick", pytest.param("defaults", marks=pytest.mark.full)]
MISSING = "127.0.0.1:5000/ledger:7"
CONNECT = "nc -w 2 db 5432 </dev/null"


@contextmanager
def watched(cluster, folder, pace, namespaces, config=None, alerts=None, **routes):
    """A release under Prometheus and Alertmanager. Pods that other tests have left do not alert."""
    quick = QUICK if pace == "quick" else {"config": {}, "alerts": {}}
    selector = f'namespace=~"{"|".join(namespaces)}"'
    values = {"config": quick["config"] | (config or {}),
              "alerts": quick["alerts"] | (alerts or {}) | {"selector": selector}}
    with Release(cluster, values) as release, Monitoring(
            cluster, release, folder, "2s" if pace == "quick" else None, **routes) as monitoring:
        yield monitoring
        for namespace in namespaces:
            cluster.api.delete(cluster.api.get("Namespace", "", namespace))


def database(image):
    workload = deployment("db", "true", replicas=1)
    workload["spec"]["template"]["spec"] = {"terminationGracePeriodSeconds": 1, "containers": [{
        "name": "db", "image": image, "command": ["httpd", "-f", "-p", "5432"],
        "readinessProbe": {"tcpSocket": {"port": 5432}, "periodSeconds": 1}}]}
    return workload | {"kind": "StatefulSet"}


class TestOneRoot:
    @pytest.fixture(scope="class", params=PACES)
    def story(self, request, cluster, tmp_path_factory):
        api, namespace = cluster.api, cluster.new_namespace("shop")
        with watched(cluster, tmp_path_factory.mktemp("monitoring"), request.param, [namespace]) as monitoring:
            api.create({"kind": "Service", "metadata": {"name": "db"},
                        "spec": {"selector": {"app": "db"}, "ports": [{"port": 5432}]}}, namespace)
            db = api.create(database(MISSING), namespace)
            for name, script in (("web", CONNECT), ("api", CONNECT), ("mail", f"until {CONNECT}; do sleep 2; done")):
                api.create(deployment(name, script, replicas=1), namespace)
            yield SimpleNamespace(monitoring=monitoring, namespace=namespace, db=db, began=time.time(),
                                  settle=6 if request.param == "quick" else 90)

    def test_the_first_page_names_the_image_and_comes_within_4_minutes(self, story):
        page = eventually(lambda: story.monitoring.pages, "the page", timeout=300)[0]
        took, text = time.time() - story.began, page["alerts"][0]["annotations"]["description"]
        print(f"paged after {took:.0f} s:\n{text}")
        assert took < 240
        assert page["groupLabels"] == {"root_kind": "StatefulSet", "root_namespace": story.namespace, "root": "db"}
        assert text.startswith(f"Root: StatefulSet {story.namespace}/db: Image {MISSING} is not in its registry")
        assert f"{story.namespace}/{page['alerts'][0]['labels']['workload']}" in text.splitlines()[1]
        assert text.endswith(f"Next: kubectl podstall explain -n {story.namespace} statefulset/db")

    def test_all_four_workloads_are_one_incident_with_at_most_one_warning(self, story):
        monitoring = story.monitoring
        eventually(lambda: len(monitoring.query('group by (workload) (ALERTS{root="db"})')) == 4,
                   "each workload to alert", timeout=480)
        consistently(lambda: len(monitoring.warnings) <= 1, "the page mutes the warnings", story.settle / 2)
        assert len({page["groupKey"] for page in monitoring.pages}) == 1
        assert {alert["labels"]["workload"] for alert in monitoring.pages[-1]["alerts"]} == {"web", "api"}

    def test_it_resolves_once(self, cluster, story):
        api, pages, warned = cluster.api, story.monitoring.pages, len(story.monitoring.warnings)
        api.patch(story.db, {"spec": database(BUSYBOX)["spec"]})
        eventually(lambda: api.get("StatefulSet", story.namespace, "db")["status"]["observedGeneration"] == 2)
        api.delete(api.get("Pod", story.namespace, "db-0"))
        eventually(lambda: api.get("StatefulSet", story.namespace, "db")["status"].get("readyReplicas"), "the database")
        # As the runbook says, so as not to wait for their back-off.
        for pod in api.items("Pod", story.namespace, labelSelector="app in (web, api)"):
            api.delete(pod)
        eventually(lambda: pages[-1]["status"] == "resolved", "the resolution", timeout=600)
        consistently(lambda: pages[-1]["status"] == "resolved", "it stays resolved", story.settle)
        assert [page["status"] for page in pages].count("resolved") == 1
        assert len({page["groupKey"] for page in pages}) == 1
        # Only a workload that is still stalled may warn now. mail's own retries sometimes outlast the page.
        stalled = story.monitoring.call("query", {"query": "workload:podstall_condition:now",
                                                  "time": max(alert["endsAt"] for alert in pages[-1]["alerts"])})
        warning_of = {alert["labels"]["workload"] for each in story.monitoring.warnings[warned:]
                      for alert in each["alerts"] if alert["status"] == "firing"}
        assert warning_of <= {series["metric"]["workload"] for series in stalled["result"]}


class TestTwoTeams:
    @pytest.fixture(scope="class", params=PACES)
    def story(self, request, cluster, tmp_path_factory):
        api = cluster.api
        # The one team owns a namespace, and the other only its workloads in one.
        payments = cluster.new_namespace("payments", labels={"team": "payments"})
        shared = cluster.new_namespace("shared", labels={"team": "nobody"})
        with watched(cluster, tmp_path_factory.mktemp("monitoring"), request.param, [payments, shared],
                     {"ownerLabels": ["team"]}, {"labels": {"team": "platform"}}, routes="teams.yaml") as monitoring:
            api.create(deployment("web", "exit 1", replicas=1), payments)
            owned = {"annotations": {"team": "search"}}
            web = deployment("web", "exit 2", replicas=1)
            api.create(web | {"metadata": web["metadata"] | owned}, shared)
            index = database(BUSYBOX) | {"kind": "Deployment", "metadata": {"name": "index", **owned}}
            index = api.create(index, shared)
            eventually(lambda: api.get("Deployment", shared, "index")["status"].get("readyReplicas"), "a good revision")
            api.patch(index, {"spec": database(MISSING)["spec"]})
            yield SimpleNamespace(monitoring=monitoring, payments=payments, shared=shared)

    def test_two_faults_are_two_incidents_each_at_its_own_pager(self, story):
        events = story.monitoring.pagerduty
        eventually(lambda: len(events) >= 2, "both pages", timeout=300)
        assert len({event["dedup_key"] for event in events}) == len(events) == 2
        paged = {event["routing_key"]: event for event in events}
        for key, namespace, code in (("KEY-OF-PAYMENTS", story.payments, 1), ("KEY-OF-SEARCH", story.shared, 2)):
            payload = paged[key]["payload"]
            print(payload["summary"], payload["custom_details"]["firing"], sep="\n")
            assert payload["summary"].startswith(f"Deployment {namespace}/web: Init container migrate")
            assert f"code {code}" in payload["summary"]
            firing = payload["custom_details"]["firing"]
            assert f"Next: kubectl podstall explain -n {namespace} deployment/web\n" in firing
            assert paged[key]["links"][0]["href"].endswith("/PodstallInitCrashLoop.md")

    def test_a_bad_rollout_warns_in_its_teams_channel_and_says_what_changed(self, story):
        [message] = eventually(lambda: story.monitoring.slack, "the warning", timeout=480)
        [attachment] = message["attachments"]
        print(attachment["title"], attachment["text"], sep="\n")
        assert message["channel"] == "#search"
        assert attachment["title"].startswith(
            f"Deployment {story.shared}/index: Image {MISSING} is not in its registry")
        [change] = [line for line in attachment["text"].splitlines() if line.startswith("Changed in index: ")]
        assert BUSYBOX in change and MISSING in change
        assert len(story.monitoring.pagerduty) == 2
