"""`podstall wait` with real CRDs and real Helm. The test is the operator. The scenarios run side by side."""
import json
import time

import pytest

from harness import PODSTALL, Cluster, eventually
from harness.accounts import restricted_kubeconfig
from harness.resources import CustomKind, condition, owned_by
from harness.scenarios import Scenarios, run_together
from test_wait_release import IMAGE, MISSING, Stage, service, states, workload

LEDGER = CustomKind("wait.example.com", "Ledger", short_names=["led"])
SHELF = CustomKind("wait.example.com", "Shelf", "shelves")
VAULT = CustomKind("wait.example.com", "Vault", namespaced=False)
MONITOR = CustomKind("monitoring.coreos.com", "ServiceMonitor")
ROLLOUT = CustomKind("argoproj.io", "Rollout", short_names=["ro"], version="v1alpha1")
TILL = CustomKind("wait.example.com", "Till")
SETTING = CustomKind("wait.example.com", "Setting")  # Nothing gives one a status.
CERTIFICATE = CustomKind("cert-manager.io", "Certificate")
ISSUER = CustomKind("cert-manager.io", "Issuer")
CLUSTER_ISSUER = CustomKind("cert-manager.io", "ClusterIssuer", namespaced=False)
SECRET_WORD = "the-operators-own-words"
SCENARIOS = Scenarios()
scenario = SCENARIOS.add


def manifest(kind, name, labels=None, **spec):
    return {"apiVersion": f"{kind.group}/{kind.version}", "kind": kind.kind,
            "metadata": {"name": name, "labels": labels or {}}, "spec": spec}


def ready(generation=1):
    return condition("Ready", "True") | {"observedGeneration": generation}


def failing(generation=1):
    return condition("Ready", "False", "SyncFailed", SECRET_WORD) | {"observedGeneration": generation}


def working(generation=1):
    return condition("Ready", "False", "Provisioning") | {"observedGeneration": generation}


def applied(stage, kind, name, generation=1):
    """The resource, once it has this generation."""
    def find():
        listed = stage.api.call("GET", kind.path(stage.namespace))["items"]
        return [each for each in listed
                if (each["metadata"]["name"], each["metadata"]["generation"]) == (name, generation)]
    return eventually(find, f"generation {generation} of {name}")[0]


def ends(process, code, *says):
    assert process.wait(400) == code, process.log()
    for text in says:
        assert text in process.log(), process.log()
    return process.log()


def still_waits(process, seconds):
    time.sleep(seconds)
    assert process.running(), process.log()


@scenario
def helm_upgrade_fails_on_a_resource_that_reports_a_failure(stage):
    stage.cluster.run(*stage.helm(manifest(LEDGER, "books", size=1)))
    books = LEDGER.set_status(stage.api, applied(stage, LEDGER, "books"), ready())
    waiting = stage.start("--", *stage.helm(manifest(LEDGER, "books", size=2)), until="No controller has reconciled")
    still_waits(waiting, 20)  # The status still says that the first generation is ready.
    LEDGER.set_status(stage.api, books, failing(2))
    log = ends(waiting, 1, "ledger/books has stalled", "ResourceFailing", "SyncFailed", "Helm release")
    assert SECRET_WORD not in log
    stage.wait(1, "led/books", "--stall-after", "1s", "--show-logs", says=[SECRET_WORD])
    report = stage.report(1, "ledgers.wait.example.com/books", "--stall-after", "1s")
    assert SECRET_WORD not in json.dumps(report)
    assert report["workloads"][0]["cause"] == "ResourceFailing"
    assert report["items"][0]["manager"] == {"kind": "Release", "namespace": stage.namespace, "name": "shop"}


@scenario
def helm_upgrade_passes_a_resource_that_fails_at_first_and_takes_a_minute(stage):
    waiting = stage.start("--", *stage.helm(manifest(LEDGER, "books"), manifest(MONITOR, "books")),
                          until="ledger/books: ")
    books = LEDGER.set_status(stage.api, applied(stage, LEDGER, "books"), failing())
    still_waits(waiting, 10)
    LEDGER.set_status(stage.api, books, working())
    still_waits(waiting, 65)
    LEDGER.set_status(stage.api, books, ready())
    log = ends(waiting, 0, "ledger/books: ready", "servicemonitor/books: has no status to wait for")
    assert "Warning" not in log


@scenario
def a_pod_that_an_operator_makes_after_the_command_fails_the_wait(stage):
    waiting = stage.start(*stage.limit("ImageNotFound"), "--", *stage.apply(manifest(LEDGER, "books")),
                          until="ledger/books: ")
    books = LEDGER.set_status(stage.api, applied(stage, LEDGER, "books"), working())
    still_waits(waiting, 5)
    shelf = SHELF.create(stage.api, stage.namespace, "books-a", ready(), **owned_by(books))
    made = workload("StatefulSet", "books-a", MISSING)
    made["metadata"] |= owned_by(shelf)
    stage.create(made)
    eventually(lambda: "ImageNotFound" in waiting.log(), "the Pod to show")
    LEDGER.set_status(stage.api, books, ready())
    ends(waiting, 1, "ledger/books has stalled: its new Pod is held by ImageNotFound", "books-a-0")


@scenario
def a_resource_that_nothing_answers_is_not_reconciled(stage):
    LEDGER.create(stage.api, stage.namespace, "books", labels={"release": "shop"})
    LEDGER.create(stage.api, stage.namespace, "other")
    for arguments in (("-l", "release=shop"), ("-f", stage.write("books.yaml", manifest(LEDGER, "books")))):
        [only] = stage.report(1, "--stall-after", "2s", *arguments)["workloads"]
        assert (only["name"], only["cause"]) == ("books", "NotReconciled")
    stage.wait(2, "ledger/absent", says=["ledger/absent not found"])
    stage.wait(2, "leger/books", says=["did you mean ledger/books"])


@scenario
def a_release_may_install_its_own_kind_which_may_have_no_status(stage):
    note = CustomKind(f"{stage.namespace}.example.com", "Note")
    (stage.folder / "chart" / "crds").mkdir()
    stage.write("chart/crds/note.yaml", {
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": f"notes.{note.group}"},
        "spec": {"group": note.group, "scope": "Namespaced", "names": {"kind": "Note", "plural": "notes"},
                 "versions": [{"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {
                     "type": "object", "x-kubernetes-preserve-unknown-fields": True}}}]}})
    report = stage.report(0, "--", *stage.helm(manifest(note, "hello")))
    assert (states(report), report["warnings"]) == ({"hello": "RolledOut"}, [])
    assert "may yet answer" not in stage.wait(0, "note/hello").log


@scenario
def a_kind_of_which_none_has_a_status_passes_with_a_warning(stage):
    report = stage.report(0, "--stall-after", "2s", "--", *stage.apply(manifest(SETTING, "colours")))
    [warning] = report["warnings"]
    assert warning.startswith("No Setting has a status")


def changed_till(stage):
    """A Till whose status is about its first spec, its operator at zero, and the flags that tie the two."""
    stage.cluster.run(*stage.apply(manifest(TILL, "front", size=1)))
    till = TILL.set_status(stage.api, applied(stage, TILL, "front"), condition("Ready", "True"))
    stage.create(workload("Deployment", "till-operator", replicas=0))
    time.sleep(1)  # The server's times have whole seconds.
    row = {"group": TILL.group, "kind": "Till", "plural": "tills", "deployments": f"{stage.namespace}/till-operator"}
    return till, ("--config", stage.write("rows.yaml", {"customResources": [row]}))


@scenario
def an_old_status_fails_while_the_operator_is_down_and_is_called_old_otherwise(stage):
    till, config = changed_till(stage)
    upgrade = stage.apply(manifest(TILL, "front", size=2))
    [only] = stage.report(1, *config, "--stall-after", "2s", "--", *upgrade)["workloads"]
    assert (only["cause"], only["root"]["name"]) == ("NotReconciled", "till-operator")
    # Without the row, nothing tells who the operator is.
    stage.wait(0, "till/front", says=["but that status may be old", "Warning: till/front has a status that may be old"])
    TILL.set_status(stage.api, till, {"size": 2})
    assert "may be old" not in stage.wait(0, *config, "till/front").log


@scenario
def an_operator_that_comes_back_and_has_nothing_to_change_passes(stage):
    _, config = changed_till(stage)
    waiting = stage.start(*config, "--", *stage.apply(manifest(TILL, "front", size=2)),
                          until="No controller has reconciled generation 2")
    stage.cluster.run("kubectl", "scale", "-n", stage.namespace, "deployment/till-operator", "--replicas=1")
    ends(waiting, 0, "but that status may be old")


def issuing(stage, name):
    return CERTIFICATE.set_status(stage.api, applied(stage, CERTIFICATE, name),
                                  condition("Issuing", "True", "DoesNotExist"))


@scenario
def a_certificate_fails_with_the_issuer_that_it_needs(stage):
    ISSUER.create(stage.api, stage.namespace, "broken", failing())
    for kind, name, cause in (("ClusterIssuer", "absent", "ResourceMissing"), ("Issuer", "broken", "ResourceFailing")):
        CERTIFICATE.create(stage.api, stage.namespace, name, spec={"issuerRef": {"kind": kind, "name": name}})
        issuing(stage, name)
        [only] = stage.report(1, *stage.limit("ResourceFailing"), f"certificate/{name}")["workloads"]
        assert (only["root"]["kind"], only["root"]["name"], only["root"]["cause"]) == (kind, name, cause)


@scenario
def a_certificate_waits_for_an_issuer_that_a_later_hook_makes(stage):
    issuer = manifest(ISSUER, "late")
    issuer["metadata"]["annotations"] = {"helm.sh/hook": "post-install", "helm.sh/hook-weight": "1"}
    chart = stage.helm(manifest(CERTIFICATE, "web", issuerRef={"name": "late"}), issuer,
                       workload("Job", "slow", script="sleep 25", hook="post-install"))
    waiting = stage.start(*stage.limit("ResourceFailing"), "--", *chart, until="certificate/web: ")
    certificate = issuing(stage, "web")
    ISSUER.set_status(stage.api, applied(stage, ISSUER, "late"), ready())
    CERTIFICATE.set_status(stage.api, certificate, ready())
    ends(waiting, 0, "certificate/web: ready")


@scenario
def a_failure_keeps_its_clock_through_retries(stage):
    books = LEDGER.create(stage.api, stage.namespace, "books", failing())
    waiting = stage.start(*stage.limit("ResourceFailing"), "--timeout", "90s", "ledger/books", until="ledger/books: ")
    while waiting.running():
        for status in (condition("Ready", "Unknown", "Reconciling"), condition("Ready", "False", "SyncFailed")):
            LEDGER.set_status(stage.api, books, status)
            time.sleep(1.5)
    ends(waiting, 1, "ledger/books has stalled", "SyncFailed")


@scenario
def a_resource_without_a_namespace_is_followed(stage):
    name = stage.namespace
    waiting = stage.start("--stall-after", "5s", "--", *stage.helm(manifest(VAULT, name)), until=f"vault/{name}: ")
    VAULT.set_status(stage.api, applied(stage, VAULT, name), failing())
    ends(waiting, 1, f"vault/{name} has stalled", "ResourceFailing")


@scenario
def a_kind_that_may_not_be_read_gets_a_warning(stage):
    LEDGER.create(stage.api, stage.namespace, "books", failing(), labels={"release": "shop"})
    api = workload("Deployment", "api", labels={"release": "shop"})
    stage.create(api)
    account = "--kubeconfig", restricted_kubeconfig(
        stage.cluster, stage.namespace, ["pods", "deployments", "statefulsets", "daemonsets", "jobs"])
    stage.wait(0, *account, "-f", stage.write("all.yaml", api, manifest(LEDGER, "books")),
               says=["Warning: ledger/books was not followed: cannot list ledgers"])
    stage.wait(0, *account, "-l", "release=shop", says=["custom resource could not be listed"])
    stage.wait(2, *account, "ledger/books", says=["cannot list ledgers"])


@scenario
def a_service_and_a_claim_can_be_named(stage):
    stage.create(service("db"), service("nothing"), workload("Deployment", "db"), {
        "kind": "PersistentVolumeClaim", "metadata": {"name": "data"},
        "spec": {"storageClassName": "absent", "accessModes": ["ReadWriteOnce"],
                 "resources": {"requests": {"storage": "1Gi"}}}})
    stage.wait(0, "svc/db", says=["service/db: has a Ready Pod"])
    stage.wait(1, "svc/nothing", "--stall-after", "2s", says=["service/nothing has failed"])
    stage.wait(1, "pvc/data", "--stall-after", "2s", says=["persistentvolumeclaim/data has failed", "absent"])


class Canary:
    """An Argo Rollout whose first revision serves, and whose second has one Pod."""

    def __init__(self, stage, image, **metadata):
        self.stage = stage
        steps = [{"setWeight": 50}, {"pause": {"duration": "10m"}}, {"pause": {}}]
        spec = workload("Deployment", "web", image)["spec"] | {"strategy": {"canary": {"steps": steps}}}
        self.rollout = ROLLOUT.create(stage.api, stage.namespace, "web", spec=spec, **metadata)
        self.revise(1, IMAGE)
        eventually(lambda: stage.api.get("ReplicaSet", stage.namespace, "web-r1")["status"].get("readyReplicas"),
                   "the first revision", timeout=300)
        self.revise(2, image)

    def revise(self, number, image):
        made = workload("ReplicaSet", "web", image, labels={"app": "web"})
        made["metadata"] |= owned_by(self.rollout) | {
            "name": f"web-r{number}", "annotations": {"rollout.argoproj.io/revision": str(number)}}
        for labels in (made["spec"]["selector"]["matchLabels"], made["spec"]["template"]["metadata"]["labels"]):
            labels["rollouts-pod-template-hash"] = f"r{number}"
        self.stage.create(made)

    def say(self, phase, step=0, **more):
        ROLLOUT.set_status(self.stage.api, self.rollout,
                           {"observedGeneration": "1", "phase": phase, "currentStepIndex": step, **more})


@scenario
def a_rollout_is_awaited_through_a_timed_pause_and_passes_at_an_open_one(stage):
    canary = Canary(stage, IMAGE)
    canary.say("Paused", 1)
    waiting = stage.start("--stall-after", "2m", "rollout/web", until="paused for a set time")
    still_waits(waiting, 30)
    canary.say("Paused", 2)
    ends(waiting, 0, "Warning: rollout/web is paused before its end")
    canary.say("Degraded", conditions=[{"type": "Progressing", "status": "False", "reason": "RolloutAborted"}])
    stage.wait(1, "ro/web", says=["rollout/web has failed"])
    assert "rollout/web" in stage.cluster.run(PODSTALL, "startup", "-n", stage.namespace).stdout


@scenario
def a_rollout_that_stalls_gets_its_change_and_a_way_back(stage):
    Canary(stage, MISSING).say("Progressing")
    report = stage.report(1, "--stall-after", "30s", "rollout/web")
    [item] = report["items"]
    assert (item["cause"], item["workloadKind"]) == ("ImageNotFound", "Rollout")
    assert item["next"][-2:] == [f"kubectl argo rollouts abort web -n {stage.namespace}",
                                 f"kubectl argo rollouts undo web -n {stage.namespace} --to-revision=1"]


@scenario
def the_manager_at_the_top_of_the_owners_is_named(stage):
    books = LEDGER.create(stage.api, stage.namespace, "books", ready(), labels={
        "kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "flux-system"})
    made = workload("Deployment", "books", MISSING)
    made["metadata"] |= owned_by(books)
    stage.create(made)
    stage.wait(1, *stage.limit("ImageNotFound"), "deployment/books",
               says=["Manager: +Flux Kustomization flux-system/apps"])
    explained = stage.cluster.run(PODSTALL, "explain", "-n", stage.namespace, "-o", "json", check=False)
    [item] = json.loads(explained.stdout)["items"]
    assert item["manager"] == {"kind": "Kustomization", "namespace": "flux-system", "name": "apps"}


@pytest.fixture(scope="module")
def outcomes(needs_node, request):
    with Cluster.obtain(node=True) as cluster:
        for kind in (LEDGER, SHELF, VAULT, MONITOR, ROLLOUT, TILL, SETTING, CERTIFICATE, ISSUER, CLUSTER_ISSUER):
            kind.install(cluster.api)
        elsewhere = cluster.new_namespace("answered")
        for kind in (LEDGER, VAULT):  # These show that their kinds get a status.
            kind.create(cluster.api, elsewhere, elsewhere, ready())
        with run_together(request, lambda: Stage(cluster)) as started:
            yield started


@pytest.mark.parametrize("run", SCENARIOS, ids=lambda run: run.__name__)
def test_scenario(outcomes, run):
    outcomes[run].result()
