"""The controller's clock steps, its process is paused, or the cluster goes back to a backup.

In each case a quiet namespace's stall is still reported on time.
"""
import os
import shutil
import signal
import time
from pathlib import Path

import pytest

from harness import Cluster, consistently, eventually, staging
from harness.history import History
from harness.proxy import Exchange, server_tls

from .account import Account, make_authority, replace
from .drill import ON_TIME, Drill


def faked_clock(file, offset):
    """The environment of a process whose clock, and no other's, is off by what `file` says."""
    replace(file, offset)
    library, = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    return {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(file), "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1", "NO_FAKE_STAT": "1", "FAKETIME_FORCE_MONOTONIC_FIX": "0",
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}


def use_an_older_certificate(drill):
    """The cluster's own would not be valid yet for a clock that is behind."""
    folder = drill.account.folder
    make_authority(folder, "old", env=os.environ | faked_clock(folder / "yesterday", "-1d"))
    drill.proxy.tls = server_tls(folder / "old.crt", folder / "old.key")
    replace(drill.account.ca_file, (folder / "old-ca.crt").read_text())


def make_starting(drill, name, limit):
    pod = staging.set_init(drill.api, drill.make(name, init=["migrate"]), staging.running())
    drill.set_limit(pod, limit)
    return pod


def writes(drill):
    return sum(exchange.method != "GET" for exchange in drill.proxy.exchanges)


def expect_a_limit_to_pass_on_time(drill):
    pod = make_starting(drill, "late", "4s")
    drill.expect_stall("late", "InitNotFinishing")
    drill.await_reports(4 + ON_TIME)
    assert time.time() >= staging.created(pod) + 4


@pytest.mark.parametrize("step, word", [("+1h", "forward"), ("-1h", "back")])
def test_the_clock_steps(drill, quiet, step, word):
    clock = drill.account.folder / "clock"
    use_an_older_certificate(drill)
    make_starting(drill, "slow", "30m")
    drill.begin(env=faked_clock(clock, "+0"))
    before = writes(drill)
    replace(clock, step)
    eventually(lambda: f"clock has stepped {word} by 1h" in drill.podstall.log())
    drill.proxy.cut()  # So that the server is asked, and tells its time.
    consistently(lambda: drill.check_metrics() and writes(drill) == before, "nothing changes", 4)
    expect_a_limit_to_pass_on_time(quiet)
    drill.change()
    drill.await_reports()
    replace(clock, "+0")
    eventually(lambda: "agrees with this machine's clock again" in drill.podstall.log())
    drill.converge()


def test_a_clock_that_was_behind_is_put_right(drill, quiet):
    """To the process, this is also what waking from an hour's suspension looks like."""
    clock = drill.account.folder / "clock"
    use_an_older_certificate(drill)
    drill.start(env=faked_clock(clock, "-1h"))
    replace(clock, "+0")
    eventually(lambda: "clock has stepped forward" in drill.podstall.log())
    drill.make_stalled("stays")
    drill.proxy.cut()
    eventually(lambda: "agrees with this machine's clock again" in drill.podstall.log())
    expect_a_limit_to_pass_on_time(quiet)
    drill.converge()


@pytest.mark.parametrize("seconds", [12, pytest.param(70, marks=pytest.mark.full)])
def test_the_process_is_paused(drill, quiet, seconds):
    """The Pod "slow" gets Ready in time, but podstall wakes to older news first."""
    drill.begin()
    pod = make_starting(drill, "slow", "10s")
    drill.make_stalled("witness")
    drill.await_reports()
    drill.delete("witness")
    history = History(drill.api, drill.namespace)
    woken = time.monotonic() + seconds

    drill.podstall.process.signal(signal.SIGSTOP)
    for round_ in range(40):  # More than a socket holds.
        drill.api.patch(drill.pods["fine"], {"metadata": {"annotations": {"filler": f"{round_}" * 100_000}}})
    drill.api.patch(drill.pods["fine"], {"metadata": {"annotations": {"filler": None}}})
    staging.set_ready(drill.api, pod)
    drill.change()
    time.sleep(max(0, woken - time.monotonic()))  # The length of the pause is the fault.
    drill.podstall.process.signal(signal.SIGCONT)

    drill.await_reports(ON_TIME)
    assert drill.podstall.log().count("podstall or its machine was paused") == 1
    assert not history.diagnoses("slow") and len(history.diagnoses("stays")) == 1
    expect_a_limit_to_pass_on_time(quiet)
    drill.converge()


def test_nodes_are_not_ready_for_a_moment_after_an_outage(drill, quiet):
    drill.begin()
    history = History(drill.api, drill.namespace)
    drill.blind()
    try:
        staging.make_node(drill.api, ready="Unknown")
        staging.make_node(drill.api, drill.namespace)
        quiet.make_stalled("elsewhere", node=drill.namespace)
        drill.proxy.heal()
        quiet.await_reports(ON_TIME)
        drill.await_reports(ON_TIME)
    finally:
        staging.make_node(drill.api)
    drill.change()
    drill.converge()
    assert {found.get("cause") for found in history.diagnoses("stays")} <= {"ContainerCrashing", None}


def version(api):
    return int(api.call("GET", "/api/v1/nodes?limit=1")["metadata"]["resourceVersion"])


@pytest.mark.full
def test_the_server_is_restored_from_a_backup_and_passes_the_old_version(tmp_path):
    """The Pods that come and go after the backup do so on a way that the restored server never took."""
    with Cluster.up() as cluster:
        staging.make_node(cluster.api)
        with Drill(Account(cluster, tmp_path)) as drill:
            quiet = drill.add_neighbour()
            drill.begin()
            etcd = cluster.component_pid("etcd")
            data = Path(f"/proc/{etcd}/cwd/etcd/data")
            os.kill(etcd, signal.SIGSTOP)
            shutil.copytree(data, tmp_path / "backup")
            os.kill(etcd, signal.SIGCONT)
            saved = dict(drill.pods), dict(drill.causes), drill.events.copy()

            drill.heal("heals")
            drill.delete("goes")
            drill.make_stalled("never-was")
            drill.await_reports()
            drill.proxy.fault = Exchange.drop
            drill.proxy.cut()
            reached = version(drill.api)
            os.kill(etcd, signal.SIGSTOP)
            shutil.rmtree(data)
            shutil.copytree(tmp_path / "backup", data)
            for socket in cluster.folder.glob("etcd:*"):  # Or etcd could not listen again.
                socket.unlink()
            for pid in (cluster.component_pid("kube-apiserver"), etcd):
                os.kill(pid, signal.SIGKILL)
            drill.pods, drill.causes, drill.events = saved
            eventually(lambda: drill.api.raw("GET", "/readyz") and drill.api.get("Pod", drill.namespace, "goes"))

            drill.make_stalled("breaks")
            while version(drill.api) <= reached + 20:
                drill.api.patch(drill.pods["fine"], {"metadata": {"labels": {"at": str(version(drill.api))}}})
            eventually(lambda: drill.errors(verb="list", resource="pods") >= 2 * 4, "an outage of over 10 s")
            drill.proxy.heal()
            drill.await_reports()
            quiet.expect_a_report_on_time()
            assert "went back" not in drill.podstall.log()
            drill.heal("heals")  # Until then podstall, unlike a fresh start, knows that it has been Ready.
            drill.converge()
