"""Which of a dump's or a support bundle's logs `explain -f` takes for the run that failed."""
import json
import subprocess

import pytest

from harness import PODSTALL
from harness.staging import ago

FAILED = "ModuleNotFoundError: No module named 'flask'"
OTHER = "mkdir: can't create directory '/cache': Read-only file system"
REMOVED = "unable to retrieve container logs for containerd://3f1a"
SAVED_AT = ago()
EXIT = {"terminated": {"exitCode": 1, "reason": "Error", "startedAt": ago(20), "finishedAt": ago(19)}}
STATES = {"waiting": {"waiting": {"reason": "CrashLoopBackOff"}}, "running": {"running": {"startedAt": ago(1)}},
          "terminated": EXIT}


def pod(state, name="api"):
    return {"kind": "Pod", "metadata": {
        "name": name, "namespace": "shop", "creationTimestamp": ago(3600),
        "ownerReferences": [{"kind": "ReplicaSet", "name": "api", "uid": "1", "controller": True}]},
        "spec": {"nodeName": "n1", "containers": [{"name": "app"}]},
        "status": {"phase": "Running", "containerStatuses": [
            {"name": "app", "restartCount": 9, "state": STATES[state], "lastState": EXIT}]}}


def bundle(folder, pods, logs):
    root = folder / "cluster-resources" / "pods"
    for name, text in logs.items():
        (root / "logs" / "shop" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "logs" / "shop" / name).write_text(text)
    (root / "shop.json").write_text(json.dumps(pods))
    return folder


def explain(*arguments):
    return subprocess.run([PODSTALL, "explain", "--at", SAVED_AT, *arguments],
                          capture_output=True, text=True, timeout=120)


def items(*arguments):
    return json.loads(explain(*arguments, "-o", "json").stdout)["items"]


@pytest.mark.parametrize("state, current, previous", [
    ("waiting", OTHER, FAILED), ("waiting", FAILED, REMOVED), ("running", OTHER, FAILED), ("terminated", FAILED, OTHER),
    ("terminated", "", FAILED)])
def test_a_bundle_gives_the_run_that_failed(tmp_path, state, current, previous):
    folder = bundle(tmp_path, [pod(state)], {"api/app.log": current, "api/app-previous.log": previous})
    [item] = items("api", "-f", folder)
    assert (item["subcause"], item["quote"], item["log"]) == ("ModuleMissing", FAILED, [FAILED])


@pytest.mark.parametrize("state, log, says", [
    ("waiting", FAILED, "flask"), ("running", FAILED, "only that of the next run was saved"),
    ("waiting", REMOVED, "the node has already removed it")])
def test_a_dump_has_only_the_current_run(tmp_path, state, log, says):
    title = "logs for container app of pod shop/api ===="
    (tmp_path / "dump").write_text(f"{json.dumps(pod(state))}\n==== START {title}\n{log}==== END {title}\n")
    table = explain("-f", tmp_path / "dump").stdout
    assert says in table and (log in table) == (says == "flask")


def test_each_pods_own_log_counts(tmp_path):
    pods = [pod("waiting", name) for name in "abc"]
    found = items("-f", bundle(tmp_path, pods, {"a/app.log": OTHER, "b/app.log": FAILED}))
    assert {item["name"]: item["quote"] for item in found} == {"a": OTHER, "b": FAILED, "c": FAILED}


def test_only_the_end_of_a_huge_log_is_held(tmp_path):
    folder = bundle(tmp_path, [pod("waiting")], {"api/app.log": ""})
    with next(folder.rglob("app.log")).open("w") as log:
        log.writelines(["served a request\n" * 65536] * 200 + [FAILED])
    # A child of this process would count this process's peak memory as its own.
    done = subprocess.run(["time", "--quiet", "--format=%M", PODSTALL, "explain", "-f", folder], capture_output=True,
                          text=True)
    assert FAILED in done.stdout
    assert int(done.stderr) < 64 * 1024


@pytest.mark.parametrize("lines", ["0", "-1", "many", "5001"])
def test_a_bad_tail_is_refused(lines):
    result = explain("-f", "-", "--tail", lines)
    assert result.returncode == 2 and "from 1 to 5000" in result.stderr
