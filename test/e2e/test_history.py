"""`run` and `ui` record each episode once, through faults, and `podstall history` prints it."""
import contextlib
import json
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest

from harness import PODSTALL, ROOT, Podstall, consistently, eventually
from harness.page import serve_page
from harness.proxy import Exchange, FaultProxy

FIXTURE = ROOT / "test" / "data" / "history" / "version-1.db"
BUSYBOX = "busybox:1.36"
NO_NAME = "Not A Name"
FIELDS = ["namespace", "workloadKind", "workload", "pods", "stage", "holder", "cause", "subcause", "message",
          "root", "since", "until", "outcome", "past"]
QUICK = {"limits": {"causes": {"InvalidImageName": "1s", "InitNotFinishing": "2s", "CommandNotRunnable": "0s",
                               "ContainerCrashing": "0s", "QuotaExceeded": "1s"}}}


def history(*arguments):
    return subprocess.run([PODSTALL, "history", *map(str, arguments)], capture_output=True, text=True)


def items_of(file, *arguments):
    result = history("--history", file, "-o", "json", *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["items"]


def ask(page, path):
    status, text = page.get(f"/api/v1/{path}")
    assert status == 200, text
    return json.loads(text)


def spec(image=NO_NAME, init=None, **more):
    return {"terminationGracePeriodSeconds": 1, "containers": [{"name": "app", "image": image}],
            "initContainers": [{"name": "first", "image": BUSYBOX, **init}] if init else [], **more}


class Scene:
    def __init__(self, cluster, folder):
        self.cluster, self.api, self.namespace = cluster, cluster.api, cluster.new_namespace()
        self.file, self.config = folder / "history.db", folder / "config.yaml"
        self.config.write_text(json.dumps(QUICK))

    def flags(self):
        return "-n", self.namespace, "--history", self.file, "--config", self.config

    def run(self, *more):
        return Podstall(self.cluster, *self.flags(), *more)

    def ui(self):
        return serve_page(self.cluster, *self.flags())

    def pod(self, name, *arguments, **more):
        return self.api.create({"kind": "Pod", "metadata": {"name": name}, "spec": spec(*arguments, **more)},
                               self.namespace)

    def deployment(self, name, replicas, pod_spec):
        return self.api.create({"kind": "Deployment", "metadata": {"name": name}, "spec": {
            "replicas": replicas, "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": pod_spec}}}, self.namespace)

    def mend(self, pod):
        self.cluster.kubectl("set", "image", "-n", self.namespace, f"pod/{pod['metadata']['name']}", f"app={BUSYBOX}")
        eventually(lambda: self.api.get("Pod", self.namespace, pod["metadata"]["name"])["status"]["phase"] == "Running")

    def expect(self, **outcomes):
        """Waits until each workload is there once, with this outcome. Returns the episodes by workload."""
        def read():
            items = items_of(self.file)
            assert sorted((item["workload"], item["outcome"]) for item in items) == sorted(outcomes.items())
            return {item["workload"]: item for item in items}

        return eventually(read, "the history", timeout=90)


@pytest.fixture
def scene(node_cluster, tmp_path):
    return Scene(node_cluster, tmp_path)


def test_a_stall_whose_pod_was_deleted_is_there_once_after_ui_is_killed(scene):
    with scene.ui() as page:
        pod = scene.pod("typo")
        assert scene.expect(typo="ongoing")["typo"]["until"] == ""
        scene.api.delete(pod, grace_seconds=1)
        eventually(lambda: [item["outcome"] for item in ask(page, "history")["items"]] == ["deleted"])
        served = ask(page, "history")["items"]
        assert ask(page, "status")["history"] == {"enabled": True, "problem": ""}
        page.process.stop(signal.SIGKILL)
    [episode] = items_of(scene.file)
    assert [episode] == served and list(episode) == FIELDS
    assert [episode[key] for key in ("namespace", "workloadKind", "workload", "pods", "cause", "root", "outcome")] == [
        scene.namespace, "Pod", "typo", 1, "InvalidImageName", None, "deleted"]
    assert pod["metadata"]["creationTimestamp"] <= episode["since"] <= episode["until"]


def test_a_workload_has_one_episode_which_keeps_its_root_once_that_is_mended(scene):
    scene.config.write_text(json.dumps({"limits": {"stages": {"Pending": "1s"}}}))
    with scene.run():
        volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
        scene.deployment("web", 2, spec(BUSYBOX, volumes=volumes))
        eventually(lambda: [(item["pods"], bool(item["root"])) for item in items_of(scene.file)] == [(2, True)])
        volume = scene.api.create({"kind": "PersistentVolume", "metadata": {"name": scene.namespace}, "spec": {
            "capacity": {"storage": "1Mi"}, "accessModes": ["ReadWriteOnce"],
            "hostPath": {"path": str(scene.file.parent)}}})
        scene.api.create({"kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": {
            "volumeName": scene.namespace, "accessModes": ["ReadWriteOnce"],
            "resources": {"requests": {"storage": "1Mi"}}}}, scene.namespace)
        web = scene.expect(web="recovered")["web"]
        scene.api.delete(volume)
    assert (web["workloadKind"], web["pods"], web["stage"]) == ("Deployment", 2, "Pending")
    assert (web["root"]["kind"], web["root"]["name"]) == ("PersistentVolumeClaim", "data")


def test_refused_pods_and_a_failed_job_have_their_outcomes(scene):
    with scene.run():
        scene.api.create({"kind": "Job", "metadata": {"name": "migrate"}, "spec": {"backoffLimit": 0, "template": {
            "spec": spec(BUSYBOX, {"command": ["false"]}, restartPolicy="Never")}}}, scene.namespace)
        scene.expect(migrate="failed")
        quota = scene.api.create({"kind": "ResourceQuota", "metadata": {"name": "none"},
                                  "spec": {"hard": {"pods": "0"}}}, scene.namespace)
        eventually(lambda: scene.api.get("ResourceQuota", scene.namespace, "none")["status"].get("used"))
        scene.deployment("kept", 1, spec(BUSYBOX))
        dropped = scene.deployment("dropped", 1, spec(BUSYBOX))
        assert scene.expect(migrate="failed", kept="ongoing", dropped="ongoing")["kept"]["pods"] == 0
        scene.api.delete(dropped)
        scene.expect(migrate="failed", kept="ongoing", dropped="deleted")
        scene.api.delete(quota)
        before = scene.expect(migrate="failed", kept="recovered", dropped="deleted")
    with scene.run() as podstall:  # The Job still counts as stalled.
        assert podstall.stalled(scene.namespace)
    assert scene.expect(migrate="failed", kept="recovered", dropped="deleted") == before


@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
def test_a_restart_goes_on_with_an_episode_and_does_not_guess_what_it_missed(scene, flags):
    with scene.run(*flags) as podstall:
        stays, mended, gone = (scene.pod(name) for name in ("stays", "mended", "gone"))
        scene.pod("crashes", BUSYBOX, {"command": ["false"]})
        before = scene.expect(stays="ongoing", mended="ongoing", gone="ongoing", crashes="ongoing")
        podstall.stop(signal.SIGKILL)
    scene.api.delete(gone)
    scene.mend(mended)
    with scene.run(*flags):
        after = scene.expect(stays="ongoing", mended="unknown", gone="unknown", crashes="ongoing")
        assert after["stays"]["since"] == before["stays"]["since"]
        scene.mend(stays)
        scene.expect(stays="recovered", mended="unknown", gone="unknown", crashes="ongoing")


def test_two_writers_record_once_and_either_may_die(scene):
    with scene.run() as first, scene.ui() as second:
        both, later = scene.pod("both"), scene.pod("later")
        eventually(lambda: len(first.stalled(scene.namespace)) == 2)
        eventually(lambda: sum(item["stalled"] for item in ask(second, "stalls")["items"]) == 2)
        scene.api.delete(both)
        scene.expect(both="deleted", later="ongoing")
        first.stop(signal.SIGKILL)
        scene.mend(later)
        scene.expect(both="deleted", later="recovered")
    scene.expect(both="deleted", later="recovered")


@pytest.mark.parametrize("position_lost, outcome", [(False, "deleted"), (True, "unknown")])
def test_an_outage_ends_no_episode(scene, position_lost, outcome):
    scene.cluster.kubectl("create", "clusterrolebinding", scene.namespace, "--clusterrole=cluster-admin",
                          f"--serviceaccount={scene.namespace}:default")
    token = scene.cluster.kubectl("create", "token", "default", "-n", scene.namespace).strip()
    with FaultProxy(scene.cluster) as proxy, scene.run(f"--server=https://127.0.0.1:{proxy.port}",
                                                       f"--token={token}") as podstall:
        scene.pod("stays")
        gone = scene.pod("gone")
        before = scene.expect(stays="ongoing", gone="ongoing")
        proxy.fault = lambda exchange: exchange.refuse(503)
        proxy.cut()
        eventually(lambda: podstall.metrics().sum("podstall_api_errors_total", resource="pods", code="503"))
        scene.api.delete(gone)
        consistently(lambda: {item["outcome"] for item in items_of(scene.file)} == {"ongoing"}, "no end", 2)
        answers = [Exchange.expire] if position_lost else []
        proxy.fault = lambda it: (answers.pop() if answers and (it.verb, it.resource) == ("watch", "pods")
                                  else Exchange.forward)(it)
        assert scene.expect(stays="ongoing", gone=outcome)["stays"]["since"] == before["stays"]["since"]


def test_the_file_holds_nothing_that_a_container_wrote_or_was_given(scene):
    with scene.run():
        scene.pod("writes", BUSYBOX, {"command": ["sh", "-c", "echo hunter2 | tee /dev/termination-log; exit 1"]})
        scene.pod("line", BUSYBOX, {"command": ["migrate --key hunter2"]})
        scene.pod("waits", BUSYBOX, {"command": ["sh", "-c", "until wget -q $URL; do sleep 1; done # hunter2"],
                                     "env": [{"name": "URL", "value": "http://me:hunter2@db:80/?hunter2"}]})

        def causes():
            return {item["workload"]: (item["root"] or item)["cause"] for item in items_of(scene.file)}

        eventually(lambda: causes() == {"writes": "ContainerCrashing", "line": "CommandNotRunnable",
                                        "waits": "ServiceMissing"})
    assert b"hunter2" not in scene.file.read_bytes()


def writable(podstall):
    return podstall.metrics().sum("podstall_history_writable")


def expect_to_catch_up(scene, podstall, message, repair):
    """With the file out of order, a stall begins and ends. It is recorded after `repair`."""
    pod = scene.pod("meanwhile")
    eventually(lambda: "meanwhile" in podstall.stalled(scene.namespace), "detection to go on")
    eventually(lambda: not writable(podstall) and message in podstall.log(), "the message")
    scene.api.delete(pod)
    eventually(lambda: "meanwhile" not in podstall.stalled(scene.namespace))
    assert podstall.log().count(message) == 1
    repair()
    scene.expect(before="ongoing", meanwhile="deleted")
    eventually(lambda: writable(podstall) and "is being written again" in podstall.log())


def test_a_full_disk_loses_nothing(scene, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    scene.file = disk / "history.db"
    with contextlib.ExitStack() as stack:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", disk], check=True)
        stack.callback(subprocess.run, ["umount", disk], check=True)
        podstall = stack.enter_context(scene.run())
        scene.pod("before")
        scene.expect(before="ongoing")
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(1 << 20))
        scene.expect(before="ongoing")
        expect_to_catch_up(scene, podstall, "the disk is full", (disk / "filler").unlink)


def test_a_limit_on_file_size_does_not_kill(scene):
    with scene.run() as podstall:
        def limit(size):
            resource.prlimit(podstall.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

        scene.pod("before")
        scene.expect(before="ongoing")
        limit(8192)
        expect_to_catch_up(scene, podstall, "the limit on the size of files", lambda: limit(resource.RLIM_INFINITY))


def test_a_locked_file_delays_no_decision(scene):
    with scene.run() as podstall:
        scene.pod("before")
        scene.expect(before="ongoing")
        with contextlib.closing(sqlite3.connect(scene.file, isolation_level=None)) as other:
            other.execute("BEGIN EXCLUSIVE")
            expect_to_catch_up(scene, podstall, "another program keeps it locked", other.rollback)


def test_a_newer_file_is_left_alone_until_it_is_moved_away(scene):
    shutil.copy(FIXTURE, scene.file)
    with contextlib.closing(sqlite3.connect(scene.file)) as other:
        other.execute("PRAGMA user_version = 99")
    content = scene.file.read_bytes()
    result = history("--history", scene.file)
    assert (result.returncode, result.stdout) == (2, "") and "from a newer podstall" in result.stderr
    with scene.ui() as page:
        eventually(lambda: "from a newer podstall" in ask(page, "status")["history"]["problem"])
        assert "from a newer podstall" in ask(page, "history")["problem"]

    def move_away():
        assert scene.file.read_bytes() == content
        scene.file.rename(scene.file.with_suffix(".old"))

    with scene.run() as podstall:
        scene.pod("before")
        expect_to_catch_up(scene, podstall, "from a newer podstall", move_away)


@pytest.fixture
def saved(tmp_path):
    return shutil.copy(FIXTURE, tmp_path / "saved.db")


def test_a_file_loses_episodes_only_to_limits_that_were_set_for_it(api_cluster, tmp_path, saved):
    with contextlib.closing(sqlite3.connect(saved)) as database, database:
        database.execute("DELETE FROM episodes WHERE id != (SELECT min(id) FROM episodes WHERE outcome = 'recovered')")
        [row] = database.execute("SELECT * FROM episodes")
        database.execute("DELETE FROM episodes")
        for day in range(365):
            at = int(time.time() - (day + 0.5) * 86400) * 1000
            database.execute(f"INSERT INTO episodes VALUES ({', '.join('?' * len(row))})",
                             (None, *row[1:-5], at, at, "recovered", at, at))
    year, namespace = items_of(saved), api_cluster.new_namespace()

    def log_of_ui(config=None):
        (tmp_path / "config.yaml").write_text(json.dumps(config))
        flags = ("--config", tmp_path / "config.yaml") if config else ()
        with serve_page(api_cluster, "-n", namespace, "--history", saved, *flags) as page:
            assert page.process.stop() == 0  # It writes once more before it ends.
        return page.process.log()

    assert "has no maxAge or maxSize" in log_of_ui()
    assert len(year) == 365 and items_of(saved) == year and saved.stat().st_mode & 0o777 == 0o600
    log = log_of_ui({"history": {"maxAge": "300d"}})
    assert f"deleted 65 episodes from the history {saved}, to keep to its maxAge of 300d" in log
    assert "deleted" not in log_of_ui() + log_of_ui(QUICK) + log_of_ui({"history": {"maxSize": "1Gi"}})
    assert items_of(saved) == year[:300]


def test_the_command_prints_a_table_and_filters(saved):
    assert history("--history", saved, "-n", "shop").stdout == """\
WORKLOAD         PODS   SINCE                  FOR     OUTCOME     STAGE             CAUSE              ROOT
deployment/api   1      2026-01-01T05:00:00Z   1m+     unknown     PodInitializing   ImageNotFound      -
deployment/web   2      2026-01-01T03:00:00Z   5m      deleted     Init              InitNotFinishing   \
service/db in infra (ServiceMissing)
deployment/web   3      2026-01-01T01:00:00Z   12m5s   recovered   Init              InitNotFinishing   \
service/db in infra (ServiceMissing)
"""
    assert len(items_of(saved)) == len(items_of(saved, "-A")) == len(items_of(saved, "--since", "36500d")) == 4
    assert items_of(saved, "--since", "1m") == []
    assert history("--history", saved, "-n", "none").stdout == "No stall is recorded in namespace none.\n"
    assert "it waits for Service infra/db" in history("--history", saved, "-o", "wide").stdout
    assert saved.read_bytes() == FIXTURE.read_bytes()


def test_a_full_file_is_printed_as_json_in_little_memory(saved):
    with contextlib.closing(sqlite3.connect(saved)) as database, database:
        [row] = database.execute("SELECT * FROM episodes WHERE outcome = 'recovered'")
        database.executemany(f"INSERT INTO episodes VALUES ({', '.join('?' * len(row))})",
                             ((None, *row[1:3], f"web-{number}", *row[4:]) for number in range(40_000)))
    command = [PODSTALL, "history", "--history", saved, "-o", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        head = b"".join(process.stdout.readline() for _ in range(39_000))  # It now waits for the pipe.
        status = Path(f"/proc/{process.pid}/status").read_text()
        assert len(json.loads(head + process.stdout.read())["items"]) == 40_004
    assert int(status.split("VmHWM:")[1].split()[0]) <= 32 * 1024


@pytest.mark.parametrize("arguments, message", [
    (["--history", "/nonexistent/h.db"], "there is no history at /nonexistent/h.db"),
    (["--history", ROOT], "is not a regular file"),
    (["--history", ROOT / "LICENSE"], "is not a podstall history"),
    (["--history", FIXTURE, "--since", "yesterday"], "is not a duration"),
    (["--history", FIXTURE, "-l", "app=web"], "holds no labels"),
])
def test_the_command_names_what_is_wrong(arguments, message):
    result = history(*arguments)
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr


def test_the_page_of_a_dump_shows_a_history_and_adds_nothing(node_cluster, saved):
    dump = ROOT / "test" / "data" / "stalls.yaml"
    with serve_page(node_cluster, "-f", dump, "--history", saved) as page:
        answer = ask(page, "history?since=36500d")
        assert (answer["items"], answer["more"]) == (items_of(saved), False)
        assert answer["recurring"] == [{
            "namespace": "shop", "workloadKind": "Deployment", "workload": "web", "causes": ["InitNotFinishing"],
            "count": 2, "seconds": 1025, "last": "2026-01-01T03:00:00Z"}]
        for query, workloads, more in [("limit=1", ["api"], True), ("q=SERVICEmissing+deleted", ["web"], False),
                                       ("namespace=batch&kind=Job&name=migrate", ["migrate"], False),
                                       ("q=%27%25", [], False)]:
            answer = ask(page, f"history?since=36500d&{query}")
            assert ([item["workload"] for item in answer["items"]], answer["more"]) == (workloads, more)
    assert saved.read_bytes() == FIXTURE.read_bytes()
    with serve_page(node_cluster, "-f", dump) as page:
        assert not ask(page, "history")["enabled"] and not ask(page, "status")["history"]["enabled"]
