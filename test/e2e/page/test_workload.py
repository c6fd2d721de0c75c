"""The view of one object: whatever `explain` takes, and only while it holds."""
import json
import re
from urllib.parse import urlencode

import pytest

from harness import PODSTALL, ROOT, eventually, staging
from harness.accounts import restricted_kubeconfig
from harness.page import serve_controllers_page, serve_page
from harness.proxy import FaultProxy

from .browser import PHONE

QUICK = ("--stall-after", "1s")
CASES = ROOT / "test" / "data" / "cases"
SAID = "table is locked"


def view(page, namespace, kind, name):
    return f"{page.url}#/workload?{urlencode({'namespace': namespace, 'kind': kind, 'name': name})}"


def owned_by(owner):
    return {"ownerReferences": [{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True,
                                 "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]}]}


def template(app, **spec):
    return {"metadata": {"labels": {"app": app}},
            "spec": {"containers": [{"name": "app", "image": "busybox:1.36"}], **spec}}


def make_workload(api, namespace, kind, name, app, replicas=1, **metadata):
    return api.create({"kind": kind, "metadata": {"name": name, "labels": {"app": app}, **metadata}, "spec": {
        "replicas": replicas, "selector": {"matchLabels": {"app": app}}, "template": template(app)}}, namespace)


def make_job(api, namespace, name, **metadata):
    return api.create({"kind": "Job", "metadata": {"name": name, **metadata},
                       "spec": {"template": template(name, restartPolicy="Never")}}, namespace)


def pod_of(api, owner, name, **more):
    metadata = owned_by(owner) | {"labels": owner["spec"]["template"]["metadata"]["labels"]}
    return staging.make_pod(api, owner["metadata"]["namespace"], name, metadata=metadata, **more)


def fail_pod(api, pod):
    ended = staging.terminated(7)
    ended["terminated"]["message"] = SAID
    staging.set_pod_status(api, pod, "Failed", "Initialized", [], [staging.container_status("app", ended)])


def fail_job(api, job):
    api.set_status(job, {"startTime": staging.ago(), "failed": 1, "conditions": [
        {"type": kind, "status": "True", "reason": "BackoffLimitExceeded", "lastTransitionTime": staging.ago(),
         "message": "Job has reached the specified backoff limit"} for kind in ("FailureTarget", "Failed")]})


def make_crashing_deployment(api, namespace, name):
    deployment = make_workload(
        api, namespace, "Deployment", name, name,
        annotations={"meta.helm.sh/release-name": "store", "meta.helm.sh/release-namespace": namespace})
    replicas = make_workload(api, namespace, "ReplicaSet", f"{name}-5d9c7b6f4", name, **owned_by(deployment))
    pod = staging.set_init_crash_loop(api, pod_of(api, replicas, f"{name}-5d9c7b6f4-x2x2x", init=["migrate"]))
    return deployment, replicas, pod


@pytest.fixture(scope="module")
def shop(api_cluster):
    api, namespace = api_cluster.api, api_cluster.new_namespace()
    make_crashing_deployment(api, namespace, "web")
    fail_pod(api, staging.make_pod(api, namespace, "bare", restartPolicy="Never"))
    nightly = api.create({"kind": "CronJob", "metadata": {"name": "nightly"}, "spec": {
        "schedule": "0 3 * * *", "jobTemplate": {"spec": {"template": template("nightly", restartPolicy="Never")}}}},
        namespace)
    staging.set_init_crash_loop(api, pod_of(api, make_job(api, namespace, "nightly-29", **owned_by(nightly)),
                                            "nightly-29-x2x2x", init=["migrate"]))
    jobs = {name: make_job(api, namespace, name) for name in ("gave-up", "retries", "no-pods")}
    for name in ("gave-up", "retries"):
        fail_pod(api, pod_of(api, jobs[name], f"{name}-x2x2x", restartPolicy="Never"))
    for name in ("gave-up", "no-pods"):
        fail_job(api, jobs[name])
    return namespace


@pytest.fixture(scope="module", params=["cluster", "dump", "controller"])
def page(request, api_cluster, shop, tmp_path_factory):
    flags = ["-n", shop, *QUICK]
    if request.param == "dump":
        dump = tmp_path_factory.mktemp("shop") / "dump.json"
        dump.write_text(api_cluster.kubectl("get", "pods,deploy,rs,jobs,cronjobs,events", "-n", shop, "-o", "json"))
        flags += ["-f", dump, "--at", staging.ago(-5)]
    with (serve_controllers_page if request.param == "controller" else serve_page)(api_cluster, *flags) as page:
        eventually(lambda: page.ask("incidents"))
        yield page


@pytest.mark.parametrize("kind, name, verdict, says", [
    ("Job", "gave-up", "Failed", "exited with code 7"), ("Pod", "bare", "Failed", "exited with code 7"),
    ("Job", "no-pods", "Failed", "BackoffLimitExceeded"), ("Job", "retries", "An attempt failed", "code 7")])
def test_a_failure_is_no_all_clear(browser, page, shop, kind, name, verdict, says):
    browser.open(view(page, shop, kind, name))
    browser.find(".heading .pill:not(.good)", verdict)
    browser.find(".diagnosis", says)
    browser.find("[aria-label=Next] .copyable", "kubectl")
    may_quote = page.ask("status")["source"] != "controller" and name != "no-pods"
    assert (SAID in json.dumps(page.ask("workload", namespace=shop, kind=kind, name=name))) == may_quote


def test_the_lists_have_the_failed_jobs_that_explain_has(api_cluster, page, shop):
    def failures(items):
        return sorted((item["name"], item["cause"], item["stalled"]) for item in items if item["failed"])

    table = api_cluster.run(PODSTALL, "explain", "-n", shop, *QUICK, "-o", "json", check=False)
    listed = failures(json.loads(table.stdout)["items"])
    assert [name for name, *_ in listed] == ["gave-up-x2x2x", "no-pods"]
    eventually(lambda: failures(page.ask("stalls")["items"]) == listed)
    incidents = page.ask("incidents")
    assert failures(row for incident in incidents["incidents"] for row in incident["rows"]) == listed
    assert page.ask("status")["source"] != "controller" or SAID not in json.dumps([incidents, page.ask("stalls")])


def test_a_failed_job_is_listed_while_it_cannot_be_read(browser, api_cluster, namespace):
    fail_job(api_cluster.api, make_job(api_cluster.api, namespace, "gave-up"))

    def without_gets(exchange):
        exchange.refuse(500) if (exchange.verb, exchange.resource) == ("get", "jobs") else exchange.forward()
    with FaultProxy(api_cluster) as proxy:
        proxy.fault = without_gets
        with serve_page(api_cluster, "--kubeconfig", restricted_kubeconfig(api_cluster, namespace, ["*"]),
                        "--server", f"https://127.0.0.1:{proxy.port}") as page:
            browser.open(page.url)
            browser.find(".incident", "job/gave-up", "has reached the specified backoff limit", "have not been read")
            proxy.heal()
            eventually(lambda: "BackoffLimitExceeded" in page.ask("stalls")["items"][0]["message"], timeout=30)


@pytest.mark.parametrize("kind, name, heading", [
    ("deployment", "web", "deployment/web"), ("DEPLOY", "web", "deployment/web"),
    ("deployments.apps", "web", "deployment/web"), ("rs", "web-5d9c7b6f4", "replicaset/web-5d9c7b6f4"),
    ("po", "web-5d9c7b6f4-x2x2x", "pod/web-5d9c7b6f4-x2x2x"), ("Job", "nightly-29", "job/nightly-29"),
    ("cj", "nightly", "cronjob/nightly")])
def test_any_name_that_explain_takes(browser, page, shop, kind, name, heading):
    browser.open(view(page, shop, kind, name))
    browser.find(".heading", heading, "Stalled for")
    browser.find(".diagnosis", "Init container migrate exits with code 1")


def test_an_unknown_kind_is_named(browser, page, shop):
    browser.open(view(page, shop, "deploymnet", "web"))
    browser.find(".empty", "cannot be shown", 'kind "deploymnet"')


def test_a_workload_that_is_deleted_while_it_shows(browser, api_cluster, namespace):
    objects = make_crashing_deployment(api_cluster.api, namespace, "web")
    with serve_page(api_cluster, "-n", namespace, *QUICK) as page:
        browser.open(view(page, namespace, "Deployment", "web"))
        browser.find(".facts", f"Managed by Helm release {namespace}/store")
        browser.find("[aria-label=Next]")
        for each in objects:
            api_cluster.kubectl("delete", "-n", namespace, each["kind"], each["metadata"]["name"], "--force")
        assert re.search(r"Deleted (at|between) \d\d:\d\d:\d\d", browser.find(".empty", "Deleted").text)
        assert browser.texts("[aria-label=Next], .banner, .heading .pill") == []


def test_a_root_elsewhere_that_is_scaled_to_zero(browser, api_cluster, namespace):
    api, other = api_cluster.api, api_cluster.new_namespace()
    make_workload(api, other, "Deployment", "db", "db", replicas=0)
    api.create({"kind": "Service", "metadata": {"name": "db"},
                "spec": {"selector": {"app": "db"}, "ports": [{"port": 5432}]}}, other)
    for name, host in (("api", f"db.{other}"), ("worker", "queue")):
        staging.set_init(api, staging.make_pod(api, namespace, name, initContainers=[{
            "name": "wait", "image": "busybox:1.36",
            "command": ["sh", "-c", f"until nc -z {host} 5432; do sleep 1; done"]}]), staging.running())
    with serve_page(api_cluster, "-n", namespace, *QUICK) as page:
        for name, root, cause, command in (("api", "deployment/db", "ScaledToZero", f"-n {other}"),
                                           ("worker", "service/queue", "ServiceMissing", f"-n {namespace}")):
            browser.open(view(page, namespace, "Pod", name))
            browser.find(".node.root a").click()
            browser.find(".heading", root, "Holds up 1 workload")
            browser.find(".facts", cause)
            browser.find(".node", "Held by it", f"pod/{name}")
            browser.find("[aria-label=Next] .copyable", command)


def test_the_controller_shows_nothing_that_it_does_not_watch(api_cluster, namespace, shop):
    api = api_cluster.api
    fail_pod(api, staging.make_pod(api, namespace, "unselected", restartPolicy="Never"))
    api.create({"kind": "Secret", "metadata": {"name": "key"}}, namespace)
    with serve_controllers_page(api_cluster, "-n", namespace, "-l", "team=shop") as page:
        for where, kind, name, status in ((shop, "Job", "gave-up", 403), (namespace, "Pod", "unselected", 404),
                                          (namespace, "Secret", "key", 400), ("", "Node", staging.NODE, 403)):
            query = urlencode({"namespace": where, "kind": kind, "name": name})
            eventually(lambda: page.get(f"/api/v1/workload?{query}")[0] == status, f"{kind} {name} to be refused")


def test_more_of_the_log_on_request(browser, api_cluster, shop, tmp_path):
    pod = "web-5d9c7b6f4-x2x2x"
    (tmp_path / "pod.json").write_text(api_cluster.kubectl("get", "pod", pod, "-n", shop, "-o", "json"))
    frame = f"container migrate of pod {shop}/{pod} ===="
    lines = "".join(f"step {number}\n" for number in range(150))
    (tmp_path / "logs.txt").write_text(f"==== START logs for {frame}\n{lines}==== END logs for {frame}\n")
    with serve_page(api_cluster, "-A", "-f", tmp_path) as page:
        browser.open(view(page, shop, "Pod", pod))
        for first in (135, 50):
            assert browser.find(".log", f"step {first} ").text.startswith(f"step {first}\n")
            browser.find("button", "Show more of the log").click()
        browser.find(".log", "step 0 ", "step 149")
        assert "Show more of the log" not in browser.texts("button")


def test_a_chain_through_custom_resources_can_be_walked(browser, api_cluster):
    with serve_page(api_cluster, "-A", "-f", CASES / "operators" / "certificate-without-issuer.json") as page:
        item = max(page.ask("stalls")["items"], key=lambda item: len(item["chain"]))
        browser.emulate(PHONE)
        browser.open(view(page, item["namespace"], item["workloadKind"], item["workload"]))
        browser.expect(".node", *(f"{link['kind']} {link['name']}" for link in item["chain"]))
        assert not browser.scrolls_sideways()
        browser.find('.node a[href*="kind=Certificate&"]').click()
        browser.find(".heading:has(.pill.bad)", "certificate/")
        browser.find(".node.root a").click()
        browser.find(".heading:has(.pill.bad)", item["root"]["name"])
        browser.find(".node", "Held by it", item["workload"])
