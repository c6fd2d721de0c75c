"""With `namespaces.watch`, a fault in one namespace's watches holds up decisions only there."""
import json
import time

from harness import PODSTALL, consistently, eventually, staging
from harness.proxy import Exchange

from .drill import BEFORE, ON_TIME


def fail(drill, answer, *resources):
    """Answers the requests for these resources in the drill's namespace, and breaks their watches."""
    def hit(exchange):
        return exchange.namespace == drill.namespace and exchange.resource in resources and exchange.method == "GET"
    drill.proxy.fault = lambda it: answer(it) if hit(it) else it.forward()
    drill.proxy.cut(hit)


def test_the_pods_of_one_namespace_cannot_be_read(drill, quiet):
    drill.stage()
    drill.start()
    drill.await_reports()
    fail(drill, lambda it: it.refuse(500), "pods")
    eventually(lambda: f"no stall begins or ends in namespace {drill.namespace} " in drill.podstall.log())
    drill.change()
    quiet.expect_a_report_on_time()
    assert drill.podstall.stalled(drill.namespace) == BEFORE
    drill.proxy.heal()
    drill.await_reports()
    quiet.check_events()


def test_another_kind_is_behind_in_one_namespace(drill, quiet):
    drill.start()
    fail(drill, Exchange.hang, "events", "replicasets")
    eventually(lambda: drill.errors(resource="events"))
    drill.make_stalled("stays")
    quiet.expect_a_report_on_time()
    drill.proxy.heal()
    drill.proxy.cut()
    drill.await_reports()


def test_one_namespace_is_out_of_reach_from_the_start(drill, quiet):
    """The stall that an earlier process saw there stays one episode of the history."""
    file = drill.account.folder / "history.db"
    drill.make_stalled("stays")
    drill.start("--history", file)
    drill.await_reports()
    drill.podstall.stop()
    quiet.make_stalled("stays")
    fail(drill, lambda it: it.refuse(500), "pods")
    drill.start("--history", file, wait=False)

    def outcomes(namespace):
        saved = drill.account.cluster.run(PODSTALL, "history", "--history", file, "-n", namespace, "-o", "json")
        return [item["outcome"] for item in json.loads(saved.stdout)["items"]]
    eventually(drill.podstall.ready, timeout=15 + ON_TIME)
    quiet.await_reports(ON_TIME)
    eventually(lambda: outcomes(quiet.namespace) == ["ongoing"], timeout=ON_TIME)
    assert not drill.podstall.stalled(drill.namespace)
    assert outcomes(drill.namespace) == ["ongoing"]
    drill.proxy.heal()
    drill.await_reports()
    assert outcomes(drill.namespace) == ["ongoing"]


def test_the_watch_of_one_namespace_falls_silent_and_its_spot_check_hangs(drill, quiet):
    """The Pod "slow" gets Ready unseen."""
    silent = []

    def fault(exchange):
        if (exchange.method, exchange.resource, exchange.namespace) != ("GET", "pods", drill.namespace):
            return exchange.forward()
        exchange.forward(edit=lambda part: exchange.hang() if silent else part)
    drill.proxy.fault = fault
    pod = staging.set_init(drill.api, drill.make("slow", init=["migrate"]), staging.running())
    drill.start()
    drill.set_limit(pod, f"{int(time.time() - staging.created(pod)) + 6}s")
    drill.make_stalled("witness")
    drill.await_reports()
    silent.append(True)
    staging.set_ready(drill.api, pod)
    eventually(lambda: any(it.query.get("fieldSelector") == "metadata.name=slow" for it in drill.proxy.exchanges))

    # Its limit passes in silence too, so it needs a spot check of its own.
    late = staging.set_init(quiet.api, quiet.make("late", init=["migrate"]), staging.running())
    quiet.set_limit(late, "5s")
    quiet.expect_stall("late", "InitNotFinishing")
    quiet.await_reports(5 + ON_TIME)
    drill.check_metrics()
    drill.proxy.heal()
    drill.proxy.cut()
    drill.heal("witness")
    drill.await_reports()
    consistently(drill.check_events, "no stall", 1)
