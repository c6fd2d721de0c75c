"""The commands, with their flags, exit codes, configuration keys and JSON fields."""
import json
import re
import signal

import pytest
import yaml

from harness import PODSTALL, ROOT, eventually, staging
from harness.sizing import migrating, pod

from . import DATA
from .names import CAUSES, HOLDERS, PATTERN_SOURCES, STAGES

STORED = DATA / "stored.yaml"
EXPLAIN_FIELDS = dict.fromkeys("""
    kind namespace name workloadKind workload node status stage since stallsAt holder cause container message
    unseen fix prevention""".split(), str) | dict.fromkeys("chain changes undo evidence log next".split(), list) | {
    "stalled": bool}
FLAGS = {
    "": """--cluster --user --kuberc --server --certificate-authority --tls-server-name --token --client-certificate
        --client-key --as --as-uid --as-group --insecure-skip-tls-verify --request-timeout""",
    "wait": "--filename --max-slowdown --output", "startup": "--filename --output",
    "history": "--history --since --output",
    "ui": "--filename --at --stall-after --config --listen --allow-host --page-token-file --history"}


@pytest.fixture(scope="module")
def podstall(cluster):
    def run(*arguments, code=0, **options):
        result = cluster.run(PODSTALL, *arguments, check=False, **options)
        assert result.returncode == code, result.stdout + result.stderr
        return result.stdout
    return run


@pytest.fixture(scope="module")
def shop(cluster):
    """A namespace with the Pods "ready", "starting" and "failed", each labelled with its name."""
    api, namespace = cluster.api, cluster.new_namespace("shop")
    ready, starting, failed = (
        staging.make_pod(api, namespace, name, metadata={"labels": {"app": name}}, restartPolicy="Never", **migrating())
        for name in ("ready", "starting", "failed"))
    staging.set_ready(api, ready)
    staging.set_init(api, starting, staging.running())
    api.set_status(staging.set_init(api, failed, staging.terminated(3)), {"phase": "Failed"})
    return namespace


def test_version_help_and_mistakes(podstall):
    assert podstall("--version").startswith("podstall ")
    podstall(code=2)
    for command in ("run", "explain", "wait", "overhead", "startup", "ui", "history"):
        assert command in podstall("--help")
        podstall(command, "-h")
        podstall(command, "--no-such-flag", code=2)
    for command, flags in FLAGS.items():
        assert set(re.findall(r"--[-a-z]+", podstall(*command.split(), "--help"))) >= set(flags.split())


@pytest.mark.parametrize("command", ["explain", "overhead"])
def test_the_flags_of_kubectl(cluster, podstall, shop, command):
    def workloads(*arguments, **options):
        items = json.loads(podstall(*arguments, **options))["items"]
        return [item["workload"] for item in items if item["namespace"] == shop]

    for flags in (["-n", shop, "-l", "app=starting", "-o", "json"], [f"-n={shop}", "-l=app=starting", "-o=json"],
                  ["--namespace", shop, "--selector", "app=starting", "--output", "json"],
                  ["-A", "-lapp=starting", "-ojson"], ["--all-namespaces", "--selector=app=starting", "--output=json"]):
        assert workloads(command, *flags) == ["starting"]

    context = yaml.safe_load(cluster.kubeconfig.read_text())["current-context"]
    before = ["--kubeconfig", cluster.kubeconfig, "--context", context, "-n", shop, "-l", "app=starting"]
    assert workloads(*before, command, "-o", "json", env={"KUBECONFIG": "/dev/null"}) == ["starting"]
    podstall(command, "--context", "absent", code=2)


def test_explain(podstall, shop, tmp_path):
    for target in (["ready"], ["pod/ready"], ["pod", "ready"], ["starting", "-o", "text"]):
        podstall("explain", *target, "-n", shop)
    podstall("explain", "failed", "-n", shop, code=1)
    podstall("explain", "absent", "-n", shop, code=2)

    (tmp_path / "config.yaml").write_text("limits: {stages: {Init: 1h}}")
    later = ("explain", "starting", "-n", shop, "--at", staging.ago(-1800))
    podstall(*later, code=1)
    podstall(*later, "--stall-after", "1h")
    podstall(*later, "--config", tmp_path / "config.yaml")


def test_the_json_of_explain(podstall):
    for source in (["-f", STORED], ["--filename", STORED], ["-f", "-"]):
        output = json.loads(podstall("explain", "web", "-n", "stalled", "--at", "2025-01-01T00:05:00Z", "-o", "json",
                                     *source, stdin=STORED.read_text(), code=1))
        assert output["at"] == "2025-01-01T00:05:00Z" and isinstance(output["notes"], list)
        [item] = output["items"]
        assert {field: type(item.get(field)) for field in EXPLAIN_FIELDS} == EXPLAIN_FIELDS
        assert item.items() >= {
            "kind": "Pod", "namespace": "stalled", "name": "web", "workloadKind": "Pod", "workload": "web",
            "node": staging.NODE, "status": "Init:CrashLoopBackOff", "stage": "InitError", "stalled": True,
            "since": "2025-01-01T00:00:10Z", "stallsAt": "", "holder": "init-container",
            "cause": "ContainerCrashing", "container": "migrate"}.items()


def test_the_root_in_the_json_of_explain(podstall):
    [item] = json.loads(podstall("explain", "db", "-n", "rooted", "-o", "json", "-f", STORED, code=1))["items"]
    assert item["root"].items() >= {"kind": "PersistentVolumeClaim", "namespace": "rooted", "name": "data"}.items()
    assert item["root"].keys() >= {"cause", "message"} and item["chain"]


def test_the_json_of_startup(podstall):
    output = json.loads(podstall("startup", "-f", ROOT / "test/data/cases/usual-slow-init.json", "-o", "json"))
    [item] = output["items"]
    assert item.keys() >= set("""
        namespace workloadKind workload replicas initSecondsPerRollout revisions slower event""".split())
    revision = item["revisions"][0]
    assert revision.keys() >= set("revision hash pods seconds initSeconds steps".split())
    assert revision["steps"][0].keys() >= set("step container title pods medianSeconds longestSeconds".split())


def test_every_stage_and_holder_is_still_reported(podstall):
    samples = [ROOT / "test" / "data" / name for name in ("objects", "messages.json")]
    items = json.loads(podstall("explain", "-o", "json", "--at", "2100-01-01T00:00:00Z", "-f", *samples, code=1))
    # These two take a Pod's story, and the configuration's test has their names.
    assert {item["stage"] for item in items["items"]} >= set(STAGES) - {"Finishing", "Evicted"}
    assert {item["holder"] for item in items["items"]} >= set(HOLDERS)


def test_wait(cluster, podstall, shop, tmp_path):
    (tmp_path / "config.yaml").write_text("limits: {stages: {Init: 1s}}")
    podstall("wait", "pod/ready", "-n", shop, "--timeout", "0")
    podstall("wait", "pod", "failed", "-n", shop, code=1)
    podstall("wait", "pod/absent", "-n", shop, code=2)

    endings = [(1, ["--stall-after", "1s"]), (1, ["--config", tmp_path / "config.yaml"]), (3, ["--timeout", "1s"])]
    processes = [(code, cluster.start(PODSTALL, "wait", "pod/starting", "-n", shop, *flags)) for code, flags in endings]
    for code, number in ((130, signal.SIGINT), (143, signal.SIGTERM)):
        process = cluster.start(PODSTALL, "wait", "pod/starting", "-n", shop, "--stall-after", "1h")
        eventually(process.log, "a line of progress")
        assert process.stop(number) == code
    for code, process in processes:
        assert process.wait() == code, process.log()


def test_the_outputs_of_overhead(podstall):
    manifest = json.dumps({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"},
                           "spec": {"replicas": 3, "template": {"spec": migrating()}}})

    def output(form):
        return podstall("overhead", "--filename", "-", "-o", form, stdin=manifest)

    assert "Deployment/web" in output("text") and "Deployment/web" in output("wide")
    assert "kubectl patch" in output("commands")
    assert yaml.safe_load(output("patch"))["spec"]["template"]["spec"]["initContainers"][0]["name"] == "migrate"
    podstall("overhead", "-f", DATA / "absent.yaml", code=2)

    [item] = json.loads(output("json"))["items"]
    [init] = item["initContainers"]
    assert item.items() >= {"namespace": "default", "workloadKind": "Deployment", "workload": "web", "pods": 3}.items()
    assert init["name"] == "migrate"
    amounts = (item["overheadPerPod"], init["declared"], init["recommended"])
    assert [(each["cpuMillis"], each["memoryBytes"] / 2**20) for each in amounts] == [
        (1750, 896), (2000, 1024), (250, 128)]


def test_the_reasons_of_overhead(podstall):
    guaranteed = migrating()
    for each in guaranteed["initContainers"] + guaranteed["containers"]:
        each["resources"]["limits"] = each["resources"]["requests"]
    specs = {"QoSClass": guaranteed, "LimitRange": migrating(), "Zero": migrating() | {"containers": [{"name": "app"}]},
             "PodLevelRequest": migrating() | {"resources": {"requests": {"cpu": "4"}}}}
    objects = [pod(spec, name="web", namespace=reason.lower()) for reason, spec in specs.items()]
    objects.append({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "l", "namespace": "limitrange"},
                    "spec": {"limits": [{"type": "Pod", "min": {"cpu": "1"}}]}})
    items = json.loads(podstall("overhead", "-f", "-", "-o", "json", stdin=yaml.safe_dump_all(objects)))["items"]
    assert {item["namespace"]: item["initContainers"][0]["leftAsDeclared"]["cpu"] for item in items} == {
        reason.lower(): reason for reason in specs}


def test_the_configuration(podstall, tmp_path):
    def check(config, *flags, code=0):
        (tmp_path / "config.yaml").write_text(json.dumps(config))
        podstall("run", "--check-config", "--config", tmp_path / "config.yaml", *flags, code=code)

    podstall("run", "--check-config", "--config", DATA / "outside-chart.yaml")
    check({"limits": {"stages": dict.fromkeys(STAGES, "1h30m"), "causes": dict.fromkeys(CAUSES, "2d")},
           "patterns": [{"source": source, "match": r"no (?P<subject>\S+)", "cause": "Unknown"}
                        for source in PATTERN_SOURCES],
           "x-anchors": {"any": "thing"}})
    for form, level in (("text", "debug"), ("json", "info"), ("text", "warn"), ("json", "error")):
        check({"log": {"format": form, "level": level}}, "--log-format", form, "--log-level", level)
    check({"limits": {"causes": {"NoSuchCause": "1m"}}}, code=2)
    check({"noSuchKey": True}, code=2)
