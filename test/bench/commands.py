"""The rows that run a command to its end: `explain` on a cluster and on a file, and `wait`."""
import json
import statistics
import tempfile
import uuid
from pathlib import Path
from typing import Iterator

from harness import PODSTALL, Cluster, path_of, staging

from . import load
from .cost import Cost, run
from .rig import Figure, Rig, at_most
from .world import Size

_ROUNDS = 3
# kubectl's list with managed fields and without spaces; the API's, whose items name no kind; the API's with its keys
# sorted, so that its own kind comes last; and kubectl's as it is.
_FORMS = ("compact", "listed", "sorted", "indented")
_SET_UID = "00000000-0000-4000-8000-000000000000"


def _pods(scale: float) -> int:
    return max(1, round(300 * scale)) * 100


def _explain(pods: int, *arguments: object) -> Cost:
    """A figure counts only if podstall got the right answer."""
    output, cost = run(PODSTALL, "explain", "-A", *arguments, code=1)
    assert f"Stalled: {pods // 100} of {pods} Pods." in output, output[-2000:]
    return cost


def _check_items(pods: int, *arguments: object) -> Cost:
    output, cost = run(PODSTALL, "explain", "-A", "-o", "json", *arguments, code=1)
    found = sorted((int(item["name"].rpartition("-")[2]), item["stalled"], item["stage"], item["container"])
                   for item in json.loads(output)["items"])
    assert found == [(pod, True, "InitError", "migrate") for pod in range(pods) if load.is_failing(pod)], found[:5]
    return cost


def _median(costs: list[Cost]) -> Cost:
    return Cost(*(float(statistics.median(column)) for column in zip(*costs)))


def explain(rig: Rig, scale: float) -> Iterator[Figure]:
    pods = _pods(scale)
    with rig.serve(Size(pods, load.NODES)) as (_, kubeconfig):
        table = _median([_explain(pods, "--kubeconfig", kubeconfig) for _ in range(_ROUNDS)])
        items = _check_items(pods, "--kubeconfig", kubeconfig)
    yield Figure(f"explain -A, {pods:,} Pods", f"{table.mib:.1f} MiB, {table.cpu:.2f} s")
    yield at_most("peak memory, as a table or as JSON", max(table.mib, items.mib), 80, " MiB")


def _printed_pod(cluster: Cluster, state: str, form: str) -> tuple[str, str, str]:
    """The text before, of and after one Pod in that state, with marks for what differs between Pods."""
    pod, long_ago = load.pod("app-wwwww", "ppppppp", "node-nnnn", _SET_UID), staging.ago(3600)
    load.create(cluster.api, "team-ttt", pod)
    load.set_state(cluster.api, "team-ttt", pod, state, long_ago, long_ago)
    stored = cluster.api.get("Pod", "team-ttt", pod["metadata"]["name"])
    text = (cluster.api.raw("GET", path_of("Pod")).decode() if form in ("listed", "sorted") else
            cluster.kubectl("get", "pods", "-A", "-o", "json", f"--show-managed-fields={form == 'compact'}"))
    cluster.api.delete(stored)
    text = text.replace(stored["metadata"]["uid"], "uuuuuuuu")
    text = text.replace(stored["metadata"]["creationTimestamp"], long_ago)
    if form != "indented":
        text = json.dumps(json.loads(text), separators=(",", ":"), sort_keys=form == "sorted")
    start, end = text.index("[") + 1, text.rindex("}", 0, text.rindex("]")) + 1
    return text[:start], text[start:end], text[end:]


def _write_dump(path: Path, pods: int, cluster: Cluster) -> None:
    """In the form that the file is named for."""
    head, ready, tail = _printed_pod(cluster, "ready", path.stem)
    _, failing, _ = _printed_pod(cluster, "failing", path.stem)
    with path.open("w") as dump:
        for pod in range(pods):
            workload, text = pod // load.PODS_PER_WORKLOAD, failing if load.is_failing(pod) else ready
            for mark, value in (("ppppppp", f"{pod:07}"), ("wwwww", f"{workload:05}"),
                                ("team-ttt", f"team-{pod // load.PODS_PER_NAMESPACE:03}"),
                                ("node-nnnn", f"node-{pod % load.NODES:04}"),
                                ("uuuuuuuu", uuid.uuid5(uuid.NAMESPACE_DNS, f"pod-{pod}")),
                                (_SET_UID, uuid.uuid5(uuid.NAMESPACE_DNS, f"set-{workload}"))):
                text = text.replace(mark, str(value))
            dump.write(("," if pod else head) + text)
        dump.write(tail)


def _against_jq(dump: Path, pods: int) -> Iterator[Figure]:
    arguments = ("-f", dump, "--at", staging.ago(0))  # By the times in the file, the stalls have just begun.
    _check_items(pods, *arguments)
    output, jq = run("jq", ".items | length", dump, code=0)
    assert int(output) == pods
    podstall = _median([_explain(pods, *arguments) for _ in range(_ROUNDS)])
    yield Figure(f"jq, {pods:,} Pods in {dump.stat().st_size / 1e6:,.0f} MB, {dump.stem}",
                 f"{jq.mib:,.0f} MiB, {jq.cpu:.2f} s")
    yield at_most("podstall's peak memory", podstall.mib, 128, " MiB")
    if dump.stem != "indented":
        yield at_most("podstall's CPU", podstall.cpu, jq.cpu / 8, " s")
    else:
        yield Figure("podstall's CPU", f"{podstall.cpu:.2f} s, 1/{jq.cpu / podstall.cpu:.1f} of jq's")


def file(scale: float) -> Iterator[Figure]:
    pods = _pods(scale)
    with tempfile.TemporaryDirectory(prefix="podstall-bench-") as folder:
        dumps = [Path(folder) / f"{form}.json" for form in _FORMS]
        with Cluster.up() as cluster:
            load.make_namespace(cluster.api, "team-ttt")
            for dump in dumps:
                _write_dump(dump, pods, cluster)
        for dump in dumps:
            yield from _against_jq(dump, pods)


def _add_rollout(cluster: Cluster, namespace: str, app: str, replicas: int) -> None:
    """A Deployment whose Pods are all in their init container. No controller runs, so its status is written here."""
    template, began = load.pod_template(app), staging.ago(60)
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app.kubernetes.io/name": app}}, "template": template}
    metadata = {"labels": template["metadata"]["labels"], "annotations": {"deployment.kubernetes.io/revision": "1"}}
    uid = ""
    for kind, name in ("Deployment", app), ("ReplicaSet", f"{app}-{load.TEMPLATE_HASH}"):
        owners = load.owner("Deployment", app, uid) if uid else []
        made = cluster.api.create({"kind": kind, "metadata": metadata | {"name": name, "ownerReferences": owners},
                                   "spec": spec}, namespace)
        cluster.api.call("PATCH", path_of(kind, namespace, name) + "/status",
                         {"status": {"observedGeneration": 1, "replicas": replicas, "updatedReplicas": replicas}})
        uid = made["metadata"]["uid"]
    for index in range(replicas):
        pod = load.pod(app, f"{index:05}", staging.NODE, uid)
        load.create(cluster.api, namespace, pod)
        load.set_state(cluster.api, namespace, pod, "starting", began, began)


def wait(scale: float) -> Iterator[Figure]:
    """It lasts long enough for the search for roots, which lists the namespace again."""
    workloads = max(1, round(200 * scale))
    with Cluster.up() as cluster:
        staging.make_node(cluster.api)
        load.make_namespace(cluster.api, "shop")
        for index in range(workloads):
            _add_rollout(cluster, "shop", f"app-{index}", replicas=2)
        output, cost = cluster.network.call(lambda: run(
            PODSTALL, "wait", "--kubeconfig", cluster.kubeconfig, "-n", "shop", "-o", "json",
            "-l", "app.kubernetes.io/name", "--stall-after", "24h", "--timeout", "30s", code=3))
    messages = [each["message"] for each in json.loads(output)["workloads"]]
    assert len(messages) == workloads and all("; 2 Init" in message for message in messages), messages[:5]
    yield Figure(f"wait for 30 s on {workloads} Deployments", f"{cost.mib:.1f} MiB, {cost.cpu:.2f} s")
    yield at_most("peak memory", cost.mib, 96, " MiB")
