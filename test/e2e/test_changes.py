"""Broken rollouts on the real kubelet: what changed, what was meant, and the way back."""
import json

import pytest

from harness import PODSTALL, Podstall, annotations_of, eventually
from harness.accounts import restricted_kubeconfig

PASSWORD, TOKEN, NEW_VALUE = "hunter2-in-a-url", "open-sesame-token", "replica-mode"
BAD_TAG = "127.0.0.1:5000/shop/api:1.4.3"
SCRIPT = """echo "mode $MODE with $DB_URL and $API_TOKEN" | tee /dev/termination-log
[ "$MODE" = primary ] && exec sleep 9999
echo "unknown mode $MODE" | tee -a /dev/termination-log; exit 1"""


def variable(name, value):
    return {"env": [{"name": name, "value": value}]}


def secret(name):
    return {"env": [{"name": "DB_USER", "valueFrom": {"secretKeyRef": {"name": name, "key": "user"}}}]}


# Each workload's kind, the change to its container, and the field that is to blame.
BROKEN = {
    "env": ("deployment", {"env": [{"name": "MODE", "value": NEW_VALUE}, {"name": "API_TOKEN", "value": TOKEN + "2"},
                                   {"name": "DB_URL", "value": f"postgres://app:{PASSWORD}@db:5433/shop"}]},
            ("containers[app].env[MODE]", "primary", NEW_VALUE)),
    "secret": ("deployment", secret("db-credential"),
               ("containers[app].env[DB_USER].valueFrom.secretKeyRef.name", "db-credentials", "db-credential")),
    "tag": ("deployment", {"image": BAD_TAG} | variable("COLOUR", "blue"),
            ("containers[app].image", "busybox:1.36", BAD_TAG)),
    "set": ("statefulset", {"image": BAD_TAG}, ("containers[app].image", "busybox:1.36", BAD_TAG)),
    "agent": ("daemonset", {"image": BAD_TAG}, ("containers[app].image", "busybox:1.36", BAD_TAG)),
}

# What each workload's container and Pod spec get wrong, and what the message and the fix then say.
SLIPS = {
    "map": ({"envFrom": [{"configMapRef": {"name": "setings"}}]}, {}, "(settings does)", "setings to settings"),
    "volume": ({"volumeMounts": [{"name": "db", "mountPath": "/db"}]},
               {"volumes": [{"name": "db", "secret": {"secretName": "db-credential"}}]},
               "(db-credentials does)", "db-credential to db-credentials"),
    "key": ({"env": [{"name": "U", "valueFrom": {"secretKeyRef": {"name": "db-credentials", "key": "users"}}}]}, {},
            "(it has user)", "users to user"),
    "pull": ({"image": BAD_TAG}, {"imagePullSecrets": [{"name": "regcreds"}]}, "(regcred does)", "regcreds to regcred"),
    "account": ({}, {"serviceAccountName": "ledgr"}, "(ledger exists)", "ledgr to ledger"),
}


class Shop:
    def __init__(self, cluster):
        self.cluster, self.api, self.namespace = cluster, cluster.api, cluster.new_namespace("changes")
        self.podstall = None

    def kubectl(self, *arguments):
        return self.cluster.kubectl("-n", self.namespace, *arguments)

    def create(self, kind, name, credentials="db-credentials", container=None, pod=None, **spec):
        env = {"MODE": "primary", "API_TOKEN": TOKEN, "DB_URL": f"postgres://app:{PASSWORD}@db:5432/shop"}
        app = {"name": "app", "image": "busybox:1.36", "command": ["sh", "-c", SCRIPT],
               "env": [{"name": key, "value": value} for key, value in env.items()] + secret(credentials)["env"]}
        pod = {"containers": [app | (container or {})], "terminationGracePeriodSeconds": 0} | (pod or {})
        kind = {"deployment": "Deployment", "statefulset": "StatefulSet", "daemonset": "DaemonSet"}[kind]
        self.api.create({"kind": kind, "metadata": {"name": name}, "spec": spec | {
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": pod}}}, self.namespace)

    def change(self, kind, name, container):
        patch = {"spec": {"template": {"spec": {"containers": [{"name": "app"} | container]}}}}
        self.kubectl("patch", kind, name, "-p", json.dumps(patch))

    def roll_out(self, kind, name):
        self.kubectl("rollout", "status", f"{kind}/{name}", "--timeout=240s")

    def run(self, command, *arguments, hides=True):
        result = self.cluster.run(PODSTALL, command, *arguments, "-n", self.namespace, "--stall-after", "2s",
                                  check=False)
        assert result.returncode in (0, 1), result.stderr
        assert not hides or not any(secret in result.stdout + result.stderr for secret in (PASSWORD, TOKEN))
        return result.stdout

    def controller(self):
        return Podstall(self.cluster, "-n", self.namespace, "--stall-after", "2s")

    def await_cause(self, workload, cause):
        eventually(lambda: self.podstall.metrics().sum("podstall_stalled_pods", workload=workload, cause=cause),
                   f"{workload} to stall as {cause}", timeout=240, interval=0.5)

    def stall(self, target, *arguments):
        """The worst item of `explain -o json`, which must be stalled."""
        item = json.loads(self.run("explain", target, "-o", "json", *arguments))["items"][0]
        assert item["stalled"], item
        return item


@pytest.fixture(scope="module")
def shop(node_cluster):
    shop = Shop(node_cluster)
    for name in ("db-credentials", "short-lived"):
        shop.kubectl("create", "secret", "generic", name, f"--from-literal=user={PASSWORD}")
    with shop.controller() as shop.podstall:
        for name, (kind, _, _) in BROKEN.items():
            shop.create(kind, name)
        shop.create("deployment", "later", "short-lived")
        shop.create("deployment", "twice", strategy={"type": "Recreate"})
        for name, (kind, container, _) in BROKEN.items():
            shop.roll_out(kind, name)
            shop.change(kind, name, container)
        for name, container in (("later", variable("COLOUR", "blue")), ("twice", {"image": BAD_TAG})):
            shop.roll_out("deployment", name)
            shop.change("deployment", name, container)
        for name, cause in (("env", "ContainerCrashing"), ("secret", "MissingSecret"), ("tag", "ImageNotFound"),
                            ("set", "ImageNotFound"), ("agent", "ImageNotFound")):
            shop.await_cause(name, cause)
        yield shop


@pytest.mark.parametrize("name", BROKEN)
def test_the_change_and_the_way_back_are_named(shop, name):
    kind, _, (field, before, after) = BROKEN[name]
    undo = f"kubectl rollout undo {kind}/{name} -n {shop.namespace} --to-revision=1"
    item = shop.stall(f"{kind}/{name}")
    assert item["changes"][0] == {"field": field, "from": before, "to": after}
    assert item["undo"][0] == undo
    for command in (("explain", f"{kind}/{name}"), ("explain", item["name"]),
                    ("wait", f"{kind}/{name}", "--show-values")):
        text = shop.run(*command, hides="--show-values" not in command)
        assert f"{field}: {before} -> {after}" in text and undo in text


def test_passwords_are_masked_and_the_rest_is_shown(shop):
    text = shop.run("explain", "deployment/env")
    assert "env[DB_URL]: postgres://app:***@db:5432/shop -> postgres://app:***@db:5433/shop" in text
    assert f"mode {NEW_VALUE} with postgres://app:***@db:5433/shop and ***" in text
    assert "127" not in shop.stall("deployment/env")["fix"]


def test_a_misspelt_secret_is_set_beside_the_one_that_exists(shop):
    assert shop.stall("deployment/secret")["message"] == (
        "Container app needs Secret db-credential, which does not exist (db-credentials does).")


@pytest.fixture(scope="module")
def slips(shop):
    """A namespace of workloads that each misspell one name."""
    slips = Shop(shop.cluster)
    slips.kubectl("create", "secret", "generic", "db-credentials", f"--from-literal=user={PASSWORD}")
    slips.kubectl("create", "secret", "docker-registry", "regcred", "--docker-server=127.0.0.1:5000",
                  "--docker-username=shop", f"--docker-password={PASSWORD}")
    slips.kubectl("create", "configmap", "settings", "--from-literal=log_level=debug")
    slips.kubectl("create", "serviceaccount", "ledger")
    for name, (container, spec, _, _) in SLIPS.items():
        slips.create("deployment", name, container=container, pod=spec)
    with slips.controller() as slips.podstall:
        for name, cause in (("map", "MissingConfigMap"), ("volume", "MissingSecret"), ("key", "MissingKey"),
                            ("pull", "ImageNotFound"), ("account", "PodCreationRefused")):
            slips.await_cause(name, cause)
    return slips


@pytest.mark.parametrize("name", SLIPS)
def test_the_name_that_was_meant_is_given(slips, name):
    _, _, remark, fix = SLIPS[name]
    item = slips.stall(f"deployment/{name}")
    assert remark in item["message"] and fix in item["fix"] and item["changes"] == []


def test_saved_files_say_the_same(shop, tmp_path):
    dump = tmp_path / "dump.yaml"
    dump.write_text(shop.kubectl("get", "pods,events,deploy,rs,sts,ds,controllerrevisions,secrets", "-o", "yaml"))
    for name, (kind, _, _) in BROKEN.items():
        saved, live = shop.stall(f"{kind}/{name}", "-f", dump), shop.stall(f"{kind}/{name}")
        assert (saved["changes"], saved["undo"]) == (live["changes"], live["undo"])
    assert "(db-credentials does)" in shop.run("explain", "-f", dump)


def test_a_missing_right_costs_only_a_note(shop):
    config = restricted_kubeconfig(shop.cluster, shop.namespace, ["pods", "events", "deployments"])
    result = json.loads(shop.run("explain", "deployment/secret", "-o", "json", "--kubeconfig", config))
    item, notes = result["items"][0], " ".join(result["notes"])
    assert (item["cause"], item["changes"]) == ("MissingSecret", []) and item["message"].endswith("does not exist.")
    assert "secrets" in notes and "whether a rollout changed something: cannot list replicasets" in notes


def test_a_revision_that_never_worked_is_not_offered(shop):
    shop.await_cause("twice", "ImageNotFound")
    shop.change("deployment", "twice", {"image": BAD_TAG + "-again"})
    eventually(lambda: any("-again" in annotations_of(pod).get("message", "")
                           for pod in shop.api.items("Pod", shop.namespace, labelSelector="app=twice")))
    item = shop.stall("deployment/twice")
    assert "-again" in item["message"]
    assert item["undo"][0].endswith("--to-revision=1") and item["changes"][0]["from"] == "busybox:1.36"


def test_a_stall_after_a_good_rollout_has_no_changes(shop):
    shop.roll_out("deployment", "later")
    shop.kubectl("delete", "secret", "short-lived")
    shop.kubectl("delete", "pods", "-l", "app=later")
    shop.await_cause("later", "MissingSecret")
    item = shop.stall("deployment/later")
    assert (item["cause"], item["changes"]) == ("MissingSecret", [])
    assert "undo" not in shop.run("explain", "deployment/later")


def test_the_controller_says_what_changed_and_publishes_no_value(shop):
    def changes():
        found = {sample.labels["workload"]: sample.labels["change"]
                 for sample in shop.podstall.metrics().find("podstall_workload_change_info")}
        return found.keys() >= BROKEN.keys() and found

    found = eventually(changes)
    image = f"the image of app from busybox:1.36 to {BAD_TAG}"
    assert found["tag"] == f"revision 2 changed {image}, and env COLOUR"
    assert found["secret"] == "revision 2 changed env DB_USER"
    assert found["set"] == found["agent"] == f"the newest revision changed {image}"
    assert "env MODE" in found["env"] and "later" not in found

    annotations = [pod["metadata"].get("annotations") for pod in shop.api.items("Pod", shop.namespace)]
    published = json.dumps([annotations, shop.api.items("Event", shop.namespace), shop.podstall.get("/metrics"),
                            shop.podstall.log()])
    assert "ContainerCrashing" in published
    for value in (PASSWORD, TOKEN, NEW_VALUE, "db-credentials"):
        assert value not in published


def test_the_way_back_works(shop):
    ways = {name: shop.stall(f"{kind}/{name}")["undo"] for name, (kind, _, _) in BROKEN.items()}
    for commands in ways.values():
        shop.cluster.run("sh", "-c", commands[0])

    # The undo alone leaves a StatefulSet's Pod as it is.
    eventually(lambda: "old revision" in annotations_of(shop.api.get("Pod", shop.namespace, "set-0"))["message"])
    assert shop.stall("statefulset/set")["next"][-1] == ways["set"][1]
    shop.cluster.run("sh", "-c", ways["set"][1])
    for name, (kind, _, _) in BROKEN.items():
        shop.roll_out(kind, name)
    eventually(lambda: not any(pod.split("-")[0] in BROKEN for pod in shop.podstall.stalled(shop.namespace)))


CHART = """
apiVersion: v1
kind: ConfigMap
metadata: {name: helm-mode}
data: {MODE: "{{ .Values.mode }}"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: helmed}
spec:
  minReadySeconds: 5
  selector: {matchLabels: {app: helmed}}
  template:
    metadata: {labels: {app: helmed}, annotations: {checksum/config: "{{ sha256sum .Values.mode }}"}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - {name: app, image: "busybox:1.36", envFrom: [{configMapRef: {name: helm-mode}}],
         command: [sh, -c, '[ "$MODE" = primary ] && exec sleep 9999']}
"""


def test_helms_way_back_restores_the_configuration_past_two_broken_upgrades(shop, tmp_path):
    helmed = Shop(shop.cluster)
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates" / "all.yaml").write_text(CHART)
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: helmed, version: 1.0.0}")

    def restarted_revisions():
        return {pod["metadata"]["labels"]["pod-template-hash"] for pod in helmed.api.items("Pod", helmed.namespace)
                if any(status["restartCount"] > 1 for status in pod["status"].get("containerStatuses", []))}

    seen = set()
    for mode in ("primary", "primry", "prmary"):
        shop.cluster.run("helm", "upgrade", "--install", "shop", tmp_path, "-n", helmed.namespace, f"--set=mode={mode}")
        if mode == "primary":
            helmed.roll_out("deployment", "helmed")
        else:
            seen |= eventually(lambda: restarted_revisions() - seen, f"the Pod of {mode} to crash")
    item = json.loads(helmed.run("explain", "deployment/helmed", "-o", "json"))["items"][0]
    assert item["undo"] == [f"helm rollback shop 1 -n {helmed.namespace}"]
    shop.cluster.run("sh", "-c", item["undo"][0])
    helmed.roll_out("deployment", "helmed")
    assert helmed.api.get("ConfigMap", helmed.namespace, "helm-mode")["data"] == {"MODE": "primary"}
