"""One cluster, with podstall's image on its node, for all tests of this folder."""
import os

import pytest

from harness import Cluster
from harness.shipping import assemble_image, build_image, load_image


@pytest.fixture(scope="package")
def image(needs_node, pytestconfig, tmp_path_factory):
    """The image as a `docker save` archive. With --full, the Dockerfile compiles the program too.

    The tests marked full run in other workers, which need not compile it again.
    """
    compiles = pytestconfig.getoption("--full") and "@full" not in os.environ["PYTEST_CURRENT_TEST"]
    make = build_image if compiles else assemble_image
    return make(tmp_path_factory.mktemp("image") / "image.tar")


@pytest.fixture(scope="package")
def cluster(image):
    with Cluster.obtain(node=True) as cluster:
        load_image(cluster, image)
        yield cluster
