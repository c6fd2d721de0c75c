"""Each view, over Pods that a real kubelet runs."""
import json
from pathlib import Path

import pytest
from selenium.webdriver import Keys

from harness import PODSTALL, Cluster, eventually
from harness.page import serve_controllers_page, serve_page
from harness.samples import will_stay_in_back_off

from .browser import PHONE, WIDE

WEB = "#/workload?namespace=shop&kind=Deployment&name=web"
CHECKOUT = "#/workload?namespace=payments&kind=Deployment&name=checkout"
STALLED = ".stalled .incident"
JUDGED = ("-A", "--stall-after", "15s")


@pytest.fixture(scope="module")
def cluster(needs_node):
    with Cluster.up(node=True) as cluster:
        yield cluster


def roll_out(cluster):
    def settle():
        for name in ("checkout", "ledger"):
            cluster.kubectl("rollout", "status", "-n", "payments", f"deployment/{name}", "--timeout=240s")

    cluster.kubectl("apply", "-f", Path(__file__).with_name("shop.yaml"))
    settle()
    cluster.kubectl("patch", "-n", "payments", "deployment/ledger", "--type=json", "-p", json.dumps([
        {"op": "replace", "path": "/spec/template/spec/initContainers/0/command/1", "value": "4"}]))
    settle()
    cluster.kubectl("patch", "-n", "payments", "deployment/checkout", "--type=json", "-p", json.dumps([
        {"op": "replace", "path": "/spec/template/spec/initContainers/0/env/0/value", "value": "v42"}]))


@pytest.fixture(scope="module")
def page(cluster):
    config = cluster.folder / "page.yaml"
    config.write_text("ownerLabels: [team]\n")
    with serve_page(cluster, *JUDGED, "--config", config,
                    "--history", cluster.folder / "history.db") as page:
        roll_out(cluster)
        yield page


@pytest.fixture(scope="module")
def url(page):
    return page.url


def test_now_groups_stalls_under_their_root(browser, url):
    browser.open(url)
    browser.expect(f"{STALLED} h3", "deployment/db in shop MissingSecret", "deployment/checkout in payments")
    browser.find(STALLED, "db-password", "3 workloads, 4 Pods", "deployment/api", "deployment/web")
    browser.find(STALLED, "Init container migrate exits with code 1", "1 of 2 Pods")
    assert browser.texts("h1") == ["2 incidents"]
    assert browser.texts(".contact .pill") == ["Live"]


@pytest.mark.parametrize("name, value, left", [
    ("namespace", "payments", "checkout"), ("cause", "MissingSecret", "db"), ("owner", "team=billing", "checkout")])
def test_a_filter_is_part_of_the_address(browser, url, name, value, left):
    browser.open(url)
    browser.choose(name, value)
    browser.expect(f"{STALLED} h3", f"deployment/{left}")
    browser.open(browser.driver.current_url)
    browser.expect(f"{STALLED} h3", f"deployment/{left}")
    assert browser.find(f"select[name={name}]").get_attribute("value") == value


def test_the_keyboard_is_enough(browser, url):
    browser.open(url)
    browser.expect(STALLED, "db", "checkout")
    browser.press("/", "migrate")
    browser.expect(".incident h3", "checkout")
    browser.press(Keys.ENTER, "j", Keys.ENTER)
    browser.find("h1", "deployment/checkout")
    browser.driver.back()
    eventually(lambda: browser.evaluate("document.querySelector('[type=search]')?.value") == "migrate")
    browser.press("/", "x")
    browser.find(".empty", "Nothing matches")
    browser.press(Keys.ESCAPE, "4")
    browser.find("h1", "History")
    browser.press("1")
    browser.expect(STALLED, "db", "checkout")
    browser.press("jjk", Keys.ENTER)
    browser.find("h1", "deployment/db")


def test_a_workload_shows_its_chain(browser, url):
    browser.open(url + WEB)
    browser.expect(".node", "Deployment web", "Service api", "Deployment api", "Service db", "Deployment db")
    browser.find(".log", "waiting for api")
    browser.find(".node.root:has(a)", "MissingSecret")
    browser.find(".node.root a").click()
    browser.find("h1", "deployment/db")
    browser.find(".node", "Held by it", "deployment/api", "deployment/web")


def test_a_workload_shows_what_explain_does(browser, url, cluster):
    browser.open(url + CHECKOUT)
    browser.find(".heading", "Stalled for")
    browser.find(".changes > div", "SCHEMA", "v41", "v42")
    browser.find(".log", "reading schema v42")
    browser.find(".evidence", "exit code 1")
    browser.find(".waterfall .current:has(.bar.bad):has(.bar.usual)", "init migrate")

    explained = cluster.run(PODSTALL, "explain", "-n", "payments", "deployment/checkout", "-o", "json", check=False)
    command = json.loads(explained.stdout)["items"][0]["next"][-1]
    browser.find(".copyable", command).find_element("tag name", "button").click()
    browser.find(".copyable", command, "Copied")
    assert browser.clipboard() == command


def explain(cluster, *arguments):
    return json.loads(cluster.run(PODSTALL, "explain", *JUDGED, "-o", "json", *arguments, check=False).stdout)


def test_the_api_lists_the_stalls_that_explain_does(page, cluster):
    def timeless(items):
        return sorted((item | {"since": ""} for item in items), key=lambda item: item["name"])

    def checkout_is_in_back_off():  # Or its crash loop may move on between the answers.
        return any(will_stay_in_back_off(pod, for_seconds=30) for pod in cluster.api.items("Pod", "payments"))

    eventually(checkout_is_in_back_off)
    items = explain(cluster)["items"]
    assert sorted(item["workload"] for item in items if item["stalled"]) == ["api", "checkout", "db", "web", "web"]
    with serve_page(cluster, *JUDGED) as fresh:
        assert eventually(lambda: fresh.ask("stalls"), "the page to be ready")["items"] == items
    # One that has watched the stalls begin knows more exactly when they did.
    assert timeless(page.ask("stalls")["items"]) == timeless(items)
    assert items[-1]["changes"] == [
        {"field": "initContainers[migrate].env[SCHEMA]", "from": "v41", "to": "v42"}]


def test_saved_files_have_the_same_views(browser, page, cluster, tmp_path):
    eventually(lambda: page.ask("incidents")["totals"]["stalledWorkloads"] == 4)
    dump = tmp_path / "dump.json"
    dump.write_text(cluster.kubectl(
        "get", "-A", "-o", "json", "pods,events,nodes,deployments,replicasets,services,endpointslices,networkpolicies"))
    judged = ("-f", dump, "--at", page.ask("status")["at"])
    with serve_page(cluster, *JUDGED, *judged) as saved:
        assert saved.ask("stalls") == explain(cluster, *judged)
        browser.open(saved.url)
        browser.expect(f"{STALLED} h3", "deployment/db", "deployment/checkout")
        browser.find(f"{STALLED} a", "deployment/checkout").click()
        browser.find(".changes > div", "SCHEMA", "v41", "v42")
        browser.find(".waterfall .current:has(.bar.usual)", "init migrate")
        browser.press("2")
        browser.find(".startups li", "deployment/ledger", "revision 2")
        browser.press("3")
        browser.find(".overheads tr", "deployment/ledger", "250m")


def test_the_controller_shows_nothing_that_a_container_wrote(browser, page, cluster):
    def everything(served):
        workloads = [served.ask("workload", namespace=namespace, kind="Deployment", name=name)
                     for namespace, name in (("payments", "checkout"), ("shop", "web"), ("payments", "ledger"))]
        assert not any(workload["pending"] for workload in workloads) and workloads[0]["item"]["stalled"]
        return json.dumps([*workloads, *map(served.ask, ("stalls", "incidents", "startup", "overhead", "status"))])

    # A log, a termination message, and a variable's value.
    private = ("waiting for api", "no way to", "v42")
    eventually(lambda: all(text in everything(page) for text in private))
    with serve_controllers_page(cluster, *JUDGED) as served:
        shown = eventually(lambda: everything(served))
        assert [text for text in (*private, "until nc") if text in shown] == []
        browser.open(served.url + CHECKOUT)
        browser.find(".diagnosis", "Init container migrate exits with code 1")
        browser.find(".changed", "Revision 2 changed env SCHEMA of migrate")
        assert browser.texts(".log, .evidence, .changes") == []


def test_a_healthy_workload_and_one_that_is_gone(browser, url):
    browser.open(url + CHECKOUT.replace("checkout", "ledger"))
    browser.find(".heading", "Not stalled")
    browser.find(".waterfall .done:has(.bar)", "init warm-cache")
    browser.open(url + CHECKOUT.replace("checkout", "gone"))
    browser.find(".empty", "Not found", "its history")


def test_start_up_compares_revisions(browser, url):
    browser.open(url + "#/startup")
    browser.find(".opener", "deployment/ledger").click()
    browser.open(browser.driver.current_url)
    browser.expect(".steps thead .number", "revision 2", "revision 1")
    browser.find(".steps tr", "warm-cache")
    new, old = browser.evaluate(
        "[...document.querySelectorAll('li:has(.steps) .stack .init')].map(bar => bar.offsetWidth)")
    assert new > old > 0


def test_init_overhead_gives_a_patch_that_applies(browser, url, cluster):
    browser.open(url + "#/overhead?namespace=payments")
    browser.expect(".chart figcaption", "CPU 250m", "Memory 256Mi")
    browser.expect(".exits dt", "0", "1")
    browser.find(".overheads tr", "deployment/ledger", "250m", "256Mi")
    browser.find(".opener", "ledger").click()
    browser.find(".patch .copyable button").click()
    browser.find(".patch .copyable", "Copied")
    patched = json.loads(cluster.kubectl("patch", "-n", "payments", "deployment/ledger", "--dry-run=server",
                                         "-o", "json", "-p", browser.clipboard()))
    [init] = patched["spec"]["template"]["spec"]["initContainers"]
    assert init["resources"]["requests"]["cpu"] == "50m"
    browser.find(".chart canvas")


def test_history_names_the_root(browser, url):
    browser.open(url + "#/history?q=web")
    browser.find("li.episode:has(.bar)", "deployment/web", "MissingSecret at deployment/db", "ongoing")
    browser.find(".opener", "deployment/web").click()
    browser.find(".story", "db-password")


@pytest.mark.parametrize("view, sign", [
    ("", ".held"), (WEB, ".chain"), (CHECKOUT, ".changes"), ("#/history", "li.episode"),
    ("#/startup?open=payments/Deployment/ledger", ".steps"),
    ("#/overhead?open=payments/Deployment/ledger", ".patch code"),
])
def test_every_view_fits_and_follows_the_colour_scheme(browser, url, view, sign):
    browser.open(url + view)
    browser.find(sign)
    for size, scheme in ((WIDE, "light"), (PHONE, "dark")):
        browser.emulate(size, scheme)
        eventually(lambda: not browser.scrolls_sideways(), "the view to fit", timeout=10)
        red = browser.evaluate(r"getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)[0]")
        assert (int(red) < 128) == (scheme == "dark")
    loaded = browser.evaluate("performance.getEntriesByType('resource').map(each => each.name)")
    assert loaded and all(each.startswith(url.partition("?")[0]) for each in loaded)
