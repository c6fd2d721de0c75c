"""The overhead view offers a patch only while one would free something."""
import pytest

from harness import staging
from harness.page import serve_page

from .rollouts import make_deployment, make_revision, spec_of, start


@pytest.fixture(scope="module")
def shop(api_cluster):
    api, namespace = api_cluster.api, api_cluster.new_namespace()
    for name, cpu, pods in (("web", "280m", 2), ("lean", "100m", 3), ("small", "10m", 1)):
        for pod in make_revision(api, make_deployment(api, namespace, name, cpu), pods=pods):
            start(api, pod)
    start(api, staging.make_pod(api, namespace, "bare", **spec_of("200m")))
    return namespace


@pytest.fixture(scope="module")
def url(api_cluster, shop):
    with serve_page(api_cluster, "-n", shop) as page:
        yield page.url + "#/overhead"


def test_a_patch_goes_once_it_is_applied(browser, url, api_cluster, shop):
    browser.open(f"{url}?open={shop}/Deployment/web")
    browser.find(".patch", "This patch frees 360m")
    patch = browser.find(".patch code").get_attribute("textContent")
    api_cluster.kubectl("patch", "-n", shop, "deployment/web", "-p", patch)
    browser.find(".patch", "Nothing to patch.", "Older Pods keep their requests until they are replaced")
    assert browser.texts(".patch code") == []


@pytest.mark.parametrize("row, reason", [
    ("Pod/bare", "Its requests are fixed once it exists. Change what it is made from: migrate: cpu 200m -> 100m"),
    ("Deployment/lean", "reserve nothing beyond"), ("Deployment/small", "reserve nothing beyond")])
def test_it_says_why_there_is_nothing_to_patch(browser, url, shop, row, reason):
    browser.open(f"{url}?open={shop}/{row}")
    browser.find(".patch", "Nothing to patch.", reason)
    assert browser.texts(".patch code") == []


def test_it_sorts_all_rows_by_a_column(browser, url):
    browser.open(url + "?limit=2")
    browser.expect(".opener", "web", "bare")
    assert browser.texts("[name=sort] :checked") == ["CPU and memory: highest first"]
    browser.find(".sorter", "Pods").click()
    browser.expect(".opener", "lean", "web")
    browser.expect("th[aria-sort=descending]", "Pods")
    browser.choose("sort", "-name")
    browser.expect(".opener", "web", "small")
