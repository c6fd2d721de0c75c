import pytest

from harness import Cluster, staging


@pytest.fixture(scope="package")
def cluster():
    """An API server alone, for the whole folder. Never a borrowed one, since its store is written to."""
    with Cluster.up() as own:
        staging.make_node(own.api)
        yield own
