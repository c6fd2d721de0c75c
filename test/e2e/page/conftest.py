import pytest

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
