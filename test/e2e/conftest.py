"""Fixtures and options for every end-to-end test. See docs/development.md."""
import os
import subprocess

import pytest
from xdist.scheduler import LoadFileScheduling

from harness import Cluster, staging
from harness.cluster import SCRIPT, can_run_node

FULL = "@full"  # Ends the ID of a test marked full, since the scheduler sees nothing else of it.


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked full")
    parser.addoption("--require-node", action="store_true",
                     help="fail, rather than skip, where a real node cannot run")


def pytest_configure():
    os.environ["PATH"] = subprocess.check_output([SCRIPT, "path"], text=True).strip()


def group_of(nodeid):
    """The test's file, or its folder if it has one. A file's slow tests are a group of their own."""
    file = nodeid.split("::")[0]
    return file + FULL if nodeid.endswith(FULL) else file.split("/")[0]


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]
    for item in items:
        if item.get_closest_marker("full"):
            item._nodeid += FULL
    # These wait the longest, so they start first: folders on a real node, tests marked full, files on a real node.
    slow = {group_of(item.nodeid) for item in items if "needs_node" in item.fixturenames or item.nodeid.endswith(FULL)}
    items.sort(key=lambda item: (group_of(item.nodeid) not in slow, group_of(item.nodeid).endswith(".py"),
                                 item.nodeid.endswith(FULL)))


class FolderScheduling(LoadFileScheduling):
    """As --dist loadfile, but a folder's files stay together, to share its fixtures."""

    def _split_scope(self, nodeid):
        return group_of(nodeid)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    return FolderScheduling(config, log)


@pytest.fixture(scope="session")
def needs_node(pytestconfig):
    """Skips the test where a real node cannot run."""
    if not can_run_node():
        give_up = pytest.fail if pytestconfig.getoption("--require-node") else pytest.skip
        give_up("a real node needs root and the right to make namespaces")


@pytest.fixture(scope="module")
def node_cluster(needs_node):
    """A cluster with a scheduler, controllers and the real kubelet of node-1."""
    with Cluster.obtain(node=True) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def api_cluster():
    """An API server alone, with the Ready Node that staged Pods are bound to."""
    with Cluster.obtain() as cluster:
        staging.make_node(cluster.api)
        yield cluster
