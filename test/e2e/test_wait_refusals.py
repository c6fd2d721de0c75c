"""`podstall wait` on a refusal whose cause is mended before the controller tries again.

The API server words each refusal. No controller runs, so the next attempt comes only when the test makes it.
"""
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import PODSTALL, ApiError, eventually
from harness.staging import ago

APP = {"name": "app", "image": "busybox:1.36"}
LIMITED = APP | {"resources": {"limits": {"cpu": "2"}}}
ACCOUNT = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}"
RANGE = "{apiVersion: v1, kind: LimitRange, metadata: {name: r}, spec: {limits: [{type: Container, max: {cpu: %d}}]}}"
QUOTA = """{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {limits.cpu: %d}}}"""
SPACE = "{apiVersion: v1, kind: Namespace, metadata: {name: NS, labels: {pod-security.kubernetes.io/enforce: %s}}}"
WEBHOOK = """
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: NS}
    webhooks:
    - {name: NS.example.com, failurePolicy: %s, sideEffects: None, admissionReviewVersions: [v1],
       clientConfig: {service: {name: hook, namespace: NS}},
       namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}},
       rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]}"""
SLICE = """{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4,
    metadata: {name: hook, labels: {kubernetes.io/service-name: hook}}, endpoints: [{addresses: [10.88.0.1]}]}"""

# The Pod's spec, what refuses it, what mends that, and what `wait` says of it.
CASES = {
    "account": ({"serviceAccountName": "web"}, None, ACCOUNT, "ServiceAccount web exists now"),
    "priority": ({"priorityClassName": "urgent"}, None,
                 "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 1}",
                 "PriorityClass urgent exists now"),
    "quota": ({"containers": [LIMITED]}, QUOTA % 1, QUOTA % 2, "ResourceQuota team has room now"),
    "unspecified": ({}, QUOTA % 4, RANGE % 1, "gives a default for limits.cpu"),
    "range": ({"containers": [LIMITED]}, RANGE % 1, RANGE % 2, "No LimitRange has a maximum of 1 for cpu"),
    "security": ({}, SPACE % "restricted", SPACE % "baseline", "do not enforce level restricted"),
    "webhook-ignored": ({}, WEBHOOK % "Fail", WEBHOOK % "Ignore", "is no longer in force"),
    "webhook-serving": ({}, WEBHOOK % "Fail", SLICE, "has endpoints now"),
}


def play(cluster, spec, obstacle, mend, says):
    api, namespace = cluster.api, cluster.new_namespace()
    spec = {"containers": [APP]} | spec

    def apply(manifest):
        cluster.kubectl("apply", "--server-side", "-n", namespace, "-f", "-",
                        stdin="---\n" + manifest.replace("NS", namespace))

    if obstacle:
        apply(obstacle)
    for quota in api.items("ResourceQuota", namespace):
        api.set_status(quota, {"hard": quota["spec"]["hard"], "used": {"limits.cpu": "0"}})

    def refusal():
        try:
            api.delete(api.create({"kind": "Pod", "metadata": {"generateName": "web-"}, "spec": spec}, namespace))
        except ApiError as error:
            return json.loads(error.body)["message"]

    job = api.create({"kind": "Job", "metadata": {"name": "web"},
                      "spec": {"template": {"spec": spec | {"restartPolicy": "Never"}}}}, namespace)
    about = {"apiVersion": "batch/v1", "kind": "Job", "namespace": namespace, "name": "web",
             "uid": job["metadata"]["uid"]}
    event = api.create({"kind": "Event", "metadata": {"name": "refused"}, "involvedObject": about, "count": 15,
                        "reason": "FailedCreate", "message": "Error creating: " + eventually(refusal),
                        "type": "Warning", "firstTimestamp": ago(600), "lastTimestamp": ago(200)}, namespace)

    def wait():
        return cluster.start(PODSTALL, "wait", "job/web", "-n", namespace)

    process = wait()
    assert process.wait(120) == 1 and "mended" not in process.log(), process.log()

    apply(mend)
    # The API server's own files can set a security level or a webhook, so explain waits for the next attempt.
    explained = cluster.run(PODSTALL, "explain", "job/web", "-n", namespace, "-o", "json", check=False).stdout
    item, = json.loads(explained)["items"]
    is_sure = not (obstacle and any(word in obstacle for word in ("pod-security", "webhooks")))
    assert (says in item["message"], item["fix"].startswith("Wait for the controller")) == (is_sure, is_sure)
    process = wait()
    eventually(lambda: says in process.log(), says)
    api.patch(event, {"count": 16, "lastTimestamp": ago(0)})  # Refused again, all the same.
    assert process.wait(120) == 1 and "has stalled" in process.log(), process.log()


@pytest.fixture(scope="module")
def plays(api_cluster):
    with ThreadPoolExecutor(len(CASES)) as pool:
        yield {name: pool.submit(play, api_cluster, *case) for name, case in CASES.items()}


@pytest.mark.parametrize("name", CASES)
def test_a_mended_refusal_counts_only_if_it_comes_again(plays, name):
    plays[name].result()
