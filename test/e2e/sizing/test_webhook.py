"""The webhook and healing behind a real API server. Pod statuses are staged."""
import base64
import http.server
import json
import random
import ssl
import threading

import pytest

from harness import PODSTALL, ApiError, consistently, events_of, eventually, staging
from harness.accounts import restricted_kubeconfig
from harness.sizing import (DECLARED, Webhook, container, init_cpu, make_certificate, migrating, owned_by,
                            pod, preview, random_spec, register, workload)

REPLACING = {"initRequests": {"replaceStuckPods": True, "replacementInterval": "1s"}}


@pytest.fixture
def namespace(cluster):
    return cluster.new_namespace()


@pytest.fixture
def home(cluster):
    return cluster.new_namespace("home")


@pytest.fixture
def webhook(cluster, namespace, home):
    with Webhook(cluster, namespace, home) as running:
        running.register()
        yield running


def post(cluster, webhook, body, length=None):
    connection = cluster.network.http("127.0.0.1", webhook.webhook_port, cluster.tls)
    connection.request("POST", "/mutate", body, {"Content-Length": str(length or len(body))})
    response = connection.getresponse()
    return response.status, response.read().decode()


def record(cluster, home):
    return [json.loads(value) for each in cluster.api.items("ConfigMap", home)
            if each["metadata"]["name"] == "podstall-healing" for value in each.get("data", {}).values()]


def pod_of(owner, **metadata):
    template = owner["spec"]["template"]
    return pod(template["spec"] | {"nodeName": staging.NODE}, **{
        "labels": template["metadata"]["labels"], "ownerReferences": [owned_by(owner)], **metadata})


def evicted(cluster, namespace):
    return {each["metadata"]["name"] for each in cluster.api.items("Pod", namespace)
            if "deletionTimestamp" in each["metadata"]}


@pytest.mark.parametrize("rules", [
    [],
    [{"type": "Container", "min": {"cpu": "1m"}, "default": {"cpu": "4", "memory": "2Gi"},
      "defaultRequest": {"cpu": "4", "memory": "2Gi"}, "maxLimitRequestRatio": {"cpu": "1100"}}],
    [{"type": "Pod", "min": {"cpu": "1200m", "memory": "600Mi"}}],
], ids=["no limits", "container limits", "pod limits"])
def test_the_api_server_accepts_every_changed_pod_in_its_own_class(cluster, namespace, home, rules):
    if rules:
        cluster.api.create({"kind": "LimitRange", "metadata": {"name": "l"}, "spec": {"limits": rules}},
                           namespace)
    rng, changed = random.Random(5), 0
    with Webhook(cluster, namespace, home) as webhook:
        webhook.register()
        for _ in range(100):
            spec = random_spec(rng, pod_level=cluster.minor_version() >= 34)
            try:
                before = preview(cluster, namespace, pod(spec, annotations={"podstall.io/right-size": "false"}))
            except ApiError:
                continue  # It breaks the LimitRange as declared.
            after = preview(cluster, namespace, pod(spec))
            changed += DECLARED in after["metadata"].get("annotations", {})
            assert DECLARED not in before["metadata"]["annotations"]
            assert after["status"]["qosClass"] == before["status"]["qosClass"], spec
            again = preview(cluster, namespace, pod(after["spec"]))
            assert again["spec"]["initContainers"] == after["spec"]["initContainers"]
    assert changed >= 10


def test_a_ratio_that_the_api_server_rounds_against_is_not_met_exactly(cluster, namespace, home):
    def spec(init):
        return {"initContainers": [container("migrate", init, limits={"cpu": "2007m"})],
                "containers": [container("app", "1", limits={"cpu": "1"})]}

    cluster.api.create({"kind": "LimitRange", "metadata": {"name": "l"}, "spec": {"limits": [
        {"type": "Container", "default": {"cpu": "2"}, "maxLimitRequestRatio": {"cpu": "2.007"}}]}}, namespace)
    with pytest.raises(ApiError, match="ratio"):
        preview(cluster, namespace, pod(spec("1")))
    with Webhook(cluster, namespace, home) as webhook:
        webhook.register()
        assert init_cpu(preview(cluster, namespace, pod(spec("2")))) == "2"


def test_a_new_limit_range_and_a_quota_are_respected(cluster, namespace, webhook):
    api = cluster.api
    quota = api.create({"kind": "ResourceQuota", "metadata": {"name": "q"},
                        "spec": {"hard": {"requests.cpu": "3"}}}, namespace)
    api.set_status(quota, {"hard": {"requests.cpu": "3"}, "used": {"requests.cpu": "0"}})

    def charged():
        return api.get("ResourceQuota", namespace, "q")["status"]["used"]["requests.cpu"]

    assert init_cpu(eventually(lambda: api.create(pod(migrating()), namespace))) == "250m"
    assert charged() == "250m"
    api.create({"kind": "LimitRange", "metadata": {"name": "l"},
                "spec": {"limits": [{"type": "Pod", "min": {"cpu": "1"}}]}}, namespace)
    eventually(lambda: init_cpu(preview(cluster, namespace, pod(migrating()))) == "2")


class Injector(http.server.BaseHTTPRequestHandler):
    """Adds a proxy and an init container, as a service mesh does."""

    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        spec = review["request"]["object"]["spec"]
        patch = [] if spec["containers"][-1]["name"] == "mesh" else [
            {"op": "add", "path": "/spec/containers/-", "value": container("mesh", "100m")},
            {"op": "add", "path": "/spec/initContainers",
             "value": [*spec.get("initContainers", []), container("mesh-init", "1")]}]
        review["response"] = {"uid": review.pop("request")["uid"], "allowed": True, "patchType": "JSONPatch",
                              "patch": base64.b64encode(json.dumps(patch).encode()).decode()}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(json.dumps(review))))
        self.end_headers()
        self.wfile.write(json.dumps(review).encode())


def test_containers_that_a_later_webhook_injects_are_seen(cluster, namespace, webhook):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(webhook.folder / "tls.crt", webhook.folder / "tls.key")
    with cluster.network.call(lambda: http.server.ThreadingHTTPServer(("127.0.0.1", 0), Injector)) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        register(cluster, namespace, "z", server.server_port)
        eventually(lambda: len(preview(cluster, namespace, pod(migrating()))["spec"]["containers"]) == 2)
        stored = cluster.api.create(pod(migrating()), namespace)
        plain = cluster.api.create(pod({"containers": [container("app", "50m")]}), namespace)
        server.shutdown()
    assert [each["resources"]["requests"]["cpu"] for each in stored["spec"]["initContainers"]] == ["350m"] * 2
    marks = json.loads(stored["metadata"]["annotations"][DECLARED])
    assert marks["migrate"]["declared"] == {"cpu": "2", "memory": "1Gi"}
    assert init_cpu(plain) == "150m"


def test_the_policy_is_reloaded_and_stays_within_what_is_watched(cluster, namespace, webhook):
    def cpu(**labels):
        return init_cpu(preview(cluster, namespace, pod(migrating(), labels=labels)))

    webhook.configure({"initRequests": {"selector": "tier=batch"}})
    eventually(lambda: (cpu(), cpu(tier="batch")) == ("2", "250m"))
    webhook.configure({"initRequests": {"apply": False}})
    eventually(lambda: cpu(tier="batch") == "2")
    webhook.configure({})
    eventually(lambda: cpu() == "250m")
    webhook.configure({"namespaces": {"skip": ["test-*"]}})
    eventually(lambda: cpu() == "2")


def test_bad_requests_are_refused_and_a_new_certificate_is_taken_up(cluster, namespace, webhook):
    assert post(cluster, webhook, b'{"kind": ') == (
        400, "cannot review this request: it is not JSON from byte 10 on\n")
    status, reason = post(cluster, webhook, b"", length=2**30)  # Answered before any of it is sent.
    assert status == 413 and "1048576" in reason
    assert webhook.reviews("refused") == 1

    def serial():
        return cluster.network.http("127.0.0.1", webhook.webhook_port, cluster.tls).sock.getpeercert()[
            "serialNumber"]

    first = serial()
    make_certificate(webhook.folder, cluster.folder)
    eventually(lambda: serial() != first, "the new certificate")
    assert init_cpu(preview(cluster, namespace, pod(migrating()))) == "250m"


def test_without_the_right_to_see_limit_ranges_pods_are_unchanged(cluster, namespace, home):
    kubeconfig = restricted_kubeconfig(cluster, namespace, ["pods"])
    nothing_else = {"evidence": dict.fromkeys(["events", "nodes", "namespaces", "owners"], False)}
    with Webhook(cluster, namespace, home, "--kubeconfig", kubeconfig, config=nothing_else,
                 synced=False) as webhook:
        webhook.register()
        assert init_cpu(cluster.api.create(pod(migrating()), namespace)) == "2"
        assert webhook.reviews("not_ready") > 0
        eventually(lambda: "cannot list limitranges" in webhook.log())


def test_a_dry_run_changes_and_writes_nothing(cluster, namespace, home, webhook):
    lowered = cluster.api.create(pod(migrating() | {"nodeName": staging.NODE}), namespace)
    webhook.stop()
    staging.set_init_crash_loop(cluster.api, lowered)
    with Webhook(cluster, namespace, home, "--dry-run", config=REPLACING) as dry:
        dry.register()
        assert init_cpu(cluster.api.create(pod(migrating()), namespace)) == "2"
        eventually(lambda: "would stop lowering" in dry.log() and "would change" in dry.log())
    assert record(cluster, home) == []
    assert events_of(cluster.api, namespace, reason="InitRequestsRestored") == []


def test_a_decision_holds_on_every_replica_until_it_lapses_or_is_removed(cluster, namespace, home):
    api = cluster.api
    owner = api.create(workload("StatefulSet", "db", migrating()), namespace)
    elect = ("--leader-elect", "--leader-elect-namespace", home)

    def cpu(**migrate):
        return init_cpu(preview(cluster, namespace, pod_of(owner) | {"spec": migrating(**migrate)}))

    with Webhook(cluster, namespace, home, *elect) as leader:
        eventually(lambda: leader.metrics().sum("podstall_leader"))
        with Webhook(cluster, namespace, home, *elect) as standby:
            standby.register()
            stuck = api.create(pod_of(owner), namespace)
            staging.set_init_crash_loop(api, stuck, reason="OOMKilled")
            eventually(lambda: cpu() == "2", "the standby to hold the decision")
            assert cpu(image="busybox:1.37") == cpu(**container("migrate", "3", "1Gi")) == "250m"
            assert standby.metrics().sum("podstall_healing_actions_total") == 0
            event, = eventually(lambda: events_of(api, namespace, reason="InitRequestsRestored"))

    assert event["involvedObject"]["uid"] == stuck["metadata"]["uid"]
    assert event["message"] == (
        "Init container migrate ran out of memory with lowered requests (cpu 250m, memory 128Mi). New Pods of "
        "StatefulSet db keep what it declares (cpu 2, memory 1Gi) until its image or requests change.")
    assert [(each["workload"], each["container"]) for each in record(cluster, home)] == [("db", "migrate")]
    assert evicted(cluster, namespace) == set()

    api.delete(stuck)
    with Webhook(cluster, namespace, home) as restarted:
        restarted.register()
        assert cpu() == "2"
        api.delete(api.get("ConfigMap", home, "podstall-healing"))
        eventually(lambda: cpu() == "250m", "the removal to take effect")


def make_job(cluster, namespace, restart="Never", **spec):
    return cluster.api.create({"kind": "Job", "metadata": {"generateName": "etl-"}, "spec": {
        **spec, "template": {"spec": migrating() | {"restartPolicy": restart}}}}, namespace)


def test_a_job_that_gets_no_second_attempt_is_left_alone(cluster, namespace, webhook):
    def cpu(job, **metadata):
        return init_cpu(preview(cluster, namespace, pod_of(job, **metadata)))

    fail_job = {"rules": [{"action": "FailJob", "onExitCodes": {"operator": "NotIn", "values": [0]}}]}
    for spec in ({"backoffLimit": 0}, {"podFailurePolicy": fail_job}, {"restart": "OnFailure"},
                 {"backoffLimit": 2, "parallelism": 3}, {"activeDeadlineSeconds": 600}):
        assert cpu(make_job(cluster, namespace, **spec)) == "2", spec

    for limit, failures, wanted in ((0, "0", "2"), (1, "0", "250m"), (1, "1", "2")):
        job = make_job(cluster, namespace, completionMode="Indexed", completions=3, backoffLimitPerIndex=limit)
        assert cpu(job, annotations={"batch.kubernetes.io/job-index-failure-count": failures}) == wanted

    job = make_job(cluster, namespace, backoffLimit=1)
    assert cpu(job) == "250m"
    for unseen in ({"uid": "0"}, {"name": "gone"}):
        assert cpu(job, ownerReferences=[owned_by(job) | unseen]) == "2"
    cluster.api.set_status(job, {"failed": 1})
    assert cpu(job) == "2"


def test_jobs_are_left_alone_where_podstall_does_not_read_them(cluster, namespace, home):
    with Webhook(cluster, namespace, home, config={"evidence": {"owners": False}}) as webhook:
        webhook.register()
        assert init_cpu(preview(cluster, namespace, pod_of(make_job(cluster, namespace)))) == "2"
        assert webhook.reviews("skipped")


def test_only_a_failed_pod_of_a_true_owner_is_replaced(cluster, namespace, home):
    api = cluster.api
    owner = api.create(workload("ReplicaSet", "web", migrating()), namespace)
    job = api.create({"kind": "Job", "metadata": {"name": "etl"}, "spec": {"template": {
        "metadata": {"labels": {"app": "etl"}}, "spec": migrating() | {"restartPolicy": "Never"}}}}, namespace)
    manifests = [
        pod_of(owner, name="true"), pod_of(owner, name="healthy"), pod_of(job, name="job"),
        pod_of(owner, name="bare", ownerReferences=[]), pod_of(owner, name="unselected", labels={}),
        pod_of(owner, name="wrong-uid", ownerReferences=[owned_by(owner) | {"uid": "0"}]),
        pod_of(owner, name="no-owner", ownerReferences=[owned_by(owner) | {"name": "gone"}])]
    with Webhook(cluster, namespace, home, config=REPLACING) as webhook:
        webhook.register()
        pods = {each["metadata"]["name"]: api.create(each, namespace) for each in manifests}
        healthy = pods.pop("healthy")
        staging.set_init(api, healthy, staging.running())
        staging.make_event(api, healthy, "BackOff", "Back-off restarting failed container migrate")
        for stuck in pods.values():
            staging.set_init_crash_loop(api, stuck)

        eventually(lambda: webhook.log().count("no owner would replace it") == 3 and evicted(cluster, namespace))
        consistently(lambda: evicted(cluster, namespace) == {"true"}, "one eviction", seconds=3)
        event, = eventually(lambda: events_of(api, namespace, reason="StuckPodReplaced"))
    assert event["involvedObject"]["uid"] == owner["metadata"]["uid"]
    assert {each["workloadKind"] for each in record(cluster, home)} == {"ReplicaSet", "Job", "Pod"}


@pytest.mark.parametrize("flags, complaint", [
    (["--webhook-listen", "127.0.0.1:0"], "--webhook-cert-file"),
    (["--webhook-listen", "127.0.0.1:0", "--webhook-cert-file", "absent.crt", "--webhook-key-file", "absent.key"],
     "absent."),
])
def test_the_webhook_does_not_start_without_a_certificate(cluster, flags, complaint):
    result = cluster.run(PODSTALL, "run", "--listen", "127.0.0.1:0", *flags, check=False)
    assert result.returncode == 2 and complaint in result.stderr.splitlines()[-1]
