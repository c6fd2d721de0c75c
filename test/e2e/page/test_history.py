"""The history's view: one episode for one wait, roots that are past, exit codes, and the order of its lists."""
import contextlib
import json
import shutil
import sqlite3
import time

from harness import PODSTALL, ROOT, eventually, staging
from harness.page import serve_page

from .browser import PHONE

EXITS = ".exit-chart li:has(.track)"


def test_a_late_kubelet_makes_no_episode_and_splits_none(browser, api_cluster, namespace, tmp_path):
    api = api_cluster.api
    with serve_page(api_cluster, "-n", namespace, "--stall-after", "3s", "--history", tmp_path / "history.db") as page:
        late, slow = (staging.make_pod(api, namespace, name, init=["migrate"]) for name in ("late", "slow"))
        for pod in (late, slow):
            staging.set_init(api, pod, staging.running(pod["metadata"]["creationTimestamp"]))
        browser.open(page.url + "#/history?sort=workload")
        browser.expect("li.episode", "pod/late", "pod/slow")
        began = page.ask("history", name="slow")["items"][0]["since"]

        staging.set_ready(api, late)  # It dates the end of init at the Pod's creation.
        staging.set_pod_status(api, slow, "Running", "Initialized",
                               [staging.container_status("migrate", staging.terminated(0), ready=True)],
                               [staging.container_status("app", staging.running())])
        eventually(lambda: [(it["workload"], it["stage"], it["since"]) for it in page.ask("history")["items"]] == [
            ("slow", "NotReady", began)])
        browser.expect("li.episode", "ongoing")
        assert not browser.texts(".recurring")
        api.delete(slow, grace_seconds=0)
        browser.expect("li.episode", "deleted")


def test_a_mended_root_is_past(browser, api_cluster, namespace, tmp_path):
    api, file = api_cluster.api, tmp_path / "history.db"
    pod = staging.make_pod(api, namespace, "web", initContainers=[{
        "name": "wait", "image": "busybox:1.36", "command": ["sh", "-c", "until nslookup db; do sleep 1; done"]}])
    staging.set_init(api, pod, staging.running())
    with serve_page(api_cluster, "-n", namespace, "--stall-after", "1s", "--history", file) as page:
        browser.open(page.url + "#/history")
        browser.find("li.episode", "ServiceMissing at service/db", "ongoing")
        assert "was " not in browser.texts("li.episode")[0]
        api.create({"kind": "Service", "metadata": {"name": "db"}, "spec": {"ports": [{"port": 80}]}}, namespace)
        browser.find("li.episode", "was ServiceMissing at service/db", "ongoing")
        browser.find(".opener").click()
        browser.find(".story", "This root no longer holds it.", "Earlier: Service")
        assert "was service/db (ServiceMissing)" in api_cluster.run(PODSTALL, "history", "--history", file).stdout
        [item] = json.loads(api_cluster.run(PODSTALL, "history", "--history", file, "-o", "json").stdout)["items"]
        assert item["past"]


def test_exit_codes_show_on_a_phone_and_outlive_a_restart(browser, api_cluster, namespace, stall, tmp_path):
    api, flags = api_cluster.api, ("-n", namespace, "--history", tmp_path / "history.db")
    browser.emulate(PHONE)
    gone, stays = stall("gone"), stall("stays")
    with serve_page(api_cluster, *flags[:2]) as page:
        browser.open(page.url + "#/history")
        browser.expect(EXITS, "exit 1 2×")
    with serve_page(api_cluster, *flags) as page:
        eventually(lambda: page.ask("history")["exits"]["matched"])
    api.delete(gone, grace_seconds=0)
    with serve_page(api_cluster, *flags) as page:
        staging.set_init(api, stays, staging.waiting("CrashLoopBackOff"), restartCount=4,
                         lastState=staging.terminated(137, "OOMKilled", staging.ago(-1)))
        browser.open(page.url + "#/history")
        browser.expect(EXITS, "exit 1 2×", "exit 137 1×")
        assert browser.find(EXITS + " i").is_displayed() and not browser.scrolls_sideways()
        browser.open(page.url + "#/history?q=stays")
        browser.find("main", "Clear the search to see them")
        browser.open(page.url + f"#/workload?namespace={namespace}&kind=Pod&name=stays")
        browser.expect(EXITS, "exit 1 migrate 1×", "exit 137 migrate 1×")


def test_both_lists_are_sorted_and_say_what_they_leave_out(browser, api_cluster, tmp_path):
    file = shutil.copy(ROOT / "test" / "data" / "history" / "version-4.db", tmp_path / "history.db")
    with contextlib.closing(sqlite3.connect(file)) as database, database:
        for app in range(8):  # The later ones stall more often, and for less long. No cause comes twice.
            for turn in range(app + 2):
                since = int(time.time() - 3600 * (turn + 1) + app) * 1000
                database.execute(
                    "INSERT INTO episodes VALUES (NULL, 'shop', 'Deployment', ?, 1, 'Init', 'init-container', ?, '', "
                    "'', '', '', '', '', ?, ?, 'recovered', 0, 0, '', '', 0)",
                    (f"app{app}", f"Cause{turn}", since, since + 3_000_000 // (app + 1) ** 2))
    with serve_page(api_cluster, "-f", ROOT / "test" / "data" / "stalls.yaml", "--history", file) as page:
        browser.open(page.url + "#/history")
        browser.expect(".recurring li", *(f"{app + 2}× deployment/app{app}" for app in range(7, 1, -1)))
        browser.find(".some", "6 of 8 workloads")
        browser.find(".some button").click()
        browser.choose("recurringSort", "-seconds")
        browser.expect(".recurring li", "app0 in shop Cause0, Cause1;", *(f"app{app}" for app in range(1, 8)))
        assert not browser.texts(".some")

        browser.find("[aria-sort=descending]", "Began")
        browser.find("li.episode:first-child", "app7")
        browser.find(".sorter", "Length").click()
        browser.find("li.episode:first-child", "app0", "50m")
        browser.choose("sort", "-workload")
        browser.find("li.episode:first-child", "app7")
        assert page.ask("history", sort="-length", limit="1")["items"][0]["workload"] == "app0"
        assert page.get("/api/v1/history?sort=size")[0] == 400
