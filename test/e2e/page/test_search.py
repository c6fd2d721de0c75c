"""Finding one's way in the list of incidents: search, counts, order and the keyboard."""
import json

import pytest
from selenium.webdriver import Keys

from harness import ROOT, eventually, staging
from harness.page import serve_controllers_page, serve_page

from .browser import PHONE, WIDE

HELD, LONE = 300, 120
LONG_AGO = "2020-01-01T00:00:00Z"
OPERATORS = ROOT / "test" / "data" / "cases" / "operators"


def owned_by(kind, name, uid=""):
    return {"ownerReferences": [
        {"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": uid or name, "controller": True}]}


def saved_pod(namespace, name, spec, status, created=LONG_AGO, **metadata):
    return {"apiVersion": "v1", "kind": "Pod",
            "metadata": {"namespace": namespace, "name": name, "uid": name, "creationTimestamp": created, **metadata},
            "spec": {"containers": [{"name": "app", "image": "app:1"}], **spec},
            "status": {"phase": "Pending", **status}}


def held_pod(number, replica):
    unbound = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "lastTransitionTime": LONG_AGO,
               "message": "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims."}
    return saved_pod("shop", f"app{number:03}-{replica}",
                     {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]},
                     {"conditions": [unbound]}, labels={"team": "blue" if number == 250 else "red"},
                     **owned_by("StatefulSet", f"app{number:03}"))


def lone_pod(number):
    created = f"2019-12-31T{23 - number // 60}:{59 - number % 60:02}:00Z"
    conditions = [{"type": kind, "status": status, "lastTransitionTime": created}
                  for kind, status in (("PodScheduled", "True"), ("Initialized", "True"), ("Ready", "False"))]
    return saved_pod("lab", f"lone{number:03}", {"nodeName": "node"}, {
        "startTime": created, "conditions": conditions,
        "containerStatuses": [staging.container_status("app", staging.waiting("InvalidImageName"))]}, created)


@pytest.fixture(scope="module")
def page(api_cluster, tmp_path_factory):
    """One claim holds 300 StatefulSets of two Pods in `shop`. In `lab`, 120 Pods are each an incident."""
    folder = tmp_path_factory.mktemp("search")
    items = [
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "spec": {},
         "metadata": {"namespace": "shop", "name": "data", "uid": "data", "creationTimestamp": LONG_AGO},
         "status": {"phase": "Pending"}},
        *(held_pod(number, replica) for number in range(HELD) for replica in range(2)), *map(lone_pod, range(LONE))]
    (folder / "dump.json").write_text(json.dumps({"kind": "List", "items": items}))
    (folder / "config.yaml").write_text("ownerLabels: [team]\n")
    with serve_page(api_cluster, "-A", "-f", folder / "dump.json", "--at", "2020-01-01T02:00:00Z",
                    "--config", folder / "config.yaml") as served:
        yield served


def expect_focus(browser, text):
    def focused():
        shown = browser.evaluate("document.activeElement.matches('a, button') && document.activeElement.innerText")
        assert shown and text in shown, shown
        return browser.evaluate("(({top}) => top >= 0 && top < innerHeight)(document.activeElement"
                                ".getBoundingClientRect())")
    eventually(focused, f"the focus to be on {text}, and in sight", timeout=10, interval=0.1)


def expect_found_replicas_to_open(browser, page, namespace):
    for name in ("web-new-x17", "web-old-x03"):  # At most one of them is the row's example.
        browser.open(f"{page.url}#/now?q=deploy/web {namespace}/{name}")
        browser.find(".incident:has(.found) h3 a").click()
        browser.find("[aria-label=Timeline] header", name)


def test_any_of_many_replicas_is_found_in_a_cluster(browser, api_cluster, namespace):
    api = api_cluster.api

    def make_owner(kind, name, **metadata):
        made = api.create({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name, **metadata}, "spec": {
            "selector": {"matchLabels": {"app": "web"}},
            "template": {"metadata": {"labels": {"app": "web"}},
                         "spec": {"containers": [{"name": "app", "image": "busybox:1.36"}]}}}}, namespace)
        return owned_by(kind, name, made["metadata"]["uid"]) | {"labels": {"app": "web"}}

    deployment = make_owner("Deployment", "web")
    for revision in ("old", "new"):
        references = make_owner("ReplicaSet", f"web-{revision}", **deployment)
        for number in range(25):
            staging.set_init_crash_loop(api, staging.make_pod(
                api, namespace, f"web-{revision}-x{number:02}", init=["migrate"], metadata=references))
    with serve_page(api_cluster, "-n", namespace, "--stall-after", "1s") as page:
        eventually(lambda: page.ask("incidents")["totals"]["stalledPods"] == 50)
        for name in (pod["metadata"]["name"] for pod in api.items("Pod", namespace)):
            [incident] = page.ask("incidents", q=name)["incidents"]
            assert [(row["foundPod"], row["pods"]) for row in incident["rows"]] == [(name, 50)]
        for words in ("web-new-x17", f"{namespace}/web-new-x17", "Pod/web-new-x17"):
            browser.open(page.url)
            browser.find(".incident")
            browser.press("/", words)
            browser.expect(".incident .found", "pod/web-new-x17")
            browser.find(".heading", "1 matching Pod stalled")
        browser.open(page.url + "#/now?q=replicaset/web-old")
        browser.find(".heading", "25 matching Pods stalled")
        expect_found_replicas_to_open(browser, page, namespace)
        browser.open(page.url + "#/startup?q=deploy/web")
        browser.find(".startups a", "not Ready").click()
        browser.find(".heading", "deployment/web", "Stalled for")
    with serve_controllers_page(api_cluster, "-n", namespace, "--stall-after", "1s") as page:
        expect_found_replicas_to_open(browser, page, namespace)


@pytest.mark.parametrize("words, pods", [
    ("app250-1", "1 matching Pod"), ("shop/app250-1", "1 matching Pod"), ("pod/app250-1", "1 matching Pod"),
    ("statefulset/app250", "2 matching Pods"), ("shop/app250", "2 matching Pods"), ("team=blue", "2 matching Pods"),
    ("sts/app250", "2 matching Pods"), ("shop/statefulsets/app250", "2 matching Pods"),
    ("po/app250-1", "1 matching Pod"), ("volume fits app250-1", "1 matching Pod")])
def test_the_row_that_matched_is_shown_however_deep(browser, page, words, pods):
    browser.open(f"{page.url}#/now?q={words}")
    browser.expect(".incident h3", "claim/data")
    browser.expect(".held .match", "statefulset/app250")
    browser.find(".heading", "1 of 121 incidents", f"{pods} stalled, in 1 workload")
    browser.emulate(PHONE)
    assert not browser.scrolls_sideways()


def test_counts_follow_the_filters(browser, page):
    browser.open(page.url)
    browser.find(".heading", "121 incidents", "720 of 720 Pods stalled, in 420 workloads")
    browser.choose("namespace", "shop")
    browser.find(".heading", "1 of 121 incidents", "600 matching Pods stalled, in 300 workloads")
    browser.find("[name=cause] option", "NoStorageClass (1)")
    assert "InvalidImageName" not in str(browser.texts("[name=cause] option"))
    browser.expect("[name=namespace] option", "All namespaces", "lab (120)", "shop (1)")
    browser.open(page.url + "#/now?q=lone01")
    browser.expect("[name=namespace] option", "All namespaces", "lab (10)")
    browser.open(page.url + "#/now?namespace=lab&owner=team=red")
    browser.expect(".empty h2", "Nothing matches these filters")
    browser.expect("h1", "0 of 121 incidents")


def test_an_empty_filtered_list_is_no_all_clear(browser, api_cluster, namespace):
    staging.set_ready(api_cluster.api, staging.make_pod(api_cluster.api, namespace, "healthy"))
    with serve_page(api_cluster, "-n", namespace) as page:
        browser.open(page.url + "#/now?q=mistyped")
        browser.expect(".empty h2:not(.good)", "Nothing matches these filters")
        browser.find(".empty button").click()
        browser.expect(".empty .good", "Nothing is stalled")


def test_every_workload_of_a_large_incident_can_be_opened_by_keyboard(browser, page):
    browser.open(page.url)
    browser.find(".held button", "and 296 more").send_keys(Keys.ENTER)
    browser.expect(".held a", *(f"statefulset/app{number:03}" for number in range(HELD)))
    expect_focus(browser, "app004")
    browser.find(".held a", "app298").send_keys("j", Keys.ENTER)
    browser.find("h1", "statefulset/app299")
    browser.driver.back()
    expect_focus(browser, "app299")
    browser.press("j", Keys.ENTER)
    expect_focus(browser, "and 296 more")


def test_show_more_goes_on_at_the_first_new_row(browser, page):
    browser.open(page.url + "#/now?namespace=lab&sort=name")
    browser.find(".rest button").send_keys(Keys.ENTER)
    expect_focus(browser, "lone100")


def test_the_search_box_and_the_filter_agree(browser, page):
    def box():
        return browser.evaluate("document.querySelector('[type=search]').value")

    browser.open(page.url)
    browser.find("h1", "121 incidents")
    browser.press("/", "lone007", Keys.ENTER)
    browser.expect(".incident h3", "pod/lone007")
    browser.press("j")
    expect_focus(browser, "lone007")
    assert box() == "lone007"
    for typed in ("", "x"):  # Also before the box has passed on what was typed.
        browser.press("/", typed, Keys.ESCAPE)
        eventually(lambda: browser.texts("h1") == ["121 incidents"])
        assert box() == "" and "q=" not in browser.driver.current_url


@pytest.mark.parametrize("sort, first", [
    ("name", "claim/data"), ("-name", "lone119"), ("-age", "lone119"), ("age", "claim/data"),
    ("-pods", "claim/data"), ("namespace", "lone000"), ("severity", "lone000")])
def test_all_incidents_are_sorted_before_the_list_is_cut(browser, page, sort, first):
    browser.open(page.url + "#/now?limit=1")
    browser.expect("[name=sort] :checked", "Severity: highest first")
    browser.choose("sort", sort)
    browser.open(browser.driver.current_url)
    browser.expect(".incident h3", first)
    assert browser.find("[name=sort]").get_attribute("value") == sort


@pytest.mark.parametrize("view", ["now", "startup", "overhead"])
def test_a_phone_shows_the_whole_name_of_the_order(browser, page, view):
    browser.emulate(PHONE)
    browser.open(f"{page.url}#/{view}")
    browser.find(".answer")
    assert not browser.evaluate("""[...document.querySelectorAll("[name=sort]")].some(shown => {
        const whole = document.body.appendChild(shown.cloneNode(true));
        whole.style.width = "max-content";
        return shown.offsetWidth < whole.offsetWidth;
    })""")


def test_a_long_stall_is_not_drawn_as_a_short_one(browser, page):
    browser.open(page.url + "#/workload?namespace=lab&kind=Pod&name=lone000")
    browser.find("[aria-label=Timeline]:has(.cut) .legend", "longer than the axis")


def test_a_bad_order_is_told_the_choices(page):
    status, text = page.get("/api/v1/incidents?sort=-size")
    assert status == 400 and "severity, age, pods, name, namespace" in text


def test_a_row_shows_its_way_through_custom_resources(browser, api_cluster):
    with serve_page(api_cluster, "-A", "-f", OPERATORS / "certificate-without-issuer.json") as saved:
        browser.open(saved.url + "#/now?q=secret/tls")
        browser.expect(".incident h3", "issuer/le")
        for size in (WIDE, PHONE):
            browser.emulate(size)
            browser.find(".held li", "deployment/web", "via secret/tls → certificate/tls")
            assert not browser.scrolls_sideways()
