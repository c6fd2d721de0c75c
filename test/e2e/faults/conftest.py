import pytest

from harness import Cluster, staging

from .account import Account
from .drill import Drill


@pytest.fixture(scope="package")
def cluster():
    """Never borrowed, because these tests kill and pause its API server."""
    with Cluster.up() as own:
        staging.make_node(own.api)
        yield own


@pytest.fixture
def account(cluster, tmp_path):
    return Account(cluster, tmp_path)


@pytest.fixture
def drill(account):
    with Drill(account) as running:
        yield running
        for podstall in running.started:
            print(f"--- podstall\n{podstall.log()[-6000:]}")  # pytest shows it if the test has failed.


@pytest.fixture
def quiet(drill):
    return drill.add_neighbour()
