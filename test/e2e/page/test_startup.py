"""The start-up view, over Pods that had started before podstall did."""
import json

import pytest

from harness import PODSTALL, staging
from harness.page import serve_page

from .rollouts import after, make_deployment, make_revision, start

ROW = ".startups > li"


def note(api, pod, reason, message, until=0):
    staging.make_event(api, pod, reason, message, fieldPath="spec.initContainers{migrate}",
                       firstTimestamp=after(pod, 0), lastTimestamp=after(pod, until))


@pytest.fixture(scope="module")
def shop(api_cluster):
    api, namespace = api_cluster.api, api_cluster.new_namespace()
    [pod] = make_revision(api, make_deployment(api, namespace, "waited"))
    note(api, pod, "Pulled", 'Container image "busybox:1.36" already present on machine', until=59)
    note(api, pod, "Failed", 'Error: secret "db" not found', until=47)
    start(api, pod, setup=59, init=8)
    start(api, *make_revision(api, make_deployment(api, namespace, "forgotten")), setup=840, init=1)

    slower = make_deployment(api, namespace, "slower")
    for number, (pull, init) in enumerate([(60, 2), (0, 15), (0, 15)], start=1):
        for pod in make_revision(api, slower, number, pods=2):
            if pull:
                note(api, pod, "Pulling", 'Pulling image "busybox:1.36"')
            start(api, pod, setup=pull, init=init)
    return namespace


@pytest.fixture(scope="module")
def url(api_cluster, shop):
    with serve_page(api_cluster, "-n", shop) as page:
        yield page.url + "#/startup"


def test_the_time_to_ready_includes_a_wait_for_a_secret(browser, url):
    browser.open(url + "?q=waited")
    browser.expect(f"{ROW} .stack i", "", "59s held up")
    browser.expect(f"{ROW} b.number", "1m7s")
    browser.find(ROW, "was held up for 59s")
    assert browser.texts(".stack .pull") == []


def test_a_gap_without_events_is_not_called_a_pull(browser, url):
    browser.open(url + "?q=forgotten")
    browser.find(".stack .unexplained", "14m pull or wait")
    browser.find(ROW, "No Event tells whether that was a pull or a wait")
    assert browser.texts(".stack .pull") == []


def test_neither_a_pull_nor_a_restart_hides_a_slower_step(browser, url):
    browser.open(url + "?q=slower")
    browser.find(f"{ROW} .warn", "init container migrate takes 15s in revision 3, up from 2s in revision 1")
    browser.expect(f"{ROW} b.number", "15s", "15s", "1m2s")


def test_the_page_says_what_the_command_does(browser, url, api_cluster, shop):
    items = json.loads(api_cluster.run(PODSTALL, "startup", "-n", shop, "-o", "json").stdout)["items"]
    assert {item["workload"]: item["revisions"][0]["seconds"] for item in items} == {
        "forgotten": 841, "slower": 15, "waited": 67}
    browser.open(url)
    for item in items:
        slower = [item["slower"]["message"]] if item["slower"] else []
        browser.find(ROW, item["workload"], *item["revisions"][0]["remarks"], *slower)


def test_it_sorts_all_rows(browser, url):
    browser.open(url + "?limit=2")
    browser.expect(".opener", "forgotten", "slower")
    assert browser.texts("[name=sort] :checked") == ["Init time per rollout: longest first"]
    browser.choose("sort", "-ready")
    browser.expect(".opener", "forgotten", "waited")
    browser.choose("sort", "-name")
    browser.expect(".opener", "waited", "slower")
