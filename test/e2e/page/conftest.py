import pytest

from harness import staging

from .browser import WIDE, Browser


@pytest.fixture(scope="package")
def chromium():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium):
    """Fails the test if the page has thrown an error, or has tried what its policy forbids."""
    chromium.emulate(WIDE)
    yield chromium
    chromium.driver.get("about:blank")
    assert chromium.complaints() == []


@pytest.fixture
def namespace(api_cluster):
    return api_cluster.new_namespace()


@pytest.fixture
def stall(api_cluster, namespace):
    def make(name):
        api = api_cluster.api
        return staging.set_init_crash_loop(api, staging.make_pod(api, namespace, name, init=["migrate"]))
    return make
