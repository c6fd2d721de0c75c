"""The page shows no fix and no all-clear that no longer holds, or that it cannot know."""
import json
import re
import time
from datetime import datetime

import pytest

from harness import PODSTALL, consistently, eventually, staging
from harness.accounts import restricted_kubeconfig
from harness.page import serve_controllers_page, serve_page
from harness.proxy import FaultProxy

QUICK = ("--stall-after", "1s")
INCIDENTS = ("pod/db", "service/cache")
ROOTS = {"db": "", "api": "Pod/db", "web": "Pod/db", "worker": "Service/cache"}
REFUSAL = ('Error creating: pods "api-1" is forbidden: exceeded quota: team, requested: pods=1, used: pods=7, '
           "limited: pods=7")


def make_waiter(api, namespace, name, host):
    pod = staging.make_pod(api, namespace, name, metadata={"labels": {"app": name}}, initContainers=[
        {"name": "wait", "image": "busybox:1.36", "command": ["sh", "-c", f"until nc {host} 80; do sleep 1; done"]}])
    staging.set_init(api, pod, staging.running(staging.ago(600)))


def make_service(api, namespace, name):
    api.create({"kind": "Service", "metadata": {"name": name},
                "spec": {"selector": {"app": name}, "ports": [{"port": 80}]}}, namespace)


def await_limit(api, namespace):
    """No wait is older than its Pod."""
    newest = max(pod["metadata"]["creationTimestamp"] for pod in api.items("Pod", namespace))
    eventually(lambda: staging.ago(2) >= newest, "the Pods to be older than the limit")


def explain(cluster, *arguments):
    return cluster.run(PODSTALL, "explain", *QUICK, *arguments, check=False)


def verdicts(answer):
    return {item["name"]: (item["stalled"], item["cause"], item["fix"],
                           [(link["kind"], link["name"], link["cause"]) for link in item["chain"]])
            for item in answer["items"]}


@pytest.fixture
def explained(api_cluster, namespace):
    """web waits for api, which waits for db, which crashes. worker waits for a Service that does not exist."""
    api = api_cluster.api
    staging.set_init_crash_loop(api, staging.make_pod(api, namespace, "db", init=["migrate"],
                                                      metadata={"labels": {"app": "db"}}))
    for name, host in [("api", "db"), ("web", "api")]:
        make_service(api, namespace, host)
        make_waiter(api, namespace, name, host)
    make_waiter(api, namespace, "worker", "cache")

    await_limit(api, namespace)
    found = verdicts(json.loads(explain(api_cluster, "-n", namespace, "-o", "json").stdout))
    assert all(stalled for stalled, *_ in found.values())
    assert {name: "/".join(chain[-1][:2]) if chain else "" for name, (*_, chain) in found.items()} == ROOTS
    return found


def incidents(browser, answer):
    return tuple(sorted(text.split()[0] for text in browser.texts(f"{answer} .stalled .incident h3")))


def published_roots(cluster, controller):
    port = int(re.findall(r"serving on \S+:(\d+)", controller.process.log())[0])
    return sorted(re.findall(r"(?m)^podstall_workload_root\{.*", cluster.network.get(port, "/metrics")[1]))


# Every watch has given up after 64 s.
@pytest.mark.parametrize("seconds", [0, pytest.param(70, marks=pytest.mark.full)])
def test_a_server_that_hangs_leaves_the_last_answer_in_grey(browser, api_cluster, namespace, explained, seconds):
    with (serve_page(api_cluster, "-n", namespace, *QUICK) as page,
          serve_controllers_page(api_cluster, "-n", namespace, *QUICK) as controller):
        def unchanged():
            for served in page, controller:
                assert verdicts(served.ask("stalls")) == explained
            return len(published_roots(api_cluster, controller)) == 3

        eventually(unchanged)
        browser.open(page.url)
        browser.find(".contact .good", "Live")
        with api_cluster.hanging():
            stopped = time.time()
            browser.find(".banner", "Out of contact with the cluster since")
            assert time.time() - stopped < 15
            assert incidents(browser, ".stale") == INCIDENTS and browser.texts(".good") == []
            since = page.ask("status")["since"]
            assert -8 < datetime.fromisoformat(since).timestamp() - stopped < 1

            browser.open(controller.url)  # Nobody has looked at this one so far.
            browser.find(".banner", "Out of contact with the cluster since")
            eventually(lambda: incidents(browser, ".stale") == INCIDENTS)
            consistently(unchanged, "the verdicts are explain's", max(0, stopped + seconds - time.time()), interval=2)
            assert page.ask("status")["since"] == since and "out of date" in page.ask("stalls")["notes"][0]
        for served in controller, page:
            browser.open(served.url)
            browser.find(".contact .good", "Live")
            eventually(lambda: incidents(browser, ".answer:not(.stale)") == INCIDENTS)
        assert unchanged()


def test_a_watch_that_fails_takes_no_root_with_it(browser, api_cluster, namespace, explained):
    def without_services(exchange):
        exchange.refuse(500) if exchange.resource in ("services", "endpointslices") else exchange.forward()

    kubeconfig = restricted_kubeconfig(api_cluster, namespace, ["*"])
    with FaultProxy(api_cluster) as proxy, serve_page(
            api_cluster, *QUICK, "--kubeconfig", kubeconfig, "--server", f"https://127.0.0.1:{proxy.port}") as page:
        browser.open(page.url)
        before = eventually(lambda: "service/cache" in incidents(browser, "") and verdicts(page.ask("stalls")))
        proxy.fault = without_services
        proxy.cut(lambda exchange: exchange.resource == "services")
        browser.find(".banner", "Out of contact with the cluster since", "services")
        assert "service/cache" in incidents(browser, ".stale") and verdicts(page.ask("stalls")) == before


def test_the_server_is_probed_only_for_a_reader(api_cluster, namespace):
    kubeconfig = restricted_kubeconfig(api_cluster, namespace, ["*"])
    with FaultProxy(api_cluster) as proxy, serve_page(
            api_cluster, "--kubeconfig", kubeconfig, "--server", f"https://127.0.0.1:{proxy.port}") as page:
        def probed():
            return any(exchange.path == "/version" for exchange in proxy.exchanges)

        eventually(lambda: proxy.seen("watch", "events"))
        consistently(lambda: not probed(), "no probe", 3)
        eventually(lambda: page.ask("status") and probed())


def test_a_raised_quota_has_room_and_awaits_the_retry(browser, api_cluster, namespace):
    api = api_cluster.api
    make_service(api, namespace, "api")
    make_waiter(api, namespace, "web", "api")
    quota = api.create({"kind": "ResourceQuota", "metadata": {"name": "team"}, "spec": {"hard": {"pods": "7"}}},
                       namespace)
    api.set_status(quota, {"hard": {"pods": "7"}, "used": {"pods": "7"}})
    labels = {"app": "api"}
    spec = {"replicas": 1, "selector": {"matchLabels": labels}, "template": {
        "metadata": {"labels": labels}, "spec": {"containers": [{"name": "app", "image": "busybox:1.36"}]}}}
    deployment = api.create({"kind": "Deployment", "metadata": {"name": "api"}, "spec": spec}, namespace)
    owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "api", "uid": deployment["metadata"]["uid"],
             "controller": True}
    replicas = api.create({"kind": "ReplicaSet", "spec": spec,
                           "metadata": {"name": "api-5d9", "labels": labels, "ownerReferences": [owner]}}, namespace)
    api.set_status(replicas, {"replicas": 0, "observedGeneration": 1, "conditions": [{
        "type": "ReplicaFailure", "status": "True", "reason": "FailedCreate", "message": REFUSAL,
        "lastTransitionTime": staging.ago(600)}]})
    await_limit(api, namespace)

    def expect(page, says, fix):
        browser.open(page.url)
        browser.find(".stalled .incident", "resourcequota/team", says, "deployment/api", "pod/web")
        browser.find(".incident a", "deployment/api").click()
        browser.find("main", says, fix)
        for answer in page.ask("stalls"), json.loads(explain(api_cluster, "-n", namespace, "-o", "json").stdout):
            assert len(answer["items"]) == 2
            for item in answer["items"]:
                assert item["stalled"] and says in item["chain"][-1]["message"] and fix in item["fix"]

    with (serve_page(api_cluster, "-n", namespace, *QUICK) as page,
          serve_controllers_page(api_cluster, "-n", namespace, *QUICK) as controller):
        expect(page, "7 used, 7 allowed", "Raise ResourceQuota team")
        api.patch(quota, {"spec": {"hard": {"pods": "8"}}})
        for served in page, controller:
            expect(served, "ResourceQuota team has room now", "Wait for the controller's next attempt")
            assert not re.search("7 allowed|Raise", browser.texts("main")[0])
        text = explain(api_cluster, "-n", namespace, "deployment/api").stdout
        assert "the retry is due" in " ".join(text.split()) and "Raise" not in text


def expect_in_every_view(browser, page, namespace, *phrases):
    workload = "&kind=Deployment&name=web"
    for view, more in [("now", ""), ("startup", ""), ("overhead", ""), ("history", ""), ("workload", workload)]:
        if namespace or not more:
            browser.open(f"{page.url}#/{view}?namespace={namespace}{more}")
            browser.find(".empty", *phrases)
            assert browser.texts("main .good") == []
    status, text = page.get(f"/api/v1/stalls?namespace={namespace}")
    assert phrases[-1] in json.loads(text)["error"]
    return status


def test_a_namespace_that_is_not_watched_is_not_all_well(browser, api_cluster, namespace):
    staging.set_ready(api_cluster.api, staging.make_pod(api_cluster.api, namespace, "healthy"))
    with serve_page(api_cluster, "-n", namespace) as page:
        assert expect_in_every_view(browser, page, "default", "Not watched", f"covers only {namespace}") == 403
        browser.find(".empty a", "See what is watched").click()
        browser.find(".empty .good", "Nothing is stalled")


def test_a_namespace_that_does_not_exist_is_not_all_well(browser, api_cluster):
    api_cluster.api.create({"kind": "Namespace", "metadata": {"name": "shop"}})
    said = '"shpo" does not exist; did you mean "shop"?'
    result = explain(api_cluster, "-n", "shpo")
    assert result.returncode == 2 and said in result.stderr
    with serve_controllers_page(api_cluster) as page:
        assert expect_in_every_view(browser, page, "shpo", said) == 404
    with serve_page(api_cluster, "-n", "shpo") as page:
        assert expect_in_every_view(browser, page, "", said) == 404
        browser.open(page.url)
        browser.find(".empty", said)
        api_cluster.api.create({"kind": "Namespace", "metadata": {"name": "shpo"}})
        browser.find(".empty", "Nothing is stalled")


def test_a_script_does_not_wait_for_logs_that_are_forbidden(api_cluster, namespace, stall):
    stall("web")
    kubeconfig = restricted_kubeconfig(api_cluster, namespace, ["pods"])
    with serve_page(api_cluster, *QUICK, "--kubeconfig", kubeconfig) as page:
        def seconds():
            began = time.monotonic()
            assert page.ask("stalls")["items"][0]["stalled"]
            return time.monotonic() - began

        eventually(lambda: page.ask("stalls")["items"])
        eventually(lambda: seconds() < 1, "an answer without the wait of 2 s", timeout=30)
