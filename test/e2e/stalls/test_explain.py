"""`podstall explain` on the real stalls, live and from what kubectl saves of them."""
import json
import re

import pytest

from harness import PODSTALL, eventually
from harness.accounts import restricted_kubeconfig
from harness.samples import is_ready, will_stay_in_back_off

KINDS = "pods,events,nodes,namespaces,deployments,replicasets,statefulsets,daemonsets,jobs,persistentvolumeclaims"


@pytest.fixture(scope="module", autouse=True)
def settled(stalls):
    stalls.settled()


def explain(stalls, *arguments, **options):
    return stalls.cluster.run(PODSTALL, "explain", "-n", stalls.namespace, "--stall-after",
                              f"{stalls.LIMIT}s", *arguments, check=False, **options)


def items(stalls, *arguments, **options):
    result = explain(stalls, "-o", "json", *arguments, **options)
    assert result.returncode in (0, 1), result.stderr
    return {item["name"]: item for item in json.loads(result.stdout)["items"]}


def get(stalls, kinds, form):
    return stalls.cluster.kubectl("get", kinds, "-n", stalls.namespace, "-o", form)


def expect_every_stall(stalls, found):
    assert [found[name] for name in stalls.healthy if found.get(name, {}).get("stalled")] == []
    for name, want in stalls.expected.items():
        want = want | {"stalled": True}
        assert {key: found.get(name, {}).get(key) for key in want} == want, found.get(name, name)


def await_back_off(stalls, name):
    eventually(lambda: will_stay_in_back_off(stalls.pod(name)), f"{name} to wait for its restart")


def test_live(stalls):
    expect_every_stall(stalls, items(stalls))


@pytest.mark.parametrize("form", ["json", "yaml"])
def test_piped_from_kubectl(stalls, form):
    expect_every_stall(stalls, items(stalls, "-f", "-", stdin=get(stalls, KINDS, form)))


def test_without_the_history_that_a_controller_leaves(stalls):
    objects = [obj for obj in json.loads(get(stalls, KINDS, "json"))["items"]
               if obj.get("reason") not in ("PodStalled", "PodRecovered")]
    for obj in objects:
        if obj["kind"] == "Pod":
            obj["metadata"].pop("annotations", None)
    expect_every_stall(stalls, items(stalls, "-f", "-", stdin=json.dumps(objects)))


def test_saved_by_powershell_with_the_newer_event_api(stalls, tmp_path):
    for name, kinds in (("rest", "pods,nodes,replicasets"), ("events", "events.v1.events.k8s.io")):
        text = get(stalls, kinds, "yaml").replace("\n", "\r\n")
        (tmp_path / f"{name}.yaml").write_bytes(text.encode("utf-16"))
    expect_every_stall(stalls, items(stalls, "-f", tmp_path / "events.yaml", tmp_path / "rest.yaml"))


@pytest.mark.parametrize("form, as_folder", [("json", False), ("yaml", True)])
def test_cluster_info_dump(stalls, tmp_path, form, as_folder):
    dump = tmp_path / "dump"
    await_back_off(stalls, "init-fails")
    text = stalls.cluster.kubectl("cluster-info", "dump", "--namespaces", stalls.namespace, "-o", form,
                                  *(["--output-directory", dump] if as_folder else []))
    if not as_folder:
        dump.write_text(text)
    assert "NXDOMAIN" in explain(stalls, "-f", dump, "init-fails").stdout
    expect_every_stall(stalls, items(stalls, "-f", dump))


def test_each_pod_by_name_has_the_same_diagnosis(stalls):
    found = items(stalls, "deploy", "never-created")
    for name in {*stalls.expected, *stalls.healthy} - {"never-created"}:
        found |= items(stalls, name)
    expect_every_stall(stalls, found)


def test_status_is_what_the_server_prints(stalls):
    table = stalls.api.table(stalls.namespace)
    saved = json.dumps({"kind": "PodList", "items": [pod for _, pod in table.values()]})
    for name, (status, _) in table.items():
        assert items(stalls, name, "-f", "-", stdin=saved)[name]["status"] == status


def test_the_table_puts_stalls_first(stalls):
    result = explain(stalls)
    assert result.returncode == 1
    assert re.search(r"^pod/bad-tag +1/1 +\w+ +PodInitializing +\w+ +yes +registry +ImageNotFound$",
                     result.stdout, re.MULTILINE), result.stdout
    assert re.search(r"^deployment/never-created .* NotCreated ", result.stdout, re.MULTILINE)
    assert "pod/healthy" not in result.stdout
    assert explain(stalls, "-l", "app=nothing").returncode == 0
    assert list(items(stalls, "-l", "app=never-created")) == ["never-created"]
    assert items(stalls, "-A")["too-big"]["cause"] == "InsufficientResources"


def test_one_pod_shows_the_log_of_the_container_at_fault(stalls):
    await_back_off(stalls, "init-fails")
    result = explain(stalls, "init-fails")
    text = result.stdout
    assert result.returncode == 1
    assert re.search(r"Log of waitfor.*\n(.*\n)*.*NXDOMAIN", text), text
    assert re.search(r"init waitfor +waiting", text)
    assert re.search(f"kubectl .*logs .*{stalls.namespace}|kubectl .*{stalls.namespace}.* logs", text)
    assert items(stalls, "init-fails-for-good")["init-fails-for-good"]["log"] == [
        "relation users already exists"]


def test_a_healthy_pod_shows_where_its_time_went(stalls):
    eventually(lambda: is_ready(stalls.pod("healthy")))
    result = explain(stalls, "healthy")
    assert result.returncode == 0
    steps = re.findall(r"^ +(\w+(?: \w+)?) +done +\+\w+ +(\w+)", result.stdout, re.MULTILINE)
    assert [name for name, _ in steps] == [
        "PodScheduled", "PodReadyToStartContainers", "init first", "init second", "Initialized",
        "container app", "ContainersReady", "Ready"], result.stdout
    assert dict(steps)["init second"] not in ("0s", "1s", "2s")  # It sleeps for 3 s.


def test_what_rbac_hides_is_named_and_the_rest_goes_on(stalls):
    pods_only = restricted_kubeconfig(stalls.cluster, stalls.namespace, ["pods"])
    result = explain(stalls, "init-fails", "--kubeconfig", pods_only)
    assert result.returncode == 1, result.stderr
    assert "ContainerCrashing" in result.stdout and "NXDOMAIN" not in result.stdout
    assert re.search(r"Could not see it: .*pods/log", result.stdout)
    assert re.search(r"Could not see .*events, nodes", result.stdout)
    assert items(stalls, "--kubeconfig", pods_only)["bad-tag"]["cause"] == "ImageNotFound"

    result = explain(stalls, "--kubeconfig", restricted_kubeconfig(stalls.cluster, stalls.namespace, ["events"]))
    assert result.returncode == 2 and "list pods" in result.stderr


def test_escapes_in_a_log_do_not_reach_the_terminal(stalls):
    namespace = stalls.cluster.new_namespace()
    script = r"printf '\033[2J\033]0;title\007red\033[31m \377 alert\n' | tee /dev/termination-log; exit 1"
    stalls.api.create({"kind": "Pod", "metadata": {"name": "loud"}, "spec": {
        "restartPolicy": "Never",
        "containers": [{"name": "app", "image": "busybox:1.36", "command": ["sh", "-c", script]}]}}, namespace)
    eventually(lambda: stalls.api.get("Pod", namespace, "loud")["status"]["phase"] == "Failed")
    text = stalls.cluster.run(PODSTALL, "explain", "loud", "-n", namespace, check=False).stdout
    assert "Container app exited with code 1" in text and "red \ufffd alert\n" in text
    assert not re.search("[\x00-\x09\x0b-\x1f]", text)


@pytest.mark.parametrize("arguments, message", [
    (["init-fail"], "did you mean pod/init-fails"),
    (["sts/absent"], "statefulset/absent not found"),
    (["-n", "no-such-namespace"], 'namespace "no-such-namespace" does not exist')])
def test_a_wrong_name_is_an_error_and_not_an_all_clear(stalls, arguments, message):
    scope = [] if "-n" in arguments else ["-n", stalls.namespace]
    result = stalls.cluster.run(PODSTALL, "explain", *scope, *arguments, check=False)
    assert result.returncode == 2 and message in result.stderr


def test_as_a_kubectl_plugin(stalls):
    path = f"{PODSTALL.parent}:{stalls.cluster.env['PATH']}"
    result = stalls.cluster.run("kubectl", "podstall", "explain", "gated", "-n", stalls.namespace,
                                env={"PATH": path}, check=False)
    assert "SchedulingGated" in result.stdout, result.stderr
