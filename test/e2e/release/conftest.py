import pytest

from harness import Cluster, staging


@pytest.fixture(scope="module")
def cluster():
    """An API server alone, for one file. Never a borrowed one, since its store is written to."""
    with Cluster.up() as own:
        staging.make_node(own.api)
        yield own
