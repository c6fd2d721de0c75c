"""The watches of many namespaces share a few HTTP/2 connections."""
import pytest

from harness import Podstall, eventually, staging
from harness.proxy import Relay

from .drill import CONFIG, ON_TIME

# Their lists, if sent all at once, are more than the API server will queue.
NAMESPACES = 80


@pytest.fixture
def relay(drill):
    """In front of the API server, for a podstall that has reported the drill's stalls."""
    cluster = drill.account.cluster
    others = [cluster.new_namespace() for _ in range(NAMESPACES - 1)]
    binding = {"kind": "RoleBinding", "metadata": {"name": "podstall"},
               "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
               "subjects": [{"kind": "User", "name": drill.account.user}]}
    for namespace in others:
        drill.api.create(binding, namespace)
    # More than a connection's buffers hold, beside the drill's watches.
    for number in range(20):
        staging.make_pod(drill.api, others[0], f"large-{number}", metadata={"annotations": {"a": "x" * 200_000}})
    drill.stage()
    with Relay(cluster, cluster.port, network=cluster.network) as relay:
        kubeconfig = drill.account.kubeconfig(server=f"https://127.0.0.1:{relay.port}")
        config = CONFIG | {"namespaces": {"watch": [drill.namespace, *others]}}
        drill.started.append(drill.enter_context(Podstall(cluster, "--kubeconfig", kubeconfig, config=config)))
        drill.await_reports()
        yield relay


def test_changes_arrive_on_time_before_and_after_a_break(drill, relay):
    assert (drill.errors(), relay.connections() < NAMESPACES) == (0, True)
    drill.change()
    drill.await_reports(ON_TIME)
    relay.cut()
    eventually(lambda: drill.errors(resource="pods"))
    drill.make_stalled("later")
    drill.await_reports()
    assert relay.connections() < NAMESPACES


@pytest.mark.full
def test_a_connection_that_stays_open_but_carries_nothing_is_replaced(drill, relay):
    relay.lose()
    drill.change()
    drill.await_reports(180)
