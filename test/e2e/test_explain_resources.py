"""`podstall explain` with custom resources, and with the other objects that can be a root."""
import json
import re
import subprocess

import pytest
import yaml

from harness import PODSTALL, ROOT, Cluster, eventually, path_of, staging
from harness.accounts import restricted_kubeconfig
from harness.proxy import Exchange, FaultProxy
from harness.resources import CustomKind, condition, owned_by

CASES = ROOT / "test" / "data" / "cases"
AT = ("--at", "2026-01-01T01:00:00Z")
GALAXY = CustomKind("sky.example.com", "Galaxy", "galaxies", ["gx"], namespaced=False, version="v1beta2")
STAR = CustomKind("sky.example.com", "Star", short_names=["st"], version="v1beta2")
PLANET = CustomKind("orbit.example.com", "Planet")
FILM_STAR = CustomKind("film.example.com", "Star")
FILM_JOB = CustomKind("film.example.com", "Job")
CERTIFICATE = CustomKind("cert-manager.io", "Certificate")
TICKET = CustomKind("kueue.x-k8s.io", "Workload", version="v1beta1")
SPARK = CustomKind("sparkoperator.k8s.io", "SparkApplication", version="v1beta2")
ROLLOUT = CustomKind("argoproj.io", "Rollout", version="v1alpha1")
HEALTHY = condition("Ready", "True")
FAILING = condition("Ready", "False", "ProvisioningFailed", "the disk could not be made", age=3600)


def from_files(*arguments, objects=()):
    return subprocess.run([PODSTALL, "explain", *arguments, *(["-f", "-"] if objects else [])], text=True,
                          input=yaml.safe_dump_all(objects), capture_output=True, timeout=120)


def saved(kind="Widget", group="example.com", status=None, **metadata):
    meta = {"name": "one", "namespace": "shop", "uid": f"{group}-{kind}", "creationTimestamp": staging.ago(),
            **metadata}
    return {"apiVersion": f"{group}/v1", "kind": kind, "metadata": meta, **({"status": status} if status else {})}


def names(result):
    assert result.returncode in (0, 1), result.stderr
    return [item["name"] for item in json.loads(result.stdout)["items"]]


def test_a_pipeline_run_leads_to_its_pending_pod():
    case = ("-n", "ci", "-f", CASES / "operators" / "tekton-assistant-on-full-node.json", *AT)
    for target in ("pipelinerun/build-81", "PipelineRuns.tekton.dev/build-81",
                   "taskrun.v1.tekton.dev/build-81-compile"):
        result = from_files(target, *case, "-o", "json")
        [item] = [item for item in json.loads(result.stdout)["items"] if item["kind"] == "Pod"]
        assert (result.returncode, item["name"], item["workloadKind"], item["topOwnerKind"], item["topOwner"]) == (
            1, "build-81-compile-pod", "TaskRun", "PipelineRun", "build-81")
    assert re.search(r"^pipelinerun/build-81 +1/1 +Pending", from_files(*case).stdout, re.MULTILINE)
    assert "did you mean pipelinerun/build-81" in from_files("pipelinrun/build-81", *case).stderr


@pytest.mark.parametrize("case, target, name", [
    ("kueue-resource-not-covered", "job/pretrain-job-0", "pretrain"),
    ("kueue-resource-not-covered", "jobset/pretrain", "pretrain"),
    ("rollout-without-controller", "svc/storefront", "storefront")])
def test_what_lacks_pods_leads_to_the_resource_that_withholds_them(case, target, name):
    result = from_files(target, "-f", CASES / "operators" / f"{case}.json", *AT, "-o", "json")
    [item] = json.loads(result.stdout)["items"]
    assert (result.returncode, item["name"], item["stage"]) == (1, name, "NotCreated")


@pytest.mark.parametrize("obj, code, words", [
    (saved(status=condition("Ready", "False", "ProvisioningFailed", "no disk")), 1, "no disk"),
    (saved(status=HEALTHY), 0, "Widget one is healthy"),
    (saved(status=HEALTHY) | {"spec": {"suspend": True}}, 0, "Widget one is paused"),
    (saved(uid=None, creationTimestamp=None), 0, "only a manifest"),
    (saved("Certificate", "cert-manager.io", uid=None, creationTimestamp=None), 0, "only a manifest"),
    (saved("Service", "serving.knative.dev", FAILING), 1, "the disk could not be made"),
    (saved("StatefulSet", status=FAILING), 1, "the disk could not be made"),
    (saved("AllowList", status=FAILING), 1, "the disk could not be made")], ids=range(8))
def test_a_file_with_one_resource(obj, code, words):
    result = from_files(f"{obj['kind'].lower()}/one", objects=[obj])
    assert result.returncode == code and words in " ".join(result.stdout.split()), result.stdout + result.stderr
    assert code == 0 or "Nothing is" not in result.stdout


def job_under(owner, name, ended, age, container="backup"):
    return {"apiVersion": "batch/v1", "kind": "Job",
            "metadata": {"name": name, "namespace": "shop", "uid": name, "creationTimestamp": staging.ago(age + 10),
                         **owned_by(owner)},
            "spec": {"template": {"spec": {"containers": [{"name": container, "image": "app"}]}}},
            "status": condition(ended, "True", age=age)}


@pytest.mark.parametrize("status, age, later, code", [
    (HEALTHY, 7200, None, 0), (HEALTHY, 300, "backup", 0), (None, 7200, "backup", 0),
    (HEALTHY, 300, None, 1), (HEALTHY, 300, "migrate", 1), (None, 7200, None, 1)], ids=range(6))
def test_a_failed_job_counts_until_its_resource_has_got_over_it(status, age, later, code):
    owner = saved(status=status)
    jobs = [job_under(owner, "first", "Failed", age)]
    if later:
        jobs.append(job_under(owner, "second", "Complete", 60, later))
    result = from_files("widget/one", objects=[owner, *jobs])
    assert result.returncode == code, result.stdout + result.stderr
    assert from_files("job/first", objects=[owner, *jobs]).returncode == 1


@pytest.mark.parametrize("spec, reason, code", [({"stopPolicy": "Hold"}, "Stopped", 0), ({}, "FlavorNotFound", 1)])
def test_an_inactive_queue_stalls_its_work_unless_it_is_on_hold(spec, reason, code):
    group = "kueue.x-k8s.io"
    objects = [
        saved("ClusterQueue", group, condition("Active", "False", reason, "closed", age=3600), namespace="")
        | {"spec": spec},
        saved("LocalQueue", group, condition("Active", "False", "ClusterQueueIsInactive", "closed", age=3600))
        | {"spec": {"clusterQueue": "one"}},
        saved("Workload", group,
              condition("QuotaReserved", "False", "Inadmissible", "ClusterQueue one is inactive", age=3600))
        | {"spec": {"queueName": "one"}}]
    for target in (["localqueue/one"], ["workload/one"], []):
        result = from_files(*target, objects=objects)
        assert result.returncode == code, result.stdout + result.stderr


def test_a_definition_in_the_files_gives_short_names():
    definition = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
                  "metadata": {"name": "x"},
                  "spec": {"group": "example.com", "names": {"kind": "Mouse", "plural": "mice", "shortNames": ["ms"]}}}
    for word in ("mice", "MS", "ms.example.com"):
        assert from_files(f"{word}/one", objects=[saved("Mouse", status=FAILING), definition]).returncode == 1


@pytest.mark.parametrize("file",
                         sorted((CASES / "roots").glob("*.json")) + sorted((CASES / "operators").glob("*.json")),
                         ids=lambda file: file.stem)
def test_each_link_of_a_chain_can_be_named(file):
    for item in json.loads(from_files("-f", file, *AT, "-o", "json").stdout)["items"]:
        for link in item["chain"]:
            has_pods = link["kind"] in ("Pod", "Deployment", "StatefulSet", "DaemonSet", "Job")
            if not has_pods or "Missing" in link["cause"]:
                assert item["name"] in names(from_files(f"{link['kind']}/{link['name']}", "-f", file, *AT, "-o",
                                                        "json"))


class Place:
    """A namespace, and `explain` in it."""

    def __init__(self, cluster):
        self.cluster, self.api, self.namespace = cluster, cluster.api, cluster.new_namespace()

    def make(self, kind, name, status=HEALTHY, **metadata):
        return kind.create(self.api, self.namespace, name, status, **metadata)

    def stuck_pod(self, name, **metadata):
        pod = staging.make_pod(self.api, self.namespace, name, metadata=metadata)
        return staging.set_waiting(self.api, pod, "CreateContainerConfigError", 'secret "db" not found')

    def explain(self, *arguments):
        return self.cluster.run(PODSTALL, "explain", "-n", self.namespace, "--stall-after", "1ms", *arguments,
                                check=False)


@pytest.fixture
def place(api_cluster):
    for kind in (GALAXY, STAR, PLANET, FILM_STAR, FILM_JOB, CERTIFICATE):
        kind.install(api_cluster.api)
    return Place(api_cluster)


def test_owners_are_walked_through_any_number_of_levels(place):
    galaxy = place.make(GALAXY, place.namespace)
    owner = place.make(STAR, "sun", **owned_by(galaxy))
    for level in range(20):
        owner = place.make(PLANET, f"planet-{level}", **owned_by(owner))
    place.stuck_pod("lander", **owned_by(owner))
    place.stuck_pod("other", **owned_by(place.make(STAR, "vega")))
    for target in ("st/sun", "Stars/sun", "star.sky.example.com/sun", "planet/planet-3", f"gx/{place.namespace}"):
        assert names(place.explain(target, "-o", "json")) == ["lander"]


def test_a_cycle_of_owners_and_a_missing_one_end_the_walk(place):
    first = place.make(PLANET, "first")
    second = place.make(PLANET, "second", **owned_by(first))
    place.api.call("PATCH", PLANET.path(place.namespace, "first"), {"metadata": owned_by(second)})
    place.stuck_pod("lander", **owned_by(second))
    place.stuck_pod("orphan", **owned_by(second | {"metadata": {"name": "gone", "uid": "1"}}))
    place.make(PLANET, "calm")
    assert names(place.explain("planet/first", "-o", "json")) == ["lander"]
    result = place.explain("planet/calm")
    assert result.returncode == 0 and "Planet calm is healthy" in result.stdout


def test_a_kind_is_told_by_which_has_the_object(place):
    place.make(STAR, "sun")
    place.make(FILM_STAR, "garbo", FAILING)
    place.make(FILM_JOB, "cut", FAILING)
    assert [place.explain(target).returncode for target in ("star/sun", "star/garbo", "job/cut")] == [0, 1, 1]
    place.make(FILM_STAR, "sun")
    for target, words in {"star/sun": "ambiguous; name star.", "plannet/x": "did you mean planet/x?",
                          "star.film/garbbo": "did you mean star/garbo?", "gx/none": "galaxy/none not found"}.items():
        result = place.explain(target)
        assert result.returncode == 2 and words in result.stderr


def test_the_table_has_the_kinds_with_a_row_in_pages(place):
    for number in range(500):
        place.make(CERTIFICATE, f"fine-{number}")
    place.make(CERTIFICATE, "last", FAILING)
    place.make(STAR, "no-row", FAILING)
    result = place.explain()
    assert result.returncode == 1 and "no-row" not in result.stdout
    assert re.search(r"^certificate/last .* NotCreated .* operator +ResourceFailing", result.stdout, re.MULTILINE)


def test_a_queued_job_is_waiting_and_not_stalled(place):
    job = place.api.create({"kind": "Job", "metadata": {"name": "train"}, "spec": {"suspend": True, "template": {
        "spec": {"restartPolicy": "Never", "containers": [{"name": "app", "image": "app"}]}}}}, place.namespace)
    place.make(TICKET.install(place.api), "job-train", condition(
        "QuotaReserved", "False", "Pending", "couldn't assign flavors to pod set main: insufficient unused quota for "
        "cpu in flavor default, 2 more needed", age=3600), **owned_by(job))
    for target in ([], ["job/train"]):
        result = place.explain(*target)
        assert result.returncode == 0 and re.search(r"^job/train .* no +gate +Queued", result.stdout, re.MULTILINE)


@pytest.mark.parametrize("labels, way_back", [
    ({}, "kubectl argo rollouts undo web -n {} --to-revision=1"),
    ({"argocd.argoproj.io/instance": "shop"}, "Revert the change in the source of Argo CD Application shop")])
def test_an_aborted_rollout_gets_its_change_and_a_way_back(place, labels, way_back):
    def spec(number, replicas):
        marks = {"app": "web", "rollouts-pod-template-hash": f"r{number}"}
        return {"replicas": replicas, "selector": {"matchLabels": marks}, "template": {
            "metadata": {"labels": marks}, "spec": {"containers": [{"name": "app", "image": f"web:{number}"}]}}}

    rollout = ROLLOUT.install(place.api).create(
        place.api, place.namespace, "web", {"phase": "Degraded", "message": "RolloutAborted: the analysis failed"},
        spec(2, 1) | {"selector": {"matchLabels": {"app": "web"}}}, labels=labels)
    for number, replicas in ((1, 1), (2, 0)):
        made = place.api.create({"kind": "ReplicaSet", "spec": spec(number, replicas), "metadata": {
            "name": f"web-r{number}", "labels": {"app": "web"}, **owned_by(rollout),
            "annotations": {"rollout.argoproj.io/revision": str(number)}}}, place.namespace)
        place.api.set_status(made, {"replicas": replicas, "readyReplicas": replicas})
    result = place.explain("rollout/web")
    said = " ".join(result.stdout.split())
    assert result.returncode == 1 and "web:1 -> web:2" in said and way_back.format(place.namespace) in said, said
    assert "rollouts abort" not in said and ("rollouts undo" in said) == (not labels)


def test_the_queues_are_read_to_tell_a_hold_from_a_fault(place):
    local = CustomKind(TICKET.group, "LocalQueue", version="v1beta1").install(place.api)
    shared = CustomKind(TICKET.group, "ClusterQueue", namespaced=False, version="v1beta1").install(place.api)
    shared.create(place.api, None, "held", condition("Active", "False", "Stopped"), spec={"stopPolicy": "Hold"})
    local.create(place.api, place.namespace, "team", condition("Active", "False", "ClusterQueueIsInactive", age=3600),
                 spec={"clusterQueue": "held"})
    TICKET.install(place.api).create(place.api, place.namespace, "train", condition(
        "QuotaReserved", "False", "Inadmissible", "ClusterQueue held is inactive", age=3600),
        spec={"queueName": "team"})
    for target in ([], ["workload/train"]):
        result = place.explain(*target)
        assert result.returncode == 0 and "Queued" in result.stdout, result.stdout


def test_a_pod_that_a_row_marks_by_label_is_taken(place):
    place.make(SPARK.install(place.api), "pi", {"applicationState": {"state": "SUBMITTED"}})
    place.stuck_pod("driver", labels={"sparkoperator.k8s.io/app-name": "pi"})
    place.stuck_pod("other", labels={"sparkoperator.k8s.io/app-name": "tau"})
    found = names(place.explain("sparkapplication/pi", "-o", "json"))
    assert "driver" in found and "other" not in found


def test_a_forbidden_kind_is_no_error_unless_it_is_named(place):
    place.make(CERTIFICATE, "tls", FAILING)
    user = ("--kubeconfig", restricted_kubeconfig(place.cluster, place.namespace, ["*"]))
    result = place.explain(*user)
    assert result.returncode == 0 and "certificate" not in result.stdout
    result = place.explain("certificate/tls", *user)
    assert result.returncode == 2 and 'grant the verb "get"' in result.stderr


def test_a_service_a_claim_a_secret_and_a_node_can_be_named(place):
    def make(kind, name, **spec):
        return place.api.create({"kind": kind, "metadata": {"name": name}, "spec": spec}, place.namespace)

    place.stuck_pod("web", labels={"app": "web"})
    for name in ("web", "nobody"):
        make("Service", name, selector={"app": name}, ports=[{"port": 80}])
    place.api.set_status(make("PersistentVolumeClaim", "data", storageClassName="absent", accessModes=["ReadWriteOnce"],
                              resources={"requests": {"storage": "1Gi"}}), {"phase": "Pending"})
    place.api.create({"kind": "ConfigMap", "metadata": {"name": "settings"}}, place.namespace)
    staging.make_node(place.api, "lost", ready="Unknown")
    for target in ("svc/web", "secret/db"):
        assert names(place.explain(target, "-o", "json")) == ["web"]
    for target, code, words in [("svc/nobody", 1, "selects app=nobody, which no Pod has"),
                                ("pvc/data", 1, "StorageClass absent, which does not exist"),
                                ("node/lost", 1, "Node lost is not Ready"), ("cm/settings", 0, "holds nothing up"),
                                ("cm/setings", 2, "did you mean configmap/settings?")]:
        result = place.explain(target, "--at", staging.ago(-600))
        assert result.returncode == code and words in result.stdout + result.stderr, result.stdout + result.stderr


def through(proxy):
    """Flags that send an administrator's requests to the proxy."""
    api, namespace = proxy.cluster.api, proxy.cluster.new_namespace()
    api.create({"kind": "ClusterRoleBinding", "metadata": {"name": namespace},
                "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
                "subjects": [{"kind": "ServiceAccount", "name": "default", "namespace": namespace}]})
    token = api.call("POST", path_of("ServiceAccount", namespace, "default") + "/token",
                     {"spec": {}})["status"]["token"]
    flags = ("--server", f"https://127.0.0.1:{proxy.port}", "--token", token)
    eventually(lambda: proxy.cluster.run("kubectl", "get", "pods", "-A", *flags), "the role to apply")
    return flags


def test_a_kind_that_cannot_be_served_is_only_noted(place):
    place.stuck_pod("web")
    with FaultProxy(place.cluster) as proxy:
        flags = through(proxy)
        proxy.fault = lambda it: it.refuse(500) if it.resource == "certificates" else Exchange.forward(it)
        result = place.explain(*flags)
    assert result.returncode == 1 and "cannot list certificates.cert-manager.io" in result.stdout


def shipped_kinds():
    rows = yaml.safe_load((ROOT / "lib" / "custom" / "rows.yaml").read_text())["rows"]
    return [CustomKind(row["group"], row["kind"], row["plural"],
                       namespaced=row.get("scope") != "Cluster") for row in rows]


def test_300_definitions_at_most_double_the_requests():
    with Cluster.up() as cluster, FaultProxy(cluster) as proxy:
        api, flags = cluster.api, through(proxy)

        def explain():
            proxy.exchanges.clear()
            return cluster.run(PODSTALL, "explain", "-A", *flags, check=False), [it.path for it in proxy.exchanges]

        def install(kinds):
            for kind in kinds:
                kind.install(api, wait=False)
            for kind in kinds:
                eventually(lambda: kind.is_served(api), f"{kind.kind} to be served", timeout=180)

        _, plain = explain()
        common = [kind for kind in shipped_kinds() if kind.group in ("cert-manager.io", "external-secrets.io")]
        others = [CustomKind(f"group{number % 40}.example.com", f"Kind{number}") for number in range(300 - len(common))]
        install(common + others)
        api.call("POST", "/apis/apiregistration.k8s.io/v1/apiservices", {
            "metadata": {"name": "v1.down.example.com"},
            "spec": {"group": "down.example.com", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1,
                     "insecureSkipTLSVerify": True, "service": {"namespace": "default", "name": "absent"}}})
        CERTIFICATE.create(api, "default", "tls", FAILING)
        result, crowded = explain()
        assert len(crowded) <= 2 * len(plain) and crowded.count("/apis") == 1, crowded
        assert "certificate/tls" in result.stdout

        # With more kinds that have a row than the count allows, each is still read, and only once.
        kinds = shipped_kinds()
        assert len(kinds) > len(plain)
        install(kinds)
        flux = [kind for kind in kinds if kind.group.endswith("fluxcd.io")]
        for kind in flux:
            kind.create(api, "default", "broken", FAILING)
        result, full = explain()
        assert all(f"{kind.kind.lower()}/broken" in result.stdout for kind in flux), result.stdout
        assert len(full) <= len(plain) + len(kinds) and len(set(full)) == len(full), full
