"""explain on Jobs that have failed on the real kubelet, from the cluster and from a dump."""
import json

import pytest

from harness import PODSTALL, eventually

FAILS = "echo table is locked; exit 7"
JOBS = {
    "kept": (FAILS, "Never", {"backoffLimit": 1}),
    "restarted": (FAILS, "OnFailure", {"backoffLimit": 2}),
    "slow": ("sleep 600", "Never", {"activeDeadlineSeconds": 15}),
}


@pytest.fixture(scope="module")
def namespace(node_cluster):
    api, namespace = node_cluster.api, node_cluster.new_namespace("jobs")
    for name, (script, restart, spec) in JOBS.items():
        pod = {"restartPolicy": restart, "terminationGracePeriodSeconds": 1,
               "containers": [{"name": "app", "image": "busybox:1.36", "command": ["sh", "-c", script]}]}
        api.create({"kind": "Job", "metadata": {"name": name}, "spec": spec | {"template": {"spec": pod}}}, namespace)
    node_cluster.kubectl("wait", "-n", namespace, "jobs", "--all", "--for=condition=Failed", "--timeout=4m")
    eventually(lambda: len(api.items("Pod", namespace)) == 2, "the Jobs to delete their Pods")
    return namespace


@pytest.fixture(params=["cluster", "dump"])
def explain(request, node_cluster, namespace):
    live = request.param == "cluster"
    dump = "" if live else node_cluster.kubectl("get", "pods,events,jobs", "-n", namespace, "-o", "json")

    def run(*arguments):
        result = node_cluster.run(PODSTALL, "explain", *arguments, "-n", namespace, *([] if live else ["-f", "-"]),
                                  stdin=dump, check=False)
        assert result.returncode == 1, result.stdout + result.stderr
        return result.stdout

    run.live = live
    return run


def test_a_failed_job_is_explained_by_its_last_pod(explain, node_cluster, namespace):
    last = max(node_cluster.api.items("Pod", namespace), key=lambda pod: pod["metadata"]["creationTimestamp"])
    for target in ("job/kept", last["metadata"]["name"]):
        [item] = json.loads(explain(target, "-o", "json"))["items"]
        assert (item["name"], item["cause"], item["container"]) == (last["metadata"]["name"], "ContainerFailed", "app")
        assert "exited with code 7" in item["message"] and item["fix"] and item["failed"]
        assert item["log"] == (["table is locked"] if explain.live else [])
    assert "BackoffLimitExceeded" in explain("job/kept")


@pytest.mark.parametrize("job, says", [("restarted", "Container app kept failing"), ("slow", "DeadlineExceeded")])
def test_a_failed_job_is_explained_without_its_pods(explain, job, says):
    [item] = json.loads(explain(f"job/{job}", "-o", "json"))["items"]
    assert (item["kind"], item["name"], item["cause"]) == ("Job", job, "JobFailed")
    assert says in item["message"]


def test_the_table_lists_failed_jobs(explain):
    table = explain()
    assert all(f"job/{name} " in table for name in JOBS) and "Failed: 3 Jobs." in table
